"""The moments at which a schedule is due."""

from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim


def slots_after(cron: str, zone: ZoneInfo, moment: datetime) -> Iterator[datetime]:
    """In UTC. When clocks go back a fixed time comes once; when they skip it, it comes as they land."""
    in_utc = (slot.astimezone(UTC) for slot in CronSim(cron, moment.astimezone(zone)))
    return (slot for slot in in_utc if slot > moment)


def latest_slot(cron: str, zone: ZoneInfo, after: datetime, now: datetime) -> datetime | None:
    """However many were missed, only the last is worth running."""
    last = deque(takewhile(lambda slot: slot <= now, slots_after(cron, zone, after)), maxlen=1)
    return last[0] if last else None
