"""Opens a workspace and wires it to the coordinator. Every front door goes through here."""

import hashlib
import os
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlalchemy import Engine
from structlog.contextvars import bound_contextvars

from agent.answer.answer import Answer
from agent.answer.write_request import WriteRequest
from agent.catalog.grounds import marks_of, sight_of
from agent.catalog.kept_catalogs import KeptCatalogs
from agent.catalog.sources import Sources
from agent.catalog.warming import warm_up
from agent.loop import investigate
from agent.memory.index import MemoryIndex
from agent.memory.recall import Available, Recall
from agent.planners.choice import planner_for
from agent.recorder import Recorder, Recording
from agent.run import Run
from asktrail.schedules.delivery.written import WrittenReports
from asktrail.slack.user_groups import UserGroups
from asktrail.tracing import Tracing
from audit.state.memories import Memory, MemoryStore
from audit.state.threads import Threads, Turn
from audit.store.database import open_database
from audit.trail.records import Record, Started
from audit.trail.writer import Event, Trail
from config.access import Asker, identify
from config.loading import load_settings, settings_digest
from config.settings import ModelSettings, Settings
from connectors.background import start
from connectors.caches.memory import Latest
from connectors.connect import Site, connect
from connectors.deadline import Deadline
from connectors.sandbox.runner import Sandbox
from connectors.tables.stored.workbook_set import stop_loading

TEACHING_DOORS = ("cli", "slack", "web")  # where a person writes the message, and no other program
PROPOSING_DOORS = (*TEACHING_DOORS, "mcp")  # never a schedule or an eval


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


