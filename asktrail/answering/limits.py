"""How long a question may be, and how many one person may ask."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from asktrail.cli.options import MAX_QUESTION_CHARS
from audit.state.job_state import Entry, JobState
from config.settings import Settings

WINDOW_SECONDS = 60
KEEP = timedelta(minutes=5)


class Refused(Exception):
    """A question that is not taken. Each front door has a sentence by the name of the reason."""

    def __init__(self, reason: Literal["empty", "too_long", "too_fast", "bad_id"], limit: int = 0) -> None:
        super().__init__(reason)
        self.reason, self.limit = reason, limit


def check_length(text: str) -> None:
    if not text:
        raise Refused("empty")
    if len(text) > MAX_QUESTION_CHARS:
        raise Refused("too_long", MAX_QUESTION_CHARS)


class RateLimit:
    """A person's questions are numbered by claiming, so workers that count at the same moment can't both miscount."""

    def __init__(self, recent: JobState, person: str, per_question: int = 1) -> None:
        """`per_question` is for counting smaller things, such as single lookups."""
        self._recent, self._person, self._per_question = recent, person, per_question

    def count(self, settings: Settings, job: str, asked_at: float, note: Mapping[str, Any] = {}) -> None:
        """By when each was asked, so that questions which piled up while nothing ran are not held against anyone."""
        cutoff = datetime.now(UTC) - KEEP
        limit = (settings.slack and settings.slack.questions_per_minute) or settings.server.questions_per_minute
        limit *= self._per_question
        while True:
            entries = self.entries()
            if any(entry.data["job"] == job for entry in entries):
                return
            if sum(abs(entry.data["ts"] - asked_at) < WINDOW_SECONDS for entry in entries) >= limit:
                raise Refused("too_fast", limit)
            n = max((int(entry.key.rpartition("/")[2]) for entry in entries), default=0) + 1
            if self._recent.claim(f"{self._person}/{n}", {"job": job, "ts": asked_at, **note}):
                break
        if entries and entries[0].time < cutoff:
            self._recent.forget_before(cutoff)

    def entries(self) -> list[Entry]:
        return self._recent.starting(f"{self._person}/")
