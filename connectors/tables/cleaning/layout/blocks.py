"""Finds the tables on a sheet: where each one's header is, and which rows lie under it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

import pyarrow.compute as pc

from config.settings import TableSettings
from connectors.outcomes import Outcome, SourceError
from connectors.tables.cells import BLANK, DATE, NUMBER, TEXT, YEAR, positions
from connectors.tables.cleaning.labels import BREAKDOWN, PLAIN_TOTAL, TOTAL
from connectors.tables.cleaning.layout.headers import (
    LOOKAHEAD,
    MAX_HEADER_ROWS,
    filled,
    find_glosses,
    find_header,
    names_over_values,
    profile,
)
from connectors.tables.grid import Grid, column_index
from connectors.tables.limits import MAX_TABLES
from connectors.tables.notes import Note

SETTLE = "set the table's `header_row` or `range`"
LINK = re.compile(r"(?i)\bhttps?://|\bwww\.|^\W*(?:back|return|go) to\b|^\W*(?:返?回|前往)(?:目錄|首頁)")


@dataclass
class Block:
    grid: Grid
    header: range
    body: range
    repeats: set[int] = field(default_factory=set)  # the header again, as at the top of each printed page
    notes: list[Note] = field(default_factory=list)
    exact: bool = False  # its last row was set by the user
    title: str = ""  # the lines above its header
    glosses: range = range(0)  # rows under its header that give units or a translation
    below: range = range(0)  # lines under its body that belong to no table


def find_blocks(grid: Grid) -> list[Block]:
    if grid.sheet is not None and _is_bare(grid):
        return []
    return [block for strip in _strips(grid) for block in _stacked(strip)]


def chosen_block(grid: Grid, settings: TableSettings) -> Block:
    """The table where `range` and `header_row` put it."""
    top, stop, exact = 0, grid.height, False
    if area := re.fullmatch(r"([A-Z]+)(\d+):([A-Z]+)(\d*)", (settings.range or "").upper()):
        grid = grid.strip(column_index(area[1]), column_index(area[3]) + 1)
        top, stop, exact = int(area[2]) - 1, min(int(area[4] or stop), grid.height), bool(area[4])
    last = settings.header_row - 1 if settings.header_row else top
    if not top <= last < stop or not filled(grid.patterns[last]):
        raise SourceError(Outcome.MALFORMED, "its `header_row` or `range` setting points at no header")
    header = range(max(top if area else last, last - MAX_HEADER_ROWS), last + 1)
    # The records of another table may stand above it.
    above = [row for row in range(header.start)[-LOOKAHEAD:] if NUMBER in grid.patterns[row]]
    title = _title(grid, range(max(above, default=-1) + 1, header.start))
    return Block(grid, header, range(header.stop, stop), _repeats(grid, header), exact=exact, title=title)


def _is_bare(grid: Grid) -> bool:
    """Whether a sheet holds only a lone line, or a link with a line or two beside it."""
    patterns = grid.count_patterns(range(grid.height))
    cells = sum(len(filled(pattern)) * times for pattern, times in patterns.items())
    if not 1 < cells <= 3:
        return cells < 2
    rows = grid.rows_where(range(grid.height), filled)
    links = sum(bool(LINK.search(cell)) for row in rows for cell in grid.row(row))
    return links == 1 and not any(NUMBER in pattern for pattern in patterns)


def _strips(grid: Grid) -> list[Grid]:
    """Parts tables that stand side by side. An empty column alone proves nothing: many are only spacers."""
    head = grid.patterns[:2_000]
    wide = {pattern for pattern in head if len(filled(pattern)) > 1}
    used = [any(pattern[column] != BLANK for pattern in wide) for column in range(len(grid.columns))]
    runs = [list(run) for is_used, run in groupby(range(len(used)), used.__getitem__) if is_used]
    cuts = [0]
    for before, run in pairwise(runs):
        left = [row for row, pattern in enumerate(head) if len(filled(pattern[cuts[-1] : run[0]])) > 1]
        right = [row for row, pattern in enumerate(head) if len(filled(pattern[run[0] : run[-1] + 1])) > 1]
        if len(left) < 2 or len(right) < 2 or len(right) < 0.8 * (right[-1] - right[0] + 1):
            continue
        has_labels = all(head[row][run[0]] in (TEXT, DATE, YEAR) for row in right[1:])
        has_values = any(NUMBER in head[row][run[0] : run[-1] + 1] for row in right)
        same_start = grid.row(right[0])[run[0]] == grid.row(left[0])[before[0]] != ""
        if has_labels and has_values and (same_start or abs(left[-1] - right[-1]) > 1 or left[0] != right[0]):
            cuts.append(run[0])
    return [grid.strip(*cut) for cut in pairwise([*cuts, len(used)])] if len(cuts) > 1 else [grid]


def _stacked(grid: Grid) -> list[Block]:
    blocks: list[Block] = []
    start = 0
    while (header := _next_header(grid, start)) is not None:
        blocks += _under(grid, header, start)
        start = blocks[-1].body.stop
        if len(blocks) > MAX_TABLES:
            raise SourceError(Outcome.MALFORMED, f"a sheet seems to hold more than {MAX_TABLES} tables; {SETTLE}")
    if not blocks:
        return _one_column(grid)
    # Lines such as "Account, 1234" above a table look like a small table of their own.
    largest = max(blocks, key=lambda block: len(block.body) * _width(block))
    blocks = [block for block in blocks if block is largest or not _is_preamble(block, largest)]
    if blocks == [largest] and _is_list(largest):
        return _one_column(grid)
    for start, block in zip([0, *(block.body.stop for block in blocks)], blocks, strict=False):
        _note_skipped(block, range(start, block.header.start), "lines_above")
        block.title = _title(grid, range(start, block.header.start))
        block.glosses = find_glosses(grid, block.header, block.body.stop)
        if block.body.start in block.glosses:
            block.body = range(block.glosses.stop, block.body.stop)
            block.notes.append(Note("glosses", {"lines": [*map(grid.text, block.glosses)]}))
        if not block.header:
            block.notes.append(Note("no_header"))
        elif len(block.header) > 1:
            block.notes.append(grid.note("tall_header", block.header))
    blocks[-1].below = range(blocks[-1].body.stop, grid.height)
    _note_skipped(blocks[-1], blocks[-1].below, "lines_below")
    return blocks


def _next_header(grid: Grid, start: int) -> range | None:
    """Totals are often kept above the header, where a filter leaves them in view."""
    header = find_header(grid, start, grid.height)
    for row in range(header.start, header.stop + 1) if header is not None else ():
        if runs := [marks.sums[row] for marks in grid.marks.values() if row in marks.sums]:
            lower = find_header(grid, row + 1, grid.height)
            if lower and lower.stop <= min(run.start for run in runs):
                return lower
    return header


def _note_skipped(block: Block, rows: range, key: str) -> None:
    grid = block.grid
    if not (used := grid.rows_where(rows, filled)):
        return
    typed = profile(grid, block.body.start, block.body.stop)
    like_records = [
        row
        for row in used
        if len(filled(pattern := grid.patterns[row])) >= max(3, 0.6 * _width(block))
        and typed
        and all(pattern[column] == kind for column, kind in typed.items())
        and not any(row in marks.sums for marks in grid.marks.values())
    ]
    block.notes.append(grid.note("records_outside", like_records) if like_records else grid.note(key, used))


def _one_column(grid: Grid) -> list[Block]:
    rows = grid.rows_where(range(grid.height), filled)
    if not rows:
        return []
    top = rows[1] if len(rows) > 2 and rows[1] > rows[0] + 1 and rows[2] == rows[1] + 1 else rows[0]
    if grid.sheet is not None and sum(later > row + 1 for row, later in pairwise(rows)) > max(1, len(rows) / 4):
        return []  # a page of prose
    headed = NUMBER not in grid.patterns[top] and DATE not in grid.patterns[top]
    block = Block(grid, range(top, top + headed), range(top + headed, grid.height))
    _note_skipped(block, range(top), "lines_above")
    if not headed:
        block.notes.append(Note("no_header"))
    return [block]


def _is_list(block: Block) -> bool:
    """Whether the sheet is one column of values, a few of which spill into a second."""
    patterns = block.grid.patterns[:500]
    widths = [len(filled(pattern)) for pattern in patterns]
    above, spills = widths[: block.header.start].count(1), sum(width > 1 for width in widths)
    # Lone cells beside a column of dates are text that runs on.
    is_dated = DATE in profile(block.grid, block.body.start, block.body.stop).values() and _width(block) > 2
    return above > 0 and not is_dated and widths.count(1) > spills * (2 if above > 2 else 3)


def _width(block: Block) -> int:
    rows = block.grid.patterns[block.header.start : min(block.body.stop, block.body.start + LOOKAHEAD)]
    return max(len(filled(pattern)) for pattern in rows)


def _is_preamble(block: Block, largest: Block) -> bool:
    grid = block.grid
    rows = [row for row in block.body[:LOOKAHEAD] if len(filled(grid.patterns[row])) > 1]
    if not rows:
        return True
    if block.body.start > largest.body.start or len(rows) > 30:
        return False
    if not block.header:
        return _width(block) < _width(largest) or len(rows) < 3
    typed = profile(grid, block.body.start, block.body.stop)
    steady = any(all(grid.patterns[row][column] != TEXT for row in rows) for column in typed)
    keyed = any(cell.endswith((":", "：")) for cell in grid.row(block.header.start))
    return keyed or (_width(block) < 3 and not (steady and len(rows) > 1))


def _under(grid: Grid, header: range, start: int) -> Iterator[Block]:
    """The rows under a header, up to the next table's title or header. Some headers serve several tables."""
    patterns, repeats = grid.patterns, _repeats(grid, header)
    title = _title(grid, range(start, header.start))
    typed = profile(grid, header.stop, grid.height)
    top, stop = header.stop, grid.height
    # Only a row after a narrow one, a repeat of the header, or a row that the file points out can start anything.
    narrow = set(grid.rows_where(range(top, stop), lambda pattern: len(filled(pattern)) < 2))
    for row in sorted({*(row + 1 for row in narrow), *repeats, *grid.table_starts} - narrow):
        if not header.stop <= row < grid.height:
            continue
        last = next(above for above in range(row - 1, -2, -1) if above not in narrow)  # the latest row of several cells
        between = range(last + 1, row)
        if last < top:
            pass
        elif row in repeats:
            if _title(grid, between) not in ("", title) or is_called_total(grid, last):
                stop = _end(grid, between)
                break
        elif _starts_table(grid, row, between, typed):
            stop = _end(grid, between)
            break
        elif BREAKDOWN.match(_title(grid, between)) or _changes_period(patterns, last, row):
            yield Block(grid, header, range(top, last + 1), repeats)
            top = last + 1
    yield Block(grid, header, range(top, stop), repeats)


