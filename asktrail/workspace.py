"""Opens a workspace and wires it to the coordinator. Every front door goes through here."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path

from structlog.contextvars import bound_contextvars

from agent.answer.answer import Answer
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
from asktrail.request import Request
from asktrail.schedules.delivery.written import WrittenReports
from asktrail.tracing import Tracing
from asktrail.workspace_state import WorkspaceState
from audit.state.threads import Turn
from audit.trail.records import Record, Started
from config.access import Asker, identify
from config.loading import settings_digest
from config.settings import ModelSettings, Settings
from connectors.background import start
from connectors.caches.memory import Latest
from connectors.connect import Site, connect
from connectors.deadline import Deadline
from connectors.sandbox.runner import Sandbox
from connectors.tables.stored.workbook_set import stop_loading

TEACHING_DOORS = ("cli", "slack", "web")  # where a person writes the message, and no other program
PROPOSING_DOORS = (*TEACHING_DOORS, "mcp")  # never a schedule or an eval


class Workspace(WorkspaceState):
    def __init__(self, folder: Path, default_home: Path | None = None) -> None:
        super().__init__(folder, default_home)
        self.sandbox = Sandbox()
        self._derived = Latest[tuple[str, KeptCatalogs]]()
        self._indexed = Latest[MemoryIndex]()
        self._tracing = Tracing()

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
            from asktrail.actions.planner import ProposingPlanner  # few workspaces allow writes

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
        is_teaching = request.front_door in TEACHING_DOORS
        return Available(
            index,
            asker.email if is_own else None,
            request.trying,
            can_teach=is_teaching and is_own,
            can_keep=is_teaching and bool(request.thread),
            use_verified=request.use_verified,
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


def _refuse_to_record(record: Record, *, with_next: bool = False) -> None:
    raise RuntimeError("A preview is not on the trail, and must not read data.")


def _started(request: Request, planner: str, settings: Settings, digest: str) -> Started:
    asker = request.person(settings)
    only = None if request.only is None else sorted(request.only)
    readable = [name for name, it in settings.sources.items() if asker.may_read(it)]
    sights = {name: marks_of(sight_of(name, asker, settings)) for name in readable}
    asked = asker.email, request.front_door, request.question
    return Started(*asked, planner, request.thread, request.today, digest, request.job, only, readable, sights)
