"""The dates of a query: which column gives them, the period, and the period that it is compared with."""

from dataclasses import replace
from datetime import date, timedelta

from agent.catalog.catalog import holds_years
from agent.language.calendars import Calendar, Period, month_end, period_around, whole_months
from agent.language.periods import find_periods
from agent.language.tokens import tidy
from agent.query.joins import Reach
from agent.query.plan import Comparison, Field, Source
from agent.query.refusals import Absent, Invalid
from connectors.tables.model import Column

STEPS = {"day": (0, 1), "week": (0, 7), "month": (1, 0), "quarter": (3, 0), "year": (12, 0)}  # months and days
IDLE_DAYS = 4  # data that stops this close to a period's end has met a weekend, and not an early end


def time_of(reach: Reach, named: str | None) -> Field | None:
    """The named column, or the table's usual one, or else the declared one of a table that its rows belong to."""
    catalog = reach.catalog
    if named:
        return reach.field(*named.rpartition(".")[::-2])
    if any(it.is_date for it in reach.table.columns) or catalog.time_column(reach.table):
        tables = [reach.table]
    else:
        tables = [catalog.tables[it] for it in reach.paths if catalog.settings_of(catalog.tables[it]).time]
    column = catalog.time_column(tables[0]) if len(tables) == 1 else None
    return Field(tables[0].name, column) if column else None


def date_range(time: Column) -> Period | None:
    if not time.low or not time.high:
        return None
    if time.is_date:
        first, last = date.fromisoformat(time.low[:10]), date.fromisoformat(time.high[:10])
        return Period(first.replace(day=1), month_end(last)) if time.grain == "month" else Period(first, last)
    return Period(date(int(time.low), 1, 1), date(int(time.high), 12, 31)) if holds_years(time) else None


def read_period(text: str, calendar: Calendar, source: Source) -> Period:
    text = tidy(text).replace("_", " ")
    found = find_periods(text, calendar)
    if len(found) != 1 or (text[: found[0].start] + text[found[0].end :]).strip() not in ("", "in"):
        raise Invalid(f"{text!r} is not one period. Write it as 2024-01-01..2024-03-31.")
    period = found[0].period
    if source.time and source.time.column.grain == "month" and period.end == calendar.today and period.start.day == 1:
        return Period(period.start, month_end(period.end))  # "to date" takes in this month's row
    return period


def require(source: Source, reach: Reach, cut: Period | str) -> None:
    """That the rows can be cut by this period or grain."""
    if not source.time or not source.covers:
        tables = (reach.catalog.tables[it] for it in reach.paths)
        dates = ", ".join(f"{table.name}.{it.name}" for table in tables for it in table.columns if it.is_date)
        advice = f"Set date_column to one of: {dates}." if dates else "It has no dates."
        raise Invalid(f"{source.table} has no column that dates its rows. {advice}")
    if isinstance(cut, str):
        months, years = cut in ("month", "quarter", "year"), cut == "year"
    else:
        months = cut.start.day == 1 and cut.end == month_end(cut.end)
        years = months and (cut.start.month, cut.end.month) == (1, 12)
    column = source.time.column
    if not (years if column.is_number else months or column.grain == "day"):
        unit = "year" if column.is_number else "month"
        raise Invalid(f"{source.table} holds one date per {unit}, so it can't be cut finer.")
    if isinstance(cut, Period) and (cut.end < source.covers.start or cut.start > source.covers.end):
        raise Absent("period", str(cut), source.table, str(source.covers))


def comparison(text: str, period: Period | None, grains: list[str], source: Source, calendar: Calendar) -> Comparison:
    """`text` is a period, `previous` or `year_before`."""
    word = text.lower().replace(" ", "_")
    if word == "year_before":
        step = (12, 0)
    elif word == "previous" and grains:
        step = min((STEPS[it] for it in grains), key=lambda it: 30 * it[0] + it[1])
    elif not period:
        raise Invalid("A comparison needs `period`, or a group by day, week, month, quarter or year.")
    elif word == "previous":
        months = 12 * (period.end.year - period.start.year) + period.end.month - period.start.month + 1
        step = (months, 0) if period.start.day == 1 else (0, period.days)
        step = (0, period.days) if period.days <= 7 and period.end != calendar.today else step
    else:
        other = read_period(text, calendar, source)
        months = 12 * (period.start.year - other.start.year) + period.start.month - other.start.month
        step = (months, 0) if other.start.day == period.start.day else (0, (period.start - other.start).days)
        return _with_ending(Comparison(other, *step), period, source, calendar.today)
    if not period and not grains:
        raise Invalid("A comparison needs `period`.")
    earlier = Period(_back(period.start, *step), _back(period.end, *step, is_end=True)) if period else None
    if not period and source.covers:
        period = period_around(source.covers.end, grains[0])
    return _with_ending(Comparison(earlier, *step), period, source, calendar.today)


def is_short(period: Period, lacking: timedelta) -> bool:
    """Whether it matters that the data lacks that much at one end of the period."""
    return lacking.days > min(IDLE_DAYS, period.days // 10)


def _with_ending(compare: Comparison, period: Period | None, source: Source, today: date) -> Comparison:
    last = source.covers.end if source.covers else today
    if not period or last < period.start or not (is_short(period, period.end - last) or last <= today < period.end):
        return compare
    same = _back(last, compare.months, compare.days, is_end=True)
    is_shorter = compare.period and compare.period.start <= same < compare.period.end
    return replace(
        compare,
        data_ends=last,
        like_for_like=Period(compare.period.start, same) if compare.period and is_shorter else None,
    )


def _back(day: date, months: int, days: int, *, is_end: bool = False) -> date:
    month = whole_months(day.year, day.month - months, 1)
    is_last = (is_end and day == month_end(day)) or day.day > month.end.day
    return (month.end if is_last else month.start.replace(day=day.day)) - timedelta(days)
