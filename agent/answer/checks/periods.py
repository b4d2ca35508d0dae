"""The dates in a statement, against those that its results are about."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from agent.answer.cells import Cell, Row
from agent.answer.checks.statement import PERIOD, Mention, Statement
from agent.catalog.profiles.roles import year_offset
from agent.language.calendars import Calendar, Period
from agent.language.lexicon import lexicon
from agent.language.periods import find_periods
from agent.query.dating import date_range
from agent.results import Rows, Step
from agent.run import Run

DAY = timedelta(1)
STEPS_BACK = {"year_back": (365, 366), "quarter_back": range(89, 93), "month_back": range(28, 32), "week_back": (7,)}


def find_dates(it: Statement, scope: list[Step]) -> None:
    calendar = it.run.calendar
    for found in find_periods(it.rest, calendar):
        mention, meant = Mention("period", found.start, found.end), [found.period]
        said = it.said(mention)
        is_amount = said.isdecimal() and any(c.is_figure and c.value == int(said) for r in it.rows for c in r.cells)
        if is_amount or said in ("may", "march") or (said == "May" and not mention.start):
            continue
        meant += [each.period for each in find_periods(said, calendar)]  # a year may have been lent to another month
        if not re.search(r"\d{3}", said):  # a month with no year may be of any year that the results are about
            years = {period.start.year for step in scope for period in periods_of(step, it.rows, it.run)}
            meant += [each.period for year in years for each in find_periods(said, replace(calendar, year=year))]
        mention.keys = {(PERIOD, period) for period in meant}
        own = ((row, period_of_row(row, calendar)) for row in it.rows)
        mention.rows = [row for row, period in own if period and any(is_same(each, period) for each in meant)]
        it.take(mention)


def check_periods(it: Statement) -> None:
    _check_steps_back(it)
    if not (mentions := it.of("period")):
        return
    run = it.run
    known = [period for step in it.steps for period in periods_of(step, it.rows, run)]
    data = [period for rows in it.results for period in data_ranges(rows, run)]
    edges = {run.today, *(day for period in (*known, *data) for day in (period.start, period.end))}
    exact = [m for m in mentions if m.rows or any(is_covered(each, known, data, run.today) for each in meant_by(m))]
    asked = {found.period for found in find_periods(run.asked, run.calendar)}
    is_typed = bool(it.results) and all(rows.query for rows in it.results)
    for mention in (each for each in mentions if each not in exact):
        meant, said = meant_by(mention), it.said(mention)
        dates_a_figure = bool(it.figures(it.clause(mention)) or (it.figures() and not exact))
        # The year of a month that is named too, or an aside on where the data ends, adds nothing untrue.
        is_around = any(period.holds(inner) for period in meant for inner in known) and (exact or not it.results)
        is_edge = any(p.start <= day <= p.end and (p.days == 1 or not dates_a_figure) for p in meant for day in edges)
        # Free SQL can narrow its dates in more ways than are read here.
        is_within = not known or any(outer.holds(period) for period in meant for outer in (*known, *data))
        is_open = not is_typed and is_within and any(rows.shape.conditions or not data for rows in it.results)
        if (
            is_around
            or is_edge
            or lexicon().cued("relative", said)
            or (asked & {*meant} and (is_open or not it.results))
        ):
            continue
        if lexicon().cued("until", it.before(mention, 20)) and any(
            p.start <= d.end <= p.end for p in meant for d in data
        ):
            continue
        is_wider = any(period.holds(inner) and inner.days < 28 for period in meant for inner in known)  # "early May"
        is_certain = (
            (dates_a_figure and not (is_open or is_wider)) if it.results else bool(it.steps and re.search(r"\d", said))
        )
        it.deny("periods", f"No cited result is about {said}.", mention, is_certain=is_certain)


def _check_steps_back(it: Statement) -> None:
    """ "A year earlier" must be how far back the query's comparison went."""
    queries = (rows.query for rows in it.results if rows.query)
    pairs = [(query.period, query.compare.period) for query in queries if query.compare]
    gaps = [(now.start - then.start).days for now, then in pairs if now and then]
    for name, days in STEPS_BACK.items():
        for word in it.claims(name):
            if not any(gap in days for gap in gaps):
                it.deny("periods", f"No cited comparison is with “{it.said(word)}”.", word, is_certain=bool(gaps))


