"""A scheduled scan or briefing speaks when there is news, and only then."""

import json
from datetime import date, timedelta

from tests.agent.scan.bakery import METRICS, bakery, planted, sales
from tests.agent.scan.test_briefing_and_tour import ISSUES, SOURCES
from tests.workspaces import TODAY


def fired(office, question, today, rows=None, issues=ISSUES, **settings):
    rows = sales(end=today - timedelta(1)) if rows is None else rows
    closed = {"payroll": {"type": "files", "path": "payroll", "readers": ["managers"]}}
    given = {"sources": SOURCES | closed, "groups": {"managers": []}} | settings
    bakery(office.folder, rows, {"plans/jira.csv": issues}, **given)
    office.schedule("out/report.json", question=question, when="changed")
    result = office.fire(today).result
    return json.loads(office.read("out/report.json"))["changes"] if result == "delivered" else result


def test_a_scan_speaks_when_something_starts_and_stops_standing_out(office):
    level = planted(2, "Harbour")
    days = [date(2026, 4, 27), date(2026, 5, 4), date(2026, 5, 11), date(2026, 5, 18), TODAY, date(2026, 5, 25)]
    said = [fired(office, "Anything unusual?", it, sales(level, end=it - timedelta(1))) for it in days]
    news = "takings, shop Harbour, unusually high"
    assert said == [[], "unchanged", "unchanged", [f"New: {news}"], "unchanged", [f"Gone: {news}"]]


def test_a_scan_does_not_stay_quiet_when_it_goes_blind(office):
    rows = sales()
    assert fired(office, "Anything unusual?", TODAY, rows) == []
    (stopped,) = fired(office, "Anything unusual?", TODAY + timedelta(20), rows)
    assert "ends on 2026-05-19" in stopped
    assert fired(office, "Anything unusual?", TODAY + timedelta(21), rows) == "unchanged"
    renamed = METRICS | {"waiting": {"table": "sales", "sql": "avg(delay)"}}
    assert fired(office, "Anything unusual?", TODAY, rows, metrics=renamed) == "could_not_check"
    assert fired(office, "Anything unusual?", TODAY, []) == "could_not_check"


def test_a_daily_briefing_speaks_once_a_period_and_when_work_runs_late(office):
    def brief(days, issues=ISSUES):
        return fired(office, "How are we doing?", TODAY + timedelta(days), issues=issues)

    assert brief(0) == []
    assert brief(1, ISSUES + "OVN-4,Sweep,Task,To Do,Mei,\r\n") == "unchanged"
    assert brief(2, ISSUES.replace("Blocked", "Done")) == ["blocked: 1 → 0"]
    takings, waiting = brief(5, ISSUES.replace("Blocked", "Done"))
    assert takings.startswith("takings: £")
    assert waiting.endswith("minutes (2026-05-18 to 2026-05-24)")
