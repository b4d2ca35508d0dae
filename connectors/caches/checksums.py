"""Writes a cache file whole, with a checksum beside it, and tells whether it is still as it was written."""

import os
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from connectors.outcomes import Outcome, SourceError

TOUCH_SECONDS = 5 * 60
TICK_SECONDS = 0.1  # two changes closer together than this may leave a file with the same times


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a scratch file, which takes the place of `path` once it is written."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _scratch_for(path) as scratch:
            yield scratch
            with _scratch_for(_beside(path)) as checksum:
                checksum.write_bytes(_checksum(scratch))
    except OSError as error:
        raise SourceError(Outcome.UNAVAILABLE, f"the cache can't be written: {error.strerror}") from None


def is_intact(path: Path) -> bool:
    """Also marks the file as in use. That changes its times, so one in use is read through again now and then."""
    try:
        stat = path.stat()
        if time.time() - stat.st_mtime > TOUCH_SECONDS:
            os.utime(_beside(path))
            os.utime(path)
            stat = path.stat()
        if abs(time.time() - stat.st_ctime) < TICK_SECONDS:
            return _matches(path)
        return _matched(path, stat.st_ino, stat.st_size, stat.st_ctime_ns)
    except OSError:
        return False


def intact_bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if is_intact(path) else None
    except OSError:
        return None


@contextmanager
def _scratch_for(path: Path) -> Iterator[Path]:
    handle, name = tempfile.mkstemp(".part", dir=path.parent)
    os.close(handle)
    try:
        yield Path(name)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def _beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.sum")


@lru_cache(maxsize=20_000)
def _matched(path: Path, *state: int) -> bool:
    return _matches(path)


def _matches(path: Path) -> bool:
    return _checksum(path) == _beside(path).read_bytes()


def _checksum(path: Path) -> bytes:
    total = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(2**18):
            total = zlib.crc32(block, total)
        return f"{file.tell()} {total:08x}".encode()
