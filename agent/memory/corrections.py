"""Turns a correction into the question that it amounts to. It holds for its thread, and nothing is kept."""

from collections.abc import Callable
from dataclasses import replace

from agent.catalog.catalog import Catalog
from agent.catalog.linker import Span
from agent.catalog.profiles.naming import called, spaced
from agent.language.lexicon import language_of
from agent.language.tokens import key, tidy
from agent.language.wording.voice import Voice
from agent.memory.index import MemoryIndex
from agent.memory.lessons import Lesson, lesson_in
from agent.memory.mentions import mentions_in
from audit.state.memories import Memory
from connectors.text import stems


class Corrections:
    """Give it a thread's messages in order."""

    def __init__(self, link: Callable[[str], list[Span]], catalog: Callable[[], Catalog]) -> None:
        self._link, self._catalog = link, catalog
        self._last = ""
        self._definitions: dict[tuple[str, ...], Memory] = {}
        self.dates: list[Memory] = []  # the latest first

    def read(self, message: str) -> str:
        lesson = lesson_in(message)
        if lesson and lesson.form != "unclear" and (lesson.question or (lesson.corrects and self._last)):
            message = self._corrected(lesson, Voice(language_of(message) or "en", __package__)) or message
        self._last = message
        return self._with_definitions(message)

    def _corrected(self, lesson: Lesson, say: Voice) -> str:
        """Empty if the planner had better read the message as it is."""
        if lesson.form == "date":
            found = dates_named(lesson, self._link, self._catalog())
            self.dates[:0] = [] if lesson.keeps else found
            return lesson.question or (self._last if found else "")
        if lesson.form == "other" and (swapped := _swapped(self._last, lesson)):
            return swapped
        if lesson.form not in ("definition", "preference"):
            return lesson.question or (say("follow_up", lesson.meaning) if lesson.form == "other" else "")
        definition = Memory("name", lesson.words, lesson.meaning, scope="shared")
        if not (lesson.question or any(MemoryIndex([definition]).places(tidy(self._last), None))):
            return ""
        if not (lesson.keeps and lesson.question):  # that one has just been kept, in its typed form
            self._definitions[key(lesson.words)] = definition
        return lesson.question or self._last

    def _with_definitions(self, message: str) -> str:
        if not self._definitions:
            return message
        text, read, done = tidy(message), "", 0
        # "Sales means net sales" must leave "net sales" as it is.
        meanings = (replace(it, words=it.meaning) for it in self._definitions.values())
        for start, end, found in MemoryIndex([*meanings, *self._definitions.values()]).places(text, None):
            if start >= done:
                read, done = f"{read}{text[done:start]}{found[-1].meaning}", end
        return read + text[done:]


def _swapped(question: str, lesson: Lesson) -> str:
    """Empty unless the question holds the words that were not meant."""
    text, unmeant = tidy(question), [Memory("name", lesson.words, "", scope="shared")] if lesson.words else []
    place = next(iter(MemoryIndex(unmeant).places(text, None)), None)
    return f"{text[: place.start]}{lesson.meaning}{text[place.end :]}" if place else ""


def dates_named(lesson: Lesson, link: Callable[[str], list[Span]], catalog: Catalog) -> list[Memory]:
    """One for each date column that the lesson could mean. "Ship date" names a column called ShippedDate."""
    tables = {it.name for span in link(lesson.words) for it in span.linked("table") if not it.partial}
    wanted = stems(lesson.meaning)
    spans = [it for it in link(lesson.meaning) if it.links or not it.roles]
    linked = {(it.table, it.name) for it in spans[0].links} if len(spans) == 1 else set()
    return [
        Memory(
            "date",
            spaced(table.name),
            spaced(column.name),
            tuple(mentions_in(table, column.name)),
            {"table": table.name, "column": column.name},
        )
        for table in catalog.tables.values()
        if table.name in tables or not lesson.words
        for column in table.columns
        if column.is_date and ((table.name, column.name) in linked or wanted in map(stems, called(column)))
    ]
