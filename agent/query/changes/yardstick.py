"""How far a segment has to go to stand out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import sqrt
from statistics import NormalDist, median

from agent.query.changes.standing import Standing
from agent.query.plan import Field

MIN_EXCESS = 0.15  # of the change
FALSE_ALARMS = 0.05  # in one search, if every surprise were large enough to matter
MIX_ALARMS = 0.2  # their share for the weights in an average, which seldom pass both of their tests by chance
BORROWED = 10  # a dimension's segments are taken to move partly as the other dimensions' do
UPSET = 4.5  # times the median surprise
Standings = Mapping[Field, Sequence[Standing]]


@dataclass(frozen=True)
class Yardstick:
    present: Standings
    past: Standings = field(default_factory=dict)  # between ordinary periods
    least: float = 1  # the smallest usual surprise, where 1 is what independent rows give

    def passes(self, dimension: Field, it: Standing) -> bool:
        if it.excess < MIN_EXCESS:
            return False
        # Each dimension has an equal part of the false alarms. Its segments share that, partly by their size.
        share = (it.size + 1 / self._segments[dimension]) / 2 * (MIX_ALARMS if it.is_mix else 1)
        bar = NormalDist().inv_cdf(1 - FALSE_ALARMS * min(abs(share), 1) / len(self.present))
        return it.surprise >= bar * self.least and it.surprise >= bar * self._usual(dimension, it.size)

    def _usual(self, dimension: Field, size: float) -> float:
        """The root mean square of past surprises, mostly of segments of about that size. Few give a wide guess."""
        sums = {it: _weighted(each, size, self._upset) for it, each in self.past.items()}
        squares, weight = (sum(it[n] for it in sums.values()) for n in (0, 1))
        if not weight:
            return 1
        own_squares, own_weight = sums[dimension]
        return sqrt((own_squares + BORROWED * squares / weight) / (own_weight + BORROWED)) * (1 + 2 / max(weight, 1))

    @cached_property
    def _upset(self) -> float:
        return UPSET * median([abs(it.surprise) for each in self.past.values() for it in each] or [0])

    @cached_property
    def _segments(self) -> dict[Field, int]:
        return {it: len({each.segment.label for each in found}) or 1 for it, found in self.present.items()}


def _weighted(past: Sequence[Standing], size: float, most: float) -> tuple[float, float]:
    weights = [max(min(it.size, size) / max(it.size, size, 1e-9), 0.05) ** 2 for it in past]
    return sum(weight * min(abs(it.surprise), most) ** 2 for weight, it in zip(weights, past, strict=True)), sum(
        weights
    )
