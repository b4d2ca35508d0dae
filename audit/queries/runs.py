"""Finds runs. The index only proposes them: all that is said of a run is read from its events."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice

from sqlalchemy import ColumnElement, Connection, Engine, Select, exists, func, select, tuple_

from audit.queries import search
from audit.queries.filters import TERMS, FilterError, RunFilter, choose
from audit.queries.summaries import DAMAGED, DENIED, SUMMED_UP, Run, RunSummary, summary_of
from audit.store.database import transaction
from audit.store.schema import events, run_tags
from audit.store.tags import EVERY_RUN, look_tag, tag
from audit.store.values import timestamp, to_json, to_key
from audit.trail import liveness
from audit.trail.chain import NO_RUN
from audit.trail.events import Event, time_of
from audit.trail.writer import Trail

__all__ = ["DAMAGED", "SUMMED_UP", "FilterError", "Run", "RunFilter", "RunSummary", "Runs"]

BATCH = 100
LATER_RUNS = 200  # of one asker, among which a job's next attempt is looked for
NEARBY_TURNS = 20  # of a conversation, on either side of a run
SIFTED_WORDS = 4  # of a search, how many the database looks for
WORDED = ("run_started", "run_stopped", "feedback")  # the events that a search reads
UNSTOPPED = ("running", "interrupted")


class Runs:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def find(self, filter: RunFilter, limit: int) -> list[RunSummary]:
        """Newest first."""
        found = self.each(filter, SUMMED_UP, batch=max(10, min(limit, BATCH)))
        return [run.summary for run in islice(found, min(max(limit, 0), 2**62))]

    def get(self, run_id: str) -> RunSummary | None:
        """By its id, or a prefix that only it has."""
        whole = Trail(self._engine).whole_id(run_id)
        return next((run.summary for run in self._read([whole], SUMMED_UP)), None) if whole else None

    def next_attempt(self, run: RunSummary) -> RunSummary | None:
        """A job runs its question again when a channel's sources were too few, or when its worker died."""
        if not run.job or run.recipients:
            return None
        later = self.each(RunFilter(asker=run.asker, since=run.time), SUMMED_UP, oldest_first=True, batch=20)
        others = (it.summary for it in islice(later, LATER_RUNS) if it.summary.run_id != run.run_id)
        return next((it for it in others if it.job == run.job), None)

    def conversation(self, run: RunSummary) -> list[RunSummary]:
        """It and the nearest runs of its thread, oldest first. Empty if it stands alone."""
        if not run.thread:
            return []
        thread = RunFilter(asker=run.asker, thread=run.thread)
        earlier = self.find(replace(thread, until=run.time), NEARBY_TURNS)
        later = self.each(replace(thread, since=run.time), SUMMED_UP, oldest_first=True, batch=NEARBY_TURNS + 1)
        found = [*reversed(earlier), *(it.summary for it in islice(later, NEARBY_TURNS + 1))]
        return found if len(found) > 1 else []

    def askers(self, limit: int) -> list[str]:
        """In the order of the alphabet."""
        with transaction(self._engine) as connection:
            return list(islice(_values(connection, tag("asker", "")), limit))

    def each(
        self, filter: RunFilter, types: Collection[str] = (), *, oldest_first: bool = False, batch: int = BATCH
    ) -> Iterator[Run]:
        """Streams the matching runs. `types` spares reading other events, and must cover `SUMMED_UP`."""
        place = tuple_(run_tags.c.started, run_tags.c.run_id)
        order = [it if oldest_first else it.desc() for it in (run_tags.c.started, run_tags.c.run_id)]
        query = page = self._candidates(filter).order_by(*order).limit(batch)
        while True:
            with transaction(self._engine) as connection:
                rows = connection.execute(page).all()
            ids = list(dict.fromkeys(row.run_id for row in rows))
            # What a damaged run can no longer say may be just what is looked for, so there the index decides.
            yield from (it for it in self._read(ids, types) if it.summary.status == DAMAGED or it.meets(filter))
            if len(rows) < batch:
                return
            page = query.where(place > tuple(rows[-1]) if oldest_first else place < tuple(rows[-1]))

    def pruned_before(self, filter: RunFilter) -> datetime | None:
        """The cut-off of a prune that may have removed runs of the filter's period, if it has a period."""
        if not (filter.since or filter.until):
            return None
        prunes = select(events).where(events.c.run_id == NO_RUN, events.c.type == "trail_pruned")
        with transaction(self._engine) as connection:
            records = [Event.of(row).data for row in connection.execute(prunes)]
        cutoff = max((time for it in records if it.get("runs") and (time := time_of(it.get("before")))), default=None)
        return None if cutoff and filter.since and filter.since >= cutoff else cutoff

    def check(self, filter: RunFilter, sources: Collection[str]) -> None:
        """Refuses what is likely a slip, since "no runs" would be believed. `sources` are those set up now."""
        with transaction(self._engine) as connection:
            if filter.source and filter.source not in (known := {name.lower() for name in sources}):
                choose("source", filter.source, sorted(known | set(_values(connection, look_tag("", "")))))
            if filter.asker and "@" not in filter.asker:
                asked = exists().where(run_tags.c.tag == tag("asker", filter.asker))
                if not connection.scalar(select(asked)):
                    raise FilterError(
                        f"There is no asker {filter.asker[:80]!r}. Give a whole email address.", "asker", filter.asker
                    )

    def _candidates(self, filter: RunFilter) -> Select[str, str]:
        first, *others = _tags(filter)
        query = select(run_tags.c.started, run_tags.c.run_id).where(run_tags.c.tag == first)
        for wanted in others:
            other = run_tags.alias()
            same_run = (other.c.started == run_tags.c.started) & (other.c.run_id == run_tags.c.run_id)
            query = query.where(exists().where(other.c.tag == wanted, same_run))
        if filter.since:
            query = query.where(run_tags.c.started >= timestamp(filter.since))
        if filter.until:
            query = query.where(run_tags.c.started < timestamp(filter.until))
        if filter.status in UNSTOPPED:
            query = query.where(~_has_event(events.c.type == "run_stopped"))
        if filter.id:
            query = query.where(run_tags.c.run_id.startswith(to_key(filter.id), autoescape=True))
        if filter.thread:
            named = events.c.data.contains(f'"thread":{to_json(filter.thread)}', autoescape=True)
            query = query.where(_has_event(events.c.type == "run_started", named))
        for kind in (it for it in TERMS if getattr(filter, it)):
            query = query.where(_has_event(events.c.type == "run_stopped", events.c.data.contains(f'"{kind}":')))
        for word in search.words_of(filter.text or "")[:SIFTED_WORDS]:
            said = _has_event(events.c.type.in_(WORDED), *search.may_hold(events.c.data, word))
            query = query.where(run_tags.c.run_id.startswith(word) | said if search.may_be_id(word) else said)
        if filter.before:
            last = self.get(filter.before)
            if not last or filter.asker not in (None, last.asker.lower()):
                raise FilterError(f"There is no run {filter.before[:80]} to go on from.", "page")
            query = query.where(tuple_(run_tags.c.started, run_tags.c.run_id) < (timestamp(last.time), last.run_id))
        return query

    def _read(self, ids: list[str], types: Collection[str]) -> Iterator[Run]:
        stored = self._events(ids, types)
        unstopped = {id for id, its in stored.items() if all(event.type != "run_stopped" for event in its)}
        alive = liveness.alive(self._engine, unstopped)
        stored |= self._events(unstopped - alive, types)  # it may have stopped since it was read
        for id in ids:
            if summary := summary_of(stored.get(id, []), id in alive):
                yield Run(summary, stored[id])

    def _events(self, ids: Collection[str], types: Collection[str]) -> dict[str, list[Event]]:
        stored = defaultdict(list)
        if ids:
            query = select(events).where(events.c.run_id.in_(ids), *([events.c.type.in_(types)] if types else []))
            with transaction(self._engine) as connection:
                rows = connection.execute(query).all()
            for row in sorted(rows, key=lambda row: row[0]):
                stored[row[1]].append(Event.of(row))
        return stored


