"""Searches the dimensions for the segments that account for a change, and then searches inside the first of them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal

from agent.catalog.catalog import Catalog
from agent.language.calendars import Period
from agent.query.changes.dimensions import dimensions_of, split_by
from agent.query.changes.segments import Change, Segment, Sums
from agent.query.changes.standing import Standing, by_weight, standings
from agent.query.changes.terms import Fraction
from agent.query.changes.yardstick import MIN_EXCESS, Yardstick
from agent.query.dating import grain_of, periods_around
from agent.query.plan import Constant, Field, Measure, Query, Test
from agent.query.sql import by_each_group

MAX_LEADERS = 3
PAST_PERIODS = 12
PERIODS_AT_ONCE = 4  # so that the SQL stays within the sandbox's limit
MANY_ROWS = 50_000  # then chance is too small beside MIN_EXCESS to be worth a look at the past
LEAST_USUAL = 0.001  # for figures that have never moved
MAX_DOUBTFUL = 2  # beyond this excess, a part that may be chance only shows that the whole hardly moved
MIN_OVERLAP = 0.2  # of the rows
Verdict = Literal["stands_out", "uncertain", "even"]


@dataclass(frozen=True)
class Split:
    """A change by one dimension."""

    dimension: Field
    segments: list[Segment]
    leaders: list[Standing]  # the first is the one to name


@dataclass(frozen=True)
class Found:
    change: Change
    searched: tuple[Field, ...] = ()
    verdict: Verdict = "even"
    split: Split | None = None
    inside: Split | None = None  # the first leader, by another dimension


@dataclass(frozen=True)
class Search:
    query: Query  # of the whole figure, in both periods
    fraction: Fraction
    catalog: Catalog
    fetch: Callable[[str], list[list[Any]]]
    statements: list[str] = field(default_factory=list)  # the SQL behind the figures, without that of the past

    def found(self) -> Found:
        whole, splits = self._compared(dimensions_of(self.query, self.catalog))
        change = Change(whole, bool(self.fraction.bottom))
        if change.is_ratio and not (whole.before.bottom and whole.now.bottom):
            return Found(change)
        ranked = _ranked(change, splits)
        if not ranked or not change.amount:
            return Found(change)
        searched, excessive = tuple(ranked), _excessive(ranked)
        if not excessive:
            plainest = min(ranked, key=lambda it: len(splits[it]))
            verdict: Verdict = "even" if whole.before.top or change.is_ratio else "uncertain"  # from nothing, no size
            return Found(change, searched, verdict, Split(plainest, splits[plainest], []))
        yardstick = Yardstick(ranked)
        if self.is_summary or any(yardstick.passes(*it) for it in excessive):
            yardstick = Yardstick(ranked, self._past(change, ranked), LEAST_USUAL if self.is_summary else 1)
        if sure := [it for it in excessive if yardstick.passes(*it)]:
            sure.sort(key=lambda it: -_rounded(it[1].strength))
            dimension, first = sure[0]
            leaders = _leaders([it for own, it in sure if own == dimension])
            inside = self._inside(change, dimension, first, yardstick) if len(ranked) > 1 else None
            return Found(change, searched, "stands_out", Split(dimension, splits[dimension], leaders), inside)
        dimension, first = max(excessive, key=lambda it: _rounded(it[1].excess))
        leaders = [first] if first.excess < MAX_DOUBTFUL else []
        return Found(change, searched, "uncertain", Split(dimension, splits[dimension], leaders))

    @property
    def is_summary(self) -> bool:
        """Whether its rows are the same few each month or so, and not events that might as well not have happened."""
        source = self.query.sources[0]
        is_daily = source.time and grain_of(source.time.column) == "day"
        return not is_daily or self.catalog.profile(self.catalog.tables[source.table]).has_readings

    def _inside(self, change: Change, by: Field, leader: Standing, yardstick: Yardstick) -> Split | None:
        label, others = leader.segment.label, [it for it in yardstick.present if it != by]
        whole, splits = self._compared(
            others, Test(by, "blank") if label is None else Test(by, "in", (Constant(label),))
        )
        own = replace(change, whole=whole)
        if leader.is_mix:  # which of its parts gained or lost the weight
            ranked = _ranked(Change(by_weight(whole), False), {it: list(map(by_weight, splits[it])) for it in splits})
        else:
            ranked = _ranked(own, splits)
        for dimension, best in sorted(_excessive(ranked), key=lambda it: -_rounded(it[1].strength)):
            segment = next(it for it in splits[dimension] if it.label == best.segment.label)
            is_part = change.contribution(segment) * change.amount > 0 and own.adds_up(splits[dimension])
            if is_part and yardstick.passes(dimension, replace(best, size=best.size * leader.size)):
                return Split(dimension, splits[dimension], [replace(best, segment=segment)])
        return None

    def _past(self, change: Change, present: dict[Field, list[Standing]]) -> dict[Field, list[Standing]]:
        """How the segments move in ordinary times. The lines of one order move together, and monthly totals hardly
        move at all. With no other period, a summary's segments can only be held against each other."""
        periods = [] if change.whole.both.rows > MANY_ROWS else periods_around(self.query, PAST_PERIODS)
        sums = self._sums(periods, list(present)) if len(periods) > 1 else {}
        past: dict[Field, list[Standing]] = {it: [] for it in present}
        for earlier, later in pairwise(range(len(periods))):
            whole, splits = _segments(sums, earlier, later)
            if whole.before.rows * whole.now.rows and (not change.is_ratio or whole.before.bottom * whole.now.bottom):
                for dimension, segments in splits.items():
                    past[dimension] += standings(replace(change, whole=whole), segments)
        past = present if self.is_summary and not any(past.values()) else past
        return {dimension: [it for it in each if not it.is_mix] for dimension, each in past.items()}

    def _compared(self, dimensions: Sequence[Field], *only: Test) -> tuple[Segment, dict[Field, list[Segment]]]:
        query = self.query
        assert query.period and query.compare and query.compare.period
        return _segments(self._sums([query.compare.period, query.period], dimensions, *only), 0, 1)

    def _sums(self, periods: list[Period], dimensions: Sequence[Field], *only: Test) -> "_Sums":
        moments = self.fraction.moments
        handlings = list(dict.fromkeys(how for terms in moments for _, how in terms))
        factors = [[(factor, handlings.index(how)) for factor, how in terms] for terms in moments]
        tested = [it.subject for it in only if isinstance(it.subject, Field)]
        source = split_by(self.query.sources[0], [*dimensions, *tested], self.catalog)
        source = replace(source, groups=tuple(dimensions), where=(*source.where, *only), handlings=tuple(handlings))
        measures = tuple(Measure("", it.asked, "total", self.query.measures[0].style) for it in handlings)
        found: _Sums = {it: defaultdict(dict) for it in (None, *dimensions)}
        for first in range(0, len(periods), PERIODS_AT_ONCE):
            sql = by_each_group(Query((), (source,), measures), periods[first : first + PERIODS_AT_ONCE])
            self.statements.extend([sql] if periods[1:] == [self.query.period] else [])
            for period, group, *cells in self.fetch(sql):
                rows, *figures = cells[len(dimensions) :]
                sums = Sums(rows, *(sum(factor * (figures[n] or 0) for factor, n in terms) for terms in factors))
                dimension, label = (None, None) if group is None else (dimensions[group], cells[group])
                found[dimension][label][first + period] = sums
        return found


