"""The chain's last known state. Verifying reads every event, so one check runs at a time, and seldom unasked."""

import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime

from asktrail.workspace import Workspace
from audit.trail import Verdict
from connectors.background import start

FRESH_SECONDS = 3_600


@dataclass(frozen=True)
class Checked:
    verdict: Verdict
    time: datetime  # when the check began
    seconds: float


class Chain:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._check: Future[Checked] | None = None
        self._rests_until = time.monotonic()

    def check(self, *, again: bool = False) -> Future[Checked]:
        """The check that is running or last ran. If that has ended, a new one when it is old or `again` is set."""
        with self._lock:
            is_due = again or time.monotonic() > self._rests_until + FRESH_SECONDS
            if not self._check or (is_due and self._check.done()):
                self._check = start(self._verify)
            return self._check

    def _verify(self) -> Checked:
        time.sleep(max(self._rests_until - time.monotonic(), 0))
        now, began = datetime.now(UTC), time.monotonic()
        verdict = self._workspace.trail.verify()
        seconds = time.monotonic() - began
        self._rests_until = time.monotonic() + seconds  # so it never takes more than half of the time
        return Checked(verdict, now, seconds)
