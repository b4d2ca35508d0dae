"""Keeps one source's index in step with the source."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from connectors.caches.memory import Latest, lock_for
from connectors.deadline import Deadline
from connectors.documents.model import Reading
from connectors.documents.problems import Problem, UnreadDocument, worded
from connectors.documents.scanning import SHARE, KeptPages, allowance_for, awaiting_ocr, installed_tesseract
from connectors.documents.search.index import Index, Prepared, Size, Stored, open_index, prepare, rebuilding, version_of
from connectors.documents.source import DocumentSource, Entry, OcrTurn, SearchedSource, Selection, Tesseract
from connectors.outcomes import Gap, Outcome, SourceError
from connectors.processes.isolation import Allowance, Refusal, isolated

SAVE_EVERY = 1.0  # seconds
STALLED_SECONDS = 3.0  # with nothing saved; then another question stops waiting, and reads for itself
# After one of these, asking for the next document would only fail again.
SOURCE_WIDE = (Outcome.RATE_LIMITED, Outcome.AUTH_FAILED)
MAX_FAILURES_IN_A_ROW = 3  # of a searched source; then it is taken to be down
KEPT_FROM_SEARCHES = 2_000  # documents that earlier queries picked, and that later ones may pick again

Select = Callable[[SearchedSource], Selection]


@dataclass(frozen=True)
class Holdings:
    """What the index holds, set against what the source listed."""

    current: dict[int, Stored]  # by id. Nothing else is searched, so old text is never passed off as new
    missing: list[Entry]
    deleted: list[str]
    scans: dict[str, Entry]  # by location. They are held, but for the parts that await OCR

    @cached_property
    def size(self) -> Size:
        return Size.of(self.current.values())


_holdings = Latest[Holdings]()


class Indexer:
    def __init__(
        self, folder: Path, name: str, source: DocumentSource | SearchedSource, advance: Callable[[int, int], None]
    ) -> None:
        """`advance` is told of documents newly done and newly found to need reading."""
        self.name = name
        owner = ascii((name, getattr(source, "viewer", "")))
        self.path = folder / f"{hashlib.sha256(owner.encode()).hexdigest()[:16]}.db"
        self.entries: dict[str, Entry] | None = None
        self.listed_at = datetime.now(UTC)
        self.failures: dict[str, SourceError] = {}  # of fetches, by location
        self.is_searched = isinstance(source, SearchedSource)
        self.selection: Selection | None = None  # the latest
        self._source = source
        self._advance = advance
        self._kept_pages = KeptPages(self.path.with_suffix(".ocr"))
        self._has_run_ocr = False  # a question waits for it once, however often it searches
        self._unsaved: list[Prepared] = []
        self._counted: dict[str, int] = {}  # progress counts a document once, however often it is tried
        self._syncing = threading.Lock()
        self._saving = threading.Lock()

    @property
    def is_partial(self) -> bool:
        return self.selection is not None and not self.selection.is_whole

    def holdings(self, index: Index) -> Holdings:
        compare = partial(_compare, index, self.entries or {}, self.is_partial)
        # What a search picks differs each time, and would keep its connections open.
        return compare() if self.is_searched else _holdings.get(self.path, (index.stamp(), self.entries), compare)

    @rebuilding
    def sync(self, select: Select, deadline: Deadline) -> None:
        """Lists the source once, or adds what it selects, and reads whatever is still missing."""
        with self._syncing:
            if isinstance(self._source, SearchedSource):
                self.selection = selection = select(self._source)
                self.entries = (self.entries or {}) | {entry.location: entry for entry in selection.entries}
                self.listed_at = selection.retrieved_at
            elif self.entries is None:
                self.entries = {entry.location: entry for entry in self._source.entries(deadline)}
                self.listed_at = datetime.now(UTC)
            holdings = self._holdings_now()
            if holdings.deleted:
                with open_index(self.path, write=True) as index:
                    for location in holdings.deleted:
                        index.remove(location)
            if holdings.missing:
                with self._turn(deadline):
                    try:
                        self._read(self._holdings_now().missing, deadline)
                    finally:
                        self.save()
                holdings = self._holdings_now()
            if holdings.scans and not self._has_run_ocr and self._tesseract:
                self._has_run_ocr = True
                self._read_scans(self._tesseract, deadline.share(SHARE), deadline)
                holdings = self._holdings_now()
            self._kept_pages.keep_only(holdings.scans.values())

    def save(self) -> None:
        with self._saving:
            count = len(self._unsaved)
            if count:
                batch, self._unsaved[:count] = self._unsaved[:count], []
                with open_index(self.path, write=True) as index:
                    index.add(batch)

    def gaps(self, holdings: Holdings, stopped_by: Gap | None) -> list[Gap]:
        """Accounts for every document that can't be searched. `stopped_by` is what cut the sync short."""
        held = holdings.current.values()
        gaps = [self._gap(each, each.location in holdings.scans) for each in held if each.problem]
        failures = dict(self.failures)
        failed = [entry.location for entry in holdings.missing if entry.location in failures]
        gaps += [failures[location].gap(self.name, location) for location in failed]
        if unread := len(holdings.missing) - len(failed):
            cause = stopped_by or Gap(self.name, Outcome.UNAVAILABLE, "they changed during the search")
            counts = f"{unread:,} of {len(self.entries or ()):,} documents are not indexed yet"
            gaps.append(replace(cause, detail=f"{counts}: {cause.detail}"))
        elif stopped_by and self.is_searched:
            gaps.append(stopped_by)
        if self.selection and self.selection.problem:
            gaps.append(self.selection.problem.gap(self.name))
        return sorted(gaps, key=lambda gap: gap.item)

    def _gap(self, stored: Stored, awaits_ocr: bool) -> Gap:
        if awaits_ocr and stored.location in self.failures:
            return self.failures[stored.location].gap(self.name, stored.location)
        outcome, problems = Outcome.MALFORMED, stored.problems
        if awaits_ocr and self._tesseract:
            outcome, problems = Outcome.TIMEOUT, (*problems, Problem("ocr_under_way"))
        elif awaits_ocr:
            problems = (*problems, Problem("ocr_not_installed"))
        return UnreadDocument(
            self.name, outcome, worded(problems), stored.location, problems=problems, is_partly_read=stored.is_readable
        )

    @cached_property
    def _tesseract(self) -> Tesseract | None:
        return installed_tesseract()

    def _holdings_now(self) -> Holdings:
        with open_index(self.path) as index:
            return self.holdings(index)

    @contextmanager
    def _turn(self, deadline: Deadline) -> Iterator[None]:
        """Questions asked together would each read every new document. So one reads, while the others wait."""
        # A searched source gives each question its own few documents.
        lock = lock_for(self if self.is_searched else self.path)
        while True:
            before = self._holdings_now()
            has_turn = lock.acquire(timeout=min(STALLED_SECONDS, deadline.remaining))
            if has_turn or self._holdings_now() == before:
                break
            deadline.check()
        try:
            yield
        finally:
            if has_turn:
                lock.release()

    def _read(self, entries: list[Entry], deadline: Deadline) -> None:
        new = {entry.location for entry in entries} - self._counted.keys()
        self._counted |= dict.fromkeys(new, 1)
        self._advance(0, len(new))
        saved, streak = time.monotonic(), 0
        for entry in sorted(entries, key=lambda it: it.is_picture):  # a folder of photographs must not hold up the rest
            deadline.check()
            self.failures.pop(entry.location, None)
            try:
                data = entry.fetch()
            except SourceError as error:
                streak = 0 if error.outcome is Outcome.NOT_FOUND else streak + 1
                is_down = (self.is_searched and streak == MAX_FAILURES_IN_A_ROW) or streak == len(self.entries or ())
                if error.outcome in SOURCE_WIDE or is_down:
                    raise
                self.failures[entry.location] = error
            else:
                streak = 0
                self._add(entry, data, deadline)
            self._advance(self._counted[entry.location], 0)
            self._counted[entry.location] = 0
            if time.monotonic() - saved > SAVE_EVERY:
                self.save()
                saved = time.monotonic()

    def _add(self, entry: Entry, data: bytes, deadline: Deadline) -> None:
        work = partial(_read, replace(entry, fetch=bytes), data, deadline)  # a fetch may hold a connection, or a secret
        try:
            reading = isolated(work, Allowance.for_file(data), deadline)
        except Refusal as refusal:
            reading = Reading(
                entry.title or PurePosixPath(entry.name).stem, None, problems=(Problem.refused(refusal.detail),)
            )
        except SourceError as error:
            if error.outcome is Outcome.TIMEOUT:
                raise
            self.failures[entry.location] = error
            return
        self._unsaved.append(prepare(awaiting_ocr(entry) if reading.awaits_ocr else entry, reading))

    def _read_scans(self, tesseract: Tesseract, time_for_ocr: Deadline, deadline: Deadline) -> None:
        lock = lock_for(self.path.with_suffix(".ocr"))
        if not lock.acquire(timeout=time_for_ocr.remaining):
            return
        try:
            scans = list(self._holdings_now().scans.values())
            self._advance(0, len(scans))
            for entry in scans:
                if not time_for_ocr.remaining:
                    break
                try:
                    reading = _read_with_ocr(entry, self._kept_pages.turn(entry, tesseract, time_for_ocr), deadline)
                except SourceError as error:
                    if error.outcome is not Outcome.TIMEOUT:
                        self.failures[entry.location] = error
                else:
                    self._unsaved.append(prepare(awaiting_ocr(entry) if reading.awaits_ocr else entry, reading))
                    self.save()
                self._advance(1, 0)
        finally:
            lock.release()


