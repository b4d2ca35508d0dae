"""The units that stand for something in one table, each with a cost for how unlikely it is."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from agent.language.calendars import Calendar
from agent.language.thesaurus import SAME_CONCEPT, term
from agent.language.tokens import key, lowered, tidy
from agent.planners.builtin.reading.lattice.units import CHANGING, SPLIT, Pieces, Stretch, Unit
from agent.planners.builtin.reading.vocabulary.amounts import counted_by, is_money
from agent.planners.builtin.reading.vocabulary.names import Match
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Thing, identity
from agent.planners.builtin.reading.vocabulary.sheet import PLANS
from agent.planners.builtin.reading.vocabulary.tables import Vocabulary
from agent.planners.builtin.reading.vocabulary.titles import what_is_sold
from agent.planners.builtin.reading.vocabulary.values import (
    cost_of_value,
    holding,
    in_months,
    month_numbers,
    with_part,
    within,
)
from agent.query.plan import GRAINS, Field
from connectors.tables.model import Column
from connectors.text import has_han

# These words keep their role when they name a figure too: the cheapest is the lowest, and a price.
_KEPT = frozenset({"highest", "lowest", "more", "fewer", "overspend", "underspend", "variance", "attainment"})
_HARDLY_VALUES = {"glue", "filler", "which", "what", "by", "and", "or", "not", "pronoun", "sum", "compare", "than"}
_HARDLY_NAMES = {
    "filler",
    "glue",
    "sum",
    "rows",
    "how_many",
    "highest",
    "lowest",
    "day",
    "week",
    "month",
    "quarter",
    "year",
}
_OPERATORS = {"rate", "share", "ratio", "growth", "difference"}
_COMPARING = ("compare", "than", "difference", *CHANGING, "year_back", "quarter_back", "month_back")
FINER = 3  # times as many values as another column has


@dataclass(frozen=True)
class Candidates:
    pieces: Pieces
    words: Vocabulary

    def units(self) -> list[Unit]:
        """The cheapest for each stretch and sense."""
        named = _set_apart([*self._names(), *self._values()])
        named += [*self._tallies(), *self._shortened(named), *self._months(), *self._goods()]
        units = [*filter(None, map(self._weighed, named)), *_with_their_columns(named), *self._with_their_kinds(named)]
        found = sorted(self._dated_or_not(units), key=lambda it: -it.cost)
        return list({(it.stretch, identity(it.sense)): it for it in found if it.sense}.values())

    def _names(self) -> Iterator[Unit]:
        matches = list(self.words.names.matches(self.pieces.grams))
        for it in matches:
            unit = self.pieces.unit(it.first, it.after, cost=1 + it.cost, sense=it.sense, is_inferred=it.is_inferred)
            if self._swallows(it, matches):
                continue
            is_participle = it.cost and it.after - it.first == 1 and unit.text.endswith("ed")
            if is_participle and isinstance(it.sense, Property | Thing):  # "shipped" is a date, and no ship's name
                unit = unit.dearer(-0.4 if unit.is_date else 0.6)
            yield unit

    def _swallows(self, match: Match, matches: list[Match]) -> bool:
        """Whether a loose name takes in a word that matters by itself: a state, a ranking word or a column."""
        inside = [it for it in matches if match.first <= it.first and it.after <= match.after]
        states = {(it.first, it.after) for it in inside if isinstance(it.sense, Holds) and not it.has_context}
        if match.has_context and not isinstance(match.sense, Quantity) and len(states) > isinstance(match.sense, Holds):
            return True
        if self._hides_a_grouping(match, inside) or self._ends_in_a_verb(match) or self._hides_a_year(match):
            return True
        stretches = [it.stretch for it in self.pieces.playing("highest", "lowest")]
        stretches += [it.stretch for it in self.pieces.playing("compare") if self.pieces.is_word(*it.stretch)]
        if isinstance(match.sense, Thing | Quantity) and has_han(self.pieces.written(match.first, match.after)):
            stretches += [(it.first, it.after) for it in inside if isinstance(it.sense, Property) and it.cost < 0.2]
        whole = match.first, match.after
        return match.is_inferred and any(whole[0] <= it[0] and it[1] <= whole[1] and it != whole for it in stretches)

    def _hides_a_year(self, match: Match) -> bool:
        """A table called Budget 2025 may list other years too, and "the budget for 2025" leaves those out."""
        time, periods = self.words.sheet.time, (it for it in self.pieces.plain if it.period)
        if not (time and time.column.is_number and time.column.distinct > 1) or isinstance(match.sense, Holds):
            return False
        has_period = any(match.first <= it.first and it.after <= match.after for it in periods)
        is_own = isinstance(match.sense, Quantity) and any(map(str.isdigit, match.sense.name))
        return has_period and not is_own and not isinstance(match.sense, Property)

    def _ends_in_a_verb(self, match: Match) -> bool:
        """In "which area spends the most", the verb is no part of a column called Expense Area."""
        is_label = isinstance(match.sense, Property) and not match.sense.field.column.is_date
        is_loose = match.after - match.first > 1 and match.cost >= SAME_CONCEPT / 2
        return is_label and is_loose and "trading" in self.pieces.roles(match.after - 1, match.after)

    def _hides_a_grouping(self, match: Match, inside: list[Match]) -> bool:
        """ "Sales by region" asks for each region's, even of a table that is called so."""
        columns = {it.first for it in inside if isinstance(it.sense, Property) and it.first > match.first}
        words = [it.text for it in self.pieces.playing("by") if match.first <= it.first and it.after in columns]
        own = match.sense.name if isinstance(match.sense, Quantity) else getattr(match.sense, "metric", "")
        titles = " ".join(self.words.sheet.titles)
        return any(_has_words(titles, it) and not _has_words(own, it) for it in words)

    def _values(self) -> Iterator[Unit]:
        pieces, sheet = self.pieces, self.words.sheet
        for span in pieces.spans:
            links = [it for it in span.linked("value", sheet.name) if not it.partial]
            for link in [it for it in links if lowered(tidy(it.value)) == lowered(span.text)] or links:
                if (cost := cost_of_value(field := sheet.field(link.name), sheet)) is not None:
                    sense = holding(field, link.value, sheet)
                    yield pieces.unit(*pieces.places(span.start, span.end), sense=sense, cost=1 + cost)
        for unit in pieces.plain:
            for sense in within(sheet, unit.period, Calendar(self.words.today)) if unit.period else ():
                yield pieces.unit(*unit.stretch, sense=sense)
        periods = [it for it in pieces.plain if it.period]
        if len(periods) == 1 and periods[0].period and not pieces.playing(*_COMPARING):
            for sense in in_months(sheet, periods[0].period):
                yield pieces.unit(*periods[0].stretch, sense=sense)
        for first, after in pieces.unlinked:
            for sense in self.words.unspaced_values.get(key(pieces.written(first, after).replace(" ", "")), ()):
                yield pieces.unit(first, after, cost=1.5, sense=sense)
            yield from self._parts_of_values(first, after)

    def _parts_of_values(self, first: int, after: int) -> Iterator[Unit]:
        """The "in" of "stays in May" is no part of Stay-In-Touch, but words with hyphens between them are one name."""
        pieces, words = self.pieces, self.pieces.words(first, after)
        is_joined = "-" in pieces.written(first, after)
        if is_joined or has_han(words[-1]) or "linking" not in term(words[-1:]).kinds:
            for sense in with_part(self.words.sheet, self.words.columns_of_names, words):
                yield pieces.unit(first, after, cost=1.5 if is_joined else 2.1, sense=sense, is_inferred=True)

    def _tallies(self) -> Iterator[Unit]:
        """最多場 ranks by a column called 場次."""
        ranks = {it.after for it in self.pieces.playing("countable")}
        for unit in (it for it in self.pieces.playing("classifier") if it.first in ranks):
            if count := counted_by(self.words.sheet, unit.text):
                yield replace(unit, sense=count, roles=frozenset(), cost=0.5)

    def _shortened(self, named: list[Unit]) -> Iterator[Unit]:
        """Chinese cuts the middle out of a long name: 科學館 for 科學博物館."""
        for unit, tail in product(named, self.pieces.playing("tail")):
            rest = unit.sense.name.partition(unit.text)[2] if isinstance(unit.sense, Quantity) else ""
            if unit.after == tail.first and unit.text[1:] and tail.text in rest:
                cost = unit.cost - SPLIT * (not self.pieces.is_word(*unit.stretch))
                yield self.pieces.unit(unit.first, tail.after, cost=cost, sense=unit.sense, is_inferred=True)

    def _months(self) -> Iterator[Unit]:
        """Within one year, any word for months stands for the column that numbers them."""
        years = {day.year for it in self.pieces.plain if it.period for day in (it.period.start, it.period.end)}
        if len(years) == 1 and (field := month_numbers(self.words.sheet)):
            for unit in (it for it in self.pieces.playing("month") if not it.plays("regularly", "which")):
                yield self.pieces.unit(*unit.stretch, cost=1.5, sense=Property(field, only_groups=True))

    def _goods(self) -> Iterator[Unit]:
        """Only in a question about selling, since a table of auction sales lists no auctions."""
        sheet, grams = self.words.sheet, self.pieces.grams
        if self.pieces.playing("trading") or any(it.term.means("price") for it in grams):
            for word, gram in product(what_is_sold(sheet), grams):
                if gram.term.text == word.text:
                    yield self.pieces.unit(gram.first, gram.after, cost=1.6, sense=Thing(sheet.name), is_inferred=True)

    def _weighed(self, unit: Unit) -> Unit | None:
        """A word of the language is a name only where it can't well be anything else."""
        roles, text = self.pieces.roles(*unit.stretch), unit.text
        if isinstance(unit.sense, Holds) and (text.isdecimal() or roles & _HARDLY_VALUES):
            if text.isupper() and (unit.first or text[1:]) and text in identity(unit.sense):  # a code, such as IT
                return unit
            return None if unit.is_inferred or "glue" in roles else unit.dearer(2)
        if isinstance(unit.sense, Holds) and self.words.sheet.time:  # "February" is a period before it is a label
            unit = unit.dearer(0.6 * any(it.period and it.stretch == unit.stretch for it in self.pieces.plain))
        if isinstance(unit.sense, Quantity) and roles & _KEPT:
            return replace(unit, roles=roles & _KEPT)
        is_operator = unit.cost > 1 and not unit.is_date and bool(roles & _OPERATORS)
        return unit.dearer(0.5 * bool(roles & _HARDLY_NAMES) + 0.9 * is_operator)

    def _with_their_kinds(self, units: list[Unit]) -> Iterator[Unit]:
        """An amount and a word for money in or out are one unit, if that word names no other: "fee income"."""
        amounts = [it for it in units if isinstance(it.sense, Quantity) and is_money(it.sense)]
        for gram in (it for it in self.pieces.grams if it.term.means("revenue", "spend")):
            others = [it.sense for it in amounts if it.stretch == (gram.first, gram.after)]
            for unit in (it for it in amounts if it.after == gram.first and it.concepts.isdisjoint((*PLANS, "worth"))):
                if all(it == unit.sense for it in others):
                    yield replace(unit, after=gram.after, text=self.pieces.written(unit.first, gram.after)).dearer(0.8)

    def _dated_or_not(self, units: list[Unit]) -> list[Unit]:
        """Where a word names both a date and a status, "closed in March" is the date and "closed" the status."""
        dates = {it.stretch for it in units if it.is_date}
        states = {it.stretch for it in units if isinstance(it.sense, Holds)}
        if not any(it.period or it.plays("length", "regularly", *GRAINS[1:]) for it in self.pieces.plain):
            return [it.dearer(1.3 * (it.is_date and it.stretch in states)) for it in units]
        undated = (isinstance(it.sense, Holds) and not it.sense.date and it.stretch in dates for it in units)
        dated = {it.stretch for it in units if isinstance(it.sense, Holds) and it.sense.date}  # these have both
        costs = (
            1.5 * is_undated + 0.6 * (it.is_date and it.stretch in dated)
            for it, is_undated in zip(units, undated, strict=True)
        )
        return [it.dearer(cost) for it, cost in zip(units, costs, strict=True)]


