"""The dates of a query: which column gives them, the period, and the period that it is compared with."""

from datetime import date, timedelta

from agent.catalog.profiles.naming import is_named
from agent.catalog.profiles.roles import holds_years, year_offset
from agent.language.calendars import Calendar, Period, month_end, period_around, shifted, whole_months
from agent.language.periods import find_periods
from agent.language.tokens import tidy
from agent.query.joins import Joinable
from agent.query.plan import GRAINS, Comparison, DatePart, Field, Query, Source
from agent.query.refusals import Absent, Invalid
from connectors.tables.model import Column

STEPS = {"day": (0, 1), "week": (0, 7), "month": (1, 0), "quarter": (3, 0), "year": (12, 0)}  # months and days
IDLE_DAYS = 4  # data that stops this close to a period's end has met a weekend, and not an early end


def time_of(reach: Joinable) -> Field | None:
    """The table's main date, or, if it has no dates, that of an event which its rows belong to."""
    catalog, tables = reach.catalog, [reach.table]
    if not (any(it.is_date for it in reach.table.columns) or catalog.profile(reach.table).time):
        reached = [catalog.tables[it] for it in reach.paths]
        tables = [it for it in reached if catalog.profile(it).is_time_declared]
        tables = tables or [it for it in reached if is_named(it, "document") and catalog.profile(it).time]
    if len(tables) != 1:
        return None
    taught = catalog.taught.date_of(tables[0].name)
    column = tables[0].column(taught.column) if taught else catalog.profile(tables[0]).time
    return Field(tables[0].name, column) if column else None


def finest(grains: list[str]) -> str:
    return min(grains, key=GRAINS.index)


def grain_of(time: Column) -> str:
    return "year" if time.is_number else time.grain


def date_range(time: Column) -> Period | None:
    if not time.low or not time.high:
        return None
    if time.is_date:
        first, last = date.fromisoformat(time.low[:10]), date.fromisoformat(time.high[:10])
        return Period(period_around(first, time.grain).start, period_around(last, time.grain).end)
    if not holds_years(time):
        return None
    offset = year_offset(time)
    return Period(date(int(time.low) + offset, 1, 1), date(int(time.high) + offset, 12, 31))


def one_period(text: str, calendar: Calendar) -> Period:
    text = tidy(text).replace("_", " ")
    found = find_periods(text, calendar)
    if len(found) != 1 or (text[: found[0].start] + text[found[0].end :]).strip() not in ("", "in"):
        raise Invalid(f"{text!r} is not one period. Write it as 2024-01-01..2024-03-31.")
    return found[0].period


def read_period(text: str, calendar: Calendar, source: Source) -> Period:
    period = one_period(text, calendar)
    if source.time and source.time.column.grain == "month" and period.end == calendar.today and period.start.day == 1:
        return Period(period.start, month_end(period.end))  # "to date" takes in this month's row
    return period


def require(source: Source, reach: Joinable, cut: Period | str) -> None:
    """That the rows can be cut by this period or grain."""
    if not source.time or not source.covers:
        tables = (reach.catalog.tables[it] for it in reach.paths)
        dates = ", ".join(f"{table.name}.{it.name}" for table in tables for it in table.columns if it.is_date)
        advice = f"Set date_column to one of: {dates}." if dates else "It has no dates."
        raise Invalid(f"{source.table} has no column that dates its rows. {advice}")
    grain = grain_of(source.time.column)
    if isinstance(cut, str):
        is_finer = GRAINS.index(cut) < GRAINS.index(grain)
    else:
        is_finer = cut != Period(period_around(cut.start, grain).start, period_around(cut.end, grain).end)
    if is_finer:
        raise Invalid(f"{source.table} holds one date per {grain}, so it can't be cut finer.")
    if isinstance(cut, Period) and (cut.end < source.covers.start or cut.start > source.covers.end):
        raise Absent("period", str(cut), source.table, str(source.covers))


def comparison(text: str, query: Query, calendar: Calendar) -> Comparison:
    """`text` is a period, `previous` or `year_before`."""
    word, period, grains = text.lower().replace(" ", "_"), query.period, query.grains
    other = None if word in ("previous", "year_before") else read_period(text, calendar, query.sources[0])
    if other and period:
        months = _months_between(other.start, period.start)
        step = (months, 0) if other.start.day == period.start.day else (0, (period.start - other.start).days)
    elif other or not (period or grains):
        raise Invalid("A comparison needs `period`. previous and year_before can also go by day, month and so on.")
    elif word == "year_before":
        step = STEPS["year"]
    else:
        step = _length(period, calendar) if period and not grains else STEPS[finest(grains)]
    earlier = period and Period(_back(period.start, *step), _back(period.end, *step, is_end=True))
    if grains and other and (other != earlier or min(step) < 0):
        raise Invalid(f"To go by {finest(grains)}, compare with an earlier period of the same length.")
    for source in query.sources:
        yearly = [DatePart(it, source.time) for it in ("month", "quarter") if source.time and step != STEPS["year"]]
        if source.time and {source.time, DatePart("year", source.time), *yearly} & set(source.groups):
            raise Invalid("Those groups would not meet across periods. Group by day, week, month, quarter or year.")
    return Comparison(other or earlier, *step, *_ending(query, other or earlier, step, calendar.today))


