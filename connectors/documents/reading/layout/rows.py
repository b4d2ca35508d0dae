"""Which printed lines of a table make one row, and which rows are its header."""

import re
from collections.abc import Sequence
from itertools import pairwise

from connectors.documents.reading.blocks import tidy
from connectors.documents.reading.layout.sheet import IS_CHINESE, Box, Run

Printed = dict[int, Run]  # one line of a table, by column
Row = list[list[Run]]  # the lines of each cell
IS_FIGURE = re.compile(r"[(+−-]?([A-Z]{0,3}[$€£¥])? ?\d[\d,./:-]*( ?(%|元|天|日))?\)?(⁽.*⁾)?").fullmatch
IS_COUNT = re.compile(r"\d{1,3}(\.\d+)*").fullmatch
LOOSEST = 1.75  # lines of one cell are no further apart


def rows_of(lines: Sequence[Printed], count: int, rules: Sequence[Box] = ()) -> list[Row]:
    levels = [min(run.y for run in line.values()) for line in lines]
    ruled = [any(above < rule.middle[1] < below for rule in rules) for above, below in pairwise(levels)]
    is_ruled = sum(ruled) > 2  # fewer only set off the header and the total
    steps = [below - above for above, below in pairwise(levels)]
    in_columns = ([line[n] for line in lines if n in line] for n in range(count))
    leading = min((b.y - a.y for runs in in_columns for a, b in pairwise(runs)), default=0)
    is_padded = is_ruled or sum(step > 1.15 * leading for step in steps) > 1
    rows: list[Row] = []
    for n, line in enumerate(lines):
        size = max(run.size for run in line.values())
        is_apart = n == 0 or ruled[n - 1] or steps[n - 1] > min(1.15 * leading, LOOSEST * size)
        is_beside = n > 0 and not ruled[n - 1] and steps[n - 1] < 0.9 * size
        if not is_beside and (is_apart or not _continues(rows[-1], line, is_padded, len(rows) == 1)):
            rows.append([[] for _ in range(count)])
        for column, run in line.items():
            rows[-1][column].append(run)
    return rows


def _continues(row: Row, line: Printed, is_padded: bool, is_first: bool) -> bool:
    """Whether a line that is close below a row is more of it."""
    shared = [(row[n][-1], run) for n, run in line.items() if row[n]]
    if any(IS_FIGURE(above.text) and IS_FIGURE(run.text) for above, run in shared):
        return False
    if any(above.bold != run.bold for above, run in shared):
        return False
    if is_first and all(run.bold for run in line.values()) and not any(IS_FIGURE(it.text) for it in line.values()):
        return True
    if all(_is_wrapped(above, run) for above, run in shared) and (shared or 0 not in line or not row[0]):
        return True
    if is_padded:
        return len(shared) < len(row)
    if not row[0]:
        return 0 in line and len(shared) < 2
    return 0 not in line and len(shared) < 2 and not any(IS_FIGURE(run.text) for _, run in shared)


def _is_wrapped(above: Run, run: Run) -> bool:
    if IS_CHINESE(run.text):
        return len(above.text) > 9 and above.text[-1] != "。" and run.right <= above.right + run.size / 2
    opens_low = run.text[0].islower() and (" " in above.text or not above.text[0].islower())
    return opens_low or run.text[0] == "(" or above.text.endswith((",", "&", " and", " of", " the"))


def text_of(cell: Sequence[Run]) -> str:
    return tidy(re.sub(r"(?<=\w-)\n", "", "\n".join(run.text for run in cell)))


def header_rows(rows: Sequence[Row]) -> int | None:
    """One if the first row looks like a header, none if it can't be one, and None if there is no telling."""
    first = [cell for cell in rows[0] if cell]
    if any(word.is_entry for cell in first for run in cell for word in run.words):
        return 0
    if any(cell[-1].text.endswith((":", "：")) for cell in first[:-1]) or IS_COUNT(first[0][0].text):
        return 0
    is_bold = [all(cell[0].bold for cell in row if cell) for row in rows]
    if is_bold[0] and not all(is_bold):
        return 1
    is_labelled = all(row[0] and row[0][0].bold for row in rows) and not any(is_bold)
    # A record taken for the header would lend its values to every other row.
    columns = ([text_of(cell) for cell in column] for column in zip(*rows, strict=True))
    is_record = any(top and top in below for top, *below in columns) and not _is_merged_down(rows)
    return 0 if is_labelled or is_record else None


def _is_merged_down(rows: Sequence[Row]) -> bool:
    return any(upper is lower for upper, lower in zip(rows[0], rows[1], strict=True))
