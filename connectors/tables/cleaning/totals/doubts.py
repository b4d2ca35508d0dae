"""Weighs what arithmetic left open: rows that may be totals, and totals that may be records."""

import math
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import BLANK, NUMBER, TEXT, Array, positions
from connectors.tables.cleaning.labels import STATISTIC, SUBTOTAL, UNIT
from connectors.tables.cleaning.layout.body import label
from connectors.tables.cleaning.totals.candidates import SMALL, Candidates, Sign, Totals
from connectors.tables.cleaning.totals.sums import agreeing_digits, combine

# Agreeing digits that rule out chance, where no row is plainly called a total.
PROOF = {Sign.WORDED: 4, Sign.BARE: 3, Sign.ODD: 4, Sign.NONE: 7}
MAX_LAYERS = 5


def add_doubts(rows: Candidates, totals: Totals) -> None:
    properties = _take_back_properties(rows, totals)
    _check_proof(rows, totals)
    _weigh_the_rest(rows, totals, properties)
    _check_reach(rows, totals)
    _check_statistics(rows, totals)
    _check_wholes(rows, totals)


def _take_back(totals: Totals, places: set[int]) -> None:
    totals.confirmed = {place: run for place, run in totals.confirmed.items() if place not in places}
    totals.derived -= places


def _take_back_properties(rows: Candidates, totals: Totals) -> set[int]:
    """Among rows in other units, "Total weight (kg)" is one more property, even if some of them add up to it."""
    if rows.size > SMALL or not any(map(UNIT.search, rows.words.values())):
        return set()
    names = [label(rows.body.grid, row) for row in rows.body.rows]
    units = [unit[1] if (unit := UNIT.search(name)) else "" for name in names]
    found = {place for place in rows.words if rows.signs[place] is Sign.WORDED and units[place]} - totals.by_formula
    others = set(range(rows.size)) - totals.summed() - found
    if not totals.confirmed.keys() <= found or all(units[other] == units[it] for other in others for it in found):
        return set()
    # If its parts don't share its unit, the brackets may hold something else.
    totals.doubtful |= {it for it, run in totals.confirmed.items() if any(units[part] != units[it] for part in run)}
    _take_back(totals, found)
    return found if len(set(units) - {""}) > 1 else set()


def _check_proof(rows: Candidates, totals: Totals) -> None:
    """In a plain list, small or repeated amounts add up by chance."""
    body, found = rows.body, (totals.confirmed.keys() | totals.derived) - rows.balances - totals.by_formula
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
    if is_unmarked or not _look_like_totals(rows, totals, found):
        _take_back(totals, found)
        totals.doubtful |= found
    else:
        totals.unproven = found


def _look_like_totals(rows: Candidates, totals: Totals, found: set[int]) -> bool:
    """Whether rows that add up are also set apart: by a plain label, by having none, or by where they stand."""
    signs = {rows.signs[place] for place in found}
    if all(rows.signs[place] is Sign.BARE or rows.is_plain(place) for place in found):
        return True
    if len(found) == 1:
        return Sign.NONE not in signs and len(totals.summed()) == rows.size - 1
    marked = sum(sign in signs for sign in rows.signs.values())
    return Sign.NONE not in signs and len(found) * 3 > marked * 2


def _telling_digits(rows: Candidates, totals: Totals, place: int) -> float:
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


def _check_statistics(rows: Candidates, totals: Totals) -> None:
    """A median, a deviation and the like under the records. One such word alone may be a name."""
    out, found = totals.left_out(), []
    for place in range(rows.size - 1, 1, -1):
        if place not in out:
            if not STATISTIC.fullmatch(name := label(rows.body.grid, rows.body.rows[place])):
                break
            found.append(name)
            if len(set(found)) > 1 or len(name) > 3:
                totals.doubtful.update(set(range(place, rows.size)) - out)
    totals.beyond -= totals.doubtful


def _check_wholes(rows: Candidates, totals: Totals) -> None:
    """One name whose rows amount to all the others, as a country's do among its regions and their towns."""
    if totals.doubtful or totals.beyond:
        return
    counted = pa.repeat(True, rows.size)
    if out := totals.left_out():
        counted = pa.array([place not in out for place in range(rows.size)])
    figures = {str(n): it.filter(counted).fill_null(0.0) for n, it in enumerate(rows.figures[:3])}
    for column in (column for column in rows.labels if rows.usual[column] == TEXT and column not in rows.remarks):
        names = rows.body.columns[column]
        if len(names[: 5 * SMALL].unique()) > 3 * SMALL:
            continue
        by_name = pa.table({"name": names.filter(counted), **figures}).group_by("name", use_threads=False)
        sums = by_name.aggregate([(it, "sum") for it in figures])
        for key, values in figures.items():
            name, layers = _whole(sums["name"], sums[f"{key}_sum"].to_pylist(), values)
            if layers:
                places = set(positions(pc.equal(names, name))) - out
                (totals.doubtful if layers == 1 else totals.layered).update(places)
                return