def period_before(part: Period, period: Period, calendar: Calendar) -> Period:
    """The same part of the previous period."""
    step = _length(period, calendar)
    return Period(_back(part.start, *step), _back(part.end, *step, is_end=True))


def latest(query: Query) -> Period:
    """The later side of a comparison: the period, or else the data's last day, month and so on."""
    return query.period or period_around(min(_ends(query)), finest(query.grains))


def is_short(period: Period, lacking: timedelta) -> bool:
    """Whether it matters that the data lacks that much at one end of the period."""
    return lacking.days > min(IDLE_DAYS, period.days // 10)


def last_whole_period(source: Source, today: date) -> Period:
    """A month, unless the dates are coarser than that or too few for two months."""
    if not (source.time and source.covers):
        raise Invalid(f"{source.table} has no column that dates its rows. If it has dates, set date_column.")
    grain, last = grain_of(source.time.column), min(source.covers.end, today - timedelta(1))
    for unit in ("month", "week", "day") if grain == "day" else (grain,):
        period = period_around(last, unit)
        if period.end >= today or is_short(period, period.end - last):
            period = shifted(last, unit, -1)
        if _is_covered(shifted(period.start, unit, -1), source.covers):
            return period
    raise Invalid(f"{source.table} does not hold two whole periods to compare.")


def shared_part(query: Query) -> tuple[Period, Period]:
    """The earlier and the later period of a comparison, both cut to the part that the data reaches in each."""
    later, compare = query.period, query.compare
    assert later and compare and compare.period
    earlier, first = compare.period, max(it.covers.start for it in query.sources if it.covers)
    if compare.like_for_like and compare.data_ends:
        earlier, later = compare.like_for_like, Period(later.start, compare.data_ends)
    if is_short(earlier, first - earlier.start):
        start = _back(first, -compare.months, -compare.days)
        if first > earlier.end or start > later.end:
            raise Invalid(f"The data only starts on {first}, so there is nothing to compare with.")
        earlier, later = Period(first, earlier.end), Period(start, later.end)
    return earlier, later


def periods_around(query: Query, most: int) -> list[Period]:
    """The whole months or so nearest to its period, in order. Only a few summaries need that period among them."""
    source, period = query.sources[0], query.period
    assert source.time and source.covers and period
    grain, covers = grain_of(source.time.column), source.covers
    unit = grain if grain != "day" else "month" if period.days > 20 else "week"
    near = (shifted(period.start, unit, n) for n in sorted(range(-most, most), key=lambda n: (n >= 0, abs(n))))
    whole = [it for it in near if _is_covered(it, covers) and not is_short(it, it.end - covers.end)]
    others = [it for it in whole if it.end < period.start or it.start > period.end]
    return sorted((others if len(others) > 3 or grain == "day" else whole)[:most], key=lambda it: it.start)


def _is_covered(period: Period, covers: Period) -> bool:
    return not is_short(period, covers.start - period.start)


def _length(period: Period, calendar: Calendar) -> tuple[int, int]:
    """How far back the previous period lies. A quarter to date goes back a whole quarter."""
    start, months = period.start, _months_between(period.start, period.end) + 1
    is_to_date = period.end == calendar.today and period.days > 1
    if _is_whole_months(period):
        return months, 0
    if start.day == 1 and (is_to_date or period.days > 7):
        for size in (1, 3, 12) if is_to_date else (1,):
            if months <= size and 0 in ((start.month - first) % size for first in (1, calendar.fiscal_year_starts)):
                return size, 0
    is_this_week = is_to_date and start == period_around(period.end, "week").start
    return 0, 7 if is_this_week else period.days


def _ending(
    query: Query, earlier: Period | None, step: tuple[int, int], today: date
) -> tuple[date | None, Period | None]:
    """Where the data of an unfinished period ends, and the same part of the earlier period."""
    period, last = latest(query), min(_ends(query))
    if not (is_short(period, period.end - last) or last <= today < period.end):
        return None, None
    same = _back(last, *step, is_end=True)
    end_together = last == max(_ends(query))
    if earlier and earlier.start <= same < earlier.end and end_together and not query.grains:
        return last, Period(earlier.start, same)
    return last, None


def _ends(query: Query) -> list[date]:
    return [it.covers.end for it in query.sources if it.covers]


def _is_whole_months(period: Period) -> bool:
    return period.start.day == 1 and period.end == month_end(period.end)


def _months_between(first: date, last: date) -> int:
    return 12 * (last.year - first.year) + last.month - first.month


def _back(day: date, months: int, days: int, *, is_end: bool = False) -> date:
    month = whole_months(day.year, day.month - months, 1)
    is_last = (is_end and day == month_end(day)) or day.day > month.end.day
    return (month.end if is_last else month.start.replace(day=day.day)) - timedelta(days)
