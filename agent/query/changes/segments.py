"""The arithmetic of a change: what each segment adds to it. The parts always add up to the whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose
from typing import Any, NamedTuple


class Sums(NamedTuple):
    """Over a segment's rows in one period. After `rows`, they are a fraction's moments."""

    rows: int = 0
    top: float = 0
    bottom: float = 0
    top_squared: float = 0
    top_by_bottom: float = 0
    bottom_squared: float = 0

    def plus(self, other: "Sums", times: int = 1) -> "Sums":
        return Sums._make(mine + times * theirs for mine, theirs in zip(self, other, strict=True))


@dataclass(frozen=True)
class Segment:
    label: Any
    before: Sums
    now: Sums

    @property
    def both(self) -> Sums:
        return self.before.plus(self.now)

    def without(self, part: "Segment") -> "Segment":
        return Segment(self.label, self.before.plus(part.before, -1), self.now.plus(part.now, -1))


@dataclass(frozen=True)
class Change:
    whole: Segment
    is_ratio: bool

    @property
    def amount(self) -> float:
        return (self.figure(self.whole.now) or 0) - (self.figure(self.whole.before) or 0)

    def figure(self, sums: Sums) -> float | None:
        return sums.top if not self.is_ratio else sums.top / sums.bottom if sums.bottom else None

    def contribution(self, it: Segment) -> float:
        """To an average, a segment adds its weight times its distance from the middle of the two averages."""
        if not self.is_ratio:
            return it.now.top - it.before.top
        middle, whole = self._level(self.whole), self.whole
        now, before = (
            (own.top - middle * own.bottom) / everything.bottom
            for own, everything in ((it.now, whole.now), (it.before, whole.before))
        )
        return now - before

    def mix(self, it: Segment, parent: Segment | None = None) -> float:
        """The part of its contribution to an average that comes from a change in its weight. With a parent, it is
        taken at the parent's level, so that the parts of the parent's mix add up to it."""
        before, now = self.weights(it)
        return (now - before) * (self._level(parent or it) - self._level(self.whole))

    def weights(self, it: Segment) -> tuple[float, float]:
        return it.before.bottom / self.whole.before.bottom, it.now.bottom / self.whole.now.bottom

    def adds_up(self, segments: Sequence[Segment]) -> bool:
        """Not where one order or one customer is counted in several segments."""
        for whole, parts in (
            (self.whole.before, [it.before for it in segments]),
            (self.whole.now, [it.now for it in segments]),
        ):
            for total, each in ((whole.top, [it.top for it in parts]), (whole.bottom, [it.bottom for it in parts])):
                if not isclose(total, sum(each), abs_tol=1e-9 * sum(map(abs, each))):
                    return False
        return True

    def _level(self, it: Segment) -> float:
        known = [figure for sums in (it.before, it.now) if (figure := self.figure(sums)) is not None]
        return sum(known) / len(known) if known else 0
