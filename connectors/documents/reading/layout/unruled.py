"""Tables that are only words in line with one another."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from connectors.documents.reading.blocks import width
from connectors.documents.reading.layout.lines import is_marker
from connectors.documents.reading.layout.rows import (
    IS_COUNT,
    IS_FIGURE,
    LOOSEST,
    Printed,
    header_rows,
    rows_of,
    text_of,
)
from connectors.documents.reading.layout.sheet import Box, Grid, Line, Part, Run
from connectors.documents.reading.layout.wrapping import Span, ends_sentence, spans_of

FURTHEST = 4.5  # between two rows
LOOKS_AHEAD = 40  # lines


def with_tables(lines: list[Line], rules: Sequence[Box]) -> Iterator[Part]:
    done = at = 0
    while at < len(lines):
        if len(_cells(lines[at])) < 2 and not _are_staggered(*lines[at : at + 2]):
            at += 1
            continue
        body = _extent(lines, at)
        start, end = at, at + len(body)
        while start > done and _hangs(lines[start - 1], lines[start], body):
            start -= 1
        if grid := _grid([*lines[start:at], *body], rules):
            yield from lines[done:start]
            yield grid
            done = end
        at = end
    yield from lines[done:]


def _cells(line: Line) -> Sequence[Run]:
    """Its runs, less a bullet or the number of a clause."""
    first = line.runs[0]
    if len(line.runs) == 2 and IS_COUNT(first.text) and line.runs[1].text[0].isalpha():
        is_clause = ("." in first.text or line.bold) and line.runs[1].left - first.right < 4 * line.size
        return line.runs[is_clause:]
    return line.runs[is_marker(first) :]


def _are_staggered(line: Line, below: Line | None = None) -> bool:
    """Cells of one row that are centred from top to bottom may share no baseline."""
    if below is None or below.y - line.y > 0.9 * line.size or is_marker(line.runs[0]) or is_marker(below.runs[0]):
        return False
    return len(spans_of([*line.runs, *below.runs])) == len(line.runs) + len(below.runs)


def _overlaps(run: Run, span: Span) -> bool:
    return run.left < span[1] and span[0] < run.right


def _bridges(run: Run, spans: Sequence[Span]) -> bool:
    return sum(_overlaps(run, span) for span in spans) > 1


def _extent(lines: list[Line], at: int) -> list[Line]:
    """The lines from here on that keep to the same columns."""
    taken, fullest, kept, widest = [lines[at]], lines[at], 1, 0.0
    for above, line in pairwise(lines[at:]):
        spans = [(run.left, run.right) for run in fullest.runs]
        line = _cut_to(line, fullest)
        step = line.y - above.y
        is_new_header = line.bold and not above.bold and len(taken) > 1 and step > 1.4 * widest
        if step > FURTHEST * line.size or is_new_header or line.size > 1.12 * fullest.size:
            break
        if len(taken) - kept > LOOKS_AHEAD or any(_bridges(run, spans) for run in line.runs):
            break
        if len(line.runs) > 1 and len(spans_of([*line.runs, *fullest.runs])) < 2:
            break
        taken.append(line)
        if _are_staggered(above, line):
            line = line.of(sorted([*above.runs, *line.runs], key=lambda run: run.left))
        if len(line.runs) > 1 or (kept == len(taken) - 1 and _hangs(line, above, taken[:kept])):
            kept, widest = len(taken), max(widest, step)
        if len(line.runs) >= len(fullest.runs):
            fullest = line
    return taken[:kept]


def _cut_to(line: Line, model: Line) -> Line:
    """A full cell may come as close to the next as one word does to another. The column's edge still shows."""
    if len(model.runs) < 3 or not 1 < len(line.runs) < len(model.runs):
        return line
    runs = []
    for run in line.runs:
        starts = [
            n
            for n, word in enumerate(run.words)
            if n and any(_is_flush(word.left, word.right, it) for it in model.runs[1:])
        ]
        is_bridge = _bridges(run, [(it.left, it.right) for it in model.runs])
        runs += [Run(run.words[a:b]) for a, b in pairwise([0, *starts, len(run.words)])] if is_bridge else [run]
    return line.of(runs)


def _is_flush(left: float, right: float, run: Run) -> bool:
    return abs(left - run.left) < 0.5 or (abs(right - run.right) < 0.5 and bool(IS_FIGURE(run.text)))


def _hangs(line: Line, neighbour: Line, table: Sequence[Line]) -> bool:
    """Whether a line with one cell, at the top or bottom of a table, belongs to the row next to it."""
    step = abs(line.y - neighbour.y) / line.size
    fullest = max(table, key=lambda it: len(it.runs))
    spans = [(run.left, run.right) for run in fullest.runs]
    if step > LOOSEST or abs(line.size - neighbour.size) > 1 or any(_bridges(run, spans) for run in line.runs):
        return False
    if step < 0.9 or line.left > fullest.runs[0].right:
        return True
    is_below = line.y > neighbour.y
    pitch = max((b.y - a.y for a, b in pairwise(table)), default=0) / line.size
    return is_below and not ends_sentence(line.text) and (line.text[0].islower() or step < pitch / 1.15)


