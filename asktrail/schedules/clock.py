"""Queues each schedule when it is due. Every worker does so, and the job's id makes one firing of it.

DBOS's own cron is not used: it fires twice when clocks go back, and after downtime replays every slot or none."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any

import structlog

from asktrail.schedules.delivery.files import clashes
from asktrail.schedules.firing import Firer
from asktrail.schedules.roster import in_force, subscriptions
from asktrail.schedules.slots import SlotMarks, latest_slot, slots_after
from asktrail.serving.jobs import Jobs, Payload, step
from asktrail.workspace import Workspace
from audit.store.database import StoreError
from config.settings import Settings
from connectors.retries import retried

STORE_PAUSES = (1, 2, 4, 8, 15, 30, *[60] * 59)  # an hour in all

log = structlog.get_logger()


class Clock:
    def __init__(
        self, workspace: Workspace, jobs: Jobs, today: date | None = None, *, from_settings: bool = True
    ) -> None:
        """Without `from_settings` it keeps time for subscriptions alone, which any worker may fire."""
        self._from_settings = from_settings
        self._workspace, self._jobs, self._today = workspace, jobs, today
        self._next: dict[str, datetime] = {}
        self._warned_of: Settings | None = None
        jobs.define("subscription", self._fire, anywhere=True)
        if from_settings:
            jobs.define("schedule", self._fire)

    def tick(self, now: datetime) -> None:
        settings, zone = self._workspace.settings, self._workspace.zone
        if self._from_settings and settings is not self._warned_of:
            self._warned_of = settings
            for clash in clashes(settings, self._workspace.folder):
                log.warning("schedules share a file", detail=clash)
        written = [("schedule", *it) for it in settings.schedules.items()] if self._from_settings else []
        stored = [("subscription", it.name, it) for it in subscriptions(self._workspace) if it.state == "active"]
        for kind, name, schedule in (*written, *stored):
            marks = SlotMarks(self._workspace, name, schedule)
            if now < self._next.get(marks.key, now):
                continue
            if slot := latest_slot(schedule.cron, zone, marks.begin(now), now):
                job = f"schedule/{name}/{slot:%Y-%m-%dT%H:%MZ}"
                self._jobs.submit(
                    kind, job, {"name": name, "slot": slot.isoformat(), "job": job}, line=f"schedule/{name}"
                )
                marks.note_queued(slot)
            self._next[marks.key] = next(slots_after(schedule.cron, zone, now))

    def _fire(self, payload: Payload) -> None:
        name, slot = payload["name"], datetime.fromisoformat(payload["slot"])
        # While it waited, the schedule may have been removed, or a later slot queued.
        if not (schedule := retried(lambda: in_force(self._workspace, name), STORE_PAUSES, on=StoreError)):
            return
        marks = SlotMarks(self._workspace, name, schedule)
        if _step("is latest", lambda: (marks.queued_until() or slot) <= slot):
            today = self._today or slot.astimezone(self._workspace.zone).date()
            result = Firer(self._workspace, name, payload["job"], today, _step, slot).fire().result
            (log.warning if result == "could_not_check" else log.info)("schedule fired", schedule=name, result=result)


def _step(name: str, work: Callable[[], Any]) -> Any:
    """Waits for a store that is down. A job that failed for that would never be run again, and nobody would hear."""
    return step(name, lambda: retried(work, STORE_PAUSES, on=StoreError))
