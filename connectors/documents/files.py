"""A folder's documents."""

from collections.abc import Sequence
from functools import partial

from config.sources import FilesSettings
from connectors.deadline import Deadline
from connectors.documents import limits
from connectors.documents.reading import READERS
from connectors.documents.source import Entry
from connectors.files import SourceFile
from connectors.outcomes import Outcome, SourceError

SUFFIXES = frozenset(READERS)


class DocumentFiles:
    """Files with other suffixes are passed over."""

    def __init__(self, files: Sequence[SourceFile], settings: FilesSettings) -> None:
        self._files = files
        self._settings = settings

    def entries(self, deadline: Deadline) -> list[Entry]:
        return [
            Entry(
                file.location,
                file.location.rpartition("/")[2],
                file.version,
                partial(read_bytes, file, limits.MAX_BYTES),
                encoding=self._settings.encoding,
                date_order=self._settings.dates,
            )
            for file in self._files
            if file.suffix in SUFFIXES
        ]


def read_bytes(file: SourceFile, limit: int) -> bytes:
    try:
        limits.check_size(file.path.stat().st_size, limit)
        return file.path.read_bytes()
    except OSError as error:
        raise SourceError(Outcome.UNAVAILABLE, f"it can't be opened: {error.strerror}") from None
