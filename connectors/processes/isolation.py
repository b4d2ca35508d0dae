"""Parses files in child processes, so that one which exhausts or crashes its reader takes nothing else with it."""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.processes.children import end, spawn

CORES = min(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1, 16)
MAX_READERS = max(4, CORES + 1)  # so that reading a folder on every core leaves one for a question
IDLE_SECONDS = 30  # then a reader exits
BASE_SECONDS, SECONDS_PER_MB = 10, 3
BASE_MEMORY, MEMORY_PER_BYTE, MAX_MEMORY = 10**9, 60, 8 * 10**9
PACKED = (b"PK\x03\x04", b"%PDF")
PACKED_WEIGHT = 10
HEAVY_BYTES = 10**7  # after this much a reader is ended, which is the sure way to get its memory back
OUT_OF_MEMORY = "it needs more memory than a file of its size is allowed, or it crashes its reader"

T = TypeVar("T")


class Allowance(NamedTuple):
    """What reading a file may cost. It grows with the file, so a small one can never be dear."""

    weight: int  # in bytes
    extra_seconds: float = 0

    @classmethod
    def for_file(cls, data: bytes) -> "Allowance":
        return cls(len(data) * (PACKED_WEIGHT if data.startswith(PACKED) else 1))

    @property
    def seconds(self) -> float:
        """Of processor time, so that a busy machine refuses no good file."""
        return BASE_SECONDS + self.extra_seconds + SECONDS_PER_MB * self.weight / 10**6

    @property
    def memory(self) -> int:
        return min(BASE_MEMORY + MEMORY_PER_BYTE * self.weight, MAX_MEMORY)


class Refusal(SourceError):
    """The fault is in the file's contents, so reading them again would end the same way."""

    def __init__(self, detail: str) -> None:
        super().__init__(Outcome.MALFORMED, detail)


_turns = threading.Semaphore(MAX_READERS)
_idle: list[tuple[float, "subprocess.Popen[bytes]"]] = []  # with the time that each was last used


def isolated(work: Callable[[], T], allowance: Allowance, deadline: Deadline) -> T:
    """`work` and its result must pickle. The deadline bounds only the wait for a reader: begun work is finished."""
    deadline.check()
    while not _turns.acquire(timeout=min(deadline.remaining, 1)):
        deadline.check()
    try:
        reply = _ask(_take(), work, allowance)
    finally:
        _turns.release()
    match reply:
        case "failed", Outcome.MALFORMED, detail:
            raise Refusal(detail)
        case "failed", outcome, detail:
            raise SourceError(outcome, detail)
    result: T = reply[1]
    return result


def _take() -> "subprocess.Popen[bytes]":
    while True:
        try:
            used, reader = _idle.pop()
        except IndexError:
            # Arrow's allocator would set aside a gigabyte at once, and that counts towards the limit.
            return spawn("connectors.processes.isolation_child", "the file reader", MIMALLOC_ARENA_RESERVE="32MiB")
        if reader.poll() is None and time.monotonic() - used < IDLE_SECONDS / 2:
            return reader
        end(reader)


def _ask(reader: "subprocess.Popen[bytes]", work: Callable[[], object], allowance: Allowance) -> tuple[Any, ...]:
    assert reader.stdin and reader.stdout
    is_reusable = False
    try:
        pickle.dump((work, allowance.seconds, allowance.memory), reader.stdin)
        reader.stdin.flush()
        is_sound, reply = pickle.load(reader.stdout)
        is_reusable = is_sound and allowance.weight < HEAVY_BYTES
        return tuple(reply)
    except (OSError, EOFError, pickle.UnpicklingError):
        raise _why_it_died(reader.wait(), allowance) from None
    finally:
        if is_reusable:
            _idle.append((time.monotonic(), reader))
        else:
            end(reader)


def _why_it_died(code: int, allowance: Allowance) -> SourceError:
    cause = signal.Signals(-code).name if -code in signal.valid_signals() else ""
    if cause == "SIGPROF":
        return Refusal(f"it takes more than {allowance.seconds:,.0f} seconds to read, the limit for its size")
    if cause in ("SIGABRT", "SIGSEGV"):  # native code aborts when it is denied memory
        return Refusal(OUT_OF_MEMORY)
    return SourceError(Outcome.UNAVAILABLE, "its reader was stopped, perhaps because the machine is short of memory")


@atexit.register
def end_idle() -> None:
    while _idle:
        end(_idle.pop()[1])
