"""What workers remember between them: who is alive, what was posted, and how each schedule last went."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Engine, bindparam, select

from audit.store.database import transaction
from audit.store.schema import job_state
from audit.store.values import timestamp, to_json, to_key

# Built once, since building a statement takes longer than running it.
_OF_KIND = job_state.c.kind == bindparam("kind")
_AT_KEY = _OF_KIND & (job_state.c.key == bindparam("key"))
_IN_RANGE = _OF_KIND & (job_state.c.key >= bindparam("first")) & (job_state.c.key < bindparam("last"))
_RANGE = select(job_state).where(_IN_RANGE).order_by(job_state.c.time)
_DATA, _DELETE, _INSERT = select(job_state.c.data).where(_AT_KEY), job_state.delete().where(_AT_KEY), job_state.insert()


@dataclass(frozen=True)
class Entry:
    key: str
    time: datetime  # when it was last put
    data: dict[str, Any]


class JobState:
    """JSON objects of one kind, by key. They are not part of the chain."""

    def __init__(self, engine: Engine, kind: str) -> None:
        self._engine, self._kind = engine, to_key(kind)

    def get(self, key: str) -> dict[str, Any] | None:
        with transaction(self._engine) as connection:
            return self._data(connection, key)

    def starting(self, prefix: str = "") -> list[Entry]:
        """Oldest first."""
        keys = {"kind": self._kind, "first": to_key(prefix), "last": to_key(prefix) + "\U0010ffff"}
        with transaction(self._engine) as connection:
            rows = connection.execute(_RANGE, keys).all()
        return [Entry(json.loads(f'"{it.key}"'), datetime.fromisoformat(it.time), json.loads(it.data)) for it in rows]

    def put(self, key: str, data: dict[str, Any]) -> None:
        with transaction(self._engine, write=True) as connection:
            self._put(connection, key, data)

    def claim(self, key: str, data: dict[str, Any]) -> bool:
        """Puts it unless the key is taken. Of several workers that try, one gets True."""
        return self.change(key, lambda before: data if before is None else None)

    def change(self, key: str, changed: Callable[[dict[str, Any] | None], dict[str, Any] | None]) -> bool:
        """Puts what `changed` makes of the present value, unless that is None. No other writer comes between."""
        with transaction(self._engine, write=True) as connection:
            if (data := changed(self._data(connection, key))) is not None:
                self._put(connection, key, data)
        return data is not None

    def forget(self, key: str) -> None:
        with transaction(self._engine, write=True) as connection:
            connection.execute(_DELETE, self._at(key))

    def forget_before(self, time: datetime) -> None:
        old = job_state.delete().where(job_state.c.kind == self._kind, job_state.c.time < timestamp(time))
        with transaction(self._engine, write=True) as connection:
            connection.execute(old)

    def _at(self, key: str) -> dict[str, str]:
        return {"kind": self._kind, "key": to_key(key)}

    def _data(self, connection: Connection, key: str) -> dict[str, Any] | None:
        saved = connection.scalar(_DATA, self._at(key))
        return None if saved is None else dict(json.loads(saved))

    def _put(self, connection: Connection, key: str, data: dict[str, Any]) -> None:
        connection.execute(_DELETE, self._at(key))
        connection.execute(_INSERT, self._at(key) | {"time": timestamp(), "data": to_json(data)})
