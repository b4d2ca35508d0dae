"""One firing of a schedule: check, then send the result, or tell the owner why there is none."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import structlog

from asktrail.schedules.audience import sources_around
from asktrail.schedules.checking import Checked, check, last_sent
from asktrail.schedules.files import replace_file
from asktrail.schedules.status import Firing, note_firing
from asktrail.schedules.wording import voice
from asktrail.workspace import Workspace
from audit.database import StoreError
from audit.job_state import JobState
from audit.records import Delivery
from config.schedules import Recipient, ScheduleSettings, warning_file

if TYPE_CHECKING:
    from asktrail.slack.reports import Reports

REMINDER_AFTER = timedelta(hours=23)  # of the same failure; a daily schedule's owner hears each day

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

    def fire(self) -> Checked:
        checked = Checked(**self.step("check", lambda: self._check().as_json()))
        if checked.result == "delivered":
            sends = enumerate(self._schedule.to)
            failures = [self.step(f"send {n}", partial(self._send, it, checked)) for n, it in sends]
            if any(failures):
                reason = "\n".join(filter(None, failures))
                checked = replace(checked, result="could_not_check", reason=reason, is_fault=True)
        self.step("close", partial(self._close, checked))
        return checked

    @property
    def _schedule(self) -> ScheduleSettings:
        return self.workspace.settings.schedules[self.name]

    @cached_property
    def _slack(self) -> "Reports":
        from asktrail.slack.reports import Reports

        return Reports(self.workspace)

    def _check(self) -> Checked:
        try:
            return check(self.workspace, self.name, self.job, self.today)
        except Exception as error:  # whatever it was, the owner must hear
            log.exception("schedule failed", schedule=self.name)
            said = str(error) if isinstance(error, StoreError) else voice("en")("schedule_fault", type(error).__name__)
            return Checked("could_not_check", reason=said, is_fault=True)

    def _send(self, recipient: Recipient, checked: Checked) -> str:
        """Why it did not arrive, or nothing."""
        why = self._to_file(recipient.name, checked) if recipient.file else self._to_slack(recipient.name, checked)
        return why and voice(checked.language)("schedule_unsent", recipient=recipient.name, why=why.rstrip("."))

    def _to_slack(self, to: str, checked: Checked) -> str:
        from asktrail.slack.reports import Undeliverable

        try:
            self._slack.check(to)
        except Undeliverable as error:
            self._record(checked, Delivery("slack", to, state="failed", detail=str(error)))
            return str(error)
        state = self._slack.send(f"{self.job}/{to}", to, checked.message or {}, checked.run_id)
        return "" if state == "sent" else voice(checked.language)(f"schedule_slack_{state}")

    def _to_file(self, to: str, checked: Checked) -> str:
        path, why = (self.workspace.folder / to).resolve(), ""
        written = JobState(self.workspace.database, "report")
        if (
            path.exists()
            and sources_around(path, self.workspace.settings, self.workspace.folder)
            and written.get(str(path)) is None
        ):
            why = voice(checked.language)("schedule_not_ours")
        else:
            written.put(str(path), {})
            try:
                replace_file(path, checked.files[path.suffix.lower()])
            except OSError as error:
                why = error.strerror or type(error).__name__
        self._record(checked, Delivery("file", to, state="failed" if why else "sent", detail=why))
        return why

    def _record(self, checked: Checked, delivery: Delivery) -> None:
        self.workspace.trail.record(checked.run_id or "", delivery.event, delivery.as_json())

    def _close(self, checked: Checked) -> None:
        failed, now = checked.result == "could_not_check", datetime.now(UTC)
        if checked.result == "delivered":
            last_sent(self.workspace).put(self.name, {"basis": checked.basis, "findings": checked.findings})
        elif checked.basis and (before := last_sent(self.workspace).get(self.name)):
            # Some may have got it, so a return to the earlier figures would be news to them.
            last_sent(self.workspace).put(self.name, before | {"owed": True})
        note_firing(self.workspace, self.name, Firing(self.job, now, checked.result, checked.run_id, checked.reason))
        warning = voice(checked.language)("schedule_failed", name=self.name, reason=checked.reason) if failed else ""
        self._mark_files(warning and f"{now.astimezone(self.workspace.zone):%Y-%m-%d %H:%M %Z}\n{warning}\n")
        self._tell_owner(warning, now)

    def _mark_files(self, warning: str) -> None:
        for path in map(warning_file, self._schedule.files(self.workspace.folder)):
            try:
                replace_file(path, warning) if warning else path.unlink(missing_ok=True)
            except OSError as error:
                log.warning("report not marked", schedule=self.name, why=error.strerror)

    def _tell_owner(self, warning: str, now: datetime) -> None:
        if not self.workspace.settings.slack:
            return
        told = JobState(self.workspace.database, "warning")
        if not warning:
            told.forget(self.name)
            return
        last = told.get(self.name)
        if last and last["text"] == warning and now - datetime.fromisoformat(last["time"]) < REMINDER_AFTER:
            return
        from asktrail.slack.reports import notice

        if self._slack.send(f"{self.job}/owner", self._schedule.owner, notice(warning), None) == "sent":
            told.put(self.name, {"text": warning, "time": now.isoformat()})
        else:
            log.error("owner not told", schedule=self.name)
