"""Sorts the rows under a header into records, section headings and footnotes."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from connectors.tables.cells import BLANK, DATE, NULL, NUMBER, TEXT, YEAR, Array
from connectors.tables.cleaning.labels import BALANCE, FOOTNOTE, PLAIN_TOTAL, TOTAL
from connectors.tables.cleaning.layout.blocks import Block, is_called_total
from connectors.tables.cleaning.layout.headers import VALUES, filled
from connectors.tables.grid import Grid, taken
from connectors.tables.notes import Note


@dataclass
class Body:
    grid: Grid
    rows: Sequence[int]  # records and totals
    headings: dict[int, str] = field(default_factory=dict)  # by the place in `rows` where each section starts
    notes: list[Note] = field(default_factory=list)
    guesses: dict[str, str] = field(default_factory=dict)  # the doubt that a note becomes if the table has no totals
    footnotes: list[int] = field(default_factory=list)

    @cached_property
    def columns(self) -> list[Array]:
        return [taken(column, self.rows) for column in self.grid.columns]

    @cached_property
    def patterns(self) -> list[str]:
        rows, patterns = self.rows, self.grid.patterns
        return patterns[rows.start : rows.stop] if isinstance(rows, range) else list(map(patterns.__getitem__, rows))

    @cached_property
    def seen(self) -> Counter[str]:
        return self.grid.count_patterns(self.rows)

    @cached_property
    def usual(self) -> str:
        return usual_kinds(self.seen)

    def place(self, row: int) -> int | None:
        place = bisect_left(self.rows, row)
        return place if place < len(self.rows) and self.rows[place] == row else None

    def note(self, key: str, places: Collection[int], column: str | None = None) -> Note:
        rows = [self.rows[place] for place in sorted(places)]
        return self.grid.note(key, rows, lambda row: label(self.grid, row), column)


def label(grid: Grid, row: int) -> str:
    """What a row is called: the cell before its figures that names a total or a balance, or else its first text."""
    cells, pattern = grid.row(row), grid.patterns[row]
    texts = [column for column, kind in enumerate(pattern) if kind == TEXT]
    names = [cells[column] for column in texts if column < pattern.rfind(NUMBER)]
    worded = [name for name in names if PLAIN_TOTAL.search(name) or BALANCE.search(name) or TOTAL.match(name)]
    dates = [cell for cell, kind in zip(cells, pattern, strict=True) if kind in (DATE, YEAR)]
    return next(iter([*worded, *(cells[column] for column in texts), *dates]), "")


def usual_kinds(seen: Mapping[str, int]) -> str:
    """The kind that each column mostly holds, from how often each pattern occurs; blank if it holds nothing."""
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


def filled_rows(block: Block) -> Sequence[int]:
    """The rows under the header, without blank ones, rules of dashes and repeats of the header."""
    grid = block.grid
    dashed = grid.rows_where(block.body, lambda pattern: set(pattern) == {NULL})
    rules = [row for row in dashed if re.fullmatch(r"[-_ ]*[-_]{3}[-_ ]*", grid.text(row))]
    blank = grid.rows_where(block.body, lambda pattern: not filled(pattern))
    return _without(block.body, {*rules, *blank, *block.repeats})


def usual_in_records(grid: Grid, rows: Sequence[int]) -> str:
    """A row of one cell may be no record, so it has no say."""
    return usual_kinds({pattern: n for pattern, n in grid.count_patterns(rows).items() if len(filled(pattern)) > 1})


def read_body(block: Block) -> Body:
    grid, rows = block.grid, filled_rows(block)
    notes, guesses = [], dict[str, str]()
    if repeats := sorted(row for row in block.repeats if row in block.body):
        notes.append(grid.note("header_repeats", repeats))
    if not (usual := usual_in_records(grid, rows)):
        return Body(grid, rows, {}, notes)
    if footer := [] if block.exact else _footer(grid, rows, usual):
        rows = rows[: -len(footer)]
        notes.append(grid.note("lines_below", footer))
        guesses |= {} if _is_plainly_footer(grid, footer[0], usual) else {"lines_below": "footnotes_guessed"}
    alone = grid.rows_where(rows, lambda pattern: len(filled(pattern)) == 1)
    if remarks := [row for row in alone if _is_remark(grid, row, usual)]:
        notes.append(grid.note("remarks", remarks))
        rows, alone = _without(rows, set(remarks)), list(_without(alone, set(remarks)))
    found, sure = _headings(grid, rows, alone, usual)
    rows = _without(rows, set(found))
    headings: dict[int, str] = {}
    for row in found:
        place, text = bisect_left(rows, row), grid.text(row).rstrip(":： ")
        headings[place] = f"{headings[place]} / {text}" if place in headings else text
    if found:
        notes.append(grid.note("headings", found))
        guesses |= {} if sure else {"headings": "headings_guessed"}
    return Body(grid, rows, headings, notes, guesses, [*remarks, *footer])


def _without(rows: Sequence[int], out: set[int]) -> Sequence[int]:
    """Rows with none missing stay a range, which Arrow slices for nothing."""
    kept = [row for row in rows if row not in out] if out else rows
    return range(kept[0], kept[-1] + 1) if kept and kept[-1] - kept[0] + 1 == len(kept) else kept


def _after_gap(grid: Grid, row: int) -> bool:
    return row > 0 and not filled(grid.patterns[row - 1])


def _is_merged(grid: Grid, row: int) -> bool:
    return any(merge.right - merge.left > 1 for merge in grid.merges_by_row.get(row, []))


def _is_remark(grid: Grid, row: int, usual: str) -> bool:
    """A rule of dashes or other marks, or a footnote that stands where a date or a number should."""
    column = filled(pattern := grid.patterns[row])[0]
    if pattern[column] == NULL:
        return len(grid.text(row)) > 3
    if re.fullmatch("[=~`]{3,}", grid.text(row)):
        return True
    return pattern[column] == TEXT and usual[column] != TEXT and bool(FOOTNOTE.match(grid.text(row)))


def _footer(grid: Grid, rows: Sequence[int], usual: str) -> list[int]:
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
                or _follows_total(grid, rows[place - 1], first)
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
    return list(rows[start:])


def _follows_total(grid: Grid, above: int, text: str) -> bool:
    """A short name under "Total Gas Ltd" is one more record."""
    is_sentence = len(text.split()) > 3 or (len(text) > 10 and not text.isascii())
    return is_called_total(grid, above) and (is_sentence or bool(PLAIN_TOTAL.search(label(grid, above))))


def _is_plainly_footer(grid: Grid, row: int, usual: str) -> bool:
    """A record that holds only a name can start like a footnote, or follow one that reads like a total."""
    column, text = filled(grid.patterns[row])[0], grid.text(row)
    if usual[column] != TEXT or _after_gap(grid, row) or _is_merged(grid, row):
        return True
    first = grid.columns[column][row].as_py()
    return len(first) > 60 or bool(FOOTNOTE.match(text) and re.search(r"^[^\w#]|^\d|^# |^\w{1,2}\) |[:：]", first))


def _headings(grid: Grid, rows: Sequence[int], alone: list[int], usual: str) -> tuple[list[int], bool]:
    """Which lone cells head sections, and whether that is beyond doubt. The rest are records with little in them."""
    first_value = next((column for column, kind in enumerate(usual) if kind == NUMBER and column), len(usual))
    found, plain, marked = [], [], False
    for row in alone:
        column = filled(pattern := grid.patterns[row])[0]
        if row == rows[-1] or column >= first_value or (pattern[column] != TEXT and usual[column] != TEXT):
            continue
        own_style = usual[column] != TEXT or _is_merged(grid, row) or grid.text(row).endswith((":", "："))
        marked = marked or (own_style and (row == rows[0] or usual[column] in (TEXT, BLANK) or len(alone) > 1))
        if own_style or row == rows[0] or _after_gap(grid, row) or is_called_total(grid, row - 1):
            found.append(row)
        else:
            plain.append(row)
    if not found:
        return [], True
    if marked or len(found) > 1:
        return found, marked or any(_after_gap(grid, row) for row in found)
    if found[0] != rows[0]:
        after_total = is_called_total(grid, rows[rows.index(found[0]) - 1])
        return found if after_total or usual[filled(grid.patterns[found[0]])[0]] != TEXT else [], False
    has_totals = any(is_called_total(grid, row) for row in rows[:200])
    spread = plain and len(plain) * 3 <= len(rows) and usual.count(NUMBER) > 1
    return found + plain if has_totals or spread else [], False
