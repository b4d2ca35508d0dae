"""Finds rows that restate other rows: totals, subtotals, and balances worked out from them."""

from collections import Counter, deque
from collections.abc import Container, Sequence

import pyarrow.compute as pc

from connectors.tables.cells import BLANK, DATE, NUMBER, Array
from connectors.tables.cleaning.labels import AVERAGE, RESULT
from connectors.tables.cleaning.layout.body import Body
from connectors.tables.cleaning.totals.candidates import SMALL, Candidates, Sign, Totals
from connectors.tables.cleaning.totals.doubts import add_doubts
from connectors.tables.cleaning.totals.formula_totals import formula_totals
from connectors.tables.cleaning.totals.sums import Agreement, Starts, Sums, follows_from

REACH = 40  # rows; a run that starts further back must start at a break


def find_totals(body: Body, figures: dict[int, Array], headers: Sequence[str]) -> Totals:
    """`figures` holds the columns of numbers as doubles."""
    figures = {column: values for column, values in figures.items() if not _is_constant(values)} or figures
    stated = formula_totals(body, figures)
    if not figures or len(body.rows) < 2:
        return Totals(stated, set(stated))
    return _Search(Candidates(body, figures, headers), stated).run()


def _is_constant(values: Array) -> bool:
    """A report's date or period, written in digits on every row, is no figure."""
    return len(values) - values.null_count > 2 and len(set(pc.min_max(values).as_py().values())) == 1


