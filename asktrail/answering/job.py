"""The job that answers a message, whichever front door it came through."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import TypeVar

import structlog
from pydantic import TypeAdapter

from asktrail.answering.requests import Handled, Message, handle
from asktrail.serving.jobs import Payload, step
from asktrail.workspace import Workspace
from audit.state.threads import Turn
from audit.store.database import StoreError

T = TypeVar("T")

TURN = TypeAdapter(Turn)
NEEDS_MORE: Payload = {"needs_more": True}  # than the sources that all who can see the reply may read

log = structlog.get_logger()


class Reply(ABC):
    """A front door's side of one message. A step that was cut short runs again, so each of these is safe to repeat."""

    @abstractmethod
    def message(self) -> Message: ...

    @abstractmethod
    def run(self) -> Payload | None:
        """What `deliver` needs, or NEEDS_MORE, or None if there is nothing to deliver."""

    @abstractmethod
    def deliver(self, found: Payload) -> None: ...

    @abstractmethod
    def acknowledge(self, handled: Handled) -> None: ...

    @abstractmethod
    def apologise(self, sentence: str) -> None: ...

    def give_up(self, sentence: str) -> None:
        self.apologise(sentence)

    def moved(self) -> "Reply | None":
        """The same reply, where only the asker can see it."""
        return None

    def step(self, name: str, work: Callable[[], T], on_failure: Callable[[str], None]) -> T | None:
        return guarded_step(name, work, on_failure)


def answer(workspace: Workspace, reply: Reply) -> None:
    """Jobs that an earlier release queued go through these very steps."""
    found = reply.step("run", partial(_respond, workspace, reply), reply.give_up)
    if found == NEEDS_MORE:
        if not (private := reply.moved()):
            return
        reply = private
        found = reply.step("run privately", reply.run, reply.give_up)
    if found and "handled" in found:
        reply.step("acknowledge", partial(reply.acknowledge, Handled(**found["handled"])), reply.apologise)
    elif found:
        reply.step("deliver", partial(reply.deliver, found), reply.apologise)


def guarded_step(name: str, work: Callable[[], T], on_failure: Callable[[str], None]) -> T | None:
    """If it fails it gives None, and `on_failure` gets the name of a sentence to say."""

    def guarded() -> T | None:
        try:
            return work()
        except Exception as error:  # its text may hold anything
            log.error("job failed", step=name, error=type(error).__name__)
            on_failure("no_trail" if isinstance(error, StoreError) else "fault")
            return None

    return step(name, guarded)


def _respond(workspace: Workspace, reply: Reply) -> Payload | None:
    handled = handle(workspace, message := reply.message())
    if handled and handled.is_also_asking:  # what was just kept is personal, and so shapes no answer in a channel
        return reply.run() if message.is_private else NEEDS_MORE
    return {"handled": asdict(handled)} if handled else reply.run()
