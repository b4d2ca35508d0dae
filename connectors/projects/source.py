"""What a tracker hands over. Everything past this point is shared by exports and live services."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, runtime_checkable

from connectors.deadline import Deadline
from connectors.outcomes import Gap
from connectors.projects.model import WorkItem
from connectors.text import Glossary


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


@runtime_checkable
class VersionedSource(ProjectSource, Protocol):
    """A tracker that can tell, without reading anything, whether its entries are as they were."""

    @property
    def version(self) -> str: ...


@dataclass(frozen=True)
class Candidates:
    entries: list[Entry]  # without their children or members
    gaps: list[Gap]
    doubt: str = ""  # why the search may have missed it, should none of these fit


@runtime_checkable
class SearchedSource(ProjectSource, Protocol):
    """A tracker too large to hand over whole. Its `entries` serve only `work_items` and the list of names."""

    is_listed: bool  # False when it has no `entries` to give

    def candidates(self, name: str, about: str, glossary: Glossary, deadline: Deadline) -> Candidates:
        """Whatever might fit, or be near. The matching is the caller's."""
        ...

    def contents(self, chosen: Sequence[Entry], deadline: Deadline) -> tuple[list[Entry], list[Gap]]:
        """Those candidates again, with everything below them. One that can't be counted is left out, with a gap."""
        ...
