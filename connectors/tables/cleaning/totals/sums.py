"""The arithmetic that confirms a total: does a row equal the sum of a run of its neighbours?"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations, product
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import Array
from connectors.tables.parallel import each_column

MAX_ERROR = 0.011  # of a figure: rounding never explains more


class Agreement(NamedTuple):
    digits: float  # significant digits that agree, over all columns: each makes chance ten times less likely
    share: float  # of the row's figures that agree; rates and averages don't add up
    parts: int  # figures that went into the sum, in the fullest column that agrees
    columns: int  # distinct figures that agree


class Sums:
    """Running sums of the rows that are not totals, so that any run is summed in constant time."""

    def __init__(self, columns: Sequence[Array], totals: Collection[int], *, backwards: bool = False) -> None:
        size = len(columns[0])
        counted = bytearray(b"\1") * size
        for place in totals:
            counted[place] = 0
        mask = pa.Array.from_buffers(pa.uint8(), size, [None, pa.py_buffer(counted)])

        def added_up(column: Array) -> tuple[Sequence[float], ...]:
            filled = pc.multiply(column.fill_null(0.0), mask) if totals else column.fill_null(0.0)
            filled = filled[::-1] if backwards else filled
            return _view(filled), _running(filled), _running(filled.cast(pa.bool_()).cast(pa.float64()))

        self.figures, self._sums, self._counts = zip(*each_column(added_up, columns, size), strict=True)
        self.taken: set[int] = set()
        self._taken: list[int] = []
        self._taken_sums = [[0.0] for _ in columns]
        self._taken_counts = [[0] for _ in columns]

    def take_out(self, place: int) -> None:
        """Counts a row no more. Rows are taken out in order."""
        self.taken.add(place)
        self._taken.append(place)
        for figures, sums, counts in zip(self.figures, self._taken_sums, self._taken_counts, strict=True):
            sums.append(sums[-1] + figures[place])
            counts.append(counts[-1] + bool(figures[place]))

    def agreement(self, start: int, place: int, *, mean: bool = False) -> Agreement:
        """How well the row at `place` agrees with the rows from `start` up to it."""
        first = bisect_left(self._taken, start)
        digits: dict[float, float] = {}
        compared = agreeing = most = 0
        for column, figures in enumerate(self.figures):
            if not (figure := figures[place]):
                continue
            if mean and figure == figures[start] == figures[place - 1] and place - start > 1:
                continue  # a date or a code that every row repeats is its own average
            compared += 1
            sums, counts = self._sums[column], self._counts[column]
            taken_sums, taken_counts = self._taken_sums[column], self._taken_counts[column]
            total = sums[place] - sums[start] - (taken_sums[-1] - taken_sums[first])
            parts = round(counts[place] - counts[start]) - (taken_counts[-1] - taken_counts[first])
            if mean and parts:
                total /= parts
            if parts and (found := agreeing_digits(figure, total, parts)):
                # Columns in proportion, such as a count and its cost at one price, are one piece of evidence.
                key = round(figures[place - 1] / figure, 4) if parts > 1 and figures[place - 1] else abs(figure)
                digits[key] = min(found, digits.get(key, found))
                agreeing += 1
                most = max(most, parts)
            elif compared >= 6 and not agreeing:
                break
        return Agreement(sum(digits.values()), agreeing / (compared or 1), most, len(digits))

    def tiling(self, rows: range, longest: int, digits: int) -> list[range]:
        """Runs, each followed by its total, that cover the rows exactly; none if there is no such split."""
        starts: dict[int, int] = {}  # of the run whose total stands just before each row
        for start in rows:
            for place in range(start + 1, min(rows.stop, start + longest)) if start in (rows.start, *starts) else ():
                if (found := self.agreement(start, place)).share >= 0.5 and found.digits >= digits:
                    starts.setdefault(place + 1, start)
        runs, end = [], rows.stop
        while end in starts:
            runs.append(range(starts[end], end - 1))
            end = starts[end]
        return runs


class Starts:
    """Finds the few rows from which a run could add up to a later row, which is much quicker than trying each."""

    def __init__(self, sums: Sums) -> None:
        self._sums, self._next = sums, 0
        self._rounding = _rounding(len(sums.figures[0]))
        # For each column: the rows so far and the sum above each, both in the order of those sums.
        self._rows: list[list[int]] = [[] for _ in sums.figures]
        self._above: list[list[float]] = [[] for _ in sums.figures]
        self._running = [0.0 for _ in sums.figures]
        self._noise = [1e-10 * sum(map(abs, it)) for it in sums.figures]  # of adding up in another order

    def of(self, place: int) -> set[int]:
        """Holds every start at which `agreement` finds a digit. Rows are asked about in order."""
        found, taken, passed = set[int](), self._sums.taken, range(self._next, place)
        for column, figures in enumerate(self._sums.figures):
            rows, above, running = self._rows[column], self._above[column], self._running[column]
            for row in passed:
                above.insert(at := bisect_right(above, running), running)
                rows.insert(at, row)
                if row not in taken:
                    running += figures[row]
            self._running[column] = running
            if figure := figures[place]:
                wanted, error = running - figure, min(MAX_ERROR * abs(figure), self._rounding) + self._noise[column]
                found.update(rows[bisect_left(above, wanted - error) : bisect_right(above, wanted + error)])
        self._next = place
        return found


def _rounding(parts: int) -> float:
    """How far the rounding of so many parts may move their sum, in units of its last digit."""
    return 0.51 + math.sqrt(parts) / 2


def agreeing_digits(figure: float, total: float, parts: int) -> float:
    """Zero unless they are equal, or differ by no more than the rounding of the parts explains."""
    error = abs(figure - total)
    if error > MAX_ERROR * abs(figure):
        return 0
    mantissa, _, exponent = f"{abs(figure):.11e}".partition("e")
    significant = len(mantissa.replace(".", "").rstrip("0"))
    if error <= 1e-10 * abs(figure):
        return significant
    unit = min(1.0, 10.0 ** (int(exponent) - significant + 1))
    if parts < 2 or error > unit * _rounding(parts):
        return 0
    return max(0, min(significant, math.log10(abs(figure) / max(unit, 3 * error))))


def follows_from(row: Sequence[float], above: list[list[float]], restated: list[bool], worded: bool) -> bool:
    """Whether the row adds and subtracts rows just above it. Unless its label says so, one must be a total."""
    for first in range(len(above) - 3) if worded else ():  # one figure less all the lines under it
        if _agreeing(row, combine(above[first:], [1] + [-1] * (len(above) - first - 1))) >= 3:
            return True
    near = [n for n in range(len(above))[-5:] if any(above[n])]
    for terms in (terms for size in (2, 3, 4) for terms in combinations(near, size)):
        needed = (1 if worded else 3) + (0 if terms == tuple(near[-2:]) else 2)
        if worded or any(restated[n] for n in terms):
            choices = product((1, -1), repeat=len(terms) - 1)
            if any(_agreeing(row, combine([above[n] for n in terms], (1, *signs))) >= needed for signs in choices):
                return True
    return False


def _agreeing(row: Sequence[float], result: Sequence[float]) -> float:
    found = [agreeing_digits(figure, worked, 2) for figure, worked in zip(row, result, strict=True) if figure]
    return sum(found) if sum(map(bool, found)) >= 0.6 * len(found) else 0


def combine(rows: Iterable[Sequence[float]], signs: Sequence[int]) -> list[float]:
    return [
        sum(sign * figure for sign, figure in zip(signs, column, strict=True)) for column in zip(*rows, strict=True)
    ]


def _running(column: Array) -> Sequence[float]:
    return _view(pa.concat_arrays([pa.array([0.0]), pc.cumulative_sum(column)]))


def _view(column: Array) -> Sequence[float]:
    return memoryview(column.buffers()[1]).cast("B").cast("d")[column.offset : column.offset + len(column)]
