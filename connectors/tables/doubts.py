"""Weighs what arithmetic left open: rows that may be totals, and totals that may be records."""

import math
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import BLANK, NUMBER, TEXT, Array, positions
from connectors.tables.labels import STATISTIC, SUBTOTAL
from connectors.tables.sums import agreeing_digits, combine
from connectors.tables.suspects import SMALL, Sign, Suspects, Totals

# Agreeing digits that rule out chance, where no row is plainly called a total.
PROOF = {Sign.WORDED: 4, Sign.BARE: 3, Sign.ODD: 4, Sign.NONE: 7}
MAX_LAYERS = 5


def add_doubts(rows: Suspects, totals: Totals) -> None:
    _check_proof(rows, totals)
    _weigh_the_rest(rows, totals)
    _check_reach(rows, totals)
    _check_statistics(rows, totals)
    _check_wholes(rows, totals)


def _check_proof(rows: Suspects, totals: Totals) -> None:
    """In a plain list, small or repeated amounts add up by chance."""
    body, found = rows.body, (totals.confirmed.keys() | totals.derived) - rows.balances
    signs = {rows.signs[place] for place in found}
    is_laid_out = body.headings or body.rows[-1] - body.rows[0] >= rows.size
    if not found or Sign.NAMED in signs or (is_laid_out and signs != {Sign.NONE}):
        return
    # A word such as "net" proves nothing in a row that has all that a record has.
    is_unmarked = all(map(rows.is_full, found))
    proof, needed = 0.0, PROOF[Sign.NONE] if is_unmarked else max(PROOF[sign] for sign in signs)
    for place in sorted(found)[:SMALL]:
        proof += max(0, _telling_digits(rows, totals, place) - math.log10(rows.size))
        if proof >= needed:
            return
    totals.unproven = found


def _telling_digits(rows: Suspects, totals: Totals, place: int) -> float:
    """The digits that agree, in figures that no other row repeats."""
    run, digits = totals.confirmed.get(place), []
    for figure, column in zip(rows.row(place), rows.figures, strict=True):
        if not figure:
            continue
        cells = zip(run, column[run.start : run.stop].to_pylist(), strict=True) if run else [(place, figure)]
        parts = [part for other, part in cells if part and other not in totals.confirmed]
        is_alone = pc.equal(pc.abs(column), abs(figure)).true_count == 1
        digits.append(agreeing_digits(figure, sum(parts), len(parts)) if is_alone else 0)
    # A result need not agree in every column, and is picked from many ways to combine the rows above it.
    return sum(digits) if run else sum(sorted(digits)[: math.ceil(0.6 * len(digits))]) - 1


def _check_statistics(rows: Suspects, totals: Totals) -> None:
    """A median, a deviation and the like under the records. One such word alone may be a name."""
    out, found = totals.left_out(), []
    for place in range(rows.size - 1, 1, -1):
        if place not in out:
            if not STATISTIC.fullmatch(label := rows.body.label(place)):
                break
            found.append(label)
            if len(set(found)) > 1 or len(label) > 3:
                totals.doubtful.update(set(range(place, rows.size)) - out)
    totals.beyond -= totals.doubtful


def _check_wholes(rows: Suspects, totals: Totals) -> None:
    """One name whose rows amount to all the others, as a country's do among its regions and their towns."""
    if totals.doubtful or totals.beyond:
        return
    counted = pa.repeat(True, rows.size)
    if out := totals.left_out():
        counted = pa.array([place not in out for place in range(rows.size)])
    for column in (column for column in rows.labels if rows.usual[column] == TEXT):
        names = rows.body.columns[column]
        if len(names[: 5 * SMALL].unique()) > 3 * SMALL:
            continue
        for figures in rows.figures[:3]:
            name, layers = _whole(names.filter(counted), figures.filter(counted))
            if layers:
                places = set(positions(pc.equal(names, name))) - out
                (totals.doubtful if layers == 1 else totals.layered).update(places)
                return


