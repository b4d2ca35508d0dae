"""The first half of a firing: run the question or query, and decide whether there is anything to send."""

import hashlib
from dataclasses import asdict, dataclass, field, replace
from datetime import date, datetime
from pathlib import PurePath
from typing import Any

from pydantic import TypeAdapter

from agent.answer.answer import Answer
from agent.catalog.withheld import are_rows
from agent.language.lexicon import Language
from agent.results import Rows
from agent.run import StopReason
from asktrail.clearance import closed_to, restored, saved
from asktrail.request import Request
from asktrail.schedules.audience import kept_from
from asktrail.schedules.checks.changes import changes
from asktrail.schedules.checks.findings import Finding, doubts_of, findings_of, is_ranked, steps_used
from asktrail.schedules.checks.last_run import last_sent, remember
from asktrail.schedules.checks.running import Ran, run_schedule
from asktrail.schedules.checks.thresholds import Standing, Threshold, Unreadable, read, watch
from asktrail.schedules.checks.upgrade import in_common, is_old
from asktrail.schedules.delivery.files import Report
from asktrail.schedules.status import Result
from asktrail.schedules.subscription import Subscription, title_of
from asktrail.schedules.wording import voice
from asktrail.workspace import Workspace
from config.schedules import ScheduleSettings
from config.settings import Settings
from connectors.outcomes import Kind, Outcome

_FINDINGS = TypeAdapter(list[Finding])


@dataclass(frozen=True)
class Checked:
    """Kept as JSON between the steps of a job, so that a resumed job sends what was found the first time."""

    result: Result
    answer: dict[str, Any] | None = None
    language: Language = "en"
    reason: str = ""
    is_fault: bool = False  # it failed to run or to deliver, as against finding that it can't confirm
    basis: str = ""  # findings are compared only with those of the same basis
    findings: list[Any] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)  # by suffix
    message: dict[str, Any] | None = None  # for Slack
    rows: int | None = None  # that an alert found
    # A job that an earlier release began has none of these.
    grounds: dict[str, Any] | None = None  # the sources behind all of the above
    schedule: dict[str, Any] | None = None  # as it stood
    changes: list[str] = field(default_factory=list)
    standing: dict[str, Any] | None = None  # of a threshold

    @property
    def run_id(self) -> str | None:
        return self.answer["run_id"] if self.answer else None

    @property
    def to_compare(self) -> dict[str, Any]:
        return {"basis": self.basis, "findings": self.findings, "grounds": self.grounds, "standing": self.standing}

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def check(
    workspace: Workspace, settings: Settings, name: str, schedule: ScheduleSettings, job: str, today: date | None
) -> Checked:
    kept = kept_from(schedule, settings, workspace.folder)
    only = frozenset(settings.sources.keys() - kept.keys()) if kept else None
    only = schedule.only if isinstance(schedule, Subscription) else only  # which goes to its owner alone
    request = Request(schedule.asks, "schedule", schedule.owner, None, today, only=only, job=job)
    request = replace(request, personal=isinstance(schedule, Subscription))  # any other may go to anyone
    ran = run_schedule(workspace, settings, name, schedule, request)
    answer = ran.answer
    checked = Checked("unchanged", answer.as_json(), answer.language, grounds=saved(answer.grounds))
    if reason := objection(ran, schedule, kept):
        return replace(checked, result="could_not_check", reason=reason)
    remember(workspace, name, ran.memory)

    # Earlier figures may be shown only to those who could have them then and still may, and for the same question.
    basis, findings, before = _basis(schedule, answer), findings_of(answer), last_sent(workspace).get(name) or {}
    earlier = restored(before.get("grounds"), None, workspace)
    is_comparable = (
        schedule.when == "changed" and before.get("basis") == basis and not closed_to(schedule.owner, earlier, settings)
    )
    if threshold := _threshold(schedule):
        standing, changed = watch(threshold, answer, Standing(**before["standing"]) if is_comparable else Standing())
        checked = replace(checked, basis=basis, standing=asdict(standing))
        is_news = bool(changed)
    else:
        changed = _changes(before["findings"], findings, answer) if is_comparable else []
        is_news = not is_comparable or bool(changed or before.get("owed"))
    if not is_news:
        return checked
    title, now = title_of(name, schedule), datetime.now(workspace.zone)
    report = Report(title, now, request.question, answer, changed, bool(schedule.sql))
    rows = sum(it.total for it in report.tables) if schedule.when == "rows" else None
    checked = replace(checked, rows=rows, files={suffix: report.as_text(suffix) for suffix in _suffixes(schedule)})
    if rows == 0:
        return checked
    return replace(
        checked,
        result="delivered",
        basis=basis,
        grounds=saved((earlier if changed else {}) | answer.grounds),
        findings=_FINDINGS.dump_python(findings) if schedule.when == "changed" and not threshold else [],
        changes=changed,
        message=_message(workspace, report, schedule) if any(it.slack for it in schedule.to) else None,
    )


