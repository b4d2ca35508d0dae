"""What a tracker hands over. Everything past this point is shared by exports and live services."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from connectors.deadline import Deadline
from connectors.outcomes import Gap
from connectors.projects.model import WorkItem


@dataclass(frozen=True)
class Entry:
    item: WorkItem
    location: str  # the export's path, or a link
    retrieved_at: datetime
    is_project: bool = False  # may be found by part of its name, or by topic
    alias: str = ""  # a second name, such as Jira's Epic Name
    # Set for a board, Jira project or version: these group work items, by key, without being one.
    members: tuple[str, ...] | None = None


class ProjectSource(Protocol):
    def entries(self, deadline: Deadline) -> tuple[list[Entry], list[Gap]]:
        """All that it holds, keys unique, and a gap for each unread part (the caller fills in `Gap.source`).

        Raises `SourceError` when the whole source fails.
        """
        ...
