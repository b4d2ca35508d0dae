"""An answer's whole results as a file, for someone who may have them. Each export is on the trail."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from agent.language.lexicon import Language, language_of
from agent.language.wording.voice import Voice, sentence
from asktrail.clearance import Withheld, cleared
from asktrail.exports.about import about
from asktrail.exports.as_csv import as_csv, csv_notes
from asktrail.exports.rerun import Exporter, Rerun
from asktrail.exports.sheet import CantExport as CantExport
from asktrail.exports.sheet import Format, Sheet
from asktrail.exports.tables import exported_steps, rows_in, sheets_of
from asktrail.review.story import Step, Story
from asktrail.workspace import Workspace
from audit.trail.records import Delivery
from config.access import Asker

MAX_TEXT = 2_000  # the sandbox cuts longer text, and marks the place
NAME_CHARS = 48
MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


class Changed(CantExport):
    """The whole result no longer agrees with the answer."""


@dataclass(frozen=True)
class Export:
    name: str
    content: bytes
    media_type: str
    notes: tuple[str, ...]  # to show with the file
    rows: int


def export(
    workspace: Workspace,
    run_id: str,
    person: Asker,
    format: Format,
    *,
    via: str,
    in_channel: bool = False,
    proxy_groups: tuple[str, ...] = (),
    even_changed: bool = True,
) -> Export:
    """Rows come from the trail where it has them all, so that they are the answer's own."""
    delivery = Delivery("export", person.email, in_channel, "sent", format, front_door=via)
    story = cleared_for(delivery, workspace, run_id, person)
    say = voice_of(story)
    if not (steps := exported_steps(story)):
        raise CantExport(say, "nothing")
    try:
        again = Rerun.of(steps, story, workspace, Exporter(person, proxy_groups, in_channel), say)
    except CantExport:
        record(replace(delivery, state="failed"), workspace, run_id)
        raise
    change = "changed" if person.email == story.asked.asker else "changed_or_wider"
    if again.changed and not even_changed:
        raise Changed(say, change)

    warnings = [say(change)] * bool(again.changed)
    sheets = _numbered([it for step in steps for it in _noted_sheets(step, again, story, say)])
    now, rows = datetime.now(workspace.zone), sum(len(it.rows) for it in sheets)
    notes = [*warnings, *(note for it in sheets for note in it.notes)]
    if format == "csv":
        content, notes = as_csv(sheets), notes + csv_notes(sheets, say)
    else:
        from asktrail.exports.as_xlsx import as_xlsx

        content = as_xlsx(sheets, about(story, sheets, warnings, person, now, say), say, warns=bool(warnings))
    record(replace(delivery, rows=rows, rerun=again.run_id, differs=bool(again.changed)), workspace, run_id)
    return Export(file_name(story, now, format), content, MEDIA_TYPES[format], tuple(dict.fromkeys(notes)), rows)


def cleared_for(delivery: Delivery, workspace: Workspace, run_id: str, person: Asker) -> Story:
    """A refusal goes on the trail."""
    try:
        return cleared(workspace, run_id, person, in_channel=delivery.public)
    except Withheld as withheld:
        if withheld.reason == "closed":
            record(replace(delivery, state="failed", denied=True), workspace, run_id)
        raise


def record(delivery: Delivery, workspace: Workspace, run_id: str) -> None:
    workspace.trail.record(run_id, delivery.event, delivery.as_json())


def language_of_answer(story: Story) -> Language:
    """A short follow-up may be in no language, and was then answered in that of its conversation."""
    return language_of(story.asked.question) or language_of(story.stop.text if story.stop else "") or "en"


def voice_of(story: Story) -> Voice:
    return Voice(language_of_answer(story), "asktrail.exports")


def file_name(story: Story, now: datetime, suffix: str) -> str:
    words = "-".join(re.findall(r"[^\W_]+", story.asked.question.lower()))
    start = words if len(words) <= NAME_CHARS else words[:NAME_CHARS].rsplit("-", 1)[0]
    return f"{start or 'asktrail'}-{now:%Y-%m-%d}.{suffix}"


def _numbered(sheets: Sequence[Sheet]) -> list[Sheet]:
    names = [it.name for it in sheets]
    return [
        replace(it, name=f"{it.name} {names[: n + 1].count(it.name)}") if names.count(it.name) > 1 else it
        for n, it in enumerate(sheets)
    ]


def _noted_sheets(step: Step, again: Rerun, story: Story, say: Voice) -> list[Sheet]:
    seen = again.seen.get(step.n, step.seen)
    now, then = seen.result, step.seen.result
    has_cut_text = any(isinstance(it, str) and len(it) > MAX_TEXT for row in rows_in(now) for it in row)
    notes = [say("cut_text", f"{MAX_TEXT:,}")] * has_cut_text
    notes += [sentence(say("filtered", it)) for it in now.only_the_askers_rows_of]
    if step.n in again.seen:
        notes += map(sentence, [*now.warnings, *now.notes]) if step.n in again.changed else [say("run_again")]
        notes += [say("incomplete", f"{now.total or now.total_rows:,}")] * now.truncated
        notes += [say("unchecked", it.source) for it in now.could_not_check if it not in then.could_not_check]
    return [replace(it, notes=[*it.notes, *notes]) for it in sheets_of(step, seen, story, say)]
