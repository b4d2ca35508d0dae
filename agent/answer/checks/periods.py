"""The dates in a statement, against those that its results are about."""

from collections.abc import Iterator
from datetime import date, timedelta

from agent.answer.cells import Cell, Row
from agent.answer.checks.statement import PERIOD, Mention, Statement
from agent.language.calendars import Calendar, Period
from agent.language.lexicon import lexicon
from agent.language.periods import find_periods
from agent.query.plan import Earlier, Grain
from agent.results import Rows, Step


def find_dates(it: Statement, scope: list[Step], rows: list[Row]) -> None:
    calendar = it.run.calendar
    found = find_periods(it.rest, calendar)
    for date_found in found:
        mention = Mention("period", date_found.start, date_found.end)
        said = it.said(mention)
        is_amount = said.isdecimal() and any(
            cell.value == int(said) and cell.is_figure for row in rows for cell in row.cells
        )
        if is_amount or said in ("may", "march") or (said == "May" and not mention.start):
            continue
        # A month with no year may be of any year, and "the quarter before" of any quarter.
        meant = [date_found.period]
        if not any(
            len(number) > 2 for number in "".join(c if c.isdigit() else " " for c in said).split()
        ) and not _is_relative(said):
            years = {period.start.year for step in scope for period in covered(step, rows, calendar)}
            meant += [
                each.period
                for year in years
                for each in find_periods(said, Calendar(calendar.today, calendar.fiscal_year_starts, year))
            ]
        mention.keys = {(PERIOD, period) for period in meant}
        mention.rows = [row for row in rows if not row.document and period_of_row(row, calendar) in meant]
        it.take(mention)


def check_periods(it: Statement, rows: list[Row]) -> None:
    mentions, calendar = it.of("period"), it.run.calendar
    if not mentions:
        return
    known = [period for step in it.steps for period in covered(step, rows, calendar)]
    exact = [mention for mention in mentions if any(_is_known(period, known, it) for period in meant_by(mention))]
    asked = {found.period for found in find_periods(it.run.asked, calendar)}
    is_typed = all(isinstance(step.result.data, Rows) and step.result.data.query for step in it.steps)
    for mention in (mention for mention in mentions if mention not in exact):
        meant, said = meant_by(mention), it.said(mention)
        # The year of a month that is named too, or the month of a date, adds nothing untrue.
        if any(
            period.holds(inner) and (exact or inner.days == 1 or not is_typed) for period in meant for inner in known
        ):
            continue
        has_dates = any(rows.shape.conditions for rows in it.results)
        if (
            not is_typed
            and asked & set(meant)
            and (has_dates or not it.results)
            and not any(inner.days >= 28 for inner in known)
        ):
            continue
        if _is_relative(said) and (len(known) > 1 or not is_typed):
            continue
        dates_a_figure = it.of("figure", within=it.clause(mention)) or (it.of("figure") and not exact)
        if (
            it.steps
            and (dates_a_figure if it.results else any(map(str.isdigit, said)))
            and (is_typed or any(map(str.isdigit, said)))
        ):
            it.fault("periods", f"No cited result is about {said}.")
        elif not asked & set(meant) or it.steps:
            it.doubt(mention)


def meant_by(mention: Mention) -> list[Period]:
    return [period for _, period in mention.keys if isinstance(period, Period)]


def period_of(cell: Cell, calendar: Calendar) -> Period | None:
    """That a figure is a figure of, where that is known."""
    data = cell.row.step.result.data
    query = data.query if isinstance(data, Rows) else None
    own = period_of_row(cell.row, calendar)
    if query and cell.heading.role == "previous":
        formula = next(it.formula for it in query.measures if it.name == cell.heading.name)
        is_part = isinstance(formula, Earlier) and formula.like_for_like
        return None if own or not query.compare else query.compare.like_for_like if is_part else query.compare.period
    if cell.heading.role == "change":
        return None
    return own or (query.period if query else _only(cell.heading.name.replace("_", " "), calendar, whole=False))


def period_of_row(row: Row, calendar: Calendar) -> Period | None:
    data = row.step.result.data
    if not isinstance(data, Rows):
        return None
    groups = data.query.sources[0].groups if data.query else ()
    for n, cell in enumerate(row.cells):
        if cell.is_label and str(cell.value)[:2] in ("19", "20") and (period := _only(str(cell.value), calendar)):
            return (
                Period(period.start, period.start + timedelta(6)) if groups[n : n + 1] == (Grain("week"),) else period
            )
    return None


def covered(step: Step, rows: list[Row], calendar: Calendar) -> Iterator[Period]:
    """The periods of a step's query, and those that stand in its rows."""
    data, texts = step.result.data, set[str]()
    for row in (row for row in rows if row.step is step):
        texts |= {str(cell.value) for cell in row.cells if cell.is_label} | {
            it.name.replace("_", " ") for it in row.headings
        }
    if isinstance(data, Rows):
        query, tests = data.query, data.shape.conditions
        if query and query.compare:
            yield from filter(None, [query.compare.period, query.compare.like_for_like])
        if (
            query
            and (query.period or query.sources[0].covers)
            and not (tests and not query.period and any(_only(it.value, calendar) for it in tests))
        ):
            yield from filter(None, [query.period or query.sources[0].covers])
        if not (query and query.period):
            bounds = [(it.operator, period) for it in tests if (period := _only(it.value.strip("%-"), calendar))]
            yield from (period for operator, period in bounds if operator == "=")
            starts = [
                period.start if operator == ">=" else period.end + timedelta(1)
                for operator, period in bounds
                if operator[0] == ">"
            ]
            ends = [
                period.end if operator == "<=" else period.start - timedelta(1)
                for operator, period in bounds
                if operator[0] == "<"
            ]
            yield from (Period(start, end) for start in starts for end in ends or [calendar.today] if start <= end)
            yield from (Period(period.start, period.start) for operator, period in bounds if operator != "=")
    for text in texts:
        yield from (
            (it.period for it in find_periods(text, calendar)) if any(map(str.isdigit, text)) or len(text) > 2 else ()
        )


def _is_known(period: Period, known: list[Period], it: Statement) -> bool:
    covers = [source.covers for rows in it.results if rows.query for source in rows.query.sources if source.covers]
    firsts, lasts = {each.start for each in covers}, {it.run.today, *(each.end for each in covers)}
    starts, ends = {each.start for each in known}, {each.end for each in known}
    if period.days == 1 and period.start in starts | ends | firsts | lasts:
        return True

    def meets(day: date, edges: set[date], data_edges: set[date], step: int) -> bool:
        """It may reach past the data's own edge, where the query does."""
        return day in edges or any(
            (day - edge).days * step >= 0 and any((each - edge).days * step >= 0 for each in edges)
            for edge in data_edges
        )

    return (
        meets(period.start, starts, firsts, -1)
        and meets(period.end, ends, lasts, 1)
        and any(each.start <= period.end and period.start <= each.end for each in known)
    )


def _only(text: str, calendar: Calendar, *, whole: bool = True) -> Period | None:
    found = (
        find_periods(text.partition("T")[0] if text[:1].isdigit() else text, calendar)
        if any(map(str.isdigit, text))
        else ()
    )
    return found[0].period if len(found) == 1 and not (whole and found[0].start) else None


def _is_relative(text: str) -> bool:
    return lexicon().cued("relative", text)
