"""Tells whether a SQLite store's file is still the one that was opened."""

from pathlib import Path
from typing import Literal


class StoreFile:
    def __init__(self, path: Path) -> None:
        self.path, self._log = path, path.with_name(f"{path.name}-wal")
        self._opened, self._opened_log = _identity(path), _identity(self._log)

    @property
    def fate(self) -> Literal["", "removed", "replaced"]:
        now = _identity(self.path)
        return "" if now == self._opened else "replaced" if now else "removed"

    @property
    def has_log_of_another(self) -> bool:
        """SQLite finds a file's log by its name, so it would lay the old file's last writes over the new one."""
        return bool(self.fate and self._opened_log) and _identity(self._log) == self._opened_log


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino
