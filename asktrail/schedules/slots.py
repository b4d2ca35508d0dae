"""The moments at which a schedule is due, and how far through them the workers have got."""

from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim

from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from config.schedules import ScheduleSettings

MOST_COUNTED = 1_000


def slots_after(cron: str, zone: ZoneInfo, moment: datetime) -> Iterator[datetime]:
    """In UTC. When clocks go back a fixed time comes once; when they skip it, it comes as they land."""
    in_utc = (slot.astimezone(UTC) for slot in CronSim(cron, moment.astimezone(zone)))
    return (slot for slot in in_utc if slot > moment)


def latest_slot(cron: str, zone: ZoneInfo, after: datetime, now: datetime) -> datetime | None:
    """However many were missed, only the last is worth running."""
    last = deque(takewhile(lambda slot: slot <= now, slots_after(cron, zone, after)), maxlen=1)
    return last[0] if last else None


def count_slots(cron: str, zone: ZoneInfo, after: datetime, before: datetime) -> int:
    between = takewhile(lambda slot: slot < before, slots_after(cron, zone, after))
    return sum(1 for _ in islice(between, MOST_COUNTED))


class SlotMarks:
    """They start anew when a schedule's times change."""

    def __init__(self, workspace: Workspace, name: str, schedule: ScheduleSettings) -> None:
        self.key = f"{name} {schedule.cron} {workspace.settings.timezone}"
        self._queued, self._run = (JobState(workspace.database, kind) for kind in ("slot", "slot run"))

    def begin(self, now: datetime) -> datetime:
        """Gives the last slot that was queued. A new schedule has missed nothing."""
        self._queued.claim(self.key, {"until": now.isoformat()})
        queued = self.queued_until() or now
        self._run.claim(self.key, {"until": queued.isoformat()})
        return queued

    def restart(self, now: datetime) -> None:
        """Slots before now are neither run nor counted as missed."""
        self.note_queued(now)
        self.note_run(now)

    def queued_until(self) -> datetime | None:
        return _until(self._queued, self.key)

    def run_until(self) -> datetime | None:
        return min(filter(None, [_until(self._run, self.key), self.queued_until()]), default=None)

    def note_queued(self, slot: datetime) -> None:
        self._queued.put(self.key, {"until": slot.isoformat()})

    def note_run(self, slot: datetime) -> None:
        self._run.put(self.key, {"until": slot.isoformat()})


def _until(marks: JobState, key: str) -> datetime | None:
    return datetime.fromisoformat(saved["until"]) if (saved := marks.get(key)) else None
