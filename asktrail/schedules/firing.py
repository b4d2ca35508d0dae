"""One firing of a schedule: check, then send the result, or tell the owner why there is none."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import partial
from typing import Any

import structlog
from pydantic import TypeAdapter

from asktrail.schedules.checks.checking import Checked, check
from asktrail.schedules.checks.last_run import last_sent
from asktrail.schedules.delivery.courier import Courier
from asktrail.schedules.roster import in_force
from asktrail.schedules.slots import SlotMarks, count_slots
from asktrail.schedules.status import Firing, note_firing
from asktrail.schedules.subscription import Subscription
from asktrail.schedules.wording import voice
from asktrail.workspace import Workspace
from audit.store.database import StoreError
from config.schedules import ScheduleSettings

_SCHEDULE: TypeAdapter[ScheduleSettings] = TypeAdapter(ScheduleSettings | Subscription)

log = structlog.get_logger()


def _call(name: str, work: Callable[[], Any]) -> Any:
    return work()


@dataclass(frozen=True)
class Firer:
    workspace: Workspace
    name: str
    job: str
    today: date | None
    step: Callable[[str, Callable[[], Any]], Any] = _call  # in a durable job, what keeps each step's result
    slot: datetime | None = None  # none when it is run by hand

    def fire(self) -> Checked:
        """The steps follow the schedule as it was checked, so a resumed job takes the same ones."""
        checked = Checked(**self.step("check", lambda: self._check().as_json()))
        standing = self.workspace.settings.schedules.get(self.name)
        if not (schedule := _SCHEDULE.validate_python(checked.schedule) if checked.schedule else standing):
            return checked
        courier = Courier(self.workspace, self.name, self.job, schedule, checked)
        if checked.result == "delivered" or checked.files:
            failures = [self.step(f"send {n}", partial(courier.send, it)) for n, it in enumerate(schedule.to)]
            if any(failures):
                reason = "\n".join(filter(None, failures))
                checked = replace(checked, result="could_not_check", reason=reason, is_fault=True)
        self.step("close", partial(self._close, schedule, checked))
        return checked

    def _check(self) -> Checked:
        settings = self.workspace.settings
        if not (schedule := in_force(self.workspace, self.name, settings)):
            return Checked("could_not_check", reason=voice("en")("schedule_edited"))
        try:
            checked = check(self.workspace, settings, self.name, schedule, self.job, self.today)
        except Exception as error:  # whatever it was, the owner must hear
            log.exception("schedule failed", schedule=self.name)
            said = str(error) if isinstance(error, StoreError) else voice("en")("schedule_fault", type(error).__name__)
            checked = Checked("could_not_check", reason=said, is_fault=True)
        return replace(checked, schedule=schedule.model_dump(mode="json", by_alias=True, exclude_none=True))

    def _close(self, schedule: ScheduleSettings, checked: Checked) -> None:
        courier, now = Courier(self.workspace, self.name, self.job, schedule, checked), datetime.now(UTC)
        sent, marks = last_sent(self.workspace), SlotMarks(self.workspace, self.name, schedule)
        if checked.result == "delivered" or (checked.result == "unchanged" and checked.standing):
            sent.put(self.name, checked.to_compare)
        elif checked.basis and (before := sent.get(self.name)):
            # Some may have got it, so a return to the earlier figures would be news to them.
            sent.put(self.name, before | {"owed": True})
        if courier.is_current():
            since = self.slot and marks.run_until()
            missed = count_slots(schedule.cron, self.workspace.zone, since, self.slot) if self.slot and since else 0
            firing = Firing(self.job, now, checked.result, checked.run_id, checked.reason, checked.rows, missed)
            note_firing(self.workspace, self.name, firing, schedule)
            courier.mark_files(now)
            courier.tell_owner(now)
        if self.slot:
            marks.note_run(self.slot)