def _grid(lines: list[Line], rules: Sequence[Box]) -> Grid | None:
    staggered = {line for pair in pairwise(lines) if _are_staggered(*pair) for line in pair}
    split = [line for line in lines if len(line.runs) > 1 or line in staggered]
    spans = _columns(split)
    if len(spans) < 2 or _is_justified(split, spans):
        return None
    printed = [_placed(line, spans) for line in lines]
    left, right = spans[0][0], spans[-1][1]
    top, bottom = lines[0].y, lines[-1].y
    # An underline is as short as its words, and a rule between rows passes under several columns.
    pieces = [
        it for it in rules if it.width > it.height and top < it.top < bottom and left - 20 < it.middle[0] < right + 20
    ]
    between = [
        it
        for it in pieces
        if any(it.left < (a[1] + b[0]) / 2 < it.right or abs(it.right - b[0]) < 12 for a, b in pairwise(spans))
    ]
    rows = rows_of(printed, len(spans), between)
    count = header_rows(rows)
    if (
        len(rows) > 2
        and any(_bridges(run, spans) for cell in rows[0] for run in cell)
        and not (rows[0][0] and rows[1][0])
    ):
        count = 2
    texts = [[text_of(cell) for cell in row] for row in rows]
    return Grid(texts, spans, count, [lines[0].page] * len(rows), lines[0].ocr, False, lines[-1].size)


def _columns(lines: list[Line]) -> list[Span]:
    spans = spans_of(run for line in lines for run in line.runs)
    # A name in the first line may stand over several columns, or just clear of the one before its own.
    below = spans_of(run for line in lines[1:] for run in line.runs)
    if len(lines) > 2 and any(sum(_overlaps(run, it) for it in below) != 1 for run in lines[0].runs):
        spans = sorted(
            below + [(run.left, run.right) for run in lines[0].runs if not any(_overlaps(run, it) for it in below)]
        )
    # A name may also be set so far from its values, as when only one of them is centred, that they don't overlap.
    while len(lines) > 1:
        used = [{n for n, line in enumerate(lines) if any(_overlaps(run, it) for run in line.runs)} for it in spans]
        pairs = [(spans[n + 1][0] - spans[n][1], n) for n in _names_beside_values(used)] + [
            (0, n)
            for n in range(len(spans) - 1)
            if all(_is_sign(line, spans[n]) for line in lines[1:]) and used[n] - {0}
        ]
        if not pairs:
            break
        n = min(pairs)[1]
        spans[n : n + 2] = [(spans[n][0], spans[n + 1][1])]
    return spans


def _names_beside_values(used: list[set[int]]) -> Iterator[int]:
    """The spans that may be one column with the next. `used` has the lines that each span holds text of.

    Figures set to the right are nearer the next column's name than their own. So where names and values
    take turns and come out even, they pair off in order.
    """
    beside = [not one & other and {0} in (one, other) for one, other in pairwise(used)]
    for is_beside, group in groupby(range(len(beside)), beside.__getitem__):
        places = list(group)
        if len(places) % 2 == 0 and places[0] == 0 and 0 not in used[0]:  # the rows' labels may have no name
            del places[0]
        if is_beside:
            yield from places[::2] if len(places) % 2 else places


def _is_sign(line: Line, span: Span) -> bool:
    """Accounts set the currency sign well to the left of its figure."""
    return all(run.text in ("$", "NT$", "US$", "€", "£", "¥") for run in line.runs if _overlaps(run, span))


def _placed(line: Line, spans: Sequence[Span]) -> Printed:
    held: dict[int, list[Run]] = {}
    for run in line.runs:
        gaps = [max(left - run.right, run.left - right) for left, right in spans]
        under = [n for n, gap in enumerate(gaps) if gap < 0] if len(line.runs) > 1 else []
        for column in under or [gaps.index(min(gaps))]:
            held.setdefault(column, []).append(run)
    return {column: runs[0] if len(runs) == 1 else line.of(runs) for column, runs in held.items()}


def _is_justified(split: list[Line], spans: Sequence[Span]) -> bool:
    """Stretched spaces can line up by chance, but not widely, nor for long."""
    widest = max(b[0] - a[1] for a, b in pairwise(spans)) / split[0].size
    runs = [run for line in split for run in line.runs[1:]]
    is_wordy = sum(run.text[0].islower() or width(run.text) > 30 for run in runs) >= len(runs) / 2
    return len(split) < 4 and widest < (2.5 if is_wordy else 1.1 if len(split) < 3 else 0)
