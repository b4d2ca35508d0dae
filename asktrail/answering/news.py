"""Lets a page wait for a question's next step. Pages that kept asking would take the processor from the runs."""

import asyncio
import contextlib
from concurrent.futures import Future, InvalidStateError

WAIT_SECONDS = 1  # another worker may have taken the question, and this one would not hear
LONGEST_WAIT_SECONDS = 8


class News:
    """Only a hint, within one process. What has happened is always read from the store."""

    def __init__(self) -> None:
        self._next: dict[str, Future[None]] = {}
        self._patience: dict[str, float] = {}  # for those that this process is answering, and so will hear of

    def expect(self, key: str) -> None:
        self._next.setdefault(key, Future())

    def begin(self, key: str) -> None:
        self.expect(key)
        self._patience[key] = WAIT_SECONDS

    def tell(self, key: str, *, is_last: bool = False) -> None:
        if is_last:
            self._patience.pop(key, None)
        if waited_for := self._next.pop(key, None) if is_last else self._next.get(key):
            with contextlib.suppress(InvalidStateError):
                waited_for.set_result(None)

    async def wait(self, key: str) -> None:
        """Returns at once if there has been news since the last wait, or if none is expected."""
        seconds = self._patience.get(key, WAIT_SECONDS)  # short at first, for the page to show that the run has begun
        if waited_for := self._next.get(key):
            if key in self._patience:  # or the slower the runs were, the more polls would slow them
                self._patience[key] = LONGEST_WAIT_SECONDS
            await asyncio.wait([asyncio.wrap_future(waited_for)], timeout=seconds)
            if waited_for.done() and key in self._next:
                self._next[key] = Future()

    def clear(self) -> None:
        self._next.clear()
        self._patience.clear()
