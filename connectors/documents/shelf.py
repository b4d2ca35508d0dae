"""Keeps one source's index in step with the source."""

import hashlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from connectors.deadline import Deadline
from connectors.documents.index import Index, Prepared, Stored, open_index, prepare, version_of
from connectors.documents.reading import read_document
from connectors.documents.source import DocumentSource, Entry
from connectors.outcomes import Gap, Outcome, SourceError

SAVE_EVERY = 1.0  # seconds
# After one of these, asking for the next document would only fail again.
SOURCE_WIDE = (Outcome.RATE_LIMITED, Outcome.AUTH_FAILED)


@dataclass(frozen=True)
class Holdings:
    """What the index holds, set against what the source listed."""

    stamp: tuple[int, int]
    current: dict[int, Stored]  # by id. Nothing else is searched, so old text is never passed off as new
    missing: list[Entry]
    deleted: list[str]


class Shelf:
    def __init__(self, folder: Path, name: str, source: DocumentSource, advance: Callable[[int, int], None]) -> None:
        """`advance` is told of documents newly done and newly found to need reading."""
        self.name = name
        self.path = folder / f"{hashlib.sha256(name.encode()).hexdigest()[:16]}.db"
        self.entries: dict[str, Entry] | None = None
        self.listed_at = datetime.now(UTC)
        self.failures: dict[str, SourceError] = {}  # of fetches, by location
        self._source = source
        self._advance = advance
        self._holdings: Holdings | None = None
        self._unsaved: list[Prepared] = []
        self._counted: dict[str, int] = {}  # progress counts a document once, however often it is tried
        self._syncing = threading.Lock()
        self._saving = threading.Lock()

    def holdings(self, index: Index) -> Holdings:
        holdings, stamp = self._holdings, index.stamp()
        if holdings is None or holdings.stamp != stamp:
            entries = self.entries or {}
            stored = index.documents()
            current = [x for x in stored if x.location in entries and x.version == version_of(entries[x.location])]
            held = {each.location for each in current}
            missing = [entry for entry in entries.values() if entry.location not in held]
            deleted = [each.location for each in stored if each.location not in entries]
            holdings = self._holdings = Holdings(stamp, {each.id: each for each in current}, missing, deleted)
        return holdings

    def sync(self, deadline: Deadline) -> None:
        """Lists the source once, and reads whatever is still missing."""
        with self._syncing:
            if self.entries is None:
                self.entries = {entry.location: entry for entry in self._source.entries(deadline)}
                self.listed_at = datetime.now(UTC)
            with open_index(self.path) as index:
                holdings = self.holdings(index)
            if holdings.deleted:
                with open_index(self.path, write=True) as index:
                    for location in holdings.deleted:
                        index.remove(location)
            try:
                self._read(holdings.missing, deadline)
            finally:
                self.save()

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
        gaps = [Gap(self.name, Outcome.MALFORMED, each.problem, each.location) for each in held if each.problem]
        failures = dict(self.failures)
        failed = [entry.location for entry in holdings.missing if entry.location in failures]
        gaps += [failures[location].gap(self.name, location) for location in failed]
        if unread := len(holdings.missing) - len(failed):
            cause = stopped_by or Gap(self.name, Outcome.UNAVAILABLE, "they changed during the search")
            counts = f"{unread:,} of {len(self.entries or ()):,} documents are not indexed yet"
            gaps.append(replace(cause, detail=f"{counts}: {cause.detail}"))
        return sorted(gaps, key=lambda gap: gap.item)

    def _read(self, entries: list[Entry], deadline: Deadline) -> None:
        new = {entry.location for entry in entries} - self._counted.keys()
        self._counted |= dict.fromkeys(new, 1)
        self._advance(0, len(new))
        saved = time.monotonic()
        for entry in entries:
            deadline.check()
            self.failures.pop(entry.location, None)
            try:
                data = entry.fetch()
            except SourceError as error:
                if error.outcome in SOURCE_WIDE:
                    raise
                self.failures[entry.location] = error
            else:
                self._unsaved.append(prepare(entry, read_document(entry, data, deadline)))
            self._advance(self._counted[entry.location], 0)
            self._counted[entry.location] = 0
            if time.monotonic() - saved > SAVE_EVERY:
                self.save()
                saved = time.monotonic()