def _read_with_ocr(entry: Entry, turn: OcrTurn, deadline: Deadline) -> Reading:
    data = entry.fetch()
    plain = replace(entry, fetch=bytes)
    try:
        return isolated(partial(_read, replace(plain, ocr=turn), data, deadline), allowance_for(data, turn), deadline)
    except Refusal as refusal:  # the rest of the document is still of use
        reading = isolated(partial(_read, plain, data, deadline), Allowance.for_file(data), deadline)
        failed = Problem("ocr_failed", (refusal.detail,))
        return replace(reading, problems=(*reading.problems, failed), awaits_ocr=False)


def _compare(index: Index, entries: dict[str, Entry], is_partial: bool) -> Holdings:
    stored = index.documents()
    listed = [(each, entries[each.location]) for each in stored if each.location in entries]
    held = {it.location: it for it, entry in listed if it.version == version_of(entry)}
    scans = [(it, entry) for it, entry in listed if it.problem and it.version == version_of(awaiting_ocr(entry))]
    held |= {it.location: it for it, _ in scans}
    missing = [entry for entry in entries.values() if entry.location not in held]
    deleted = [each.location for each in stored if each.location not in entries]
    return Holdings(
        # A picture with no text in it is no document.
        {it.id: it for it in held.values() if it.passages or it.problem or not entries[it.location].is_picture},
        missing,
        deleted[:-KEPT_FROM_SEARCHES] if is_partial else deleted,
        {entry.location: entry for _, entry in scans},
    )


def _read(entry: Entry, data: bytes, deadline: Deadline) -> Reading:
    """Runs in a reader's process, so that no other imports the readers."""
    from connectors.documents.reading.reader import read_document

    return read_document(entry, data, deadline)
