"""The second half of a firing. Each send is judged by the settings of its moment, however long after the check."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, partial
from pathlib import Path

import structlog

from agent.catalog.grounds import Grounds
from agent.language.wording.voice import Voice
from asktrail.clearance import restored
from asktrail.schedules.audience import hidden_from, sources_around
from asktrail.schedules.checking import Checked
from asktrail.schedules.files import replace_file, shared_files
from asktrail.schedules.status import firings
from asktrail.schedules.wording import voice
from asktrail.schedules.written import WrittenReports
from asktrail.workspace import Workspace
from audit.job_state import JobState
from audit.records import Delivery
from config.loading import SettingsError
from config.schedules import Recipient, ScheduleSettings, warning_file

REMINDER_AFTER = timedelta(hours=23)  # of the same failure; a daily schedule's owner hears each day

log = structlog.get_logger()


@dataclass(frozen=True)
class Courier:
    workspace: Workspace
    name: str
    job: str
    schedule: ScheduleSettings  # as it was checked
    checked: Checked

    def is_current(self) -> bool:
        """Whether the schedule still asks the same thing, as the same person."""
        now = self.workspace.settings.schedules.get(self.name)
        return bool(now and now.identity == self.schedule.identity)

    def send(self, recipient: Recipient) -> str:
        """Why it did not arrive, or nothing."""
        why = self._to_file(recipient) if recipient.file else self._to_slack(recipient)
        return why and self._say("schedule_unsent", recipient=recipient.name, why=why.rstrip("."))

    def mark_files(self, now: datetime) -> None:
        """Puts a warning beside each report, or takes it away."""
        for recipient in (it for it in self.schedule.to if it.file):
            path, warning = self._path(recipient), self._warning(recipient)
            try:
                if warning:
                    stamp = f"{now.astimezone(self.workspace.zone):%Y-%m-%d %H:%M %Z}"
                    replace_file(warning_file(path), f"{stamp}\n{warning}\n")
                elif not self._has_failing_writer(path):
                    warning_file(path).unlink(missing_ok=True)
            except OSError as error:
                log.warning("report not marked", schedule=self.name, why=error.strerror)

    def tell_owner(self, now: datetime) -> None:
        if not self.workspace.settings.slack:
            return
        told, owner = JobState(self.workspace.database, "warning"), Recipient(slack=self.schedule.owner)
        if not (warning := self._warning(owner)):
            told.forget(self.name)
            return
        last = told.get(self.name)
        if last and last["text"] == warning and now - datetime.fromisoformat(last["time"]) < REMINDER_AFTER:
            return
        from asktrail.slack.reports import Reports, notice

        state = Reports(self.workspace).send(
            f"{self.job}/owner", owner.name, notice(warning), None, lambda: self._warning(owner) == warning
        )
        if state == "sent":
            told.put(self.name, {"text": warning, "time": now.isoformat()})
        else:
            log.error("owner not told", schedule=self.name)

    @property
    def _say(self) -> Voice:
        return voice(self.checked.language)

    @cached_property
    def _grounds(self) -> Grounds:
        return restored(self.checked.grounds, self.checked.run_id, self.workspace)

    def _hidden_from(self, recipient: Recipient) -> list[str]:
        here = self.workspace
        return hidden_from(recipient, self.schedule.owner, self._grounds, here.settings, here.folder)

    def _objection(self, recipient: Recipient) -> str:
        now = self.workspace.settings.schedules.get(self.name)
        if not (now and now.identity == self.schedule.identity and recipient in now.to):
            return self._say("schedule_edited")
        hidden = self._hidden_from(recipient)
        return self._say("schedule_closed", self._say.join(hidden)) if hidden else ""

    def _warning(self, reader: Recipient) -> str:
        """A check's own reason may quote its sources. That of a failed send never does."""
        if self.checked.result != "could_not_check":
            return ""
        is_withheld = not self.checked.is_fault and self._hidden_from(reader)
        reason = self._say("schedule_reason_withheld") if is_withheld else self.checked.reason
        return self._say("schedule_failed", name=self.name, reason=reason)

    def _to_slack(self, recipient: Recipient) -> str:
        if not self.checked.message:  # an alert with no rows
            return ""
        from asktrail.slack.reports import Reports, Undeliverable

        to, objection = recipient.name, partial(self._objection, recipient)
        try:
            slack = Reports(self.workspace)
            slack.check(to)
        except (Undeliverable, SettingsError) as error:
            why = objection() or str(error)
            self._record(Delivery("slack", to, state="failed", detail=why))
            return why
        state = slack.send(f"{self.job}/{to}", to, self.checked.message, self.checked.run_id, lambda: not objection())
        return "" if state == "sent" else (state == "failed" and objection()) or self._say(f"schedule_slack_{state}")

    def _to_file(self, recipient: Recipient) -> str:
        path, written = self._path(recipient), WrittenReports(self.workspace.database)
        exists, is_ours = path.exists(), written.include(path)
        if self.checked.rows == 0 and not (exists and is_ours):  # there are no old rows to clear
            return ""
        why = self._objection(recipient)
        if not why and exists and not is_ours and sources_around(path, self.workspace.settings, self.workspace.folder):
            why = self._say("schedule_not_ours")
        if not why:
            text = self.checked.files[Path(recipient.name).suffix.lower()]
            try:
                written.write(path, partial(replace_file, path, text))
            except OSError as error:
                why = error.strerror or type(error).__name__
        self._record(Delivery("file", recipient.name, state="failed" if why else "sent", detail=why))
        return why

    def _has_failing_writer(self, path: Path) -> bool:
        settings = self.workspace.settings
        writers = shared_files(settings, self.workspace.folder).get(path, [])
        latest = (it for name in writers for it in firings(self.workspace, name, settings.schedules[name])[:1])
        return any(it.result == "could_not_check" for it in latest)

    def _path(self, recipient: Recipient) -> Path:
        return (self.workspace.folder / recipient.name).resolve()

    def _record(self, delivery: Delivery) -> None:
        self.workspace.trail.record(self.checked.run_id or "", delivery.event, delivery.as_json())
