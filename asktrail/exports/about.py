"""The sheet that says where an export came from: the question, the time, and each table's query and sources."""

from collections.abc import Sequence
from datetime import datetime

from agent.language.wording.voice import Voice
from asktrail.exports.sheet import Sheet
from asktrail.review.story import Story
from audit.trail.records import Cited
from config.access import Asker

Entry = tuple[str, str | int | datetime]
Section = list[Entry]


def about(
    story: Story, sheets: Sequence[Sheet], warnings: Sequence[str], person: Asker, now: datetime, say: Voice
) -> list[Section]:
    """A section on the answer, and then one for each sheet. Times are in the zone of `now`."""
    stop = story.stop
    assert stop

    def source(it: Cited) -> str:
        read = say("retrieved", f"{it.retrieved_at.astimezone(now.tzinfo):%Y-%m-%d %H:%M}") if it.retrieved_at else ""
        return say.join([f"{it.source}: {it.location}", read])

    def section(*entries: Entry) -> Section:
        return [(say(f"about_{name}"), value) for name, value in entries if value != ""]

    said = [it.text for it in stop.parts if not it.show] if stop.has_parts else [stop.text]
    answer = section(
        ("question", story.asked.question),
        *(("warning", it) for it in warnings),
        ("answer", "\n".join(said)),
        *(("note", it) for it in stop.remarks),
        *(("shortfall", it) for it in stop.shortfalls),
        ("asked_by", story.asked.asker),
        ("asked_at", story.time.astimezone(now.tzinfo)),
        ("exported_by", person.email),
        ("exported_at", now),
        ("zone", str(now.tzinfo)),
        ("run", story.run_id),
    )
    tables = [
        section(
            ("sheet", it.name),
            ("meaning", it.meaning),
            ("rows", len(it.rows)),
            *(("source", source(cited)) for cited in it.sources),
            ("sql", it.sql),
            *(("note", note) for note in it.notes),
        )
        for it in sheets
    ]
    return [answer, *tables]
