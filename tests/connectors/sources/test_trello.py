from datetime import date

import pytest

from tests.connectors.sources.contract import project, work_items, workspace
from tests.fakes.trello import Board, Card, FakeTrello


@pytest.fixture
def site():
    cards = [
        Card("Repaint the hall", steps={"Buy paint": True, "Paint": False}, labels=("Blocked",)),
        Card("Mend the roof", "Done"),
        Card("Fit the shelves", "Signed off"),
        Card("Buy a piano", closed=True),
    ]
    with FakeTrello({"aBcD1234": Board("Building", cards)}) as fake:
        yield fake


def test_cards_and_boards_are_projects(site, tmp_path):
    workspace(tmp_path, site.settings(boards=["https://trello.com/b/aBcD1234/building"]))
    [card], [board] = (project(tmp_path, name).data.projects for name in ("repaint", "Building"))
    assert (card.status, card.owner, card.done, card.total) == ("Doing", "Team lead", 1, 2)
    assert card.location == "https://trello.example/c/aBcD12340"
    assert (board.done, board.total, len(board.blocked)) == (1, 3, 1)
    assert (board.retrieved_at, len(site.requests)) == (card.retrieved_at, 2)


def test_the_setting_decides_which_lists_mean_done(site, tmp_path):
    rows, _ = work_items(workspace(tmp_path, site.settings(done_lists=["signed OFF"])))
    assert [row["name"] for row in rows.values() if row["category"] == "done"] == ["Fit the shelves", "Buy paint"]


def test_a_card_counts_its_own_troubles(site, tmp_path):
    [card] = project(workspace(tmp_path, site.settings()), "repaint").data.projects
    assert [it.name for it in card.blocked] == ["Repaint the hall"]


def test_custom_fields_become_columns(site, tmp_path):
    board = site.boards["aBcD1234"]
    board.custom_fields = [{"id": name, "name": name} for name in ("Story Points", "Budget", "Inspected")]
    board.custom_fields += [{"id": "p", "name": "Priority", "options": [{"id": "o", "value": {"text": "High"}}]}]
    board.cards[0].custom = {
        "p": {"idValue": "o"},
        "Story Points": {"value": {"number": "3"}},
        "Budget": {"value": {"number": "1200.5"}},
        "Inspected": {"value": {"date": "2026-03-04T12:00:00.000Z"}},
    }
    workspace(tmp_path, site.settings())
    for _ in ("fetched", "cached"):
        row = work_items(tmp_path)[0]["aBcD12340"]
        found = [row[name] for name in ("tracker", "priority", "points", "budget", "inspected")]
        assert found == ["trello", "High", 3, 1200.5, date(2026, 3, 4)]


def test_every_page_of_cards_is_read(site, tmp_path):
    site.boards["aBcD1234"].cards = [Card(f"Card {n}", "Done" if n < 700 else "Doing") for n in range(2_000)]
    [board] = project(workspace(tmp_path, site.settings()), "Building").data.projects
    assert (board.done, board.total) == (700, 2_000)


def test_a_closed_board_is_a_gap_and_the_others_answer(site, tmp_path):
    site.boards["wXyZ9876"] = Board("Staff", [Card("Appraisals")], is_shared=False)
    workspace(tmp_path, site.settings())
    found, unseen = project(tmp_path, "repaint"), project(tmp_path, "Appraisals")
    assert (found.outcome, [gap.outcome for gap in found.gaps]) == ("ok", ["permission_denied"])
    assert unseen.outcome == "permission_denied"
