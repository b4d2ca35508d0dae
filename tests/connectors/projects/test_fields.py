"""Priority, sprint, points and custom fields in `work_items`, from exports."""

import json
from datetime import date

import pytest

from connectors.projects.work_items import MAX_CUSTOM_COLUMNS
from tests.connectors.projects.samples import GARDEN, board, progress, table, trackers, work_items
from tests.workspaces import ask

OLD_COLUMNS = """source key name type status category parent_key parent_name project owner labels versions created start
    due updated blocked overdue""".split()
FIXED = [
    *OLD_COLUMNS,
    *"priority sprint carried_over points story_points resolved tracker reporter components url".split(),
]


def read(folder, header, *rows, **settings):
    lines = [["Dig", f"G-{n}", "Open", *row] for n, row in enumerate(rows, 1)]
    text = table(["Summary", "Issue key", "Status", *header], *lines)
    items, gaps = work_items(trackers(folder, {"jira.csv": text}, **settings))
    assert gaps == []
    return list(items.values())


def custom(item):
    return {name: value for name, value in item.items() if name not in FIXED}


def test_the_fixed_columns_are_always_there_and_the_older_ones_come_first(tmp_path):
    assert list(work_items(trackers(tmp_path, {"jira.csv": GARDEN}))[0]["G-1"]) == FIXED


def test_planning_fields(tmp_path):
    header = ["Priority", "Reporter", "Resolved", "Component/s", "Component/s"]
    header += ["Custom field (Story point estimate)", "Custom field (Story Points)"]
    first, second = read(
        tmp_path, header, ["High", "Ann", "02/Mar/30 4:10 PM", "Beds", "Paths", "", "0.5"], [*[""] * 5, "0", ""]
    )
    wanted = ("priority", "reporter", "resolved", "components", "points")
    assert [first[it] for it in wanted] == ["High", "Ann", date(2030, 3, 2), "Beds, Paths", 0.5]
    assert ([second[it] for it in wanted], custom(first)) == ([None, None, None, None, 0], {})


@pytest.mark.parametrize(
    ("cells", "latest", "every"),
    [
        (["Sprint 9", "Sprint 10", ""], "Sprint 10", "Sprint 9 > Sprint 10"),
        (["Sprint 10", "", "Sprint 9"], "Sprint 10", "Sprint 9 > Sprint 10"),
        (["Sprint 26 2029", "Sprint 1 2030", ""], "Sprint 1 2030", "Sprint 26 2029 > Sprint 1 2030"),
        (["Pine", "Ash", "Ash"], "Ash", "Pine > Ash"),
        (["Pine", "", ""], "Pine", None),
        (["", "", ""], None, None),
    ],
)
def test_the_sprint_is_the_latest(tmp_path, cells, latest, every):
    [item] = read(tmp_path, ["Sprint"] * 3, cells)
    assert (item["sprint"], item["carried_over"]) == (latest, every)


@pytest.mark.parametrize(
    ("cells", "decimal", "values"),
    [
        (["3.0", "", "1.2E7"], None, [3, None, 12_000_000]),
        (["3,5", "-2"], None, [3.5, -2.0]),
        (["1,200", "3"], None, ["1,200", "3"]),
        (["1,200", "3"], "point", [1200, 3]),
        (["1.200", "3,125"], "comma", [1200.0, 3.125]),
        (["1,200.5", "1.200,5", "1\u00a0200,5", "1.2005E+03", "１２"], None, [*[1200.5] * 4, 12.0]),
        (["007", "12"], None, ["007", "12"]),
        (["12345678901234567890"], None, ["12345678901234567890"]),
        (["3.0", "soon"], None, ["3.0", "soon"]),
        (["04/Mar/30 12:00 AM", "2030-05-06"], None, [date(2030, 3, 4), date(2030, 5, 6)]),
        (["03/04/2030"], None, ["03/04/2030"]),
        (["20.04.2030", "21 Apr 2030"], None, [date(2030, 4, 20), date(2030, 4, 21)]),
        (["1.25.30"], None, ["1.25.30"]),
        (["2030.1.2"], None, ["2030.1.2"]),
    ],
)
def test_a_custom_field_is_typed_only_if_every_cell_agrees(tmp_path, cells, decimal, values):
    items = read(tmp_path, ["Custom field (Extra)"], *([it] for it in cells), decimal=decimal)
    assert [repr(it["extra"]) for it in items] == list(map(repr, values))