_Sums = dict[Field | None, dict[Any, dict[int, Sums]]]  # by dimension, label and period; the whole is under None


def _segments(sums: _Sums, before: int, now: int) -> tuple[Segment, dict[Field, list[Segment]]]:
    def segments(labelled: dict[Any, dict[int, Sums]]) -> list[Segment]:
        found = [Segment(label, it.get(before, Sums()), it.get(now, Sums())) for label, it in labelled.items()]
        return sorted(found, key=lambda it: str(it.label))

    splits = {it: [each for each in segments(sums[it]) if each.before.rows or each.now.rows] for it in sums if it}
    return segments(sums[None])[0], splits


def _ranked(change: Change, splits: dict[Field, list[Segment]]) -> dict[Field, list[Standing]]:
    """A column that only follows the date, such as a batch or a month's name, would seem to account for everything."""

    def overlaps(segments: list[Segment]) -> bool:
        lasting = sum(it.before.rows + it.now.rows for it in segments if it.before.rows and it.now.rows)
        return lasting >= MIN_OVERLAP * change.whole.both.rows or not (change.whole.before.rows * change.whole.now.rows)

    alike: dict[object, list[Field]] = defaultdict(list)
    for dimension, each in splits.items():
        if len(each) > 1 and overlaps(each) and change.adds_up(each):
            alike[_outline(each)].append(dimension)
    return {first: standings(change, splits[first]) for first, *_ in alike.values()}


def _outline(segments: list[Segment]) -> tuple[tuple[str, ...], ...]:
    """The same for two columns that split the rows alike, as a code and its name do."""
    return tuple(sorted(tuple(f"{figure:.9g}" for figure in (*it.before, *it.now)) for it in segments))


def _excessive(ranked: dict[Field, list[Standing]]) -> list[tuple[Field, Standing]]:
    return [(dimension, it) for dimension, each in ranked.items() for it in each if it.excess >= MIN_EXCESS]


def _leaders(strongest_first: list[Standing]) -> list[Standing]:
    best: dict[Any, Standing] = {}
    for it in strongest_first:
        best.setdefault(it.segment.label, it)
    return list(best.values())[:MAX_LEADERS]


def _rounded(score: float) -> float:
    """So that of two columns which share a segment, the first wins."""
    return round(score, 6)
