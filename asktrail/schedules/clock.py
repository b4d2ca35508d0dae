"""Queues each schedule when it is due. Every worker does so, and the job's id makes one firing of it.

DBOS's own cron is not used: it fires twice when clocks go back, and after downtime replays every slot or none."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any

import structlog

from asktrail.schedules.files import clashes
from asktrail.schedules.firing import Firer
from asktrail.schedules.slots import SlotMarks, latest_slot, slots_after
from asktrail.serving.jobs import Jobs, Payload, step
from asktrail.workspace import Workspace
from audit.database import StoreError
from config.settings import Settings
from connectors.retries import retried

STORE_PAUSES = (1, 2, 4, 8, 15, 30, *[60] * 59)  # an hour in all

log = structlog.get_logger()


class Clock:
    def __init__(self, workspace: Workspace, jobs: Jobs, today: date | None = None) -> None:
        self._workspace, self._jobs, self._today = workspace, jobs, today
        self._next: dict[str, datetime] = {}
        self._warned_of: Settings | None = None
        jobs.define("schedule", self._fire)

    def tick(self, now: datetime) -> None:
        settings, zone = self._workspace.settings, self._workspace.zone
        if settings is not self._warned_of:
            self._warned_of = settings
            for clash in clashes(settings, self._workspace.folder):
                log.warning("schedules share a file", detail=clash)
        for name, schedule in settings.schedules.items():
            marks = SlotMarks(self._workspace, name, schedule)
            if now < self._next.get(marks.key, now):
                continue
            if slot := latest_slot(schedule.cron, zone, marks.begin(now), now):
                job = f"schedule/{name}/{slot:%Y-%m-%dT%H:%MZ}"
                self._jobs.submit(
                    "schedule", job, {"name": name, "slot": slot.isoformat(), "job": job}, line=f"schedule/{name}"
                )
                marks.note_queued(slot)
            self._next[marks.key] = next(slots_after(schedule.cron, zone, now))

    def _fire(self, payload: Payload) -> None:
        name, slot = payload["name"], datetime.fromisoformat(payload["slot"])
        # While it waited, the schedule may have been removed, or a later slot queued.
        if not (schedule := self._workspace.settings.schedules.get(name)):
            return
        marks = SlotMarks(self._workspace, name, schedule)
        if _step("is latest", lambda: (marks.queued_until() or slot) <= slot):
            today = self._today or slot.astimezone(self._workspace.zone).date()
            result = Firer(self._workspace, name, payload["job"], today, _step, slot).fire().result
            (log.warning if result == "could_not_check" else log.info)("schedule fired", schedule=name, result=result)


def _step(name: str, work: Callable[[], Any]) -> Any:
    """Waits for a store that is down. A job that failed for that would never be run again, and nobody would hear."""
    return step(name, lambda: retried(work, STORE_PAUSES, on=StoreError))
