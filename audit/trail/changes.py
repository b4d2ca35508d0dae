"""The events that belong to no run: changes to subscriptions and memories, to the settings and to the trail itself."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Engine, select

from audit.store.database import transaction
from audit.store.schema import events
from audit.trail.chain import NO_RUN
from audit.trail.events import Event, listed, text


@dataclass(frozen=True)
class Change:
    time: datetime
    kind: str  # the event's type, or for a subscription what was done to it, such as "paused"
    subject: str  # the number of the subscription or memory, or the names of the settings
    owner: str  # for a memory, whoever changed it


def latest_changes(engine: Engine, limit: int) -> list[Change]:
    """Newest first."""
    query = select(events).where(events.c.run_id == NO_RUN).order_by(events.c.seq.desc()).limit(limit)
    with transaction(engine) as connection:
        return [_change(Event.of(row)) for row in connection.execute(query)]


def _change(it: Event) -> Change:
    if it.type == "memory_changed":
        return Change(it.time, f"memory_{text(it.data, 'change')}", text(it.data, "memory"), text(it.data, "by"))
    settings = ", ".join(text(change, "setting") for change in listed(it.data, "changes", dict))
    subject = text(it.data, "subscription") or settings
    return Change(it.time, text(it.data, "change") or it.type, subject, text(it.data, "owner"))
