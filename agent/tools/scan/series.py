"""Reads a table's metrics period by period, through the typed query, and judges each series."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from math import sqrt
from statistics import fmean, median
from typing import Any

from agent.language.calendars import Period
from agent.language.figures import is_number
from agent.query.dating import grain_of
from agent.query.kinds import ADDITIVE, COUNTS
from agent.query.plan import Field
from agent.results import Heading, Result, Rows
from agent.run import Run
from agent.tools.metric import Failed, QueryMetric
from agent.tools.scan.subjects import Subject
from agent.tools.scan.surprise import MIN_HISTORY, Series, Surprise, surprise
from agent.tools.scan.timeline import SEASONS, Timeline, Window

MAX_ROWS = 50_000
MAX_SEGMENTS = 15  # of one column
FEW_ROWS = 10  # in a sum or an average of fewer, one large row is all that shows
REGULAR = 0.4  # of the periods must have rows, so that a month's name or a campaign is no segment
LEAST_CHANGE = {True: 0.1, False: 0.05}  # by whether the figure adds up

Cells = Mapping[date, tuple[Sequence[Any], int]]  # for each period's first day, the figures and how many rows


@dataclass(frozen=True)
class Judged:
    table: str
    heading: Heading  # of the metric
    divider: Field | None  # none for the whole table
    segment: str
    period: Period
    value: int | float
    surprise: Surprise
    result: Result  # of the query behind it

    @property
    def gap(self) -> float:
        return self.value - self.surprise.expected


def queried(run: Run, **arguments: Any) -> tuple[Result, Rows]:
    """Raises `Failed`."""
    result = QueryMetric.model_validate(arguments).run(run, MAX_ROWS)
    if not isinstance(result.data, Rows):
        raise Failed(result)
    if result.data.truncated:
        raise Failed(Result.invalid("That is too many rows to scan."))
    return result, result.data


def timeline_of(subject: Subject, run: Run) -> Timeline | None:
    """Of all its rows, whatever the filters: a segment that has gone quiet has not run out of data."""
    grain, table = grain_of(subject.time.column), subject.table
    _, found = queried(run, metric=f'count("{table.name}")', group_by=f"calendar {grain}")
    rows = {_first_day(row[0]): count for row, count in zip(found.rows, found.behind, strict=True) if row[0]}
    return Timeline.of(rows, grain, run.today, has_readings=run.catalog.profile(table).has_readings)


@dataclass(frozen=True)
class SeriesReader:
    run: Run
    subject: Subject
    timeline: Timeline

    def judged(self, windows: Sequence[Window], divider: Field | None) -> tuple[Result, list[Judged]]:
        """With one query. The windows are of one unit, and in order."""
        histories = [self.timeline.history(it) for it in windows]
        span = Period(min(it[0].start for it in histories), windows[-1].period.end)
        groups = [f"calendar {windows[0].unit}", *([f"{divider.table}.{divider.column.name}"] if divider else [])]
        result, found = queried(
            self.run, metric=list(self.subject.metrics), group_by=groups, filters=self.subject.filters, period=str(span)
        )
        judged, segments = [], _segments(found, len(groups))
        for window, periods in zip(windows, histories, strict=True):
            # A period in which the whole table has no rows is a hole in the data.
            starts = [it.start if self.timeline.has_rows(it) else None for it in periods]
            sizes = [self.timeline.size(it) for it in periods] if window.unit in ("month", "quarter") else []
            for segment, cells in segments.items():
                for n, heading in enumerate(found.headings[len(groups) :]):
                    values, rows = self._figures(cells, starts, n, heading)
                    series = self._series(values, rows, heading, window, sizes)
                    if series and (value := values[-1]) is not None and (it := surprise(series)):
                        table = self.subject.table.name
                        judged.append(Judged(table, heading, divider, segment, window.period, value, it, result))
        return result, judged

    def _figures(
        self, cells: Cells, starts: Sequence[date | None], n: int, heading: Heading
    ) -> tuple[list[int | float | None], list[int]]:
        """Where no event happened, a count or a total is 0. A reading that is missing is only unknown."""
        are_events, values, rows = not self.timeline.has_readings, list[int | float | None](), list[int]()
        for start in starts:
            figures, count = cells.get(start, ((), 0)) if start else ((), 0)
            value = figures[n] if count and is_number(figures[n]) else None
            if are_events and heading.kind in (*ADDITIVE, *COUNTS):
                value = 0 if start and not count else value
            elif are_events and count < FEW_ROWS:
                value = None
            values.append(value)
            rows.append(count)
        return values, rows

    def _series(
        self, values: list[int | float | None], rows: list[int], heading: Heading, window: Window, sizes: list[float]
    ) -> Series | None:
        """None if it is too thin to judge."""
        known, recent = [it for it in values[:-1] if it is not None], rows[-27:-1]
        if len(known) < MIN_HISTORY or fmean(map(bool, recent)) < REGULAR:
            return None
        grows = heading.kind in (*ADDITIVE, *COUNTS)
        usual, usual_rows = fmean(known[-MIN_HISTORY:]), fmean(rows[-MIN_HISTORY - 1 : -1])
        sampling, thinness = 0.0, 1.0
        if self.timeline.has_readings:
            pass
        elif heading.kind in COUNTS:
            sampling = 0.5  # that of the root of any count of chance events
        elif grows:
            if usual_rows < FEW_ROWS or 0 in known[-MIN_HISTORY:]:
                return None
            sampling = 0.5 * sqrt(abs(usual) / usual_rows)
        elif rows[-1]:
            is_share = all(0 <= it <= 1 for it in known)
            sampling = 0.5 * sqrt((1 - usual) / max(rows[-1], usual_rows)) if is_share else 0
            thinness = sqrt(max(median(recent) / rows[-1], 1))
        shares = [it / sizes[-1] for it in sizes] if grows and sizes and sizes[-1] else []
        return Series(values, SEASONS[window.unit], LEAST_CHANGE[grows], shares, sampling, thinness)


def _segments(found: Rows, labels: int) -> dict[str, Cells]:
    """The largest. Without a second label there is one, with no name."""
    cells: dict[str, dict[date, tuple[Sequence[Any], int]]] = {}
    sizes: Counter[str] = Counter()
    for row, count in _labelled(found, labels):
        segment = "".join(row[1:labels])
        cells.setdefault(segment, {})[_first_day(row[0])] = row[labels:], count
        sizes[segment] += count
    limit = MAX_SEGMENTS if len(set(sizes.values())) > 1 else None  # as many readings each don't say which are large
    return {segment: cells[segment] for segment in sorted(sizes, key=lambda it: (-sizes[it], it))[:limit]}


def _labelled(found: Rows, labels: int) -> Iterator[tuple[list[Any], int]]:
    return ((row, count) for row, count in zip(found.rows, found.behind, strict=True) if None not in row[:labels])


def _first_day(label: str) -> date:
    """Of a day, week, month, quarter or year, as a query gives it."""
    year, month, day = [*label.split("-"), "1", "1"][:3]
    return date(int(year), 3 * int(month[1]) - 2 if month.startswith("Q") else int(month), int(day))
