"""The append-only, hash-chained record of every run."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from pydantic import SecretStr
from sqlalchemy import Engine, bindparam, func, select

from audit.integrity.checkpoints import Checkpoint
from audit.integrity.verification import Verdict, verify
from audit.store.database import StoreError, bare_write, transaction
from audit.store.schema import events
from audit.store.values import to_json, to_key
from audit.trail import liveness
from audit.trail.chain import Key, append, head_to_extend
from audit.trail.events import Event, EventType

__all__ = ["AmbiguousRunError", "Event", "EventType", "Trail", "Verdict"]

# Built once, since a page that follows a run asks for it at every step.
_OF_RUN = select(events).where(events.c.run_id == bindparam("run_id")).order_by(events.c.seq)


class AmbiguousRunError(StoreError):
    """Several run ids start with the given prefix."""


class Trail:
    def __init__(self, engine: Engine, signing_key: SecretStr | None = None) -> None:
        self._engine = engine
        self.key = Key(signing_key) if signing_key else None

    def running(self, run_id: str) -> AbstractContextManager[None]:
        """Within this, a run with no recorded stop is `running`. Outside it, it is `interrupted`."""
        return liveness.running(self._engine, to_key(run_id))

    def record(self, run_id: str, type: EventType, data: Mapping[str, Any]) -> Event:
        """Returns once the event is on disk."""
        return self.record_together(run_id, [(type, data)])[0]

    def record_together(self, run_id: str, news: Iterable[tuple[EventType, Mapping[str, Any]]]) -> list[Event]:
        """All or none, with one wait for the disk. For events between which nothing happens."""
        run_id, texts = to_key(run_id), [(type, to_json(dict(data))) for type, data in news]
        with bare_write(self._engine) as cursor:
            return append(self._engine, cursor, head_to_extend(cursor, self.key), self.key, run_id, texts)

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
        return str(found)

    def events(self, run_id: str, *, even_damaged: bool = False) -> list[Event]:
        """A run's events in order, by its id or a prefix that only it has. Empty if there is no such run.

        A damaged event is for a reviewer to see. Nothing may act on it."""
        found = self._events_of(to_key(run_id)) if run_id else []
        if not found and (whole := self.whole_id(run_id)):
            found = self._events_of(whole)
        if not even_damaged and (damaged := [it.seq for it in found if it.is_damaged]):
            raise StoreError(f"Event {damaged[0]} of the audit trail is damaged. Run `asktrail audit verify`.")
        return found

    def verify(self, checkpoints: Sequence[Checkpoint] = ()) -> Verdict:
        return verify(self._engine, self.key, checkpoints)

    def _events_of(self, whole_id: str) -> list[Event]:
        with transaction(self._engine) as connection:
            return list(map(Event.of, connection.execute(_OF_RUN, {"run_id": whole_id})))


def _starts(run_id: object, prefix: str) -> bool:
    return isinstance(run_id, str) and run_id.startswith(prefix)
