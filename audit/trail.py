"""The append-only, hash-chained record of every run. docs/audit.md fixes its format."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Engine, func, select

from audit import liveness
from audit.database import StoreError, bare_write, timestamp, to_json, to_key, transaction
from audit.engines import is_sqlite
from audit.events import Event, EventType
from audit.schema import GENESIS, events, trail_head
from audit.tags import tags_of

__all__ = ["AmbiguousRunError", "Event", "EventType", "Trail", "Verdict"]

HASH_FORMAT = "asktrail-1"

_READ_HEAD = select(trail_head)
_APPEND = "INSERT INTO events (seq, run_id, time, type, data, hash) VALUES (?, ?, ?, ?, ?, ?)"
_TAG = (
    "INSERT INTO run_tags (seq, tag, started, run_id) SELECT ?, ?, time, run_id FROM events"
    " WHERE run_id = ? AND type = 'run_started' ORDER BY seq DESC LIMIT 1"
)


class AmbiguousRunError(StoreError):
    """Several run ids start with the given prefix."""


@dataclass(frozen=True)
class Verdict:
    ok: bool
    events: int  # how many were sound: all of them, or those before the first bad one
    first_bad_seq: int | None = None
    reason: str = ""


class Trail:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def running(self, run_id: str) -> AbstractContextManager[None]:
        """Within this, a run with no recorded stop is `running`. Outside it, it is `interrupted`."""
        return liveness.running(self._engine, to_key(run_id))

    def record(self, run_id: str, type: EventType, data: Mapping[str, Any]) -> Event:
        """Returns once the event is on disk."""
        return self.record_together(run_id, [(type, data)])[0]

    def record_together(self, run_id: str, news: Iterable[tuple[EventType, Mapping[str, Any]]]) -> list[Event]:
        """All or none, with one wait for the disk. For events between which nothing happens."""
        run_id, texts = to_key(run_id), [(type, to_json(dict(data))) for type, data in news]
        mark, recorded = "?" if is_sqlite(self._engine) else "%s", []
        with bare_write(self._engine) as cursor:
            cursor.execute("SELECT seq, hash FROM trail_head")
            if len(heads := cursor.fetchall()) != 1:
                raise StoreError("The audit trail is damaged: the record of its last event is missing.")
            seq, hash = heads[0]
            for type, text in texts:
                seq, time = seq + 1, timestamp()
                hash = _hash(hash, seq, run_id, time, type, text)
                cursor.execute(_APPEND.replace("?", mark), row := (seq, run_id, time, type, text, hash))
                recorded.append(Event.of(*row))
                for tag in tags_of(type, recorded[-1].data):
                    cursor.execute(_TAG.replace("?", mark), (seq, tag, run_id))
            cursor.execute(f"UPDATE trail_head SET seq = {mark}, hash = {mark}", (seq, hash))
        return recorded

    def whole_id(self, run_id: str) -> str | None:
        """Of the run that has this id, or whose id alone starts with it."""
        prefix = to_key(run_id)
        first_id = select(func.min(events.c.run_id))
        with transaction(self._engine) as connection:
            found = connection.scalar(first_id.where(events.c.run_id >= prefix))
            if not prefix or not _starts(found, prefix):
                return None
            if found != prefix and _starts(connection.scalar(first_id.where(events.c.run_id > found)), prefix):
                raise AmbiguousRunError(f"Several runs start with {prefix}. Give more of the id.")
        return found

    def events(self, run_id: str) -> list[Event]:
        """A run's events in order, by its id or a prefix that only it has. Empty if there is no such run."""
        if not (whole := self.whole_id(run_id)):
            return []
        with transaction(self._engine) as connection:
            rows = connection.execute(select(events).where(events.c.run_id == whole).order_by(events.c.seq))
            return [Event.of(*row) for row in rows]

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


def _starts(run_id: object, prefix: str) -> bool:
    return isinstance(run_id, str) and run_id.startswith(prefix)


def _missing(first: int, last: int) -> str:
    return f"event {first} is missing" if first == last else f"events {first} to {last} are missing"
