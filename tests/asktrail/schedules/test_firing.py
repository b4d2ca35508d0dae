import csv
import io
import json
from datetime import date

import pytest

from asktrail.schedules.status import overview
from config.loading import SettingsError, load_settings
from tests.fakes.model import FakeModel
from tests.workspaces import ask, loans, run, values

BY_BRANCH = "Borrowing by branch"
WARNING = "out/report.md.could-not-check"


def test_a_question_is_delivered_as_its_owner_and_is_on_the_trail(office):
    office.schedule(question=BY_BRANCH)
    fired = office.fire(job="slot")
    assert fired.result == "delivered"
    assert "| Eastgate | 300 |" in office.read()
    events = office.open().trail.events(fired.run_id)
    started = events[0].data
    assert (started["asker"], started["front_door"], started["job"]) == ("boss@example.com", "schedule", "slot")
    assert events[-1].type == "delivered"
    assert events[-1].data == {"via": "file", "to": "out/report.md", "state": "sent", "public": False}


@pytest.mark.parametrize(
    "asks",
    [
        {"question": "Borrowing last month"},
        {"sql": "select count(*) from loans where date_diff('month', day, current_date) = 1"},
    ],
)
def test_relative_periods_move_with_the_run_date(office, asks):
    office.schedule("out/report.csv", **asks)
    for month in (2, 3):
        office.fire(date(2026, month + 1, 2))
        expected = sum((day.year, day.month) == (2026, month) for day, *_ in loans())
        assert office.read("out/report.csv").split()[-1] == str(expected)


def test_a_fixed_query_uses_no_model(office):
    office.schedule("out/report.json", sql="select branch, count(*) as n from loans group by 1 order by 2 desc")
    with FakeModel() as model:
        office.set(model={"name": "any", "base_url": f"{model.url}/v1"})
        office.fire()
    assert json.loads(office.read("out/report.json"))["tables"][0]["rows"][0] == ["Eastgate", 300]
    assert not model.requests


@pytest.mark.parametrize(
    ("asks", "change"),
    [
        ({"question": BY_BRANCH}, "Millbrook, borrowing: 200 → 201"),
        ({"question": "Borrowing in Millbrook"}, "Millbrook, borrowing: 200 → 201"),
        ({"sql": "select branch, count(*) as n from loans group by 1"}, "Millbrook, n: 200 → 201"),
        ({"sql": "select distinct branch, genre from loans"}, "New: Millbrook, Maps"),
    ],
)
def test_only_a_change_is_delivered_and_it_is_shown(office, asks, change):
    office.schedule(when="changed", **asks)
    assert [office.fire().result for _ in range(2)] == ["delivered", "unchanged"]
    office.lend("2026-05-01,Millbrook,Maps,3")
    assert [office.fire().result for _ in range(2)] == ["delivered", "unchanged"]
    assert f"report\n\n- {change}\n\n" in office.read()


def test_a_change_that_is_no_figure_counts(office):
    office.schedule(question="What is the status of Quiet Shelf Renewal?", when="changed")
    office.fire()
    office.edit("plans/jira.csv", "Epic,In Progress", "Epic,On Hold")
    assert office.fire().result == "delivered"
    assert "status: In Progress → On Hold" in office.read()


def test_earlier_figures_are_not_shown_once_the_schedule_is_another(office):
    office.schedule(sql="select sum(wage) as n from wages", when="changed")
    office.fire()
    office.schedule(sql="select count(*) as n from loans", when="changed")
    assert office.fire().result == "delivered"
    assert "73" not in office.read().split("- run ")[0]


def test_an_alert_is_sent_only_while_its_query_returns_rows(office):
    office.schedule(sql="select * from loans where genre = 'Maps'", when="rows")
    assert office.fire().result == "unchanged"
    assert not (office.folder / "out/report.md").exists()
    office.lend("2026-05-01,Millbrook,Maps,3")
    assert office.fire().result == "delivered"


@pytest.mark.parametrize(
    "asks",
    [
        {"sql": "select * from loans where branch = 'Nowhere' or fine > 50", "when": "rows"},
        {"question": BY_BRANCH, "when": "changed"},
        {"question": BY_BRANCH, "when": "always"},
    ],
)
def test_a_renamed_column_is_could_not_check_and_the_last_report_is_kept_and_marked(office, asks):
    office.schedule(**asks)
    office.fire()
    report = office.read()
    office.edit("desk/loans.csv", "day,branch", "day,site")
    fired = office.fire()
    assert (fired.result, fired.is_fault) == ("could_not_check", False)
    assert fired.reason
    assert fired.reason in office.read(WARNING)
    assert office.read() == report
    assert [it.result for it in overview(office.open())[0].firings] == ["could_not_check", "delivered"]
    office.edit("desk/loans.csv", "day,site", "day,branch")
    assert office.fire().result == ("unchanged" if asks["when"] == "changed" else "delivered")
    assert not (office.folder / WARNING).exists()


@pytest.mark.parametrize(
    ("asks", "said"),
    [
        ({"question": "Borrowing last week"}, "2026-05"),  # the data stopped coming
        ({"question": "Wage bill", "owner": "clerk@example.com"}, "payroll"),
        ({"sql": "select * from wages", "owner": "clerk@example.com", "when": "rows"}, "closed to you"),
        ({"sql": "select * from range(10001), (select 1 from loans limit 1)"}, "10,000"),
        ({"sql": "delete from loans"}, "can't be run"),
    ],
)
def test_what_could_not_be_checked_is_never_unchanged(office, asks, said):
    office.schedule(**{"when": "changed"} | asks)
    for _ in range(2):
        fired = office.fire(date(2026, 9, 1))
        assert fired.result == "could_not_check"
        assert said in fired.reason
    assert not (office.folder / "out/report.md").exists()


