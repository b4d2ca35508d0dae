"""What a table's values show of its rows, whatever its columns are called. The agent says what it means."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from math import isclose, prod

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import Array
from connectors.tables.model import Column, Grouping, Structure

SAMPLE_ROWS = 4_000  # what fails on the first rows is never tried on the rest
CHECKED_ROWS = 200  # for arithmetic
MAX_COLUMNS = 150
MAX_GROUPINGS = 12
MAX_FIGURES = 10
MAX_KEY_COLUMNS = 5
SLIPS = 0.02  # the share of later rows that may differ from their group's first
CHANCE = 0.03
Cells = Mapping[str, Array]
Figures = dict[str, list[float]]


def structure_of(cells: Cells, columns: Sequence[Column], scope: str = "") -> Structure:
    """Rows with different values in the column `scope` are never of one group."""
    columns = [it for it in columns if it.distinct and not it.is_transcript][:MAX_COLUMNS]
    if not columns or (rows := len(cells[columns[0].name])) < 2:
        return Structure()
    sample = {name: values[:SAMPLE_ROWS] for name, values in cells.items()}
    numbers = [it.name for it in columns if it.is_number][-MAX_FIGURES:]
    figures = {it: sample[it][:CHECKED_ROWS].cast(pa.float64(), safe=False).fill_null(0).to_pylist() for it in numbers}
    groupings = []
    for key, leads in _grouping_keys(sample, columns, rows):
        key = (scope, *key) if scope and not leads and scope not in key else key
        others = [it.name for it in columns if it.name not in key]
        groups = _Groups.by(sample, key, leads)
        if len(key) > 1 and not groups.later.true_count:
            continue
        found = groups.grouping(sample, others, figures)
        if rows > SAMPLE_ROWS and (found.shared or found.first_only):
            alike = [it for it in others if it in found.shared or it in found.first_only]
            found = _Groups.by(cells, key, leads).grouping(cells, alike, figures)
        groupings.append(found)
    return Structure(_key(cells, sample, columns, rows), tuple(groupings), tuple(_running(figures)), _products(figures))


@dataclass(frozen=True)
class _Groups:
    key: tuple[str, ...]
    leads: bool
    codes: Array  # each row's group
    firsts: Array  # each group's first row
    later: Array  # whether a row comes after its group's first

    @staticmethod
    def by(cells: Cells, key: tuple[str, ...], leads: bool) -> "_Groups":
        codes = pc.cumulative_sum(cells[key[0]].is_valid().cast(pa.int32())) if leads else _codes(cells, key)
        codes = codes.dictionary_encode().indices
        highest = pc.cumulative_max(codes.fill_null(-1))
        is_first = pc.greater(highest, pa.concat_arrays([pa.array([-1], highest.type), highest[:-1]]))
        return _Groups(key, leads, codes, pc.indices_nonzero(is_first), pc.and_not(codes.is_valid(), is_first))

    def grouping(self, cells: Cells, names: Iterable[str], figures: Figures) -> Grouping:
        their_first, later = self.firsts.take(self.codes.filter(self.later)), self.later.true_count
        shared, by_chance, first_only = [], [], []
        for name in names if later else ():
            own, first = cells[name].filter(self.later), cells[name].take(their_first)
            if own.null_count == later:
                first_only += [name] * (first.null_count < later)
                continue
            agreeing = pc.equal(own, first).true_count
            slips = later - agreeing - pc.and_(own.is_null(), first.is_null()).true_count
            if slips <= SLIPS * later:
                shared.append(name)
                by_chance += [name] * self._may_be_chance(cells[name], agreeing, slips)
        heads = [it for it in first_only if not cells[it].take(self.firsts).null_count]
        summed = [it for it in shared if it in figures and self._adds_up(it, figures)]
        return Grouping(self.key, self.leads, *map(tuple, (shared, by_chance, first_only, heads, summed)))

    def _may_be_chance(self, values: Array, agreeing: int, slips: int) -> bool:
        """Judged by how often one group's value is also the next group's."""
        each = values.take(self.firsts).drop_null()
        alike = (pc.equal(each[1:], each[:-1]).true_count + 1) / (len(each) + 1) if len(each) else 1
        return bool(alike**agreeing > CHANCE or slips > 0.1 * (1 - alike) * agreeing)

    def _adds_up(self, name: str, figures: Figures) -> bool:
        """Whether the column is, in most groups of several rows, the sum of another or of two multiplied."""
        members: dict[int, list[int]] = {}
        for row, code in enumerate(self.codes[:CHECKED_ROWS].to_pylist()):
            members.setdefault(code, []).append(row)
        groups = [it for code, it in members.items() if code is not None and len(it) > 1 and figures[name][it[0]]]
        others = [values for other, values in figures.items() if other != name and other not in self.key]
        lines = [*([it] for it in others), *combinations(others, 2)]
        return any(
            _mostly((figures[name][rows[0]], sum(prod(it[row] for it in factors) for row in rows)) for rows in groups)
            for factors in lines
        )


def _grouping_keys(sample: Cells, columns: Sequence[Column], rows: int) -> Iterator[tuple[tuple[str, ...], bool]]:
    """Each with whether it leads: it stands only on its group's first row."""
    labels = [it for it in columns if it.type in ("VARCHAR", "BIGINT")]
    for it in (it for it in labels[:3] if it.blanks and sample[it.name][0].is_valid):
        yield (it.name,), True
    repeating = [it.name for it in labels if it.distinct + it.blanks < rows][:MAX_GROUPINGS]
    partners = [it.name for it in columns if not it.is_number or it.type == "BIGINT"][:MAX_KEY_COLUMNS]
    for name in repeating:
        yield (name,), False
        # A receipt's number starts again in each shop, or each day.
        values = sample[name]
        runs = 1 + pc.not_equal(values[1:], values[:-1]).true_count
        if len(values.unique()) < runs < 0.8 * len(values):
            pairs = ((other, name) for other in partners if other != name)
            if pair := next((it for it in pairs if len(_codes(sample, it).unique()) == runs), None):
                yield pair, False


