"""The chain's state. Verifying reads every event, so one check runs at a time, and a slow one seldom unasked."""

import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime

from asktrail.workspace import Workspace
from audit.store.database import StoreError, require_same_file
from audit.trail.writer import Verdict
from connectors.background import start

CHEAP_SECONDS = 1  # a check that took less is made again on each visit
KEPT_SECONDS = 3_600


@dataclass(frozen=True)
class Checked:
    verdict: Verdict | None  # none if the store could not be read
    problem: str  # with the store itself
    time: datetime  # when the check began
    seconds: float

    @property
    def has_failed(self) -> bool:
        return not (self.verdict and self.verdict.ok)


class Chain:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._check: Future[Checked] | None = None
        self._rests_until = time.monotonic()
        self._is_cheap = True
        self.last: Checked | None = None  # that ended

    def check(self, *, again: bool = False) -> Future[Checked]:
        """The check that is running. If none is, a new one, unless the last was slow and is recent."""
        with self._lock:
            is_due = again or self._is_cheap or time.monotonic() > self._rests_until + KEPT_SECONDS
            if not self._check or (is_due and self._check.done()):
                self._check = start(self._verify)
            return self._check

    def _verify(self) -> Checked:
        time.sleep(max(self._rests_until - time.monotonic(), 0))
        now, began = datetime.now(UTC), time.monotonic()
        verdict, problem = None, ""
        try:
            verdict = self._workspace.trail.verify()
            require_same_file(self._workspace.database)
        except StoreError as error:
            problem = str(error)
        seconds = time.monotonic() - began
        self._is_cheap = seconds < CHEAP_SECONDS
        self._rests_until = time.monotonic() + seconds  # so it never takes more than half of the time
        self.last = Checked(verdict, problem, now, seconds)
        return self.last
