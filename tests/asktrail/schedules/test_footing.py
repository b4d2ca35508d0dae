"""When what a schedule stood on goes missing or empty, it says so, and never that all is well."""

import json
from datetime import date

import pytest

from asktrail.schedules.status import overview
from tests.fakes.model import FakeModel, call
from tests.workspaces import gaps, loans, run, write

OVERDUE = "select key from work_items where overdue and name like '%never%'"
DEAR = "select * from loans where fine > 500"
PROJECT = "What is the status of Quiet Shelf Renewal?"
OTHER_EXPORT = "Issue key,Summary,Issue Type,Status,Due date\nVAN-1,Wash the van,Task,To Do,2030-01-01\n"


def reason(office):
    """It stays so, and doesn't take the loss for the new normal."""
    first, second = office.fire(), office.fire()
    assert (first.result, second.result, first.reason) == ("could_not_check", "could_not_check", second.reason)
    return first.reason


def cut_to_header(office, file):
    write(office.folder, {file: office.read(file).splitlines()[0] + "\n"})


@pytest.mark.parametrize("others", [{}, {"plans/vans.csv": OTHER_EXPORT}, {"notes/vans.csv": OTHER_EXPORT}])
@pytest.mark.parametrize("asks", [{"sql": OVERDUE, "when": "rows"}, {"question": PROJECT, "when": "changed"}])
def test_a_renamed_due_date(office, asks, others):
    write(office.folder, others)
    office.schedule(**asks)
    assert office.fire().result != "could_not_check"
    office.edit("plans/jira.csv", "Due date", "Wanted")
    assert '"due" of work_items had values in plans/jira.csv' in reason(office)
    office.edit("plans/jira.csv", "Wanted", "Due date")
    assert office.fire().result == "unchanged"


def test_an_overdue_alert_that_never_had_due_dates(office):
    office.edit("plans/jira.csv", "Due date", "Wanted")
    office.schedule(sql=OVERDUE, when="rows")
    assert '"overdue" can never be true' in reason(office)


@pytest.mark.parametrize(
    ("asks", "file"),
    [
        ({"question": PROJECT}, "plans/jira.csv"),
        ({"sql": OVERDUE}, "plans/jira.csv"),
        ({"sql": DEAR}, "desk/loans.csv"),
        ({"question": "Borrowing by branch"}, "desk/loans.csv"),
    ],
)
def test_a_deleted_file_is_named_and_no_closed_source_is_blamed(office, asks, file):
    write(office.folder, {"notes/vans.csv": OTHER_EXPORT})
    office.schedule(owner="clerk@example.com", when="changed", **asks)
    assert office.fire().result == "delivered"
    report = office.read()
    (office.folder / file).unlink()
    assert reason(office).startswith(f"The file {file} is gone")
    assert gaps(office.fire().answer) == [(file.partition("/")[0], "not_found")]
    assert office.read() == report


@pytest.mark.parametrize("asks", [{"sql": DEAR}, {"question": "Borrowing by branch"}])
def test_a_source_with_no_file_is_named_at_the_first_run_too(office, asks):
    (office.folder / "desk/loans.csv").unlink()
    office.schedule(owner="clerk@example.com", **asks)
    said = reason(office)
    assert "its files are gone" in said and "payroll" not in said
    assert gaps(office.fire().answer) == [("desk", "not_found")]


@pytest.mark.parametrize("has_run", [True, False])
@pytest.mark.parametrize("sql", [DEAR, "select * from loans where genre = 'Maps'"])
def test_a_file_cut_to_its_header(office, sql, has_run):
    office.schedule(sql=sql, when="rows")
    assert not has_run or office.fire().result == "unchanged"
    cut_to_header(office, "desk/loans.csv")
    assert reason(office).startswith("desk/loans.csv in the source desk has no rows.")


def test_an_export_cut_to_its_header(office):
    office.schedule(question=PROJECT, when="changed")
    office.fire()
    cut_to_header(office, "plans/jira.csv")
    assert "plans/jira.csv in the source plans has no rows" in reason(office)


def test_the_next_export_may_have_another_name(office):
    office.schedule(sql=OVERDUE, when="rows")
    office.fire()
    (office.folder / "plans/jira.csv").rename(office.folder / "plans/jira-june.csv")
    assert office.fire().result == "unchanged"


@pytest.mark.parametrize("has_run", [True, False])
def test_a_renamed_column_is_named_in_words(office, has_run):
    office.schedule(sql=DEAR, when="rows")
    assert not has_run or office.fire().result == "unchanged"
    office.edit("desk/loans.csv", "genre,fine", "genre,fee")
    said = reason(office)
    assert '"fine"' in said and "renamed" in said and "Binder" not in said


