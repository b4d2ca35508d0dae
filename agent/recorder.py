"""Writes one run's events to the trail, and tells those who watch."""

import threading
from collections.abc import Callable, Sequence
from typing import Protocol

from audit.trail.records import Record
from audit.trail.writer import Event, Trail


class Recording(Protocol):
    def __call__(self, record: Record, *, with_next: bool = False) -> None: ...


class Recorder:
    def __init__(self, trail: Trail, run_id: str, watchers: Sequence[Callable[[Event], None]]) -> None:
        self._trail, self._run_id, self._watchers = trail, run_id, watchers
        self._unwritten: list[Record] = []
        self._lock = threading.Lock()

    def __call__(self, record: Record, *, with_next: bool = False) -> None:
        """Returns once it is on disk. `with_next` saves that wait, where nothing is sent or run before the next."""
        with self._lock:
            self._unwritten.append(record)
            if with_next:
                return
            news, self._unwritten = self._unwritten, []
        for event in self._trail.record_together(self._run_id, [(it.event, it.as_json()) for it in news]):
            for watch in self._watchers:
                watch(event)
