"""What a schedule leaves in its owner's inbox. An answer stays on the trail, and access is decided when it is read."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from asktrail.clearance import Withheld, cleared, closed_to, restored
from asktrail.workspace import Workspace
from audit.state.inbox import Inbox
from audit.trail.records import Stopped
from config.access import identify


@dataclass(frozen=True)
class Note:
    title: str
    is_warning: bool
    news: list[str]  # what changed, or why it could not check
    run_id: str | None
    grounds: dict[str, Any] | None  # the sources behind the news


@dataclass(frozen=True)
class Opened:
    id: int
    time: datetime
    is_read: bool
    title: str
    is_warning: bool
    news: list[str] = field(default_factory=list)
    stop: Stopped | None = None
    withheld: str = ""  # a reason of `Withheld`
    closed: tuple[str, ...] = ()  # the sources that its reader has lost


def leave(workspace: Workspace, owner: str, key: str, note: Note) -> None:
    Inbox(workspace.database, owner).put(key, asdict(note))


def open_inbox(workspace: Workspace, owner: str, limit: int, skip: int = 0) -> list[Opened]:
    opened = []
    for item in Inbox(workspace.database, owner).items(limit, skip):
        note = Note(**item.data)
        head = item.id, item.time, item.is_read, note.title, note.is_warning
        try:
            opened.append(Opened(*head, note.news, _cleared(workspace, owner, note)))
        except Withheld as refusal:
            opened.append(Opened(*head, withheld=refusal.reason, closed=tuple(refusal.sources)))
    return opened


def _cleared(workspace: Workspace, owner: str, note: Note) -> Stopped | None:
    settings = workspace.settings
    if closed := closed_to(owner, restored(note.grounds or {}, None, workspace), settings):
        raise Withheld("closed", closed)
    return None if note.is_warning else cleared(workspace, note.run_id or "", identify(settings, owner)).stop
