from datetime import date

import pytest

from connectors.outcomes import Outcome
from connectors.projects.statuses import category_of, says_blocked
from tests.connectors.projects.samples import GARDEN, board, find, progress, trackers, work_items

PAST = "2030-01-01T00:00:00.000Z"


def test_a_cards_children_are_its_checklist_items(tmp_path):
    steps = [{"name": "Prune", "state": "complete", "due": PAST}, {"name": "Pick", "state": "incomplete", "due": PAST}]
    text = board(
        {"name": "Apple Harvest", "idMembers": ["m"], "due": "2030-03-19T16:00:00.000Z", "desc": None},
        checklists=[{"idCard": "c0", "checkItems": steps}, {"idCard": "c0", "checkItems": steps[:1]}],
        members=[{"id": "m", "fullName": "Gardener"}],
    )
    held = trackers(tmp_path, {"board.json": text})
    [card] = find(held, "harvest").projects
    assert (card.status, card.owner, card.location) == ("Doing", "Gardener", "board.json")
    assert card.due == date(2030, 3, 20)  # in the workspace's time zone
    assert progress(held, "harvest") == (2, 3, ["c0-2"], [])


def test_a_board_counts_its_cards_and_archived_is_not_done(tmp_path):
    cards = [
        {"idList": "Done ✅", "due": PAST},
        {"idList": "Done ✅", "closed": True},
        {"dueComplete": True, "due": PAST},
        {"idList": "Almost done", "due": PAST},
        {"idList": "Blocked"},
        {"idLabels": ["l"]},
        {"closed": True, "due": PAST},
        {"idList": "old"},
        {"isTemplate": True},
    ]
    held = trackers(tmp_path, {"board.json": board(*cards, labels=[{"id": "l", "name": "Blocked by frost"}])})
    assert progress(held, "Orchard board") == (3, 6, ["c3"], ["c4", "c5"])
    assert find(held, "Card 6").projects[0].status == "Archived"


def test_the_later_export_of_a_board_replaces_the_earlier(tmp_path):
    later = board({"idList": "Done ✅", "dateLastActivity": "2030-02-01T00:00:00Z"})
    held = trackers(tmp_path, {"a.json": later, "b.json": board({"dateLastActivity": PAST}, {})})
    assert progress(held, "Orchard") == (1, 1, [], [])


@pytest.mark.parametrize(
    "text",
    [
        board({})[:-30],
        board({"due": "soon"}),
        board({"due": "9999-12-31T23:59:59Z"}),
        board({"idList": "absent"}),
        board(lists=None),
        board(checklists=[{"checkItems": [{"state": "perhaps"}]}]),
        '{"idBoard": ' + "[" * 100_000,
    ],
    ids=range(7),
)
def test_one_bad_file_is_a_gap_and_the_rest_still_answers(tmp_path, text):
    items, [gap] = work_items(trackers(tmp_path, {"bad.json": text, "jira.csv": GARDEN}))
    assert (len(items), gap.source, gap.item, gap.outcome) == (5, "plans", "bad.json", Outcome.MALFORMED)


@pytest.mark.parametrize(
    ("names", "category"),
    [
        (["DONE 🎉", "Done this week", "Q3 2030 - Done", "本週完成", "已完成 Done", "已結案"], "done"),
        (["Won’t Fix", "Canceled", "不予處理"], "cancelled"),
        (["90% done", "On hold", "Blocked by supplier", "處理中"], "in_progress"),
        (["Not done", "Almost done", "Definition of done", "未完成", "即將完成", "Marketing", ""], None),
    ],
)
def test_what_status_names_mean(names, category):
    assert [category_of(name) for name in names] == [category] * len(names)


def test_words_that_only_look_blocked():
    assert not says_blocked("unblocked", "not-blocked", "blockchain", "blocker", "無障礙", "解除阻塞")
