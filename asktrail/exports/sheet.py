"""One table of an export, whatever kind of file it goes into."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from audit.records import Cited, Column

Format = Literal["csv", "xlsx"]
MAX_ROWS = 250_000  # of one result


class CantExport(Exception):
    """The message is for the person, in the answer's language."""


@dataclass(frozen=True)
class Sheet:
    name: str  # short enough for a tab
    meaning: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    sources: Sequence[Cited] = ()
    sql: str = ""
    notes: Sequence[str] = ()


def without_noise(cell: Any) -> Any:
    """A spreadsheet keeps 15 digits, and those after them depend on the order of adding."""
    return float(f"{cell:.15g}") if isinstance(cell, float) else cell
