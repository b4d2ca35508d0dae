"""What a run's events say of it in short, and whether that meets a filter."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from audit.queries import search
from audit.queries.filters import TERMS, RunFilter, evened_term
from audit.trail.events import UNKNOWN_TIME, Event, Look, listed, looks, text

DAMAGED = "damaged"  # the status of a run with an event that can't be read
DENIED = "permission_denied"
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
    recipients: tuple[str, ...]  # where it was sent, or may have been, and who opened or exported it
    feedback: str | None
    job: str  # the message or the schedule's slot that it was an attempt at
    left_out: tuple[str, ...]  # sources that it was denied only because others would see the answer
    thread: str
    places: tuple[str, ...]  # the recipients that are channels or files, and no people

    @property
    def sources_seen(self) -> list[str]:
        return list(dict.fromkeys(it.source for it in self.looks if it.source and it.outcome in SHOWING))

    @property
    def sources_denied(self) -> list[str]:
        """To its asker."""
        return [it.source for it in self.endings if it.outcome == DENIED]

    @property
    def endings(self) -> list[Look]:
        """Its looks, with `left_out` for a denial that was none of its asker."""
        return [
            Look(it.source, "left_out") if it.outcome == DENIED and it.source in self.left_out else it
            for it in self.looks
        ]

    @property
    def shown_to(self) -> set[str]:
        return {it.lower() if "@" in it else it for it in (self.asker, *self.recipients)}

    def as_json(self) -> dict[str, Any]:
        said = asdict(self) | {"time": self.time.isoformat(), "looks": [it._asdict() for it in self.looks]}
        return {name: it for name, it in said.items() if name not in ("thread", "places")}


@dataclass(frozen=True)
class Run:
    summary: RunSummary
    events: list[Event]

    def terms(self, kind: str) -> set[str]:
        """Those that it did not understand, or did not find."""
        found = (term for it in self.events if it.type == "run_stopped" for term in listed(it.data, kind, str))
        return {evened_term(it) for it in found if any(map(str.isalnum, it))}  # a sign needs no entry

    def meets(self, filter: RunFilter, *, with_answer: bool = True) -> bool:
        """Without its answer, it is judged only by what its asker may always know of it."""
        it = self.summary
        wanted = [
            (filter.asker, it.asker.lower()), (filter.front_door, it.front_door), (filter.status, it.status),
            (filter.feedback, it.feedback), (filter.thread, it.thread), (filter.planner, it.planner),
        ]  # fmt: skip
        terms = {kind: term for kind in TERMS if (term := getattr(filter, kind))}
        return (
            all(value in (None, found) for value, found in wanted)
            and it.run_id.startswith(filter.id or "")
            and (filter.slower_than is None or (it.ms or 0) > filter.slower_than)
            and _looked(it, filter)
            and (with_answer or "not_found" not in terms)  # what is looked for may have come from a source
            and all(term in self.terms(kind) for kind, term in terms.items())
            and (not filter.text or search.holds(filter.text, it.run_id, self._texts(with_answer)))
        )

    def _texts(self, with_answer: bool) -> list[str]:
        keys = {"run_stopped": "text", "feedback": "comment"} if with_answer else {}
        later = (text(it.data, keys[it.type]) for it in self.events if it.type in keys)
        return [self.summary.question, self.summary.thread, *later]


def _looked(run: RunSummary, filter: RunFilter) -> bool:
    if not (filter.source or filter.outcome or filter.left_out or filter.seen_by is not None):
        return True
    if filter.seen_by is not None and filter.seen_by not in map(str.lower, run.shown_to):
        return False
    return any(
        filter.source in (None, look.source.lower())
        and filter.outcome in (None, look.outcome)
        and filter.left_out in (None, "yes" if ending.outcome == "left_out" else "no")
        and (filter.seen_by is None or (bool(look.source) and look.outcome in SHOWING))
        for look, ending in zip(run.looks, run.endings, strict=True)
    )


def summary_of(its: list[Event], is_alive: bool) -> RunSummary | None:
    last = {event.type: event for event in its}
    if not (start := last.get("run_started")):
        return None
    stop, feedback = last.get("run_stopped"), last.get("feedback")
    sent = [it.data for it in its if it.type == "delivered" and it.data.get("state") != "failed" and it.data.get("to")]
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
        recipients=tuple(dict.fromkeys(text(it, "to") for it in sent)),
        feedback=text(feedback.data, "verdict") if feedback else None,
        job=text(start.data, "job"),
        left_out=tuple(it.source for it in looked if it.outcome == DENIED and _is_left_out(it.source, start.data)),
        thread=text(start.data, "thread"),
        places=tuple(text(it, "to") for it in sent if it.get("via") == "file" or "@" not in text(it, "to")),
    )


def _is_left_out(source: str, start: dict[str, Any]) -> bool:
    """An older release didn't record what the asker could read."""
    may_read = "readable" not in start or source in listed(start, "readable", str)
    return may_read and "only" in start and source not in listed(start, "only", str)
