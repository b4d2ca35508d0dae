"""Work that a server repeats for as long as it runs."""

import threading
from collections.abc import Callable

import structlog

log = structlog.get_logger()


def repeat(chore: Callable[[], None], seconds: float, until: threading.Event) -> threading.Thread:
    """Each on its own thread, so that a slow one can't stop the heartbeat."""

    def loop() -> None:
        while not until.is_set():
            try:
                chore()
            except Exception:
                log.exception("chore failed", chore=chore.__name__.strip("_"))
            until.wait(seconds)

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    return thread


def join(threads: list[threading.Thread]) -> None:
    for thread in threads:
        thread.join(1)  # one that waits on a store that is down must not hold up the stop