def _key(cells: Cells, sample: Cells, columns: Sequence[Column], rows: int) -> tuple[str, ...]:
    """The leading columns that tell rows apart only together, less those that add nothing."""

    def is_unique(among: Cells, names: Sequence[str]) -> bool:
        return bool(names) and len((codes := _codes(among, names)).unique()) == len(codes)

    able = [it for it in columns if (not it.is_number or it.type == "BIGINT") and not it.blanks]
    distinct = {it.name: it.distinct for it in able if 1 < it.distinct < rows}
    names = list(distinct)[:MAX_KEY_COLUMNS]
    among = sample
    if not is_unique(sample, names):
        return ()
    if rows > SAMPLE_ROWS:  # with another key at hand, only a full grid is worth the search
        if any(it.distinct == rows for it in able) and prod(sorted(distinct[it] for it in names)[-2:]) > 2 * rows:
            return ()
        among = cells
    key = next((names[:size] for size in range(2, len(names) + 1) if is_unique(among, names[:size])), [])
    for name in key[-2::-1]:
        key = fewer if len(fewer := [it for it in key if it != name]) > 1 and is_unique(among, fewer) else key
    return tuple(key)


def _codes(cells: Cells, names: Sequence[str]) -> Array:
    """Equal for two rows if they agree in all these columns, and blank if any is."""
    codes = cells[names[0]].dictionary_encode().indices
    for name in names[1:]:
        more = cells[name].dictionary_encode()
        pairs = pc.add(pc.multiply(codes.cast(pa.int64()), len(more.dictionary)), more.indices)
        codes = pairs.dictionary_encode().indices
    return codes


def _running(figures: Figures) -> Iterator[str]:
    """Columns that move, from row to row, by an amount of that row: a ledger's balance."""
    for name, values in figures.items():
        steps = [abs(after - before) for before, after in pairwise(values[:40])]
        others = [it for other, it in figures.items() if other != name]
        for shift in (1, 0) if len(steps) > 1 else ():  # the oldest row first, or the newest
            fitting = [any(_equal(step, abs(it[n + shift])) for it in others) for n, step in enumerate(steps) if step]
            if sum(fitting) > 0.7 * len(steps):
                yield name
                break


def _products(figures: Figures) -> tuple[str, ...]:
    """Columns that are two others multiplied, and so belong to their own row."""
    return tuple(
        name
        for name, values in figures.items()
        if any(
            all(_equal(value, a * b) for value, a, b in zip(values, *factors, strict=True))
            for factors in combinations((it for other, it in figures.items() if other != name), 2)
        )
    )


def _mostly(pairs: Iterable[tuple[float, float]]) -> bool:
    agreeing = [_equal(*it) for it in pairs]
    return sum(agreeing) > 0.6 * len(agreeing)


def _equal(one: float, other: float) -> bool:
    return isclose(one, other, rel_tol=1e-9, abs_tol=0.011)
