"""What was last fetched from a live service, on disk, so that threads and processes share one fetch."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from connectors.caches.checksums import intact_bytes, is_intact, replacing
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError

SUPERSEDED_SECONDS = 15 * 60  # a run that started before the change may still be reading
UNUSED_SECONDS = 86_400


class Record(BaseModel):
    checked_at: float  # when the service last vouched for it
    contents: str = ""  # names the file that holds them


R = TypeVar("R", bound=Record)


class Store:
    """`owner` is all that decides what may be read and how: nothing is shared between two owners."""

    def __init__(self, folder: Path, owner: object, lifetime: float) -> None:
        self._folder = folder
        self._owner = owner
        self._lifetime = lifetime

    def current(self, id: str, kind: type[R], renew: Callable[[R | None], R], deadline: Deadline) -> R:
        """The record if it is fresh, else what `renew` makes of it. A failure is raised, never covered up."""
        path, since = self._path(id), time.time() - self._lifetime
        if (record := self._read(path, kind)) and since < record.checked_at:
            return record
        from filelock import FileLock, Timeout

        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock"), timeout=deadline.remaining / 2):
                record = self._read(path, kind)
                if not record or record.checked_at <= since:
                    record = renew(record)
                    _write(path, record.model_dump_json().encode())
                    self._sweep(path, record)
        except Timeout:
            raise SourceError(Outcome.TIMEOUT, "another question's fetch of it has not finished") from None
        except OSError as error:
            raise SourceError(Outcome.UNAVAILABLE, f"the cache can't be written: {error.strerror}") from None
        return record

    def keep(self, id: str, data: bytes) -> str:
        """Called from `renew`. The name that it gives changes whenever the data does."""
        name = f"{self._path(id).stem}-{hashlib.sha256(data).hexdigest()[:24]}.data"
        _write(self._folder / name, data)
        return name

    def contents(self, record: Record) -> bytes:
        try:
            return (self._folder / record.contents).read_bytes()
        except OSError as error:
            raise SourceError(Outcome.UNAVAILABLE, f"its cached copy can't be opened: {error.strerror}") from None

    def _path(self, id: str) -> Path:
        return self._folder / f"{hashlib.sha256(ascii((self._owner, id)).encode()).hexdigest()[:24]}.json"

    def _read(self, path: Path, kind: type[R]) -> R | None:
        try:
            record = kind.model_validate_json(intact_bytes(path) or b"")
        except ValidationError:
            return None
        if record.contents and not is_intact(self._folder / record.contents):
            return None
        return record if record.checked_at <= time.time() else None  # the clock may have been set back

    def _sweep(self, own: Path, record: Record) -> None:
        for path in self._folder.iterdir():
            limit = SUPERSEDED_SECONDS if path.name.startswith(own.stem) else UNUSED_SECONDS
            with suppress(OSError):  # another process may be sweeping too
                if (
                    path.suffix != ".lock"
                    and path.name.removesuffix(".sum") != record.contents
                    and time.time() - path.stat().st_mtime > limit
                ):
                    path.unlink()


def _write(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)
