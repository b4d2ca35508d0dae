"""The one policy for trying a call again."""

import math
import time
from collections.abc import Callable, Sequence
from email.utils import parsedate_to_datetime
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type

T = TypeVar("T")


class Passing(Exception):
    """A failure that another try may not meet."""

    seconds: float | None = None  # how long the service asked us to wait


def retried(
    work: Callable[[], T],
    pauses: Sequence[float],
    *,
    on: type[Exception] = Passing,
    longest: Callable[[], float] = lambda: math.inf,
    free_waits: int = 0,
) -> T:
    """Tries again after each pause in turn, and raises the last failure when the next pause is over `longest`.

    A wait that the service asks for takes the place of a pause. The first `free_waits` of those use up none.
    """
    own, free = iter(pauses), iter(range(free_waits))

    def pause(state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        asked = error.seconds if isinstance(error, Passing) else None
        if asked is None:
            return next(own, math.inf)
        return asked if next(free, None) is not None or next(own, None) is not None else math.inf

    def is_over(state: RetryCallState) -> bool:
        return state.upcoming_sleep == math.inf or state.upcoming_sleep > longest()

    return Retrying(retry=retry_if_exception_type(on), wait=pause, stop=is_over, reraise=True)(work)


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    written = (header or "").strip()
    try:
        seconds = float(written) if written[:1].isdigit() else parsedate_to_datetime(written).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return max(0.0, seconds)
