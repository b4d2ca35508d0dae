"""The files that schedules have written. One that no schedule names any more must still not become a source, where it
would outlive the rules on its data."""

import hashlib
from collections.abc import Callable, Collection
from pathlib import Path

from sqlalchemy import Engine

from audit.state.job_state import JobState


class WrittenReports:
    def __init__(self, database: Engine) -> None:
        self._written = JobState(database, "report")

    def include(self, path: Path) -> bool:
        return self._written.get(str(path)) is not None

    def write(self, path: Path, write: Callable[[], None]) -> None:
        self._written.put(str(path), {})  # first, in case this process dies while it writes
        write()
        self._written.put(str(path), {"sha256": _digest(path)})

    def besides(self, known: Collection[Path]) -> frozenset[Path]:
        """Less those that someone has since replaced with a file of their own."""
        others = {path: it.data for it in self._written.starting() if (path := Path(it.key)) not in known}
        return frozenset(path for path, it in others.items() if not it or it["sha256"] == _digest(path))


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
