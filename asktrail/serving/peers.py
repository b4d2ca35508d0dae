"""Notices workers that have died, which DBOS leaves to us, and hands their jobs on."""

import time
import uuid
from datetime import UTC, datetime

import structlog

from asktrail.serving.jobs import Jobs
from asktrail.serving.roles import Role
from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from audit.store.engines import is_sqlite
from config.loading import SettingsError

DEAD_AFTER_SECONDS = 15

log = structlog.get_logger()


class Peers:
    """A beat is judged by how long it has stood still on this machine's clock, so clocks need not agree."""

    def __init__(self, workspace: Workspace, jobs: Jobs, role: Role) -> None:
        self._beats, self._jobs = JobState(workspace.database, "worker"), jobs
        # Workers on PostgreSQL may each have the workspace in another folder.
        self._folder = str(workspace.folder) if is_sqlite(workspace.database) else None
        self._role = role
        self._seen: dict[str, tuple[object, float]] = {}  # a worker's last beat, and since when
        self._looked = time.monotonic()

    def require_one_workspace(self) -> None:
        """Workers share the questions, so one would answer the other's from its own files."""
        for beat in self._beats.starting():
            is_alive = (datetime.now(UTC) - beat.time).total_seconds() < DEAD_AFTER_SECONDS
            if is_alive and (other := beat.data.get("folder", self._folder)) != self._folder:
                raise SettingsError(
                    f"This store is serving the workspace {other}. Set ASKTRAIL_HOME to another folder."
                )

    def beat(self) -> None:
        self._beats.put(self._jobs.worker, {"beat": uuid.uuid4().hex, "role": self._role, "folder": self._folder})

    def leave(self) -> None:
        self._beats.forget(self._jobs.worker)

    def relieve_the_dead(self) -> None:
        busy = self._jobs.busy_workers()  # first: each of them had a beat before it took a job
        beats, now = {it.key: it.data for it in self._beats.starting()}, time.monotonic()
        if now - self._looked > DEAD_AFTER_SECONDS / 2:
            self._seen = {}  # we were cut off from the store, and so perhaps were they
        self._looked = now
        self._seen = {
            worker: seen if (seen := self._seen.get(worker)) and seen[0] == beat else (beat, now)
            for worker, beat in beats.items()
        }
        silent = {worker for worker, (_, since) in self._seen.items() if now - since > DEAD_AFTER_SECONDS}
        for worker in (silent | (busy - beats.keys())) - {self._jobs.worker}:
            log.warning("worker gone", worker=worker, jobs_resumed=self._jobs.take_over(worker))
            self._beats.forget(worker)
