"""Which periods of a table are whole, and which of them a scan looks at."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from math import sqrt
from statistics import fmean
from typing import Self

from agent.language.calendars import Period, period_around, shifted
from agent.query.plan import GRAINS
from agent.tools.scan.surprise import MIN_HISTORY

DAY = timedelta(1)
HISTORY = {"day": 84, "week": 84, "month": 48, "quarter": 24, "year": 16}  # periods that are read
SEASONS = {"day": 52, "week": 52, "month": 12, "quarter": 4, "year": 0}
PATTERN_WEEKS = 26
BUSY_WEEK = 30  # rows; a table with fewer goes by month
MAX_PERIODS = 36


@dataclass(frozen=True)
class Window:
    """One whole day, week, month, quarter or year."""

    unit: str
    period: Period

    def back(self, steps: int) -> Period:
        """A day is compared with the same weekday."""
        return shifted(self.period.start, self.unit, -steps * (7 if self.unit == "day" else 1))


@dataclass(frozen=True)
class Timeline:
    grain: str
    rows: Mapping[date, int]  # by the first day of each day, month and so on
    whole: Period  # the dates whose data is all in
    weekdays: tuple[float, ...]  # the usual rows on each, from Monday
    has_readings: bool

    @classmethod
    def of(cls, rows: Mapping[date, int], grain: str, today: date, *, has_readings: bool) -> Self | None:
        """Today is never whole. None if nothing is."""
        rows = {day: count for day, count in rows.items() if count and period_around(day, grain).end < today}
        if not rows:
            return None
        first, last = min(rows), max(rows)
        weekdays = _weekdays(rows, first, last) if grain == "day" else (1.0,) * 7
        if _is_cut_short(rows, grain, weekdays, has_readings=has_readings):
            end = last - DAY
        elif grain == "day":
            end = min(_past_idle_days(last, DAY, weekdays, has_readings=has_readings), today - DAY)
        else:
            end = period_around(last, grain).end
        start = _past_idle_days(first, -DAY, weekdays, has_readings=has_readings) if grain == "day" else first
        return cls(grain, rows, Period(start, end), weekdays, has_readings)

    def latest(self) -> Period | None:
        """The last whole week, or month if a week holds too few rows, or else whatever the table goes by."""
        is_busy = self.has_readings or sum(self.weekdays) >= BUSY_WEEK
        for unit in [self.grain] if self.grain != "day" else ["week"] if is_busy else ["month", "week"]:
            period = shifted(self.whole.end + DAY, unit, -1)
            while self.whole.holds(period):
                if self.has_rows(period):
                    return period
                period = shifted(period.start, unit, -1)
        return None

    def part_of(self, period: Period) -> Period | None:
        """As much of it as is whole."""
        start, end = max(period.start, self.whole.start), min(period.end, self.whole.end)
        return Period(start, end) if start <= end else None

    def windows(self, period: Period) -> list[Window]:
        """The period in pieces that have history enough, each as large as can be."""
        found = self._pieces(period, GRAINS[GRAINS.index(self.grain) :])
        return sorted(found, key=lambda it: it.period.start)[-MAX_PERIODS:]

    def history(self, window: Window) -> list[Period]:
        """Oldest first, and ending with its own."""
        periods: list[Period] = []
        while len(periods) <= HISTORY[window.unit] and self.whole.holds(period := window.back(len(periods))):
            periods.append(period)
        return periods[::-1]

    def in_whole_units(self, period: Period) -> Period | None:
        """The days, months or years that the table goes by, as far as the period holds them."""
        start, end = shifted(period.start - DAY, self.grain, 1).start, shifted(period.end + DAY, self.grain, -1).end
        return Period(start, end) if start <= end else None

    def has_rows(self, period: Period) -> bool:
        return any(day in self.rows for day in _days(period))

    def busy_days(self, period: Period) -> int:
        """Those that have rows, or all of them in a table that goes by month or the like."""
        return sum(day in self.rows or self.grain != "day" for day in _days(period))

    def size(self, period: Period) -> float:
        """In average days: a month with five weekends has less room for weekday business."""
        return sum(self.weekdays[day.weekday()] for day in _days(period)) / (fmean(self.weekdays) or 1)

    def _pieces(self, period: Period, units: tuple[str, ...]) -> Iterator[Window]:
        if not units or period.start > period.end:
            return
        unit, found = units[-1], list[Window]()
        piece = shifted(period.end + DAY, unit, -1)
        while period.holds(piece) and len(found) < MAX_PERIODS:
            if not self.whole.holds((window := Window(unit, piece)).back(MIN_HISTORY)):
                break
            found.append(window)
            piece = shifted(piece.start, unit, -1)
        yield from found
        if not found:
            yield from self._pieces(period, units[:-1])
            return
        yield from self._pieces(Period(period.start, found[-1].period.start - DAY), units[:-1])
        yield from self._pieces(Period(found[0].period.end + DAY, period.end), units[:-1])


def _days(period: Period) -> Iterator[date]:
    return (period.start + DAY * n for n in range(period.days))


def _weekdays(rows: Mapping[date, int], first: date, last: date) -> tuple[float, ...]:
    days = list(_days(Period(max(first, last - DAY * 7 * PATTERN_WEEKS), last)))
    return tuple(fmean([rows.get(day, 0) for day in days if day.weekday() == n] or [0]) for n in range(7))


def _is_cut_short(rows: Mapping[date, int], grain: str, weekdays: tuple[float, ...], *, has_readings: bool) -> bool:
    """Whether the last date has too few rows, as when an export is made at noon or a branch has yet to report."""
    last = max(rows)
    if grain == "day":
        before = list(_days(Period(last - DAY * 7, last - DAY)))
        usual = sum(rows.get(day, 0) for day in before) * weekdays[last.weekday()] / sum(weekdays)
    else:
        usual = rows.get(shifted(last, grain, -1).start, 0)
    return rows[last] < (0.95 * usual if has_readings else min(0.7 * usual, usual - 2.5 * sqrt(usual)))


def _past_idle_days(day: date, step: timedelta, weekdays: tuple[float, ...], *, has_readings: bool) -> date:
    """Data that ends on a Friday is whole until Sunday, if weekends seldom have rows."""
    room = 0.5 if has_readings else max(2, sum(weekdays) / 100)
    for _ in range(6):
        if (room := room - weekdays[(day + step).weekday()]) < 0:
            break
        day += step
    return day
