"""What an answer found, as the words of a ticket."""

from dataclasses import dataclass

from agent.answer.answer import laid_out
from agent.language.wording.voice import Voice
from asktrail.review.story import Story
from audit.trail.records import Part, Shown
from config.settings import Settings
from connectors.text import mentions

TITLE_CHARS, TEXT_CHARS, TABLE_ROWS = 150, 1_800, 8


@dataclass(frozen=True)
class Findings:
    """Of one answer, or of a finding and the answer after it which says that nobody is on it. Each has its stop."""

    stories: tuple[Story, ...]

    @property
    def run_id(self) -> str:
        return self.stories[0].run_id

    @property
    def sources(self) -> set[str]:
        return {name for it in self.stories for name in it.sources}

    @property
    def subjects(self) -> list[str]:
        """What was looked for in the trackers; else what the first figure is of."""
        steps = [step for it in self.stories for step in it.steps.values()]
        sought = [it.call.arguments.get("about") for it in steps if it.call.tool == "get_project_status"]
        if topics := [it for it in sought if isinstance(it, str) and it]:
            return list(dict.fromkeys(topics))
        first = self.stories[0]
        for piece in (it for part in self._parts for it in part.pieces if it.step in first.steps and it.column):
            seen = first.steps[piece.step].seen.result
            if piece.value is None and seen.columns:
                return [piece.text]
            if values := [it[0] for it in seen.filters.values() if len(it) == 1]:
                return values
        return []

    def title(self, say: Voice) -> str:
        """The opening line, unless that is about something wider than the subject."""
        question, subjects = self.stories[0].asked.question, self.subjects
        line = next((_line(it).rstrip(".。:：") for it in self._parts if not (it.basis or it.show)), question)
        if subjects and not any(mentions(line, it) for it in subjects):
            line = say("title", subject=say.join(subjects), question=question)
        return line if len(line) <= TITLE_CHARS else f"{line[: TITLE_CHARS - 1].rsplit(' ', 1)[0]}…"

    def text(self, settings: Settings, say: Voice) -> str:
        """Whole lines, so that no figure is cut. What limits the findings is kept before the rest of them."""
        stops = [it.stop for it in self.stories if it.stop]
        # A remark on a memory is for the asker, and may speak of data that is closed to the ticket's readers.
        notes = (line for it in stops for line in (*it.remarks, *it.shortfalls) if line not in it.on_memories)
        limits = [line[:300] for line in notes][:4]
        room, kept = TEXT_CHARS - sum(map(len, limits)), []
        blocks = [it for stop in stops for it in laid_out(stop.parts, stop.results) if not it[0].reading]
        for line in (it for part, shown in blocks for it in (_line(part), *_rows(shown))):
            if (room := room - len(line) - 1) < 0:
                kept.append(say("more"))
                break
            kept.append(line)
        site = settings.server.public_url
        link = f"\n{site.rstrip('/')}/answers/{self.run_id}" if site else ""
        origin = say("origin", question=self.stories[0].asked.question[:300], run=self.run_id)
        return "\n".join([*kept, *limits]) + f"\n\n{origin}{link}"

    @property
    def _parts(self) -> list[Part]:
        """Not a model's readings, which nothing has checked."""
        return [it for it in self.stories[0].stop.parts if not it.reading] if self.stories[0].stop else []


def _line(part: Part) -> str:
    """Without the markers of steps, which mean nothing outside the answer."""
    text = ""
    for it in part.pieces:
        text = text.rstrip() if it.step and it.text == f"[{it.step}]" else text + it.text
    return text.strip()


def _rows(shown: Shown | None) -> list[str]:
    if not shown:
        return []
    rows = [" · ".join(it) for it in (shown.headers, *shown.cells[:TABLE_ROWS])]
    return [*rows, "…"] if shown.more or len(shown.cells) > TABLE_ROWS else rows
