"""Finds tables whose every record is laid out over two rows, often under two rows of header."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import BLANK, DATE, NULL, NUMBER, TEXT, YEAR
from connectors.tables.cleaning.labels import PLAIN_TOTAL, TOTAL
from connectors.tables.cleaning.layout.blocks import Block
from connectors.tables.cleaning.layout.body import label, usual_kinds
from connectors.tables.cleaning.layout.headers import filled
from connectors.tables.grid import Grid, check_size, taken

MAX_AFTER = 6  # totals and footnotes under the last record


@dataclass(frozen=True)
class Pairs:
    joins: dict[int, int]  # each record's second row, and its first
    names: int | None  # the row that names the cells of the second rows
    apart: Sequence[int]  # columns whose second rows hold something else than their first
    sure: bool = True


def find_pairs(block: Block, rows: Sequence[int]) -> Pairs | None:
    grid, header = block.grid, block.header
    if len(header) == 2 and (pairs := _under_names(grid, rows, header[1])):
        return pairs
    if len(header) != 1 or not rows:
        return None
    is_names = rows[0] == header.stop and set(grid.patterns[rows[0]]) <= {TEXT, BLANK}
    if is_names and (pairs := _under_names(grid, rows[1:], rows[0])) and pairs.sure:
        return pairs
    return _without_names(grid, rows)


def _under_names(grid: Grid, rows: Sequence[int], names: int) -> Pairs | None:
    """Each row of the header must have the shape of its row of the records, which groups and units don't."""
    if len(filled(grid.patterns[names])) < 2:
        return None
    rows = _alternating(grid, rows) or _alternating_digits(grid, rows)
    upper, lower = _usual(grid, rows[::2]), _usual(grid, rows[1::2])
    heads = [set(filled(grid.patterns[row])) for row in (names - 1, names)]
    if not rows or len(filled(lower)) < 2 or not (set(filled(upper)) <= heads[0] and set(filled(lower)) <= heads[1]):
        return None
    # Names that differ in kind are labels of like rows, as "2025" and "Change" are, if the same one keeps coming back.
    differ = [
        column
        for column in filled(lower)
        if upper[column] != BLANK and (upper[column] != lower[column] or upper == lower)
        if len(taken(grid.columns[column], rows[1::2]).unique()) > 1
    ]
    if not differ and heads[0] == heads[1]:
        return None
    return Pairs(dict(zip(rows[1::2], rows[::2], strict=True)), names, sorted(heads[1]), sure=bool(differ))


def _without_names(grid: Grid, rows: Sequence[int]) -> Pairs | None:
    """Second rows that fill the cells which the first leave blank, or that hold text under a date or a figure."""
    if len(rows := _alternating(grid, rows)) < 6:
        return None
    upper, lower = _usual(grid, rows[::2]), _usual(grid, rows[1::2])
    both = [column for column in filled(lower) if upper[column] != BLANK]
    apart = [column for column in both if upper[column] != TEXT == lower[column]]
    if len(filled(upper)) < 2 or (both and (not apart or set(lower) - {TEXT, BLANK, NULL})):
        return None
    if any(TOTAL.search(label(grid, row)) for row in rows[1:6:2]):
        return None
    return Pairs(dict(zip(rows[1::2], rows[::2], strict=True)), None, apart)


def _usual(grid: Grid, rows: Sequence[int]) -> str:
    return usual_kinds(grid.count_patterns(list(rows))).replace(YEAR, NUMBER)


def _alternating(grid: Grid, rows: Sequence[int]) -> Sequence[int]:
    """The rows of whole records, if some column has one kind of cell in their first rows and never in their second."""
    head = [grid.patterns[row].replace(YEAR, NUMBER) for row in rows[:4]]
    for column, kinds in enumerate(zip(*head, strict=True) if len(head) == 4 else ()):
        if kinds[0] == kinds[2] in (TEXT, NUMBER, DATE) and kinds[0] not in (kinds[1], kinds[3]):
            starts = (grid.patterns[row][column].replace(YEAR, NUMBER) == kinds[0] for row in rows)
            if found := _in_turn(grid, rows, starts):
                return found
    return []


def _alternating_digits(grid: Grid, rows: Sequence[int]) -> Sequence[int]:
    """Likewise where a code and a name take turns in the first column."""
    if len(rows) < 6:
        return []
    cells = grid.columns[filled(grid.patterns[rows[0]])[0]]

    def is_code(row: int) -> bool:
        return any(map(str.isdigit, cells[row].as_py()))

    return _in_turn(grid, rows, (is_code(row) == is_code(rows[0]) for row in rows))


def _in_turn(grid: Grid, rows: Sequence[int], starts: Iterable[bool]) -> Sequence[int]:
    end = next((place for place, is_start in enumerate(starts) if is_start != (place % 2 == 0)), len(rows))
    end -= end % 2
    if end < max(4, len(rows) - MAX_AFTER):
        return []
    rest = [row for row in rows[end:] if NUMBER in grid.patterns[row]]
    if rest and not PLAIN_TOTAL.search(label(grid, rest[0])):
        return []
    return [*rows[:end], *rest] if len(rest) == 2 else list(rows[:end])  # a total may take two rows as well


def spread(block: Block, pairs: Pairs) -> Block:
    """Moves what the second rows hold to columns of its own, so that joining the rows mixes nothing."""
    grid = block.grid
    columns, marks = list(grid.columns), dict(grid.marks)
    check_size(grid.height, len(columns) + len(pairs.apart))
    lower = {*pairs.joins, pairs.names}
    is_lower = pa.array([row in lower for row in range(grid.height)])
    # With no name of its own, a new column repeats the header of the one that it came from.
    is_moved = pa.array([row in lower or (pairs.names is None and row in block.header) for row in range(grid.height)])
    for column in pairs.apart:
        if column in marks:
            marks[len(columns)] = marks[column]
        columns.append(pc.if_else(is_moved, columns[column], ""))
        columns[column] = pc.if_else(is_lower, "", columns[column])
    header = block.header if pairs.names is None else range(block.header.start, pairs.names + 1)
    body = range(header.stop, block.body.stop)
    return replace(block, grid=replace(grid, columns=columns, marks=marks), header=header, body=body)
