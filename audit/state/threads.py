"""Earlier turns of a conversation, so that a follow-up works in another process."""

import json
from dataclasses import asdict, dataclass
from datetime import date

from sqlalchemy import Engine, Select, select

from audit.store.database import StoreError, transaction
from audit.store.schema import turns
from audit.store.values import timestamp, to_json, to_key

REPEAT_TURNS = 10
EXCHANGES = "exchange"  # the kind of job state that holds the page's messages; it is pruned with the turns


@dataclass(frozen=True)
class Turn:
    run_id: str
    question: str
    today: date  # what its relative periods were counted from
    text: str
    status: str
    options: tuple[str, ...]
    sources: tuple[str, ...]  # what the text rests on, so that access can be checked again


class Threads:
    """A thread belongs to its asker: the same id under another asker is another thread."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def append(self, asker: str, thread: str, turn: Turn) -> None:
        """A turn that is among the thread's last few is not added again, so a job may repeat this."""
        data = to_json(asdict(turn) | {"today": turn.today.isoformat()})
        row = {"asker": to_key(asker), "thread": to_key(thread), "time": timestamp(), "data": data}
        with transaction(self._engine, write=True) as connection:
            if data not in connection.scalars(_latest(asker, thread, REPEAT_TURNS)).all():
                connection.execute(turns.insert(), row)

    def history(self, asker: str, thread: str, limit: int = 50) -> list[Turn]:
        """The last `limit` turns, oldest first."""
        with transaction(self._engine) as connection:
            newest_first = connection.scalars(_latest(asker, thread, limit)).all()
        return [_turn(data) for data in reversed(newest_first)]


def _latest(asker: str, thread: str, limit: int) -> Select[str]:
    query = select(turns.c.data).where(turns.c.asker == to_key(asker), turns.c.thread == to_key(thread))
    return query.order_by(turns.c.id.desc()).limit(max(limit, 0))


def _turn(data: str) -> Turn:
    try:
        saved = json.loads(data)
        lists = {key: tuple(saved[key]) for key in ("options", "sources")}
        return Turn(**saved | lists | {"today": date.fromisoformat(saved["today"])})
    except (ValueError, TypeError, KeyError):
        raise StoreError("A saved turn of this thread is damaged. Start a new thread.") from None
