"""Finds rows that restate other rows: totals, subtotals, and balances worked out from them."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import pyarrow.compute as pc

from connectors.tables.body import Body, usual_kinds
from connectors.tables.cells import BLANK, DATE, NUMBER, TEXT, YEAR, Array, each_distinct, matches, positions, shapes
from connectors.tables.labels import AVERAGE, BALANCE, MONTH_LABEL, ONLY_TOTAL, PERIOD, RESULT, SUBTOTAL, TOTAL
from connectors.tables.sums import Agreement, Sums, combine, follows_from

SMALL = 400  # rows; in a longer table a row that looks like any other is tried only at either end
REACH = 40  # rows; a run that starts further back must start at a break


class Sign(Enum):
    """Why a row is suspected."""

    NAMED = auto()  # "Total"
    WORDED = auto()  # "Total assets", but also "Total Hardware Ltd"
    BARE = auto()  # figures with no label
    ODD = auto()  # lacks a label that records have
    NONE = auto()


@dataclass
class Totals:
    """By place among the body's rows."""

    confirmed: dict[int, range] = field(default_factory=dict)  # each total, and the rows that it sums
    derived: set[int] = field(default_factory=set)  # worked out from totals
    fillers: set[int] = field(default_factory=set)  # no label, and nothing but zeros
    likely: set[int] = field(default_factory=set)  # look like totals and don't add up; left out
    doubtful: set[int] = field(default_factory=set)  # may be totals; kept
    beyond: set[int] = field(default_factory=set)  # not counted in the table's own total; kept


def find_totals(body: Body, figures: dict[int, Array]) -> Totals:
    """`figures` holds the columns of numbers as doubles."""
    return _Search(body, figures).run() if figures and len(body.rows) > 1 else Totals()


