"""Both ends of a child process that does work which may have to be killed."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import IO

from connectors.outcomes import Outcome, SourceError

INHERITED = ("LD_LIBRARY_PATH", "SYSTEMROOT")  # what Python itself may need to start


def spawn(module: str, what: str, **variables: str) -> "subprocess.Popen[bytes]":
    """Runs one of our modules, with no secret in its environment."""
    packages = Path(__file__).resolve().parents[2]
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    try:
        return subprocess.Popen(
            # -P keeps the current folder, where a workspace may have its own config.py, off the import path.
            [sys.executable, "-P", "-s", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=packages.anchor,
            env={**environment, **variables, "PYTHONPATH": str(packages)},
            start_new_session=True,  # out of reach of the terminal's Ctrl-C
        )
    except OSError as error:
        raise SourceError(Outcome.UNAVAILABLE, f"{what} could not start: {error.strerror}") from None


def end(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    child.wait()
    for pipe in filter(None, (child.stdin, child.stdout)):
        with contextlib.suppress(OSError):
            pipe.close()


def pipes_to_parent() -> tuple[IO[bytes], IO[bytes]]:
    """Called first in the child. Gives its requests, and where to write replies."""
    # A service manager signals every process at once. The parent says when to stop, so that work can finish.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    # Unlike sys.stdin, a reader of our own holds no lock that the interpreter needs to exit after a fault.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # nothing that a library prints may be taken for a reply
    return requests, replies


def memory_caps() -> list[int]:
    """The limits that this process is under, which its children inherit: on its data, and on its address space."""
    if sys.platform != "linux":
        return []
    import resource

    return [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_DATA, resource.RLIMIT_AS)]


def limit_memory(most: int, inherited: list[int]) -> None:
    """`inherited` is what `memory_caps` gave at the start."""
    if sys.platform == "linux":
        import resource

        # Unlike RLIMIT_AS, this leaves out memory-mapped tables.
        limit = most if inherited[0] == resource.RLIM_INFINITY else min(inherited[0], most)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, resource.getrlimit(resource.RLIMIT_DATA)[1]))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
