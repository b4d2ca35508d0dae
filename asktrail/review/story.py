"""One run's events as a story: what was asked, each step and what it drew on, the checks, and the answer."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

from agent.language.figures import is_number
from asktrail.review.cells import Cell, Groups, cell_at, cell_of, cells_of, labels_of, supplied
from audit.queries.summaries import DENIED
from audit.trail.records import (
    ActionChanged,
    Called,
    Check,
    Delivery,
    Feedback,
    ModelCall,
    Observed,
    Piece,
    Record,
    Shown,
    Started,
    Stopped,
    read,
)
from audit.trail.writer import Event

# They say how to look, and don't come from an earlier result.
_NOT_INPUTS = (
    "metric",
    "group_by",
    "order",
    "period",
    "date_column",
    "k",
    "columns",
    "compare",
    "add",
    "sort",
    "limit",
    "within",
)


@dataclass(frozen=True)
class Origin:
    """An earlier step that a call's input came from."""

    step: int
    values: dict[str, Cell]  # empty if no single value can be pointed to


@dataclass
class Step:
    call: Called
    origins: list[Origin] = field(default_factory=list)
    seen: Observed = field(default_factory=Observed)

    @property
    def n(self) -> int:
        return self.call.step

    @cached_property
    def groups(self) -> Groups:
        return cells_of(self.call, self.seen.result)

    @property
    def labels(self) -> int | None:
        return labels_of(self.call, self.seen.result)

    @property
    def row_count(self) -> int:
        return self.seen.result.total_rows or len(self.groups)

    @property
    def cells(self) -> list[Cell]:
        return [cell for group in self.groups for cell in group]


@dataclass(frozen=True)
class Fact:
    label: str
    value: int | float | None
    step: int
    cell: Cell | None  # none if it can't be told for sure


@dataclass(frozen=True)
class Moment:
    time: datetime
    what: Step | ModelCall | Check | Stopped | Delivery | Feedback | ActionChanged

    @property
    def kind(self) -> str:
        return type(self.what).__name__


class Damage(NamedTuple):
    """Something odd in a run's record."""

    kind: Literal["start", "event", "fields", "place"]
    seq: int = 0
    type: str = ""
    fields: tuple[str, ...] = ()


@dataclass
class Story:
    run_id: str
    time: datetime
    start: Started | None = None  # none if it is missing or any of it is unreadable: then the asker is unknown
    asked: Started = field(default_factory=Started)  # as much of the start as can be read
    timeline: list[Moment] = field(default_factory=list)
    steps: dict[int, Step] = field(default_factory=dict)
    stop: Stopped | None = None
    seconds: float | None = None  # until the stop
    facts: list[Fact] = field(default_factory=list)
    damage: list[Damage] = field(default_factory=list)

    @property
    def model_calls(self) -> list[ModelCall]:
        return [it.what for it in self.timeline if isinstance(it.what, ModelCall)]

    @property
    def feedback(self) -> Feedback | None:
        return next((it.what for it in reversed(self.timeline) if isinstance(it.what, Feedback)), None)

    @property
    def sources(self) -> list[str]:
        """Those that answered."""
        seen = [step.seen for step in self.steps.values()]
        return sorted({name for it in seen for name in (*it.reached, *(cited.source for cited in it.sources))})

    @property
    def stated(self) -> set[str]:
        """The ids of the cells that the answer states, and of the passages that it cites."""
        pieces = [it for part in self.stop.parts for it in part.pieces] if self.stop else []
        return {cell.id for cell in (*(it.cell for it in self.facts), *map(self.cell_behind, pieces)) if cell}

    @property
    def cited(self) -> set[str]:
        """The files and documents that the answer names as its sources."""
        return {it.location for it in self.stop.sources} if self.stop else set()

    @property
    def inputs(self) -> set[str]:
        """The ids of the cells that later steps used."""
        return {cell.id for step in self.steps.values() for it in step.origins for cell in it.values.values()}

    def closed_parts(self, source: str) -> list[str]:
        """The tables or files of a source that the run was refused. Empty if it was refused the whole."""
        gaps = [it for it in self.stop.gaps if it.get("source") == source] if self.stop else []
        return sorted({str(it["item"]) for it in gaps if it.get("outcome") == DENIED and it.get("item")})

    def is_refused_in_part(self, step: Step) -> bool:
        """A miss among the asker's own rows says nothing of the others, which only the answer's gaps tell."""
        seen = step.seen
        if seen.outcome == "not_found" and any(map(self.closed_parts, seen.reached)):
            return True
        return seen.outcome != DENIED and any(it.outcome == DENIED for it in seen.result.could_not_check)

    def cell_behind(self, piece: Piece) -> Cell | None:
        """A figure's cell, or the passage that a marker cites."""
        if piece.step not in self.steps or (piece.column and piece.value is None):
            return None
        return cell_at(self.steps[piece.step].groups, piece.row, piece.column, piece.value)

    def cell_shown(self, shown: Shown, row: int, column: int) -> Cell | None:
        """Both count from 0. The trail may hold fewer rows than the answer showed, and more columns."""
        groups = self.steps[shown.step].groups if shown.step in self.steps else []
        cells = groups[row] if row < len(groups) else []
        cells = [it for it in cells if it.name in shown.columns] if len(cells) > len(shown.columns) else cells
        return cells[column] if column < len(cells) else None


