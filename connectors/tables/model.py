"""A loaded table, as the rest of the product sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from connectors.outcomes import Gap
from connectors.tables.notes import Note

MAX_LISTED_VALUES = 5_000
AS_WRITTEN = (" (text)", " (原文)")  # ends the header of NAME_text, which holds NAME's cells as written
Grain = Literal["day", "month", "quarter", "year"]


@dataclass(frozen=True)
class Column:
    name: str
    header: str  # as written in the sheet
    type: str  # DuckDB's name for it
    distinct: int = 0
    blanks: int = 0
    values: tuple[str, ...] = ()  # of a text column, commonest first; all of them unless `distinct` is larger
    low: str | None = None  # of a number or date column; dates are ISO
    high: str | None = None
    percent: bool = False  # written as 12%, held as 0.12
    currency: str = ""  # the symbol or code that its cells carried
    unit: str = ""  # written after a figure, scale included: "thousand US dollars", "hours"
    scale: int = 1  # what one of its figures stands for: 1,000 if they are in thousands
    names: tuple[str, ...] = ()  # what else it is called, such as each half of a bilingual header
    grain: Grain = "day"  # month: every date is a month's first day, or every one its last
    cased: bool = False  # it holds keys or symbols that differ only by case
    coded: bool = False  # stored as codes for its few texts, no two of which differ only by case

    @property
    def is_number(self) -> bool:
        return self.type.startswith(("BIGINT", "INTEGER", "HUGEINT", "DECIMAL", "DOUBLE"))

    @property
    def held(self) -> tuple[str, ...]:
        """Its values as text, where they are known: those of a text column, or of any with just two."""
        if self.type == "BOOLEAN":
            return "true", "false"
        return self.values or tuple(dict.fromkeys(it for it in (self.low, self.high) if it and self.distinct <= 2))

    @property
    def is_transcript(self) -> bool:
        """Whether it only holds another column's cells as they were written."""
        return self.header.endswith(AS_WRITTEN)

    @property
    def is_date(self) -> bool:
        return self.type.startswith(("DATE", "TIMESTAMP"))


@dataclass(frozen=True)
class Grouping:
    """The rows that share a key, and the columns that go with it."""

    key: tuple[str, ...]
    leads: bool  # the key stands only on a group's first row
    shared: tuple[str, ...]  # the same on all of a group's rows
    by_chance: tuple[str, ...]  # of those: with so few rows or values, that proves nothing
    first_only: tuple[str, ...]  # blank after a group's first row
    on_every_first: tuple[str, ...]  # of those
    summed: tuple[str, ...]  # shared, and the sum of the group's lines


@dataclass(frozen=True)
class Structure:
    key: tuple[str, ...] = ()  # of several columns; a key of one shows in its counts
    groupings: tuple[Grouping, ...] = ()
    running: tuple[str, ...] = ()  # each row's is the last row's, plus or minus an amount
    products: tuple[str, ...] = ()  # two other columns multiplied


@dataclass(frozen=True)
class Added:
    """A column that a derived table gains."""

    name: str
    values: Sequence[object]  # for each part or period
    grain: Grain = "day"
    year_from: str = ""  # a column that gives each row's year; the values are then months
    year_offset: int = 0  # turns that column's years into Western ones


@dataclass(frozen=True)
class Table:
    name: str
    source: str
    file: str
    sheet: str | None
    rows: int
    columns: tuple[Column, ...]
    notes: tuple[Note, ...]
    data: Path  # an uncompressed Arrow IPC file, never rewritten in place
    retrieved_at: datetime  # when the source last confirmed these contents
    title: str = ""  # the lines above its header
    hidden_sheet: bool = False
    book: str = ""  # its file's name without the ending, or its spreadsheet's title
    structure: Structure = Structure()
    names: tuple[str, ...] = ()  # what else it is called
    successor: str = ""  # the table that a question means instead: a later version, or the whole that it is part of
    lacks: tuple[Gap, ...] = ()  # what may be more of it, and is closed or could not be read
    in_document: bool = False
    pages: tuple[int, ...] = ()  # of a table in a document: its first, and its last if that is another

    @property
    def location(self) -> str:
        """As it is cited."""
        pages = "–".join(map(str, self.pages))
        place = self.sheet or (pages and f"p. {pages}")
        return f"{self.file} ({place})" if place else self.file or self.name

    @property
    def folder(self) -> str:
        return self.file.rpartition("/")[0]

    def is_key(self, column: Column) -> bool:
        """Whether none of its values repeats."""
        return column.distinct + column.blanks == self.rows

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)