def is_called_total(grid: Grid, row: int) -> bool:
    """By the cells before its figures. Those after them are remarks."""
    cells, pattern = grid.row(row), grid.patterns[row]
    before = cells[: pattern.rfind(NUMBER)] if TEXT in pattern.rpartition(NUMBER)[0] else cells
    return any(map((PLAIN_TOTAL if DATE in pattern else TOTAL).search, before))


def _end(grid: Grid, between: range) -> int:
    """Lone cells belong to the table above as far as the first blank row."""
    return next((row for row in between if not filled(grid.patterns[row])), between.start)


def _title(grid: Grid, rows: range) -> str:
    texts = [grid.text(row) for row in rows[-LOOKAHEAD:] if filled(grid.patterns[row])]
    return re.sub(r"(?i)\bpage \d+( of \d+)?|\(?continued\)?|第 ?\d+ ?頁|[(（]續.?[)）]", "", " ".join(texts)).strip()


def _repeats(grid: Grid, header: range) -> set[int]:
    found: set[int] = set()
    for row in header:
        cells = grid.row(row)
        if len(columns := filled(grid.patterns[row])) > 1:
            same = positions(pc.equal(grid.columns[columns[-1]], cells[columns[-1]]))
            found.update(
                other for other in same if grid.patterns[other] == grid.patterns[row] and grid.row(other) == cells
            )
    return found - set(header)


