"""Lists a source's files, leaving out what must never be indexed."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from connectors.outcomes import Outcome, SourceError

MAX_FILES = 100_000
CREDENTIALS = re.compile(
    r"credentials?|secrets?|passwords?|tokens?|api[-_ ]?keys?|.*[-_ ](credentials|passwords)", re.I
)


@dataclass(frozen=True)
class SourceFile:
    path: Path
    location: str  # as it is cited: relative to the workspace
    version: str  # changes whenever the file does

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


def list_files(root: Path, workspace: Path, skip: Collection[Path] = ()) -> list[SourceFile]:
    """Every ordinary file at or under `root`. All three arguments are resolved paths."""
    files = []
    try:
        for path in [root] if root.is_file() else _walk(root, skip):
            # A link could lead out of this source and into one with other readers.
            if path.is_symlink() or not path.is_file() or CREDENTIALS.fullmatch(path.stem):
                continue
            stat = path.stat()
            location = path.relative_to(workspace) if path.is_relative_to(workspace) else path
            cited = os.fsencode(location.as_posix()).decode(errors="replace")
            files.append(SourceFile(path, cited, f"{path!r}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"))
            if len(files) > MAX_FILES:
                raise SourceError(Outcome.UNAVAILABLE, f"its folder holds more than {MAX_FILES:,} files")
    except OSError as error:
        name = Path(error.filename or root).name
        raise SourceError(Outcome.UNAVAILABLE, f"{name} can't be opened: {error.strerror}") from None
    return files


def _walk(folder: Path, skip: Collection[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or path in skip:
            continue
        if path.is_symlink() or not path.is_dir():
            yield path
        elif not (path / "pyvenv.cfg").exists():
            yield from _walk(path, skip)
