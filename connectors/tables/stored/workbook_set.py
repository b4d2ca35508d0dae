"""Reads one source's workbooks in any order, several at a time. Tables are named as if it went from first to last."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from connectors.background import start
from connectors.caches.folder import CacheFolder
from connectors.deadline import Deadline
from connectors.outcomes import Gap, Outcome, SourceError
from connectors.processes.isolation import CORES
from connectors.tables.model import Table
from connectors.tables.naming import free_name, leading_names, table_name
from connectors.tables.source import Workbook

MANY = 40  # workbooks; up to this many are read one after another, and a question waits for them all
LARGE_BYTES = 5_000_000  # such files take much memory, so they are read last and one at a time
BACKGROUND_SECONDS = 86_400
PROGRESS_SECONDS = 0.2

Progress = Callable[[int, int], None]


class Entry(NamedTuple):
    """A workbook's place in the cache."""

    name: str
    load: Callable[[Deadline], list[Table]]  # reads the file unless it is kept; may raise SourceError


_reading_large = threading.Lock()
_in_background: dict[tuple[Path, str], Deadline] = {}


class WorkbookSet:
    """Workbooks are known by their places in the source's list. Safe to share between threads."""

    def __init__(
        self, source: str, workbooks: list[Workbook], folder: CacheFolder, entry: Callable[[Workbook, set[str]], Entry]
    ) -> None:
        """`entry` is also given the names that belong to other workbooks."""
        self.source, self.workbooks = source, workbooks
        self._folder, self._new_entry = folder, entry
        self._stems = [table_name(it.name) for it in workbooks]
        self._named: dict[str, list[int]] = {}  # by stem
        self._under: dict[str, set[str]] = {}  # stems, by each of their leading parts
        for place, stem in enumerate(self._stems):
            self._named.setdefault(stem, []).append(place)
            for leading in leading_names(stem):
                self._under.setdefault(leading, set()).add(stem)
        self._entries: dict[int, Entry] = {}
        self._loaded: dict[int, list[Table] | Gap] = {}

    def load_all(self, deadline: Deadline, progress: Progress | None = None) -> tuple[list[Table], list[Gap]]:
        """A workbook that there was no time for is a gap."""
        if len(self.workbooks) > MANY:
            self.load(self.left_out(), deadline, progress)
        for place in self.left_out():
            try:
                self._load(place, deadline)
            except SourceError as error:
                self._loaded[place] = error.gap(self.source, self.workbooks[place].location)
        self._folder.sweep([it.name for it in self._entries.values()])
        return self.loaded()

    def load(self, places: Iterable[int], deadline: Deadline, progress: Progress | None = None) -> None:
        """As many of these as there is time for, on every core."""
        unread = set(self.unread())
        waiting = deque(sorted(unread.intersection(places := list(places)), key=self._turn))
        done = len(self.workbooks) - len(unread)
        queued = len(waiting)
        workers = [start(partial(self._work, waiting, deadline)) for _ in range(min(CORES, queued))]
        for place in (it for it in places if it not in unread):
            with suppress(SourceError):  # its copy is damaged, and there is no time to read it again
                self._load(place, deadline)
        while wait(workers, min(deadline.remaining, PROGRESS_SECONDS)).not_done and deadline.remaining:
            if progress:
                progress(max(0, done + queued - len(waiting) - len(workers)), len(self.workbooks))
        if progress and workers:
            progress(len(self.workbooks), len(self.workbooks))
        for worker in (it for it in workers if it.done()):
            worker.result()

    def load_in_background(self, then: Callable[[], object] = lambda: None) -> None:
        """Fills the cache, unless this process is at it already. `then` is called once all is read."""
        job, deadline = (self._folder.path, self.source), Deadline(BACKGROUND_SECONDS)

        def work() -> None:
            try:
                own = WorkbookSet(self.source, self.workbooks, self._folder, self._new_entry)
                own.load(own.unread(), deadline)
                if deadline.remaining:
                    then()
            finally:
                del _in_background[job]

        if _in_background.setdefault(job, deadline) is deadline:
            start(work)

    def loaded(self) -> tuple[list[Table], list[Gap]]:
        """In the source's order."""
        found = [it for _, it in sorted(self._loaded.copy().items())]
        tables = [table for it in found if isinstance(it, list) for table in it]
        return tables, [it for it in found if isinstance(it, Gap)]

    def left_out(self) -> list[int]:
        """Those that are not in `loaded`, whether or not the cache has them."""
        return [place for place in range(len(self.workbooks)) if place not in self._loaded]

    def unread(self) -> list[int]:
        """Those of them that the cache can't answer for."""
        unread: dict[int, None] = {}
        for place in self.left_out():
            try:
                is_known = not any(it in unread for it in self._earlier_namesakes(place))
                if not (is_known and self._folder.has(self._entry(place, Deadline(0)).name)):
                    unread[place] = None
            except SourceError:  # a namesake's copy is damaged
                unread[place] = None
        return list(unread)

    def _turn(self, place: int) -> tuple[bool, int]:
        return self.workbooks[place].size > LARGE_BYTES, place

    def _work(self, waiting: deque[int], deadline: Deadline) -> None:
        with suppress(IndexError, SourceError):  # none is left, or the time is up
            while deadline.remaining:
                is_large, place = self._turn(waiting.popleft())
                with _reading_large if is_large else nullcontext():
                    self._load(place, deadline)

    def _load(self, place: int, deadline: Deadline) -> list[Table]:
        """Raises only for lack of time. Two threads that meet here share one read, under the cache's lock."""
        if place not in self._loaded:
            entry = self._entry(place, deadline)
            try:
                self._loaded[place] = entry.load(deadline)
            except SourceError as error:
                if error.outcome is Outcome.TIMEOUT and not deadline.remaining:
                    raise
                self._loaded[place] = error.gap(self.source, self.workbooks[place].location)
        return found if isinstance(found := self._loaded[place], list) else []

    def _entry(self, place: int, deadline: Deadline) -> Entry:
        if place not in self._entries:
            stem = self._stems[place]
            earlier = (table.name for it in self._earlier_namesakes(place) for table in self._load(it, deadline))
            # A file's own name is kept for it, even if a sheet of an earlier workbook would like the same.
            others = (self._under[stem] - {stem}) | {it for it in earlier if f"{it}_".startswith(f"{stem}_")}
            own_name, later = free_name(stem, others), sum(it > place for it in self._named[stem])
            for _ in range(min(later, 20)):  # suffixes that later files of the same name will need
                others.add(free_name(stem, others | {stem, own_name}))
            self._entries[place] = self._new_entry(self.workbooks[place], others)
        return self._entries[place]

    def _earlier_namesakes(self, place: int) -> Iterator[int]:
        """The workbooks whose tables may have taken names that this one would like."""
        stems = {*leading_names(self._stems[place]), *self._under[self._stems[place]]}
        return iter(sorted(it for stem in stems for it in self._named.get(stem, ()) if it < place))


def stop_loading(cache: Path) -> None:
    """Ends the background work that fills this folder."""
    for (folder, _), deadline in _in_background.copy().items():
        if folder.is_relative_to(cache.absolute()):
            deadline.end()
