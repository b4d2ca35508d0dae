"""The state of one run, and what a planner may decide."""

from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import Protocol

from agent.catalog.catalog import Catalog
from agent.catalog.linker import Linker, Span, linker_for
from agent.catalog.sources import Sources
from agent.language.calendars import Calendar
from agent.language.lexicon import Language, language_of
from agent.recorder import Recorder
from agent.results import Call, Missing, Step
from audit.threads import Turn
from config.settings import Settings
from connectors.deadline import Deadline
from connectors.outcomes import Gap


class StopReason(StrEnum):
    FINAL_ANSWER = "final_answer"
    ASKED_USER = "asked_user"
    NOT_UNDERSTOOD = "not_understood"
    TURN_LIMIT = "turn_limit"
    TOOL_CALL_LIMIT = "tool_call_limit"
    TIME_LIMIT = "time_limit"
    TOKEN_LIMIT = "token_limit"
    NO_PROGRESS = "no_progress"
    CHECK_FAILED = "check_failed"
    CANCELLED = "cancelled"
    MODEL_ERROR = "model_error"


class Stop(Exception):
    """Ends a run early. What was confirmed so far is kept."""

    def __init__(self, reason: StopReason, detail: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.detail = detail


class ModelError(Exception):
    """The model can't be used for this run. `why` names the sentence that says why."""

    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why


@dataclass
class Usage:
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class Draft:
    """An answer before it is checked. `text` holds only findings; code words the rest around it."""

    text: str = ""
    assumptions: tuple[str, ...] = ()
    missing: tuple[Missing, ...] = ()
    unanswered: tuple[str, ...] = ()  # sentences on parts of the question that were left open
    gaps: tuple[Gap, ...] = ()  # beyond those that the steps show
    reason: StopReason = StopReason.FINAL_ANSWER
    is_free_prose: bool = False  # written by a model, and not from templates
    unknown_words: tuple[str, ...] = ()  # why it was not understood


@dataclass
class Run:
    id: str
    question: str
    today: date
    earlier_turns: list[Turn]
    settings: Settings
    sources: Sources
    deadline: Deadline
    record: Recorder
    cancelled: Future[None] = field(default_factory=Future)  # given a result, it stops the run
    steps: list[Step] = field(default_factory=list)
    turn: int = 0
    usage: Usage = field(default_factory=Usage)
    objections: list[str] = field(default_factory=list)  # why the checks sent a draft back
    notices: list[str] = field(default_factory=list)  # said with the answer, whatever it is
    model_failure: str = ""  # why the model could not be used
    _linked: tuple[Catalog, Linker, dict[tuple[str, Calendar], list[Span]]] | None = None

    @property
    def history(self) -> list[Turn]:
        """The asker's own questions stay, but not an answer drawn from a source that this run can't read."""
        allowed = set(self.sources.open_to_asker())
        return [it if allowed >= set(it.sources) else replace(it, text="", options=()) for it in self.earlier_turns]

    @property
    def catalog(self) -> Catalog:
        return self.sources.cataloguer.current(self.deadline)

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.today, self.settings.fiscal_year_starts)

    def link(self, text: str, calendar: Calendar | None = None) -> list[Span]:
        """The text's spans, by the catalog as it now stands."""
        catalog, asked = self.catalog, (text, calendar or self.calendar)
        if self._linked is None or self._linked[0] is not catalog:
            self._linked = catalog, linker_for(catalog), {}
        _, linker, done = self._linked
        if asked not in done:
            done[asked] = linker.link(*asked)
        return list(done[asked])

    def await_sources(self, *, projects: bool = True) -> bool:
        """Waits for the sources that the catalog went ahead without. False if there were none."""
        before = self.catalog
        return before is not self.sources.cataloguer.complete(self.deadline, projects=projects)

    @cached_property
    def language(self) -> Language:
        questions = [self.question, *(turn.question for turn in reversed(self.history))]
        return next(filter(None, map(language_of, questions)), "en")


class Planner(Protocol):
    @property
    def name(self) -> str: ...

    def decide(self, run: Run) -> list[Call] | Draft:
        """Calls that don't depend on each other, or the answer. May raise Stop."""
