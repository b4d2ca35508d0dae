"""One serving process: the web app, Slack and the schedules, around one queue."""

import gc
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

import structlog
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from starlette.routing import Route

from asktrail.actions.attending import attend
from asktrail.answering.page import Answering
from asktrail.schedules.clock import Clock
from asktrail.serving.chores import join, repeat
from asktrail.serving.http import Listener
from asktrail.serving.jobs import Jobs
from asktrail.serving.peers import DEAD_AFTER_SECONDS, Peers
from asktrail.serving.reloading import Reloader
from asktrail.serving.roles import Role
from asktrail.slack.bot import Bot
from asktrail.slack.sending.outbox import POSTS
from asktrail.web.app import web_app
from asktrail.web.login import login_hint
from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from audit.store.database import StoreError

DRAIN_SECONDS = 20  # with the rest of the stop, within the 30 that supervisors commonly allow
KEEP_JOBS = timedelta(days=7)  # they hold answers; Slack stops resending an event well before this

log = structlog.get_logger()


class Worker:
    def __init__(self, workspace: Workspace, listener: Listener, today: date | None, role: Role) -> None:
        self._workspace, self._listener, self._role = workspace, listener, role
        name = f"{socket.gethostname()}-{os.getpid()}-{uuid.uuid4().hex[:6]}"
        self._jobs = Jobs(workspace, name, takes_all=role is Role.SERVE)
        self._peers = Peers(workspace, self._jobs, role)
        self._answering = Answering(workspace, self._jobs, today)
        self._clock = Clock(workspace, self._jobs, today, from_settings=role is Role.SERVE)
        slack = workspace.settings.slack if role is Role.SERVE else None
        self._bot = Bot(workspace, self._jobs, today) if slack and (slack.app_token or slack.signing_secret) else None
        self._last_beat = time.monotonic()

    def serve_until(self, stopping: threading.Event, on_open: Callable[[], None] = lambda: None) -> None:
        drained = threading.Event()
        self._peers.require_one_workspace()
        self._beat()
        # To open a trail and look at it must not add to it.
        following = Reloader(self._workspace, records_start=self._role is Role.SERVE).follow(drained)
        self._jobs.start()
        while_draining = [repeat(self._beat, 2, drained), repeat(self._jobs.pass_on_cancellations, 0.5, drained)]
        chores = [repeat(self._peers.relieve_the_dead, 2, stopping), repeat(self._forget_old_jobs, 3_600, stopping)]
        chores += (
            [repeat(self._tick, 1, stopping), repeat(self._attend, 2, stopping)]
            if self._role is not Role.REVIEW
            else []
        )
        try:
            self._open_doors()
            on_open()
            stopping.wait()
        finally:
            stopping.set()
            log.info("stopping")
            if self._bot:
                self._bot.close()
            self._listener.stop()
            join(chores)
            self._jobs.stop(DRAIN_SECONDS)
            drained.set()
            join([*while_draining, *following])
            with suppress(StoreError):  # then the others see it fall silent
                self._peers.leave()
            log.info("stopped")

    def _open_doors(self) -> None:
        app: FastAPI = web_app(self._workspace, self._answering)
        app.get("/health")(self._health)
        if self._role is Role.SERVE:
            from asktrail.mcp.http import Endpoint  # `ui` need not wait for the SDK to load

            app.router.routes.append(Route("/mcp", Endpoint(self._workspace, self._answering.today)))
        if self._bot:
            app.include_router(self._bot.router)
            self._bot.connect()
        self._workspace.warm()
        gc.freeze()  # or each full collection walks all that was imported, and holds up every request meanwhile
        self._listener.start(app)
        url, schedules = self._listener.url, len(self._workspace.settings.schedules)
        hint = login_hint(self._workspace, url)
        log.info("serving", url=url, worker=self._jobs.worker, slack=bool(self._bot), schedules=schedules, login=hint)

    async def _health(self) -> JSONResponse:
        """Open to anyone, so it says only what works."""
        checks = {"store": time.monotonic() - self._last_beat < DEAD_AFTER_SECONDS}
        checks |= {"slack": self._bot.connected} if self._bot else {}
        is_well = all(checks.values())
        # Still 200: a supervisor would restart it, and it would not start with a file that is refused.
        warnings = {"warnings": sorted(faults)} if (faults := self._workspace.settings_faults) else {}
        return JSONResponse({"ok": is_well} | checks | warnings, 200 if is_well else 503)

    def _beat(self) -> None:
        self._peers.beat()
        self._last_beat = time.monotonic()

    def _tick(self) -> None:
        self._clock.tick(datetime.now(UTC))

    def _attend(self) -> None:
        attend(self._workspace)

    def _forget_old_jobs(self) -> None:
        cutoff = datetime.now(UTC) - KEEP_JOBS
        self._jobs.forget_before(cutoff)
        self._answering.forget_before(cutoff)
        if self._bot:
            self._bot.forget_before(cutoff)
        JobState(self._workspace.database, POSTS).forget_before(cutoff)