def _whole(names: Array, figures: Array) -> tuple[str, int]:
    """The name with the largest sum, and how many times the others add up to it; zero if they don't."""
    groups = pa.table({"name": names, "figure": figures.fill_null(0.0)}).group_by("name", use_threads=False)
    ranked = groups.aggregate([("figure", "sum")]).sort_by([("figure_sum", "descending")])
    sums = ranked["figure_sum"]
    if (
        len(sums) < 3
        or pc.not_equal(figures, 0).true_count < 4
        or not (largest := sums[0].as_py()) > sums[1].as_py() > 0
    ):
        return "", 0
    rest = pc.sum(sums[1:]).as_py()
    layers = round(rest / largest)
    # The more rows, the more their rounding may differ, so only a short table is allowed any.
    parts = len(names) if len(names) <= SMALL else 1
    agrees = 1 <= layers <= MAX_LAYERS and agreeing_digits(largest, rest / layers, parts) >= 4
    return ranked["name"][0].as_py(), layers if agrees else 0


def _weigh_the_rest(rows: Suspects, totals: Totals) -> None:
    settled = totals.confirmed.keys() | totals.derived | totals.fillers
    suspects = [place for place, sign in rows.signs.items() if sign is not Sign.NONE and place not in settled]
    if not suspects and not rows.balances:
        return
    summed = totals.summed()
    alike = Counter(rows.shape(place) for place in totals.confirmed if rows.signs[place] is Sign.ODD)
    sizes = [pc.mean(pc.abs(column)).as_py() or 0 for column in rows.figures]
    groups: dict[str, list[int]] = {}
    for place in suspects:
        groups.setdefault(rows.words.get(place, str(place)), []).append(place)
    for places in groups.values():
        means = [sum(map(abs, column)) / len(column) for column in zip(*map(rows.row, places[:500]), strict=True)]
        large = sum(mean > 1.4 * size for mean, size in zip(means, sizes, strict=True)) * 2 >= len(sizes)
        for place in places:
            _weigh(rows, totals, place, large, alike[rows.shape(place)] >= 2, place in summed)
    for place in rows.balances - settled:
        lacks_figure = any(k == NUMBER and rows.body.patterns[place][c] == BLANK for c, k in enumerate(rows.usual))
        (totals.derived if lacks_figure else totals.doubtful).add(place)
    totals.doubtful -= totals.likely | totals.derived


def _weigh(rows: Suspects, totals: Totals, place: int, large: bool, shaped_like_totals: bool, summed: bool) -> None:
    sign, full = rows.signs[place], rows.is_full(place)
    at_end = place == 0 or place >= rows.size - 1
    lacks_labels = len(rows.common) > 1 and not full
    if sign is Sign.NAMED:
        likely = not full and (lacks_labels or not any(rows.row(place)) or _nearly(rows, totals, place))
        doubtful = large or not full
    elif sign is Sign.WORDED:
        likely = lacks_labels and len(rows.shape(place)) < 2 and at_end and large
        doubtful = not full and (large or (bool(totals.confirmed) and not summed))
    else:
        likely, doubtful = False, shaped_like_totals or (sign is Sign.BARE and at_end and large)
    if likely or doubtful:
        (totals.likely if likely else totals.doubtful).add(place)


def _nearly(rows: Suspects, totals: Totals, place: int) -> bool:
    """Whether a first or last row is within a twentieth of the sum of the others."""
    if place not in (0, rows.size - 1) or rows.size < 4:
        return False
    out = [rows.row(other) for other in {place, *totals.confirmed}]
    rest = combine([[pc.sum(column).as_py() or 0.0 for column in rows.figures], *out], [1] + [-1] * len(out))
    near = [abs(a - b) <= 0.05 * abs(a) for a, b in zip(rows.row(place), rest, strict=True) if a]
    return sum(near) * 2 >= len(near)


def _check_reach(rows: Suspects, totals: Totals) -> None:
    """Rows outside a plain "Total", or under an equal one, may be another breakdown of the same things."""
    named = sorted(place for place in totals.confirmed if rows.signs[place] is Sign.NAMED)
    if not named or totals.derived or SUBTOTAL.search(rows.body.grid.text(rows.body.rows[named[0]])):
        return
    if any(rows.row(place) != rows.row(named[0]) for place in named):
        return
    counted = {*totals.confirmed[named[0]], *totals.confirmed, *totals.fillers, *totals.likely, *totals.doubtful}
    rest = {place for place in range(rows.size) if place not in counted and any(rows.row(place))}
    # A few scraps under the total, such as a count, are no records.
    if len(rows.common) > 1 and len(rest) < 6 and all(p > named[0] > 1 and len(rows.shape(p)) < 2 for p in rest):
        totals.likely |= rest
    else:
        totals.beyond = rest
