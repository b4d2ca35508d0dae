"""What is printed on a page. The text is upright, and y grows downwards."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from connectors.documents.reading.blocks import CHINESE

ILLEGIBLE = "[illegible]"
SPACE = 0.1  # the least gap that is one, in font sizes. Other distances in this package are in font sizes too
IS_CHINESE = re.compile(f"[{CHINESE}]").match


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def meets(self, other: "Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )

    def grown(self, by: float) -> "Box":
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


@dataclass(slots=True, eq=False)
class Word:
    text: str
    left: float
    right: float
    y: float  # of the baseline
    size: float
    bold: bool = False
    is_entry: bool = False  # filled in on a form, so it heads nothing

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.y - 0.3 * self.size


@dataclass
class Sheet:
    page: int | None
    words: list[Word] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)  # straight lines, level or upright
    asides: list[Word] = field(default_factory=list)  # whole lines that run another way, placed by their middles
    pictures: list[tuple[Box, "Sheet"]] = field(default_factory=list)
    ocr: bool = False


class Run:
    """Words on one line with no wide gap between them."""

    __slots__ = ("bold", "left", "right", "size", "text", "words", "y")

    def __init__(self, words: Sequence[Word]) -> None:
        by_size = sorted(words, key=lambda word: word.size)
        main = by_size[bisect(lengths := list(accumulate(len(word.text) for word in by_size)), lengths[-1] // 2)]
        self.words = words
        self.left, self.right, self.y = words[0].left, max(word.right for word in words), main.y
        self.size = max(1, round(main.size * 2) / 2)
        self.bold = words[-1].bold and sum(len(word.text) for word in words if word.bold) > 0.7 * lengths[-1]
        parts = [words[0].text]
        for before, word in pairwise(words):
            least = 2 * SPACE if IS_CHINESE(before.text[-1]) or IS_CHINESE(word.text) else SPACE
            parts.append(f" {word.text}" if word.left - before.right > least * word.size else word.text)
        self.text = "".join(parts)


class Line(Run):
    """All the runs of one baseline, within one column."""

    __slots__ = ("ocr", "page", "runs")

    def __init__(self, runs: Sequence[Run], page: int | None, ocr: bool) -> None:
        main = max(runs, key=lambda run: len(run.text))
        self.runs, self.page, self.ocr = runs, page, ocr
        self.words = [word for run in runs for word in run.words]
        self.left, self.right, self.y, self.size = runs[0].left, runs[-1].right, main.y, main.size
        self.bold = main.bold and runs[-1].bold
        self.text = " ".join(run.text for run in runs)

    def of(self, runs: Sequence[Run]) -> "Line":
        return Line(runs, self.page, self.ocr)


@dataclass(eq=False)
class Grid:
    """A table, or the part of one that is on one page."""

    rows: list[list[str]]
    columns: list[tuple[float, float]]  # the left and right of each
    header_rows: int | None  # None if its looks don't say
    pages: list[int | None]  # of each row
    ocr: bool
    is_ruled: bool
    size: float  # of its type


Part = Line | Grid


class Inset(NamedTuple):
    """A ruled table or a picture. It is laid out by itself, and then takes its place among the lines."""

    box: Box
    parts: list[Part]
