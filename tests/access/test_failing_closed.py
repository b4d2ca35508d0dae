"""A rule that no longer fits its table opens nothing, and a doubtful rule is refused."""

from functools import partial

import openpyxl
import pytest

from config.loading import SettingsError, load_settings
from tests.access.branches import BOSS, EAST, ROWS, command, ruled
from tests.workspaces import ask, gaps, outcomes, write

LOANS = "branch,genre,fine\nEastgate,Poetry,3\nMillbrook,Secret,71717\n"
RULES = [{"readers": ["managers"]}, {"row_readers": ROWS}, {"column_readers": {"fine": ["managers"]}}]


@pytest.fixture
def seen(monkeypatch, tmp_path):
    def everything(asker):
        run = partial(command, monkeypatch, tmp_path, asker)
        listed = run("tables")
        return str([listed, *(run("sql", f"FROM {table['name']}") for table in listed[0])])

    return everything


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for name in sheets:
        sheet = book.create_sheet(name)
        for line in LOANS.splitlines():
            sheet.append(line.split(","))
    book.save(path)


def renamed(desk):
    (desk / "loans.csv").rename(desk / "lending.csv")


def given_a_second_sheet(desk):
    (desk / "loans.csv").unlink()
    workbook(desk / "loans.xlsx", "old", "new")


def displaced_by_a_namesake(desk):
    write(desk, {"a/loans.csv": "branch,fine\nEastgate,1\n"})


def given_a_second_table(desk):
    write(desk, {"loans.csv": "branch,fine\nEastgate,1\nEastgate,4\n\n\nplace,kind,sum\nX,Secret,71717\nY,Plain,2\n"})


def moved_to_another_source(desk):
    (desk / "loans.csv").rename(desk.parent / "notes/loans.csv")


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: next(iter(rule)))
@pytest.mark.parametrize(
    "change", [renamed, given_a_second_sheet, displaced_by_a_namesake, given_a_second_table, moved_to_another_source]
)
def test_a_table_whose_name_changes_stays_closed(tmp_path, seen, rule, change):
    change(ruled(tmp_path, {"desk/loans.csv": LOANS}, **rule) / "desk")
    assert "71717" not in (shown := seen(EAST))
    assert "could not be checked: no permission" in shown
    assert "71717" in seen(BOSS)
    assert outcomes(ask(tmp_path, "What is the total borrowing?", asker=EAST)) == ["permission_denied"]


def test_a_rule_that_names_the_wrong_source_opens_nothing(tmp_path, seen):
    ruled(tmp_path, {"desk/loans.csv": LOANS}, source="payroll", row_readers=ROWS)
    assert "71717" not in seen(EAST)


def test_an_entry_of_its_own_opens_a_table_with_a_like_name(tmp_path, seen):
    files = {"desk/loans.csv": LOANS, "desk/loans 2.csv": "room,seats\nAttic,4242\n"}
    ruled(tmp_path, files, readers=["managers"], others={"loans_2": {"source": "desk"}})
    assert ("4242" in (shown := seen(EAST)), "71717" in shown) == (True, False)


@pytest.mark.parametrize(
    ("text", "rule", "cause"),
    [
        *(
            (LOANS, {"row_readers": {"east": condition}}, "row_readers fails")
            for condition in ("place = 'x'", "branch =", "fine", "genre::INT > 0", "EXISTS (FROM shelves)")
        ),
        (LOANS, {"row_readers": {"east": "branch = 'Eastgate'", EAST: "nonsense"}}, "row_readers fails"),
        (LOANS.replace("fine", "penalty"), RULES[2], "column_readers is missing"),
        ("branch,fine,genre\n" + "East,3,Poetry\n" * 9 + "Mill, North,71717,Travel\n", RULES[2], "more cells"),
    ],
)
def test_a_broken_rule_closes_its_table_and_quotes_no_cell(tmp_path, seen, text, rule, cause):
    ruled(tmp_path, {"desk/loans.csv": text}, **rule)
    answer = ask(tmp_path, "What is the total borrowing?", asker=EAST)
    assert (gaps(answer), cause in answer["text"]) == ([("desk", "permission_denied")], True)
    shown = seen(EAST) + str(answer)
    assert [word for word in ("71717", "Secret", "Poetry", "Attic") if word in shown] == ["Attic"]


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"loans": {"readers": ["east"]}}, "loans.source must name"),
        ({"loans": {"source": "dsk", "readers": ["east"]}}, "loans.source must name"),
        ({"loans": {"source": "desk", "readers": ["est"]}}, "loans.readers names 'est'"),
        ({"loans": {"source": "desk", "row_readers": {"est": "all"}}}, "row_readers names 'est'"),
        ({"loans": {"source": "desk", "column_readers": {"fine": ["est"]}}}, "column_readers names 'est'"),
        ({"loans": {"source": "desk", "row_readers": {"east": " "}}}, "row_readers.east"),
        ({"loans": {"source": "desk", "row_readers": ""}}, "row_readers"),
        ({"loans": {"source": "desk", "column_readers": {"Fine (USD)": []}}}, "asktrail tables"),
        ({"loans": {"source": "desk", "time": "Day", "column_readers": {"day": []}}}, "`time` column"),
        ({"Loans": {"source": "desk", "readers": []}}, "asktrail tables"),
        ({"work_items": {"source": "plans", "row_readers": ROWS}}, "a project's status"),
    ],
)
def test_a_doubtful_rule_is_refused(tmp_path, tables, cause):
    with pytest.raises(SettingsError, match=cause):
        load_settings(ruled(tmp_path, others=tables))


def test_the_only_source_need_not_be_named(tmp_path, seen):
    write(tmp_path, {"loans.csv": LOANS, "asktrail.yaml": f"tables: {{loans: {{readers: [{BOSS}]}}}}"})
    assert ("71717" in seen(BOSS), "71717" in seen(EAST)) == (True, False)