def test_a_column_that_is_now_hidden_is_not_called_gone(office):
    office.schedule(sql=DEAR, when="rows", owner="clerk@example.com")
    office.fire()
    office.set(tables={"loans": {"source": "desk", "column_readers": {"fine": ["managers"]}}})
    assert "gone" not in reason(office)
    assert gaps(office.fire().answer) == [("desk", "permission_denied")]


def test_a_column_that_was_emptied_can_be_accepted(office):
    write(office.folder, {"desk/bikes.csv": "bike,fault\nred,flat\nblue,\n"})
    office.schedule(sql="select bike from bikes where fault = 'stolen'", when="rows")
    office.fire()
    office.edit("desk/bikes.csv", "flat", "")
    assert "schedule run report --afresh" in reason(office)
    assert "No rows" in run("schedule", "run", "report", "-w", office.folder, "--afresh").stdout
    assert office.fire().result == "unchanged"


def test_an_alert_that_clears_says_so_and_empties_its_files(office):
    office.schedule([{"file": "out/report.csv"}, {"file": "out/report.md"}], sql=DEAR, when="rows")
    office.lend("2026-05-01,Millbrook,Maps,900")
    assert (office.fire().result, "900" in office.read("out/report.csv")) == ("delivered", True)
    office.edit("desk/loans.csv", "Maps,900", "Maps,9")
    assert office.fire().result == "unchanged"
    assert office.read("out/report.csv").split() == ["day,branch,genre,fine"]
    cleared, found = overview(office.open())[0].firings
    assert (cleared.state, found.remark) == ("no_rows", "Found 1 row.")
    assert "no rows" in office.read() and f"{cleared.time:%Y-%m-%d}" in office.read()
    assert "no rows" in run("schedule", "list", "-w", office.folder).stdout


@pytest.fixture
def model(office):
    with FakeModel() as fake:
        office.set(model={"name": "any", "base_url": f"{fake.url}/v1"})
        yield fake


def shows(step=1, **arguments):
    return [call("query_metric", **arguments), call("answer", parts=[{"show": step}])]


def rows(office):
    return json.loads(office.read("out/report.json"))["tables"][0]["rows"]


def test_a_metric_question_keeps_its_query_until_it_is_edited(office, model):
    office.schedule("out/report.json", question="Borrowing by branch", when="changed")
    model.script = [*shows(metric="borrowing", group_by="branch"), *shows(metric="sum(loans.fine)", group_by="branch")]
    assert [office.fire().result for _ in range(2)] == ["delivered", "unchanged"]
    office.lend("2026-05-01,Millbrook,Maps,3")
    assert "the query that the model chose on 2026-05-20" in office.fire().answer["text"]
    assert (rows(office)[1], len(model.requests)) == (["Millbrook", 201], 2)
    office.schedule("out/report.json", question="Fines by branch", when="changed")
    assert (office.fire().result, len(model.requests)) == ("delivered", 4)


@pytest.mark.parametrize("period", ["last month", "2026-02-01..2026-02-28", "February 2026"])
def test_a_kept_querys_period_moves_as_the_questions_does(office, model, period):
    office.schedule("out/report.json", question="Borrowing last month")
    model.script = shows(metric="borrowing", period=period)
    for month in (2, 3):
        assert office.fire(date(2026, month + 1, 2)).result == "delivered"
        assert rows(office) == [[sum((day.year, day.month) == (2026, month) for day, *_ in loans())]]
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("question", "script"),
    [
        ("Borrowing lately", shows(metric="borrowing", period="2026-04")),
        ("Borrowing this year", shows(metric="borrowing", where="day >= '2026-01-01'")),
        (
            "Borrowing by genre at the busiest branch",
            [
                call("query_metric", metric="borrowing", group_by="branch"),
                *shows(2, metric="borrowing", group_by="genre", filters={"branch": ["Eastgate"]}),
            ],
        ),
    ],
)
def test_a_query_that_would_go_stale_is_not_kept(office, model, question, script):
    office.schedule(question=question)
    model.script = script * 2
    assert [office.fire().result for _ in range(2)] == ["delivered"] * 2
    assert len(model.requests) == 2 * len(script)


def test_a_kept_query_that_breaks_is_not_replaced_by_a_guess(office, model):
    office.schedule(question="Borrowing by branch")
    model.script = shows(metric="borrowing", group_by="branch") + shows(metric="count(loans)", group_by="genre")
    office.fire()
    office.set(metrics={})
    assert "borrowing" in reason(office)
    assert len(model.requests) == 2
