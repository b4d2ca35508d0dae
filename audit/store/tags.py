"""The index that finds runs. Each row follows from one event, so `verify` can check it and it can be rebuilt.

What `tags_of` gives for an event is part of the stored format: a change needs a migration that calls `rebuild`."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Select, select

from audit.store.engines import streamed
from audit.store.schema import events, run_tags
from audit.store.values import to_key
from audit.trail.events import looks, text

Row = tuple[int, str, str, str]
COLUMNS = ("seq", "tag", "started", "run_id")

EVERY_RUN = "run"
TAGGED = ("run_started", "tool_observed", "run_stopped", "feedback")
_MAX_CHARS = 200  # PostgreSQL limits the size of a key


@lru_cache(1024)
def tag(kind: str, value: str) -> str:
    return to_key(f"{kind}:{value[:_MAX_CHARS].lower()}")


def look_tag(source: str, outcome: str) -> str:
    """Either may be empty, for any."""
    return tag("look", f"{outcome}:{source}")


def tags_of(type: str, data: Mapping[str, Any]) -> set[str]:
    seen = {look_tag(*it) for look in looks(type, data) for it in (look, (look.source, ""), ("", look.outcome))}
    match type:
        case "run_started":
            return {EVERY_RUN, tag("asker", text(data, "asker")), tag("door", text(data, "front_door"))}
        case "run_stopped":
            return {tag("status", text(data, "status")), *seen}
        case "feedback":
            return {tag("feedback", text(data, "verdict"))}
    return seen


class Tagger:
    """Works out the rows of stored events."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._starts: dict[str, str] = {}

    def rows(self, seq: int, run_id: str, time: str, type: str, data: str) -> list[Row]:
        """In the order of their tags. Events of a run whose start was never recorded, or was pruned, have none."""
        if type not in TAGGED:
            return []
        if type == "run_started":
            if len(self._starts) > 10_000:
                self._starts.clear()
            self._starts[run_id] = time
        started = self._starts.get(run_id) or self._look_up(run_id, seq)
        try:
            tags = tags_of(type, {**json.loads(data)}) if started else set()
        except (ValueError, TypeError, RecursionError):  # a damaged event must not keep a store from opening
            tags = {EVERY_RUN} if type == "run_started" else set()
        return [(seq, it, started or "", run_id) for it in sorted(tags)]

    def _look_up(self, run_id: str, before: int) -> str | None:
        start = (events.c.run_id == run_id) & (events.c.type == "run_started") & (events.c.seq < before)
        latest: Select[str] = select(events.c.time).where(start).order_by(events.c.seq.desc()).limit(1)
        return self._connection.scalar(latest)


def rebuild(connection: Connection) -> None:
    connection.execute(run_tags.delete())
    rows = _all_rows(connection)
    while batch := [dict(zip(COLUMNS, it, strict=True)) for it in islice(rows, 5_000)]:
        connection.execute(run_tags.insert(), batch)


def _all_rows(connection: Connection) -> Iterator[Row]:
    tagger = Tagger(connection)
    tagged = select(events).where(events.c.type.in_(TAGGED)).order_by(events.c.seq)
    with streamed(connection, tagged) as stored:
        for *fields, _ in stored:
            yield from tagger.rows(*fields)
