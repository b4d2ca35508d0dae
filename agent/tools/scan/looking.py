"""One table's part of a scan. Each step raises `Failed` if the table can't be measured."""

from dataclasses import dataclass, field, replace
from datetime import date
from itertools import groupby
from typing import Literal

from agent.language.calendars import Period
from agent.query.dating import date_range, period_before
from agent.query.plan import Field
from agent.results import Result, Rows
from agent.run import Run
from agent.tools.metric import Failed
from agent.tools.scan.series import Judged, SeriesReader, queried, timeline_of
from agent.tools.scan.subjects import Subject, dividers
from agent.tools.scan.timeline import SEASONS, Timeline
from connectors.outcomes import Outcome

Lack = Literal["no_data", "unfinished", "too_coarse", "little_history", "over", "failed"]


@dataclass(frozen=True)
class Look:
    subject: Subject
    timeline: Timeline | None = None
    period: Period | None = None  # as asked, or else the latest whole one
    part: Period | None = None  # as much of that as was looked at
    lack: Lack | None = None  # why nothing was
    judged: list[Judged] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)  # of its queries; the first measures all its dates
    refused: tuple[str, ...] = ()  # metrics that could not be worked out
    knows_season: bool = True

    @property
    def rows(self) -> list[Rows]:
        return [it.data for it in self.results if isinstance(it.data, Rows)]


def opened(subject: Subject, asked: Period | None, run: Run) -> Look:
    """Finds the metrics that work, and the whole part of the period."""
    result, subject, refused = _workable(subject, run)
    timeline = timeline_of(subject, run)
    period = asked or (timeline.latest() if timeline else None)
    look = Look(subject, timeline, period, results=[result], refused=refused)
    if not timeline or not period:
        covers = date_range(subject.time.column)
        return replace(look, lack="no_data" if covers and covers.start > run.today else "little_history")
    if not (part := timeline.part_of(period)):
        return replace(look, lack=_why_nothing(subject, period))
    if not (part := timeline.in_whole_units(part)):
        return replace(look, lack="too_coarse")
    return replace(look, part=part, lack=None if timeline.has_rows(part) else "no_data")


def without_old(looks: list[Look], today: date) -> list[Look]:
    """Beside tables that are in use, one that ended over a year ago is no news."""

    def is_over(it: Look) -> bool:
        return it.period is not None and (today - it.period.end).days > 365 + it.period.days

    if all(it.lack or is_over(it) for it in looks):
        return looks
    return [replace(it, lack="over") if is_over(it) else it for it in looks]


def judged(look: Look, run: Run) -> Look:
    """Each metric, in all and by segment, against its history."""
    subject, timeline = look.subject, look.timeline
    assert timeline
    assert look.part
    windows = [it for it in timeline.windows(look.part) if timeline.has_rows(it.period)]
    reader, found, results = SeriesReader(run, subject, timeline), list[Judged](), list(look.results)
    columns = [it for it in dividers(subject.table, run.catalog) if not _is_set(it, subject)]
    for _, alike in groupby(sorted(windows, key=lambda it: it.unit), lambda it: it.unit):
        same = list(alike)
        for column in (None, *columns):
            try:
                result, more = reader.judged(same, column)
            except Failed as failure:
                if failure.result.outcome is not Outcome.NOT_FOUND:  # which says that no row matches in those dates
                    raise
            else:
                found += more
                results.append(result)
    # That nothing stands out in a month's last days must not pass for a word on the month.
    if 2 * sum(it.days for it in {each.period for each in found}) < timeline.busy_days(look.part):
        return replace(look, lack="little_history")
    part = Period(min(it.period.start for it in found), max(it.period.end for it in found))
    knows_season = all(timeline.whole.holds(it.back(SEASONS[it.unit] + 1)) for it in windows)
    return replace(look, part=part, judged=found, results=results, knows_season=knows_season)


def compared(look: Look, run: Run) -> Look:
    """Each metric against the same part of the period before, if the data holds all of that."""
    subject, timeline, part = look.subject, look.timeline, look.part
    assert timeline
    assert look.period
    assert part
    before = period_before(part, look.period, run.calendar)
    compare = str(before) if timeline.whole.holds(before) and timeline.has_rows(before) else None
    result, _ = queried(run, metric=list(subject.metrics), filters=subject.filters, period=str(part), compare=compare)
    return replace(look, results=[*look.results, result])


def _workable(subject: Subject, run: Run) -> tuple[Result, Subject, tuple[str, ...]]:
    """One faulty metric should not stop the others."""
    try:
        return queried(run, metric=list(subject.metrics), filters=subject.filters)[0], subject, ()
    except Failed as failure:
        if failure.result.outcome is not Outcome.INVALID_REQUEST:
            raise
        good = tuple(it for it in subject.metrics if _works(it, subject, run))
        if not good:
            raise
    result, _ = queried(run, metric=list(good), filters=subject.filters)
    return result, replace(subject, metrics=good), tuple(it for it in subject.metrics if it not in good)


def _works(metric: str, subject: Subject, run: Run) -> bool:
    try:
        queried(run, metric=metric, filters=subject.filters)
    except Failed:
        return False
    return True


def _why_nothing(subject: Subject, period: Period) -> Lack:
    covers = date_range(subject.time.column)
    return "unfinished" if covers and period.start <= covers.end <= period.end else "no_data"


def _is_set(column: Field, subject: Subject) -> bool:
    """Whether the filters leave it one value, which would only repeat the total."""
    return len(subject.filters.get(f"{column.table}.{column.column.name}", ())) == 1
