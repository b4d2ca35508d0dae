"""A loaded table, as the rest of the product sees it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from connectors.tables.notes import Note

MAX_LISTED_VALUES = 5_000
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
    coded: bool = False  # stored as codes for its few texts, no two of which differ only by case

    @property
    def is_number(self) -> bool:
        return self.type.startswith(("BIGINT", "INTEGER", "HUGEINT", "DECIMAL", "DOUBLE"))

    @property
    def is_date(self) -> bool:
        return self.type.startswith(("DATE", "TIMESTAMP"))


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

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)