@pytest.mark.parametrize("question", ["How many story points are in Sprint 9?", "Total points in Sprint 9"])
def test_story_points_are_those_of_every_type_of_issue(tmp_path, question):
    rows = "Dig,G-1,Story,Open,Sprint 9,13\nMend,G-2,Bug,Open,Sprint 9,8\nMow,G-3,Story,Open,Sprint 10,5\n"
    (tmp_path / "jira.csv").write_text("Summary,Issue key,Issue Type,Status,Sprint,Story Points\n" + rows)
    assert ": 21 " in ask(tmp_path, question)["text"]


def test_the_usual_dates_settle_the_order_of_the_others(tmp_path):
    header = ["Created", "Resolved", "Custom field (Sown)"]
    [item] = read(tmp_path, header, ["25/03/2030", "03/04/2030", "01/04/2030"])
    assert (item["resolved"], item["sown"]) == (date(2030, 4, 3), date(2030, 4, 1))


def test_names_never_clash_and_noise_is_left_out(tmp_path):
    fields = {"Status": "Green", "Cost ($)": "1", "Cost (€)": "2", "2nd owner": "Ben", "客戶": "甲", "Principal": "7"}
    fields |= {"Rank": "1", "Rang": "0|i0001b:", "Build": '{"a": 1}', "Notes": "word " * 60, "Unused": ""}
    header = [f"Custom field ({name})" for name in (*fields, "Soil", "Soil")]
    [item] = read(tmp_path, header, [*fields.values(), "Clay", "Sand"])
    assert item["status"] == "Open"
    assert custom(item) == {
        "custom_status": "Green",
        "cost": 1,
        "cost_2": 2,
        "custom_2nd_owner": "Ben",
        "客戶": "甲",
        "principal": 7,
        "soil": "Clay, Sand",
    }


def test_the_most_filled_fields_are_kept(tmp_path):
    header = [f"Custom field (F{n:02})" for n in range(50)]
    first, _ = read(tmp_path, header, ["x"] * 50, [*[""] * 49, "x"])
    assert (len(custom(first)), first["f49"]) == (MAX_CUSTOM_COLUMNS, "x")


def test_trackers_share_a_column_of_one_name(tmp_path):
    values = [{"idCustomField": "c", "value": {"number": "2.5"}}, {"idCustomField": "gone", "idValue": "x"}]
    files = {
        "board.json": board({"customFieldItems": values}, customFields=[{"id": "c", "name": "cost"}]),
        "jira.csv": "Summary,Issue key,Status,Custom field (Cost)\nDig,G-1,Open,4\n",
    }
    items, _ = work_items(trackers(tmp_path, files))
    assert {it["tracker"]: it["cost"] for it in items.values()} == {"jira": 4, "trello": 2.5}


def saved(number, kind, status, **fields):
    own = {"summary": f"Step {number}", "issuetype": {"name": kind}, "status": {"name": status}} | fields
    return {
        "id": number,
        "self": f"https://jira.example/rest/api/3/issue/{number}",
        "key": f"G-{number}",
        "fields": own,
    }


PROSE = {"type": "doc", "content": [{"type": "paragraph", "content": [{"type": "text", "text": "Beds"}]}]}
SAVED = [
    saved(1, "Epic", "Open", description=PROSE),
    saved(2, "Story", "Done", customfield_1="G-1", customfield_2=5.0, priority={"name": "Low"}),
]
NAMES = {"customfield_1": "Epic Link", "customfield_2": "Story Points"}


def test_a_saved_search_is_read(tmp_path):
    held = trackers(tmp_path, {"search.json": json.dumps({"issues": SAVED, "names": NAMES, "total": 2})})
    items, gaps = work_items(held)
    assert (progress(held, "G-1")[:2], items["G-2"]["points"], items["G-2"]["priority"], gaps) == ((1, 1), 5, "Low", [])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (json.dumps(SAVED), "expand=names"),
        (json.dumps({"issues": SAVED, "names": NAMES, "total": 90}), "one page"),
        (json.dumps({"issues": SAVED, "names": NAMES, "nextPageToken": "a"}), "one page"),
        (json.dumps(SAVED)[:-9], "not a whole reply"),
    ],
    ids=range(4),
)
def test_what_a_saved_search_lacks_is_a_gap(tmp_path, text, reason):
    _, [gap] = work_items(trackers(tmp_path, {"search.json": text}))
    assert (gap.item, reason in gap.detail) == ("search.json", True)
