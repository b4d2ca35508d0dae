"""Tells header rows from titles above them and records below, and joins headers of several rows."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from connectors.tables.bilingual import translates
from connectors.tables.cells import BLANK, DATE, NULL, NUMBER, TEXT, YEAR
from connectors.tables.cleaning.columns.units import in_line, is_unit
from connectors.tables.cleaning.columns.vocabulary import HEADING, spaced
from connectors.tables.grid import Grid

LOOKAHEAD = 60
MAX_HEADER_ROWS = 6
VALUES = NUMBER + YEAR + DATE
# "Unit: thousands" and "Printed: today" stand where a header's upper row would.
CAPTION = re.compile(r".*[:：]\s*\S.*|[(（].*[)）]", re.S)


@lru_cache(maxsize=10_000)
def filled(pattern: str) -> tuple[int, ...]:
    return tuple(column for column, kind in enumerate(pattern) if kind != BLANK)


def profile(grid: Grid, start: int, stop: int) -> dict[int, str]:
    """The columns that mostly hold values in the rows from `start` on, and their kind."""
    rows: list[str] = []
    for pattern in grid.patterns[start : min(stop, start + LOOKAHEAD)]:
        if not filled(pattern) and len(rows) >= 2 and NUMBER in rows[-1]:
            break
        if len(filled(pattern)) >= min(2, len(pattern)):
            rows.append(pattern)
    # Further rows of the header must not outvote the records of a short table.
    lead = next((n for n, row in enumerate(rows[:MAX_HEADER_ROWS]) if any(kind in VALUES for kind in row)), 0)
    rows = rows[lead:]
    found = {}
    for column, cells in enumerate(zip(*rows, strict=True)):
        seen = Counter(cells)
        if sum(seen[kind] for kind in VALUES) > seen[TEXT]:
            found[column] = max(VALUES, key=seen.__getitem__)
    return found


def names_over_values(grid: Grid, row: int, typed: dict[int, str]) -> list[str]:
    """The row's cells that name a column of values; none if it holds values of its own there."""
    pattern, names = grid.patterns[row], []
    periods = _periods(grid, row, typed)
    for column, kind in typed.items():
        here = pattern[column]
        if here == TEXT or column in periods or (here == DATE and kind != DATE):
            names.append(grid.columns[column][row].as_py())
        elif here not in (BLANK, NULL):
            return []
    return names


def _periods(grid: Grid, row: int, typed: dict[int, str]) -> list[int]:
    """Columns headed by years, or by 1, 2, 3 and so on."""
    pattern = grid.patterns[row]
    columns = [column for column in typed if pattern[column] in (NUMBER, YEAR)]
    texts = [grid.columns[column][row].as_py() for column in columns]
    if not all(text.isdecimal() and len(text) < 7 for text in texts):
        return []
    steps = {int(later) - int(earlier) for earlier, later in pairwise(dict.fromkeys(texts))}
    if all(pattern[column] == YEAR and typed[column] == NUMBER for column in columns):
        return columns if all(abs(step) <= 10 for step in steps) else []
    if len(columns) < 4 or min(steps, default=0) < 1:
        return []
    # Bands such as 0, 5, 10, 20 rise in round steps, under a first cell that is a name.
    bands = pattern[0] == TEXT and len(columns) == len(typed) and all(step % 5 == 0 and step <= 50 for step in steps)
    return columns if steps == {1} or bands else []


def is_record(grid: Grid, row: int, typed: dict[int, str]) -> bool:
    """Whether a first row reads as data. Columns may be headed by numbers, but then the others have names."""
    pattern = grid.patterns[row]
    if names_over_values(grid, row, typed) or not any(pattern[column] in VALUES for column in typed):
        return False
    return sum(pattern[column] == TEXT for column in typed) == 0


def find_header(grid: Grid, start: int, stop: int) -> range | None:
    """The header of the first table from `start` on. It is empty, and at the first record, if there is none."""
    main = _first_wide_row(grid, start, stop)
    if main is None:
        return None
    typed = profile(grid, main + 1, stop)
    top, bottom = main, main if is_record(grid, main, typed) else main + 1
    while top > start and main - top < MAX_HEADER_ROWS and _is_upper_row(grid, top - 1, range(top, bottom)):
        top -= 1
    while top < bottom < stop - 1 and bottom - top < MAX_HEADER_ROWS and _is_lower_row(grid, range(top, bottom), stop):
        bottom += 1
    return range(top, bottom)


