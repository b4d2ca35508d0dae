"""When each schedule runs next, how it last went, and whether anything is there to run it."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from asktrail.schedules.roster import subscriptions
from asktrail.schedules.slots import MOST_COUNTED, SlotMarks, count_slots, slots_after
from asktrail.schedules.subscription import Subscription
from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from audit.trail.records import Started, read
from config.schedules import ScheduleSettings

Result = Literal["delivered", "unchanged", "could_not_check"]
KEPT_FIRINGS = 10
LATE_AFTER = timedelta(minutes=5)  # a slot may wait its turn in the queue
SILENT_AFTER = timedelta(seconds=30)  # a worker beats every few seconds


@dataclass(frozen=True)
class Firing:
    job: str
    time: datetime
    result: Result
    run_id: str | None  # none if it failed before a run began
    reason: str  # why it could not check, or what went wrong in delivery
    rows: int | None = None  # that an alert found
    missed: int = 0  # slots that passed with no run, since the one before

    @property
    def state(self) -> str:
        return "no_rows" if self.result == "unchanged" and self.rows == 0 else self.result

    @property
    def remark(self) -> str:
        found = f"Found {self.rows:,} {'row' if self.rows == 1 else 'rows'}." if self.rows else ""
        return " ".join(filter(None, [found, f"{_runs(self.missed)} missed before this one." * bool(self.missed)]))


@dataclass(frozen=True)
class ScheduleStatus:
    name: str
    cron: str
    owner: str
    asks: str  # the question or the SQL
    when: str
    to: tuple[str, ...]
    next: datetime | None  # none while it is paused
    firings: tuple[Firing, ...]  # newest first
    missed: int  # slots that have passed with no run, since the last that had one
    worker: bool  # whether one that would fire it is running
    subscription: Subscription | None = None

    @property
    def last(self) -> Firing | None:
        return self.firings[0] if self.firings else None

    @property
    def lapse(self) -> str:
        return f"{_runs(self.missed)} missed." if self.missed else ""


def overview(workspace: Workspace, now: datetime | None = None, *, owner: str | None = None) -> list[ScheduleStatus]:
    """Of everyone, unless an owner is given."""
    now, settings, zone = now or datetime.now(UTC), workspace.settings, workspace.zone
    running = workers(workspace, now)

    def status(name: str, it: ScheduleSettings) -> ScheduleStatus:
        earlier, own = firings(workspace, name, it), it if isinstance(it, Subscription) else None
        is_paused = own and own.state == "paused"
        # One that `serve` has never seen is run by hand, or by another clock.
        since = SlotMarks(workspace, name, it).run_until() or (earlier[0].time if earlier else now)
        return ScheduleStatus(
            name=name,
            cron=it.cron,
            owner=it.owner,
            asks=own.title if own else it.asks,
            when=own.sends if own else it.when,
            to=tuple(recipient.name for recipient in it.to),
            next=None if is_paused else next(slots_after(it.cron, zone, now)),
            firings=earlier,
            missed=0 if is_paused else count_slots(it.cron, zone, since, now - LATE_AFTER),
            worker=bool(running) if own else "serve" in running,
            subscription=own,
        )

    written = [status(name, it) for name, it in settings.schedules.items() if owner in (None, it.owner)]
    return written + [status(it.name, it) for it in subscriptions(workspace, owner)]


def workers(workspace: Workspace, now: datetime) -> set[str]:
    """The commands that are running. `serve` fires every schedule, and `ui` only subscriptions."""
    beats = JobState(workspace.database, "worker").starting()
    return {it.data.get("role", "serve") for it in beats if now - it.time < SILENT_AFTER} & {"serve", "ui"}


def note_firing(workspace: Workspace, name: str, firing: Firing, schedule: ScheduleSettings | None = None) -> None:
    schedule = schedule or workspace.settings.schedules[name]
    earlier = [it for it in firings(workspace, name, schedule) if it.job != firing.job]
    kept = [asdict(it) | {"time": it.time.isoformat()} for it in [firing, *earlier][:KEPT_FIRINGS]]
    JobState(workspace.database, "firings").put(name, {"owner": schedule.owner, "asks": schedule.asks, "firings": kept})


def firings(workspace: Workspace, name: str, schedule: ScheduleSettings) -> tuple[Firing, ...]:
    """Only those of the same question, and of the same owner, since a reason is for its owner's eyes."""
    saved = JobState(workspace.database, "firings").get(name)
    if not saved or saved["owner"] != schedule.owner or _asked(workspace, saved) not in (schedule.asks, None):
        return ()
    return tuple(Firing(**it | {"time": datetime.fromisoformat(it["time"])}) for it in saved["firings"])


def _asked(workspace: Workspace, saved: dict[str, Any]) -> str | None:
    """An earlier release left it to the trail."""
    if "asks" in saved:
        return str(saved["asks"])
    events = (event for it in saved["firings"] if it["run_id"] for event in workspace.trail.events(it["run_id"]))
    return next((it.question for it in map(read, events) if isinstance(it, Started)), None)


def _runs(count: int) -> str:
    return "1 run was" if count == 1 else f"{'At least ' * (count == MOST_COUNTED)}{count:,} runs were"
