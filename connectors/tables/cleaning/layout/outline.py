"""Carries labels down to the records that they stand for: merged cells, sections, and the groups of an outline."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import BLANK, DATE, NUMBER, TEXT, YEAR, Array
from connectors.tables.cleaning.labels import ONLY_TOTAL, TOTAL
from connectors.tables.cleaning.layout.body import Body
from connectors.tables.cleaning.totals.candidates import Totals
from connectors.tables.grid import taken

LABELS = (TEXT, DATE, YEAR)


def fill_merges(body: Body, usual: str) -> dict[int, Array]:
    """Columns with each label repeated down its merged cell. An amount is not: it would be counted twice."""
    tall: dict[int, list[tuple[int, int]]] = {}
    for merge in body.grid.merges:
        column = merge.left
        is_label = column < len(usual) and (
            usual[column] in LABELS or (TEXT in usual[column:] and NUMBER not in usual[:column])
        )
        if is_label and merge.bottom - merge.top > 1 and body.rows[0] <= merge.top < body.rows[-1]:
            tall.setdefault(column, []).append((merge.top, min(merge.bottom, body.grid.height)))
    columns = {}
    for column, spans in tall.items():
        sources = list(range(body.grid.height))
        for top, bottom in spans:
            sources[top:bottom] = [top] * (bottom - top)
        columns[column] = body.grid.columns[column].take([sources[row] for row in body.rows])
    return columns


def fill_groups(body: Body, totals: Totals, records: Sequence[int]) -> dict[int, Array]:
    """Leading columns that name a group once, on its first row or on a total above it, as pivot tables do."""
    usual, patterns, columns = body.usual, body.patterns, dict[int, Array]()
    above = sorted(place for place, run in totals.confirmed.items() if run.start > place)
    shapes = {patterns[place] for place in records} if above else set(body.seen)
    inner_rows = {place for total in above for place in totals.confirmed[total]} - totals.confirmed.keys()
    summed = {patterns[place] for place in inner_rows}
    for column, kind in enumerate(usual if above else ""):
        if all(shape[column] == BLANK for shape in summed) and any(patterns[p][column] != BLANK for p in above):
            sources = list(range(len(patterns)))
            for place in above:
                if patterns[place][column] != BLANK and not ONLY_TOTAL.search(body.columns[column][place].as_py()):
                    run = totals.confirmed[place]
                    sources[run.start : run.stop] = [place] * len(run)
            if (kind in LABELS or TEXT in usual[column:]) and any(sources[place] != place for place in inner_rows):
                columns[column] = body.columns[column].take(sources)
    used = [column for column, kind in enumerate(usual) if kind != BLANK and column not in columns]
    leading = next((n for n, column in enumerate(used) if usual[column] not in LABELS), 0)
    gappy = [column for column in used[:leading] if any(shape[column] == BLANK for shape in shapes)]
    if not gappy or gappy[0] != used[0]:
        return columns
    cells = {column: taken(body.columns[column], records) for column in used[:leading]}
    inner = next((column for column in cells if not pc.equal(cells[column], "").true_count), None)
    if inner is None:
        return columns
    for column in used[: used.index(inner)]:
        names = cells[column].filter(pc.not_equal(cells[column], ""))
        named_once = column != used[0] or len(names.unique()) == len(names)
        recurs = len(cells[inner].unique()) <= 0.7 * len(records)
        grouped = recurs or len(totals.confirmed) > 1
        if not (cells[column][0].as_py() and named_once and grouped and 1 < len(names) <= 0.7 * len(records)):
            break
        columns[column] = pc.fill_null_forward(
            pc.if_else(pc.equal(body.columns[column], ""), None, body.columns[column])
        )
    return {column: values.fill_null("") for column, values in columns.items()}


def sections(body: Body, totals: Totals) -> Array | None:
    """Each row's heading, or the name of the total that stands above it in the same column as its own name."""
    names = [""] * len(body.rows) if body.headings or totals.confirmed else []
    starts = sorted(body.headings)
    for start, stop in zip(starts, [*starts[1:], len(names)], strict=False):
        # A section ends with its own total; rows after that belong to none.
        ends = [place for place in range(start, stop) if (run := totals.confirmed.get(place)) and run.start == start]
        stop = max(ends, default=stop)
        names[start:stop] = [body.headings[start]] * (stop - start)
    for place, run in sorted(totals.confirmed.items()) if not body.headings else []:
        column = body.patterns[place].find(TEXT)
        heads = run.start > place and column >= 0 and len(run) < len(names) - 1
        if (
            heads
            and body.patterns[run[-1]][column] == TEXT
            and not TOTAL.search(name := body.columns[column][place].as_py())
        ):
            names[run.start : run.stop] = [name] * len(run)
    return pa.array(names, pa.string()) if any(names) else None
