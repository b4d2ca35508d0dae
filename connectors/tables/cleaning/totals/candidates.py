"""What sets a row apart from the records, before any arithmetic, and what a search for totals finds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import pyarrow.compute as pc

from connectors.tables.cells import BLANK, DATE, TEXT, YEAR, Array, each_matches, matches, positions, shapes
from connectors.tables.cleaning.labels import BALANCE, MONTH_LABEL, ONLY_TOTAL, PERIOD, PLAIN_TOTAL, REMARK, TOTAL
from connectors.tables.cleaning.layout.body import Body

SMALL = 400  # rows; in a longer table a row that looks like any other is tried only at either end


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
    by_formula: set[int] = field(default_factory=set)  # those of them whose formulas say so
    derived: set[int] = field(default_factory=set)  # worked out from totals
    fillers: set[int] = field(default_factory=set)  # no label, and nothing but zeros
    likely: set[int] = field(default_factory=set)  # look like totals and don't add up; left out
    doubtful: set[int] = field(default_factory=set)  # may be totals; kept
    beyond: set[int] = field(default_factory=set)  # not counted in the table's own total; kept
    unproven: set[int] = field(default_factory=set)  # left out, on sums that could be chance
    layered: set[int] = field(default_factory=set)  # the other rows add up to these several times over; kept

    def summed(self) -> set[int]:
        return {place for run in self.confirmed.values() for place in run}

    def left_out(self) -> set[int]:
        return self.confirmed.keys() | self.derived | self.fillers | self.likely


class Candidates:
    """A body's rows, by place, with their figures and the signs that they may be totals."""

    def __init__(self, body: Body, figures: dict[int, Array], headers: Sequence[str]) -> None:
        self.body, self.size = body, len(body.rows)
        self.usual = body.usual
        self.labels = [column for column, kind in enumerate(self.usual) if kind in (TEXT, DATE, YEAR)]
        self.figures = list(figures.values())
        self.fillers: set[int] = set()
        self.remarks = {column for column, header in enumerate(headers) if REMARK.search(header.replace("_", " "))}
        self.last_figure = max(figures)
        self.line_shapes: set[tuple[int, ...]] = set()  # of the lines of an order, the first and the later ones
        seen = body.seen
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
            if self.signs[place] is Sign.WORDED and self.is_full(place):
                self.namesakes.setdefault(text, []).append(place)

    def _signs(self) -> dict[int, Sign]:
        signs = dict.fromkeys(range(self.size) if self.size <= SMALL else (0, self.size - 1), Sign.NONE)
        rare = {
            pattern
            for pattern, shape in self.shapes.items()
            if not set(shape) >= set(self.common)
            and self.shape_counts[shape] <= max(SMALL, self.size / 3 * (not shape))
        }
        for place in self.body.grid.places(self.body.rows, rare.__contains__):
            signs[place] = Sign.ODD if self.shape(place) else Sign.BARE
            if not self.shape(place) and not any(self.row(place)) and self._is_all_zeros(place):
                self.fillers.add(place)
        either = f"{TOTAL.pattern}|{BALANCE.pattern.removeprefix('(?i)')}"
        texts = {c: it for c, it in enumerate(self.body.columns) if any(pattern[c] == TEXT for pattern in self.shapes)}
        shaped = {column: shapes(cells).dictionary_encode() for column, cells in texts.items()}
        worded = dict(zip(shaped, each_matches([it.dictionary for it in shaped.values()], either), strict=True))
        for column, cells in texts.items():
            varies = not pc.all(pc.equal(cells, cells[0])).as_py()  # a word that fills its column sets no row apart
            periods = positions(matches(cells, PERIOD)) if self.size <= SMALL and column in self.labels[:2] else []
            if 0 < len(periods) < 0.4 * self.size and matches(cells, MONTH_LABEL).true_count * 2 >= self.size:
                signs.update(dict.fromkeys(periods, Sign.WORDED))
            for place in positions(worded[column].take(shaped[column].indices)):
                text = cells[place].as_py()
                sign = self._sign_of(text, place, column)
                if sign and BALANCE.search(text):
                    self.balances.add(place)
                elif sign and varies and signs.get(place) is not Sign.NAMED:
                    signs[place], self.words[place] = sign, text
        return signs

    def _sign_of(self, text: str, place: int, column: int) -> Sign | None:
        """What a total's word means in this cell. In a remark on a row that has a name of its own, it means nothing."""
        is_plain = bool(ONLY_TOTAL.search(text) or BALANCE.search(text))
        pattern = self.body.patterns[place]
        has_name = any(kind == TEXT and c != column and c not in self.remarks for c, kind in enumerate(pattern))
        if column in self.remarks:
            return Sign.NAMED if is_plain and not has_name else None
        if has_name and column > self.last_figure:
            return Sign.WORDED if ONLY_TOTAL.search(text) and column in self.common else None
        if is_plain:
            return Sign.NAMED
        is_extra = has_name and column not in self.common and self.is_full(place)
        return Sign.WORDED if len(text) < 80 and not is_extra else None

    def _is_all_zeros(self, place: int) -> bool:
        return all(not cell.strip("0.,-") for cell in self.body.grid.row(self.body.rows[place]))

    def shape(self, place: int) -> tuple[int, ...]:
        return self.shapes[self.body.patterns[place]]

    def row(self, place: int) -> list[float]:
        return [column[place].as_py() or 0.0 for column in self.figures]

    def is_plain(self, place: int) -> bool:
        return bool(PLAIN_TOTAL.search(self.words.get(place, "")))

    def is_full(self, place: int) -> bool:
        """Whether the row has what a record has: all its labels, or a date and several."""
        pattern = self.body.patterns[place]
        if self.shapes[pattern] in self.line_shapes and not self.is_plain(place):
            return True
        held = [self.usual[column] for column in self.common if pattern[column] == self.usual[column]]
        return len(held) > 1 and (len(held) == len(self.common) or (DATE in held and len(held) > 2))