def story_of(events: list[Event]) -> Story:
    """Takes the events of one run, in order and at least one."""
    story = Story(events[0].run_id, events[0].time)
    if events[0].type != "run_started":
        story.damage.append(Damage("start"))
    for event in events:
        if event.is_damaged:
            story.damage.append(Damage("event", event.seq, event.type))
            continue
        odd: list[str] = []
        data = read(event, odd)
        if isinstance(data, Stopped) and not _can_be_drawn(data):
            data = replace(data, parts=(), results=(), remarks=(), shortfalls=(), asking="")  # its text has them all
            odd.append("results")
        if odd:
            story.damage.append(Damage("fields", event.seq, event.type, tuple(dict.fromkeys(odd))))
        if isinstance(data, Started) and event is events[0]:
            story.asked, story.start = data, None if odd else data
        elif not _placed(data, event.time, story):
            story.damage.append(Damage("place", event.seq, event.type))
    for step in story.steps.values():
        inputs = _strings([value for name, value in step.call.arguments.items() if name not in _NOT_INPUTS])
        earlier = [story.steps[n] for n in dict.fromkeys(step.call.derived_from) if n in story.steps]
        step.origins = [Origin(it.n, supplied(inputs, story.asked.question, it.groups)) for it in earlier]
    for it in story.stop.facts if story.stop else ():
        groups = story.steps[it.step].groups if it.step in story.steps else []
        story.facts.append(Fact(it.label, it.value, it.step, cell_of(it, groups)))
    return story


def _can_be_drawn(stop: Stopped) -> bool:
    return sum(bool(it.show) for it in stop.parts) == len(stop.results) and all(map(_is_table, stop.results))


def _is_table(it: Shown) -> bool:
    is_even = len(it.rows) == len(it.cells) and {*map(len, (it.columns, *it.rows, *it.cells))} == {len(it.headers)}
    if not (is_even and it.chart):
        return is_even
    return bool(it.rows and it.headers) and all(is_number(row[-1]) and abs(row[-1]) < 1e300 for row in it.rows)


def _placed(data: Record, time: datetime, story: Story) -> bool:
    match data:
        case Called(step=n) if n not in story.steps:
            story.steps[n] = Step(data)
            story.timeline.append(Moment(time, story.steps[n]))
        case Observed(step=n) if n in story.steps and not story.steps[n].seen.outcome:
            story.steps[n].seen = data
        case Stopped() if not story.stop:
            story.stop, story.seconds = data, max(time.timestamp() - story.time.timestamp(), 0)
            story.timeline.append(Moment(time, data))
        case ModelCall() | Check() | Delivery() | Feedback() | ActionChanged():
            story.timeline.append(Moment(time, data))
        case _:
            return False
    return True


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _strings(item)]
    return [] if value is None else [str(value)]
