"""Tells whether another program may still be writing a file, whose first part would otherwise pass for the whole."""

import signal
import sys
import time
from typing import IO

# How long a file must have been left alone, by whether a program has it open for writing. None: there is no telling.
QUIET_SECONDS = {False: 0.3, None: 2.0, True: 10.0}


def is_being_written(file: IO[bytes], modified: float) -> bool:
    """An open file is not enough, since a spreadsheet program holds one open for as long as it shows it."""
    quiet = abs(time.time() - modified)  # a file server's clock may be ahead
    return quiet < max(QUIET_SECONDS.values()) and quiet < QUIET_SECONDS[_has_writer(file)]


def _has_writer(file: IO[bytes]) -> bool | None:
    """Linux grants a file's owner a read lease only while nobody has the file open for writing."""
    if sys.platform != "linux":
        return None
    import fcntl

    try:
        # A writer that comes in this instant has us signalled, and the usual signal would end the process.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False
