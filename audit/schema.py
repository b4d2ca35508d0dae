"""The store's tables, and the migrations that lead to them."""

from collections.abc import Callable

from sqlalchemy import BigInteger, Column, Connection, Index, Integer, MetaData, Table, Text

GENESIS = "0" * 64  # stands for the hash before the first event

_metadata = MetaData()
_Counter = BigInteger().with_variant(Integer, "sqlite")  # SQLite keeps rows in key order only for INTEGER
_Text = Text().with_variant(Text(collation="C"), "postgresql")  # ranges and prefixes go by bytes, as on SQLite

schema_version = Table("schema_version", _metadata, Column("version", Integer, nullable=False))

events = Table(
    "events",
    _metadata,
    Column("seq", _Counter, primary_key=True, autoincrement=False),
    Column("run_id", _Text, nullable=False),
    Column("time", _Text, nullable=False),
    Column("type", _Text, nullable=False),
    Column("data", _Text, nullable=False),  # text, not a JSON type: the hash covers these very characters
    Column("hash", _Text, nullable=False),
    Index("events_by_run", "run_id", "type", "seq"),
    Index("events_by_type", "type", "seq"),
)

# One row, naming the last event. Without it, events removed from the end would leave no trace.
trail_head = Table(
    "trail_head", _metadata, Column("seq", BigInteger, nullable=False), Column("hash", _Text, nullable=False)
)

turns = Table(
    "turns",
    _metadata,
    Column("id", _Counter, primary_key=True),
    Column("asker", _Text, nullable=False),
    Column("thread", _Text, nullable=False),
    Column("time", _Text, nullable=False),
    Column("data", _Text, nullable=False),
    Index("turns_by_thread", "asker", "thread", "id"),
)

job_state = Table(
    "job_state",
    _metadata,
    Column("kind", _Text, primary_key=True),
    Column("key", _Text, primary_key=True),
    Column("time", _Text, nullable=False),
    Column("data", _Text, nullable=False),
)


def _create_trail_and_threads(connection: Connection) -> None:
    _metadata.create_all(connection, [schema_version, events, trail_head, turns], checkfirst=False)
    connection.execute(schema_version.insert().values(version=0))
    connection.execute(trail_head.insert().values(seq=0, hash=GENESIS))


# Migration n takes the store from version n - 1 to n. Only ever append, and when a table above changes,
# give the earlier migration its own copy of the old definition.
MIGRATIONS: list[Callable[[Connection], None]] = [_create_trail_and_threads, job_state.create]