def _whole(names: Array, sums: list[float], figures: Array) -> tuple[str, int]:
    """The name with the largest sum, and how many times the others add up to it; zero if they don't."""
    ranked = sorted(sums, reverse=True)
    if len(ranked) < 3 or not (largest := ranked[0]) > ranked[1] > 0:
        return "", 0
    rest = math.fsum(ranked[1:])
    layers = round(rest / largest)
    # The more rows, the more their rounding may differ, so only a short table is allowed any.
    parts = len(figures) if len(figures) <= SMALL else 1
    agrees = 1 <= layers <= MAX_LAYERS and agreeing_digits(largest, rest / layers, parts) >= 4
    if not agrees or pc.not_equal(figures, 0).true_count < 4:
        return "", 0
    return names[sums.index(largest)].as_py(), layers


def _weigh_the_rest(rows: Candidates, totals: Totals, properties: set[int]) -> None:
    settled = totals.confirmed.keys() | totals.derived | totals.fillers | properties
    suspects = [place for place, sign in rows.signs.items() if sign is not Sign.NONE and place not in settled]
    if not suspects and not rows.balances:
        return
    summed = totals.summed()
    alike = Counter(rows.shape(place) for place in totals.confirmed if rows.signs[place] is Sign.ODD)
    sizes = [pc.mean(pc.abs(column)).as_py() or 0 for column in rows.figures]
    groups: dict[str, list[int]] = {}
    for place in suspects:
        groups.setdefault(rows.words.get(place, str(place)), []).append(place)
    proven = Counter(rows.words[place] for place in totals.confirmed if place in rows.words)
    for word, places in groups.items():
        if proven[word] > len(places):  # most rows of that name add up, and rounding may keep the rest from it
            totals.likely.update(places)
            continue
        means = [sum(map(abs, column)) / len(column) for column in zip(*map(rows.row, places[:500]), strict=True)]
        large = sum(mean > 1.4 * size for mean, size in zip(means, sizes, strict=True)) * 2 >= len(sizes)
        for place in places:
            _weigh(rows, totals, place, large, alike[rows.shape(place)] >= 2, place in summed)
    for place in rows.balances - settled:
        lacks_figure = any(k == NUMBER and rows.body.patterns[place][c] == BLANK for c, k in enumerate(rows.usual))
        (totals.derived if lacks_figure else totals.doubtful).add(place)
    totals.doubtful -= totals.likely | totals.derived


def _weigh(rows: Candidates, totals: Totals, place: int, large: bool, shaped_like_totals: bool, summed: bool) -> None:
    sign, full = rows.signs[place], rows.is_full(place)
    at_end = place == 0 or place >= rows.size - 1
    lacks_labels = len(rows.common) > 1 and not full
    if sign is Sign.NAMED:
        likely = not full and (lacks_labels or not any(rows.row(place)) or _nearly(rows, totals, place))
        doubtful = large or not full
    elif sign is Sign.WORDED:
        likely = rows.is_plain(place) and lacks_labels and len(rows.shape(place)) < 2 and at_end and large
        is_last_line = rows.shape(place) in rows.line_shapes and _nearly(rows, totals, place)
        doubtful = not summed and (is_last_line or (not full and (large or bool(totals.confirmed))))
    else:
        likely, doubtful = False, shaped_like_totals or (sign is Sign.BARE and at_end and large)
    if likely or doubtful:
        (totals.likely if likely else totals.doubtful).add(place)


def _nearly(rows: Candidates, totals: Totals, place: int) -> bool:
    """Whether a first or last row is within a twentieth of the sum of the others."""
    if place not in (0, rows.size - 1) or rows.size < 4:
        return False
    out = [rows.row(other) for other in {place, *totals.confirmed}]
    rest = combine([[pc.sum(column).as_py() or 0.0 for column in rows.figures], *out], [1] + [-1] * len(out))
    near = [abs(a - b) <= 0.05 * abs(a) for a, b in zip(rows.row(place), rest, strict=True) if a]
    return sum(near) * 2 >= len(near)


def _check_reach(rows: Candidates, totals: Totals) -> None:
    """Rows outside a plain "Total", or under an equal one, may be another breakdown of the same things."""
    named = sorted(place for place in totals.confirmed if rows.signs[place] is Sign.NAMED)
    if not named or totals.derived or SUBTOTAL.search(rows.body.grid.text(rows.body.rows[named[0]])):
        return
    if any(rows.row(place) != rows.row(named[0]) for place in named):
        return
    counted = {*totals.confirmed[named[0]], *totals.confirmed, *totals.fillers, *totals.likely, *totals.doubtful}
    rest = {place for place in range(rows.size) if place not in counted and any(rows.row(place))}
    # A count or the like under the total is no record, if it says what it is.
    below = [place for place in rest if place > named[0] > 1 and len(rows.shape(place)) < 2 <= len(rows.common)]
    totals.likely |= {place for place in below if STATISTIC.fullmatch(label(rows.body.grid, rows.body.rows[place]))}
    totals.beyond = rest - totals.likely
