"""The page's way to ask. A question is a durable job, so it outlives the request, the browser and the worker."""

import re
import uuid
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import partial
from typing import TypeVar

from agent.language.lexicon import language_of
from agent.run import StopReason
from asktrail.answering.exchanges import EXCHANGE, Conversation, Exchange, Exchanges, key_of, person_key, saved
from asktrail.answering.job import TURN, Reply, answer
from asktrail.answering.limits import RateLimit, Refused, check_length
from asktrail.answering.news import News
from asktrail.answering.requests import Handled, Message
from asktrail.cli.options import valid_text
from asktrail.request import Request
from asktrail.serving.jobs import Jobs, Payload
from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from audit.store.database import StoreError
from audit.trail.records import Called, Observed, Started
from audit.trail.writer import Event
from config.access import identify
from connectors.retries import retried

T = TypeVar("T")

FRONT_DOOR, ANSWER = "web", "web_answer"
STORE_PAUSES = (0.5, 1, 2, 4, 8, 15, 30, *[60] * 59)  # an hour in all
_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


def new_id() -> str:
    return uuid.uuid4().hex[:16]


class Answering:
    """Make it before the jobs start. An empty email is the operator's, who asks as the default asker."""

    def __init__(self, workspace: Workspace, jobs: Jobs, today: date | None = None) -> None:
        self.workspace, self.jobs, self.today = workspace, jobs, today
        self.news = News()
        self._exchanges = Exchanges(workspace.database)
        self._recent = JobState(workspace.database, "web recent")
        jobs.define(ANSWER, self._answer, anywhere=True)

    def submit(
        self, email: str, text: str, id: str, thread: str | None = None, proxy_groups: Collection[str] = ()
    ) -> Exchange:
        """Returns once it is stored, or raises Refused. However often an id is sent, it is one question.

        With no thread it begins one, named by the id. A thread's questions are answered in turn."""
        asker, text, thread = self._asker(email), valid_text(text.replace("\r\n", "\n")), thread or id
        if not (_ID.fullmatch(id) and _ID.fullmatch(thread)):
            raise Refused("bad_id")
        check_length(text)
        with self.jobs.intake.storing():
            if known := self._exchanges.get(asker, thread, id):
                return known
            exchange = Exchange(asker, thread, id, text, datetime.now(UTC))
            job, person = _job(exchange), person_key(asker)
            RateLimit(self._recent, person).count(self.workspace.settings, job, exchange.time.timestamp())
            self.news.expect(exchange.key)
            payload = {"exchange": saved(exchange), "proxy_groups": sorted(proxy_groups)}
            self.jobs.submit(ANSWER, job, payload, line=f"web:{person}/{thread}")
            self._exchanges.add(exchange)  # second, so that none waits for a job that was never stored
        return exchange

    async def await_news(self, email: str, thread: str, id: str) -> None:
        """Call it before reading a pending exchange again. It returns at the next step, or within seconds."""
        await self.news.wait(key_of(self._asker(email), thread, id))

    def exchange(self, email: str, thread: str, id: str) -> Exchange | None:
        return self._exchanges.get(self._asker(email), thread, id)

    def exchanges(self, email: str, thread: str) -> list[Exchange]:
        """Oldest first, with those that are pending. Another person's thread is empty."""
        return self._exchanges.of(self._asker(email), thread)

    def conversations(self, email: str) -> list[Conversation]:
        """Newest first."""
        return self._exchanges.conversations(self._asker(email))

    def stop(self, email: str, thread: str, id: str) -> None:
        if (exchange := self.exchange(email, thread, id)) and exchange.is_pending:
            self.jobs.cancel(_job(exchange))

    def hide(self, email: str, thread: str) -> None:
        """Takes a conversation off the list, until more is said in it. Its runs stay on the trail."""
        self._exchanges.hide(self._asker(email), thread)

    def forget_before(self, time: datetime) -> None:
        self._recent.forget_before(time)
        self.news.clear()  # of questions that other workers answered

    def _asker(self, email: str) -> str:
        return identify(self.workspace.settings, email or None).email

    def _answer(self, payload: Payload) -> None:
        exchange = EXCHANGE.validate_python(payload["exchange"])
        self.news.begin(exchange.key)
        try:
            answer(self.workspace, _PageReply(self, self._exchanges, exchange, tuple(payload["proxy_groups"])))
        finally:
            self.news.tell(exchange.key, is_last=True)


@dataclass(frozen=True)
class _PageReply(Reply):
    """It keeps only a run's id. The page decides access each time that it shows the run."""

    door: Answering
    exchanges: Exchanges
    asked: Exchange
    proxy_groups: tuple[str, ...]

    def message(self) -> Message:
        asked, language = self.asked, language_of(self.asked.text) or "en"
        return Message(
            asked.text, asked.asker, asked.thread, language, "inbox", self.door.today, proxy_groups=self.proxy_groups
        )

    def step(self, name: str, work: Callable[[], T], on_failure: Callable[[str], None]) -> T | None:
        self.door.jobs.intake.await_lull()
        return super().step(name, work, on_failure)

    def run(self) -> Payload:
        asked, door = self.asked, self.door
        with door.jobs.cancellable(_job(asked)) as stop:
            request = Request(
                asked.text, FRONT_DOOR, asked.asker, asked.thread, door.today, self._watch,
                job=_job(asked), cancelled=stop, proxy_groups=self.proxy_groups,
            )  # fmt: skip
            found, turn = door.workspace.answer(request)
        state = "stopped" if found.stop_reason is StopReason.CANCELLED else "done"
        return {"turn": TURN.dump_python(turn, mode="json"), "state": state}

    def deliver(self, found: Payload) -> None:
        asked, turn = self.asked, TURN.validate_python(found["turn"])
        _patiently(partial(self.door.workspace.threads.append, asked.asker, asked.thread, turn))
        _patiently(partial(self.exchanges.advance, asked, state=found["state"], run_id=turn.run_id))

    def acknowledge(self, handled: Handled) -> None:
        _patiently(partial(self.exchanges.advance, self.asked, state="done", handled=handled))

    def apologise(self, sentence: str) -> None:
        _patiently(partial(self.exchanges.advance, self.asked, state="failed", fault=sentence))

    def _watch(self, event: Event) -> None:
        if event.type == Started.event:
            self.exchanges.advance(self.asked, state="running", run_id=event.run_id)
        elif event.type in (Called.event, Observed.event):  # the page shows nothing else of a run until it ends
            self.door.news.tell(self.asked.key)


def _patiently(work: Callable[[], None]) -> None:
    """Waits for a store that is down, or the page would say "running" for ever."""
    retried(work, STORE_PAUSES, on=StoreError)


def _job(exchange: Exchange) -> str:
    return f"web:{exchange.key}"
