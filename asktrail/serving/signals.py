"""Being told to stop."""

import signal
import threading


def stop_signal() -> threading.Event:
    """Set on SIGTERM or Ctrl-C. A second signal ends the process at once."""
    stopping = threading.Event()

    def note(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stopping.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, note)
    return stopping
