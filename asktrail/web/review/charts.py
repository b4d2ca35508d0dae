"""The geometry of the overview's charts, in percent of their size, so that they fit any width."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count

from agent.language.figures import is_number
from asktrail.review.words import TONES, tone_of
from audit.trail.records import Shown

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


def figure_columns(shown: Shown) -> set[int]:
    return {n for row in shown.rows for n, it in enumerate(row) if is_number(it)}


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(set(names), key=lambda name: (list(TONES).index(tone_of(name)), name))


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
