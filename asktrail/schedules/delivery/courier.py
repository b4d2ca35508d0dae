"""The second half of a firing. Each send is judged by the settings of its moment, however long after the check."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, partial
from pathlib import Path

import structlog
from pydantic import TypeAdapter

from agent.catalog.grounds import Grounds
from agent.language.wording.voice import Voice
from asktrail.clearance import restored
from asktrail.schedules.audience import hidden_from, sources_around
from asktrail.schedules.checks.checking import Checked
from asktrail.schedules.delivery.files import replace_file, shared_files
from asktrail.schedules.delivery.inbox_items import Note, leave
from asktrail.schedules.delivery.mailing import Mailer, NotMailed
from asktrail.schedules.delivery.written import WrittenReports
from asktrail.schedules.roster import in_force
from asktrail.schedules.status import firings
from asktrail.schedules.subscription import Subscription, title_of
from asktrail.schedules.wording import voice
from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from audit.store.database import StoreError
from audit.trail.records import Delivery, Stopped
from config.loading import SettingsError
from config.schedules import Recipient, ScheduleSettings, warning_file

REMINDER_AFTER = timedelta(hours=23)  # of the same failure; a daily schedule's owner hears each day
_STOP = TypeAdapter(Stopped)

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
        now = in_force(self.workspace, self.name)
        return bool(now and now.identity == self.schedule.identity)

    def send(self, recipient: Recipient) -> str:
        """Why it did not arrive, or nothing."""
        if self.checked.rows == 0 and not recipient.file:  # an alert with no rows only clears its files
            return ""
        ways: dict[str, Callable[[Recipient], str]] = {
            "file": self._to_file,
            "slack": self._to_slack,
            "email": self._to_email,
            "inbox": self._to_inbox,
        }
        try:
            why = ways[recipient.via](recipient)
        except StoreError:  # the job waits for it
            raise
        except Exception as error:  # whatever it was, the owner must hear
            log.exception("send failed", schedule=self.name, via=recipient.via)
            why = self._say("schedule_fault", type(error).__name__)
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
        told = JobState(self.workspace.database, "warning")
        for place in self._owners_places():
            key = self.name if place.slack else f"{self.name} {place.via}"
            last, warning = told.get(key), self._warning(place)
            if not warning:
                if last:
                    told.forget(key)
            elif last and last["text"] == warning and now - datetime.fromisoformat(last["time"]) < REMINDER_AFTER:
                continue
            elif self._warn(place, warning):
                told.put(key, {"text": warning, "time": now.isoformat()})
            else:
                log.error("owner not told", schedule=self.name, via=place.via)

    def _owners_places(self) -> list[Recipient]:
        """The inbox is among them wherever it is used, since it works when Slack or email does not."""
        it, inbox = self.schedule, Recipient(inbox=True)
        if isinstance(it, Subscription):
            return list(dict.fromkeys([*it.to, inbox]))
        own = [place for place in it.to if place.email or place.inbox]
        in_slack = [Recipient(slack=it.owner)] if self.workspace.settings.slack else []
        return list(dict.fromkeys([*in_slack, *own, *[inbox] * bool(own)]))

    def _warn(self, place: Recipient, warning: str) -> bool:
        key = f"{self.job}/owner"

        def holds() -> bool:
            return self._warning(place) == warning

        if place.inbox:
            grounds = None if self.checked.is_fault or self._hidden_from(place) else self.checked.grounds
            note = Note(self._title, True, [warning], self.checked.run_id, grounds)
            leave(self.workspace, self.schedule.owner, key, note)
            return True
        if place.email:
            try:
                self._mail(key, [warning], None, lambda: "" if holds() else self._say("schedule_reason_withheld"))
            except NotMailed:
                return False
            return True
        if not self.workspace.settings.slack:
            return False
        from asktrail.slack.sending.reports import Reports, notice

        return Reports(self.workspace).send(key, place.name, notice(warning), None, holds) == "sent"

    @property
    def _title(self) -> str:
        return title_of(self.name, self.schedule)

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
        now = in_force(self.workspace, self.name)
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
        if isinstance(self.schedule, Subscription):
            return self._say("subscription_failed", id=self.schedule.id, title=self._title, reason=reason)
        return self._say("schedule_failed", name=self.name, reason=reason)

    def _to_slack(self, recipient: Recipient) -> str:
        if not self.checked.message:
            return ""
        from asktrail.slack.sending.reports import Reports, Undeliverable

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

    def _to_email(self, recipient: Recipient) -> str:
        stop = _STOP.validate_python(self.checked.answer)
        try:
            state = self._mail(f"{self.job}/email", self.checked.changes, stop, partial(self._objection, recipient))
        except NotMailed as why:
            self._record(Delivery("email", recipient.name, state="failed", detail=str(why)))
            return str(why)
        self._record(Delivery("email", recipient.name, state=state))
        # Counted as a failure, it would be mailed again at every check.
        return "" if state == "sent" else self._to_inbox(recipient, self._say("schedule_mail_unknown"))

    def _mail(self, key: str, news: list[str], stop: Stopped | None, objection: Callable[[], str]) -> str:
        from asktrail.schedules.delivery.letters import letter

        settings, it = self.workspace.settings, self.schedule
        if not settings.email:
            raise NotMailed(self._say("schedule_no_email"))
        about = [self._say("mail_subscription", it.id), it.in_words(self._say)] if isinstance(it, Subscription) else []
        message = letter(self._say, self._title, news, stop, about, settings.server.public_url)
        return Mailer(settings.email, self.workspace.database).send(key, it.owner, message, objection)

    def _to_inbox(self, recipient: Recipient, *remarks: str) -> str:
        checked, owner = self.checked, self.schedule.owner
        if not (why := self._objection(recipient)):
            note = Note(self._title, False, [*remarks, *checked.changes], checked.run_id, checked.grounds)
            leave(self.workspace, owner, self.job, note)
        self._record(Delivery("inbox", owner, state="failed" if why else "sent", detail=why))
        return why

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
