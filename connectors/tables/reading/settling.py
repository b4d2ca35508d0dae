"""Settles what each cell of a workbook shows, and turns its sheets into grids."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from connectors.tables.grid import Grid, grid_of_values
from connectors.tables.reading.formulas.own_sums import own_sums
from connectors.tables.reading.formulas.syntax import Cell, Names
from connectors.tables.reading.marks import UNWORKED, Marks
from connectors.tables.reading.raw_sheets import RawSheet


def settled_grids(sheets: Sequence[RawSheet], names: Names | None = None, *, recalculate: bool = False) -> list[Grid]:
    """`recalculate` is the workbook's own request to calculate it on opening."""
    names = names or Names()
    worked = _work_out(sheets, names, recalculate)
    return [_grid(sheet, worked[sheet.key], names) for sheet in sheets]


def _work_out(sheets: Sequence[RawSheet], names: Names, recalculate: bool) -> dict[str, set[Cell]]:
    """Programs that can't calculate store nothing for a formula, or 0."""
    worked: dict[str, set[Cell]] = defaultdict(set)
    calculated = {
        (sheet.key, column)
        for sheet in sheets
        for _, column in sheet.formulas.keys() - sheet.uncalculated - sheet.zeros
    }
    doubts_zeros = recalculate or not calculated
    wanted = {
        (sheet.key, cell): sheet.formulas[cell]
        for sheet in sheets
        for cell in sorted(sheet.uncalculated | (sheet.zeros if doubts_zeros else set()))
    }
    if not wanted:
        return worked
    from connectors.tables.reading.formulas.calculate import calculate

    results, by_key = calculate(sheets, wanted, names), {sheet.key: sheet for sheet in sheets}
    zeros_are_false = recalculate or any(results.values())
    for key, cell in wanted:
        sheet, is_stored = by_key[key], cell in by_key[key].zeros
        if (key, cell) not in results:
            if not is_stored or (zeros_are_false and (key, cell[1]) not in calculated):
                sheet.put(cell, UNWORKED)
        else:
            sheet.put(cell, results[key, cell])
            if results[key, cell] or not is_stored:
                worked[key].add(cell)
    return worked


def _grid(sheet: RawSheet, worked: set[Cell], names: Names) -> Grid:
    for cell, show in sheet.shows.items():
        if (value := sheet.value(cell)) is not None:
            sheet.put(cell, show(value))
    marks: dict[int, Marks] = defaultdict(Marks)
    for row, column in sheet.formulas:
        marks[column].formulas.add(row)
    for row, column in worked:
        marks[column].worked.add(row)
    for (row, column), rows in own_sums(sheet.formulas, sheet.key, names).items():
        marks[column].sums[row] = rows
    for (row, column), is_whole in sheet.struck.items():
        (marks[column].struck if is_whole else marks[column].part_struck).add(row)
    return replace(grid_of_values(sheet.name, sheet.rows, sheet.merges), hidden=sheet.hidden, marks=dict(marks))
