"""Sorts the rows under a header into records, section headings and footnotes."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa

from connectors.tables.cells import BLANK, DATE, NULL, NUMBER, TEXT, YEAR, Array, numbered, quoted
from connectors.tables.grid import Grid
from connectors.tables.headers import VALUES, filled
from connectors.tables.labels import BALANCE, FOOTNOTE, TOTAL
from connectors.tables.layout import Block
from connectors.tables.notes import Note


@dataclass
class Body:
    grid: Grid
    rows: list[int]  # records and totals
    headings: dict[int, str]  # by the place in `rows` where each section starts
    notes: list[Note]
    guesses: list[Note] = field(default_factory=list)  # those that are doubts, unless the table proves to have totals

    @cached_property
    def columns(self) -> list[Array]:
        if self.rows and self.rows[-1] - self.rows[0] + 1 == len(self.rows):
            return [column.slice(self.rows[0], len(self.rows)) for column in self.grid.columns]
        rows = pa.array(self.rows, pa.int64())
        return [column.take(rows) for column in self.grid.columns]

    @cached_property
    def patterns(self) -> list[str]:
        return list(map(self.grid.patterns.__getitem__, self.rows))

    def label(self, place: int) -> str:
        """What the row is called: the cell that names a total or a balance, or else its first text."""
        cells = zip(self.grid.row(self.rows[place]), self.patterns[place], strict=True)
        texts = [cell for cell, kind in cells if kind == TEXT]
        return next((text for text in texts if TOTAL.search(text) or BALANCE.search(text)), texts[0] if texts else "")


def usual_kinds(patterns: list[str]) -> str:
    """The kind that each column mostly holds; blank if it holds nothing."""
    seen = Counter(patterns)
    usual = ""
    for column in range(len(next(iter(seen), ""))):
        kinds: Counter[str] = Counter()
        for pattern, times in seen.items():
            kinds[pattern[column]] += times
        if not (values := sum(kinds[kind] for kind in VALUES)) or kinds[TEXT] > values:
            usual += TEXT if kinds[TEXT] or kinds[NULL] else BLANK
        else:
            usual += DATE if kinds[DATE] * 2 > values else YEAR if kinds[YEAR] >= 0.9 * values else NUMBER
    return usual


def read_body(block: Block) -> Body:
    grid, patterns = block.grid, block.grid.patterns
    blank = BLANK * len(grid.columns)
    rows = [row for row in block.body if patterns[row] != blank and row not in block.repeats]
    notes, guesses = [], []
    if repeats := sorted(row for row in block.repeats if row in block.body):
        notes.append(Note(f"left out the header where it is repeated, in {numbered(repeats)}"))
    dashed = {pattern for pattern in set(patterns[block.body.start : block.body.stop]) if set(pattern) == {NULL}}
    if dashed:
        rows = [
            row
            for row in rows
            if patterns[row] not in dashed or not re.fullmatch(r"[-_ ]*[-_]{3}[-_ ]*", grid.text(row))
        ]
    own = list(map(patterns.__getitem__, rows))
    lone = {pattern for pattern in set(own) if len(filled(pattern)) == 1}
    usual = usual_kinds([pattern for pattern in own if pattern not in lone] if lone else own)
    if not usual:
        return Body(grid, rows, {}, notes)
    if not block.exact and (footer := _footer(grid, rows, usual)):
        del rows[-len(footer) :]
        notes.append(Note(f"left out {numbered(footer)}, below the table: {quoted([grid.text(r) for r in footer], 6)}"))
        guesses += [] if _is_plainly_footer(grid, footer[0], usual) else notes[-1:]
    alone = [row for row in rows if patterns[row] in lone] if lone else []
    if remarks := {row for row in alone if _is_remark(grid, row, usual)}:
        notes.append(
            Note(f"left out remarks in {numbered(sorted(remarks))}: {quoted([*map(grid.text, sorted(remarks))])}")
        )
        rows, alone = [row for row in rows if row not in remarks], [row for row in alone if row not in remarks]
    found, sure = _headings(grid, rows, alone, usual)
    if not found:
        return Body(grid, rows, {}, notes, guesses)
    skipped = set(found)
    rows = [row for row in rows if row not in skipped]
    headings: dict[int, str] = {}
    for row in found:
        place, text = bisect_left(rows, row), grid.text(row).rstrip(":： ")
        headings[place] = f"{headings[place]} / {text}" if place in headings else text
    text = f"took {numbered(found)} for section headings, kept as a column: {quoted([*headings.values()])}"
    notes.append(Note(text))
    return Body(grid, rows, headings, notes, guesses + ([] if sure else notes[-1:]))


def _after_gap(grid: Grid, row: int) -> bool:
    return row > 0 and not filled(grid.patterns[row - 1])


def _is_merged(grid: Grid, row: int) -> bool:
    return any(merge.right - merge.left > 1 for merge in grid.merges_by_row.get(row, []))


def _is_remark(grid: Grid, row: int, usual: str) -> bool:
    """A rule of dashes, or a footnote that stands where a date or a number should."""
    column = filled(pattern := grid.patterns[row])[0]
    if pattern[column] == NULL:
        return len(grid.text(row)) > 3
    return pattern[column] == TEXT and usual[column] != TEXT and bool(FOOTNOTE.match(grid.text(row)))


def _footer(grid: Grid, rows: list[int], usual: str) -> list[int]:
    """The last rows, from the first sign that the records have ended."""
    width = len(usual) - usual.count(BLANK)
    start = len(rows)
    for place in range(len(rows) - 1, 0, -1):
        row = rows[place]
        columns = filled(pattern := grid.patterns[row])
        first = grid.columns[columns[0]][row].as_py()
        noted = bool(FOOTNOTE.match(first)) or first.endswith((":", "："))
        misfit = any(
            pattern[column] in (TEXT, DATE) and usual[column] not in (TEXT, pattern[column]) for column in columns
        )
        has_value = any(pattern[column] in VALUES and usual[column] in VALUES for column in columns)
        if len(columns) == 1:
            if has_value and pattern[columns[0]] != DATE and usual[columns[0]] == NUMBER and columns[0] > 0:
                break
            ends = not has_value and (
                noted
                or misfit
                or len(first) > 60
                or _after_gap(grid, row)
                or _is_merged(grid, row)
                or TOTAL.search(grid.text(rows[place - 1])) is not None
            )
        elif has_value and not (noted and len(columns) == 2 < width and not TOTAL.search(first)):
            if not (len(columns) == 2 and width > 3 and misfit and len(grid.text(row)) > 40):
                break
            ends = _after_gap(grid, row)
        else:
            sparse = len(columns) <= max(2, width / 2)
            if not (noted or (sparse and (misfit or len(columns) < width))):
                break
            ends = (noted and (misfit or _after_gap(grid, row))) or (_after_gap(grid, row) and (misfit or width > 3))
        if ends:
            start = place
    return rows[start:]


def _is_plainly_footer(grid: Grid, row: int, usual: str) -> bool:
    """A record that holds only a name can start like a footnote, or follow one that reads like a total."""
    column, text = filled(grid.patterns[row])[0], grid.text(row)
    if usual[column] != TEXT or _after_gap(grid, row) or _is_merged(grid, row):
        return True
    first = grid.columns[column][row].as_py()
    return len(first) > 60 or bool(FOOTNOTE.match(text) and re.search(r"^[^\w#]|^\d|^# |^\w{1,2}\) |[:：]", first))


def _headings(grid: Grid, rows: list[int], alone: list[int], usual: str) -> tuple[list[int], bool]:
    """Which lone cells head sections, and whether that is beyond doubt. The rest are records with little in them."""
    first_value = next((column for column, kind in enumerate(usual) if kind == NUMBER and column), len(usual))
    found, plain, marked = [], [], False
    for row in alone:
        column = filled(pattern := grid.patterns[row])[0]
        if row == rows[-1] or column >= first_value or (pattern[column] != TEXT and usual[column] != TEXT):
            continue
        own_style = usual[column] != TEXT or _is_merged(grid, row) or grid.text(row).endswith((":", "："))
        marked = marked or (own_style and (row == rows[0] or usual[column] in (TEXT, BLANK) or len(alone) > 1))
        if own_style or row == rows[0] or _after_gap(grid, row) or TOTAL.search(grid.text(row - 1)):
            found.append(row)
        else:
            plain.append(row)
    if not found:
        return [], True
    if marked or len(found) > 1:
        return found, marked or any(_after_gap(grid, row) for row in found)
    if found[0] != rows[0]:
        after_total = TOTAL.search(grid.text(rows[rows.index(found[0]) - 1])) is not None
        return found if after_total or usual[filled(grid.patterns[found[0]])[0]] != TEXT else [], False
    has_totals = any(TOTAL.search(grid.text(row)) for row in rows[:200])
    spread = plain and len(plain) * 3 <= len(rows) and usual.count(NUMBER) > 1
    return found + plain if has_totals or spread else [], False
