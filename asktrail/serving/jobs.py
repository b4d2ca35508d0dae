"""Durable jobs on DBOS. A job is queued once, and if its worker dies another goes on from its last finished step."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from datetime import datetime
from typing import Any, TypeVar

import structlog
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID, error

from asktrail.serving.intake import Intake
from asktrail.serving.queue_file import queue_engine
from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from audit.store.database import private_file

T = TypeVar("T")
Payload = dict[str, Any]

# DBOS resumes only jobs of the same version. A job whose steps change must get a new name instead.
APPLICATION_VERSION = "1"
FILE_NAME = "jobs.db"
RUNS, ERRANDS = "runs", "errands"  # only `serve` takes from these two
OPEN_RUNS = "open runs"  # any worker does
ERRANDS_AT_ONCE = 8
POLL_SECONDS = 0.5
SETTLE_SECONDS = 0.05  # for DBOS to see that a job has ended, and that its place is free
FINISHED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


def step(name: str, work: Callable[[], T]) -> T:
    """Within a job, its result is kept, as JSON, and it is not run again. One that was cut short is, so it must
    be safe to repeat."""
    return DBOS.run_step({"name": name}, work)


class Jobs:
    """One to a process. Define each kind of job, then start."""

    def __init__(self, workspace: Workspace, worker: str, *, takes_all: bool = True) -> None:
        """Without `takes_all`, it takes only the kinds of job that run `anywhere`."""
        self.worker = worker
        self._listened = [OPEN_RUNS, RUNS, ERRANDS] if takes_all else [OPEN_RUNS]
        self.intake = Intake(workspace.database)
        self._anywhere: set[str] = set()
        self._workspace = workspace
        self._kinds: dict[str, Callable[[Payload], None]] = {}
        self._stops = JobState(workspace.database, "stop")
        self._running: dict[str, Future[None]] = {}
        self._about_to_look = {name: threading.Lock() for name in self._listened}
        is_local = workspace.database.dialect.name == "sqlite"
        self._engine = queue_engine(private_file(workspace.home, FILE_NAME)) if is_local else None
        DBOS(config=self._config())

    def define(self, name: str, work: Callable[[Payload], None], *, anywhere: bool = False) -> None:
        """`anywhere` is for a kind that every worker defines, those of `ui` too."""

        def job(payload: Payload) -> None:
            try:
                with structlog.contextvars.bound_contextvars(job=DBOS.workflow_id):
                    work(payload)
            finally:
                self._look_for_work_soon(*([OPEN_RUNS] if anywhere else [RUNS, ERRANDS]))

        job.__qualname__ = name
        self._kinds[name] = DBOS.workflow(name=name)(job)
        if anywhere:
            self._anywhere.add(name)

    def start(self) -> None:
        DBOS.listen_queues(self._listened)
        DBOS.launch()
        shared: dict[str, Any] = {"polling_interval_sec": POLL_SECONDS, "on_conflict": "always_update"}
        at_once = self._workspace.settings.server.concurrency
        in_lines = {"worker_concurrency": at_once, "partition_concurrency": 1}
        limits: dict[str, Any] = {OPEN_RUNS: in_lines, RUNS: in_lines, ERRANDS: {"worker_concurrency": ERRANDS_AT_ONCE}}
        self._queues = {name: DBOS.register_queue(name, **shared | limits[name]) for name in self._listened}

    def submit(self, name: str, id: str, payload: Payload, *, line: str | None = None) -> None:
        """Returns once the job is stored; an id that was ever submitted is ignored. Jobs of one `line` run in turn.
        A job without one is a short errand, and doesn't wait behind those. A job may submit, but not in a step."""
        if name in self._anywhere:
            queue, line = self._queues[OPEN_RUNS], line or id
        else:
            queue = self._queues[RUNS if line else ERRANDS]
        with SetWorkflowID(id), SetEnqueueOptions(queue_partition_key=line):
            queue.enqueue(self._kinds[name], payload)
        self._look_for_work_soon(queue.name)

    def cancel(self, id: str) -> None:
        """Stops the job's run on whichever worker has it, now or when it starts."""
        self._stops.put(id, {})

    @contextlib.contextmanager
    def cancellable(self, id: str) -> Iterator[Future[None]]:
        """Gives a request's `cancelled`."""
        signal: Future[None] = Future()
        if self._stops.get(id) is not None:
            signal.set_result(None)
        self._running[id] = signal
        try:
            yield signal
        finally:
            self._running.pop(id, None)

    def pass_on_cancellations(self) -> None:
        for entry in self._stops.starting() if self._running else []:
            if (signal := self._running.get(entry.key)) and not signal.done():
                signal.set_result(None)

    def busy_workers(self) -> set[str]:
        running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        return {job.executor_id for job in running if job.executor_id}

    def take_over(self, worker: str) -> int:
        return len(DBOS.recover_workflows([worker]))

    def forget_before(self, time: datetime) -> None:
        self._stops.forget_before(time)
        old: dict[str, Any] = {"status": FINISHED, "end_time": time.isoformat(), "limit": 500}
        while found := DBOS.list_workflows(**old, load_input=False, load_output=False):
            DBOS.delete_workflows([job.workflow_id for job in found])

    def stop(self, seconds: int) -> None:
        """Takes no more jobs, and waits that long for those that are running."""
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=seconds)
        if self._engine:
            self._engine.dispose()

    def _look_for_work_soon(self, *queues: str) -> None:
        """Sooner than the next poll, but once for all that happens meanwhile."""
        for queue in queues:
            if self._about_to_look[queue].acquire(blocking=False):
                threading.Timer(SETTLE_SECONDS, self._look_for_work, [queue]).start()

    def _look_for_work(self, queue: str) -> None:
        self.intake.await_lull()
        self._about_to_look[queue].release()
        with contextlib.suppress(error.DBOSException):  # it has been stopped meanwhile
            DBOS.wake_queue(queue)

    def _config(self) -> DBOSConfig:
        url = (self._engine or self._workspace.database).url
        return {
            "name": "asktrail",
            "system_database_url": url.render_as_string(hide_password=False),
            "system_database_engine": self._engine,
            "application_version": APPLICATION_VERSION,
            "executor_id": self.worker,
            "serializer": DBOSPortableJSONSerializer(),
            "use_listen_notify": False,
            "log_level": "WARNING",
        }
