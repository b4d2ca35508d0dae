"""Lists the readings that account for every word of a clause, and takes the one that clearly leads."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from agent.catalog.linker import Span
from agent.planners.builtin.clause import Setting
from agent.planners.builtin.goals import Measure, NotUnderstood, choose
from agent.planners.builtin.reading.composing.composer import compose
from agent.planners.builtin.reading.composing.sketch import Fork, Sketch, told_apart
from agent.planners.builtin.reading.declines import why_not, without_strays
from agent.planners.builtin.reading.follow_ups import Earlier, in_context
from agent.planners.builtin.reading.grammar.gathering import gather
from agent.planners.builtin.reading.lattice.covers import Cover, covers
from agent.planners.builtin.reading.lattice.lattice import HOP, Lattice
from agent.planners.builtin.reading.lattice.units import Pieces
from agent.planners.builtin.reading.parts import Parts
from agent.planners.builtin.reading.vocabulary.senses import Echo
from agent.planners.builtin.reading.vocabulary.sheet import Sheet
from agent.query.plan import Constant, Query, Test
from agent.query.planning import plan
from agent.query.refusals import Absent, Closed, Invalid
from agent.query.values import Speller
from agent.tools.metric import QueryMetric
from connectors.tables.stored.derived import wide_form

LEAD = 0.35  # by which a reading has to be cheaper than the next to be answered without asking
STRETCH = 3.3  # a cover that costs this much more than the cheapest is too far-fetched
MAX_PIECES = 80  # words or Chinese characters in a clause
MAX_COVERS, COVERS_FOR_NEAREST, MAX_NEAREST = 400, 40, 3


@dataclass(frozen=True)
class Reading:
    goals: tuple[Measure, ...]
    parts: Parts
    cost: float
    choices: tuple[str, ...]  # how each word was taken, in words
    meaning: str  # of its first query

    @property
    def goal(self) -> Measure:
        return self.goals[0]


@dataclass(frozen=True)
class Reader:
    setting: Setting
    earlier: Reading | None = None
    continues: bool = False  # the clause is tied to the earlier one, by "and" or by standing in the same question

    def read(self, spans: list[Span], text: str) -> Reading:
        """Raises `NotUnderstood` or `Unclear`."""
        lattice = Lattice(Pieces(spans, text), self.setting)
        if not 0 < len(lattice.pieces.extents) <= MAX_PIECES:
            raise NotUnderstood("not_a_question")
        readings, failures = list[Reading](), list[NotUnderstood]()
        for cost, cover, home in self._covers(lattice):
            if readings and cost > min(it.cost for it in readings) + LEAD:
                break
            try:
                readings += self._readings(cover, home, cost)
            except NotUnderstood as failure:
                failures.append(failure)
        if readings:
            return self._chosen(readings)
        refusal = why_not(lattice, failures)
        refusal.nearest = partial(self._nearest, lattice)
        raise refusal

    def _covers(self, lattice: Lattice) -> Iterator[tuple[float, Cover, Sheet]]:
        """Of all tables together, the cheapest first."""

        def of(home: Sheet) -> Iterator[tuple[float, Cover, Sheet]]:
            extra = self._cost_of_home(home, lattice.pieces)
            return ((cost + extra, it, home) for cost, it in covers(lattice.units(home), len(lattice.pieces.extents)))

        homes, least = lattice.homes(self.earlier.parts.home.name if self.earlier else None), 0.0
        for cost, cover, home in islice(heapq.merge(*map(of, homes), key=lambda it: it[0]), MAX_COVERS):
            if cost > (least := least or cost) + 2 * STRETCH:
                return
            joins = HOP * max(sum(it.hops for it in cover) - 1, 0)  # those are not far-fetched
            if cost - joins <= least + STRETCH:
                yield cost, cover, home

    def _cost_of_home(self, home: Sheet, pieces: Pieces) -> float:
        """A part or an old version is meant only by a name of its own, and a long form is for questions with dates."""
        is_undated = bool(wide_form(home.table)) and not any(it.period for it in pieces.spans)
        is_new = self.earlier is not None and self.earlier.parts.home.name != home.name
        return 1.5 * bool(home.table.successor) + 0.4 * is_undated + (1.5 if self.continues else 0.36) * is_new

    def _readings(self, cover: Cover, home: Sheet, cost: float) -> list[Reading]:
        """One for each way of making the choices that the cover leaves open."""
        earlier = Earlier(self.earlier.parts, self.earlier.goal, self.continues) if self.earlier else None
        parts, of, extra = in_context(gather(cover, home), earlier)
        said = [told_apart(it.sense, self.setting) for it in cover if it.sense and not isinstance(it.sense, Echo)]
        found, waiting = list[Reading](), [frozenset[str]()]
        while waiting:
            sketch = Sketch(parts, self.setting, waiting.pop(0))
            try:
                goals = tuple(replace(it, of=of) for it in compose(sketch))
            except Fork as fork:
                waiting += [sketch.picked | {it} for it in fork.options]
                continue
            queries = [self.planned(it) for it in goals]
            meaning = self.setting.words.query(queries[0]) if queries[0] else ""
            # One whose period or value is not in the data is right only if no other reading has them.
            price = cost + extra + sketch.cost + 0.6 * (None in queries)
            found.append(Reading(goals, parts, price, (*sorted(sketch.picked), *said), meaning))
        return found

    def planned(self, goal: Measure) -> Query | None:
        """None if it would be told that something is missing or closed, which is an answer too."""
        catalog, arguments = self.setting.catalog, goal.arguments
        if goal.of:  # the winner's own column has to be there
            arguments = arguments | {"exclude": {name: [] for name in goal.of.group_by}}
        try:
            return plan(QueryMetric(**arguments), catalog, self.setting.calendar, Speller(catalog.glossary, _as_given))
        except (Absent, Closed):
            return None
        except (Invalid, ValueError) as error:
            raise NotUnderstood("cannot_query", str(error)) from None

    def _chosen(self, readings: list[Reading]) -> Reading:
        setting, least, near = self.setting, min(it.cost for it in readings), list[Reading]()
        for it in sorted(readings, key=lambda it: it.cost):
            if it.cost <= least + LEAD and not any(_are_alike(it, each) for each in near):
                near.append(it)
        most = max(len(setting.preferred.intersection(it.choices)) for it in near)
        rivals = [it for it in near if len(setting.preferred.intersection(it.choices)) == most]
        common = set.intersection(*(set(it.choices) for it in rivals))
        differences = [dict.fromkeys(each for each in it.choices if each not in common) for it in rivals]
        labels = [setting.say.join(it) for it in differences]
        # A list of names with nothing between them can't be read, so then each option is a whole question.
        if any(len(it) != 1 for it in differences) or len(set(labels)) < len(labels):
            labels = [it.meaning or label for it, label in zip(rivals, labels, strict=True)]
        chosen = choose(dict(zip(labels, rivals, strict=True)), setting.chosen, setting.say("which_reading"))
        setting.preferred.update(set(chosen.choices) - common)
        return chosen

    def _nearest(self, lattice: Lattice) -> dict[str, Reading]:
        """What the clause would ask without the words that have no place, by what each means."""
        found: dict[str, Reading] = {}
        for cost, cover, home in islice(self._covers(lattice), COVERS_FOR_NEAREST):
            with suppress(NotUnderstood):
                for it in self._readings(without_strays(cover, home), home, cost):
                    found.setdefault(it.meaning, it)
        return dict(islice(((meaning, it) for meaning, it in found.items() if meaning), MAX_NEAREST))


def _are_alike(one: Reading, other: Reading) -> bool:
    ours, theirs = one.goal.arguments, other.goal.arguments
    return ours == theirs or bool(one.meaning == other.meaning != "" and ours.get("order") == theirs.get("order"))


def _as_given(test: Test) -> list[object]:
    return [it.value for it in test.operands if isinstance(it, Constant)]
