"""Searches the dimensions for the segments that account for a change, and then searches inside the first of them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

from agent.catalog.catalog import Catalog
from agent.language.calendars import Period
from agent.query.changes.dimensions import dimensions_of, split_by
from agent.query.changes.segments import Change, Segment, Sums
from agent.query.changes.standing import MIN_EXCESS, Standing, bar_for, by_weight, standings, usual_surprise
from agent.query.changes.terms import Fraction
from agent.query.dating import grain_of, periods_around
from agent.query.plan import Constant, Field, Measure, Query, Test
from agent.query.sql import by_each_group

MAX_LEADERS = 3
PAST_PERIODS = 12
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
            return Found(change, searched, "even", Split(plainest, splits[plainest], []))
        bars = {it: bar_for(len(ranked), len(each)) for it, each in ranked.items()}
        if self.is_summary or any(it.stands_out(bars[dimension]) for dimension, it in excessive):
            bars = {it: bars[it] * usual for it, usual in self._usual_surprises(change, ranked).items()}
        if sure := [(dimension, it) for dimension, it in excessive if it.stands_out(bars[dimension])]:
            dimension, _ = max(sure, key=lambda it: _rounded(it[1].strength))
            leaders = _leaders(ranked[dimension], bars.pop(dimension))
            inside = self._inside(change, dimension, leaders[0], bars) if bars else None
            return Found(change, searched, "stands_out", Split(dimension, splits[dimension], leaders), inside)
        dimension, first = max(excessive, key=lambda it: _rounded(it[1].excess))
        return Found(
            change, searched, "uncertain", Split(dimension, splits[dimension], [first] * (first.excess < MAX_DOUBTFUL))
        )

    @property
    def is_summary(self) -> bool:
        """Whether its rows are the same few each month or so, and not events that might as well not have happened."""
        source = self.query.sources[0]
        is_daily = source.time and grain_of(source.time.column) == "day"
        return not is_daily or self.catalog.profile(self.catalog.tables[source.table]).has_readings

    def _inside(self, change: Change, by: Field, leader: Standing, bars: dict[Field, float]) -> Split | None:
        label = leader.segment.label
        whole, splits = self._compared(
            list(bars), Test(by, "blank") if label is None else Test(by, "in", (Constant(label),))
        )
        if leader.is_mix:  # which of its parts gained or lost the weight
            ranked = _ranked(Change(by_weight(whole), False), {it: list(map(by_weight, splits[it])) for it in splits})
        else:
            ranked = _ranked(replace(change, whole=whole), splits)
        for dimension, best in sorted(_excessive(ranked), key=lambda it: -_rounded(it[1].strength)):
            segment = next(it for it in splits[dimension] if it.label == best.segment.label)
            is_along = change.contribution(segment) * change.amount > 0
            if (
                best.stands_out(bars[dimension])
                and is_along
                and replace(change, whole=whole).adds_up(splits[dimension])
            ):
                return Split(dimension, splits[dimension], [replace(best, segment=segment)])
        return None

    def _usual_surprises(self, change: Change, ranked: dict[Field, list[Standing]]) -> dict[Field, float]:
        """How much each dimension's segments move in ordinary times, where 1 is what independent rows would give.
        The lines of one order move together, and monthly totals hardly move at all."""
        is_large = change.whole.both.rows > MANY_ROWS
        periods = [] if is_large else periods_around(self.query, PAST_PERIODS)
        sums = self._sums(periods, list(ranked)) if len(periods) > 1 else {}
        past: dict[Field, list[float]] = {it: [] for it in ranked}
        for earlier, later in pairwise(range(len(periods))):
            whole, splits = _segments(sums, earlier, later)
            if whole.before.rows * whole.now.rows and (not change.is_ratio or whole.before.bottom * whole.now.bottom):
                for dimension, segments in splits.items():
                    past[dimension] += _surprises(standings(replace(change, whole=whole), segments))
        if self.is_summary and not any(past.values()):
            past = {it: _surprises(each) for it, each in ranked.items()}
        everyones, least = [it for each in past.values() for it in each], LEAST_USUAL if self.is_summary else 1
        return {it: max(usual_surprise(past[it], everyones), least) if everyones else 1 for it in ranked}

    def _compared(self, dimensions: Sequence[Field], *only: Test) -> tuple[Segment, dict[Field, list[Segment]]]:
        query = self.query
        assert query.period and query.compare and query.compare.period
        return _segments(self._sums([query.compare.period, query.period], dimensions, *only), 0, 1)

    def _sums(self, periods: Sequence[Period], dimensions: Sequence[Field], *only: Test) -> "_Sums":
        moments = self.fraction.moments
        handlings = list(dict.fromkeys(how for terms in moments for _, how in terms))
        factors = [[(factor, handlings.index(how)) for factor, how in terms] for terms in moments]
        tested = [it.subject for it in only if isinstance(it.subject, Field)]
        source = split_by(self.query.sources[0], [*dimensions, *tested], self.catalog)
        source = replace(source, groups=tuple(dimensions), where=(*source.where, *only), handlings=tuple(handlings))
        measures = tuple(Measure("", it.asked, "total", self.query.measures[0].style) for it in handlings)
        found: _Sums = {it: defaultdict(dict) for it in (None, *dimensions)}
        for period, group, *cells in self.fetch(by_each_group(Query((), (source,), measures), periods)):
            rows, *figures = cells[len(dimensions) :]
            sums = Sums(rows, *(sum(factor * (figures[n] or 0) for factor, n in terms) for terms in factors))
            dimension, label = (None, None) if group is None else (dimensions[group], cells[group])
            found[dimension][label][period] = sums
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


def _surprises(found: list[Standing]) -> list[float]:
    return [it.surprise for it in found if not it.is_mix]


def _excessive(ranked: dict[Field, list[Standing]]) -> list[tuple[Field, Standing]]:
    return [(dimension, it) for dimension, each in ranked.items() for it in each if it.excess >= MIN_EXCESS]


def _leaders(ranked: list[Standing], bar: float) -> list[Standing]:
    best: dict[Any, Standing] = {}
    for it in sorted((it for it in ranked if it.stands_out(bar)), key=lambda it: -it.strength):
        best.setdefault(it.segment.label, it)
    return list(best.values())[:MAX_LEADERS]


def _rounded(score: float) -> float:
    """So that of two columns which share a segment, the first wins."""
    return round(score, 6)
