"""What the bot's jobs share: the way to Slack, what is remembered between workers, and owning up to a failure."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from typing import TypeVar

from agent.language.lexicon import Language
from agent.language.wording.voice import Voice
from asktrail.answering.job import guarded_step
from asktrail.serving.jobs import Jobs, Payload
from asktrail.slack.api import Api
from asktrail.slack.audience import Record
from asktrail.slack.messages.blocks import notice
from asktrail.slack.messages.views import voice
from asktrail.slack.sending.ledger import Place
from asktrail.slack.sending.outbox import Outbox
from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from audit.store.database import StoreError
from config.slack import SlackSettings

T = TypeVar("T")

RECEIVE, ANSWER, PRESS = "slack_receive", "slack_answer", "slack_press"
PAUSES = (0.5, 1, 2, 4, 8, 15, 30, 60, 60, 120)  # five minutes in all


def job_id(channel: str, ts: str) -> str:
    return f"slack:{channel}:{ts}"


@dataclass(frozen=True)
class Asked:
    """A question. It is the payload of stored jobs, so a new field needs a default."""

    job: str
    user: str
    channel: str
    ts: str
    thread_ts: str | None  # the thread that it was typed in
    text: str  # in Slack's markup, until it is admitted
    language: Language = "en"
    follows: str | None = None  # for a pressed option: the thread of turns in which it was offered
    email: str = ""
    placeholder: str | None = None
    admitted_by: str = ""  # the worker that heard from Slack who is there, and when
    admitted_at: float = 0
    is_pressed: bool = False  # its text is what a button stands for
    about: str | None = None  # the run that the button was under

    @property
    def is_typed(self) -> bool:
        return not (self.follows or self.is_pressed)

    @property
    def place(self) -> Place:
        """Where the reply goes."""
        here = Place(self.channel, self.thread_ts)
        return here if here.is_direct else Place(self.channel, self.thread_ts or self.ts)

    @property
    def line(self) -> str:
        place = self.place
        return f"slack:{self.channel}" if place.is_direct else f"slack:{self.channel}:{place.thread_ts}:{self.user}"

    @property
    def say(self) -> Voice:
        return voice(self.language)


class BotContext:
    def __init__(
        self, workspace: Workspace, settings: SlackSettings, jobs: Jobs, team: Record, today: date | None
    ) -> None:
        self.workspace, self.jobs, self.team, self.today = workspace, jobs, team, today
        self.connected_with = settings
        self.api = Api(settings, PAUSES)
        self.outbox = Outbox(workspace, self.api)
        self.asked = JobState(workspace.database, "slack asked")  # by job: whose buttons they are, and for which run
        self.floors = JobState(workspace.database, "slack floor")  # by channel thread: who is talking to the bot
        self.topics = JobState(workspace.database, "slack topic")  # in direct messages: what a reply follows on from
        self.recent = JobState(workspace.database, "slack recent")  # by user: their last minute's questions

    @property
    def settings(self) -> SlackSettings:
        return self.workspace.settings.slack or self.connected_with

    def store(self, name: str, id: str, payload: Payload) -> None:
        """The errand for an event."""
        with self.jobs.intake.storing():
            self.jobs.submit(name, id, payload)

    def step(self, name: str, work: Callable[[], T], on_failure: Callable[[str], None]) -> T | None:
        self.jobs.intake.await_lull()
        return guarded_step(name, work, on_failure)

    def apologise(self, asked: Asked, place: Place, over: str | None, sentence: str) -> None:
        message = notice(asked.say(sentence))
        with contextlib.suppress(StoreError):
            if self.outbox.send(f"{asked.job}/{sentence}", place, message, over=over)[0] != "failed":
                return
        self.outbox.tell(Place(asked.channel, asked.thread_ts), asked.user, message)

    def forget_before(self, time: datetime) -> None:
        for state in (self.asked, self.floors, self.topics, self.recent):
            state.forget_before(time)
