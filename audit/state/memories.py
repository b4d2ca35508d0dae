"""What people have taught. A change and its event on the trail are written together."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, Engine, bindparam, select

from audit.store.database import StoreError, transaction
from audit.store.schema import events, memories
from audit.store.values import to_json, to_key
from audit.trail.chain import NO_RUN, Key, append, head_to_extend
from audit.trail.events import Event, text
from audit.trail.records import Remembered

Kind = Literal["name", "preference", "metric", "default", "date", "verified"]
Scope = Literal["personal", "proposed", "shared"]  # a proposed one is still its owner's alone
Change = Literal["kept", "edited", "proposed", "approved", "declined", "forgotten"]

_FORGOTTEN = "forgotten"
_SINCE = select(memories).where(memories.c.changed > bindparam("seen"))


@dataclass(frozen=True)
class Mention:
    """Something that a memory speaks of, as exactly as it does: a source, a table, a column or a value."""

    source: str
    table: str = ""
    column: str = ""
    value: str = ""


@dataclass(frozen=True)
class Memory:
    kind: Kind
    words: str  # the name that was taught, the table of a default, or the verified question
    meaning: str  # in words
    mentions: tuple[Mention, ...] = ()  # only someone who may read all of these may see it or use it
    body: dict[str, Any] = field(default_factory=dict)  # the typed part, whose shape depends on the kind
    owner: str = ""
    scope: Scope = "personal"
    id: int = 0  # until it is kept

    @property
    def digest(self) -> str:
        return hashlib.sha256(to_json([self.kind, self.words, self.meaning, self.body]).encode()).hexdigest()[:16]

    def as_record(self) -> Remembered:
        mentions = [asdict(it) for it in self.mentions]
        return Remembered(self.id, self.kind, self.scope, self.words, self.meaning, mentions, self.body)


def as_they_stood(records: Iterable[Remembered]) -> tuple[Memory, ...]:
    """Any that can't be read is left out."""
    found = []
    for it in records:
        with suppress(ValidationError):
            found.append(_MEMORY.validate_python(it.as_json()))
    return tuple(found)


class Changed(NamedTuple):
    time: str
    change: str
    by: str


_MEMORY = TypeAdapter(Memory)


class MemoryStore:
    """It decides nothing about who may do what. Keep one for a store, since it reads only what has changed."""

    def __init__(self, engine: Engine, key: Callable[[], Key | None] = lambda: None) -> None:
        self._engine, self._key = engine, key
        self._live: Mapping[int, Memory] = {}
        self._seen = 0
        self._lock = threading.Lock()

    def live(self) -> Mapping[int, Memory]:
        """By number, as of now. It is the same object for as long as nothing changes."""
        with self._lock, transaction(self._engine) as connection:
            if rows := connection.execute(_SINCE, {"seen": self._seen}).all():
                merged = {**self._live, **{it.id: _memory(it.id, it.scope, it.data) for it in rows}}
                self._live = {id: it for id, it in sorted(merged.items()) if it}
                self._seen = max(it.changed for it in rows)
            return self._live

    def add(self, memory: Memory) -> Memory:
        with transaction(self._engine, write=True) as connection:
            row = {"owner": to_key(memory.owner), "scope": memory.scope, "changed": 0, "data": "{}"}
            id = connection.execute(memories.insert().returning(memories.c.id), row).scalar_one()
            self._write(connection, memory := replace(memory, id=id), "kept", memory.owner)
        return memory

    def change(self, before: Memory, after: Memory, change: Change, by: str) -> bool:
        """False if it is no longer as it was `before`, so that nobody approves words that they haven't read."""
        with transaction(self._engine, write=True) as connection:
            row = connection.execute(select(memories).where(memories.c.id == before.id)).first()
            if is_as_before := bool(row and _memory(row.id, row.scope, row.data) == before):
                self._write(connection, after, change, by)
        return is_as_before

    def changed_last(self, owner: str) -> int:
        """Of that person's memories, forgotten ones included. 0 if they have none."""
        query = select(memories.c.id).where(memories.c.owner == to_key(owner)).order_by(memories.c.changed.desc())
        with transaction(self._engine) as connection:
            return connection.execute(query.limit(1)).scalar() or 0

    def history(self, id: int) -> list[Changed]:
        """Oldest first."""
        query = select(events).where(events.c.run_id == NO_RUN, events.c.type == "memory_changed")
        with transaction(self._engine) as connection:
            found = list(map(Event.of, connection.execute(query.order_by(events.c.seq))))
        its = (it for it in found if it.data.get("memory") == id)
        return [Changed(it.stored_time, text(it.data, "change"), text(it.data, "by")) for it in its]

    def _write(self, connection: Connection, it: Memory, change: Change, by: str) -> None:
        data = {"memory": it.id, "owner": it.owner, "kind": it.kind, "by": by, "digest": it.digest, "change": change}
        cursor, key = connection.connection.cursor(), self._key()
        news = append(
            self._engine, cursor, head_to_extend(cursor, key), key, NO_RUN, [("memory_changed", to_json(data))]
        )
        saved = to_json(_MEMORY.dump_python(it, mode="json", exclude={"id", "scope"}))
        values = {"scope": _FORGOTTEN, "data": "{}"} if change == "forgotten" else {"scope": it.scope, "data": saved}
        connection.execute(memories.update().where(memories.c.id == it.id).values(changed=news[0].seq, **values))


def _memory(id: int, scope: Any, data: str) -> Memory | None:
    if scope == _FORGOTTEN:
        return None
    try:
        return replace(_MEMORY.validate_json(data), id=id, scope=scope)
    except ValidationError:
        raise StoreError(f"Memory {id} in the audit store is damaged. Restore the store from a backup.") from None