def baseline(schedule: ScheduleSettings, answer: Answer) -> dict[str, Any]:
    """What a delivery of this answer would leave for the next check to compare with."""
    checked = Checked("delivered", basis=_basis(schedule, answer), grounds=saved(answer.grounds))
    if threshold := _threshold(schedule):
        return replace(checked, standing=asdict(watch(threshold, answer, Standing())[0])).to_compare
    findings = findings_of(answer) if schedule.when == "changed" else []
    return replace(checked, findings=_FINDINGS.dump_python(findings)).to_compare


def objection(ran: Ran, schedule: ScheduleSettings, kept: dict[str, str]) -> str:
    """Why the answer can't be relied on, or nothing."""
    answer, say = ran.answer, voice(ran.answer.language)
    if ran.hollow:
        return "\n".join(ran.hollow)
    if not _is_whole(answer):
        return _reason(answer, kept)
    if threshold := _threshold(schedule):
        try:
            read(threshold, answer)
        except Unreadable as why:
            return str(why)
    elif (cut := _cut_list(answer)) and (schedule.when == "changed" or ".csv" in _suffixes(schedule)):
        kind = "subscription" if isinstance(schedule, Subscription) else "schedule"
        return say(f"{kind}_cut", shown=len(cut.rows), total=f"{cut.total:,}")
    has_rows = any(it.rows for step in answer.steps if isinstance(it := step.result.data, Rows))
    if schedule.when == "rows" and not has_rows and (doubts := doubts_of(answer)):
        return "\n".join([say("schedule_doubted"), *doubts])
    return ""


def _basis(schedule: ScheduleSettings, answer: Answer) -> str:
    what = schedule.model_dump_json(
        include={"question": True, "sql": True, "owner": True, "when": True, "to": {"__all__": _placed(schedule)}}
    )
    taught = sorted(it.digest for it in answer.memories)  # a new definition is no change in the figures
    return hashlib.sha256(ascii([what, list(answer.open_sources), *taught]).encode()).hexdigest()[:16]


def _placed(schedule: ScheduleSettings) -> set[str]:
    """An earlier release knew only the first two, and its findings must still have the same basis."""
    return {"file", "slack", *(it.via for it in schedule.to)}


def _threshold(schedule: ScheduleSettings) -> Threshold | None:
    return schedule.threshold if isinstance(schedule, Subscription) else None


def _suffixes(schedule: ScheduleSettings) -> set[str]:
    return {PurePath(it.file).suffix.lower() for it in schedule.to if it.file}


def _changes(kept: list[dict[str, Any]], now: list[Finding], answer: Answer) -> list[str]:
    before = _FINDINGS.validate_python(kept)
    if is_old(kept):
        before, now = in_common(before, answer)
    return changes(before, now, voice(answer.language))


def _is_whole(answer: Answer) -> bool:
    """That no project or document exists is a finding. A missing table, column or period means a broken schedule."""
    if answer.status == "answered":
        return True
    missing = [step.result.missing for step in answer.steps if step.result.missing]
    return (
        answer.status == "partial"
        and answer.stop_reason is StopReason.FINAL_ANSWER
        and not answer.left_open
        and all(it.kind is not Kind.TABLES for it in missing)
        and all(are_rows(gap) or (gap.outcome is Outcome.NOT_FOUND and not gap.may_be_hidden) for gap in answer.gaps)
    )


def _cut_list(answer: Answer) -> Rows | None:
    """Rows of which the planner was given only the first."""
    lists = (step.result.data for step in steps_used(answer) if not is_ranked(step))
    return next((it for it in lists if isinstance(it, Rows) and it.truncated), None)


def _reason(answer: Answer, kept: dict[str, str]) -> str:
    say = voice(answer.language)
    denied = dict.fromkeys(gap.source for gap in answer.gaps if gap.outcome is Outcome.PERMISSION_DENIED)
    if any(step.result.outcome is Outcome.INVALID_REQUEST for step in answer.steps):
        denied |= dict.fromkeys(kept)  # a query can't tell a table that was left out from one that isn't there
    narrowed = [say("schedule_kept", source=source, recipient=kept[source]) for source in denied if source in kept]
    asking = [say("schedule_asks", answer.asking)] if answer.status == "needs_input" else []
    return "\n".join([*narrowed, *answer.shortfalls, *asking])


def _message(workspace: Workspace, report: Report, schedule: ScheduleSettings) -> dict[str, Any]:
    from asktrail.slack.sending.reports import compose

    id = schedule.id if isinstance(schedule, Subscription) else None
    return compose(workspace, report.answer, report.name, report.changes, report.whole, id)