def _starts_table(grid: Grid, row: int, between: range, typed: dict[int, str]) -> bool:
    pattern, above = grid.patterns[row], grid.patterns[between.start - 1]
    if pattern == above and NUMBER in pattern:
        return False
    if row in grid.table_starts and not set(pattern) - {TEXT, BLANK} and row + 1 < grid.height:
        return bool(filled(grid.patterns[row + 1]))
    below = profile(grid, row + 1, grid.height)
    following = grid.patterns[row + 1] if row + 1 < grid.height else ""
    gap = any(not filled(grid.patterns[other]) for other in between)
    widest = max(len(filled(other)) for other in grid.patterns[max(0, between.start - LOOKAHEAD) : between.start])
    names = names_over_values(grid, row, below)
    if names and any(pattern[column] != typed.get(column) for column in below):
        worded = gap or YEAR not in pattern
        if (worded and (set(below) != set(typed) or len(set(names)) > 1)) or (
            len(filled(pattern)) > widest and YEAR not in pattern
        ):
            return True
        # One word or year where a number should be: a header only if more than a blank row sets it apart.
        return gap and len(typed) == 1 and bool(_title(grid, between) or is_called_total(grid, between.start - 1))
    if below or set(pattern) - {TEXT, BLANK} or len(filled(following)) < 2:
        return False
    return gap and (len(filled(pattern)) > widest or any(pattern[column] == TEXT for column in typed))


def _changes_period(patterns: list[str], last: int, row: int) -> bool:
    """Years, then months under the same header: together they would count everything twice."""
    column = filled(patterns[last])[0]
    return {patterns[last][column], patterns[row][column]} == {YEAR, DATE}
