"""What planners and tools are given: a run as it stands, which they can't change."""

from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum
from functools import cached_property

from agent.catalog.catalog import Catalog
from agent.catalog.linker import Span
from agent.catalog.sources import Sources
from agent.language.calendars import Calendar
from agent.language.lexicon import Language, language_of
from agent.language.wording.voice import Voice
from agent.memory.recall import Recall
from agent.query.words import Words
from agent.recorder import Recording
from agent.results import Step
from audit.state.threads import Turn
from config.settings import Settings
from connectors.deadline import Deadline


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


@dataclass(frozen=True)
class Run:
    id: str
    question: str
    today: date
    earlier_turns: list[Turn]
    settings: Settings
    sources: Sources
    deadline: Deadline
    record: Recording
    cancelled: Future[None] = field(default_factory=Future)  # given a result, it stops the run
    steps: tuple[Step, ...] = ()
    turn: int = 0
    objections: tuple[str, ...] = ()  # why the last turn's draft was sent back
    writable: tuple[str, ...] = ()  # the projects and boards in which the asker may propose a write
    memories: Recall = field(default_factory=Recall)

    def with_memories(self) -> "Run":
        """Its question and thread as they read with what was taught. It may load the catalog."""
        asked = self.question, self.earlier_turns
        recall = self.memories.applied(*asked, self.settings, self.sources, self.link, self.deadline)
        return replace(self, question=recall.question, earlier_turns=recall.turns, memories=recall)

    @property
    def history(self) -> list[Turn]:
        """The asker's own questions stay, but not an answer drawn from a source that this run can't read."""
        allowed = set(self.sources.open_to_asker()) if self.earlier_turns else set()
        return [it if allowed >= set(it.sources) else replace(it, text="", options=()) for it in self.earlier_turns]

    @property
    def asked(self) -> str:
        """All that the asker has said lately."""
        return "\n".join([*(it.question for it in self.earlier_turns[-3:]), self.question])

    @property
    def catalog(self) -> Catalog:
        return self.sources.cataloguer.current(self.deadline)

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.today, self.settings.fiscal_year_starts)

    @cached_property
    def language(self) -> Language:
        question, turns = self.memories.as_typed(self.question, self.earlier_turns)
        questions = [question, *(turn.question for turn in reversed(turns))]
        return next(filter(None, map(language_of, questions)), "en")

    @cached_property
    def say(self) -> Voice:
        return Voice(self.language)

    @property
    def words(self) -> Words:
        return Words(self.say, self.catalog)

    def link(self, text: str, calendar: Calendar | None = None) -> list[Span]:
        return self.sources.cataloguer.link(text, calendar or self.calendar, self.deadline)

    def await_sources(self, *, projects: bool = True) -> bool:
        """Waits for the sources that the catalog went ahead without. False if there were none."""
        before = self.catalog
        return before is not self.sources.cataloguer.complete(self.deadline, projects=projects)
