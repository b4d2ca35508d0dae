"""Ties a fault in the chain to the runs that it touches."""

from collections.abc import Sequence

from sqlalchemy import Engine, select

from audit.store.database import transaction
from audit.store.schema import GENESIS, events
from audit.trail.chain import NO_RUN, hash_of
from audit.trail.events import Event


def run_at(engine: Engine, seq: int | None) -> str | None:
    """The run of that event or, if the event is missing, of the one before the gap."""
    if seq is None:
        return None
    latest = select(events.c.run_id).where(events.c.seq <= seq).order_by(events.c.seq.desc()).limit(1)
    with transaction(engine) as connection:
        found = connection.scalar(latest)
    return found if isinstance(found, str) and found != NO_RUN else None


def edited(engine: Engine, of_run: Sequence[Event]) -> list[int]:
    """Those that don't match their hashes. It is quick, and only `verify` finds a removal or a rewritten chain."""
    readable = [it for it in of_run if isinstance(it.seq, int) and not it.is_damaged]
    before = select(events.c.seq, events.c.hash).where(events.c.seq.in_([it.seq - 1 for it in readable]))
    with transaction(engine) as connection:
        hashes = {0: GENESIS} | {it.seq: it.hash for it in connection.execute(before)}
    return [
        it.seq
        for it in readable
        if (previous := hashes.get(it.seq - 1))
        and it.hash != hash_of(previous, it.seq, it.run_id, it.stored_time, it.type, it.stored_data)
    ]
