"""The schedules that people set up for themselves. A change and its event on the trail are written together."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Engine, func, select

from audit.store.database import transaction
from audit.store.schema import subscriptions
from audit.store.values import to_json, to_key
from audit.trail.chain import NO_RUN, Key, append, head_to_extend

State = Literal["active", "paused", "ended"]
_CHANGES: dict[State, str] = {"active": "resumed", "paused": "paused", "ended": "ended"}
_LIVE = subscriptions.c.state.in_(["active", "paused"])


class Stored(NamedTuple):
    id: int
    state: State
    data: str  # JSON


class SubscriptionStore:
    def __init__(self, engine: Engine, key: Key | None = None) -> None:
        self._engine, self._key = engine, key

    def live(self, owner: str | None = None) -> list[Stored]:
        """Those that have not ended, oldest first."""
        return self._where(_LIVE if owner is None else _LIVE & _of(owner))

    def get(self, id: int) -> Stored | None:
        return next(iter(self._where(_LIVE & (subscriptions.c.id == id))), None)

    def add(self, owner: str, data: Mapping[str, Any], outline: Mapping[str, Any], most: int) -> int | None:
        """Its id, or None if the owner has `most` already. `outline` is for the trail, where pruning leaves it."""
        with transaction(self._engine, write=True) as connection:
            if (connection.scalar(select(func.count()).where(_LIVE, _of(owner))) or 0) >= most:
                return None
            row = {"owner": to_key(owner), "state": "active", "data": to_json(data)}
            id: int = connection.execute(subscriptions.insert().returning(subscriptions.c.id), row).scalar_one()
            self._record(connection, {"subscription": id, "owner": owner, "change": "created", **outline})
        return id

    def change(self, owner: str, id: int, state: State) -> bool:
        """False if the owner has no such subscription. One that ends keeps nothing of its question."""
        its = _LIVE & _of(owner) & (subscriptions.c.id == id)
        with transaction(self._engine, write=True) as connection:
            if (before := connection.scalar(select(subscriptions.c.state).where(its))) not in (None, state):
                values = {"state": state} | ({"data": "{}"} if state == "ended" else {})
                connection.execute(subscriptions.update().where(its).values(values))
                self._record(connection, {"subscription": id, "owner": owner, "change": _CHANGES[state]})
        return before is not None

    def _where(self, condition: ColumnElement[bool]) -> list[Stored]:
        with transaction(self._engine) as connection:
            rows = connection.execute(select(subscriptions).where(condition).order_by(subscriptions.c.id))
            return [Stored(it.id, it.state, it.data) for it in rows]

    def _record(self, connection: Connection, data: Mapping[str, Any]) -> None:
        cursor = connection.connection.cursor()
        head = head_to_extend(cursor, self._key)
        append(self._engine, cursor, head, self._key, NO_RUN, [("subscription_changed", to_json(data))])


def _of(owner: str) -> ColumnElement[bool]:
    return subscriptions.c.owner == to_key(owner)
