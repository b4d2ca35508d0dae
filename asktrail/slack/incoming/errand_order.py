"""Errands run side by side, and a follow-up must not join its line before the question that it follows."""

import time

from asktrail.answering.limits import RateLimit
from asktrail.slack.context import Asked
from audit.state.job_state import JobState
from config.settings import Settings

WAIT_SECONDS = 5
POLL_SECONDS = 0.05


class Order:
    """It is kept in the notes of the questions that count against the user's limit."""

    def __init__(self, recent: JobState, asked: Asked) -> None:
        self._recent, self._asked, self._rate_limit = recent, asked, RateLimit(recent, asked.user)

    def join(self, settings: Settings) -> None:
        """Raises Refused."""
        self._rate_limit.count(settings, self._asked.job, float(self._asked.ts), {"line": self._asked.line})

    def await_earlier(self) -> None:
        line, ts, give_up = self._asked.line, float(self._asked.ts), time.monotonic() + WAIT_SECONDS
        while time.monotonic() < give_up and any(
            entry.data["line"] == line and entry.data["ts"] < ts for entry in self._rate_limit.entries()
        ):
            time.sleep(POLL_SECONDS)

    def make_way(self) -> None:
        for entry in self._rate_limit.entries():
            if entry.data["job"] == self._asked.job:
                self._recent.put(entry.key, entry.data | {"line": None})
