"""Chooses the chart that suits a shown result, or none if every chart would mislead."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isclose

from agent.language.figures import Style, is_number, written
from asktrail.charts.chart import Chart, Point, Series
from asktrail.charts.timeline import timeline
from audit.trail.records import Column, Layout, Shown

MAX_BARS, MAX_GROUPED_BARS = 20, 36
MAX_LINES, MAX_IN_GROUP = 6, 4
MAX_LABELS = 3  # columns that name a row
LARGEST = 1e100


def chart_for(shown: Shown) -> Chart | None:
    layout = shown.layout or _of_older_run(shown)
    width = {len(it) for it in (layout.columns, shown.headers, shown.columns, *shown.rows, *shown.cells)}
    if len(width) > 1 or not 0 < len(shown.rows) == len(shown.cells) or any(it.units for it in layout.columns):
        return None
    table = _Table(shown, layout)
    if not table.figures:
        return None
    if layout.contributors:
        return _waterfall(table)
    if not table.labels:
        return _before_and_after(table)
    if len(shown.rows) < 2 or len(table.labels) > MAX_LABELS or len(set(table.names)) < len(shown.rows):
        return None
    return _lines(table) or _crossed_bars(table) or _bars(table)


@dataclass(frozen=True)
class _Table:
    """Columns and rows go by their places, from 0."""

    shown: Shown
    layout: Layout

    @cached_property
    def figures(self) -> list[int]:
        return [n for n in range(len(self.layout.columns)) if self._holds_figures(n)]

    @cached_property
    def labels(self) -> list[int]:
        """Those before the first figure name a row. Later ones only tell more of it."""
        named = [n for n, it in enumerate(self.layout.columns) if it.role in ("label", "period", "field")]
        return [n for n in named if n < self.figures[0]] or [n for n in named if n not in self.figures]

    @cached_property
    def names(self) -> list[str]:
        return [" / ".join(row[n] for n in self.labels) for row in self.shown.cells]

    @cached_property
    def lead(self) -> int:
        """The figure that the result is about: a running total, the one that orders it, or else the first."""
        running = self.with_role("running_total") if len(self.with_role("figure")) == 1 else []
        ordering = [n for n in self.figures if n == self.layout.sort]
        return [*running, *ordering, *self.figures][0]

    @cached_property
    def drawn(self) -> list[int]:
        """The lead, with the columns that can fairly share its scale."""
        columns, lead = self.layout.columns, self.layout.columns[self.lead]
        if self.layout.periods and self.with_role("figure") == [self.lead]:
            return [*self.with_role("previous")[:1], self.lead]
        if lead.role != "figure" or not (_style(lead).unit or lead.kind == "count"):
            return [self.lead]
        alike = [n for n in self.with_role("figure") if _scale(columns[n]) == _scale(lead)]
        return alike if len(alike) <= MAX_IN_GROUP else [self.lead]

    @property
    def is_cut(self) -> bool:
        return len(self.shown.rows) < (self.layout.top or self.shown.total_rows)

    def with_role(self, role: str) -> list[int]:
        return [n for n in self.figures if self.layout.columns[n].role == role]

    def texts(self, column: int) -> list[str]:
        return [row[column] for row in self.shown.cells]

    def distinct(self, column: int) -> list[str]:
        """In the order of the rows, but periods in the order of time."""
        texts = list(dict.fromkeys(self.texts(column)))
        return [it for it in self.periods(column) if it in texts] or texts

    def periods(self, column: int) -> list[str]:
        return timeline(self.texts(column), are_periods=self.layout.columns[column].role == "period")

    def point(self, row: int, column: int) -> Point | None:
        value = self.shown.rows[row][column]
        if value is None:
            return None
        is_rise = self.layout.columns[column].role == "change" and value > 0
        return Point(value, "+" * is_rise + self.shown.cells[row][column])

    def series(self, names: Sequence[str], categories: Sequence[str]) -> list[Series]:
        """One for each column that is drawn. `names` gives the category of each row."""
        rows, is_compared = {name: n for n, name in enumerate(names)}, self.drawn[0] in self.with_role("previous")
        titles = self.layout.periods if is_compared and self.drawn[1:] else [self.shown.headers[n] for n in self.drawn]
        return [
            Series(
                title,
                [self.point(rows[it], n) if it in rows else None for it in categories],
                is_earlier=is_compared and n != self.lead,
            )
            for title, n in zip(titles, self.drawn, strict=False)
        ]

    def crossed(self, along: int, categories: Sequence[str]) -> list[Series]:
        """The lead figure, with a series for each value of the other label."""
        (other,) = set(self.labels) - {along}
        rows = {pair: n for n, pair in enumerate(zip(self.texts(other), self.texts(along), strict=True))}
        return [
            Series(name, [self.point(rows[name, it], self.lead) if (name, it) in rows else None for it in categories])
            for name in self.distinct(other)
        ]

    def bars(self, by: Sequence[int], categories: Sequence[str], series: Sequence[Series]) -> Chart:
        figures = self.drawn if by == self.labels else [self.lead]
        is_one_measure = len(figures) == 1 or series[0].is_earlier
        return Chart(
            "bars",
            self.shown.headers[self.lead] if is_one_measure else " / ".join(it.name for it in series),
            " / ".join(self.shown.headers[n] for n in by),
            _style(self.layout.columns[self.lead]),
            categories,
            series,
            [it for it in self.layout.partial if any(it in self.texts(n) for n in self.labels)],
            has_every_column=len(figures) + len(self.labels) == len(self.layout.columns),
        )

    def _holds_figures(self, n: int) -> bool:
        column, values = self.layout.columns[n], [row[n] for row in self.shown.rows if row[n] is not None]
        is_amount = column.role not in ("label", "period", "rank") and not column.is_code
        return is_amount and bool(values) and all(is_number(it) and abs(it) < LARGEST for it in values)


def _lines(table: _Table) -> Chart | None:
    """Only of a whole result: the end of a line reads as the latest figure."""
    timelines = {n: periods for n in table.labels if (periods := table.periods(n))}
    if len(table.shown.rows) < table.shown.total_rows or not timelines or len(table.labels) > 2:
        return None
    along, periods = max(timelines.items(), key=lambda it: len(it[1]))
    labels = table.texts(along)
    if len(table.labels) == 2:
        series = table.crossed(along, periods)
        is_readable = len(series) <= MAX_LINES and len(labels) > len(periods)
    else:
        series = table.series(labels, periods)
        is_ranking = table.layout.sort in table.figures or sorted(labels) not in (labels, labels[::-1])
        is_readable = not is_ranking and 2 * len(labels) > len(periods)
    return replace(table.bars([along], periods, series), kind="lines") if is_readable else None


def _crossed_bars(table: _Table) -> Chart | None:
    """For two labels of which most pairs have a row. The one with fewer values gets the colours."""
    if len(table.labels) != 2 or len(table.shown.rows) < table.shown.total_rows:
        return None
    along = max(table.labels, key=lambda n: len(set(table.texts(n))))
    categories = table.distinct(along)
    series = table.crossed(along, categories)
    places = len(series) * len(categories)
    is_readable = 1 < len(series) <= MAX_IN_GROUP and places <= min(MAX_GROUPED_BARS, 1.5 * len(table.shown.rows))
    return table.bars([along], categories, series) if is_readable else None


def _bars(table: _Table) -> Chart | None:
    """Rows are left out only if they are in order of the figure, so that those drawn are the ones that matter."""
    names = table.names[: min(MAX_BARS, MAX_GROUPED_BARS // len(table.drawn))]
    is_cut = table.is_cut or len(names) < len(table.names)
    values = [it.value for n in range(len(table.names)) if (it := table.point(n, table.lead))]
    is_ranked = table.layout.sort == table.lead or (not table.is_cut and sorted(values) in (values, values[::-1]))
    if len(values) < 2 or (is_cut and not is_ranked):
        return None
    chart = table.bars(table.labels, names, table.series(table.names, names))
    return replace(chart, cut=(len(names), table.layout.top or table.shown.total_rows)) if is_cut else chart


def _before_and_after(table: _Table) -> Chart | None:
    if len(table.shown.rows) > 1 or len(table.drawn) != 2 or not table.layout.periods:
        return None
    series = Series(table.shown.headers[table.lead], [table.point(0, n) for n in table.drawn])
    return replace(table.bars([], table.layout.periods, [series]), measure=series.name)


def _waterfall(table: _Table) -> Chart | None:
    """Each step is a segment's share of the change. For a ratio that differs from the segment's own change."""
    shown, rows = table.shown, [n - 1 for n in table.layout.contributors]
    now, before, share = table.figures[0], table.with_role("previous"), table.figures[-1]
    if not (before and table.labels and len(table.layout.periods) == 2 and max(rows) < len(shown.rows)):
        return None
    first, last, shares = table.point(0, before[0]), table.point(0, now), [shown.rows[n][share] for n in rows]
    if not (first and last and all(map(is_number, shares)) and isclose(sum(shares), 1, abs_tol=1e-6)):
        return None
    style, (earlier, later) = _style(table.layout.columns[now]), table.layout.periods
    steps = [_step(table, n, it * (last.value - first.value), style) for n, it in zip(rows, shares, strict=True)]
    by, measure = table.labels[0], shown.headers[now]
    categories = [earlier, *(shown.cells[n][by] for n in rows), later]
    series = [Series(measure, [first, *steps, last])]
    return Chart("waterfall", measure, shown.headers[by], style, categories, series, has_every_column=False)


def _step(table: _Table, row: int, amount: float, style: Style) -> Point:
    """The row's own cell where that is the same, since a share is rounded."""
    own = (table.point(row, n) for n in table.with_role("change"))
    worked_out = Point(amount, "+" * (amount > 0) + written(float(f"{amount:.9g}"), style))
    return next((it for it in own if it and isclose(it.value, amount, rel_tol=1e-6)), worked_out)


def _style(column: Column) -> Style:
    return Style(column.percent, column.prefix, column.suffix, column.decimals)


def _scale(column: Column) -> tuple[str, str]:
    return _style(column).unit, column.kind


def _of_older_run(shown: Shown) -> Layout:
    """It says only whether its last column suits a chart by the others."""
    if not (shown.chart and shown.headers):
        return Layout()
    labels = [Column(role="period" if shown.chart == "line" else "label")] * (len(shown.headers) - 1)
    is_percent = shown.unit == "%"
    figure = Column(role="figure", percent=is_percent, suffix="" if is_percent else f" {shown.unit}".rstrip())
    return Layout([*labels, figure])
