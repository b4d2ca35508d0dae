"""Work that can be given up. It runs on daemon threads, since a pool's are joined at exit and one hung source would
hold the process. They are used again, as a run needs about ten and starting one is slow."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
IDLE_SECONDS = 30
_Inbox = SimpleQueue[tuple[Callable[[], Any], Future[Any]]]
_idle: list[_Inbox] = []  # whoever takes an inbox out of here owns its thread


def start(work: Callable[[], T]) -> Future[T]:
    """Never queues: if no thread is idle, a new one starts, so work that hangs holds up nothing else."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = _Inbox()
        threading.Thread(target=_serve, args=(inbox,), daemon=True).start()
    future: Future[T] = Future()
    inbox.put((partial(contextvars.copy_context().run, work), future))
    return future


def _serve(inbox: _Inbox) -> None:
    while True:
        try:
            _settle(*inbox.get(timeout=IDLE_SECONDS))
            _idle.append(inbox)
        except Empty:
            if _retired(inbox):
                return


def _settle(work: Callable[[], T], future: Future[T]) -> None:
    try:
        future.set_result(work())
    except BaseException as error:
        future.set_exception(error)


def _retired(inbox: _Inbox) -> bool:
    try:
        _idle.remove(inbox)
    except ValueError:  # just taken, so work is on its way
        return False
    return True
