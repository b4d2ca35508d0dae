"""What people have asked on the page, and how far each question has got. Every worker reads and writes these."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import Engine

from asktrail.answering.requests import Handled
from audit.state.job_state import JobState
from audit.state.threads import EXCHANGES

State = Literal["waiting", "running", "done", "stopped", "failed"]


@dataclass(frozen=True)
class Exchange:
    """A message and what came of it. The steps and the answer are on the trail, under the run's id."""

    asker: str
    thread: str
    id: str
    text: str
    time: datetime
    state: State = "waiting"
    run_id: str | None = None  # from the run's start; a run that was cut short is followed by one with a new id
    handled: Handled | None = None  # for a request such as "export that", which has no run
    fault: str = ""  # of one that failed: "no_trail" or "fault"
    is_hidden: bool = False

    @property
    def is_pending(self) -> bool:
        return self.state in ("waiting", "running")

    @property
    def key(self) -> str:
        return key_of(self.asker, self.thread, self.id)


@dataclass(frozen=True)
class Conversation:
    thread: str
    title: str  # its first message
    time: datetime  # of its last
    is_pending: bool


EXCHANGE = TypeAdapter(Exchange)


class Exchanges:
    def __init__(self, engine: Engine) -> None:
        self._saved = JobState(engine, EXCHANGES)

    def add(self, exchange: Exchange) -> None:
        """Unless it is there."""
        self._saved.claim(exchange.key, saved(exchange))

    def advance(self, exchange: Exchange, **changes: Any) -> None:
        """One that has ended stays so: a worker that stalled may wake after another has answered."""

        def advanced(data: dict[str, Any] | None) -> dict[str, Any]:
            now = EXCHANGE.validate_python(data) if data else exchange
            return saved(replace(now, **changes) if now.is_pending else now)

        self._saved.change(exchange.key, advanced)

    def hide(self, asker: str, thread: str) -> None:
        for exchange in self.of(asker, thread)[-1:]:
            self._saved.change(exchange.key, lambda data: data and data | {"is_hidden": True})

    def get(self, asker: str, thread: str, id: str) -> Exchange | None:
        data = self._saved.get(key_of(asker, thread, id))
        return EXCHANGE.validate_python(data) if data else None

    def of(self, asker: str, thread: str) -> list[Exchange]:
        return [it for it in self._starting(key_of(asker, thread, "")) if it.thread == thread]

    def conversations(self, asker: str) -> list[Conversation]:
        threads: dict[str, list[Exchange]] = {}
        for exchange in self._starting(key_of(asker, "")):
            threads.setdefault(exchange.thread, []).append(exchange)
        listed = [
            Conversation(thread, its[0].text, its[-1].time, any(it.is_pending for it in its))
            for thread, its in threads.items()
            if not its[-1].is_hidden
        ]
        return sorted(listed, key=lambda it: it.time, reverse=True)

    def _starting(self, prefix: str) -> list[Exchange]:
        found = (EXCHANGE.validate_python(entry.data) for entry in self._saved.starting(prefix))
        return sorted(found, key=lambda it: it.time)


def saved(exchange: Exchange) -> dict[str, Any]:
    return dict(EXCHANGE.dump_python(exchange, mode="json"))


def person_key(email: str) -> str:
    """An address may hold a slash, and then one person's keys could start with another's."""
    return hashlib.sha256(email.encode(errors="replace")).hexdigest()[:32]


def key_of(asker: str, *names: str) -> str:
    return "/".join([person_key(asker), *names])
