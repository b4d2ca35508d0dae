"""Works on the columns or the stretches of a long table side by side. Arrow releases the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

MIN_ROWS = 50_000  # below this, threads cost more than they save
MAX_THREADS = 4  # each holds a column's working copies in memory
Item = TypeVar("Item")
Result = TypeVar("Result")


def each_column(work: Callable[[Item], Result], columns: Iterable[Item], rows: int) -> list[Result]:
    if rows < MIN_ROWS:
        return list(map(work, columns))
    with _pool() as pool:
        return list(pool.map(work, columns))


def each_stretch(work: Callable[[Item], Result], stretches: Iterator[Item]) -> Iterator[tuple[Item, Result]]:
    """Only a few ahead of the caller, who may refuse the file halfway."""
    with _pool() as pool:
        while some := list(islice(stretches, 4 * MAX_THREADS)):
            yield from zip(some, pool.map(work, some), strict=True)


def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1))
