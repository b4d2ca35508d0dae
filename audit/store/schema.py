"""The store's tables. `migrations` leads to them."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, MetaData, Table, Text

VERSION = 8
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
)

# One row, naming the last event. Without it, events removed from the end would leave no trace.
trail_head = Table(
    "trail_head",
    _metadata,
    Column("seq", BigInteger, nullable=False),
    Column("hash", _Text, nullable=False),
    Column("signature", _Text),
)

signatures = Table(
    "signatures",
    _metadata,
    Column("seq", _Counter, primary_key=True, autoincrement=False),
    Column("signature", _Text, nullable=False),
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

# A row stays when its subscription ends, so that its number is never given to another.
subscriptions = Table(
    "subscriptions",
    _metadata,
    Column("id", _Counter, primary_key=True),
    Column("owner", _Text, nullable=False),
    Column("state", _Text, nullable=False),
    Column("data", _Text, nullable=False),
    Index("subscriptions_by_state", "state", "owner"),
)

inbox = Table(
    "inbox",
    _metadata,
    Column("id", _Counter, primary_key=True),
    Column("owner", _Text, nullable=False),
    Column("key", _Text, nullable=False, unique=True),
    Column("time", _Text, nullable=False),
    Column("is_read", Boolean, nullable=False),
    Column("data", _Text, nullable=False),
    Index("inbox_by_owner", "owner", "is_read"),
)

# A row stays when its memory is forgotten, so that its number is never given to another.
memories = Table(
    "memories",
    _metadata,
    Column("id", _Counter, primary_key=True),
    Column("owner", _Text, nullable=False),
    Column("scope", _Text, nullable=False),
    Column("changed", BigInteger, nullable=False),  # the event of its last change, so a worker can read only the news
    Column("data", _Text, nullable=False),
    Index("memories_by_change", "changed"),
)

actions = Table(
    "actions",
    _metadata,
    Column("id", _Counter, primary_key=True),
    Column("state", _Text, nullable=False),
    Column("time", _Text, nullable=False),  # of its last change
    Column("due", _Text),  # when it is next to be sent, looked for, reported or expired
    Column("data", _Text),  # none once it is pruned
    Index("actions_by_state", "state"),
    Index("actions_by_due", "due"),
)

# Derived from the events: see `tags`. `started` is the time of the run's first event.
run_tags = Table(
    "run_tags",
    _metadata,
    Column("tag", _Text, primary_key=True),
    Column("started", _Text, primary_key=True),
    Column("run_id", _Text, primary_key=True),
    Column("seq", BigInteger, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)
