"""Rows whose formulas say that they are totals, whether or not a filter lets them add up."""

from bisect import bisect_left
from collections.abc import Collection

from connectors.tables.cells import NUMBER
from connectors.tables.cleaning.layout.body import Body


def formula_totals(body: Body, figures: Collection[int]) -> dict[int, range]:
    """Each total's place, and the places that it sums. `figures` are the columns that a total would add up."""
    marks, runs = body.grid.marks, dict[int, list[range]]()
    for each in marks.values():
        if len(each.sums) > max(3, 0.7 * len(body.rows)) and _is_running(each.sums):
            continue
        for row, rows in each.sums.items():
            run = range(bisect_left(body.rows, rows.start), bisect_left(body.rows, rows.stop))
            # A sum of another table's rows is a record of this one.
            if run and (place := body.place(row)) is not None:
                runs.setdefault(place, []).append(run)
    found = {}
    for place, own in runs.items():
        row, pattern = body.rows[place], body.patterns[place]
        typed = sum(pattern[c] == NUMBER and not (c in marks and row in marks[c].formulas) for c in figures)
        if typed <= len(own):
            found[place] = max(own, key=len)
    return found


def _is_running(sums: dict[int, range]) -> bool:
    """Row numbers and running totals each take in the one above."""
    return sum(row - 1 in sums and row - 1 in run for row, run in sums.items()) * 2 > len(sums)
