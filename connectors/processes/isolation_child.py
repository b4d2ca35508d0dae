"""A file reader's process. It does one piece of work at a time, within that work's allowance."""

import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from connectors.outcomes import Outcome, SourceError
from connectors.processes.children import limit_memory, memory_caps, pipes_to_parent
from connectors.processes.isolation import IDLE_SECONDS, MAX_MEMORY, OUT_OF_MEMORY

Job = tuple[Callable[[], object], float, int]  # the work, its seconds and its memory


def main() -> None:
    requests, replies = pipes_to_parent()
    with suppress(OSError):  # on a machine that runs short, Linux then ends a reader and not the server
        Path("/proc/self/oom_score_adj").write_text("1000")
    jobs, inherited = queue.SimpleQueue[Job](), memory_caps()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
    with suppress(queue.Empty):
        while True:
            work, seconds, memory = jobs.get(timeout=IDLE_SECONDS)
            limit_memory(memory, inherited)
            _limit_time(seconds)
            reply = _reply(work)
            _limit_time(0)
            limit_memory(MAX_MEMORY, inherited)
            pickle.dump(reply, replies)
            replies.flush()
            del work, reply


def _listen(requests: IO[bytes], jobs: queue.SimpleQueue[Job]) -> None:
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        os._exit(0)  # the parent is gone, perhaps in the middle of a file


def _limit_time(seconds: float) -> None:
    """The signal has no handler, so it ends the process even inside native code."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _reply(work: Callable[[], object]) -> tuple[bool, tuple[object, ...]]:
    """Whether this process is fit for more work, and how this work ended."""
    try:
        return True, ("done", work())
    except SourceError as error:
        return True, ("failed", error.outcome, error.detail)
    except MemoryError:
        return False, ("failed", Outcome.MALFORMED, OUT_OF_MEMORY)
    except (ImportError, OSError) as error:  # the machine's fault, and not the file's
        return False, ("failed", Outcome.UNAVAILABLE, f"its reader could not run ({type(error).__name__})")
    except Exception as error:  # files come in endless shapes, and any may trip a stage
        return False, ("failed", Outcome.MALFORMED, f"it could not be read ({type(error).__name__})")


if __name__ == "__main__":
    main()
