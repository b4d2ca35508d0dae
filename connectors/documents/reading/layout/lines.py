"""Words, in any order, to the lines across a page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from connectors.documents.reading.blocks import BULLET, NUMBERED, raised
from connectors.documents.reading.layout.sheet import Line, Run, Sheet, Word

WIDE_GAP = 0.7  # a space is about a quarter, or 0.6 in a typewriter's font
NARROW_GAP = 0.35
MARK_CHARS = 8
LEADER = re.compile(r"[.·=─-]{5,}|…{3,}")
BUCKET = 12  # points


def lines_of(words: Iterable[Word], sheet: Sheet) -> list[Line]:
    levels: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.y):
        if levels and word.y - levels[-1][0].y < 0.35 * min(word.size, levels[-1][0].size):
            levels[-1].append(word)
        else:
            levels.append([word])
    lines = [list(_runs(kept)) for level in levels if (kept := _without_leaders(level))]
    starts = Counter(round(run.left, 1) for line in lines for run in line)
    edges = {left for left, count in starts.items() if count > 1}
    return [Line([part for run in line for part in _cut_at(edges, run)], sheet.page, sheet.ocr) for line in lines]


def _cut_at(edges: set[float], run: Run) -> list[Run]:
    """A full line may come close to the next column. That column's straight edge still shows."""
    words = run.words
    flush = [n for n in range(1, len(words)) if round(words[n].left, 1) in edges]
    if not flush:
        return [run]
    gaps = [after.left - before.right for before, after in pairwise(words)]
    least = max(NARROW_GAP * run.size, 1.3 * median(gaps) if len(gaps) > 2 else 0)
    cuts = [0, *(n for n in flush if gaps[n - 1] > least), len(words)]
    return [Run(words[start:end]) for start, end in pairwise(cuts)]


def is_marker(run: Run) -> bool:
    """A bullet or a list's number."""
    text = run.text
    return len(text) < 10 and bool(
        BULLET.fullmatch(f"{text} ") or NUMBERED.fullmatch(f"{text} ") or NUMBERED.fullmatch(text)
    )


def with_marks_set(words: Sequence[Word]) -> list[Word]:
    """Brings raised and lowered text onto the line that it belongs to, and writes what was raised as such."""
    near = defaultdict[tuple[int, int], list[Word]](list)
    for word in words:
        for x in {int(word.left // BUCKET), int(word.right // BUCKET)}:
            near[x, int(word.y // BUCKET)].append(word)

    def placed(mark: Word) -> Word:
        xs = {
            int((x + reach) // BUCKET)
            for x, reach in ((mark.left, -5), (mark.left, 1), (mark.right, -1), (mark.right, 5))
        }
        level = int(mark.y // BUCKET)
        others = (word for x in xs for y in (level, level + 1, level - 1) for word in near.get((x, y), ()))
        host = next((word for word in others if word.y != mark.y and _is_mark_of(mark, word)), None)
        if host is None:
            return mark
        return replace(mark, text=raised(mark.text) if mark.y < host.y else mark.text, y=host.y, bold=host.bold)

    return [placed(word) if len(word.text) <= MARK_CHARS and not word.is_entry else word for word in words]


def _is_mark_of(mark: Word, host: Word) -> bool:
    rise = (host.y - mark.y) / host.size
    gap = max(mark.left - host.right, host.left - mark.right) / host.size
    if mark.size < 0.92 * host.size:
        return (0.12 < rise < 0.75 or -0.45 < rise < -0.08) and -0.3 < gap < 0.45 and mark.size > 0.35 * host.size
    return mark.size < 1.05 * host.size and 0.2 < rise < 0.6 and -0.1 < gap < 0.1 and mark.left > host.left


def _without_leaders(level: list[Word]) -> list[Word]:
    """From left to right, with blank space for the dots that lead to a price, and for a rule that is typed."""
    level.sort(key=lambda word: word.left)
    if not LEADER.search("".join(word.text for word in level)):
        return level
    kept = []
    for is_dot, group in groupby(level, lambda word: word.text == "."):
        words = list(group)
        for word in words * (not is_dot or len(words) < 5):
            step, start = (word.right - word.left) / len(word.text), 0
            for end, resume in (*(it.span() for it in LEADER.finditer(word.text)), (len(word.text), 0)):
                if end > start:
                    kept.append(
                        replace(
                            word, text=word.text[start:end], left=word.left + start * step, right=word.left + end * step
                        )
                    )
                start = resume
    return kept


def _runs(level: list[Word]) -> Iterator[Run]:
    words, right = [level[0]], level[0].right
    for word in level[1:]:
        last = words[-1]
        if word.text == last.text and word.left - last.left < 0.3 * (last.right - last.left):
            continue  # printed twice, for a bold or shadowed look
        if word.left - right > WIDE_GAP * max(word.size, last.size):
            yield Run(words)
            words = []
        words.append(word)
        right = max(right, word.right)
    yield Run(words)