def _first_wide_row(grid: Grid, start: int, stop: int) -> int | None:
    patterns = grid.patterns
    wide = (row for row in range(start, stop) if len(filled(patterns[row])) > 1)
    for row in wide:
        here = len(filled(patterns[row]))
        block = [row]
        while block[-1] + 1 < min(stop, row + LOOKAHEAD) and filled(patterns[block[-1] + 1]):
            block.append(block[-1] + 1)
        widths = sorted(len(filled(patterns[other])) for other in block)
        if here < 0.6 * widths[len(widths) * 3 // 4] or _ends_preamble(grid, block, here):
            continue
        if not _is_aside(grid, row, len(block) == 1, stop):
            return row
    return None


def _is_aside(grid: Grid, row: int, alone: bool, stop: int) -> bool:
    """A title, a comment or a line of `key:, value` pairs that happens to be as wide as the header below it."""
    pattern, cells = grid.patterns[row], [*filter(None, grid.row(row))]
    keyed = all(cell.endswith((":", "：")) for cell in cells[::2]) and not cells[1].endswith((":", "："))
    if not (alone or keyed or cells[0].startswith("# ")):
        return False
    wide = (other for other in range(row + 1, min(stop, row + LOOKAHEAD)) if len(filled(grid.patterns[other])) > 1)
    if (below := next(wide, None)) is None:
        return False
    if keyed:
        return True
    names = names_over_values(grid, below, typed := profile(grid, below + 1, stop))
    heads = len(set(names)) == len(typed) > 0 and len(filled(grid.patterns[below])) >= len(filled(pattern))
    wider = NUMBER not in grid.patterns[below] and len(filled(grid.patterns[below])) > len(filled(pattern))
    return heads or (wider and not typed) or (not alone and grid.text(below).startswith("# "))


def _ends_preamble(grid: Grid, block: Sequence[int], width: int) -> bool:
    """Whether a wider row of names, with rows as wide under it, follows with no blank row between."""
    for row, below in pairwise(block[1:]):
        pattern = grid.patterns[row]
        if len(filled(pattern)) > width:
            return NUMBER not in pattern and DATE not in pattern and len(filled(grid.patterns[below])) > width
    return False


def _is_upper_row(grid: Grid, row: int, header: range) -> bool:
    pattern, cells = grid.patterns[row], grid.row(row)
    columns = filled(pattern)
    below = filled(grid.patterns[row + 1])
    if not columns or NUMBER in pattern:
        return False
    merges = grid.merges_by_row.get(row, [])
    if any(merge.bottom > row + 1 and merge.right - merge.left == 1 and cells[merge.left] for merge in merges):
        return len(columns) > 1
    groups = [cells[column] for column in columns if column > 0]
    if (
        not groups
        or sum(bool(CAPTION.fullmatch(cell)) for cell in groups) * 2 > len(groups)
        or cells[0].endswith((":", "："))
    ):
        return False
    names = [name for name in header_texts(grid, header) if name]
    if not names or len(set(names)) < len(names) or (columns[0] < below[0] and len(columns) > 1):
        return True
    if len(columns) == 1:
        return any(below[0] < merge.left < merge.right - 1 for merge in merges)
    is_spaced = len(columns) > 2 and columns[1:] != tuple(range(columns[1], columns[-1] + 1))
    spans = any(merge.left > below[0] for merge in merges)
    return columns[0] > below[0] or is_spaced or spans or not set(columns) <= set(below)


def _is_lower_row(grid: Grid, header: range, stop: int) -> bool:
    row = header.stop
    pattern = grid.patterns[row]
    columns = filled(pattern)
    if not columns:  # a row of units may stand apart from its header
        following = grid.patterns[row + 1] if row + 2 < stop else ""
        is_inset = len(filled(following)) > 1 and following[filled(grid.patterns[header.start])[0]] == BLANK
        return is_inset and _is_lower_row(grid, range(header.start, row + 1), stop)
    if len(columns) == 1 and pattern[columns[0]] != TEXT:
        return False
    merges = [merge for above in header for merge in grid.merges_by_row.get(above, [])]
    typed = profile(grid, row + 1, stop)
    names = names_over_values(grid, row, typed)
    if len(columns) == 1 and (not typed or columns[0] <= min(typed)):
        return False
    if any(merge.bottom > row for merge in merges):
        return True
    above = header_texts(grid, header, spread=False)
    if any(kind in VALUES for kind in pattern) and not names:
        return False
    spans = [merge for merge in merges if merge.top == row - 1 and merge.right - merge.left > 1]
    if any(pattern[merge.left : merge.right].count(TEXT) > 1 for merge in spans):
        return True
    unnamed = [column for column in columns if not above[column]]
    if not names:
        return bool(typed) and (len(unnamed) == len(columns) or (columns[0] in unnamed and len(header) > 1))
    if len(set(names)) == 1 and pattern[0] != BLANK and not unnamed:
        return False
    repeats = len({name for name in above if name}) < len([name for name in above if name])
    leading = next(column for column, name in enumerate(above) if name or pattern[column] != BLANK)
    worded = len(set(names)) >= max(2, len(typed) * 0.6) and not any(kind in VALUES for kind in pattern)
    return bool(unnamed) or repeats or pattern[leading] == BLANK or worded


def find_glosses(grid: Grid, header: range, stop: int) -> range:
    """Rows under the header that give its units or say it again in another language. They add nothing to a name."""
    row = header.stop
    while header and row < min(stop - 1, header.stop + 2) and _is_gloss(grid, header, row, stop):
        row += 1
    return range(header.stop, row)


def _is_gloss(grid: Grid, header: range, row: int, stop: int) -> bool:
    pattern, cells = grid.patterns[row], grid.row(row)
    columns = filled(pattern)
    if not columns or any(pattern[column] in VALUES and not cells[column].endswith("000") for column in columns):
        return False
    typed = profile(grid, row + 1, stop)
    over_values = [cells[column] for column in typed if pattern[column] not in (BLANK, NULL)]
    labels = [cells[column] for column in columns if column not in typed and pattern[column] != NULL]
    if len(columns) == 1 and labels:  # a caption, unless it is the first of several headings
        is_only = not any(len(filled(other)) == 1 for other in grid.patterns[row + 1 : min(stop, row + LOOKAHEAD) - 1])
        return is_only and labels[0][0] in "(（單" and any(unit.scale > 1 for unit in in_line(labels[0]))
    if over_values and all(is_unit(cell) and not cell[1:].replace(",", "").isdigit() for cell in over_values):
        return all(is_unit(cell) or re.fullmatch(r"(?i)\W*(units?|單位)\W*", cell) for cell in labels)
    if any(kind in VALUES for kind in pattern) or not translates(grid.row(header[-1]), cells):
        return False
    # A foreign name in the first record must not pass for a header.
    headings = sum(bool(HEADING.search(spaced(cells[column]))) for column in columns)
    if typed:
        return len(over_values) == len(typed) and any(HEADING.search(spaced(cell)) for cell in (*over_values, *labels))
    below = [grid.row(other) for other in range(row + 1, min(stop, row + 4))]
    is_unlike = all(sum(bool(HEADING.search(spaced(cell))) for cell in other) < headings for other in below)
    return headings >= max(2, len(columns) / 2) and is_unlike


def header_texts(grid: Grid, header: range, *, spread: bool = True) -> list[str]:
    """Each column's header, its rows joined. A name in an upper row reaches over the columns of its group."""
    rows = [[" ".join(cell.split()) for cell in grid.row(row)] for row in header]
    width = len(grid.columns)
    named = [any(cells[column] for cells in rows) for column in range(width)]
    starts: set[int] = set()
    for level, cells in enumerate(rows if spread else []):
        own = {column for column, cell in enumerate(cells) if cell}
        merges = [merge for merge in grid.merges_by_row.get(header[level], []) if merge.left < width]
        for merge in merges:
            for column in range(merge.left, min(merge.right, width)):
                cells[column] = cells[merge.left]
        if not any(merge.right - merge.left > 1 for merge in merges):
            lower = [any(below[column] for below in rows[level + 1 :]) for column in range(width)]
            for column in range(1, width):
                if not cells[column] and column not in starts and named[column] and lower[column] and lower[column - 1]:
                    cells[column] = cells[column - 1]
        starts |= own
    return [" / ".join(dict.fromkeys(cells[column] for cells in rows if cells[column])) for column in range(width)]
