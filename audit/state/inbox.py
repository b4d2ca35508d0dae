"""What schedules have left for each person to read on the page."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Engine, func, select

from audit.store.database import transaction
from audit.store.schema import inbox
from audit.store.values import timestamp, to_json, to_key

KEPT_ITEMS = 200  # of one person


@dataclass(frozen=True)
class Item:
    id: int
    time: datetime
    is_read: bool
    data: dict[str, Any]


class Inbox:
    def __init__(self, engine: Engine, owner: str) -> None:
        self._engine, self._owner = engine, to_key(owner)
        self._mine = inbox.c.owner == self._owner

    def put(self, key: str, data: dict[str, Any]) -> bool:
        """False if that key was put before. The oldest items make room."""
        row = {"owner": self._owner, "key": to_key(key), "time": timestamp(), "is_read": False, "data": to_json(data)}
        with transaction(self._engine, write=True) as connection:
            if connection.scalar(select(inbox.c.id).where(inbox.c.key == row["key"])) is not None:
                return False
            connection.execute(inbox.insert(), row)
            newest = select(inbox.c.id).where(self._mine).order_by(inbox.c.id.desc()).limit(KEPT_ITEMS)
            connection.execute(inbox.delete().where(self._mine, inbox.c.id.not_in(newest)))
        return True

    def items(self, limit: int = KEPT_ITEMS, skip: int = 0) -> list[Item]:
        """Newest first."""
        query = select(inbox).where(self._mine).order_by(inbox.c.id.desc()).limit(limit).offset(skip)
        with transaction(self._engine) as connection:
            rows = connection.execute(query).all()
        return [Item(it.id, datetime.fromisoformat(it.time), it.is_read, json.loads(it.data)) for it in rows]

    def unread(self) -> int:
        with transaction(self._engine) as connection:
            return connection.scalar(select(func.count()).where(self._mine, ~inbox.c.is_read)) or 0

    def mark_read(self, up_to: int) -> None:
        """An item that came after the page was drawn stays unread."""
        with transaction(self._engine, write=True) as connection:
            connection.execute(inbox.update().where(self._mine, inbox.c.id <= up_to).values(is_read=True))