class _Search:
    def __init__(self, body: Body, figures: dict[int, Array]) -> None:
        self.body, self.size = body, len(body.rows)
        self.usual = usual_kinds(body.patterns)
        self.labels = [column for column, kind in enumerate(self.usual) if kind in (TEXT, DATE, YEAR)]
        self.figures = list(figures.values())
        self.totals = Totals()
        seen = Counter(body.patterns)
        self.shapes = {pattern: tuple(c for c in self.labels if pattern[c] != BLANK) for pattern in seen}
        self.shape_counts: Counter[tuple[int, ...]] = Counter()
        for pattern, times in seen.items():
            self.shape_counts[self.shapes[pattern]] += times
        self.common = max(self.shape_counts, key=lambda shape: (self.shape_counts[shape], len(shape)))
        self.balances: set[int] = set()
        self.words: dict[int, str] = {}  # the label that raised suspicion
        self.signs = self._signs()
        # Full records of one name, such as a firm's, are not tried if they are many or most don't add up.
        self.namesakes: dict[str, list[int]] = {}
        for place, text in self.words.items():
            if self.signs[place] is Sign.WORDED and self._is_full(place):
                self.namesakes.setdefault(text, []).append(place)
        self.untried = {place for places in self.namesakes.values() if len(places) > SMALL for place in places}

    def run(self) -> Totals:
        self._confirm_all()
        # A shape that is mostly records, such as rows with no remark, is no sign of a total.
        confirmed = Counter(map(self._shape, self.totals.confirmed))
        unsigned = [
            place
            for place, sign in self.signs.items()
            if sign in (Sign.ODD, Sign.BARE)
            and place not in self.totals.fillers
            and (sign is Sign.ODD or 0 < place < self.size - 1)
            and confirmed[self._shape(place)] * 2 < self.shape_counts[self._shape(place)]
            and (sign is Sign.ODD or confirmed[()] < 2)
        ]
        self.signs.update(dict.fromkeys(unsigned, Sign.NONE))
        for places in self.namesakes.values():
            if sum(place in self.totals.confirmed for place in places) * 2 < len(places):
                self.untried.update(places)
        if any(place in self.totals.confirmed for place in (*unsigned, *self.untried)):
            self.totals = Totals(fillers=self.totals.fillers)
            self._confirm_all()
        self._confirm_outline()
        for place, run in sorted(self.totals.confirmed.items(), reverse=True):
            # A run that ends on an inner total also covers that total's rows.
            if run.start > place and (inner := self.totals.confirmed.get(run[-1])):
                self.totals.confirmed[place] = range(run.start, max(run.stop, inner.stop))
        self._find_derived()
        self._weigh_the_rest()
        self._check_reach()
        return self.totals

    def _signs(self) -> dict[int, Sign]:
        signs = dict.fromkeys(range(self.size) if self.size <= SMALL else (0, self.size - 1), Sign.NONE)
        rare = {
            pattern
            for pattern, shape in self.shapes.items()
            if not set(shape) >= set(self.common)
            and self.shape_counts[shape] <= max(SMALL, self.size / 3 * (not shape))
        }
        for place in (place for place, pattern in enumerate(self.body.patterns) if pattern in rare) if rare else ():
            signs[place] = Sign.ODD if self._shape(place) else Sign.BARE
            if not self._shape(place) and not any(self._row(place)) and self._is_all_zeros(place):
                self.totals.fillers.add(place)
        either = f"{TOTAL.pattern}|{BALANCE.pattern.removeprefix('(?i)')}"
        for column, cells in enumerate(self.body.columns):
            if not any(pattern[column] == TEXT for pattern in self.shapes):
                continue
            varies = not pc.all(pc.equal(cells, cells[0])).as_py()  # a word that fills its column sets no row apart
            periods = positions(matches(cells, PERIOD)) if self.size <= SMALL and column in self.labels[:2] else []
            if len(periods) < 0.4 * self.size and matches(cells, MONTH_LABEL).true_count * 2 >= self.size:
                signs.update(dict.fromkeys(periods, Sign.WORDED))
            for place in positions(each_distinct(shapes(cells), lambda distinct: matches(distinct, either))):
                text = cells[place].as_py()
                if BALANCE.search(text):
                    self.balances.add(place)
                elif ONLY_TOTAL.search(text) and varies:
                    signs[place], self.words[place] = Sign.NAMED, text
                elif len(text) < 80 and signs.get(place) is not Sign.NAMED and varies:
                    signs[place], self.words[place] = Sign.WORDED, text
        return signs

    def _is_all_zeros(self, place: int) -> bool:
        return all(not cell.strip("0.,-") for cell in self.body.grid.row(self.body.rows[place]))

    def _shape(self, place: int) -> tuple[int, ...]:
        return self.shapes[self.body.patterns[place]]

    def _row(self, place: int) -> list[float]:
        return [column[place].as_py() or 0.0 for column in self.figures]

    def _is_full(self, place: int) -> bool:
        """Whether the row has what a record has: all its labels, or a date and several."""
        pattern = self.body.patterns[place]
        held = [self.usual[column] for column in self.common if pattern[column] == self.usual[column]]
        return len(held) > 1 and (len(held) == len(self.common) or (DATE in held and len(held) > 2))

    def _confirm_all(self) -> None:
        """Totals stand below their rows or above them, and an outer one adds up only once the inner ones are out."""
        for _ in range(4):
            before = len(self.totals.confirmed)
            self._confirm(backwards=False)
            self._confirm(backwards=True)
            if len(self.totals.confirmed) == before or self.signs.keys() <= self.totals.confirmed.keys():
                break

    def _confirm(self, *, backwards: bool) -> None:
        confirmed, rows, last = self.totals.confirmed, self.body.rows, self.size - 1
        sums = Sums(self.figures, confirmed, backwards=backwards)
        # What earlier finds in this direction looked like: a total of a single row proves nothing by itself.
        alike = Counter(self._look(place) for place, run in confirmed.items() if (run.start > place) == backwards)
        edges = set(self.body.headings)
        if rows[-1] - rows[0] > last:
            edges.update(place for place in range(1, self.size) if rows[place] > rows[place - 1] + 1)
        edges = {self.size - edge for edge in edges} if backwards else edges
        breaks: deque[int] = deque(maxlen=REACH)
        floor = 0  # a result is what remains of the rows above it, which therefore look like its totals
        for step in sorted({last - place if backwards else place for place in self.signs} | edges - {self.size}):
            place = last - step if backwards else step
            if step in edges:
                breaks.append(step)
            if (sign := self.signs.get(place)) is None or place in self.untried:
                continue
            if backwards and sign is Sign.WORDED and RESULT.search(self.body.grid.text(rows[place])):
                floor = step + 1
            elif place not in confirmed and place not in self.balances:
                start = self._run_start(sums, step, place, breaks, alike[self._look(place)])
                if start is not None and start >= floor:
                    sums.take_out(step)
                    confirmed[place] = range(place + 1, self.size - start) if backwards else range(start, place)
                    self.totals.doubtful.discard(place)
            if (place in confirmed or sign is not Sign.NONE) and place not in self.totals.fillers:
                breaks.append(step + 1)

    def _look(self, place: int) -> object:
        sign = self.signs[place]
        return self._is_full(place) if sign in (Sign.NAMED, Sign.WORDED) else (sign, self._shape(place))

    def _run_start(self, sums: Sums, step: int, place: int, breaks: Sequence[int], alike: int) -> int | None:
        sign, outermost = self.signs[place], step == self.size - 1
        worded = sign in (Sign.NAMED, Sign.WORDED)
        mean = worded and bool(AVERAGE.search(self.body.grid.text(self.body.rows[place])))
        starts = dict.fromkeys([0, *list(reversed(breaks))[: 3 if sign is Sign.NONE else REACH]], True)
        if self.size <= SMALL or (worded and not self._is_full(place)):
            starts |= {start: False for start in range(step - 2, max(0, step - REACH), -1) if start not in starts}
        best, most = None, 0.0
        for start, at_break in starts.items():
            if start >= step or not (found := sums.agreement(start, step, mean=mean)).digits:
                continue
            whole = outermost and start == 0
            if self._convinces(found, place, at_break, whole, alike) and found.digits > most:
                best, most = start, found.digits
            elif (
                found.parts >= 3
                and found.share >= 0.5
                and found.digits >= (2 if whole else 3)
                and (whole or (at_break and not self._is_full(place)))
            ):
                self.totals.doubtful.add(place)
        return best

    def _convinces(self, found: Agreement, place: int, at_break: bool, whole: bool, alike: int) -> bool:
        sign, full = self.signs[place], self._is_full(place)
        digits = found.digits - (0 if at_break else 2)
        if found.parts == 1:
            if found.share < 1 and found.columns < 2:
                return False
            if sign is Sign.NONE:
                return at_break and alike >= 1 and digits >= 3 and not full
            return at_break and (alike >= 1 or (sign is Sign.NAMED and not full and found.share == 1 and whole))
        if found.share < 0.5 and digits < (3 if sign is Sign.NAMED else 5):
            return False
        if sign is Sign.NAMED or (sign is Sign.WORDED and (alike or not full)):
            return digits > 0
        if sign is Sign.BARE:
            return digits >= (1 if whole or alike else 3)
        if DATE in self.body.patterns[place] and DATE in self.usual:
            return sign is not Sign.NONE and digits >= max(3, 2 * found.columns)
        if sign is not Sign.NONE:  # single digits agree by chance, however many columns hold them
            return digits >= (1 if alike >= 2 else max(3, found.columns + 1))
        if whole:
            return digits >= (4 if found.parts > 2 else 6)
        if at_break and digits >= 6 and found.parts >= 5:
            return True
        return (digits >= 8 and found.columns > 1) or (at_break and not full and digits >= (3 if alike >= 2 else 5))

    def _confirm_outline(self) -> None:
        """Groups whose totals look like any row, and prove little singly, but together leave no row over."""
        confirmed, last = self.totals.confirmed, self.size - 1
        ends = {place for place in (0, last) if self.signs[place] is Sign.NAMED}
        if self.size > 3 * SMALL or DATE in self.usual or (ends and ends <= confirmed.keys()):
            return
        for backwards in (True, False):
            steps = (
                range(last in ends, self.size - (0 in ends))
                if backwards
                else range(0 in ends, self.size - (last in ends))
            )
            sums = Sums(self.figures, (), backwards=backwards)
            groups = sums.tiling(steps, REACH, digits=1 if ends else 2)
            several = sum(len(group) > 1 for group in groups)
            if several < (1 if ends else 3) or (not ends and several * 2 < len(groups)):
                continue
            found = {
                last - group.stop if backwards else group.stop: (
                    range(self.size - group.stop, self.size - group.start) if backwards else group
                )
                for group in groups
            }
            if found.keys() >= confirmed.keys():
                self.signs = dict.fromkeys(found, Sign.NONE) | self.signs
                confirmed.update(found)
                self.totals.doubtful -= found.keys()
                self._confirm_all()
                return

    def _check_reach(self) -> None:
        """Rows outside a plain "Total", or under an equal one, may be another breakdown of the same things."""
        totals = self.totals
        named = sorted(place for place in totals.confirmed if self.signs[place] is Sign.NAMED)
        if not named or totals.derived or SUBTOTAL.search(self.body.grid.text(self.body.rows[named[0]])):
            return
        if any(self._row(place) != self._row(named[0]) for place in named):
            return
        counted = {*totals.confirmed[named[0]], *totals.confirmed, *totals.fillers, *totals.likely, *totals.doubtful}
        rest = {place for place in range(self.size) if place not in counted and any(self._row(place))}
        # A few scraps under the total, such as a count, are no records.
        if len(self.common) > 1 and len(rest) < 6 and all(p > named[0] > 1 and len(self._shape(p)) < 2 for p in rest):
            totals.likely |= rest
        else:
            totals.beyond = rest

    def _find_derived(self) -> None:
        """A margin or a closing balance: one total plus or minus other totals or lines just above."""
        totals = self.totals
        recent: list[int] = []
        summed = self._summed()
        for place in range(self.size) if self.size <= SMALL else ():
            if place in totals.fillers:
                continue
            if run := totals.confirmed.get(place):
                recent = [other for other in recent if other not in run or other in totals.derived]
            elif place not in summed and not self._is_full(place):
                worded = self.signs[place] in (Sign.NAMED, Sign.WORDED) or place in self.balances
                above = recent[-REACH if worded else -5 :]
                restated = [other in totals.confirmed or other in totals.derived for other in above]
                if (worded or any(restated)) and follows_from(
                    self._row(place), [*map(self._row, above)], restated, worded
                ):
                    totals.derived.add(place)
                    totals.doubtful.discard(place)
            recent.append(place)
        if self.balances & (totals.derived | totals.confirmed.keys()):
            totals.derived |= self.balances

    def _weigh_the_rest(self) -> None:
        totals = self.totals
        settled = totals.confirmed.keys() | totals.derived | totals.fillers
        suspects = [place for place, sign in self.signs.items() if sign is not Sign.NONE and place not in settled]
        if not suspects and not self.balances:
            return
        summed = self._summed()
        alike = Counter(self._shape(place) for place in totals.confirmed if self.signs[place] is Sign.ODD)
        sizes = [pc.mean(pc.abs(column)).as_py() or 0 for column in self.figures]
        groups: dict[str, list[int]] = {}
        for place in suspects:
            groups.setdefault(self.words.get(place, str(place)), []).append(place)
        for places in groups.values():
            means = [sum(map(abs, column)) / len(column) for column in zip(*map(self._row, places[:500]), strict=True)]
            large = sum(mean > 1.4 * size for mean, size in zip(means, sizes, strict=True)) * 2 >= len(sizes)
            for place in places:
                self._weigh(place, large, alike[self._shape(place)] >= 2, place in summed)
        for place in self.balances - settled:
            lacks_figure = any(k == NUMBER and self.body.patterns[place][c] == BLANK for c, k in enumerate(self.usual))
            (totals.derived if lacks_figure else totals.doubtful).add(place)
        totals.doubtful -= totals.likely | totals.derived

    def _weigh(self, place: int, large: bool, shaped_like_totals: bool, summed: bool) -> None:
        sign, full, totals = self.signs[place], self._is_full(place), self.totals
        at_end = place == 0 or place >= self.size - 1
        lacks_labels = len(self.common) > 1 and not full
        if sign is Sign.NAMED:
            likely = not full and (lacks_labels or not any(self._row(place)) or self._nearly(place))
            doubtful = large or not full
        elif sign is Sign.WORDED:
            likely = lacks_labels and len(self._shape(place)) < 2 and at_end and large
            doubtful = not full and (large or (bool(totals.confirmed) and not summed))
        else:
            likely, doubtful = False, shaped_like_totals or (sign is Sign.BARE and at_end and large)
        if likely or doubtful:
            (totals.likely if likely else totals.doubtful).add(place)

    def _summed(self) -> set[int]:
        return {place for run in self.totals.confirmed.values() for place in run}

    def _nearly(self, place: int) -> bool:
        """Whether a first or last row is within a twentieth of the sum of the others."""
        if place not in (0, self.size - 1) or self.size < 4:
            return False
        out = [self._row(other) for other in {place, *self.totals.confirmed}]
        rest = combine([[pc.sum(column).as_py() or 0.0 for column in self.figures], *out], [1] + [-1] * len(out))
        near = [abs(a - b) <= 0.05 * abs(a) for a, b in zip(self._row(place), rest, strict=True) if a]
        return sum(near) * 2 >= len(near)
