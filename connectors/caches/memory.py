"""Saves a process that answers many questions from doing the same work for each."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

MAX_SLOTS = 64

T = TypeVar("T")
_locks: "WeakValueDictionary[Hashable, threading.Lock]" = WeakValueDictionary()
_finding = threading.Lock()


def lock_for(work: Hashable) -> threading.Lock:
    """The same lock for every thread that wants the same work done."""
    with _finding:
        return _locks.setdefault(work, threading.Lock())


class Latest(Generic[T]):
    """Holds one value for each slot. Unlike `lru_cache`, it lets go of a value as soon as its inputs change."""

    def __init__(self) -> None:
        self._slots = LRUCache[Hashable, tuple[object, T]](MAX_SLOTS)
        self._lock = threading.Lock()

    def get(
        self, slot: Hashable, inputs: object, make: Callable[[], T], lasts: Callable[[T], bool] = lambda _: True
    ) -> T:
        """`inputs` is all that the value depends on. Threads share the value, so none may change it."""
        with self._lock:
            held = self._slots.get(slot)
        if held is None or held[0] != inputs or not lasts(held[1]):
            held = inputs, make()
            with self._lock:
                self._slots[slot] = held
        return held[1]
