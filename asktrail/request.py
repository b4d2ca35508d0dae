"""What a front door asks of a workspace."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import date, datetime
from zoneinfo import ZoneInfo

from agent.answer.write_request import WriteRequest
from audit.state.memories import Memory
from audit.trail.writer import Event
from config.access import Asker, identify
from config.settings import Settings


@dataclass(frozen=True)
class Request:
    question: str
    front_door: str
    asker: str | None = None  # None: the workspace's default asker
    thread: str | None = None
    today: date | None = None
    watch: Callable[[Event], None] | None = None  # told of each event once it is recorded
    progress: Callable[[int, int], None] | None = None  # of indexing documents
    use_model: bool = True
    only: frozenset[str] | None = None  # when others will see the answer: the sources that they may all read
    job: str | None = None  # the Slack message or the schedule's slot; the same on each attempt
    cancelled: Future[None] = field(default_factory=Future)  # give it a result to stop the run
    proxy_groups: tuple[str, ...] = ()  # that a trusted proxy named for the asker
    for_model: bool = False  # the result goes to another agent, so sources that are kept from models are closed
    personal: bool = True  # whether the asker's own memories apply; they never do with `only`, which is for others
    use_verified: bool = True  # off where the planner is to be tested against the verified questions
    trying: tuple[Memory, ...] = ()  # laid over the others, as if they were in force
    as_taught: tuple[Memory, ...] | None = None  # in place of all others: those that a recorded run used
    write: WriteRequest | None = None  # that another agent asks to have proposed; no planner reads the question then

    def person(self, settings: Settings) -> Asker:
        return identify(settings, self.asker, self.proxy_groups)

    def day(self, settings: Settings) -> date:
        return self.today or datetime.now(ZoneInfo(settings.timezone)).date()
