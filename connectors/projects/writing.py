"""What Asktrail asks of a tracker that it may write to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from connectors.deadline import Deadline
from connectors.outcomes import SourceError
from connectors.projects.model import WorkItem


@dataclass(frozen=True)
class Write:
    """A new issue, or with `issue` a comment. Its title and text are plain text."""

    project: str
    issue: str
    title: str
    text: str
    filed_as: str
    marker: str  # one word of letters and digits

    @property
    def body(self) -> str:
        return f"{self.text}\n\nAsktrail reference: {self.marker}".lstrip()


@dataclass(frozen=True)
class Written:
    key: str
    url: str


@dataclass(frozen=True)
class Sought:
    found: Written | None = None
    is_absent: bool = False  # by a whole list that doesn't lag; a search that finds nothing proves nothing


class Unsure(SourceError):
    """The request left, and nothing says whether it was carried out."""


class TrackerWriter(Protocol):
    def open_items(self, project: str, phrases: Sequence[str], deadline: Deadline) -> list[WorkItem]:
        """Those that the asker may see: all, or in a large project the newest and those with one of the phrases."""
        ...

    def item(self, key: str, deadline: Deadline) -> tuple[WorkItem, str] | None:
        """With the project or board that it is in now, if the asker may see it."""
        ...

    def prepare(self, write: Write, deadline: Deadline) -> Callable[[], Written]:
        """Only reads. What it returns makes one request; any `SourceError` but `Unsure` means nothing was written."""
        ...

    def seek(self, write: Write, since: datetime, deadline: Deadline) -> Sought: ...
