"""A loaded table, as the rest of the product sees it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

MAX_LISTED_VALUES = 5_000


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
    grain: Literal["day", "month"] = "day"  # month: every date is a month's first day, or every one its last
    coded: bool = False  # stored as codes for its few texts, no two of which differ only by case

    @property
    def is_number(self) -> bool:
        return self.type.startswith(("BIGINT", "INTEGER", "HUGEINT", "DECIMAL", "DOUBLE"))

    @property
    def is_date(self) -> bool:
        return self.type.startswith(("DATE", "TIMESTAMP"))


@dataclass(frozen=True)
class Note:
    """Something decided while loading. A doubt starts with `warning:` and reaches answers that rest on it."""

    finding: str
    column: str | None = None  # None: the whole table
    advice: str = ""  # for whoever can mend the file or the settings, which a model can't

    @property
    def text(self) -> str:
        return f"{self.finding}; {self.advice}" if self.advice else self.finding

    @property
    def is_warning(self) -> bool:
        return self.finding.startswith("warning:")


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

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)
