"""Office files are zip archives, and a small one can expand to fill memory."""

import io
import zipfile
import zlib

from connectors.outcomes import Outcome, SourceError

MAX_EXPANDED_BYTES = 1_000_000_000
MAX_ENTRIES = 20_000


def check_archive(data: bytes) -> None:
    """Refuses what is not a zip archive, is damaged, or expands past the limit."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = archive.infolist()
            if len(entries) > MAX_ENTRIES:
                raise SourceError(Outcome.MALFORMED, f"it holds more than {MAX_ENTRIES:,} parts")
            if sum(entry.file_size for entry in entries) > MAX_EXPANDED_BYTES:
                raise SourceError(Outcome.MALFORMED, f"it expands to more than {MAX_EXPANDED_BYTES // 10**6:,} MB")
            # A part that understates its size fails its checksum.
            intact = archive.testzip() is None
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError):
        intact = False
    if not intact:
        raise SourceError(Outcome.MALFORMED, "it is damaged, protected by a password, or not what its name says")
