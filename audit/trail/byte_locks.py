"""Numbered locks that end with their process: single bytes of one empty file, so taking one writes nothing.

filelock locks only whole files. A file for each run can't be made on a full disk, and would outlive a crash.
"""

import contextlib
import os
import sys
import threading
from collections.abc import Collection, Iterator
from pathlib import Path

# Such locks belong to the process. It can't see its own, and closing the file anywhere drops them all.
_guard = threading.Lock()
_ours: dict[Path, tuple[int, set[int]]] = {}  # file: its descriptor, and the numbers held

if sys.platform == "win32":
    import msvcrt

    def _set(descriptor: int, number: int, locked: bool) -> None:
        os.lseek(descriptor, number, os.SEEK_SET)
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)

    _try = _set
else:
    import fcntl

    def _set(descriptor: int, number: int, locked: bool) -> None:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if locked else fcntl.LOCK_UN, 1, number)

    def _try(descriptor: int, number: int, locked: bool) -> None:
        """Shared, so that two who look at once don't take each other for the holder."""
        fcntl.lockf(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB if locked else fcntl.LOCK_UN, 1, number)


def take(file: Path, number: int) -> None:
    with _opened(file) as (descriptor, numbers):
        _set(descriptor, number, True)
        numbers.add(number)


def release(file: Path, number: int) -> None:
    with _opened(file) as (descriptor, numbers):
        numbers.discard(number)
        _set(descriptor, number, False)


def held(file: Path, among: Collection[int]) -> set[int]:
    """By any process, this one included."""
    with _opened(file) as (descriptor, numbers):
        return {number for number in among if number in numbers or _is_anothers(descriptor, number)}


def _is_anothers(descriptor: int, number: int) -> bool:
    try:
        _try(descriptor, number, True)
    except (BlockingIOError, PermissionError):
        return True
    _try(descriptor, number, False)
    return False


@contextlib.contextmanager
def _opened(file: Path) -> Iterator[tuple[int, set[int]]]:
    with _guard:
        if file not in _ours:
            _ours[file] = os.open(file, os.O_RDWR | os.O_CREAT, 0o600), set()
        descriptor, numbers = _ours[file]
        try:
            yield descriptor, numbers
        finally:
            if not numbers:
                del _ours[file]
                os.close(descriptor)