def _set_apart(units: list[Unit]) -> list[Unit]:
    """Of two columns that the same words fit about equally, one may be the plainer reading."""
    rivals = defaultdict[Stretch, list[Unit]](list)
    for unit in units:
        rivals[unit.stretch].append(unit)
    found = list[Unit]()
    for unit in units:
        if any(_is_plainer(unit, it) and isinstance(it.sense, Holds) for it in rivals[unit.stretch]):
            unit = replace(unit, is_inferred=True)
        found.append(unit.dearer(0.5 * any(_is_plainer(it, unit) for it in rivals[unit.stretch])))
    return found


def _is_plainer(one: Unit, other: Unit) -> bool:
    """A column of names is, beside its codes. So is a whole group, beside one member that has its name."""
    if one.cost > other.cost:
        return False
    match one.sense, other.sense:
        case Property(Field(column=ours)), Property(Field(column=theirs)):
            return _has_letters(ours) and not (_has_letters(theirs) or theirs.is_date)
        case Holds(listed=(Field(column=ours), _)), Holds(listed=(Field(column=theirs), _)):
            # Columns such as From and To, or Employee and Manager, have most of their values in common.
            is_alike = 2 * len(set(ours.values).intersection(theirs.values)) > ours.distinct
            return ours.distinct > 1 and FINER * ours.distinct <= theirs.distinct == len(theirs.values) and not is_alike
    return False


def _has_letters(column: Column) -> bool:
    return not all(map(str.isdecimal, column.values))


def _has_words(name: str, words: str) -> bool:
    return f" {' '.join(key(words))} " in f" {' '.join(key(name))} "


def _with_their_columns(units: list[Unit]) -> Iterator[Unit]:
    """A value and its column's name, side by side, are one unit: "the north region", "priority high"."""
    columns = [(it, it.sense.field) for it in units if isinstance(it.sense, Property)]
    for value in units:
        for column, field in columns if isinstance(value.sense, Holds) else ():
            is_beside = value.after == column.first or column.after == value.first
            if is_beside and isinstance(value.sense, Holds) and value.sense.listed[0] == field:
                both = replace(value, first=min(value.first, column.first), after=max(value.after, column.after))
                yield both.dearer(min(column.cost, 1.5) - 1.2)
