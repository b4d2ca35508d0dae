"""Opens the store that holds the trail and threads, and runs transactions on it."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, select
from sqlalchemy.exc import DBAPIError

from audit.schema import MIGRATIONS, schema_version

FILE_NAME = "audit.db"
LOCK_WAIT_SECONDS = 30


class StoreError(Exception):
    """The store can't be read or written; the message says why."""


def open_database(home: Path) -> Engine:
    """Creates or migrates the store as needed. Any number of processes may do so at once."""
    file = home.absolute() / FILE_NAME
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Never open a file that exists: closing it would drop the locks that SQLite holds on it in this process.
        with contextlib.suppress(FileExistsError):
            file.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise StoreError(
            f"The audit store {file} can't be created: {error.strerror}. Set ASKTRAIL_HOME to a writable folder."
        ) from None
    engine = create_engine(
        URL.create("sqlite", database=str(file)), connect_args={"timeout": LOCK_WAIT_SECONDS}, max_overflow=-1
    )
    event.listen(engine, "connect", _configure)
    try:
        _migrate(engine)
    except StoreError:
        engine.dispose()
        raise
    return engine


@contextlib.contextmanager
def transaction(engine: Engine, *, write: bool = False) -> Iterator[Connection]:
    """A reader sees one snapshot. A writer takes the lock first, so what it reads stays true until it commits."""
    # SQLite would go on writing to a deleted file, and report success.
    if write and not os.access(engine.url.database or "", os.F_OK):
        raise StoreError(f"The audit store {engine.url.database} was removed while it was in use.")
    try:
        with engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection
    except DBAPIError as error:  # its own text would quote the row
        action = "written" if write else "read"
        raise StoreError(f"The audit store {engine.url.database} can't be {action}: {error.orig}.") from None


def to_json(value: Any) -> str:
    """Readable in any script, with escapes for what a database can't hold: NUL and lone surrogates."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace").decode()


def to_key(text: str) -> str:
    """Any text as a storable key. Ordinary text is unchanged."""
    return to_json(text)[1:-1]


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `transaction` says how each one begins
    # Damaged text must reach `verify`, which names its event.
    connection.text_factory = lambda raw: raw.decode(errors="surrogateescape")
    connection.execute("PRAGMA synchronous = FULL")
    give_up = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            # When two processes switch a new file to WAL, SQLite fails one at once instead of waiting.
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > give_up:
                raise
            time.sleep(0.01)


def _migrate(engine: Engine) -> None:
    with transaction(engine) as connection:
        if _version(connection) == len(MIGRATIONS):
            return
    with transaction(engine, write=True) as connection:
        for migration in MIGRATIONS[_version(connection) :]:
            migration(connection)
        connection.execute(schema_version.update().values(version=len(MIGRATIONS)))


def _version(connection: Connection) -> int:
    if not inspect(connection).has_table(schema_version.name):
        return 0
    store = f"The audit store {connection.engine.url.database}"
    version = connection.scalar(select(schema_version.c.version))
    if not isinstance(version, int) or version < 1:
        raise StoreError(f"{store} is damaged: its schema version is missing.")
    if version > len(MIGRATIONS):
        raise StoreError(
            f"{store} has schema version {version}, and this Asktrail knows up to {len(MIGRATIONS)}. Upgrade Asktrail."
        )
    return version
