"""Works on the columns of a long table side by side. Arrow releases the GIL."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

MIN_ROWS = 50_000  # below this, threads cost more than they save
MAX_THREADS = 4  # each holds a column's working copies in memory
Item = TypeVar("Item")
Result = TypeVar("Result")


def each_column(work: Callable[[Item], Result], columns: Iterable[Item], rows: int) -> list[Result]:
    if rows < MIN_ROWS:
        return list(map(work, columns))
    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, columns))
