"""A source's Jira and Trello exports. Each version of a file is parsed once, and what it held is kept on disk."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter

from config.sources import FilesSettings, ReadingSettings
from connectors.caches.folder import CacheFolder, entry_name
from connectors.caches.memory import Latest, lock_for
from connectors.deadline import Deadline
from connectors.documents import limits
from connectors.outcomes import Gap, Outcome, SourceError, will_last
from connectors.processes.isolation import Allowance, isolated
from connectors.projects.source import Entry
from connectors.sources.files.listing import SourceFile
from connectors.sources.files.tracker_recognition import form_of
from connectors.sources.jira import meanings as jira

if TYPE_CHECKING:
    from connectors.sources.files.tracker_export import Board, Export

_Contents = tuple[list[Entry], list[Gap]]
_exports = Latest[_Contents]()


class ExportFiles:
    def __init__(self, files: Sequence[SourceFile], settings: FilesSettings, timezone: ZoneInfo, cache: Path) -> None:
        self._files = tuple(files)
        self._path = settings.path
        self._reading = ReadingSettings(**settings.model_dump(include=set(ReadingSettings.model_fields)))
        self._timezone = timezone
        self._folder = CacheFolder(cache)

    @property
    def version(self) -> str:
        return ascii([self._entry(file) for file in self._files])

    def entries(self, deadline: Deadline) -> _Contents:
        deadline.check()
        inputs = self._files, self._reading, self._timezone
        entries, gaps = _exports.get(self._path, inputs, lambda: self._kept(deadline), lambda it: will_last(it[1]))
        now = datetime.now(UTC)
        return [replace(entry, retrieved_at=now) for entry in entries], list(gaps)

    def _entry(self, file: SourceFile) -> str:
        return entry_name((self._path, file.location), (file.version, self._reading, self._timezone.key))

    def _kept(self, deadline: Deadline) -> _Contents:
        """Linking the files' issues takes as long as parsing them, so the whole is kept too."""
        entry, as_json = entry_name(self._path, self.version), TypeAdapter(_Contents)
        with lock_for(self._folder.path / entry):
            if kept := self._folder.read(entry):
                return as_json.validate_json(kept)
            entries, gaps = self._read_all(deadline)
            if will_last(gaps):
                self._folder.write(entry, as_json.dump_json((entries, gaps), exclude_defaults=True))
        self._folder.sweep([entry, *map(self._entry, self._files)])
        return entries, gaps

    def _read_all(self, deadline: Deadline) -> _Contents:
        exports, gaps = {}, []
        # Oldest first: where overlapping exports don't say which is newer, the later file wins.
        for file in sorted(self._files, key=_modified):
            try:
                exports[file.location] = export = self._read(file, deadline)
                gaps += [Gap("", Outcome.MALFORMED, doubt, file.location) for doubt in export.doubts]
            except SourceError as error:
                gaps.append(error.gap("", file.location))
        pages = {location: it for location, it in exports.items() if it.paging}
        if pages and _lacks_pages(list(pages.values())):
            gaps.append(
                Gap("", Outcome.MALFORMED, "it is one page of a longer search; save the others too", min(pages))
            )
        issues = [issue for it in exports.values() for issue in it.issues]
        return [*jira.link(issues, datetime.now(UTC)), *_cards(it.board for it in exports.values() if it.board)], gaps

    def _read(self, file: SourceFile, deadline: Deadline) -> "Export":
        from connectors.sources.files.tracker_export import Export, read_export

        def parse() -> bytes:
            data = file.read(limits.MAX_MARKUP_BYTES)
            work = partial(read_export, data, form_of(file), file.location, self._reading, self._timezone)
            return isolated(work, Allowance.for_file(data), deadline)

        return Export.model_validate_json(self._folder.kept(self._entry(file), parse))


def _lacks_pages(pages: list["Export"]) -> bool:
    """Whether these pages of a search say that there are more."""
    held = len({issue.item.key for page in pages for issue in page.issues})
    pagings = [page.paging for page in pages if page.paging]
    return any(held < it.total for it in pagings) or all(it.promises_more for it in pagings)


def _cards(boards: Iterable["Board"]) -> Iterable[Entry]:
    """From the latest export of each board. A card that moved between boards is in the exports of both."""
    latest = {it.key: it for it in sorted(boards, key=lambda it: it.last_activity)}
    ordered = sorted(latest.values(), key=lambda it: it.last_activity)
    return {entry.item.key: entry for board in ordered for entry in board.entries}.values()


def _modified(file: SourceFile) -> float:
    try:
        return file.path.stat().st_mtime
    except OSError:
        return 0  # reading it will say why
