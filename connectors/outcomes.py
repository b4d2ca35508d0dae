"""How a look at a source can end."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    OK = "ok"
    NOT_FOUND = "not_found"
    AMBIGUOUS = "ambiguous"
    PERMISSION_DENIED = "permission_denied"
    AUTH_FAILED = "auth_failed"
    RATE_LIMITED = "rate_limited"
    TIMEOUT = "timeout"
    UNAVAILABLE = "unavailable"
    MALFORMED = "malformed"
    INVALID_REQUEST = "invalid_request"


class Kind(StrEnum):
    TABLES = "tables"
    DOCUMENTS = "documents"
    PROJECTS = "projects"


@dataclass(frozen=True)
class Gap:
    """A source, or one item in it, that gave no answer, and why."""

    source: str
    outcome: Outcome
    detail: str = ""
    item: str = ""  # the file or URL, when the rest of the source works
    may_be_hidden: bool = False

    def as_json(self) -> dict[str, str | bool]:
        item = {"item": self.item} if self.item else {}
        return {"source": self.source, "outcome": self.outcome, "may_be_hidden": self.may_be_hidden, **item}


class SourceError(Exception):
    """An expected failure, on its way to becoming a `Gap`. `detail` is shown to people and models: no secrets."""

    def __init__(self, outcome: Outcome, detail: str, *, may_be_hidden: bool = False) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.detail = detail
        self.may_be_hidden = may_be_hidden

    def gap(self, source: str, item: str = "") -> Gap:
        return Gap(source, self.outcome, self.detail, item, self.may_be_hidden)


def will_last(gaps: Iterable[Gap]) -> bool:
    """Whether the same files and settings would give these gaps again, so that what came with them may be kept."""
    return all(gap.outcome in (Outcome.PERMISSION_DENIED, Outcome.MALFORMED) for gap in gaps)
