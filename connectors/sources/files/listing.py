"""Lists and reads a source's files, leaving out what must never be indexed."""

import os
import re
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from connectors.caches.memory import Latest
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.sources.files.unfinished import is_being_written

MAX_FILES = 100_000
PATIENCE_SECONDS = 3
POLL_SECONDS = 0.05
CREDENTIALS = re.compile(
    r"credentials?|secrets?|passwords?|tokens?|api[-_ ]?keys?|.*[-_ ](credentials|passwords)", re.I
)

_Seen = tuple[str, int, int, int]  # a path, its size, and when its contents and its attributes last changed


@dataclass(frozen=True)
class SourceFile:
    path: Path
    suffix: str  # in lower case
    location: str  # as it is cited: relative to the workspace
    version: str  # changes whenever the file does
    size: int

    def read(self, max_bytes: int) -> bytes:
        """Waits a little for a file that is being written, and never gives a part of it."""
        patience = Deadline(PATIENCE_SECONDS)
        try:
            while (data := self._read_if_finished(max_bytes)) is None:
                if not patience.remaining:
                    raise SourceError(Outcome.UNAVAILABLE, "it is still being written; ask again in a moment")
                time.sleep(POLL_SECONDS)
        except OSError as error:
            raise SourceError(Outcome.UNAVAILABLE, f"it can't be opened: {error.strerror}") from None
        return data

    def _read_if_finished(self, max_bytes: int) -> bytes | None:
        with self.path.open("rb") as file:
            before = os.fstat(file.fileno())
            check_size(before.st_size, max_bytes)
            if is_being_written(file, before.st_mtime):
                return None
            data = file.read()
            return data if _seen("", before) == _seen("", os.fstat(file.fileno())) else None


_listings = Latest[tuple[SourceFile, ...]]()


def check_size(size: int, limit: int, what: str = "it") -> None:
    if size > limit:
        raise SourceError(Outcome.MALFORMED, f"{what} is larger than the limit of {limit / 10**6:,g} MB")


def list_files(root: Path, workspace: Path, skip: Collection[Path] = ()) -> tuple[SourceFile, ...]:
    """Every ordinary file at or under `root`, as it is now. All three arguments are resolved paths."""
    found: list[_Seen] = []
    try:
        if root.is_file():
            found.append(_seen(str(root), root.stat()))
        else:
            _walk(str(root), set(map(str, skip)), found)
    except OSError as error:
        name = Path(error.filename or root).name
        raise SourceError(Outcome.UNAVAILABLE, f"{name} can't be opened: {error.strerror}") from None
    return _listings.get((root, workspace), found, lambda: tuple(_described(found, workspace.parts)))


def _walk(folder: str, skip: Collection[str], found: list[_Seen]) -> None:
    """Every question pays for this, so it keeps to plain strings."""
    with os.scandir(folder) as entries:
        shown = [it for it in entries if not it.name.startswith((".", "~$")) and it.path not in skip]
    for entry in shown:
        # A link could lead out of this source and into one with other readers.
        if entry.is_file(follow_symlinks=False):
            try:
                found.append(_seen(entry.path, entry.stat()))
            except FileNotFoundError:  # deleted a moment ago
                continue
        elif entry.is_dir(follow_symlinks=False) and not Path(entry.path, "pyvenv.cfg").exists():
            _walk(entry.path, skip, found)
    if len(found) > MAX_FILES:
        raise SourceError(Outcome.UNAVAILABLE, f"its folder holds more than {MAX_FILES:,} files")


def _seen(path: str, stat: os.stat_result) -> _Seen:
    return path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _described(found: list[_Seen], workspace: tuple[str, ...]) -> Iterator[SourceFile]:
    paths = [(Path(name), size, f"{size}:{modified}:{changed}") for name, size, modified, changed in found]
    for path, size, state in sorted(paths, key=lambda it: it[0].parts):
        if not CREDENTIALS.fullmatch(path.stem):
            is_inside = path.parts[: len(workspace)] == workspace
            location = "/".join(path.parts[len(workspace) :]) if is_inside else path.as_posix()
            cited = os.fsencode(location).decode(errors="replace")
            yield SourceFile(path, path.suffix.lower(), cited, f"{path!r}:{state}", size)
