"""Tables whose cells are drawn."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from connectors.documents.reading.layout.lines import lines_of
from connectors.documents.reading.layout.rows import IS_FIGURE, Row, header_rows, rows_of, text_of
from connectors.documents.reading.layout.sheet import Box, Grid, Inset, Run, Sheet, Word, around
from connectors.documents.reading.layout.wrapping import is_prose, paragraphs

SNAP = 3.5  # points; lines closer than this are one
MAX_RULES = 600  # each way, once joined up; more are a drawing
Place = tuple[int, int]  # a row and a column


def ruled_tables(sheet: Sheet, words: Sequence[Word]) -> Iterator[tuple[Inset, set[Word]]]:
    """Each with the words that it took."""
    level = _joined([it for it in sheet.rules if it.width > it.height])
    upright = [_flipped(it) for it in _joined([_flipped(it) for it in sheet.rules if it.width <= it.height])]
    if max(len(level), len(upright)) > MAX_RULES:
        return
    free = list(words)
    # The smallest first, so that a table within a frame is read as a table.
    for across, down in sorted(_meshes(level, upright), key=lambda it: around(it[0]).width * around(it[1]).height):
        box = around(across + down)
        inside = [word for word in free if box.holds(*word.middle)]
        if inside and (grid := _grid(box, across, down, inside, sheet)):
            taken = set(inside)
            free = [word for word in free if word not in taken]
            yield Inset(box, [grid]), taken


def _flipped(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def _joined(rules: list[Box]) -> list[Box]:
    """Level lines, with their pieces joined and no thickness."""
    levels: list[list[Box]] = []
    for rule in sorted(rules, key=lambda it: it.middle[1]):
        if not levels or rule.middle[1] - levels[-1][0].middle[1] > SNAP:
            levels.append([])
        levels[-1].append(rule)
    joined: list[Box] = []
    for pieces in levels:
        y = pieces[0].middle[1]
        for rule in sorted(pieces):
            if joined and joined[-1].top == y and rule.left <= joined[-1].right + SNAP:
                joined[-1] = joined[-1]._replace(right=max(joined[-1].right, rule.right))
            else:
                joined.append(Box(rule.left, y, rule.right, y))
    return [rule for rule in joined if rule.width > 2 * SNAP]


def _meshes(level: list[Box], upright: list[Box]) -> list[tuple[list[Box], list[Box]]]:
    """Lines that touch one another."""
    meshes: list[tuple[set[Box], list[Box]]] = []
    for rule in upright:
        reach = rule.grown(SNAP)
        across, down = {it for it in level if reach.meets(it)}, [rule]
        for mesh in [it for it in meshes if it[0] & across]:
            meshes.remove(mesh)
            across, down = across | mesh[0], down + mesh[1]
        meshes.append((across, down))
    return [(list(across), down) for across, down in meshes if across]


def _grid(box: Box, across: list[Box], down: list[Box], words: list[Word], sheet: Sheet) -> Grid | None:
    xs, ys = (
        _bounds([it.left for it in down], box.left, box.right),
        _bounds([it.top for it in across], box.top, box.bottom),
    )
    if len(xs) < 3 or len(ys) < 2 or len(xs) * len(ys) > 10_000:
        return None
    owners = _merged(xs, ys, across, down)
    held = defaultdict[Place, list[Word]](list)
    for word in words:
        x, y = word.middle
        held[owners[bisect(ys, y, 1, len(ys) - 1) - 1, bisect(xs, x, 1, len(xs) - 1) - 1]].append(word)
    cells = {place: list[Run](lines_of(each, sheet)) for place, each in held.items()}
    used_rows, used_columns = (sorted({place[axis] for place in cells}) for axis in (0, 1))
    # A column with nothing in it stays, if it is wide enough to have held something.
    columns = [
        n for n in range(len(xs) - 1) if n in used_columns or (xs[n + 1] - xs[n] > 30 and owners[0, n] == (0, n))
    ]
    rows = [[cells.get(owners[row, column], []) for column in columns] for row in used_rows]
    if len(used_columns) < 2 or _is_frame(rows):
        return None
    rows = [part for row in rows for part in _unstacked(row)]
    texts = [[text_of(cell) for cell in row] for row in rows]
    spans = [(xs[n], xs[n + 1]) for n in columns]
    return Grid(
        texts, spans, _header_rows(rows), [sheet.page] * len(rows), sheet.ocr, True, round(words[-1].size * 2) / 2
    )


def _bounds(inner: list[float], low: float, high: float) -> list[float]:
    bounds = [low]
    for at in sorted([*inner, high]):
        if at - bounds[-1] > SNAP:
            bounds.append(at)
    return bounds


def _merged(xs: list[float], ys: list[float], across: list[Box], down: list[Box]) -> dict[Place, Place]:
    """For each place, the first place of the cell that covers it."""
    tops = [[it for it in across if abs(it.top - y) <= SNAP] for y in ys]
    sides = [[it for it in down if abs(it.left - x) <= SNAP] for x in xs]
    owners: dict[Place, Place] = {}
    for (row, (top, bottom)), (column, (left, right)) in product(enumerate(pairwise(ys)), enumerate(pairwise(xs))):
        if column and not any(it.top < (top + bottom) / 2 < it.bottom for it in sides[column]):
            owners[row, column] = owners[row, column - 1]
        elif row and not any(it.left < (left + right) / 2 < it.right for it in tops[row]):
            owners[row, column] = owners[row - 1, column]
        else:
            owners[row, column] = row, column
    return owners


def _is_frame(rows: list[Row]) -> bool:
    """Lines around the columns of a page, or around a table that has no lines of its own between its columns."""
    tall = [row for row in rows if any(len(cell) > 7 for cell in row)]
    return len(rows) < 4 and len(tall) == 1 and all(is_prose(paragraphs(cell)) for cell in tall[0] if cell)


def _unstacked(row: Row) -> list[Row]:
    """Many tables have no lines between their rows. Figures one above another show it, or else many level lines."""
    if len(row[0]) < 2 or len({id(cell) for cell in row}) < len(row):
        return [row]
    has_figures = any(len(cell) > 1 and all(IS_FIGURE(run.text) for run in cell) for cell in row[1:])
    is_level = len(row[0]) > 2 and all(len(cell) == len(row[0]) == len(paragraphs(cell)) for cell in row if cell)
    if not (has_figures or is_level):
        return [row]
    lines: list[dict[int, Run]] = []
    level = None
    for run, column in sorted(((run, n) for n, cell in enumerate(row) for run in cell), key=lambda it: it[0].y):
        if level is None or run.y - level > 0.35 * run.size or column in lines[-1]:
            lines.append({})
            level = run.y
        lines[-1][column] = run
    return rows_of(lines, len(row))


def _header_rows(rows: list[Row]) -> int | None:
    """A name across several columns has their own names below it."""
    titles = next((n for n, row in enumerate(rows) if any(cell is not row[0] for cell in row)), 0)
    top, *below = rows[titles:]
    count = header_rows(rows[titles:])
    is_spanned = any(a is b and a for a, b in pairwise(top)) and len(below) > 1
    if (
        count != 0
        and is_spanned
        and (not below[0][0] or below[0][0] is top[0] or all(it[0].bold for it in below[0] if it))
    ):
        count = 2
    return count and count + titles
