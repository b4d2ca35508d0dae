"""Each user's recent questions: how many there may be, and in which order they go on."""

import time
from datetime import UTC, datetime, timedelta

from asktrail.slack.desk import Asked
from audit.job_state import Entry, JobState

WINDOW_SECONDS = 60
KEEP = timedelta(minutes=5)
ORDER_WAIT_SECONDS = 5
POLL_SECONDS = 0.05


class Pace:
    """A user's questions are numbered by claiming, so workers that count at the same moment can't both miscount."""

    def __init__(self, recent: JobState, asked: Asked) -> None:
        self._recent, self._asked = recent, asked

    def allows(self, per_minute: int) -> bool:
        """By Slack's clock, so that questions which piled up while nothing ran are not held against anyone."""
        asked, cutoff = self._asked, datetime.now(UTC) - KEEP
        while True:
            entries = self._entries()
            if any(entry.data["job"] == asked.job for entry in entries):
                return True
            if sum(abs(entry.data["ts"] - float(asked.ts)) < WINDOW_SECONDS for entry in entries) >= per_minute:
                return False
            n = max((int(entry.key.rpartition("/")[2]) for entry in entries), default=0) + 1
            if self._recent.claim(f"{asked.user}/{n}", {"job": asked.job, "ts": float(asked.ts), "line": asked.line}):
                break
        if entries and entries[0].time < cutoff:
            self._recent.forget_before(cutoff)
        return True

    def await_earlier(self) -> None:
        """Errands run side by side, and a follow-up must not join its line before the question that it follows."""
        line, ts, give_up = self._asked.line, float(self._asked.ts), time.monotonic() + ORDER_WAIT_SECONDS
        while time.monotonic() < give_up and any(
            entry.data["line"] == line and entry.data["ts"] < ts for entry in self._entries()
        ):
            time.sleep(POLL_SECONDS)

    def make_way(self) -> None:
        for entry in self._entries():
            if entry.data["job"] == self._asked.job:
                self._recent.put(entry.key, entry.data | {"line": None})

    def _entries(self) -> list[Entry]:
        return self._recent.starting(f"{self._asked.user}/")