class Workspace:
    """A server replaces `settings` when the file changes. Read it once for each decision, and keep no copy."""

    def __init__(self, folder: Path, default_home: Path | None = None) -> None:
        self.folder = folder.resolve()
        self.opened_with = load_settings(self.folder)
        self.user_groups = UserGroups()
        self.user_groups.refresh(self.opened_with)
        self.settings = self.user_groups.filled_in(self.opened_with)
        self.home = Path(os.environ.get("ASKTRAIL_HOME") or default_home or self.folder / ".asktrail").resolve()
        self.settings_faults: dict[str, str] = {}  # by kind: why the settings in force are not what the file says
        self.sandbox = Sandbox()
        self._derived = Latest[tuple[str, KeptCatalogs]]()
        self._indexed = Latest[MemoryIndex]()
        self._tracing = Tracing()

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.timezone)

    @cached_property
    def database(self) -> Engine:
        url = self.settings.database
        return open_database(self.home, url.get_secret_value() if url else None)

    @property
    def trail(self) -> Trail:
        return Trail(self.database, self.settings.audit.signing_key)

    @property
    def threads(self) -> Threads:
        return Threads(self.database)

    @cached_property
    def memories(self) -> MemoryStore:
        return MemoryStore(self.database, lambda: self.trail.key)

    def ask(self, request: Request) -> Answer:
        answer, turn = self.answer(request)
        if request.thread:
            self.threads.append(identify(self.settings, request.asker).email, request.thread, turn)
        return answer

    def answer(self, request: Request) -> tuple[Answer, Turn]:
        """Reads the thread, and leaves it to the caller to add the turn."""
        self.sandbox.warm()
        settings = self.settings
        planner = planner_for(settings.model if request.use_model else ModelSettings())
        if request.write or (settings.writes and request.front_door in PROPOSING_DOORS):
            from asktrail.actions.planner import ProposingPlanner  # it uses this module

            planner = ProposingPlanner(planner, self, request)
        with self.run(request, planner.account.planner, settings.limits.seconds, settings) as run:
            answer = investigate(run, planner)
        # A reply can repeat the catalog or an earlier turn, so it may rest on any source that was open.
        return answer, Turn(
            run.id, run.question, run.today, answer.text, answer.status, answer.options, answer.open_sources
        )

    @contextmanager
    def run(self, request: Request, planner: str, seconds: float, settings: Settings | None = None) -> Iterator[Run]:
        """Records the start of a run, before any source is read. The run keeps the settings that it began with."""
        settings = settings or self.settings
        run_id, trail = uuid.uuid4().hex[:16], self.trail
        request = replace(request, today=request.day(settings))  # once, since midnight may pass
        digest, _ = self._derived_from(settings)

        with trail.running(run_id), bound_contextvars(run_id=run_id), self._tracing.of_run(settings.model) as trace:
            record = Recorder(trail, run_id, [trace, request.watch] if request.watch else [trace])
            record(_started(request, planner, settings, digest))
            yield self._opened(request, settings, Deadline(seconds), run_id, record)

    def preview(self, request: Request, seconds: float) -> Run:
        """For a page that lists or suggests what may be asked. It is not on the trail, so it can take no step."""
        return self._opened(request, self.settings, Deadline(seconds), "", _refuse_to_record)

    def site(self, asker: Asker, settings: Settings | None = None) -> Site:
        return Site(settings or self.settings, self.folder, self.home, self._cache, asker)

    def warm(self) -> None:
        """For a server. What the first questions would wait for starts now, in the background."""
        self.sandbox.warm()
        start(lambda: warm_up(self._reading_site(self.site(identify(self.settings, None)))))

    def close(self) -> None:
        stop_loading(self._cache)
        self._tracing.close()
        self.sandbox.close()
        if "database" in vars(self):
            self.database.dispose()

    def _opened(self, request: Request, settings: Settings, deadline: Deadline, run_id: str, record: Recording) -> Run:
        asker, today = request.person(settings), request.day(settings)
        sources = self._sources(request, self.site(asker, settings), today, self._derived_from(settings)[1])
        history = self.threads.history(asker.email, request.thread) if request.thread else []
        sources.cataloguer.expect("\n".join([*(it.question for it in history[-3:]), request.question]))
        asked, memories = (run_id, request.question, today, history), Recall(self._available(request, asker))
        return Run(*asked, settings, sources, deadline, record, request.cancelled, memories=memories)

    def _available(self, request: Request, asker: Asker) -> Available:
        """The store is asked for news on each run, which is how a memory reaches every worker."""
        if request.as_taught is not None:
            return Available(trying=request.as_taught, is_fixed=True)
        live = self.memories.live()
        index = self._indexed.get("memories", (id(live), live), lambda: MemoryIndex(live.values()))
        is_own = request.personal and request.only is None
        can_keep = bool(request.thread) and request.front_door in TEACHING_DOORS
        return Available(
            index, asker.email if is_own else None, request.trying, can_keep=can_keep, use_verified=request.use_verified
        )

    def _sources(self, request: Request, site: Site, today: date, catalogs: KeptCatalogs) -> Sources:
        """Connected afresh for each run, which is how changed files are noticed."""
        site = self._reading_site(site)
        connections = {name: connect(name, site) for name in site.settings.sources}
        return Sources(
            site.settings,
            connections,
            site.asker,
            today,
            self._cache,
            self.sandbox,
            catalogs,
            request.progress,
            only=request.only,
            for_model=request.for_model,
        )

    def _reading_site(self, site: Site) -> Site:
        return replace(site, old_reports=WrittenReports(self.database).besides(site.never_read))

    def _derived_from(self, settings: Settings) -> tuple[str, KeptCatalogs]:
        """By identity, since equal settings may list their sources in another order, which decides tables' names."""
        inputs = id(settings), settings
        return self._derived.get("settings", inputs, lambda: (settings_digest(settings), KeptCatalogs()))

    @cached_property
    def _cache(self) -> Path:
        """Several workspaces may share one home."""
        return self.home / "cache" / hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16]


def _refuse_to_record(record: Record, *, with_next: bool = False) -> None:
    raise RuntimeError("A preview is not on the trail, and must not read data.")


def _started(request: Request, planner: str, settings: Settings, digest: str) -> Started:
    asker = request.person(settings)
    only = None if request.only is None else sorted(request.only)
    readable = [name for name, it in settings.sources.items() if asker.may_read(it)]
    sights = {name: marks_of(sight_of(name, asker, settings)) for name in readable}
    asked = asker.email, request.front_door, request.question
    return Started(*asked, planner, request.thread, request.today, digest, request.job, only, readable, sights)
