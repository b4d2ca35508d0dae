"""What differs between SQLite and PostgreSQL."""

import sqlite3
import time
from operator import methodcaller
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, CursorResult, Engine, Executable, NullPool, create_engine, event, make_url

LOCK_WAIT_SECONDS = 30
POOL_SIZE, POOL_OVERFLOW = 5, 5
WRITERS_LOCK = "1634954091, 1"  # an advisory lock of two numbers, so none of the runs' locks, which have one

# The URL may set any of these otherwise. They make each end notice within half a minute that the other is gone.
_CONNECTING = {"connect_timeout": "10", "application_name": "asktrail", "tcp_user_timeout": "30000"}
_CONNECTING |= {"keepalives_idle": "10", "keepalives_interval": "5", "keepalives_count": "3"}
_SESSION = """
SET lock_timeout = '{seconds}s'; SET default_transaction_isolation = 'read committed';
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
# The timeout takes the lock from a writer that froze while it held it.
_TAKE_TURN = f"SET LOCAL idle_in_transaction_session_timeout = '20s'; SELECT pg_advisory_xact_lock({WRITERS_LOCK})"
_DECODE = methodcaller("decode", "utf-8", "surrogateescape")  # damaged text must reach `verify`, which names its event


def sqlite(file: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(file)), connect_args={"timeout": LOCK_WAIT_SECONDS}, max_overflow=-1
    )
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def sqlite_reader(file: Path, *, without_log: bool) -> Engine:
    """It keeps no connection, and changes nothing in the file."""

    def connect() -> sqlite3.Connection:
        address = f"{file.as_uri()}?mode=ro&immutable={without_log:d}"
        connection = sqlite3.connect(address, timeout=LOCK_WAIT_SECONDS, isolation_level=None, uri=True)
        connection.text_factory = _DECODE
        return connection

    return create_engine(URL.create("sqlite", database=str(file)), creator=connect, poolclass=NullPool)


def postgres(address: str) -> Engine:
    url = make_url(address).set(drivername="postgresql+psycopg")
    engine = create_engine(
        url.set(query={**_CONNECTING, **url.query, "client_encoding": "utf8"}),
        pool_size=POOL_SIZE,
        max_overflow=POOL_OVERFLOW,
        pool_timeout=LOCK_WAIT_SECONDS,
        pool_pre_ping=True,
        use_native_hstore=False,  # spares each connection a query
    )
    event.listen(engine, "connect", _configure_postgres)
    return engine


def streamed(connection: Connection, query: Executable) -> CursorResult[*tuple[Any, ...]]:
    return connection.execute(query.execution_options(yield_per=500))


def is_sqlite(engine: Engine) -> bool:
    return engine.dialect.name == "sqlite"


def is_out_of_space(error: BaseException) -> bool:
    """Of a driver's error. To SQLite, a quota is an I/O error."""
    name = getattr(error, "sqlite_errorname", "")
    return name.startswith(("SQLITE_FULL", "SQLITE_IOERR")) or getattr(error, "sqlstate", "") == "53100"


def beginning(engine: Engine, write: bool) -> str:
    """The first statement of a transaction."""
    if is_sqlite(engine):
        return "BEGIN IMMEDIATE" if write else "BEGIN"
    return _TAKE_TURN if write else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"


def unfit(connection: Connection) -> str | None:
    """Why a store should not be created there."""
    if is_sqlite(connection.engine):
        return None
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
    return None if encoding == "UTF8" else f"its encoding is {encoding}; create the database with ENCODING 'UTF8'"


def has_sound_indexes(connection: Connection) -> bool:
    """Whoever can write SQLite's file can also drop an event from the index that finds it."""
    if not is_sqlite(connection.engine):
        return True
    return connection.exec_driver_sql("PRAGMA integrity_check(events)").scalars().all() == ["ok"]


def drop_old_pages(engine: Engine) -> None:
    """SQLite's log still holds what was deleted. PostgreSQL clears its own when it vacuums."""
    if is_sqlite(engine):
        with engine.connect() as connection:
            # While it waits for readers it holds up writers, so it doesn't wait long.
            connection.exec_driver_sql("PRAGMA busy_timeout = 1000")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
            connection.invalidate()


def name(engine: Engine) -> str:
    """For messages, so without a password."""
    url = engine.url
    if is_sqlite(engine):
        return str(url.database)
    return URL.create("postgresql", host=url.host, port=url.port, database=url.database).render_as_string()


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `beginning` says how each transaction begins
    connection.text_factory = _DECODE
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")  # what is pruned must not linger in free pages
    connection.execute("PRAGMA case_sensitive_like = ON")  # as on PostgreSQL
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


def _configure_postgres(connection: Any, _: object) -> None:
    connection.execute(_SESSION.format(seconds=LOCK_WAIT_SECONDS))
    connection.commit()