class _Search:
    def __init__(self, rows: Candidates, stated: dict[int, range]) -> None:
        self.rows, self.body, self.size, self.signs = rows, rows.body, rows.size, rows.signs
        self.stated = stated
        self.signs.update({place: Sign.BARE for place in stated if self.signs.get(place, Sign.NONE) is Sign.NONE})
        self.untried = {place for places in rows.namesakes.values() if len(places) > SMALL for place in places}
        self.untried |= self._counted_once()

    def _start(self) -> None:
        self.totals = Totals(dict(self.stated), set(self.stated), fillers=self.rows.fillers - self.stated.keys())
        self._confirm_all()

    def _counted_once(self) -> set[int]:
        """If a plain total at one end equals all the other rows together, none of them is a total."""
        for place, backwards in ((self.size - 1, False), (0, True)):
            if self.signs[place] is Sign.NAMED:
                found = Sums(self.rows.figures, (), backwards=backwards).agreement(0, self.size - 1)
                if found.share == 1 or (found.share >= 0.5 and found.digits >= 2):
                    return {other for other, sign in self.signs.items() if sign is not Sign.NAMED}
        return set()

    def _line_shapes(self) -> set[tuple[int, ...]]:
        """An order's later lines have only the last labels of its first, and most of them add up to nothing."""
        rows, widest = self.rows, max(self.rows.shape_counts, key=len)
        confirmed = Counter(map(rows.shape, self.totals.confirmed))
        worded = Counter(map(rows.shape, rows.words))
        later = set()
        for pattern, shape in rows.shapes.items():
            if shape and set(shape) < set(widest) and shape[-1] == widest[-1] and shape[-1] not in rows.remarks:
                # A total would not leave out a figure that belongs to the whole order.
                lacks_figure = NUMBER in rows.usual[widest[0] : shape[0]] and not pattern[: shape[0]].strip(BLANK)
                if lacks_figure or confirmed[shape] * 2 < rows.shape_counts[shape] > worded[shape]:
                    later.add(shape)
        return later and {widest, *later}

    def run(self) -> Totals:
        self._start()
        self.rows.line_shapes = self._line_shapes()
        # A shape that is mostly records, such as rows with no remark, is no sign of a total.
        confirmed = Counter(map(self.rows.shape, self.totals.confirmed))
        unsigned = [
            place
            for place, sign in self.signs.items()
            if sign in (Sign.ODD, Sign.BARE)
            and place not in self.stated
            and place not in self.totals.fillers
            and (sign is Sign.ODD or 0 < place < self.size - 1)
            and confirmed[self.rows.shape(place)] * 2 < self.rows.shape_counts[self.rows.shape(place)]
            and (sign is Sign.ODD or confirmed[()] < 2)
        ]
        self.signs.update(dict.fromkeys(unsigned, Sign.NONE))
        for places in self.rows.namesakes.values():
            if sum(place in self.totals.confirmed for place in places) * 2 < len(places):
                self.untried.update(places)
        if self.rows.line_shapes or any(place in self.totals.confirmed for place in (*unsigned, *self.untried)):
            self._start()
        self._confirm_outline()
        for place, run in sorted(self.totals.confirmed.items(), reverse=True):
            # A run that starts or ends on an inner total also covers that total's rows.
            if run.start > place and (inner := self.totals.confirmed.get(run[-1])):
                self.totals.confirmed[place] = range(run.start, max(run.stop, inner.stop))
        for place, run in sorted(self.totals.confirmed.items()):
            if run.stop <= place and (inner := self.totals.confirmed.get(run.start)):
                self.totals.confirmed[place] = range(min(run.start, inner.start), run.stop)
        self._find_derived()
        add_doubts(self.rows, self.totals)
        return self.totals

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
        sums = Sums(self.rows.figures, confirmed, backwards=backwards)
        # What earlier finds in this direction looked like: a total of a single row proves nothing by itself.
        alike = Counter(self._look(place) for place, run in confirmed.items() if (run.start > place) == backwards)
        edges = set(self.body.headings)
        if rows[-1] - rows[0] > last:
            edges.update(place for place in range(1, self.size) if rows[place] > rows[place - 1] + 1)
        edges = {self.size - edge for edge in edges} if backwards else edges
        starts = Starts(sums) if self.size <= SMALL else None  # in a longer table, few rows are tried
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
            elif place not in confirmed and place not in self.rows.balances:
                near = starts.of(step) if starts and not self._is_mean(place) else range(step)
                start = self._run_start(sums, step, place, breaks, near, alike[self._look(place)]) if near else None
                if start is not None and start >= floor:
                    sums.take_out(step)
                    confirmed[place] = range(place + 1, self.size - start) if backwards else range(start, place)
                    self.totals.doubtful.discard(place)
            if (place in confirmed or sign is not Sign.NONE) and place not in self.totals.fillers:
                breaks.append(step + 1)

    def _look(self, place: int) -> object:
        sign = self.signs[place]
        return self.rows.is_full(place) if sign in (Sign.NAMED, Sign.WORDED) else (sign, self.rows.shape(place))

    def _is_mean(self, place: int) -> bool:
        words = self.rows.words.get(place)
        return bool(words and self.signs[place] in (Sign.NAMED, Sign.WORDED) and AVERAGE.search(words))

    def _run_start(
        self, sums: Sums, step: int, place: int, breaks: Sequence[int], near: Container[int], alike: int
    ) -> int | None:
        sign, outermost = self.signs[place], step == self.size - 1
        worded, mean = sign in (Sign.NAMED, Sign.WORDED), self._is_mean(place)
        starts = dict.fromkeys([0, *list(reversed(breaks))[: 3 if sign is Sign.NONE else REACH]], True)
        if self.size <= SMALL or (worded and not self.rows.is_full(place)):
            starts |= {start: False for start in range(step - 2, max(0, step - REACH), -1) if start not in starts}
        best, most = None, 0.0
        for start, at_break in starts.items():
            if start not in near or not (found := sums.agreement(start, step, mean=mean)).digits:
                continue
            whole = outermost and start == 0
            if self._convinces(found, place, at_break, whole, alike) and found.digits > most:
                best, most = start, found.digits
            elif (
                found.parts >= 3
                and found.share >= 0.5
                and found.digits >= (2 if whole else 3)
                and (whole or (at_break and not self.rows.is_full(place)))
            ):
                self.totals.doubtful.add(place)
        return best

    def _convinces(self, found: Agreement, place: int, at_break: bool, whole: bool, alike: int) -> bool:
        sign, full = self.signs[place], self.rows.is_full(place)
        digits = found.digits - (0 if at_break else 2)
        if found.parts == 1:
            if found.share < 1 and found.columns < 2:
                return False
            if sign is Sign.NONE:
                return at_break and alike >= 1 and digits >= 3 and not full
            return at_break and (alike >= 1 or (sign is Sign.NAMED and not full and found.share == 1 and whole))
        if found.share < 0.5 and digits < (3 if sign is Sign.NAMED else 5):
            return False
        if full and self.rows.line_shapes and not self.rows.is_plain(place) and digits < 4:
            return False  # an order's few, small quantities often add up
        if sign is Sign.NAMED or (sign is Sign.WORDED and (alike or not full)):
            return digits > 0
        if sign is Sign.BARE:
            return digits >= (1 if whole or alike else 3)
        if DATE in self.body.patterns[place] and DATE in self.rows.usual:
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
        if self.size > 3 * SMALL or DATE in self.rows.usual or (ends and ends <= confirmed.keys()):
            return
        for backwards in (True, False):
            steps = (
                range(last in ends, self.size - (0 in ends))
                if backwards
                else range(0 in ends, self.size - (last in ends))
            )
            sums = Sums(self.rows.figures, (), backwards=backwards)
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
                self.signs.update(dict.fromkeys(found.keys() - self.signs.keys(), Sign.NONE))
                confirmed.update(found)
                self.totals.doubtful -= found.keys()
                self._confirm_all()
                return

    def _find_derived(self) -> None:
        """A margin or a closing balance: one total plus or minus other totals or lines just above."""
        totals = self.totals
        recent: list[int] = []
        summed = totals.summed()
        for place in range(self.size) if self.size <= SMALL else ():
            if place in totals.fillers:
                continue
            if run := totals.confirmed.get(place):
                recent = [other for other in recent if other not in run or other in totals.derived]
            elif place not in summed and not self.rows.is_full(place):
                worded = self.signs[place] in (Sign.NAMED, Sign.WORDED) or place in self.rows.balances
                above = recent[-REACH if worded else -5 :]
                restated = [other in totals.confirmed or other in totals.derived for other in above]
                if (worded or any(restated)) and follows_from(
                    self.rows.row(place), [*map(self.rows.row, above)], restated, worded
                ):
                    totals.derived.add(place)
                    totals.doubtful.discard(place)
            recent.append(place)
        if self.rows.balances & (totals.derived | totals.confirmed.keys()):
            totals.derived |= self.rows.balances
