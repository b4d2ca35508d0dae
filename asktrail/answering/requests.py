"""Messages that ask for something to be done, and are not questions. Every front door has them handled here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from agent.language.lexicon import Language
from asktrail.workspace import Workspace
from config.access import Asker


@dataclass(frozen=True)
class Message:
    text: str
    asker: Asker
    front_door: str
    job: str  # the same on each attempt, so that what a handler does can be done once
    language: Language
    thread: str
    today: date | None = None
    about: str | None = None  # the run whose button was pressed; otherwise it is about the thread's last answer


@dataclass(frozen=True)
class Handled:
    """What came of a request. It is kept with the job, so a new field needs a default."""

    kind: str  # "export", "subscription", or "notice" when there is nothing but the text
    text: str  # for the asker, in their language; a subscription's may hold a figure of that answer
    run_id: str = ""  # of the answer that it is about
    detail: dict[str, Any] = field(default_factory=dict)  # an export's `format`, or a subscription's `id`


# Each gives None for a message that is not its own. The first to take a message has it.
HANDLERS: list[Callable[[Workspace, Message], Handled | None]] = []


def handle(workspace: Workspace, message: Message) -> Handled | None:
    return next(filter(None, (handler(workspace, message) for handler in HANDLERS)), None)
