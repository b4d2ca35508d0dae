"""A run's wall-clock limit, and work that is given up when it passes."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from typing import TypeVar

from connectors.background import start
from connectors.outcomes import Gap, Outcome, SourceError

T = TypeVar("T")


class Deadline:
    def __init__(self, seconds: float, within: "Deadline | None" = None) -> None:
        self._ends = time.monotonic() + seconds
        self._within = within

    @property
    def remaining(self) -> float:
        own = max(0.0, self._ends - time.monotonic())
        return min(own, self._within.remaining) if self._within else own

    def share(self, fraction: float) -> "Deadline":
        """A part of the time that is left, so that there is some left afterwards."""
        return Deadline(self.remaining * fraction, self)

    def check(self) -> None:
        if not self.remaining:
            raise SourceError(Outcome.TIMEOUT, "the time limit was reached")

    def end(self) -> None:
        """Tells work that is still running to give up."""
        self._ends = 0.0


def ask_each(work: Mapping[str, Callable[[], T]], deadline: Deadline) -> tuple[dict[str, T], list[Gap]]:
    """Asks sources in parallel. Gives the answers by source name, and a gap for each that failed or ran late."""
    futures = {source: start(call) for source, call in work.items()}
    wait(futures.values(), deadline.remaining)
    answers, gaps = {}, []
    for source, future in futures.items():
        try:
            answers[source] = future.result(0)
        except SourceError as error:
            gaps.append(error.gap(source))
        except TimeoutError:
            gaps.append(Gap(source, Outcome.TIMEOUT, "no reply within the time limit"))
    return answers, gaps
