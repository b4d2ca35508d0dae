"""The queue's SQLite file."""

import sqlite3
from pathlib import Path

from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import OperationalError

from audit.store.engines import LOCK_WAIT_SECONDS, is_out_of_space


def queue_engine(file: Path) -> Engine:
    options = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": "IMMEDIATE"}  # as DBOS sets up an engine of its own
    engine = create_engine(URL.create("sqlite", database=str(file)), connect_args=options, pool_size=20, max_overflow=0)
    event.listen(engine, "connect", _configure)
    event.listen(engine, "handle_error", _wait_for_space)
    return engine


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA journal_mode = WAL")  # ten times as fast, and DBOS doesn't set it


def _wait_for_space(context: ExceptionContext) -> None:
    """DBOS waits out a PostgreSQL that is down, but of SQLite's errors only a lock. On any other it drops the event
    that it was storing, or strands the job that it was running."""
    if is_out_of_space(context.original_exception):
        raise OperationalError(None, None, sqlite3.OperationalError("database is locked until the disk has space"))
