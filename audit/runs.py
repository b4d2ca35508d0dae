"""Finds runs. The index only proposes them: all that is said of a run is read from its events."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Select, exists, func, select, tuple_

from audit import liveness
from audit.chain import NO_RUN
from audit.database import timestamp, to_key, transaction
from audit.events import UNKNOWN_TIME, Event, Look, listed, looks, text, time_of
from audit.filters import FilterError, RunFilter, choose
from audit.schema import events, run_tags
from audit.tags import EVERY_RUN, look_tag, tag
from audit.trail import Trail

__all__ = ["FilterError", "Run", "RunFilter", "RunSummary", "Runs"]

BATCH = 100
LATER_RUNS = 200  # of one asker, among which a job's next attempt is looked for
DAMAGED = "damaged"  # the status of a run with an event that can't be read
DENIED = "permission_denied"
UNSTOPPED = ("running", "interrupted")
SHOWING = ("ok", "ambiguous")  # the outcomes that carry a source's data
SUMMED_UP = ("run_started", "tool_observed", "run_stopped", "delivered", "feedback")


@dataclass(frozen=True)
class RunSummary:
    run_id: str
    time: datetime  # when it started
    asker: str
    front_door: str
    question: str
    planner: str
    status: str  # an answer's status; with no stop recorded, "running" or "interrupted"; or else "damaged"
    stop_reason: str
    ms: int | None  # from its start to its stop
    steps: int
    looks: tuple[Look, ...]  # each source and outcome once
    recipients: tuple[str, ...]  # where it was sent, or may have been
    feedback: str | None
    job: str  # the Slack message or the schedule's slot that it was an attempt at
    left_out: tuple[str, ...]  # sources that it was denied only because others would see the answer

    @property
    def sources_seen(self) -> list[str]:
        return list(dict.fromkeys(it.source for it in self.looks if it.source and it.outcome in SHOWING))

    @property
    def sources_denied(self) -> list[str]:
        """To its asker."""
        return [it.source for it in self.looks if it.outcome == DENIED and it.source not in self.left_out]

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"time": self.time.isoformat(), "looks": [it._asdict() for it in self.looks]}


@dataclass(frozen=True)
class Run:
    summary: RunSummary
    events: list[Event]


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
            yield from (run for run in self._read(ids, types) if _matches(run, filter))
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
                    raise FilterError(f"There is no asker {filter.asker[:80]!r}. Give a whole email address.")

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
        if filter.text:
            # SQL lowers only ASCII, so any other letter with a case stands for any character here.
            letters = ("_" if not it.isascii() and it.upper() != it else _for_like(it) for it in filter.text)
            may_hold = func.lower(events.c.data).like(f"%{''.join(letters)}%", escape="/")
            query = query.where(_has_event(events.c.type.in_(["run_started", "run_stopped"]), may_hold))
        if filter.before:
            last = self.get(filter.before)
            if not last or filter.asker not in (None, last.asker.lower()):
                raise FilterError(f"There is no run {filter.before[:80]} to go on from.")
            query = query.where(tuple_(run_tags.c.started, run_tags.c.run_id) < (timestamp(last.time), last.run_id))
        return query

    def _read(self, ids: list[str], types: Collection[str]) -> Iterator[Run]:
        stored = self._events(ids, types)
        unstopped = {id for id, its in stored.items() if all(event.type != "run_stopped" for event in its)}
        alive = liveness.alive(self._engine, unstopped)
        stored |= self._events(unstopped - alive, types)  # it may have stopped since it was read
        for id in ids:
            if summary := _summary(stored.get(id, []), id in alive):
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
    tags += [look_tag(filter.source or "", filter.outcome or "")] if filter.source or filter.outcome else []
    tags += [tag("status", filter.status)] if filter.status and filter.status not in (*UNSTOPPED, DAMAGED) else []
    tags += [tag("door", filter.front_door)] if filter.front_door else []
    return tags or [EVERY_RUN]


def _has_event(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    # With a limit PostgreSQL looks run by run, and doesn't read all the events first.
    found = select(events.c.seq).where(events.c.run_id == run_tags.c.run_id, *conditions).limit(1)
    return found.scalar_subquery().is_not(None)


def _for_like(letter: str) -> str:
    return f"/{letter}" if letter in "/%_" else to_key(letter)


def _values(connection: Connection, prefix: str) -> Iterator[str]:
    """What follows the prefix, in each tag that has it."""
    found: str | None = prefix
    while True:
        found = connection.scalar(select(func.min(run_tags.c.tag)).where(run_tags.c.tag > found))
        if not found or not found.startswith(prefix):
            return
        yield json.loads(f'"{found.removeprefix(prefix)}"')


def _summary(its: list[Event], is_alive: bool) -> RunSummary | None:
    last = {event.type: event for event in its}
    if not (start := last.get("run_started")):
        return None
    stop, feedback = last.get("run_stopped"), last.get("feedback")
    sent = [event.data for event in its if event.type == "delivered" and event.data.get("state") != "failed"]
    status = text(stop.data, "status") if stop else "running" if is_alive else "interrupted"
    if any(event.is_damaged for event in its):
        status, stop = DAMAGED, None
    looked = tuple(dict.fromkeys(look for event in its for look in looks(event.type, event.data)))
    return RunSummary(
        run_id=start.run_id,
        time=next((event.time for event in (start, *its) if event.time != UNKNOWN_TIME), UNKNOWN_TIME),
        asker=text(start.data, "asker"),
        front_door=text(start.data, "front_door"),
        question=text(start.data, "question"),
        planner=text(start.data, "planner"),
        status=status,
        stop_reason=text(stop.data, "stop_reason") if stop else "",
        ms=max(0, round((stop.time.timestamp() - start.time.timestamp()) * 1000)) if stop else None,
        steps=sum(event.type == "tool_observed" for event in its),
        looks=looked,
        recipients=tuple(dict.fromkeys(filter(None, (text(data, "to") for data in sent)))),
        feedback=text(feedback.data, "verdict") if feedback else None,
        job=text(start.data, "job"),
        left_out=tuple(it.source for it in looked if it.outcome == DENIED and _is_left_out(it.source, start.data)),
    )


def _is_left_out(source: str, start: dict[str, Any]) -> bool:
    """An older release didn't record what the asker could read."""
    may_read = "readable" not in start or source in listed(start, "readable", str)
    return may_read and "only" in start and source not in listed(start, "only", str)


def _matches(run: Run, filter: RunFilter) -> bool:
    it = run.summary
    if it.status == DAMAGED:  # what it can no longer say may be just what is looked for, so the index decides
        return True
    wanted = [(filter.asker, it.asker.lower()), (filter.front_door, it.front_door)]
    if any(value not in (None, found) for value, found in [*wanted, (filter.status, it.status)]):
        return False
    if filter.feedback not in (None, it.feedback):
        return False
    if (filter.source or filter.outcome) and not any(
        filter.source in (None, look.source.lower()) and filter.outcome in (None, look.outcome) for look in it.looks
    ):
        return False
    answers = [text(event.data, "text") for event in run.events if event.type == "run_stopped"]
    return not filter.text or any(filter.text in said.lower() for said in [it.question, *answers])
