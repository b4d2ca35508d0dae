"""Lists and reads a source's files, leaving out what must never be indexed."""

import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from operator import attrgetter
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

_state = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns")
_Seen = tuple[str, str, int, int, int]  # a file's folder, name and state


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
            return data if _state(before) == _state(os.fstat(file.fileno())) else None


_listings = Latest[tuple[SourceFile, ...]]()


def check_size(size: int, limit: int, what: str = "it") -> None:
    if size > limit:
        raise SourceError(Outcome.MALFORMED, f"{what} is larger than the limit of {limit / 10**6:,g} MB")


def list_files(root: Path, workspace: Path, skip: Collection[Path] = ()) -> tuple[SourceFile, ...]:
    """Every ordinary file at or under `root`, as it is now. All three arguments are resolved paths."""
    found: list[_Seen] = []
    try:
        if root.is_file():
            found.append((str(root.parent), root.name, *_state(root.stat())))
        else:
            _walk(str(root), {(str(it.parent), it.name) for it in skip}, found)
    except OSError as error:
        name = Path(error.filename or root).name
        raise SourceError(Outcome.UNAVAILABLE, f"{name} can't be opened: {error.strerror}") from None
    return _listings.get((root, workspace), found, lambda: tuple(_described(found, workspace.parts)))


def _walk(folder: str, skip: Collection[tuple[str, str]], found: list[_Seen]) -> None:
    """Every question pays for this, so it keeps to plain strings, and looks up each folder's path only once."""
    inner = []
    with ExitStack() as stack:
        stack.callback(os.close, opened := os.open(folder, os.O_RDONLY | os.O_DIRECTORY))
        for entry in stack.enter_context(os.scandir(opened)):
            if (name := entry.name).startswith((".", "~$")) or (folder, name) in skip:
                continue
            # A link could lead out of this source and into one with other readers.
            if entry.is_file(follow_symlinks=False):
                try:
                    stat = entry.stat()
                except FileNotFoundError:  # deleted a moment ago
                    continue
                found.append((folder, name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
            elif entry.is_dir(follow_symlinks=False):
                inner.append(Path(folder, name))
    if len(found) > MAX_FILES:
        raise SourceError(Outcome.UNAVAILABLE, f"its folder holds more than {MAX_FILES:,} files")
    for path in inner:
        if not os.access(f"{path}/pyvenv.cfg", os.F_OK):
            _walk(str(path), skip, found)


def _described(found: list[_Seen], workspace: tuple[str, ...]) -> Iterator[SourceFile]:
    paths = [(Path(folder, name), state[0], ":".join(map(str, state))) for folder, name, *state in found]
    for path, size, state in sorted(paths, key=lambda it: it[0].parts):
        if not CREDENTIALS.fullmatch(path.stem):
            is_inside = path.parts[: len(workspace)] == workspace
            location = "/".join(path.parts[len(workspace) :]) if is_inside else path.as_posix()
            cited = os.fsencode(location).decode(errors="replace")
            yield SourceFile(path, path.suffix.lower(), cited, f"{path!r}:{state}", size)
