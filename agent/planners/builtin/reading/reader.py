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
from agent.planners.builtin.reading.composing.sketch import Fork, Sketch, described
from agent.planners.builtin.reading.follow_ups import amended, inheriting
from agent.planners.builtin.reading.grammar.clause import Unplaced
from agent.planners.builtin.reading.grammar.gathering import gather
from agent.planners.builtin.reading.lattice import HOP, Lattice, covers
from agent.planners.builtin.reading.parts import Parts
from agent.planners.builtin.reading.units import Pieces, Unit
from agent.planners.builtin.reading.vocabulary.senses import Echo, Holds, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import Sheet
from agent.query.plan import Constant, Query, Test
from agent.query.planning import plan
from agent.query.refusals import Absent, Closed, Invalid
from agent.query.values import Speller
from agent.tools.metric import QueryMetric
from connectors.tables.derived import wide_form

LEAD = 0.35  # by which a reading has to be cheaper than the next to be answered without asking
STRETCH = 3.3  # a cover that costs this much more than the cheapest is too far-fetched
MAX_COVERS, MAX_PIECES, MAX_NEAREST = 400, 80, 3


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
        for cost, units, home in self._covers(lattice):
            if readings and cost > min(it.cost for it in readings) + LEAD:
                break
            try:
                readings += self._readings(units, home, cost)
            except NotUnderstood as failure:
                failures.append(failure)
        if readings:
            return self._chosen(readings)
        failure = _why_not(lattice, failures)
        failure.nearest = partial(self._nearest, lattice)
        raise failure

    def _covers(self, lattice: Lattice) -> Iterator[tuple[float, tuple[Unit, ...], Sheet]]:
        """Of all tables together, the cheapest first."""

        def each(home: Sheet, units: list[Unit]) -> Iterator[tuple[float, tuple[Unit, ...], Sheet]]:
            extra = self._cost_of_home(home, lattice.pieces)
            return ((cost + extra, cover, home) for cost, cover in covers(units, len(lattice.pieces.extents)))

        least = None
        for it in islice(
            heapq.merge(
                *(each(*it) for it in lattice.homes(self.earlier and self.earlier.parts.home.name)),
                key=lambda it: it[0],
            ),
            MAX_COVERS,
        ):
            if it[0] > (least := least or it[0]) + 2 * STRETCH:
                return
            if (
                it[0] - HOP * max(sum(unit.hops for unit in it[1]) - 1, 0) <= least + STRETCH
            ):  # joins are not far-fetched
                yield it

    def _cost_of_home(self, home: Sheet, pieces: Pieces) -> float:
        """A part or an old version is meant only by a name of its own, and a long form is for questions with dates."""
        is_undated = bool(wide_form(home.table)) and not any(it.period for it in pieces.spans)
        is_new = self.earlier is not None and self.earlier.parts.home.name != home.name
        return 1.5 * bool(home.table.successor) + 0.4 * is_undated + (1.5 if self.continues else 0.36) * is_new

    def _readings(self, units: tuple[Unit, ...], home: Sheet, cost: float) -> list[Reading]:
        parts, of, extra = self._in_context(gather(units, home))
        said = [self._choice(it) for it in units if it.sense and not isinstance(it.sense, Echo)]
        found, waiting = list[Reading](), [frozenset[str]()]
        while waiting:
            sketch = Sketch(parts, self.setting, waiting.pop(0))
            try:
                goals = tuple(replace(it, of=of) for it in compose(sketch))
            except Fork as fork:
                waiting += [sketch.picked | {it} for it in fork.options]
                continue
            queries = [self._planned(it) for it in goals]
            meaning = self.setting.words.query(queries[0]) if queries[0] else ""
            # One whose period or value is not in the data is right only if no other reading has them.
            price = cost + extra + sketch.cost + 0.6 * (None in queries)
            found.append(Reading(goals, parts, price, (*sorted(sketch.picked), *said), meaning))
        return found

    def _in_context(self, parts: Parts) -> tuple[Parts, Measure | None, float]:
        """The parts with what they take from the earlier query, the ranking whose winner they are about, and a cost."""
        earlier, points_back = self.earlier, parts.says("pronoun")
        if not earlier:
            if points_back and not (
                parts.where or parts.by or parts.says("subject") or parts.rank or parts.part or parts.gap
            ):
                raise NotUnderstood("unplaced_words", *parts.word("pronoun"))
            return parts, None, 0
        is_same = earlier.parts.home.name == parts.home.name
        if not parts.stands_alone:
            if is_same and not (parts.says("what") and not (self.continues or points_back) and parts.home.is_tracker):
                moves_on = any(isinstance(it, Holds) for it in parts.where)
                if (
                    earlier.goal.top
                    and points_back
                    and (parts.shown or parts.by or parts.noun)
                    and not parts.rank
                    and not moves_on
                    and not parts.says("breakdown")
                ):
                    return replace(amended(replace(earlier.parts, rank=None, top=0, noun=None), parts)), earlier.goal, 0
                return amended(earlier.parts, parts), None if moves_on else earlier.goal.of, 0
            if self.continues or points_back:
                raise NotUnderstood("not_a_question")
            return parts, None, 1
        if not (self.continues or points_back):
            return parts, None, 0
        has_own_rows = parts.where or parts.by
        if (
            earlier.goal.top
            and not has_own_rows
            and (points_back or (not parts.rank and parts.says("what", "how_many", "how_much", "quantity")))
        ):
            return inheriting(earlier.parts, parts, of_winner=False), earlier.goal, 0
        if points_back or has_own_rows or parts.rank or parts.says("subject"):
            return inheriting(earlier.parts, parts, of_winner=False), None, 0
        return amended(earlier.parts, parts), earlier.goal.of, 0

    def _planned(self, goal: Measure) -> Query | None:
        """None if it would be told that something is missing or closed, which is an answer too."""
        setting, arguments = self.setting, goal.arguments
        if goal.of:  # the winner's own column has to be there
            arguments = arguments | {"exclude": {name: [] for name in goal.of.group_by}}
        try:
            return plan(
                QueryMetric(**arguments),
                setting.catalog,
                setting.calendar,
                Speller(setting.catalog.glossary, _as_given),
            )
        except (Absent, Closed):
            return None
        except (Invalid, ValueError) as error:
            raise NotUnderstood("cannot_query", str(error)) from None

    def _choice(self, unit: Unit) -> str:
        assert unit.sense
        said, table = described(unit.sense, self.setting), self.setting.words.table(unit.sense.table)
        if isinstance(unit.sense, Quantity) and unit.sense.alias:
            said = self.setting.say(f"alias_{unit.sense.alias}")
        is_alone = isinstance(unit.sense, Thing) or len(self.setting.catalog.tables) == 1
        return said if is_alone else self.setting.say("column_of", column=said, table=table)

    def _chosen(self, readings: list[Reading]) -> Reading:
        setting, least = self.setting, min(it.cost for it in readings)
        near: dict[str, Reading] = {}
        for it in sorted(readings, key=lambda it: it.cost):
            if it.cost <= least + LEAD and all(it.goal.arguments != each.goal.arguments for each in near.values()):
                near.setdefault(it.meaning or repr(it.goal.arguments), it)
        most = max(len(setting.preferred.intersection(it.choices)) for it in near.values())
        rivals = [it for it in near.values() if len(setting.preferred.intersection(it.choices)) == most]
        common = set.intersection(*(set(it.choices) for it in rivals))
        labels = [setting.say.join(each for each in it.choices if each not in common) for it in rivals]
        if not all(labels) or len(set(labels)) < len(labels):
            labels = [it.meaning or label for it, label in zip(rivals, labels, strict=True)]
        chosen = choose(dict(zip(labels, rivals, strict=True)), setting.chosen, setting.say("which_reading"))
        setting.preferred.update(set(chosen.choices) - common)
        return chosen

    def _nearest(self, lattice: Lattice) -> dict[str, Reading]:
        """What the clause would ask without the words that have no place, by what each means."""
        found: dict[str, Reading] = {}
        for cost, units, home in islice(self._covers(lattice), 40):
            with suppress(NotUnderstood):
                for it in self._readings(_without_strays(units, home), home, cost):
                    if it.meaning and any(each.sense for each in units):
                        found.setdefault(it.meaning, it)
        return dict(islice(found.items(), MAX_NEAREST))


