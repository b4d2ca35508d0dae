"""Which runs are going on now. Each holds a lock that ends with it, however it ends."""

import contextlib
import hashlib
import sqlite3
import threading
from collections.abc import Collection, Iterator
from pathlib import Path
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine, event, func, select, text
from sqlalchemy.exc import DBAPIError

from audit.database import StoreError, explained, transaction
from audit.engines import is_sqlite

_HELD = text(
    "SELECT (classid::bigint << 32) | objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


def running(engine: Engine, run_id: str) -> contextlib.AbstractContextManager[None]:
    """Enter it before the run's start is recorded, and leave it after its stop is."""
    if is_sqlite(engine):
        return _file_lock(_file(engine, run_id))
    return _sessions.setdefault(engine, _Session()).lock(engine, _number(run_id))


def alive(engine: Engine, run_ids: Collection[str]) -> set[str]:
    """Of runs whose start is recorded. One that isn't among them never will be again."""
    if is_sqlite(engine) or not run_ids:
        return {run_id for run_id in run_ids if _is_locked(_file(engine, run_id))}
    with transaction(engine) as connection:
        held = set(connection.scalars(_HELD))
    return {run_id for run_id in run_ids if _number(run_id) in held}


def _number(run_id: str) -> int:
    return int.from_bytes(hashlib.sha256(run_id.encode(errors="replace")).digest()[:8]) >> 1


def _file(engine: Engine, run_id: str) -> Path:
    return Path(engine.url.database or "").with_name("running") / f"{_number(run_id):x}"


@contextlib.contextmanager
def _file_lock(file: Path) -> Iterator[None]:
    """An empty database: SQLite's locks work on every system, between threads too, and those who look can share."""
    with contextlib.ExitStack() as held:
        try:
            file.parent.mkdir(mode=0o700, exist_ok=True)
            held.callback(_remove, file)
            lock = held.enter_context(contextlib.closing(sqlite3.connect(file, check_same_thread=False)))
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"The audit store's folder {file.parent} can't be written: {error}.") from None
        yield


def _is_locked(file: Path) -> bool:
    try:
        with contextlib.closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", timeout=0, uri=True)) as lock:
            lock.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorname.startswith("SQLITE_BUSY")
    _remove(file)  # left by a killed process
    return False


def _remove(file: Path) -> None:
    with contextlib.suppress(OSError):
        file.unlink()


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
