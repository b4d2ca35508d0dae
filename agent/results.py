"""What a tool call gives back. Failures are values here, like data."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from agent.language.figures import Style
from agent.query.plan import Kind as FigureKind
from agent.query.plan import Query, Role
from connectors.documents.model import Document
from connectors.outcomes import Gap, Kind, Outcome
from connectors.projects.model import Project
from connectors.sandbox.shape import Shape

MAX_DATA_CHARS = 8_000  # of one observation's passages or columns
ROW_CHARS = 16_000  # of its rows


@dataclass(frozen=True)
class Heading:
    name: str
    title: str  # in words
    role: Role = "field"
    style: Style = field(default_factory=Style)
    kind: FigureKind = "other"


class Rollup(StrEnum):
    """The label of a row that stands for several segments. It is the same in every language, as a replay needs."""

    ALL = "(all)"
    OTHERS = "(others)"


@dataclass(frozen=True)
class Explanation:
    """What the search of a change came to. The first row is the whole figure."""

    verdict: Literal["stands_out", "uncertain", "even", "denied", "unsplit"]
    said: str = ""  # the note that gives the verdict, unless a segment stands out
    leaders: tuple[int, ...] = ()  # the rows of the segments to name, from 1
    inside: int = 0  # the row of the part that stands out within the first of them


@dataclass(frozen=True)
class Rows:
    headings: tuple[Heading, ...]
    rows: list[list[Any]]
    total: int
    meaning: str = ""  # in the asker's language, as the notes are
    notes: tuple[str, ...] = ()
    sql: str = ""
    query: Query | None = None  # none for free SQL
    behind: tuple[int, ...] = ()  # how many of the table's rows each row stands for
    absent: tuple[str, ...] = ()  # values that were asked for and have no rows
    tables: tuple[str, ...] = ()
    shape: Shape = field(default_factory=Shape)
    explanation: Explanation | None = None  # of a change; `query` is then that of the whole figure

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(it.name for it in self.headings)

    @property
    def truncated(self) -> bool:
        return self.total > len(self.rows)


@dataclass(frozen=True)
class MetricRows(Rows):
    """Each row is of another metric, and so has its own units."""

    labels: int = 0  # how many leading columns name a row
    row_headings: tuple[tuple[Heading, ...], ...] = ()
    queries: tuple[Query, ...] = ()  # whose SQL it holds


@dataclass(frozen=True)
class Standouts(MetricRows):
    """What a scan found unusual: metric, by, segment, period, value, expected and vs_expected."""

    watched: tuple[str, ...] = ()  # all the metrics that were judged
    segments: tuple[str, ...] = ()  # and all the segments
    scope: str = ""  # the values that it was limited to, in words


@dataclass(frozen=True)
class Passages:
    documents: tuple[Document, ...]
    next_page: int = 0  # of a document that goes on


@dataclass(frozen=True)
class Projects:
    projects: tuple[Project, ...]
    total: int


@dataclass(frozen=True)
class Calculation:
    expression: str
    value: int | float


@dataclass(frozen=True)
class Schema:
    table: str
    description: str
    rows: int
    date_column: str
    joins: dict[str, str]
    notes: list[str]
    metrics: dict[str, str]
    columns: list[str]  # as many as fit, each with its type and values
    total_columns: int


@dataclass(frozen=True)
class Question:
    question: str
    options: tuple[str, ...]


Data = Rows | Passages | Projects | Calculation | Schema | Question


@dataclass(frozen=True)
class Citation:
    source: str
    location: str
    retrieved_at: datetime


@dataclass(frozen=True)
class Missing:
    """Something that was looked for and is not there."""

    kind: Kind
    reason: Literal[
        "project",
        "topic",
        "passage",
        "document",
        "metric",
        "table",
        "value",
        "rows",
        "period",
        "history",
        "whole_period",
        "dates",
    ]
    what: str
    sources: tuple[str, ...]  # where we looked
    within: str = ""  # the column, or the dates that the data covers
    near: tuple[str, ...] = ()
    unread: tuple[Gap, ...] = ()  # files that might hold it
    may_be_hidden: bool = False


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    data: Data | None = None
    message: str = ""  # for the planner: what went wrong and how to mend it
    missing: Missing | None = None
    gaps: tuple[Gap, ...] = ()  # sources that this call needed and could not use
    reached: tuple[str, ...] = ()  # sources that answered
    unread: tuple[Gap, ...] = ()  # single files in those that could not be read
    citations: tuple[Citation, ...] = ()
    warnings: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # the warnings without their advice on settings, which a model can't follow
    filtered: tuple[str, ...] = ()  # tables of which the asker may read only some rows

    @staticmethod
    def invalid(message: str) -> "Result":
        return Result(Outcome.INVALID_REQUEST, message=message)

    @staticmethod
    def not_found(missing: Missing, gaps: tuple[Gap, ...] = ()) -> "Result":
        return Result(Outcome.NOT_FOUND, missing=missing, gaps=gaps, reached=missing.sources, unread=missing.unread)

    @staticmethod
    def failed(gaps: tuple[Gap, ...]) -> "Result":
        return Result(gaps[0].outcome, gaps=gaps)


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any] | str  # a string is a model's JSON that did not parse

    def as_object(self) -> dict[str, Any]:
        return self.arguments if isinstance(self.arguments, dict) else {"unparsed": self.arguments[:2_000]}


@dataclass(frozen=True, eq=False)
class Step:
    n: int
    turn: int
    call: Call
    result: Result
    derived_from: tuple[int, ...] = ()
    ms: int = 0

    @property
    def is_evidence(self) -> bool:
        return self.result.outcome is Outcome.OK and not isinstance(self.result.data, Question)


def documents_in(*steps: Step) -> tuple[Document, ...]:
    return tuple(it for step in steps if isinstance(step.result.data, Passages) for it in step.result.data.documents)


def projects_in(*steps: Step) -> tuple[Project, ...]:
    return tuple(it for step in steps if isinstance(step.result.data, Projects) for it in step.result.data.projects)


def counts_of(project: Project) -> dict[str, int]:
    problems = {"overdue": len(project.overdue), "blocked": len(project.blocked)}
    return {"done": project.done, "total": project.total} | problems


_as_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def fitting(items: list[Any], chars: int = MAX_DATA_CHARS) -> list[Any]:
    """As many of the first items as fit in one observation."""
    size = 0
    for count, item in enumerate(items):
        size += len(_as_json(item))
        if size > chars:
            return items[:count]
    return items
