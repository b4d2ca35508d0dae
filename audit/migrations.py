"""How a store of each earlier version becomes one of the next."""

from collections.abc import Callable

from sqlalchemy import Connection

from audit import tags
from audit.schema import GENESIS, events, job_state, run_tags, schema_version, trail_head, turns


def _create_trail_and_threads(connection: Connection) -> None:
    for table in (schema_version, events, trail_head, turns):
        table.create(connection)
    connection.execute(schema_version.insert().values(version=0))
    connection.execute(trail_head.insert().values(seq=0, hash=GENESIS))


def _index_runs(connection: Connection) -> None:
    connection.exec_driver_sql("DROP INDEX IF EXISTS events_by_type")
    run_tags.create(connection)
    tags.rebuild(connection)


# Migration n takes the store from version n - 1 to n. Only ever append, and raise `schema.VERSION`. When a table
# changes, give the earlier migration its own copy of the old definition.
MIGRATIONS: list[Callable[[Connection], None]] = [_create_trail_and_threads, job_state.create, _index_runs]