def meant_by(mention: Mention) -> list[Period]:
    return [period for _, period in mention.keys if isinstance(period, Period)]


def is_same(said: Period, held: Period) -> bool:
    """A date may go by its month, and a month or a week may be held as its first day."""
    return said == held or (held.days == 1 and said.holds(held))


def is_covered(said: Period, known: list[Period], data: list[Period], today: date) -> bool:
    """Whether it runs from the start of a known period to the end of one, as far as there is data."""
    first, last = min((it.start for it in data), default=date.min), max((it.end for it in data), default=today)
    starts, ends = {max(it.start, first) for it in known}, {min(it.end, last) for it in known}
    is_whole = max(said.start, first) in starts and min(said.end, last) in ends and said.start <= last
    return is_whole or any(is_same(said, it) and said.days < 32 for it in known) or said in known


def period_of(cell: Cell, calendar: Calendar) -> Period | None:
    """That a figure is a figure of, where that is known."""
    own, query = period_of_row(cell.row, calendar), cell.row.data.query if cell.row.data else None
    if cell.heading.role == "previous":
        return None if own or not query or not query.compare else query.compare.period
    if cell.heading.role == "change":
        return None
    return own or (query.period if query else _only(cell.heading.name.replace("_", " "), calendar))


def period_of_row(row: Row, calendar: Calendar) -> Period | None:
    labels = (str(cell.value) for cell in row.cells if row.data and cell.is_label)
    return next(filter(None, (_only(label, calendar) for label in labels if label[:2] in ("19", "20"))), None)


def periods_of(step: Step, rows: list[Row], run: Run) -> Iterator[Period]:
    """Those that a step's query was limited to, and those that stand in its result."""
    data = step.result.data
    if isinstance(data, Rows):
        compare = data.query.compare if data.query else None
        yield from filter(None, [compare.period, compare.like_for_like] if compare else [])
        yield from (
            [data.query.period] if data.query and data.query.period else _tested(data, run) or data_ranges(data, run)
        )
        names = (column.name for table in data.tables for column in run.catalog.tables[table].columns)
        yield from filter(
            None, (_only(name.replace("_", " "), run.calendar) for name in names if f'"{name}"' in data.sql)
        )
    cells = [cell for row in rows if row.step is step for cell in row.cells]
    for text in {*(str(it.value) for it in cells if it.is_label), *(it.heading.name.replace("_", " ") for it in cells)}:
        yield from (it.period for it in find_periods(text.replace("T", " T"), run.calendar))


def data_ranges(data: Rows, run: Run) -> list[Period]:
    if data.query:
        return [it.covers for it in data.query.sources if it.covers]
    times = (run.catalog.profile(run.catalog.tables[name]).time for name in data.tables)
    return [period for time in times if time and (period := date_range(time))]


def _tested(data: Rows, run: Run) -> list[Period]:
    in_roc_years = {it.name for table in data.tables for it in run.catalog.tables[table].columns if year_offset(it)}
    values = ((it, it.value.strip("%-") + "年" * (it.subject in in_roc_years)) for it in data.shape.conditions)
    tests = [(it.operator, period) for it, value in values if (period := _only(value, run.calendar))]
    starts = [period.start if sign == ">=" else period.end + DAY for sign, period in tests if sign[0] == ">"]
    ends = [period.end if sign == "<=" else period.start - DAY for sign, period in tests if sign[0] == "<"]
    whole = next(iter(data_ranges(data, run)), Period(date.min, run.today))
    ranges = (Period(start, end) for start in starts or [whole.start] for end in ends or [whole.end] if starts or ends)
    return [*(period for sign, period in tests if sign == "="), *(it for it in ranges if it.start <= it.end)]


def _only(text: str, calendar: Calendar) -> Period | None:
    found = find_periods(text.replace("T", " T"), calendar) if re.search(r"\d", text) else ()
    return found[0].period if len(found) == 1 else None
