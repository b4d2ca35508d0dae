"""Work items and projects, whatever tracker they came from."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from connectors.outcomes import Gap, Outcome

Category = Literal["to_do", "in_progress", "done", "cancelled"]


@dataclass(frozen=True)
class Cell:
    """A filled custom field, and what its text can be read as."""

    field: str
    text: str
    number: float | None = None
    day: date | None = None


@dataclass(frozen=True)
class WorkItem:
    key: str
    name: str
    type: str
    status: str  # the tracker's own word
    category: Category
    parent: str = ""  # the parent's key
    project: str = ""  # the Jira project or Trello board
    owner: str = ""
    description: str = ""
    labels: tuple[str, ...] = ()
    versions: tuple[str, ...] = ()
    blocked: bool = False
    created: date | None = None
    start: date | None = None
    due: date | None = None
    updated: date | None = None
    url: str = ""
    tracker: str = ""  # jira or trello
    priority: str = ""
    sprints: tuple[str, ...] = ()  # the latest last
    points: float | None = None
    resolved: date | None = None
    reporter: str = ""
    components: tuple[str, ...] = ()
    custom: tuple[Cell, ...] = ()


@dataclass(frozen=True)
class Project:
    name: str
    key: str
    source: str
    location: str  # the export's path, or a link
    status: str  # its own, in the tracker's words; empty where the tracker gives it none
    done: int
    total: int  # cancelled children are left out
    overdue: tuple[WorkItem, ...]
    blocked: tuple[WorkItem, ...]
    owner: str
    description: str
    start: date | None
    due: date | None
    updated: date | None
    retrieved_at: datetime
    open: tuple[WorkItem, ...] = ()  # its children that are still to be done


@dataclass(frozen=True)
class Lookup:
    """`ok` holds what fits, `ambiguous` the candidates. `not_found` speaks only of sources that are not in `gaps`."""

    outcome: Outcome
    projects: tuple[Project, ...]
    near: tuple[str, ...]  # names like the one that was not found
    gaps: tuple[Gap, ...]
    may_be_hidden: bool = False  # of `not_found`: a source answers alike for what is absent and what is hidden
    more: int = 0  # how many others fit, beyond `projects`
