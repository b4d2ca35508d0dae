"""A column while it is being read, and the text around its table."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from connectors.tables.cells import Array
from connectors.tables.model import Column, Grain
from connectors.tables.notes import Note, Value


@dataclass
class Typed:
    name: str
    header: str
    values: Array
    percent: bool = False
    currency: str = ""
    unit: str = ""
    scale: int = 1
    names: tuple[str, ...] = ()
    grain: Grain = "day"  # as it was written
    cased: bool = False
    notes: list[Note] = field(default_factory=list)
    multiplied: int = 0  # how many cells carried a scale of their own, as 1.2M does

    @staticmethod
    def like(it: Column, values: Array) -> "Typed":
        """Other values for a column that is already described."""
        return Typed(
            it.name, it.header, values, it.percent, it.currency, it.unit, it.scale, it.names, it.grain, it.cased
        )

    @property
    def is_number(self) -> bool:
        kind = self.values.type
        return bool(pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_floating(kind))

    def note(self, key: str, **values: Value) -> None:
        self.notes.append(Note(key, values, self.name))


@dataclass(frozen=True)
class Surroundings:
    """The text around a table's cells, which may say what they measure."""

    title: str
    footnotes: Sequence[str]
    header_rows: dict[str, list[str]]  # by column: its cell in each row of the header

    def header_cells(self, column: Typed) -> list[str]:
        """Its header from the top, with the group above it and the rows that are no part of its name."""
        parts = column.header.split(" / ")
        own = [" ".join(cell.split()) for cell in self.header_rows.get(column.name, [])]
        return parts + [cell for cell in own if cell and cell not in column.header]

    def header(self, column: Typed) -> str:
        return " / ".join(self.header_cells(column))
