"""What workers remember between them: who is alive, what was posted, and how each schedule last went."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Engine, select

from audit.database import timestamp, to_json, to_key, transaction
from audit.schema import job_state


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
        return next((entry.data for entry in self._entries(self._at(key))), None)

    def starting(self, prefix: str = "") -> list[Entry]:
        """Oldest first."""
        first = to_key(prefix)  # a range, since SQLite's LIKE ignores case and can't use the index
        return self._entries(self._mine, job_state.c.key >= first, job_state.c.key < first + "\U0010ffff")

    def put(self, key: str, data: dict[str, Any]) -> None:
        with transaction(self._engine, write=True) as connection:
            connection.execute(job_state.delete().where(self._at(key)))
            connection.execute(job_state.insert(), self._row(key, data))

    def claim(self, key: str, data: dict[str, Any]) -> bool:
        """Puts it unless the key is taken. Of several workers that try, one gets True."""
        with transaction(self._engine, write=True) as connection:
            if connection.scalar(select(job_state.c.key).where(self._at(key))) is not None:
                return False
            connection.execute(job_state.insert(), self._row(key, data))
        return True

    def change(self, key: str, changed: Callable[[dict[str, Any] | None], dict[str, Any] | None]) -> None:
        """Puts what `changed` makes of the present value, if anything. No other writer comes between."""
        with transaction(self._engine, write=True) as connection:
            before = connection.scalar(select(job_state.c.data).where(self._at(key)))
            if (data := changed(before and json.loads(before))) is not None:
                connection.execute(job_state.delete().where(self._at(key)))
                connection.execute(job_state.insert(), self._row(key, data))

    def forget(self, key: str) -> None:
        with transaction(self._engine, write=True) as connection:
            connection.execute(job_state.delete().where(self._at(key)))

    def forget_before(self, time: datetime) -> None:
        with transaction(self._engine, write=True) as connection:
            connection.execute(job_state.delete().where(self._mine, job_state.c.time < timestamp(time)))

    @property
    def _mine(self) -> ColumnElement[bool]:
        return job_state.c.kind == self._kind

    def _at(self, key: str) -> ColumnElement[bool]:
        return self._mine & (job_state.c.key == to_key(key))

    def _row(self, key: str, data: dict[str, Any]) -> dict[str, str]:
        return {"kind": self._kind, "key": to_key(key), "time": timestamp(), "data": to_json(data)}

    def _entries(self, *conditions: ColumnElement[bool]) -> list[Entry]:
        with transaction(self._engine) as connection:
            rows = connection.execute(select(job_state).where(*conditions).order_by(job_state.c.time)).all()
        return [Entry(json.loads(f'"{it.key}"'), datetime.fromisoformat(it.time), json.loads(it.data)) for it in rows]
