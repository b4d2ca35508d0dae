"""How far a segment's part in a change goes beyond its size, and beyond chance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import copysign, hypot, sqrt

from agent.query.changes.segments import Change, Segment, Sums

SUGGESTIVE = 2  # standard errors
BORROWED_ROWS = 10  # a small segment's rows are taken to vary partly as the whole table's do


@dataclass(frozen=True)
class Standing:
    segment: Segment
    size: float  # its share of the whole
    excess: float  # its share of the change, beyond what its size would give it
    surprise: float  # in standard errors; negative if it goes against the change
    is_mix: bool = False

    @property
    def strength(self) -> float:
        """A segment that holds the cause beats a wider one by its surprise, and a part of itself by its excess."""
        most = 1 if self.is_mix else max(1 - self.size, 1e-9)
        return self.surprise * sqrt(min(max(self.excess, 0) / most, 1))


def standings(change: Change, segments: Sequence[Segment]) -> list[Standing]:
    """A segment of an average has two: for its own average, and for its weight."""
    if change.is_ratio:
        return [it for segment in segments for it in _in_average(change, segment)]
    before, both = (sum(map(abs, it)) for it in zip(*((it.before.top, it.both.top) for it in segments), strict=True))
    found = []
    for it in segments:
        pooled = _over(abs(it.both.top), both)
        size = abs(it.before.top) / before if before else pooled
        surprise = _shift(it, change.whole, pooled)
        # Amounts that vary widely blur a change in the number of rows.
        counted = _shift(_by_rows(it), _by_rows(change.whole), it.both.rows / change.whole.both.rows)
        if abs(surprise) > SUGGESTIVE and counted * surprise * it.both.top > 0:
            surprise = copysign(max(abs(surprise), abs(counted)), surprise)
        surprise *= copysign(1, change.amount)
        found.append(Standing(it, size, _over(change.contribution(it), change.amount) - size, surprise))
    return found


def is_slight(change: Change) -> bool:
    """Whether chance alone would often move the whole figure that far."""
    whole = change.whole
    error = _error(whole, whole) if change.is_ratio else sqrt(max(whole.both.top_squared, 0))
    return abs(change.amount) < error


def by_weight(it: Segment) -> Segment:
    """What an average is taken over, as a total of its own."""
    return Segment(it.label, *(Sums(each.rows, each.bottom, 0, each.bottom_squared) for each in (it.before, it.now)))


def _by_rows(it: Segment) -> Segment:
    return Segment(it.label, *(Sums(each.rows, each.rows, 0, each.rows) for each in (it.before, it.now)))


def _shift(it: Segment, whole: Segment, size: float) -> float:
    """In its share of a total, against rows that fall into either period by chance."""
    excess = it.now.top - it.before.top - size * (whole.now.top - whole.before.top)
    own, everything = it.both, whole.both
    squares = (1 - size) ** 2 * own.top_squared + size**2 * (everything.top_squared - own.top_squared)
    later = _over(whole.now.rows, everything.rows)
    return _over(excess, sqrt(max(4 * later * (1 - later) * squares, 0)))


def _in_average(change: Change, it: Segment) -> Iterator[Standing]:
    whole, way = change.whole, copysign(1, change.amount)
    rest, size = whole.without(it), sum(change.weights(it)) / 2
    before, now, rest_before, rest_now = map(change.figure, (it.before, it.now, rest.before, rest.now))
    if before is not None and now is not None and rest_before is not None and rest_now is not None:
        # The rest may have moved by an amount or by a percentage, and it has to differ from both.
        moves = rest_now - rest_before, (rest_now - rest_before) * (_over(before, rest_before) or 1)
        gap = min((way * (now - before - move) for move in moves), key=abs)
        surprise = _over(gap, hypot(_error(it, whole), _error(rest, whole)))
        yield Standing(it, size, _over(size * (1 - size) * gap, abs(change.amount)), surprise)
    own, other = it.both, rest.both
    if own.bottom > 0 and other.bottom > 0:
        error = sqrt(_spread(own, whole.both) / own.bottom + _spread(other, whole.both) / other.bottom)
        differs = _over(own.top / own.bottom - other.top / other.bottom, error)
        moved = _shift(by_weight(it), by_weight(whole), own.bottom / whole.both.bottom)
        surprise = way * _over(differs * moved, hypot(differs, moved))
        yield Standing(it, size, _over(change.mix(it), change.amount), surprise, is_mix=True)


def _error(it: Segment, whole: Segment) -> float:
    """Of the change in its average."""
    return sqrt(_spread(it.both, whole.both) * (1 / abs(it.before.bottom) + 1 / abs(it.now.bottom)))


def _spread(own: Sums, whole: Sums) -> float:
    """The variance about its average, for each unit of weight."""

    def squares(it: Sums) -> float:
        mean = _over(it.top, it.bottom)
        return max(it.top_squared - 2 * mean * it.top_by_bottom + mean**2 * it.bottom_squared, 0)

    borrowed = BORROWED_ROWS / whole.rows
    return _over(squares(own) + borrowed * squares(whole), abs(own.bottom) + borrowed * abs(whole.bottom))


def _over(top: float, bottom: float) -> float:
    return top / bottom if bottom else 0
