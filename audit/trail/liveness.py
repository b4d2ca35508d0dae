"""Which runs are going on now. Each holds a lock that ends with it, however it ends."""

import contextlib
import hashlib
import threading
from collections.abc import Collection, Iterator
from pathlib import Path
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine, event, func, select, text
from sqlalchemy.exc import DBAPIError

from audit.store.database import StoreError, explained, transaction
from audit.store.engines import is_sqlite
from audit.trail import byte_locks

_HELD = text(
    "SELECT (classid::bigint << 32) | objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


def running(engine: Engine, run_id: str) -> contextlib.AbstractContextManager[None]:
    """Enter it before the run's start is recorded, and leave it after its stop is."""
    if is_sqlite(engine):
        return _file_lock(engine, _number(run_id))
    return _sessions.setdefault(engine, _Session()).lock(engine, _number(run_id))


def alive(engine: Engine, run_ids: Collection[str]) -> set[str]:
    """Of runs whose start is recorded."""
    if not (by_number := {_number(run_id): run_id for run_id in run_ids}):
        return set()
    if is_sqlite(engine):
        with _lock_file(engine) as file:
            held = byte_locks.held(file, by_number)
    else:
        with transaction(engine) as connection:
            held = set(connection.scalars(_HELD))
    return {run_id for number, run_id in by_number.items() if number in held}


def _number(run_id: str) -> int:
    return int.from_bytes(hashlib.sha256(run_id.encode(errors="replace")).digest()[:8]) >> 2


@contextlib.contextmanager
def _lock_file(engine: Engine) -> Iterator[Path]:
    file = Path(engine.url.database or "").with_name("running.lock")
    try:
        yield file
    except OSError as error:
        raise StoreError(f"The audit store's file {file} can't be used: {error.strerror}.") from None


@contextlib.contextmanager
def _file_lock(engine: Engine, number: int) -> Iterator[None]:
    with _lock_file(engine) as file:
        byte_locks.take(file, number)
    try:
        yield
    finally:
        byte_locks.release(file, number)


class _Session:
    """One PostgreSQL connection holds the advisory locks of all the runs of a process."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._connection: Connection | None = None
        self._numbers: set[int] = set()

    @contextlib.contextmanager
    def lock(self, engine: Engine, number: int) -> Iterator[None]:
        try:
            with self._guard, explained(engine, write=True):
                self._numbers.add(number)
                if not self._call("pg_advisory_lock_shared", number):
                    self._connect(engine)
            yield
        finally:
            with self._guard:
                self._numbers.discard(number)
                self._call("pg_advisory_unlock_shared", number)

    def _call(self, function: str, number: int) -> bool:
        """False if there is no connection, and so no lock is held."""
        try:
            if self._connection:
                self._connection.execute(select(getattr(func, function)(number)))
        except DBAPIError:
            self._close()
        return self._connection is not None

    def _connect(self, engine: Engine) -> None:
        """After a restart of the server, this also takes back the locks of the runs that outlived it."""
        self._connection = engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        self._connection.detach()
        event.listen(engine, "engine_disposed", self._close)
        for number in self._numbers:
            self._connection.execute(select(func.pg_advisory_lock_shared(number)))

    def _close(self, *_: object) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.invalidate()


_sessions: WeakKeyDictionary[Engine, _Session] = WeakKeyDictionary()
