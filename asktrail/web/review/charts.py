"""The geometry of the page's charts, in percent of their size, so that they fit any width."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count

from agent.language.figures import is_number
from asktrail.review import words
from audit.records import Shown

TONES = ("good", "info", "warn", "plain", "denied", "bad")  # in the order of stacking
LABELLED_DAYS = 5
STEPS = (2, 3, 4, 5, 6, 8, 10, 12, 16)


@dataclass(frozen=True)
class Segment:
    name: str
    count: int
    start: float
    size: float


@dataclass(frozen=True)
class Column:
    day: date
    segments: list[Segment]
    is_labelled: bool


@dataclass(frozen=True)
class Days:
    columns: list[Column]
    top: int  # of the scale; even, so that its middle is whole


@dataclass(frozen=True)
class Trend:
    points: str  # as SVG takes them
    zero: float
    highest: int  # the row


def figure_columns(shown: Shown) -> set[int]:
    return {n for row in shown.rows for n, it in enumerate(row) if is_number(it)}


def bars(shown: Shown) -> list[tuple[float, float]]:
    """The start and size of each. A negative figure's bar runs left from zero."""
    zero, *ends = _scaled(shown)
    return [(min(zero, it), round(abs(it - zero), 2)) for it in ends]


def trend(shown: Shown) -> Trend:
    zero, *heights = _scaled(shown)
    width = 100 / max(len(heights) - 1, 1)
    points = " ".join(f"{n * width:.2f},{100 - it:.2f}" for n, it in enumerate(heights))
    return Trend(points, round(100 - zero, 2), max(range(len(heights)), key=lambda n: shown.rows[n][-1]))


def _scaled(shown: Shown) -> list[float]:
    """Zero and then each figure, on a scale that takes them all in."""
    values = [0, *(row[-1] for row in shown.rows)]
    low, span = min(values), max(values) - min(values)
    return [round(100 * (it - low) / (span or 1), 2) for it in values]


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(set(names), key=lambda name: (TONES.index(words.state(name)[1]), name))


def stacked(counts: Mapping[str, int], whole: int) -> list[Segment]:
    segments, start = [], 0.0
    for name in in_order(counts):
        size = 100 * counts[name] / whole
        segments.append(Segment(name, counts[name], round(start, 2), round(size, 2)))
        start += size
    return segments


def days(by_day: Mapping[date, Mapping[str, int]], first: date, last: date) -> Days:
    most = max((sum(counts.values()) for counts in by_day.values()), default=0)
    top = next(it for power in count() for step in STEPS if (it := step * 10**power) >= most and it % 2 == 0)
    span = [first + timedelta(n) for n in range((last - first).days + 1)]
    every = -(-len(span) // LABELLED_DAYS)
    columns = [Column(day, stacked(by_day.get(day, {}), top), n % every == every // 2) for n, day in enumerate(span)]
    return Days(columns, top)
