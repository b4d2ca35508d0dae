"""A schedule that a person set up for themselves from an answer. It is kept in the store, and not in the settings."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from agent.language.wording.voice import Voice
from asktrail.schedules.checks.thresholds import Threshold
from asktrail.schedules.timing import Timing
from audit.state.subscriptions import State
from audit.state.threads import Turn
from config.schedules import ScheduleSettings
from config.sections import Section

PREFIX = "subscription:"


class Earlier(Section):
    """A question that a follow-up leans on. Its answer is not kept, since that would go stale."""

    question: str
    options: tuple[str, ...] = ()  # that the next question may pick from
    sources: tuple[str, ...] = ()  # that those came from

    def as_turn(self, today: date) -> Turn:
        """As though it were asked today, so that its periods move too."""
        return Turn("", self.question, today, "", "answered", self.options, self.sources)


class Subscription(ScheduleSettings):
    id: int = 0
    state: State = "active"
    owner: Annotated[str, Field(alias="as")]  # empty for an operator who has no address
    question: str
    title: str
    run_id: str  # of the answer that it began with
    planner: Literal["builtin", "model"]  # that gave that answer
    earlier: tuple[Earlier, ...] = ()
    only: frozenset[str] | None = None  # the sources that it was narrowed to, if it was asked in a channel
    timing: Timing
    threshold: Threshold | None = None  # narrows `when: changed` to its crossings

    @property
    def name(self) -> str:
        return f"{PREFIX}{self.id}"

    @property
    def sends(self) -> str:
        return "threshold" if self.threshold else self.when

    def in_words(self, say: Voice) -> str:
        """What is sent, when and where."""
        condition = self.threshold.in_words(say) if self.threshold else ""
        place = say(f"place_{self.to[0].via}", self.owner)
        return say(f"sends_{self.sends}", timing=self.timing.in_words(say), place=place, condition=condition)


def title_of(name: str, schedule: ScheduleSettings) -> str:
    return schedule.title if isinstance(schedule, Subscription) else name