def _without_strays(units: tuple[Unit, ...], home: Sheet) -> tuple[Unit, ...]:
    """Half of the words that name something have to be left."""
    kept = tuple(it for it in units if not it.is_strange)
    try:
        gather(kept, home)
    except Unplaced as failure:
        kept = tuple(it for it in kept if it not in failure.units)
    if sum(bool(it.sense or it.period) for it in kept) < len(units) - len(kept):
        raise NotUnderstood("not_a_question")
    return kept


def _as_given(test: Test) -> list[object]:
    return [it.value for it in test.operands if isinstance(it, Constant)]


def _why_not(lattice: Lattice, failures: list[NotUnderstood]) -> NotUnderstood:
    """Words that nothing knows explain it best, and then the first reading that came to a reason."""
    pieces = lattice.pieces
    known = [*pieces.plain, *(it for table in lattice.tables for it in lattice.own(table))]
    _, cover = next(covers([*known, *pieces.strange], len(pieces.extents)))
    if strange := [it.text for it in cover if it.is_strange]:
        terms = [it.text for it in pieces.spans if not it.roles and {link.kind for link in it.links} == {"term"}]
        return (
            NotUnderstood("only_in_glossary", *terms)
            if terms and set(strange) <= set(terms)
            else NotUnderstood("unknown_words", *strange)
        )
    reasons = [it for it in failures if it.words and it.template not in ("unknown_words", "cannot_query")]
    unplaced = [NotUnderstood("unplaced_words", *it.words) for it in failures if it.template == "unknown_words"]
    return next(iter(reasons or unplaced), NotUnderstood("not_a_question"))
