"""Answers from a large folder before all of it is read.

The files that a question is about are read first. A table then enters the catalog only if it is complete: no file that
is left out could be another part of it, replace it or change its name.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from agent.catalog.profiles.siblings import grouped
from agent.catalog.unread_files import File, FileIndex, best_fitting, table_terms, terms
from connectors.deadline import Deadline
from connectors.outcomes import Gap, Outcome
from connectors.tables.model import Table
from connectors.tables.naming import table_name
from connectors.tables.source import Preview
from connectors.tables.stored.derived import Derived, wide_form
from connectors.tables.stored.workbook_set import Progress, WorkbookSet


@dataclass(frozen=True)
class StillReading(Gap):
    read: int = 0
    files: int = 0


class Backlog:
    """The sources that have many unread files, as one run works through them."""

    def __init__(
        self,
        sources: Mapping[str, WorkbookSet],
        previews: Callable[[WorkbookSet], list[Preview | None]],
        question: str,
        declared: Iterable[str],
        patience: Deadline,
        progress: Progress | None,
    ) -> None:
        """`declared` names tables without which no other can be trusted, as those under an access rule."""
        self.sources, self._previews, self._patience, self._progress = sources, previews, patience, progress
        self._terms = terms(question)
        self._files = {File(name, n): book for name, it in sources.items() for n, book in enumerate(it.workbooks)}
        first_words = {name.partition("_")[0] for name in declared}
        self._declared = {
            file for file, it in self._files.items() if table_name(it.name).partition("_")[0] in first_words
        }
        self._wanted: set[File] = set()

    @cached_property
    def _index(self) -> FileIndex:
        previews = {File(name, n): it for name, own in self.sources.items() for n, it in enumerate(self._previews(own))}
        return FileIndex(self._files, previews)

    @property
    def gaps(self) -> tuple[StillReading, ...]:
        def gap(it: WorkbookSet) -> StillReading:
            read, files = len(it.workbooks) - len(it.unread()), len(it.workbooks)
            detail = f"its files are still being read ({read:,} of {files:,} so far), so some tables are not known yet"
            return StillReading(it.source, Outcome.UNAVAILABLE, detail, read=read, files=files)

        return tuple(gap(it) for it in self.sources.values() if it.left_out())

    def load_asked_about(self) -> None:
        # What a closed table holds must not show in which other files are chosen.
        others = self._files.keys() - self._declared
        self._load(self._declared | (self._index.fitting(self._terms, others) if self._terms else set()))

    def load_wanted(self) -> bool:
        """The files that `complete_among` last found the question's tables to lack. False if none was added."""
        return self._load(self._wanted)

    def load_all(self) -> bool:
        return self._load(self._declared) | self._load(self._files)

    def carry_on(self) -> None:
        for it in (it for it in self.sources.values() if it.left_out()):
            it.load_in_background()

    def loaded(self, source: str) -> tuple[list[Table], list[Gap]] | None:
        """None until the declared tables' files are in."""
        if self._declared & self._left_out():
            return None
        workbooks = self.sources[source]
        return workbooks.loaded() if workbooks.left_out() else workbooks.load_all(self._patience)

    def complete_among(self, tables: dict[str, Table]) -> dict[str, Table]:
        """`tables` has the wholes and long forms too."""
        if not (left_out := self._left_out()):
            self._wanted = set()
            return tables
        asked = best_fitting(self._terms, {name: table_terms(it) for name, it in tables.items()})
        wanted, incomplete = set[File](), set[str]()
        for family in grouped(tables.values(), lambda it: _family(it, tables)):
            if lacking := {file for it in family for file in self._index.bearing_on(it)} & left_out:
                incomplete.update(it.name for it in family)
                if any(it.name in asked or it.source not in self.sources for it in family):
                    wanted |= lacking
        self._wanted = wanted
        return {name: it for name, it in tables.items() if name not in incomplete}

    def _left_out(self) -> set[File]:
        return {File(name, place) for name, it in self.sources.items() for place in it.left_out()}

    def _load(self, files: Iterable[File]) -> bool:
        before = self._left_out()
        for name, it in self.sources.items():
            if places := [place for source, place in sorted(before.intersection(files)) if source == name]:
                it.load(places, self._patience, self._progress)
        return self._left_out() != before


def _family(table: Table, tables: Mapping[str, Table]) -> str:
    """The same for a whole, its parts, their versions and long forms, and for wholes that would like one name."""
    if name := wide_form(table) or table.successor:
        return _family(tables[name], tables)
    return table.name.rstrip("0123456789").removesuffix("_") if isinstance(table, Derived) else table.name
