"""Joins records that take up more than one row: text that runs on, and records laid out over two rows."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import pyarrow as pa

from connectors.tables.cells import BLANK, DATE, NUMBER, TEXT
from connectors.tables.cleaning.labels import BALANCE, FOOTNOTE, PLAIN_TOTAL, RUNNING_TEXT
from connectors.tables.cleaning.layout.blocks import Block
from connectors.tables.cleaning.layout.body import filled_rows, label, usual_in_records
from connectors.tables.cleaning.layout.headers import VALUES, filled, header_texts
from connectors.tables.cleaning.layout.two_rows import Pairs, find_pairs, spread
from connectors.tables.grid import Grid
from connectors.tables.notes import Note

Joins = dict[int, int]  # each row that continues a record, and the record's first row


def join_continued(block: Block, setting: bool | None) -> Block:
    if setting is False:
        return block
    rows = filled_rows(block)
    pairs = find_pairs(block, rows)
    if pairs and (pairs.sure or setting):
        return _joined(spread(block, pairs), _second_rows(pairs))
    joins, doubtful = _Text(block, rows).joins(forced=bool(setting))
    if doubtful := [*pairs.joins] if pairs and not joins else doubtful:
        note = block.grid.note("may_continue", doubtful, lambda row: label(block.grid, row))
        block = replace(block, notes=[*block.notes, note])
    return _joined(block, joins) if joins else block


def _second_rows(pairs: Pairs) -> Joins:
    return pairs.joins | ({} if pairs.names is None else {pairs.names: pairs.names - 1})


class _Text:
    """Rows that hold only text, under a record whose text they may go on with."""

    def __init__(self, block: Block, rows: Sequence[int]) -> None:
        self.grid, self.rows, self.repeats = block.grid, rows, block.repeats
        self.usual = usual_in_records(self.grid, rows)
        headers = header_texts(self.grid, block.header)
        self.running = {c for c, header in enumerate(headers) if RUNNING_TEXT.search(header.replace("_", " "))}
        self.lead = next(iter(filled(self.usual)), 0)

    def joins(self, *, forced: bool) -> tuple[Joins, list[int]]:
        """The rows to join, and those that are in doubt."""
        if not self.usual or not (forced or NUMBER in self.usual or (DATE in self.usual and self.running)):
            return {}, []
        places = self.grid.places(self.rows, self._is_text)
        if (joins := self._figures_last()) or not places:
            return joins, []
        joins, headings = self._under_records(places, forced)
        by_shape: dict[tuple[int, ...], list[int]] = {}
        for row in joins:
            by_shape.setdefault(filled(self.grid.patterns[row]), []).append(row)
        refused, doubtful = set(), []
        for shape, rows in () if forced else by_shape.items():
            if shape in headings or not self._runs_on(shape, rows, len(self.rows) - len(places)):
                refused.update(rows)
                is_ledger = self.usual[self.lead] == DATE or NUMBER in self.usual[shape[-1] :]
                if is_ledger and shape not in headings and self.lead not in shape:
                    doubtful += rows
        # A row under one that stays a record can't be joined past it.
        for row in joins:
            if row - 1 in refused:
                refused.add(row)
        return {row: first for row, first in joins.items() if row not in refused}, sorted(doubtful)

    def _is_text(self, pattern: str) -> bool:
        """A reference number in a column of text is no figure."""
        return bool(filled(pattern)) and all(self.usual[column] == TEXT for column in filled(pattern))

    def _under_records(self, places: list[int], forced: bool) -> tuple[Joins, set[tuple[int, ...]]]:
        """Each such row with the record that it follows, and the shapes of those that stand as headings do."""
        grid, joins, headings = self.grid, Joins(), set()
        last = next(
            (n for n in range(len(self.rows) - 1, -1, -1) if not self._is_text(grid.patterns[self.rows[n]])), -1
        )
        for place in places:
            row, above = self.rows[place], self.rows[max(0, place - 1)]
            shape = filled(grid.patterns[row])
            touches = place > 0 and all(between in self.repeats for between in range(above + 1, row))
            if forced and self.lead in shape and len(shape) > 1:
                continue
            if place > last and FOOTNOTE.match(grid.text(row)) and (self.lead in shape or not joins):
                continue
            if touches and above in joins:
                joins[row] = joins[above]
            elif touches and self._is_record(above):
                joins[row] = above
            elif place < last and not (touches and BALANCE.search(label(grid, above))):
                headings.add(shape)
        return joins, headings

    def _is_record(self, row: int) -> bool:
        pattern = self.grid.patterns[row]
        has_more = not self._is_text(pattern) or (self.lead in filled(pattern) and not set(self.usual) & set(VALUES))
        name = label(self.grid, row) if DATE not in pattern else ""
        return has_more and len(filled(pattern)) > 1 and not (PLAIN_TOTAL.search(name) or BALANCE.search(name))

    def _runs_on(self, shape: tuple[int, ...], rows: list[int], records: int) -> bool:
        """Whether rows of this shape are text that runs on, and not records that have little in them."""
        is_running, is_dated = set(shape) <= self.running, DATE in self.usual
        is_regular = records * 0.9 <= len(rows) and not any(later == row + 1 for row, later in pairwise(rows))
        if self.lead in shape:
            values = sum(kind in VALUES for kind in self.usual)
            is_ledger = is_dated and NUMBER in self.usual and is_running
            return len(shape) == 1 and ((is_ledger and len(rows) > 1) or (is_regular and len(rows) > 3 and values > 1))
        before_figure = NUMBER in self.usual[shape[-1] :]
        if is_running:
            return is_dated or is_regular or len(rows) > 1 or not before_figure or self.usual[self.lead] != TEXT
        return before_figure and len(rows) > 1 and (is_regular or (is_dated and len(shape) == 1))

    def _figures_last(self) -> Joins:
        """Some banks give the date on a record's first row, and its amount on the last."""
        if not self.running or self.usual[self.lead] != DATE or NUMBER not in self.usual:
            return {}

        def has_figure(pattern: str) -> bool:
            return any(self.usual[column] == NUMBER for column in filled(pattern))

        def opens(pattern: str) -> bool:
            return pattern[self.lead] == DATE and not has_figure(pattern) and bool(self.running & {*filled(pattern)})

        if len(self.grid.places(self.rows, opens)) < 2:
            return {}
        joins, first, waiting = Joins(), None, list[int]()
        for row in self.rows:
            pattern = self.grid.patterns[row]
            if pattern[self.lead] != BLANK or (first is None and not has_figure(pattern)):
                first, waiting = None if has_figure(pattern) else row, []
            elif not has_figure(pattern):
                waiting.append(row)
            elif PLAIN_TOTAL.search(name := label(self.grid, row)) or BALANCE.search(name):
                first, waiting = None, []
            elif first is None:
                return {}  # several lines with figures under one date, as an order has
            else:
                joins |= dict.fromkeys([*waiting, row], first)
                first, waiting = None, []
        return joins if len(set(joins.values())) > 1 else {}


def _joined(block: Block, joins: Joins) -> Block:
    grid, gone = block.grid, sorted(joins)

    def moved(row: int) -> int:
        return row - bisect_left(gone, row)

    def run(rows: range) -> range:
        return range(moved(rows.start), moved(rows.stop))

    return replace(
        block,
        grid=_with_texts(grid, joins),
        header=run(block.header),
        body=run(block.body),
        below=run(block.below),
        repeats={moved(row) for row in block.repeats},
        notes=[
            *(note for note in block.notes if note.key != "tall_header" or len(run(block.header)) > 1),
            Note("continued"),
        ],
    )


def _with_texts(grid: Grid, joins: Joins) -> Grid:
    folded, columns = grid.folded(joins), []
    for values in grid.columns:
        cells = values.to_pylist()
        for row, first in sorted(joins.items()):
            if cells[row]:
                cells[first] = f"{cells[first]} {cells[row]}".lstrip()
        columns.append(pa.array([cell for row, cell in enumerate(cells) if row not in joins], pa.string()))
    return replace(folded, columns=columns)