def _tags(filter: RunFilter) -> list[str]:
    """The first is walked and the others are looked up, so the likeliest to be rare comes first."""
    tags = [tag("feedback", filter.feedback)] if filter.feedback else []
    tags += [] if filter.asker is None else [tag("asker", filter.asker)]
    outcome = filter.outcome or (DENIED if filter.left_out == "yes" else "")
    tags += [look_tag(filter.source or "", outcome)] if filter.source or outcome else []
    tags += [tag("status", filter.status)] if filter.status and filter.status not in (*UNSTOPPED, DAMAGED) else []
    tags += [tag("door", filter.front_door)] if filter.front_door else []
    return tags or [EVERY_RUN]


def _has_event(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    # With a limit PostgreSQL looks run by run, and doesn't read all the events first.
    found = select(events.c.seq).where(events.c.run_id == run_tags.c.run_id, *conditions).limit(1)
    return found.scalar_subquery().is_not(None)


def _values(connection: Connection, prefix: str) -> Iterator[str]:
    """What follows the prefix, in each tag that has it."""
    found: str | None = prefix
    while True:
        found = connection.scalar(select(func.min(run_tags.c.tag)).where(run_tags.c.tag > found))
        if not found or not found.startswith(prefix):
            return
        yield json.loads(f'"{found.removeprefix(prefix)}"')
