"""Lets a page wait for a question's next step. Pages that kept asking would take the processor from the runs."""

import asyncio
import contextlib
from concurrent.futures import Future, InvalidStateError

WAIT_SECONDS = 1  # another worker may have taken the question, and this one would not hear


class News:
    """Only a hint, within one process. What has happened is always read from the store."""

    def __init__(self) -> None:
        self._next: dict[str, Future[None]] = {}

    def expect(self, key: str) -> None:
        self._next.setdefault(key, Future())

    def tell(self, key: str, *, is_last: bool = False) -> None:
        if waited_for := self._next.pop(key, None) if is_last else self._next.get(key):
            with contextlib.suppress(InvalidStateError):
                waited_for.set_result(None)

    async def wait(self, key: str) -> None:
        """Returns at once if there has been news since the last wait, or if none is expected."""
        if waited_for := self._next.get(key):
            await asyncio.wait([asyncio.wrap_future(waited_for)], timeout=WAIT_SECONDS)
            if waited_for.done() and key in self._next:
                self._next[key] = Future()

    def clear(self) -> None:
        self._next.clear()
