"""One table's part of a scan."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

from agent.language.calendars import Period
from agent.query.dating import date_range
from agent.query.plan import Field
from agent.results import Result, Rows
from agent.run import Run
from agent.tools.metric import Failed
from agent.tools.scan.series import Judged, SeriesReader, queried, timeline_of
from agent.tools.scan.subjects import Subject, dividers
from agent.tools.scan.timeline import SEASONS, Timeline, Window
from connectors.outcomes import Outcome

Lack = Literal["no_data", "unfinished", "too_coarse", "little_history"]


@dataclass(frozen=True)
class Look:
    subject: Subject
    timeline: Timeline | None = None
    period: Period | None = None  # as asked, or else the latest whole one
    lack: Lack | None = None  # why nothing was judged
    judged: list[Judged] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)  # of its queries
    refused: tuple[str, ...] = ()  # metrics that could not be worked out
    knows_season: bool = True

    @property
    def covered(self) -> Period:
        return Period(min(it.period.start for it in self.judged), max(it.period.end for it in self.judged))


def look_at(subject: Subject, asked: Period | None, filters: Mapping[str, list[str]], run: Run) -> Look:
    """Raises `Failed` if the table can't be measured with these filters."""
    result, subject, refused = _workable(subject, filters, run)
    timeline = timeline_of(subject, run)
    period = asked or (timeline and timeline.latest())
    look = Look(subject, timeline, period or None, results=[result], refused=refused)
    if not timeline or not period:
        return replace(look, lack="little_history")
    if not (part := timeline.part_of(period)) or not (timeline.grain != "day" or timeline.has_rows(part)):
        return replace(look, lack=_why_nothing(subject, period))
    if not (windows := [it for it in timeline.windows(part) if timeline.has_rows(it.period)]):
        return replace(look, lack="little_history" if timeline.holds_a_whole_one(part) else "too_coarse")

    reader = SeriesReader(run, subject, timeline, filters)
    columns: list[Field | None] = [None, *(it for it in dividers(subject.table, run.catalog) if not _is_set(it, result))]
    for _, alike in groupby(sorted(windows, key=lambda it: it.unit), lambda it: it.unit):
        same = list(alike)
        for column in columns:
            try:
                result, judged = reader.judged(same, column)
            except Failed as failure:
                if failure.result.outcome is not Outcome.NOT_FOUND:  # which says that no row matches in those dates
                    raise
            else:
                look = replace(look, judged=[*look.judged, *judged], results=[*look.results, result])
    knows_season = all(_knows_season(it, timeline) for it in windows)
    return replace(look, lack=None if look.judged else "little_history", knows_season=knows_season)


def _workable(subject: Subject, filters: Mapping[str, list[str]], run: Run) -> tuple[Result, Subject, tuple[str, ...]]:
    """One faulty metric should not stop the others."""
    try:
        return queried(run, metric=list(subject.metrics), filters=filters)[0], subject, ()
    except Failed as failure:
        if failure.result.outcome is not Outcome.INVALID_REQUEST:
            raise
        good = tuple(it for it in subject.metrics if _works(it, filters, run))
        if not good:
            raise
    result, _ = queried(run, metric=list(good), filters=filters)
    return result, replace(subject, metrics=good), tuple(it for it in subject.metrics if it not in good)


def _works(metric: str, filters: Mapping[str, list[str]], run: Run) -> bool:
    try:
        queried(run, metric=metric, filters=filters)
    except Failed:
        return False
    return True


def _why_nothing(subject: Subject, period: Period) -> Lack:
    covers = date_range(subject.time.column)
    return "unfinished" if covers and period.start <= covers.end <= period.end else "no_data"


def _is_set(column: Field, result: Result) -> bool:
    """Whether the filters leave it one value, which would only repeat the total."""
    query = result.data.query if isinstance(result.data, Rows) else None
    return query is not None and len(query.listed().get(column.column.name, ())) == 1


def _knows_season(window: Window, timeline: Timeline) -> bool:
    return timeline.whole.holds(window.back(SEASONS[window.unit] + 1))
