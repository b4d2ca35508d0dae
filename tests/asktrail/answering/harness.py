"""The page's way to ask, on a real queue."""

import contextlib
import threading
import time

from asktrail.answering.page import Answering
from asktrail.serving.chores import repeat
from asktrail.serving.jobs import Jobs


@contextlib.contextmanager
def answering_for(workspace, today=None, before_start=lambda jobs: None):
    """A process can have only one of these at a time. `before_start` may define more kinds of job."""
    jobs, ended = Jobs(workspace, "worker", takes_all=False), threading.Event()
    try:
        answering = Answering(workspace, jobs, today)
        before_start(jobs)
        jobs.start()
        repeat(jobs.pass_on_cancellations, 0.05, ended)
        yield answering
    finally:
        ended.set()
        jobs.stop(5)


def until(found, seconds=90):
    give_up = time.monotonic() + seconds
    while not (it := found()):
        assert time.monotonic() < give_up
        time.sleep(0.02)
    return it


def ended(answering, exchange):
    names = exchange.asker, exchange.thread, exchange.id
    return until(lambda: not (now := answering.exchange(*names)).is_pending and now)
