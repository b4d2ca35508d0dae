"""Queues each schedule when it is due. Every worker does so, and the job's id makes one firing of it.

DBOS's own cron is not used: it fires twice when clocks go back, and after downtime replays every slot or none."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any

import structlog

from asktrail.schedules.firing import Firer
from asktrail.schedules.slots import latest_slot, slots_after
from asktrail.serving.jobs import Jobs, Payload, step
from asktrail.workspace import Workspace
from audit.database import StoreError
from audit.job_state import JobState
from connectors.retries import retried

STORE_PAUSES = (1, 2, 4, 8, 15, 30, *[60] * 59)  # an hour in all

log = structlog.get_logger()


class Clock:
    def __init__(self, workspace: Workspace, jobs: Jobs, today: date | None = None) -> None:
        self._workspace, self._jobs, self._today = workspace, jobs, today
        self._queued = JobState(workspace.database, "slot")
        self._next: dict[str, datetime] = {}
        jobs.define("schedule", self._fire)

    def tick(self, now: datetime) -> None:
        zone = self._workspace.zone
        for name, schedule in self._workspace.settings.schedules.items():
            if now < self._next.get(self._key(name), now):
                continue
            self._queued.claim(self._key(name), {"until": now.isoformat()})  # a new schedule has missed nothing
            if slot := latest_slot(schedule.cron, zone, self._queued_until(name), now):
                job = f"schedule/{name}/{slot:%Y-%m-%dT%H:%MZ}"
                self._jobs.submit(
                    "schedule", job, {"name": name, "slot": slot.isoformat(), "job": job}, line=f"schedule/{name}"
                )
                self._queued.put(self._key(name), {"until": slot.isoformat()})
            self._next[self._key(name)] = next(slots_after(schedule.cron, zone, now))

    def _fire(self, payload: Payload) -> None:
        name, slot = payload["name"], datetime.fromisoformat(payload["slot"])
        # While it waited, the schedule may have been removed, or a later slot queued.
        if name in self._workspace.settings.schedules and _step("is latest", lambda: self._queued_until(name) <= slot):
            today = self._today or slot.astimezone(self._workspace.zone).date()
            result = Firer(self._workspace, name, payload["job"], today, _step).fire().result
            (log.warning if result == "could_not_check" else log.info)("schedule fired", schedule=name, result=result)

    def _queued_until(self, name: str) -> datetime:
        saved = self._queued.get(self._key(name)) or {"until": "1970-01-01T00:00Z"}
        return datetime.fromisoformat(saved["until"])

    def _key(self, name: str) -> str:
        settings = self._workspace.settings
        return f"{name} {settings.schedules[name].cron} {settings.timezone}"


def _step(name: str, work: Callable[[], Any]) -> Any:
    """Waits for a store that is down. A job that failed for that would never be run again, and nobody would hear."""
    return step(name, lambda: retried(work, STORE_PAUSES, on=StoreError))
