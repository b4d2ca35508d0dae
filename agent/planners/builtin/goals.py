"""What a question asks for. A later goal may be about the winner of an earlier ranking."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from agent.language.calendars import Period
from agent.language.workplace.prose import Quantity, Wanted
from connectors.documents.search.provisions import Provision

T = TypeVar("T")


Form = Literal["figures", "ranking", "listing", "details", "change", "difference", "share", "ratio"]


@dataclass(frozen=True)
class Measure:
    arguments: dict[str, Any]  # of query_metric
    table: str = ""  # empty if it is out of reach
    form: Form = "figures"  # how its result is told
    top: int = 0  # how many leaders are wanted; 0 when it is no ranking
    labels: int = 0  # how many of its first columns name a row

    single_rows: bool = False  # a figure that can be read off a row, but not combined over several
    is_typical: bool = False  # a price or a score, averaged only because nothing else was said
    assumptions: tuple[str, ...] = ()
    of: "Measure | None" = None

    @property
    def metric(self) -> str:
        """Its first."""
        metrics = self.arguments.get("metric", "")
        return str(metrics if isinstance(metrics, str) else metrics[0])

    @property
    def group_by(self) -> tuple[str, ...]:
        """The columns that name its rows."""
        return tuple(self.arguments.get("group_by") or self.arguments.get("columns", ())[: self.labels])

    @property
    def filters(self) -> dict[str, list[str]]:
        return dict(self.arguments.get("filters", {}))


@dataclass(frozen=True)
class Term:
    """A word that a passage has to hold, under any of its names. The first name is the asker's."""

    names: tuple[str, ...]
    broader: tuple[str, ...] = ()  # a rule on one of these covers it
    optional: bool = False
    is_aspect: bool = False  # such as a limit or an approval, which is always that of some subject
    is_detail: bool = False  # such as a child or a manager, which rules on any subject may mention
    is_sought: bool = False  # as in "what paperwork", so it counts in full even if it is optional


@dataclass(frozen=True)
class Define:
    """Something that a document states: a definition, a rule, a limit."""

    terms: tuple[Term, ...] = ()
    wording: str = ""  # the asker's own words for it
    definition: bool = False  # a mere mention of the terms won't do
    wanted: Wanted | None = None
    given: Quantity | None = None  # the asker's own case, such as "3 years", which picks a step of a scale
    compounds: tuple[str, ...] = ()  # two of its words that were typed side by side, and may be one name
    overview: bool = False  # of a whole policy, which its title may name
    expansion: bool = False  # of an acronym
    only_by_name: bool = False  # its words are too common to go by, so a field or a sentence must name it as typed
    provision: Provision | None = None  # the numbered clause that it cites
    citation: str = ""  # and how
    of: Measure | None = None
    further: tuple["Define", ...] = ()  # questions that were asked in the same breath
    asked: str = ""  # all the text that it was read from
    question: str = ""  # its own part of that
    sounds_like_a_rule: bool = False  # then a passage on its subject outweighs `otherwise`
    strange_to_tables: tuple[str, ...] = ()  # the words that kept it from being read as a question about a figure
    # It is more likely about tables, so this is what to say if no passage answers.
    otherwise: "NotUnderstood | None" = field(default=None, compare=False)

    @property
    def required(self) -> list[Term]:
        return [term for term in self.terms if not term.optional]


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


@dataclass(frozen=True)
class Scan:
    """What is unusual, alone or as part of a briefing."""

    is_briefing: bool = False
    period: Period | None = None
    measures: tuple[str, ...] = ()  # metrics, tables or table.column
    values: tuple[str, ...] = ()
    of: None = None


@dataclass(frozen=True)
class Tour:
    """What there is to ask about."""

    of: None = None


Goal = Measure | Define | Status | Explain | Scan | Tour


class NotUnderstood(Exception):
    def __init__(self, template: str, *words: str) -> None:
        super().__init__(template, *words)
        self.template = template
        self.words = words
        self.nearest: Callable[[], dict[str, Any]] = dict  # readings that leave those words out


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
