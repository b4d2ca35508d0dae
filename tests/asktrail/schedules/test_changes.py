"""A real change is never called unchanged, and what is shown of it is true."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asktrail.schedules.checks.changes import changes
from asktrail.schedules.checks.findings import Finding
from asktrail.schedules.wording import voice
from tests.workspaces import write


def between(columns, before, now, **fields):
    return changes(*([Finding("", columns.split(), rows, **fields)] for rows in (before, now)), voice("en"))


def shown(office):
    return json.loads(office.read("out/report.json"))["changes"]


@pytest.mark.parametrize(
    ("columns", "before", "now", "said"),
    [
        ("id", [[1], [2]], [[2], [3]], ["New: id 3", "Gone: id 1"]),
        ("id fine", [[7, 10]], [[7, 10], [8, 20]], ["New: id 8, fine: 20"]),
        ("who id fine", [["a", 7, 10], ["a", 8, 20]], [["a", 8, 20]], ["Gone: a, id 7, fine: 10"]),
        ("id state", [[1, "out"], [2, "out"]], [[1, "out"], [2, "in"]], ["id 2, state: out → in"]),
        ("who n", [["a", 5]], [["a", None]], ["a, n: 5 → –"]),
        ("latest", [["2026-01-01"]], [["2026-01-02"]], ["latest: 2026-01-01 → 2026-01-02"]),
        ("who", [["a"], ["a"], ["b"]], [["b"], ["a"]], ["Gone: a"]),
    ],
)
def test_a_row_is_paired_only_with_itself(columns, before, now, said):
    assert between(columns, before, now) == said


ROWS = st.lists(st.lists(st.sampled_from([None, "", "–", "a", "a, a", "a (2)", 1, 2.5, [1]]), min_size=2, max_size=2))


@given(ROWS, ROWS)
def test_there_is_a_change_exactly_when_the_rows_differ(before, more):
    assert not between("x y", before, before[::-1])
    now = before[len(more) :] + more
    assert bool(between("x y", before, now)) == (sorted(map(repr, before)) != sorted(map(repr, now)))


def test_ties_in_a_ranking_may_swap():
    assert not between("who n", [["a", 2], ["b", 2], ["c", 1]], [["b", 2], ["a", 2], ["c", 1]], is_ranking=True)


@pytest.mark.parametrize(
    ("sql", "before", "now", "said"),
    [
        ("select who from t order by n desc limit 2", "a,2\nb,1", "a,2\nb,3", "The order is now: b; a"),
        ("select * from t", "a,123456789012.34", "a,123456789012.31", "a, n: 123456789012.34 → 123456789012.31"),
        ("select * from t where n > 5", "a,1\nb,2", "a,1\nb,2\nc,9 or so", "New: Note: t: 1 cell of n"),
    ],
)
def test_changes_that_are_easily_missed(office, sql, before, now, said):
    office.schedule("out/report.json", sql=sql, when="changed")
    for rows in (before, now):
        write(office.folder, {"desk/t.csv": f"who,n\n{rows}\n"})
        assert [office.fire().result for _ in range(2)] == ["delivered", "unchanged"]
    assert shown(office)[0].startswith(said)


def test_a_figure_names_its_period(office):
    to = [{"file": "out/report.json"}, {"file": "out/report.csv"}]
    office.schedule(to, question="How did borrowing change from February to March?", when="changed")
    office.fire()
    office.lend("2026-03-02,Millbrook,Maps,3")
    office.fire()
    assert shown(office)[0].startswith("borrowing, 2026-03-01 to 2026-03-31: ")
    assert '"borrowing, 2026-02-01 to 2026-02-28",' in office.read("out/report.csv")


def test_a_late_item_that_slips_further_is_a_change(office):
    office.schedule("out/report.json", question="What is the status of Quiet Shelf Renewal?", when="changed")
    office.fire()
    office.edit("plans/jira.csv", "2026-04-01", "2026-05-01")
    office.fire()
    assert shown(office) == ["Quiet Shelf Renewal, overdue, LIB-3 Order the lamps, due: 2026-04-01 → 2026-05-01"]


@pytest.mark.parametrize(("to", "when"), [("out/report.md", "changed"), ("out/report.csv", "always")])
def test_a_list_that_was_cut_is_neither_compared_nor_passed_off_as_whole(office, to, when):
    for n in range(250):
        office.lend(f"2026-05-01,Van {n},Maps,3")
    office.schedule(to, question="Borrowing by branch", when=when)
    assert "first 200 of these 253 rows" in office.fire().reason
    office.schedule(to, question="Top 3 branches by borrowing", when=when)
    assert office.fire().result == "delivered"


@pytest.mark.parametrize("line", ["2026-05-01,Millbrook,Maps,900 or so", '2026-05-01,"Millb'])
def test_an_alert_over_a_misread_file_is_not_all_clear(office, line):
    office.schedule(sql="select * from loans where fine > 500", when="rows")
    office.lend(line)
    fired = office.fire()
    assert (fired.result, "mend" in fired.reason) == ("could_not_check", True)


def test_one_who_got_a_change_also_hears_that_it_was_undone(office):
    office.schedule([{"file": "out/report.md"}, {"file": "other.md"}], question="Borrowing by branch", when="changed")
    office.fire()
    office.lend("2026-05-01,Millbrook,Maps,3")
    (office.folder / "other.md").unlink()
    (office.folder / "other.md").mkdir()
    assert (office.fire().result, "| 201 |" in office.read()) == ("could_not_check", True)
    (office.folder / "other.md").rmdir()
    office.edit("desk/loans.csv", "2026-05-01,Millbrook,Maps,3\n", "")
    assert [office.fire().result for _ in range(2)] == ["delivered", "unchanged"]
    assert "| 200 |" in office.read()
