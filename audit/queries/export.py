"""The trail as lines of text, streamed."""

from collections.abc import Generator, Iterable, Iterator
from json.encoder import encode_basestring as quoted

from sqlalchemy import Engine, select

from audit.queries.filters import RunFilter
from audit.queries.runs import Runs
from audit.safe_csv import csv_line
from audit.store.database import transaction
from audit.store.schema import events
from audit.store.values import to_json
from audit.trail.events import Event, looks, text

# Copied out of `data` where an event has them, so that a spreadsheet can filter on them.
_COPIED = ("asker", "question", "tool", "outcome", "status", "text", "to")


def selected(engine: Engine, filter: RunFilter) -> Generator[Event, None, None]:
    """With no filter, one snapshot of the whole chain in order. With one, the matching runs, oldest first."""
    if filter != RunFilter():
        for run in Runs(engine).each(filter, oldest_first=True):
            yield from run.events
        return
    in_order = select(events).order_by(events.c.seq).execution_options(yield_per=500)
    with transaction(engine) as connection, connection.execute(in_order) as rows:
        yield from map(Event.of, rows)


def json_lines(chosen: Iterable[Event]) -> Iterator[str]:
    """What `Event.as_json` gives, but `data` keeps the very text that was hashed, which also halves the time."""
    for it in chosen:
        data = to_json(it.stored_data) if it.is_damaged else it.stored_data.replace("\n", " ").replace("\r", " ")
        yield (
            f'{{"seq":{it.seq},"run_id":{quoted(it.run_id)},"time":{quoted(it.stored_time)},'
            f'"type":{quoted(it.type)},"data":{data},"hash":{quoted(it.hash)}}}\n'
        )


def csv_lines(chosen: Iterable[Event]) -> Iterator[str]:
    # Without the mark in front, Excel reads UTF-8 as the local code page.
    yield "\ufeff" + csv_line(["seq", "run_id", "time", "type", *_COPIED, "sources", "data", "hash"])
    for it in chosen:
        found = looks(it.type, it.data)
        sources = ", ".join(f"{source}: {outcome}" for source, outcome in found if source)
        copied = [text(it.data, key) for key in _COPIED]
        yield csv_line([it.seq, it.run_id, it.stored_time, it.type, *copied, sources, it.stored_data, it.hash])
