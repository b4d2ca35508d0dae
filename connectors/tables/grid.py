"""A sheet's cells as trimmed text, before anything is decided about them."""

import datetime as dt
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import islice, zip_longest
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from connectors.outcomes import Outcome, SourceError
from connectors.tables.cells import Array, is_empty, kinds_by_column, positions
from connectors.tables.limits import MAX_CELLS, MAX_COLUMNS
from connectors.tables.notes import Note, about_rows
from connectors.tables.parallel import each_column
from connectors.tables.reading.marks import Marks

MAX_LABELLED = 800  # rows whose labels are looked up for one note
PADDING = " \t\r\n\v\f\x00\x1a\u00a0\u2002\u2003\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
_ASCII_PADDING = "".join(filter(str.isascii, PADDING))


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
    hidden: bool = False
    marks: Mapping[int, Marks] = field(default_factory=dict)  # by column
    table_starts: Collection[int] = ()  # rows where the file itself says that a table begins
    origins: Sequence[int] | None = None  # each row's place in the sheet, once some have been taken out

    @property
    def height(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def kinds(self) -> list[Array]:
        return kinds_by_column(self.columns)

    @cached_property
    def patterns(self) -> list[str]:
        """Each row as the kinds of its cells: `tdn.` is a text, a date, a number and a blank."""
        if not self.columns:
            return []
        codes, distinct = self._coded
        return list(map(distinct.__getitem__, codes.to_pylist()))

    @cached_property
    def _coded(self) -> tuple[Array, list[str]]:
        encoded = pc.binary_join_element_wise(*self.kinds, "").dictionary_encode()
        return encoded.indices, encoded.dictionary.to_pylist()

    def count_patterns(self, rows: Sequence[int]) -> Counter[str]:
        codes, distinct = self._coded
        counts = pc.value_counts(taken(codes, rows)).to_pylist()
        return Counter({distinct[it["values"]]: it["counts"] for it in counts})

    def places(self, rows: Sequence[int], is_wanted: Callable[[str], object]) -> list[int]:
        """Where among `rows` the wanted patterns are. Each distinct pattern is judged once."""
        codes, distinct = self._coded
        wanted = [bool(is_wanted(pattern)) for pattern in distinct]
        return positions(pa.array(wanted).take(taken(codes, rows))) if any(wanted) else []

    def rows_where(self, rows: Sequence[int], is_wanted: Callable[[str], object]) -> list[int]:
        return [rows[place] for place in self.places(rows, is_wanted)]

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
        marks = {column - left: marks for column, marks in self.marks.items() if left <= column < right}
        return replace(self, columns=self.columns[left:right], merges=merges, marks=marks)

    def folded(self, into: Mapping[int, int]) -> "Grid":
        """Without the rows that `into` maps to earlier ones. What is marked in a cell under a blank one moves up."""
        kept = [row for row in range(self.height) if row not in into]

        def edge(row: int) -> int:
            return bisect_left(kept, row)

        def moved(marks: Marks, cells: Array) -> Marks:
            def place(row: int) -> int | None:
                if row >= self.height or not cells[row].as_py():
                    return None
                return edge(row) if row not in into else None if cells[into[row]].as_py() else edge(into[row])

            return marks.moved(place, edge)

        return replace(
            self,
            columns=[taken(column, kept) for column in self.columns],
            merges=[it._replace(top=edge(it.top), bottom=edge(it.bottom)) for it in self.merges if it.top not in into],
            marks={c: moved(marks, self.columns[c]) for c, marks in self.marks.items() if c < len(self.columns)},
            origins=kept,
        )

    def note(
        self, key: str, rows: Sequence[int], label: Callable[[int], str] | None = None, column: str | None = None
    ) -> Note:
        """A note that names these rows, by all their text unless `label` says otherwise."""
        numbers = [(self.origins[row] if self.origins else row) + 1 for row in rows]
        return about_rows(key, numbers, [*map(label or self.text, rows[:MAX_LABELLED])], column)


def taken(values: Array, rows: Sequence[int]) -> Array:
    return values.slice(rows.start, len(rows)) if isinstance(rows, range) else values.take(pa.array(rows, pa.int64()))


def grid_of_values(sheet: str | None, rows: Iterable[Sequence[object]], merges: Sequence[Area] = ()) -> Grid:
    """From rows of text, numbers, dates and None, which may differ in length."""
    return Grid(sheet, joined(batches(list(map(as_text, row)) for row in rows)), merges)


def batches(rows: Iterable[Sequence[str]]) -> Iterator[list[Array]]:
    """Runs of rows, as columns."""
    remaining = iter(rows)
    while batch := list(islice(remaining, 500)):
        if max(map(len, batch)) > MAX_COLUMNS and any(any(row[MAX_COLUMNS:]) for row in batch):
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
            chunk.append(pa.repeat("", len(run[0])) if column is None else column)
        height += len(run[0])
    columns = each_column(_trimmed, chunks, height)
    while columns and is_empty(columns[-1]):
        columns.pop()
    return columns


def _trimmed(chunks: list[Array]) -> Array:
    """Empties the list, so that a column is not held twice."""
    column = pa.concat_arrays(chunks)
    chunks.clear()
    if pc.string_is_ascii(column).false_count:
        return pc.utf8_trim(column, PADDING)
    return pc.ascii_trim(column, _ASCII_PADDING)  # four times as fast


def check_size(height: int, width: int) -> None:
    if width > MAX_COLUMNS:
        raise SourceError(Outcome.MALFORMED, f"it has more than {MAX_COLUMNS:,} columns")
    if height * width > MAX_CELLS:
        raise SourceError(Outcome.MALFORMED, f"it spans more than {MAX_CELLS:,} cells")


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        # Spreadsheets keep 15 digits; the rest is binary noise.
        text = f"{value + 0.0:.15g}"
        return f"{Decimal(text):f}" if "e" in text and 1e-9 < abs(value) < 1e21 else text
    if isinstance(value, bool):
        return str(value).upper()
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
