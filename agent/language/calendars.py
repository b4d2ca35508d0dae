"""Stretches of dates, and the calendar that a text is read by."""

from dataclasses import dataclass, field
from datetime import date, timedelta

_UNIT_MONTHS = {"month": 1, "quarter": 3, "year": 12}


@dataclass(frozen=True)
class Period:
    start: date
    end: date  # inclusive
    fiscal_year: int | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.start}..{self.end}"

    @staticmethod
    def parse(text: str) -> "Period":
        start, end = map(date.fromisoformat, text.split(".."))
        return Period(start, end)

    def holds(self, other: "Period") -> bool:
        return self.start <= other.start and other.end <= self.end

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1


@dataclass(frozen=True)
class Calendar:
    today: date
    fiscal_year_starts: int = 1
    year: int | None = None  # of a bare month or quarter; by default the latest in which it has begun
    fiscal: bool = False  # whether that year is a fiscal one
    anchor: date | None = None  # what "previous" and "next" count from, if not today


def period_around(day: date, unit: str) -> Period:
    """The day, week, month, quarter or year that the day is in."""
    return shifted(day, unit, 0)


def month_end(day: date) -> date:
    return whole_months(day.year, day.month, 1).end


def whole_months(year: int, month: int, count: int) -> Period:
    def first_day(number: int) -> date:
        return date(year + (number - 1) // 12, (number - 1) % 12 + 1, 1)

    return Period(first_day(month), first_day(month + count) - timedelta(1))


def shifted(today: date, unit: str, shift: int) -> Period:
    if unit in ("day", "week"):
        days = 7 if unit == "week" else 1
        start = today - timedelta(today.weekday() % days) + timedelta(days * shift)
        return Period(start, start + timedelta(days - 1))
    size = _UNIT_MONTHS[unit]
    return whole_months(today.year, (today.month - 1) // size * size + 1 + shift * size, size)
