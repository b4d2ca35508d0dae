"""Stores the jobs for events. Slack waits three seconds for each, so in a burst this goes before all other work."""

import threading

from asktrail.serving.jobs import Jobs, Payload

YIELD_SECONDS = 10


class Intake:
    def __init__(self, jobs: Jobs, *, at_once: int) -> None:
        self._jobs = jobs
        self._places = threading.Semaphore(at_once)
        self._changed = threading.Condition()
        self._waiting = 0

    def store(self, name: str, id: str, payload: Payload) -> None:
        self._count(+1)
        try:
            with self._places:
                self._jobs.submit(name, id, payload)
        finally:
            self._count(-1)

    def await_lull(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting, YIELD_SECONDS)

    def _count(self, change: int) -> None:
        with self._changed:
            self._waiting += change
            if not self._waiting:
                self._changed.notify_all()
