"""What a question asks for. A later goal may be about the winner of an earlier ranking."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from agent.language.calendars import Period

T = TypeVar("T")


@dataclass(frozen=True)
class Measure:
    metric: str  # as query_metric takes it
    table: str = ""  # empty if it is out of reach
    group_by: tuple[str, ...] = ()
    filters: dict[str, list[str]] = field(default_factory=dict)
    exclude: dict[str, list[str]] = field(default_factory=dict)
    periods: tuple[Period, ...] = ()
    date_column: str | None = None
    order: Literal["highest", "lowest"] | None = None
    top: int = 0  # how many leaders are wanted; 0 when it is no ranking
    difference: bool = False
    single_rows: bool = False  # a figure that can be read off a row, but not combined over several
    assumptions: tuple[str, ...] = ()
    of: "Measure | None" = None


@dataclass(frozen=True)
class Term:
    """A word that a passage has to hold, under any of its names."""

    names: tuple[str, ...]
    optional: bool = False


@dataclass(frozen=True)
class Define:
    """Something that a document states: a definition, a rule, a limit."""

    terms: tuple[Term, ...] = ()
    wording: str = ""  # the asker's own words for it
    definition: bool = False  # a mere mention of the terms won't do
    needs_figure: bool = False
    overview: bool = False  # of a whole policy, which its title may name
    is_bare: bool = False  # one word, and nothing on what is asked about it
    expansion: bool = False  # of an acronym
    of: Measure | None = None
    otherwise: "NotUnderstood | None" = None  # it may have been a measure with a word that we don't know


@dataclass(frozen=True)
class Status:
    name: str = ""
    about: str = ""
    of: Measure | None = None


@dataclass(frozen=True)
class Explain:
    """Why a figure changed."""

    arguments: dict[str, Any]  # as explain_change takes them
    table: str = ""  # empty if it is out of reach
    assumptions: tuple[str, ...] = ()
    of: None = None


Goal = Measure | Define | Status | Explain


class NotUnderstood(Exception):
    def __init__(self, template: str, *words: str) -> None:
        super().__init__(template, *words)
        self.template = template
        self.words = words


class Unclear(Exception):
    """The question has several readings, and only the asker can choose."""

    def __init__(self, question: str, options: list[str]) -> None:
        super().__init__(question)
        self.question = question
        self.options = options


def choose(readings: dict[str, T], chosen: frozenset[str], question: str) -> T:
    """The only reading, or the one that the asker has already picked."""
    picked = [label for label in readings if label in chosen] or list(readings)
    if len(picked) > 1:
        raise Unclear(question, picked)
    return readings[picked[0]]
