"""Finds the formulas that add up rows of their own column."""

import re
from collections.abc import Mapping
from contextlib import suppress

from connectors.tables.grid import column_index
from connectors.tables.reading.formulas.syntax import Call, Cell, Formula, Names, Node, Reference, parse
from connectors.tables.reading.formulas.values import Unknown

_SUMS = {"SUM": 0, "SUBTOTAL": 1, "AGGREGATE": 2}  # and how many arguments come before the cells
_WRAPPERS = ("ROUND", "ROUNDUP", "ROUNDDOWN", "IFERROR")
_SUM_CALL = re.compile(r"(?i)(?:SUM|SUBTOTAL|AGGREGATE)\(")
_LETTERS = re.compile(r"(?i)\b([A-Z]{1,3})\$?\d")


def own_sums(formulas: Mapping[Cell, Formula], sheet: str, names: Names) -> dict[Cell, range]:
    """Each such cell, and the rows from the first that it adds up to the last."""
    found: dict[Cell, range] = {}
    columns: set[int] = set()
    for cell, formula in formulas.items():
        text, column = formula.text, formula.origin[1]
        if not (_SUM_CALL.search(text) or (cell[1] in columns and "+" in text)):
            continue
        # Most formulas work across their row, and need not be parsed.
        is_by_table = "[" in text and not re.search("(?i)@|#this row", text)
        if not is_by_table and column not in map(column_index, _LETTERS.findall(text)):
            continue
        with suppress(Unknown):
            terms = _terms(parse(text, sheet, names), is_summed=False)
            areas = [(reference.area(cell, formula.origin), is_summed) for reference, is_summed in terms]
            is_own = all(it.sheet == sheet.lower() for it, _ in terms) and all(
                (area.left, area.right) == (cell[1], cell[1] + 1) and not area.top <= cell[0] < area.bottom
                for area, _ in areas
            )
            # Without SUM, as in =C5+C9, only a sum of sums is surely a total.
            is_sum = all(is_summed or (area.top, area.left) in found for area, is_summed in areas)
            is_copy = len(areas) == 1 and ":" not in text and not is_by_table  # as =SUM(C4) is
            if is_own and is_sum and not is_copy:
                found[cell] = range(min(it.top for it, _ in areas), max(it.bottom for it, _ in areas))
                columns.add(cell[1])
    return found


def _terms(node: Node, *, is_summed: bool) -> list[tuple[Reference, bool]]:
    if isinstance(node, Reference):
        return [(node, is_summed)]
    if not isinstance(node, Call) or not node.arguments:
        raise Unknown
    if node.name in _WRAPPERS:
        return _terms(node.arguments[0], is_summed=is_summed)
    parts = node.arguments[_SUMS.get(node.name, 0) :]
    if not parts or node.name not in ("+", *_SUMS):
        raise Unknown
    return [term for part in parts for term in _terms(part, is_summed=is_summed or node.name != "+")]
