"""Taking a message in goes before all other work, since Slack or a browser is waiting to hear that it is stored."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Engine

from audit.store.engines import is_sqlite

YIELD_SECONDS = 10


class Intake:
    def __init__(self, store: Engine) -> None:
        # SQLite has one writer, and those who find it busy sleep for longer than it takes.
        self._places = threading.Semaphore(1 if is_sqlite(store) else 4)
        self._changed = threading.Condition()
        self._waiting = 0

    @contextmanager
    def storing(self) -> Iterator[None]:
        self._count(+1)
        try:
            with self._places:
                yield
        finally:
            self._count(-1)

    def await_lull(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting, YIELD_SECONDS)

    def _count(self, change: int) -> None:
        with self._changed:
            self._waiting += change
            if not self._waiting:
                self._changed.notify_all()
