"""Which runs a reviewer means."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal
from zoneinfo import ZoneInfo

FRONT_DOORS = ("cli", "web", "slack", "mcp", "schedule", "eval", "replay", "export", "memory")
STATUSES = ("answered", "partial", "needs_input", "unanswered", "running", "interrupted", "damaged")
OUTCOMES = (
    "ok", "not_found", "ambiguous", "permission_denied", "auth_failed",
    "rate_limited", "timeout", "unavailable", "malformed", "invalid_request",
)  # fmt: skip
FEEDBACK = ("up", "down")
CHOICES = {
    "front_door": FRONT_DOORS, "status": STATUSES, "outcome": OUTCOMES, "feedback": FEEDBACK,
    "left_out": ("yes", "no"), "planner": ("model", "builtin", "none"),
}  # fmt: skip
TERMS = ("not_understood", "not_found")
MAX_TEXT_CHARS = 2_000

_CALENDAR = re.compile(r"(\d{4})(?:[-/.年](\d\d?)(?:[-/.月](\d\d?)日?|月)?|年)?")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*")
_SPAN = re.compile(r"(\d{1,6}) ?(h|d|w|hours?|days?|weeks?)")
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}
_FORMS = "2026-11-03, 2026-11, 2026, 2026-11-03T14:00, today, yesterday, this-month, last-month, 12h, 7d or 2w"
Fault = Literal["choice", "asker", "page", "length", "order", "time", "number"]


class FilterError(ValueError):
    """A value that could match nothing, or could mean two things. The message gives the choices."""

    def __init__(self, message: str, kind: Fault, value: str = "") -> None:
        super().__init__(message)
        self.kind, self.value = kind, value[:80]  # for a page, which has words of its own


@dataclass(frozen=True)
class RunFilter:
    """A run must match all that is set. Text matches whatever its case."""

    asker: str | None = None  # "" is someone who gave no email
    since: datetime | None = None  # it started then or later
    until: datetime | None = None  # it started before then
    front_door: str | None = None
    source: str | None = None
    outcome: str | None = None  # with `source`: at that source
    status: str | None = None
    feedback: str | None = None
    text: str | None = None  # words in the question, the answer or a comment; or the start of the id
    thread: str | None = None  # in its own letter case
    id: str | None = None  # its start
    planner: str | None = None
    left_out: str | None = None  # whether the denial was only because others would see the answer
    seen_by: str | None = None  # an asker or recipient who was shown data; with `source`: of that source
    not_understood: str | None = None  # a whole term
    not_found: str | None = None
    slower_than: int | None = None  # milliseconds
    before: str | None = None  # for paging: the id of the last run of the page before

    def __post_init__(self) -> None:
        for name in ("asker", "source", "text", "id", "seen_by", "before", *TERMS, *CHOICES):
            if (value := getattr(self, name)) is not None:
                value = evened_term(value) if name in TERMS else value.strip().lower()
                if name in CHOICES and value:
                    value = choose(name.replace("_", " "), re.sub("[- ]", "_", value), CHOICES[name])
                object.__setattr__(self, name, value if name in ("asker", "seen_by") else value or None)
        if len(self.text or "") > MAX_TEXT_CHARS:
            raise FilterError(f"The text to look for has at most {MAX_TEXT_CHARS:,} characters.", "length")
        if self.since and self.until and self.since >= self.until:
            raise FilterError("The period ends before it starts.", "order")

    @staticmethod
    def parse(
        zone: ZoneInfo, *, since: str | None = None, until: str | None = None, during: str | None = None, **others: Any
    ) -> "RunFilter":
        """From what a person typed. Both ends are included: until 2026-11 is to the end of that month."""
        if during and (since or until):
            raise FilterError("Give either `during`, or `since` and `until`.", "time", during)
        if during:
            start, end = period(during, zone)
            if start == end and not _SPAN.fullmatch(during.strip().lower()):
                raise FilterError(
                    f"{during.strip()} is a moment, not a period. Use `since` or `until`.", "time", during
                )
            return RunFilter(since=start, until=None if start == end else end, **others)
        return RunFilter(
            since=period(since, zone)[0] if since else None, until=period(until, zone)[1] if until else None, **others
        )


def evened_term(term: str) -> str:
    return " ".join(term.lower().split())


def choose(what: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise FilterError(f"There is no {what} {value[:80]!r}. The choices are: {', '.join(choices)}.", "choice", value)
    return value


def period(typed: str, zone: ZoneInfo, now: datetime | None = None) -> tuple[datetime, datetime]:
    """Its start and its end, in UTC. They are the same for a moment, and 7d is the moment 7 days ago."""
    said, now = typed.strip().lower(), now or datetime.now(UTC)
    try:
        if span := _SPAN.fullmatch(said):
            start = end = now.astimezone(UTC) - int(span[1]) * _UNITS[span[2][0]]
        elif _MOMENT.fullmatch(said.upper()):
            start = end = _moment(said.upper(), zone)
        else:
            start, end = (datetime.combine(day, time(), zone) for day in _days(said, now.astimezone(zone).date()))
        return start.astimezone(UTC), end.astimezone(UTC)
    except FilterError:
        raise
    except (ValueError, OverflowError):
        raise FilterError(
            f"{typed.strip()[:80]!r} is not a clear date or period. Write it as {_FORMS}.", "time", typed
        ) from None


def _moment(said: str, zone: ZoneInfo) -> datetime:
    moment = datetime.fromisoformat(said)
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise FilterError(
                f"The clocks of {zone} changed at {said}. Add the offset, as in {moment.isoformat()}.", "time", said
            )
    return moment


def _days(said: str, today: date) -> tuple[date, date]:
    month = today.replace(day=1)
    named = {
        "today": today.isoformat(),
        "yesterday": (today - timedelta(days=1)).isoformat(),
        "this-month": f"{month:%Y-%m}",
        "last-month": f"{month - timedelta(days=1):%Y-%m}",
    }
    if not (parts := _CALENDAR.fullmatch(named.get(re.sub("[_ ]", "-", said), said))):
        raise ValueError(said)
    first = date(*(int(part or 1) for part in parts.groups()))
    if parts[3]:
        return first, first + timedelta(days=1)
    return first, (first + timedelta(days=31)).replace(day=1) if parts[2] else first.replace(year=first.year + 1)
