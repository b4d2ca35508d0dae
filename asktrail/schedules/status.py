"""When each schedule runs next, and how it last went."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Literal

from asktrail.schedules.slots import slots_after
from asktrail.workspace import Workspace
from audit.job_state import JobState

Result = Literal["delivered", "unchanged", "could_not_check"]
KEPT_FIRINGS = 10


@dataclass(frozen=True)
class Firing:
    job: str
    time: datetime
    result: Result
    run_id: str | None  # none if it failed before a run began
    reason: str  # why it could not check, or what went wrong in delivery


@dataclass(frozen=True)
class ScheduleStatus:
    name: str
    cron: str
    owner: str
    asks: str  # the question or the SQL
    when: str
    to: tuple[str, ...]
    next: datetime
    firings: tuple[Firing, ...]  # newest first

    @property
    def last(self) -> Firing | None:
        return self.firings[0] if self.firings else None


def overview(workspace: Workspace) -> list[ScheduleStatus]:
    now = datetime.now(UTC)
    return [
        ScheduleStatus(
            name=name,
            cron=it.cron,
            owner=it.owner,
            asks=it.question or it.sql or "",
            when=it.when,
            to=tuple(recipient.name for recipient in it.to),
            next=next(slots_after(it.cron, workspace.zone, now)),
            firings=_firings(workspace, name),
        )
        for name, it in workspace.settings.schedules.items()
    ]


def note_firing(workspace: Workspace, name: str, firing: Firing) -> None:
    earlier = [it for it in _firings(workspace, name) if it.job != firing.job]
    kept = [asdict(it) | {"time": it.time.isoformat()} for it in [firing, *earlier][:KEPT_FIRINGS]]
    owner = workspace.settings.schedules[name].owner
    JobState(workspace.database, "firings").put(name, {"owner": owner, "firings": kept})


def _firings(workspace: Workspace, name: str) -> tuple[Firing, ...]:
    saved = JobState(workspace.database, "firings").get(name)
    if not saved or saved["owner"] != workspace.settings.schedules[name].owner:  # a reason is for its owner's eyes
        return ()
    return tuple(Firing(**it | {"time": datetime.fromisoformat(it["time"])}) for it in saved["firings"])
