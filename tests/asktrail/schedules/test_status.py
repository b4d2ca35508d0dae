"""What the list, the page and `doctor` say of a schedule is true now."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest

from asktrail.schedules.firing import Firer
from asktrail.schedules.slots import SlotMarks
from asktrail.schedules.status import overview
from asktrail.setup.doctor import examine
from audit.state.job_state import JobState
from config.access import Asker
from tests.asktrail.review.sites import BOSS, Sites, get, texts
from tests.workspaces import TODAY, run

COUNT = "select count(*) as n from loans"


def doctor(office):
    findings = examine(office.open(), Asker(BOSS, frozenset()))
    return [(it.status, it.detail) for it in findings if it.subject.startswith("schedule")]


@pytest.mark.parametrize("is_old", [False, True])
def test_an_edited_question_has_never_run(office, is_old):
    office.schedule(sql=COUNT)
    office.fire()
    if is_old:
        kept = JobState(office.open().database, "firings")
        kept.put("report", {key: kept.get("report")[key] for key in ("owner", "firings")})
    office.schedule(sql=COUNT, cron="0 8 * * *")
    assert overview(office.open())[0].last.result == "delivered"
    office.schedule(sql="select max(fine) from loans")
    assert overview(office.open())[0].firings == ()


def test_downtime_shows_as_missed_runs_and_no_worker(tmp_path):
    due = (datetime.now(UTC) - timedelta(hours=2)).replace(minute=0, second=0, microsecond=0)
    daily = {"cron": f"0 {due.hour} * * *", "sql": COUNT, "as": BOSS, "to": {"file": "out/report.md"}}
    with Sites(tmp_path) as sites:
        workspace = sites.workspace(schedules={"daily": daily})
        marks = SlotMarks(workspace, "daily", workspace.settings.schedules["daily"])
        marks.begin(due - timedelta(3))
        Firer(workspace, "daily", "then", TODAY, slot=due - timedelta(3)).fire()

        (listed,) = json.loads(run("schedule", "list", "-w", workspace.folder, "--json").stdout)
        assert (listed["missed"], listed["worker"]) == (3, False)
        shown = run("schedule", "list", "-w", workspace.folder).stdout
        assert "3 runs were missed" in shown and "No worker" in shown and "delivered" not in shown
        url = f"{sites.serve(workspace)}/schedules"
        assert [it[:14] for it in texts(get(url, BOSS), ".notice")] == ["No worker is r", "Runs missed: 3"]

        JobState(workspace.database, "worker").put("one", {})
        marks.note_queued(due)
        Firer(workspace, "daily", "now", TODAY, slot=due).fire()
        (status,) = overview(workspace)
        assert (status.missed, status.worker, status.last.remark) == (0, True, "2 runs were missed before this one.")
        assert not overview(workspace, datetime.now(UTC) + timedelta(minutes=1))[0].worker


@pytest.mark.parametrize("asks", [{"sql": COUNT}, {"question": "Borrowing by branch"}, {"question": "各分館的借閱量"}])
@pytest.mark.parametrize("whole_folder", [False, True])
def test_doctor_sees_that_a_report_beside_a_column_rule_can_never_run(office, asks, whole_folder):
    if whole_folder:
        office.set(sources={"desk": {"type": "files", "path": "."}})
    office.set(tables={"loans": {"source": "desk", "column_readers": {"fine": ["managers"]}}})
    office.schedule("desk/out/report.md", **asks)
    ((status, detail),) = doctor(office)
    assert (status, "needs desk" in detail, "outside" in detail) == ("failed", True, True)
    assert office.fire().result == "could_not_check"


def test_two_schedules_that_write_one_file(office):
    weekly = {"cron": "0 9 * * MON", "as": BOSS, "to": {"file": "out/report.md"}}
    other = weekly | {"sql": "select absent from loans", "to": {"file": "out/../out/report.md"}}
    office.set(schedules={"report": weekly | {"sql": COUNT}, "other": other})
    assert [detail[:42] for status, detail in doctor(office) if status == "warning"] == [
        "report and other share the file report.md,"
    ]
    assert "share the file" in run("schedule", "run", "other", "-w", office.folder).stderr
    assert office.fire().result == "delivered"
    assert "absent" in office.read("out/report.md.could-not-check")


def test_control_codes_are_inert_in_every_file(office):
    cell = "a\x1b[2Jb\x9bc\u202ed"
    office.lend(f"2026-05-01,{cell},Maps,3")
    files = [f"out/report.{it}" for it in ("md", "csv", "json")]
    office.schedule([{"file": it} for it in files], sql="select branch from loans where genre = 'Maps'")
    office.fire()
    exported = run("audit", "export", "--format", "csv", "-w", office.folder).stdout
    for text in (*map(office.read, files), exported):
        assert "u202e" in text and set(text).isdisjoint("\x1b\x9b\u202e")
    assert json.loads(office.read(files[2]))["tables"][0]["rows"] == [[cell]]
    observed = next(it for it in csv.DictReader(io.StringIO(exported)) if it["type"] == "tool_observed")
    assert json.loads(observed["data"])["result"]["rows"] == [[cell]]
