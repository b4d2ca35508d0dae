"""Opens the store that holds the trail and threads, and runs transactions on it."""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine, exc, inspect, select
from sqlalchemy.engine.interfaces import DBAPICursor

from audit.store import engines, migrations
from audit.store.schema import VERSION, schema_version
from audit.store.store_file import StoreFile

FILE_NAME = "audit.db"

# Threads queue here. Left to SQLite they would poll for the lock, and on PostgreSQL each would hold a connection.
_turns: WeakKeyDictionary[Engine, threading.Lock] = WeakKeyDictionary()
_files: WeakKeyDictionary[Engine, StoreFile] = WeakKeyDictionary()


class StoreError(Exception):
    """The store can't be read or written; the message says why."""


class StoreFull(StoreError):
    """Its disk has no space, which may pass."""


def open_database(home: Path, url: str | None = None, file_name: str = FILE_NAME) -> Engine:
    """PostgreSQL at `url`, or else SQLite in `home`. Any number of processes may create or migrate it at once."""
    engine = engines.postgres(url) if url else engines.sqlite(private_file(home, file_name))
    _turns[engine] = threading.Lock()
    try:
        _migrate(engine)
    except StoreError:
        engine.dispose()
        raise
    if not url:
        _files[engine] = StoreFile(home.resolve() / file_name)
    return engine


@contextlib.contextmanager
def transaction(engine: Engine, *, write: bool = False) -> Iterator[Connection]:
    """A reader sees one snapshot. A writer takes the lock first, so what it reads stays true until it commits."""
    require_same_file(engine)
    with _turn(engine) if write else contextlib.nullcontext(), explained(engine, write), engine.begin() as connection:
        connection.exec_driver_sql(engines.beginning(engine, write))
        yield connection


@contextlib.contextmanager
def bare_write(engine: Engine) -> Iterator[DBAPICursor]:
    """A writer's transaction on the driver's own cursor, for the one write that every step waits on."""
    require_same_file(engine)
    with _turn(engine), explained(engine, True), contextlib.closing(engine.raw_connection()) as connection:
        cursor = connection.cursor()
        cursor.execute(engines.beginning(engine, True))
        yield cursor
        connection.commit()  # without it, closing rolls back


@contextlib.contextmanager
def fresh_snapshot(engine: Engine) -> Iterator[Connection]:
    """A reader of the store that is there now. One from the pool may hold the pages, or the file, of one that was."""
    if file := _files.get(engine):
        if not file.path.exists():
            require_same_file(engine)
        engine = engines.sqlite_reader(file.path, without_log=file.has_log_of_another)
    with transaction(engine) as connection:
        yield connection


def require_same_file(engine: Engine) -> None:
    """SQLite would go on reading and writing a file that is gone, and report success."""
    if (file := _files.get(engine)) and (fate := file.fate):
        name, advice = file.path.name, "Restart Asktrail."
        if file.has_log_of_another:  # the next start would apply it to the new file, or delete it
            advice = f"Stop Asktrail, move the old file's {name}-wal and {name}-shm to another folder, and start it."
        raise StoreError(f"The audit store {file.path} was {fate} while it was in use. {advice}")


@contextlib.contextmanager
def explained(engine: Engine, write: bool) -> Iterator[None]:
    """Turns the database's errors into ours."""
    try:
        yield
    except exc.TimeoutError:
        raise StoreError(f"The audit store {engines.name(engine)} is busy: no connection came free.") from None
    except (exc.DBAPIError, engine.dialect.loaded_dbapi.Error) as error:
        # PostgreSQL quotes the row in the lines after the first.
        reason = " ".join(str(getattr(error, "orig", error)).partition("\n")[0].split()).rstrip(".")
        action = "written" if write else "read"
        kind = StoreFull if engines.is_out_of_space(getattr(error, "orig", error)) else StoreError
        raise kind(f"The audit store {engines.name(engine)} can't be {action}: {reason}.") from None


def private_file(home: Path, name: str) -> Path:
    file = home.resolve() / name
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Never open a file that exists: closing it would drop the locks that SQLite holds on it in this process.
        with contextlib.suppress(FileExistsError):
            file.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise StoreError(
            f"The audit store {file} can't be created: {error.strerror}. Set ASKTRAIL_HOME to a writable folder."
        ) from None
    return file


@contextlib.contextmanager
def _turn(engine: Engine) -> Iterator[None]:
    lock = _turns[engine]
    if not lock.acquire(timeout=engines.LOCK_WAIT_SECONDS):
        raise StoreError(f"The audit store {engines.name(engine)} can't be written: another writer holds it.")
    try:
        yield
    finally:
        lock.release()


def _migrate(engine: Engine) -> None:
    with transaction(engine) as connection:
        if _version(connection) == VERSION:
            return
        if fault := engines.unfit(connection):
            raise StoreError(f"The audit store {engines.name(engine)} can't be used: {fault}.")
    with transaction(engine, write=True) as connection:
        for migration in migrations.MIGRATIONS[_version(connection) : VERSION]:
            migration(connection)
        connection.execute(schema_version.update().values(version=VERSION))


def _version(connection: Connection) -> int:
    if not inspect(connection).has_table(schema_version.name):
        return 0
    store = f"The audit store {engines.name(connection.engine)}"
    version = connection.scalar(select(schema_version.c.version))
    if not isinstance(version, int) or version < 1:
        raise StoreError(f"{store} is damaged: its schema version is missing.")
    if version > VERSION:
        raise StoreError(
            f"{store} has schema version {version}, and this Asktrail knows up to {VERSION}. Upgrade Asktrail."
        )
    return version
