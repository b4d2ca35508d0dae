"""A folder's documents."""

from collections.abc import Sequence
from functools import partial

from config.sources import FilesSettings
from connectors.caches.memory import Latest
from connectors.deadline import Deadline
from connectors.documents import limits
from connectors.documents.source import READERS, Entry
from connectors.sources.files.listing import SourceFile

_entries = Latest[list[Entry]]()


class DocumentFiles:
    """Files with other suffixes are passed over."""

    def __init__(self, files: Sequence[SourceFile], settings: FilesSettings) -> None:
        self._files = files
        self._settings = settings

    def entries(self, deadline: Deadline) -> list[Entry]:
        return _entries.get(self._settings.path, (self._files, self._settings), self._as_entries)

    def _as_entries(self) -> list[Entry]:
        return [
            Entry(
                file.location,
                file.location.rpartition("/")[2],
                file.version,
                partial(file.read, limits.MAX_BYTES),
                encoding=self._settings.encoding,
                date_order=self._settings.dates,
            )
            # Large files come last, so that one which uses up the time limit leaves the rest searchable.
            for file in sorted(self._files, key=lambda it: it.size // 10**6)
            if file.suffix in READERS
        ]
