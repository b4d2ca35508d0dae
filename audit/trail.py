"""The append-only, hash-chained record of every run. docs/audit.md fixes its format."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, Engine, func, select

from audit.database import StoreError, timestamp, to_json, to_key, transaction
from audit.schema import GENESIS, events, trail_head

EventType = Literal[
    "run_started",
    "model_called",
    "tool_called",
    "tool_observed",
    "answer_checked",
    "run_stopped",
    "delivered",
    "feedback",
]
HASH_FORMAT = "asktrail-1"

_READ_HEAD = select(trail_head)
_MOVE_HEAD = trail_head.update()
_APPEND = events.insert()


class AmbiguousRunError(StoreError):
    """Several run ids start with the given prefix."""


@dataclass(frozen=True)
class Event:
    seq: int
    run_id: str
    time: datetime
    type: EventType
    data: dict[str, Any]
    hash: str


@dataclass(frozen=True)
class RunSummary:
    run_id: str
    time: datetime  # when it started
    asker: str
    front_door: str
    question: str
    planner: str
    status: str  # "unfinished" while it runs, and for ever if its process died
    stop_reason: str


@dataclass(frozen=True)
class Verdict:
    ok: bool
    events: int  # how many were sound: all of them, or those before the first bad one
    first_bad_seq: int | None = None
    reason: str = ""


class Trail:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def record(self, run_id: str, type: EventType, data: Mapping[str, Any]) -> Event:
        """Returns once the event is on disk."""
        run_id, text = to_key(run_id), to_json(dict(data))
        with transaction(self._engine, write=True) as connection:
            head = _head(connection)
            if head is None:
                raise StoreError("The audit trail is damaged: the record of its last event is missing.")
            row = {"seq": head[0] + 1, "run_id": run_id, "time": timestamp(), "type": type, "data": text}
            row["hash"] = _hash(head[1], *row.values())
            connection.execute(_APPEND, row)
            connection.execute(_MOVE_HEAD, {"seq": row["seq"], "hash": row["hash"]})
        return _event(*row.values())

    def events(self, run_id: str) -> list[Event]:
        """A run's events in order, by its id or a prefix that only it has. Empty if there is no such run."""
        prefix = to_key(run_id)
        first_id = select(func.min(events.c.run_id))
        with transaction(self._engine) as connection:
            found = connection.scalar(first_id.where(events.c.run_id >= prefix))
            if not prefix or not _starts(found, prefix):
                return []
            if found != prefix and _starts(connection.scalar(first_id.where(events.c.run_id > found)), prefix):
                raise AmbiguousRunError(f"Several runs start with {prefix}. Give more of the id.")
            rows = connection.execute(select(events).where(events.c.run_id == found).order_by(events.c.seq))
            return [_event(*row) for row in rows]

    def runs(self, limit: int) -> list[RunSummary]:
        """Newest first."""
        starts = select(events).where(events.c.type == "run_started").order_by(events.c.seq.desc())
        stops = select(events).where(events.c.type == "run_stopped").order_by(events.c.seq.desc()).limit(1)
        summaries = []
        with transaction(self._engine) as connection:
            for row in connection.execute(starts.limit(min(max(limit, 0), 2**62))).all():
                start = _event(*row)
                stop = connection.execute(stops.where(events.c.run_id == start.run_id)).first()
                ending = _event(*stop).data if stop else {"status": "unfinished"}
                asked = (str(start.data.get(key) or "") for key in ("asker", "front_door", "question", "planner"))
                ended = (str(ending.get(key) or "") for key in ("status", "stop_reason"))
                summaries.append(RunSummary(start.run_id, start.time, *asked, *ended))
        return summaries

    def verify(self) -> Verdict:
        sound, previous = 0, GENESIS
        with transaction(self._engine) as connection:
            head = _head(connection)
            in_order = select(events).order_by(events.c.seq).execution_options(yield_per=500)
            with connection.execute(in_order) as rows:
                for seq, *fields, stored in rows:
                    if seq > sound + 1:
                        return Verdict(False, sound, sound + 1, _missing(sound + 1, seq - 1))
                    if seq < 1 or (head and seq > head[0]):
                        return Verdict(False, sound, seq, f"event {seq} was inserted: it lies outside the trail")
                    if not all(isinstance(field, str) for field in fields) or stored != _hash(previous, seq, *fields):
                        reason = f"event {seq} does not match its hash: it was edited, inserted or moved"
                        return Verdict(False, sound, seq, reason)
                    sound, previous = seq, stored
        if head is None:
            return Verdict(False, sound, sound + 1, "the record of the last event is missing, so the end may be cut")
        if head[0] > sound:
            return Verdict(False, sound, sound + 1, _missing(sound + 1, head[0]))
        if head[1] != previous:
            return Verdict(False, max(sound - 1, 0), sound, f"event {sound} is not the last event that was recorded")
        return Verdict(True, sound)


def _hash(previous: str, *fields: object) -> str:
    parts = (str(field).encode(errors="surrogatepass") for field in (HASH_FORMAT, previous, *fields))
    return hashlib.sha256(b"".join(b"%d:%b," % (len(part), part) for part in parts)).hexdigest()


def _head(connection: Connection) -> tuple[int, str] | None:
    rows = connection.execute(_READ_HEAD).all()
    return (rows[0].seq, rows[0].hash) if len(rows) == 1 and isinstance(rows[0].seq, int) else None


def _event(*row: Any) -> Event:
    seq, run_id, time, type, data, hash = row
    try:
        return Event(seq, run_id, datetime.fromisoformat(time), type, {**json.loads(data)}, hash)
    except (ValueError, TypeError):
        raise StoreError(f"Event {seq} of the audit trail is damaged. Run `asktrail audit verify`.") from None


def _starts(run_id: object, prefix: str) -> bool:
    return isinstance(run_id, str) and run_id.startswith(prefix)


def _missing(first: int, last: int) -> str:
    return f"event {first} is missing" if first == last else f"events {first} to {last} are missing"
