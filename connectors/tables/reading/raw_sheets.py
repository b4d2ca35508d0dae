"""A sheet as a reader finds it: typed values, with the formulas and formats that bear on them."""

from collections.abc import Callable
from dataclasses import dataclass, field

from connectors.tables.grid import Area
from connectors.tables.reading.formulas.syntax import Cell, Formula

Show = Callable[[object], object]


@dataclass
class RawSheet:
    name: str | None
    rows: list[list[object]] = field(default_factory=list)
    merges: list[Area] = field(default_factory=list)
    hidden: bool = False
    width: int = 0  # as far as its reader has counted, for the size limit
    formulas: dict[Cell, Formula] = field(default_factory=dict)
    uncalculated: set[Cell] = field(default_factory=set)  # formulas with no stored result
    zeros: set[Cell] = field(default_factory=set)  # formulas stored as 0 or as empty text, which may be the same thing
    shows: dict[Cell, Show] = field(default_factory=dict)  # formats that carry meaning
    struck: dict[Cell, bool] = field(default_factory=dict)  # whether all of the cell's text is

    @property
    def key(self) -> str:
        """As formulas name it."""
        return (self.name or "").lower()

    def value(self, cell: Cell) -> object:
        row, column = cell
        return self.rows[row][column] if row < len(self.rows) and column < len(self.rows[row]) else None

    def put(self, cell: Cell, value: object) -> None:
        row, column = cell
        self.rows += [[] for _ in range(row + 1 - len(self.rows))]
        self.rows[row] += [None] * (column + 1 - len(self.rows[row]))
        self.rows[row][column] = value
