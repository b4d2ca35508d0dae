"""The values and periods that a query was limited to: from its scope, or else from its parse tree."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import product

from agent.language.calendars import Period, period_around
from agent.language.periods import find_periods
from agent.results import Rows
from agent.run import Run
from agent.tools.metric import date_range
from connectors.tables.model import Column
from connectors.tables.sandbox_shape import Condition
from connectors.text import fold

UNITS = ("week", "month", "quarter", "year")
_SHORT = {"%m": "month", "mo": "month", "mth": "month", "qtr": "quarter", "yr": "year", "%y": "year"}
ALWAYS = Period(date(1000, 1, 1), date(9000, 12, 31))


@dataclass(frozen=True)
class Extent:
    covers: Period  # the dates that its tables hold
    kept: dict[str, set[str]] = field(default_factory=dict)  # values, by column
    left_out: dict[str, set[str]] = field(default_factory=dict)
    periods: tuple[Period, ...] = ()

    def clipped(self, period: Period) -> Period:
        """Two periods are the same to a query if they take in the same days of its data."""
        start, end = max(period.start, self.covers.start), min(period.end, self.covers.end)
        return Period(start, end) if start <= end else period


def extent_of(rows: Rows, run: Run) -> Extent:
    columns = [column for name in rows.tables for column in run.catalog.tables[name].columns]
    if scope := rows.scope:
        covers = Period(scope.first_date, scope.last_date) if scope.first_date and scope.last_date else ALWAYS
        kept, left_out = ({name: set(it) for name, it in chosen.items()} for chosen in (scope.filters, scope.exclude))
        return Extent(covers, kept, left_out, (scope.period,) if scope.period else ())
    times = [it for it in columns if it.is_date and it.name in rows.columns_used]
    times = times or [it for name in rows.tables if (it := run.catalog.time_column(run.catalog.tables[name]))]
    days = [day for column in times for day in date_range(column) if day]
    covers = Period(min(days), max(days)) if days else ALWAYS
    kept, left_out = (_values(rows.shape.conditions, operator, columns) for operator in ("=", "!="))
    return Extent(covers, kept, left_out, tuple(dict.fromkeys(_periods(rows.shape.conditions, covers, run))))


def periods_labelled(cell: object, column: str, extent: Extent, run: Run) -> list[Period]:
    """What a result's cell may stand for: `2024-07-01` is a day, or any longer unit that starts on it."""
    years = {period.start.year for period in extent.periods} or _years(extent.covers)
    if isinstance(cell, int):
        units = [unit for unit in UNITS[1:] if unit[0] == column or unit in column or _SHORT.get(column) == unit]
        return _numbered(units[0], cell, years) if units else []
    found = [find_periods(str(cell)[:40], replace(run.calendar, year=year)) for year in years or [run.today.year]]
    whole = [it[0].period for it in found if len(it) == 1 and it[0].end - it[0].start >= min(len(str(cell)), 10) - 1]
    days = [period.start for period in whole if period.days == 1]
    longer = (period_around(day, unit) for day in days for unit in UNITS)
    return [*whole, *(period for period in longer if period.start in days or period.end in days)]


def _values(conditions: tuple[Condition, ...], operator: str, columns: list[Column]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for condition in (it for it in conditions if it.operator == operator):
        named = [it for it in columns if it.name in condition.subject.split()] or columns
        wanted = fold(condition.value.strip("% "))
        is_pattern = "%" in condition.value or "contains" in condition.subject
        for column in named:
            held = {it for it in column.values if fold(it) == wanted or (is_pattern and wanted in fold(it))}
            if held:
                found.setdefault(column.name, set()).update(held)
    return found


def _periods(conditions: tuple[Condition, ...], covers: Period, run: Run) -> list[Period]:
    """From comparisons with dates, and from those of a year, quarter or month with a number."""
    periods = _between_dates([it for it in conditions if not it.value.isdecimal()], covers, run)
    numbers = {unit: [it for it in conditions if it.value.isdecimal() and _unit(it) == unit] for unit in UNITS}
    years = {year for run_of in _runs(numbers["year"], range(1900, 2100)) for year in run_of}
    years = years if 0 < len(years) < 30 else {it.start.year for it in periods} or _years(covers)
    parts = [
        Period(first.start, last.end)
        for unit, count in (("month", 12), ("quarter", 4))
        for run_of, year in product(_runs(numbers[unit], range(1, count + 1)), years)
        for first, last in zip(_numbered(unit, run_of[0], {year}), _numbered(unit, run_of[-1], {year}), strict=True)
    ]
    whole_years = [it for year in years for it in _numbered("year", year, set())] if numbers["year"] else []
    return parts or periods or whole_years


def _between_dates(conditions: list[Condition], covers: Period, run: Run) -> list[Period]:
    periods, starts, ends = list[Period](), list[date](), list[date]()
    for it in conditions:
        if not (found := find_periods(it.value.strip("%-")[:10], run.calendar)):
            continue
        written = found[0].period
        whole = period_around(written.start, _unit(it)) if written.days == 1 else written
        match it.operator:
            case "=":
                periods.append(whole)
            case ">=" | ">":
                starts.append(written.start if it.operator == ">=" else whole.end + timedelta(1))
            case "<=" | "<":
                ends.append(whole.end if it.operator == "<=" else written.start - timedelta(1))
    for start in starts or ([covers.start] if ends else []):
        periods.append(Period(start, min((end for end in ends if end >= start), default=max(start, covers.end))))
    return periods


def _unit(condition: Condition) -> str:
    return next((_SHORT.get(word, word) for word in condition.subject.split() if word in (*UNITS, *_SHORT)), "day")


def _runs(conditions: list[Condition], among: range) -> list[list[int]]:
    """The numbers that the conditions pick: each named one alone, and all of them as one stretch."""
    named = sorted({int(it.value) for it in conditions if it.operator == "=" and int(it.value) in among})
    bounds = [it for it in conditions if it.operator[0] in "<>"]
    within = [n for n in among if bounds and all(_passes(n, it) for it in bounds)]
    return [run for run in (*([n] for n in named), named, within) if run]


def _passes(number: int, bound: Condition) -> bool:
    gap = number - int(bound.value)
    return (gap == 0 and "=" in bound.operator) or (gap < 0 if bound.operator[0] == "<" else gap > 0)


def _numbered(unit: str, number: int, years: set[int]) -> list[Period]:
    if unit == "year":
        return [period_around(date(number, 1, 1), unit)] if 1900 <= number < 2100 else []
    month = number * 3 if unit == "quarter" else number
    return [period_around(date(year, month, 1), unit) for year in years if 1 <= month <= 12]


def _years(covers: Period) -> set[int]:
    """The year, if the data has only one: `month = 3` means nothing more exact otherwise."""
    return {covers.start.year} if covers.start.year == covers.end.year else set()
