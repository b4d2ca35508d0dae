import time
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asktrail.schedules.clock import Clock
from asktrail.schedules.slots import slots_after
from asktrail.schedules.status import overview
from asktrail.serving.jobs import Jobs
from audit.store.database import StoreError
from audit.trail.writer import Trail

NEW_YORK = ZoneInfo("America/New_York")


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def local(cron, after, count):
    slots = islice(slots_after(cron, NEW_YORK, at(after)), count)
    return [f"{slot.astimezone(NEW_YORK):%m-%d %H:%M}" for slot in slots]


def test_a_time_that_comes_twice_fires_once_and_one_that_is_skipped_still_fires():
    assert local("30 1 * * *", "2026-10-31T12:00", 2) == ["11-01 01:30", "11-02 01:30"]
    assert local("30 1 * * *", "2026-11-01T06:10", 1) == ["11-02 01:30"]  # asked during the repeated hour
    assert local("30 2 * * *", "2026-03-07T12:00", 2) == ["03-08 03:00", "03-09 02:30"]


def test_an_hourly_schedule_keeps_its_interval_when_clocks_go_back():
    assert local("0 * * * *", "2026-11-01T04:30", 3) == ["11-01 01:00", "11-01 01:00", "11-01 02:00"]


@given(
    st.sampled_from(["America/New_York", "Australia/Lord_Howe", "America/Santiago", "Europe/London"]),
    st.integers(0, 3),
    st.integers(0, 59),
)
def test_a_daily_schedule_has_one_slot_on_each_day_of_a_year(zone, hour, minute):
    zone, moment, days = ZoneInfo(zone), at("2026-01-01T12:00"), []
    for _ in range(365):
        moment = next(slots_after(f"{minute} {hour} * * *", zone, moment))
        days.append(moment.astimezone(zone).date())
    assert days == [days[0] + timedelta(n) for n in range(365)]


@pytest.fixture
def clocks(office):
    """Starts a clock as a worker would. All of them share one queue."""
    office.set(timezone="Asia/Taipei")
    office.schedule(question="Borrowing yesterday", cron="0 7 * * *")
    workspace = office.open()
    jobs = Jobs(workspace, "worker")
    made = [Clock(workspace, jobs) for _ in range(4)]
    jobs.start()

    def fired(count):
        give_up = time.monotonic() + 60
        while len(overview(workspace)[0].firings) < count or jobs.busy_workers():
            assert time.monotonic() < give_up
            time.sleep(0.05)
        firings = reversed(overview(workspace)[0].firings)
        return [workspace.trail.events(it.run_id)[0].data["today"] for it in firings]

    yield made, fired
    jobs.stop(0)


def test_each_slot_fires_once_whatever_the_workers_and_their_clocks_do(clocks):
    (one, two, restarted, after_downtime), fired = clocks
    for clock in (one, two):
        clock.tick(at("2026-03-01T22:59"))  # a new schedule doesn't fire for this morning
    for clock in (one, two, restarted):
        clock.tick(at("2026-03-01T23:00"))
    assert fired(1) == ["2026-03-02"]  # the date in the workspace's zone
    for moment in ("2026-03-01T22:58", "2026-03-01T23:00:01"):  # the machine's clock is set back
        after_downtime.tick(at(moment))
    after_downtime.tick(at("2026-03-20T12:00"))
    one.tick(at("2026-03-20T12:00"))
    assert fired(2) == ["2026-03-02", "2026-03-20"]
    two.tick(at("2026-03-20T23:00"))
    assert fired(3) == ["2026-03-02", "2026-03-20", "2026-03-21"]


def test_a_firing_outlasts_a_store_that_fails_while_it_delivers(clocks, monkeypatch):
    (clock, *_), fired = clocks
    record, faults = Trail.record, [StoreError("down")]

    def flaky(trail, run_id, type, data):
        if type == "delivered" and faults:
            raise faults.pop()
        return record(trail, run_id, type, data)

    monkeypatch.setattr(Trail, "record", flaky)
    for moment in ("2026-03-01T22:59", "2026-03-01T23:00"):
        clock.tick(at(moment))
    assert (fired(1), faults) == (["2026-03-02"], [])
