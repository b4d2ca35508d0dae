"""Reading order. A gutter between running text parts columns; one between cells doesn't."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from connectors.documents.reading.blocks import BULLET, width
from connectors.documents.reading.layout.lines import is_marker
from connectors.documents.reading.layout.rows import IS_FIGURE
from connectors.documents.reading.layout.sheet import Inset, Line, Run
from connectors.documents.reading.layout.wrapping import ends_sentence, is_prose, paragraphs, spans_of

Item = Line | Inset
EDGES_TRIED = 12
MAX_DEPTH = 30
END_OF_COLUMNS = 6  # blank space right across the page


def in_reading_order(items: list[Item], depth: int = 0) -> Iterator[list[Item]]:
    """Cuts a region, given from top to bottom, into regions that have one column each."""
    found = [
        (sum(isinstance(it, Line) for it in items[start:end]), start, end, x)
        for x in (_edges(items) if depth < MAX_DEPTH else ())
        for start, end in _stretches(items, x)
        if _parts_columns(items[start:end], x)
    ]
    if not found:
        yield items
        return
    _, start, end, x = max(found, key=lambda it: (it[0], -it[3]))
    for region in (items[:start], *_sides(items[start:end], x), items[end:]):
        if region:
            yield from in_reading_order(region, depth + 1)


def top_of(item: Item) -> float:
    return item.y - 0.8 * item.size if isinstance(item, Line) else item.box.top


def _bottom_of(item: Item) -> float:
    return item.y + 0.2 * item.size if isinstance(item, Line) else item.box.bottom


def _edges(items: Sequence[Item]) -> list[float]:
    """Just left of where a second column might start."""
    lines = [it for it in items if isinstance(it, Line)]
    first_end = min((line.runs[0].right for line in lines if width(line.runs[0].text) > 8), default=None)
    if first_end is None:
        return []
    lefts = [run.left for line in lines for run in line.runs] + [it.box.left for it in items if isinstance(it, Inset)]
    return [x - 1.0 for x, _ in Counter(round(left) for left in lefts if left > first_end).most_common(EDGES_TRIED)]


def _sides(items: Sequence[Item], x: float) -> tuple[list[Item], list[Item]]:
    sides: tuple[list[Item], list[Item]] = [], []
    for item in items:
        if isinstance(item, Inset):
            sides[item.box.middle[0] > x].append(item)
        elif item.left > x or item.right < x:
            sides[item.left > x].append(item)
        else:
            for is_right, runs in groupby(item.runs, lambda run: run.left > x):
                sides[is_right].append(item.of(list(runs)))
    return sides


def _crosses(item: Item, x: float) -> bool:
    if isinstance(item, Inset):
        return item.box.left + 10 < x < item.box.right
    return any(run.left <= x < run.right + 0.2 * run.size for run in item.runs)


def _stretches(items: Sequence[Item], x: float) -> Iterator[tuple[int, int]]:
    """Where the gutter is open and has something on each side of it."""
    crossed = {n for n, item in enumerate(items) if _crosses(item, x)}
    rows = [n for n, item in enumerate(items) if n not in crossed and _is_row_across(item, x)]
    crossed.update(n for first, second in pairwise(rows) if second - first < 7 for n in range(first, second + 1))
    for is_crossed, places in groupby(range(len(items)), crossed.__contains__):
        if is_crossed:
            continue
        bands = _bands(items, list(places))
        sides = [_sides(items[start:end], x) for start, end in bands]
        both = [n for n, (left, right) in enumerate(sides) if left and right]
        if not both:
            continue
        tabular = {n for n in both if _is_tabular(items[slice(*bands[n])], x)}
        groups: list[list[int]] = [[]]
        for n in range(both[0], len(bands)):
            start, end = bands[n]
            if groups[-1] and _is_far_below(items[slice(*bands[n - 1])], items[start]):
                groups.append([])
            if n in both:
                interrupts = n in tabular and bool(tabular & {n - 1, n + 1} or not _heads_columns(items[start:end]))
            elif n < both[-1]:
                interrupts = not sides[n][1] and _is_heading(items[start:end], items[end])
            else:
                interrupts = not groups[-1] or _is_after_columns(
                    items[bands[groups[-1][0]][0] : start], items[start], x
                )
            if interrupts:
                groups.append([])
            elif groups[-1] or n in both:
                groups[-1].append(n)
        yield from ((bands[group[0]][0], bands[group[-1]][1]) for group in groups if group)


def _is_row_across(item: Item, x: float) -> bool:
    """A table as wide as the page may happen to leave the gutter open."""
    if not isinstance(item, Line) or len(item.runs) < 3 or not item.left < x < item.right:
        return False
    at = next(n for n, run in enumerate(item.runs) if run.left > x)
    has_values = item.bold or any(IS_FIGURE(run.text) for run in item.runs)
    are_cells = all(width(run.text) < 24 and not is_marker(run) for run in item.runs[at - 1 : at + 1])
    return has_values and are_cells and not any(run.text[0].islower() for run in item.runs[: at + 1])


def _bands(items: Sequence[Item], places: list[int]) -> list[tuple[int, int]]:
    """Cuts at blank space that runs right across."""
    starts, bottom = [places[0]], _bottom_of(items[places[0]])
    size = min((it.size for it in items[places[0] : places[-1] + 1] if isinstance(it, Line)), default=10)
    levels = [it for it in items[places[0] : places[-1] + 1] if isinstance(it, Line)]
    blanks = sorted(top_of(b) - _bottom_of(a) for a, b in pairwise(levels))
    usual = min(max(blanks[len(blanks) // 3], 0.3 * size), size) if blanks else size
    for n in places[1:]:
        if top_of(items[n]) - bottom > usual + 0.4 * size:
            starts.append(n)
        bottom = max(bottom, _bottom_of(items[n]))
    return list(pairwise([*starts, places[-1] + 1]))


def _is_tabular(band: Sequence[Item], x: float) -> bool:
    """Short cells, all the way across."""
    runs = [run for line in band if isinstance(line, Line) for run in line.runs]
    is_split = all(isinstance(line, Line) and len(line.runs) > 1 for line in band)
    is_short = all(width(run.text) < 24 and not ends_sentence(run.text) for run in runs)
    across = sum(isinstance(line, Line) and line.left < x < line.right for line in band)
    return is_split and is_short and len(runs) > 2 and across > len(band) / 2


def _heads_columns(band: Sequence[Item]) -> bool:
    """Headings that stand level with one another look like one row of a table."""
    line = band[0]
    return len(band) == 1 and isinstance(line, Line) and any(run.bold for run in line.runs)


def _is_far_below(band: Sequence[Item], item: Item) -> bool:
    return isinstance(item, Line) and top_of(item) - max(map(_bottom_of, band)) > END_OF_COLUMNS * item.size


def _is_heading(band: Sequence[Item], below: Item) -> bool:
    line = band[0]
    return len(band) == 1 and isinstance(line, Line) and isinstance(below, Line) and line.size > 1.12 * below.size


def _is_after_columns(columns: Sequence[Item], item: Item, x: float) -> bool:
    """Whether text on one side only is a note under the columns, and not more of the longer one."""
    left, right = _sides(columns, x)
    last = left[-1]
    if not isinstance(item, Line) or not isinstance(last, Line) or item.left > x:
        return False
    breaks_off = not ends_sentence(last.text) and not last.bold and width(last.text) > 12
    is_level = abs(_bottom_of(last) - _bottom_of(right[-1])) < 3 * item.size
    return is_level and (breaks_off or top_of(item) - _bottom_of(last) > 2.5 * item.size)


def _parts_columns(items: Sequence[Item], x: float) -> bool:
    sides = _sides(items, x)
    left, right = map(_strips, sides)
    insets = sum(any(isinstance(it, Inset) for it in side) for side in sides)
    if insets:  # a ruled table or a picture stands beside something
        return insets > 1 or any(is_prose(paragraphs(strip)) for strip in left + right)
    if all(map(is_marker, left[-1])):
        return False
    left, right = _without_markers(left), _without_markers(right)
    if not left or not right:
        return False
    groups = [paragraphs(strip) for strip in left + right]
    prose = [is_prose(each) or _is_list(strip) for each, strip in zip(groups, left + right, strict=True)]
    if all(prose):
        return not _has_rows(groups)
    if len(groups) == 2 and prose[0] and len(groups[0][-1]) > 1 and _is_tail(left[0], right[0]):
        return True
    # Prose beside something else. In a table, the other cells keep step with its paragraphs.
    for at, others in ((len(left) - 1, right), (len(left), left)):
        if prose[at] and all(_ignores(groups[at], strip) for strip in others):
            return True
    return False


def _strips(side: Sequence[Item]) -> list[list[Run]]:
    """The lines of each column of text."""
    lines = [it for it in side if isinstance(it, Line)]
    strips = []
    for left, right in spans_of(run for line in lines for run in line.runs):
        within = ([run for run in line.runs if left <= run.left <= right] for line in lines)
        strips.append([runs[0] if len(runs) == 1 else lines[0].of(runs) for runs in within if runs])
    return strips


def _without_markers(strips: list[list[Run]]) -> list[list[Run]]:
    """Markers that stand apart are put back before their items."""
    kept: list[list[Run]] = []
    markers: list[Run] = []
    for strip in strips:
        if all(map(is_marker, strip)):
            markers = strip
            continue
        kept.append(
            [Run([*(w for it in markers if abs(it.y - run.y) < 3 for w in it.words), *run.words]) for run in strip]
        )
        markers = []
    return kept


def _is_list(strip: Sequence[Run]) -> bool:
    return sum(bool(BULLET.match(run.text)) and len(run.text) > 3 for run in strip) >= max(2, len(strip) / 2)


def _has_rows(columns: list[list[list[Run]]]) -> bool:
    """Whether prose is in fact a table's: it has a header, and its paragraphs all start level with one another."""
    heads, starts = [it[0][0] for it in columns], [[group[0] for group in it[1:]] for it in columns]
    if any(len(it) < 2 or len(it) != len(starts[0]) for it in starts) or any(len(it[0]) > 1 for it in columns):
        return False
    if any(width(head.text) > 30 or ends_sentence(head.text) or head.size > 1.1 * starts[0][0].size for head in heads):
        return False
    cells = list(zip(*(it[1:] for it in columns), strict=True))
    return not any(run.bold or BULLET.match(run.text) for run in starts[-1]) and all(
        max(cell[0].y for cell in row) < min(cell[-1].y for cell in row) + row[0][0].size for row in cells
    )


def _is_tail(left: Sequence[Run], right: Sequence[Run]) -> bool:
    """The few lines that the first column had no room for."""
    return len(right) < 3 <= len(left) and not ends_sentence(left[-1].text) and ends_sentence(right[-1].text)


def _ignores(prose: list[list[Run]], strip: Sequence[Run]) -> bool:
    """Whether the strip's entries go on beside the prose, regardless of where its paragraphs start."""
    entries = [group[0] for group in paragraphs(strip) if not group[0].text[0].islower()]
    wrapped = [group for group in prose if len(group) > 2]
    beside = [sum(it[0].y - it[0].size < run.y < it[-1].y + it[0].size for run in entries) for it in wrapped]
    return is_prose(paragraphs(strip)) or sum(count for count in beside if count > 2) > len(entries) / 3
