"""What a schedule keeps from its last good run for the next. It is void once the schedule asks something else."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter

from asktrail.schedules.checks.dependencies import Support
from asktrail.schedules.checks.pinning import Pin
from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from config.schedules import ScheduleSettings

KIND = "footing"


@dataclass(frozen=True)
class Memory:
    identity: str
    supports: list[Support] = field(default_factory=list)
    pin: Pin | None = None


_MEMORY = TypeAdapter(Memory)


def recall(workspace: Workspace, name: str, schedule: ScheduleSettings) -> Memory:
    kept = JobState(workspace.database, KIND).get(name)
    return (
        _MEMORY.validate_python(kept) if kept and kept["identity"] == schedule.identity else Memory(schedule.identity)
    )


def remember(workspace: Workspace, name: str, memory: Memory) -> None:
    JobState(workspace.database, KIND).put(name, _MEMORY.dump_python(memory, mode="json"))


def last_sent(workspace: Workspace) -> JobState:
    return JobState(workspace.database, "findings")


def forget(workspace: Workspace, name: str) -> None:
    JobState(workspace.database, KIND).forget(name)


def forget_all(workspace: Workspace, name: str) -> None:
    """Of a subscription that has ended: all that could quote its question or its figures."""
    for kind in (KIND, "findings", "firings", "warning"):
        state = JobState(workspace.database, kind)
        for key in (name, *(it.key for it in state.starting(f"{name} "))):
            state.forget(key)
