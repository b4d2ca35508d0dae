"""What a chart or an export needs to know of a result, in the form that the trail keeps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from agent.catalog.catalog import Catalog
from agent.language.calendars import Period, period_around
from agent.query.dating import date_range, finest, is_short
from agent.query.plan import DatePart, Grain
from agent.query.sql import LABELS
from agent.results import Heading, MetricRows, Rollup, Rows
from agent.run import Run
from audit.trail.records import Column, Layout


def columns_of(data: Rows) -> list[Column]:
    columns = [_column(it) for it in data.headings]
    if isinstance(data, MetricRows):
        for n in range(data.labels, len(columns)):
            styles = [row[n].style for row in data.row_headings]
            if len(set(styles)) == 1:
                columns[n] = _column(replace(data.headings[n], style=styles[0]))
            elif styles:
                columns[n] = Column(columns[n].title, columns[n].role, units=[it.unit for it in styles])
    elif data.query and not data.explanation:
        for n, group in enumerate(data.query.sources[0].groups):
            if isinstance(group, Grain) or (isinstance(group, DatePart) and group.part == "year"):
                columns[n] = replace(columns[n], role="period")
    return columns


def layout_of(data: Rows, kept: Sequence[int], run: Run) -> Layout:
    """Of the columns in those places."""
    columns, sort = columns_of(data), data.query.sort if data.query and not data.explanation else None
    return Layout(
        [columns[n] for n in kept],
        kept.index(sort) if sort in kept else None,
        periods=[_briefly(it, run) for it in _compared(data)],
        partial=list(dict.fromkeys(_partial(data, run.catalog))),
        contributors=_contributors(data),
    )


def _compared(data: Rows) -> list[Period]:
    """The earlier period and the later, unless the later is unfinished and so would look smaller than it is."""
    query = data.query
    if not (query and query.period and query.compare and query.compare.period):
        return []
    return [] if query.compare.data_ends and not data.explanation else [query.compare.period, query.period]


def _briefly(period: Period, run: Run) -> str:
    units = (it for it in ("month", "quarter", "year") if period_around(period.start, it) == period)
    return _label(period.start, unit) if (unit := next(units, "")) else run.words.period(period)


def _column(it: Heading) -> Column:
    style, kind = it.style, "" if it.kind == "other" else it.kind
    return Column(it.title, it.role, kind, style.percent, style.prefix, style.suffix, style.decimals, style.is_code)


def _contributors(data: Rows) -> list[int]:
    """The parts inside a segment are left out, since its own row holds them."""
    if not data.explanation:
        return []
    has_parts = bool(data.explanation.inside)
    return [n for n, row in enumerate(data.rows[1:], 2) if not has_parts or row[1] is Rollup.ALL]


def _partial(data: Rows, catalog: Catalog) -> Iterator[str]:
    """Only its labels say what free SQL grouped by, and it is taken to go by its tables' main dates."""
    if query := data.query:
        units = [finest(query.grains)] if query.grains else []
        spans = [it for it in (query.period, *(source.covers for source in query.sources)) if it]
        labels = {row[n] for row in data.rows for n in range(len(query.by))} if units else set()
    else:
        times = (catalog.profile(catalog.tables[it]).time for it in data.tables if it in catalog.tables)
        units, spans = ["month", "quarter"], [span for it in times if it and (span := date_range(it))]
        labels = {it for row in data.rows for it in row if isinstance(it, str)}
        if all(it.endswith("-01") for it in labels if it[:4].isdecimal()):
            units.append("first_of_month")
    if not spans:
        return
    first, last = max(it.start for it in spans), min(it.end for it in spans)
    for unit, day in ((unit, day) for unit in units for day in (first, last)):
        whole = period_around(day, unit.removeprefix("first_of_"))
        if (label := _label(whole.start, unit)) in labels and is_short(
            whole, max(first - whole.start, whole.end - last)
        ):
            yield label


def _label(start: date, unit: str) -> str:
    if unit == "quarter":
        return f"{start.year}-Q{(start.month + 2) // 3}"
    return start.strftime(LABELS[unit]) if unit in LABELS else str(start)
