"""How a store of each earlier version becomes one of the next."""

from collections.abc import Callable

from sqlalchemy import Connection

from audit.store import tags
from audit.store.schema import (
    GENESIS,
    actions,
    events,
    inbox,
    job_state,
    memories,
    run_tags,
    schema_version,
    signatures,
    subscriptions,
    trail_head,
    turns,
)


def _create_trail_and_threads(connection: Connection) -> None:
    for table in (schema_version, events, turns):
        table.create(connection)
    connection.exec_driver_sql("CREATE TABLE trail_head (seq BIGINT NOT NULL, hash TEXT NOT NULL)")
    connection.execute(schema_version.insert().values(version=0))
    connection.execute(trail_head.insert().values(seq=0, hash=GENESIS))


def _index_runs(connection: Connection) -> None:
    connection.exec_driver_sql("DROP INDEX IF EXISTS events_by_type")
    run_tags.create(connection)
    tags.rebuild(connection)


def _allow_signing(connection: Connection) -> None:
    connection.exec_driver_sql("ALTER TABLE trail_head ADD COLUMN signature TEXT")
    signatures.create(connection)


def _allow_subscribing(connection: Connection) -> None:
    for table in (subscriptions, inbox):
        table.create(connection)


# Migration n takes the store from version n - 1 to n. Only ever append, and raise `schema.VERSION`. When a table
# changes, give the earlier migration its own copy of the old definition.
MIGRATIONS: list[Callable[[Connection], None]] = [
    _create_trail_and_threads,
    job_state.create,
    _index_runs,
    _allow_signing,
    tags.rebuild,
    _allow_subscribing,
    memories.create,
    actions.create,
]
