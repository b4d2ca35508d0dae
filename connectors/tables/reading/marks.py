"""What a workbook says about its cells besides their values."""

from collections.abc import Callable
from dataclasses import dataclass, field

UNWORKED = "#UNCALCULATED!"  # stands in for a formula with no result, so that its row keeps its shape


@dataclass
class Marks:
    """The rows of one column that are marked in each way."""

    struck: set[int] = field(default_factory=set)
    part_struck: set[int] = field(default_factory=set)  # only some of the cell's text
    formulas: set[int] = field(default_factory=set)
    worked: set[int] = field(default_factory=set)  # formulas whose results are ours
    sums: dict[int, range] = field(default_factory=dict)  # formulas that add up these rows of the same column

    def moved(self, place: Callable[[int], int | None], edge: Callable[[int], int]) -> "Marks":
        """`place` gives a row's new number, or None if its marks go. `edge` moves the ends of a run of rows."""

        def move(rows: set[int]) -> set[int]:
            return {new for row in rows if (new := place(row)) is not None}

        sums = {
            new: range(edge(run.start), edge(run.stop))
            for row, run in self.sums.items()
            if (new := place(row)) is not None
        }
        return Marks(move(self.struck), move(self.part_struck), move(self.formulas), move(self.worked), sums)
