"""A sheet's cells as trimmed text, before anything is decided about them."""

import datetime as dt
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import islice, zip_longest
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from connectors.outcomes import Outcome, SourceError
from connectors.tables.cells import Array, is_empty, kinds
from connectors.tables.notes import Note
from connectors.tables.parallel import each_column
from connectors.tables.source import MAX_CELLS, MAX_COLUMNS

PADDING = " \t\r\n\v\f\x00\x1a\u00a0\u2002\u2003\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"


class Area(NamedTuple):
    """Counted from 0; `bottom` and `right` are just past the end, as in Google's grid ranges."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass(frozen=True)
class Grid:
    sheet: str | None
    columns: Sequence[Array]
    merges: Sequence[Area] = ()
    notes: Sequence[Note] = ()
    delimiter: str = ""  # empty for a workbook

    @property
    def height(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def kinds(self) -> list[Array]:
        return each_column(kinds, self.columns, self.height)

    @cached_property
    def patterns(self) -> list[str]:
        """Each row as the kinds of its cells: `tdn.` is a text, a date, a number and a blank."""
        if not self.columns:
            return []
        encoded = pc.binary_join_element_wise(*self.kinds, "").dictionary_encode()
        return list(map(encoded.dictionary.to_pylist().__getitem__, encoded.indices.to_pylist()))

    @cached_property
    def merges_by_row(self) -> dict[int, list[Area]]:
        found: dict[int, list[Area]] = {}
        for merge in self.merges:
            found.setdefault(merge.top, []).append(merge)
        return found

    def row(self, index: int) -> list[str]:
        return [column[index].as_py() for column in self.columns]

    def text(self, index: int) -> str:
        return " ".join(filter(None, self.row(index)))

    def strip(self, left: int, right: int) -> "Grid":
        """Some of the columns; rows keep their numbers."""
        merges = [
            merge._replace(left=merge.left - left, right=min(merge.right, right) - left)
            for merge in self.merges
            if left <= merge.left < right
        ]
        return replace(self, columns=self.columns[left:right], merges=merges)


def grid_of_values(sheet: str | None, rows: Iterable[Sequence[object]], merges: Sequence[Area] = ()) -> Grid:
    """From rows of text, numbers, dates and None, which may differ in length."""
    return Grid(sheet, joined(batches([as_text(value) for value in row] for row in rows)), merges)


def batches(rows: Iterable[Sequence[str]]) -> Iterator[list[Array]]:
    """Runs of rows, as columns."""
    remaining = iter(rows)
    while batch := list(islice(remaining, 500)):
        if any(any(row[MAX_COLUMNS:]) for row in batch):
            check_size(1, MAX_COLUMNS + 1)
        cells = list(islice(zip_longest(*batch, fillvalue=""), MAX_COLUMNS)) or [("",) * len(batch)]
        yield [pa.array(column, pa.string()) for column in cells]


def joined(runs: Iterable[list[Array]]) -> list[Array]:
    chunks: list[list[Array]] = []
    height = 0
    for run in runs:
        while len(run) > max(1, len(chunks)) and is_empty(run[-1]):
            run.pop()
        check_size(height + len(run[0]), max(len(chunks), len(run)))
        chunks += [[pa.repeat("", height)] for _ in range(len(run) - len(chunks))]
        for chunk, column in zip_longest(chunks, run):
            chunk.append(pa.repeat("", len(run[0])) if column is None else pc.utf8_trim(column, PADDING))
        height += len(run[0])
    columns = [pa.concat_arrays(chunk) for chunk in chunks]
    while columns and is_empty(columns[-1]):
        columns.pop()
    return columns


def check_size(height: int, width: int) -> None:
    if width > MAX_COLUMNS:
        raise SourceError(Outcome.MALFORMED, f"it has more than {MAX_COLUMNS:,} columns")
    if height * width > MAX_CELLS:
        raise SourceError(Outcome.MALFORMED, f"it spans more than {MAX_CELLS:,} cells")


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # Spreadsheets keep 15 digits; the rest is binary noise.
        text = f"{value + 0.0:.15g}"
        return f"{Decimal(text):f}" if "e" in text and 1e-9 < abs(value) < 1e21 else text
    if isinstance(value, dt.datetime):
        return value.isoformat(" ")
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return "" if value is None else str(value)


def column_index(letters: str) -> int:
    index = 0
    for letter in letters.upper():
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1