def test_an_unknown_word_is_named_without_choices_that_nobody_can_reply_to(office):
    office.schedule(question="Borrowing uptown")
    assert office.fire().reason == "I don't know what “uptown” means here, so I can't answer without guessing."


def test_a_change_that_was_not_delivered_is_sent_the_next_time(office):
    office.schedule(question=BY_BRANCH, when="changed")
    office.fire()
    office.lend("2026-05-01,Millbrook,Maps,3")
    (office.folder / "out/report.md").unlink()
    (office.folder / "out/report.md").mkdir()
    failed = office.fire()
    assert (failed.result, failed.is_fault) == ("could_not_check", True)
    assert office.open().trail.events(failed.run_id)[-1].data["state"] == "failed"
    (office.folder / "out/report.md").rmdir()
    assert office.fire().result == "delivered"
    assert "200 → 201" in office.read()


def test_a_report_in_an_open_folder_holds_nothing_closed_and_never_becomes_a_source(office):
    office.schedule("desk/summary.csv", question="Wage bill")
    assert "desk/summary.csv may not see" in office.fire().reason
    office.schedule("desk/summary.csv", sql="select * from wages")
    assert "payroll was left out, because desk/summary.csv" in office.fire().reason
    office.schedule("desk/summary.csv", sql="select 7 as parrots from loans limit 1")
    assert [office.fire().result for _ in range(2)] == ["delivered"] * 2
    assert not values(ask(office.folder, "Total parrots"))


def test_a_report_that_no_schedule_names_any_more_is_no_source_until_it_is_replaced(office):
    office.schedule("desk/summary.csv", sql="select 7 as parrots from loans limit 1")
    office.fire()
    office.set(schedules={})
    assert not values(ask(office.folder, "Total parrots"))
    office.edit("desk/summary.csv", "7", "8")
    assert values(ask(office.folder, "Total parrots")) == [8]


def test_a_source_file_is_never_overwritten(office):
    notes = office.read("notes/terms.md")
    office.schedule("notes/terms.md", question=BY_BRANCH)
    assert "overwrite" in office.fire().reason
    assert office.read("notes/terms.md") == notes


def test_cells_stay_text_in_every_format(office):
    cell = "=1+1 | <b>[x](http://127.0.0.1/)</b> 東門"
    office.lend(f"2026-05-01,{cell},Maps,3")
    office.schedule(
        [{"file": f"out/report.{it}"} for it in ("md", "csv", "json")], sql="select distinct branch from loans"
    )
    office.fire()
    assert ["'" + cell] in list(csv.reader(io.StringIO(office.read("out/report.csv"))))
    assert [cell] in json.loads(office.read("out/report.json"))["tables"][0]["rows"]
    assert r"| \=1+1 \| \<b\>[x\](http://127.0.0.1/)\</b\> 東門 |" in office.read()


@pytest.mark.parametrize(
    ("schedule", "said"),
    [
        ({"question": "q", "cron": "0 9 * *"}, "five fields"),
        ({"question": "q", "cron": "0 25 * * *"}, "bad hour"),
        ({"question": "q", "sql": "select 1"}, "either"),
        ({"question": "q", "when": "rows"}, "needs `sql`"),
        ({"question": "q", "to": "out.xlsx"}, ".md, .csv, .json"),
        ({"question": "q", "to": [{"slack": "#ops"}]}, "bot_token"),
        ({"question": "q", "to": [{"slack": ""}]}, "in quotes"),
        ({"question": "q", "to": [{"slack": "ops"}]}, "#channel"),
        ({"question": "q", "to": ["boss@example.com"]}, "slack: EMAIL"),
        ({"question": "q", "to": "~/report.md"}, "~ is not expanded"),
        ({"question": "q", "owner": "managers"}, "email"),
    ],
)
def test_a_bad_schedule_says_what_to_mend(office, schedule, said):
    office.schedule(**schedule)
    with pytest.raises(SettingsError, match=said):
        load_settings(office.folder)


def test_a_lone_recipient_and_capitals_are_taken_as_meant(office):
    office.schedule({"file": "out/report.md"}, question=BY_BRANCH, when="Changed")
    assert [office.fire().result for _ in range(2)] == ["delivered", "unchanged"]


def test_the_commands(office):
    office.schedule(question=BY_BRANCH, when="changed")
    results = [json.loads(run("schedule", "run", "report", "-w", office.folder, "--json").stdout) for _ in range(2)]
    assert [it["result"] for it in results] == ["delivered", "unchanged"]
    assert values(results[1]["answer"]) == [300, 200, 90]
    (listed,) = json.loads(run("schedule", "list", "-w", office.folder, "--json").stdout)
    assert date.fromisoformat(listed["next"][:10]).weekday() == 0
    assert listed["last"]["run_id"] == results[1]["answer"]["run_id"]
    assert "unchanged" in run("schedule", "list", "-w", office.folder).stdout
    unknown = run("schedule", "run", "weekly", "-w", office.folder)
    assert (unknown.returncode, "report" in unknown.stderr) == (2, True)
