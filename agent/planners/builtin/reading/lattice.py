"""All that a clause's words could mean when it is about one table's rows, and the ways to cover it with them."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from os.path import commonprefix

from agent.language.lexicon import lexicon
from agent.language.thesaurus import asked_term
from agent.language.tokens import key, lowered, tidy
from agent.planners.builtin.clause import Setting
from agent.planners.builtin.reading.units import Pieces, Unit
from agent.planners.builtin.reading.vocabulary.amounts import is_money
from agent.planners.builtin.reading.vocabulary.senses import Echo, Holds, Property, Quantity, Thing, having, identity
from agent.planners.builtin.reading.vocabulary.sheet import PLANS, Sheet
from agent.planners.builtin.reading.vocabulary.states import flag
from agent.planners.builtin.reading.vocabulary.tables import Vocabulary, vocabulary
from agent.planners.builtin.reading.vocabulary.values import mentioning, with_part
from agent.query.plan import Field, Test
from connectors.text import has_han, stem

HOP = 0.9  # the cost of each join on the way to a word's table
ASIDE = 1.0  # and of a figure that is measured apart, in a table which the rows don't lead to
EACH = 0.4  # and of each unit, so that the longer phrase wins
MAX_SOUGHT = 6  # pieces of a text to look for
FEW_TABLES, LIKELY_TABLES = 40, 10
# These words keep their role when they name a figure too: the cheapest is the lowest, and a price.
_KEPT_ROLES = frozenset({"highest", "lowest", "more", "fewer", "overspend", "underspend", "variance", "attainment"})
_NEVER_VALUES = ("glue", "filler", "which", "what", "by", "and", "or", "not", "pronoun", "sum", "compare", "than")
_FIGURES = frozenset({"revenue", "spend", "cost", "budget", "target", "actual", "worth", "profit", "salary"})
_OPENING = re.compile(r"(?:(?<![A-Za-z])[\"']|[“‘「『])$")
_QUOTES = "\"'“”‘’「」『』"


@dataclass(frozen=True, eq=False)
class Lattice:
    pieces: Pieces
    setting: Setting

    def __post_init__(self) -> None:
        object.__setattr__(self, "_own", {})

    @cached_property
    def tables(self) -> list[str]:
        """Those that the clause may be about. Of very many, the ones that it names the most of."""
        catalog, named = self.setting.catalog, defaultdict[str, float](float)
        if len(catalog.tables) <= FEW_TABLES:
            return list(catalog.tables)
        for span in self.pieces.spans:
            tables = {it.table for it in span.links if it.table}
            for table in tables:
                named[table] += 1 + 1 / len(tables)
        return sorted(catalog.foremost(named), key=lambda it: -named[it])[:LIKELY_TABLES]

    def homes(self, earlier: str | None) -> Iterator[tuple[Sheet, list[Unit]]]:
        """Each table whose rows the clause may be about, with its units."""
        is_alone = len(self.setting.catalog.foremost(self.tables)) == 1
        for table in dict.fromkeys([*self.tables, *([earlier] if earlier else [])]):
            home = self._vocabulary(table).sheet
            if (
                is_alone
                or table == earlier
                or (home.is_tracker and self.pieces.says("who", "summary"))
                or any(self.own(it) for it in home.reach.paths)
            ):
                yield home, self.units(home)

    def own(self, table: str) -> list[Unit]:
        """The units that stand for something in one table, the cheapest for each stretch and sense."""
        kept: dict[str, list[Unit]] = vars(self)["_own"]
        if table not in kept:
            found = sorted(self._in_table(self._vocabulary(table)), key=lambda it: -it.cost)
            kept[table] = list({(it.first, it.after, identity(it.sense)): it for it in found if it.sense}.values())
        return kept[table]

    def units(self, home: Sheet) -> list[Unit]:
        paths, senses = home.reach.paths, list[Unit]()
        for table in dict.fromkeys([*paths, *self.tables]):
            is_superseded = bool(self.setting.catalog.tables[table].successor) and table != home.name
            for unit in self.own(table) if not is_superseded else ():
                assert unit.sense
                if unit.sense.table in paths and table in paths:
                    hops = len(paths[unit.sense.table][0])
                    senses.append(replace(unit, cost=unit.cost + HOP * hops, hops=hops))
                elif isinstance(unit.sense, Quantity | Thing) and unit.sense.table == table:
                    senses.append(replace(unit, cost=unit.cost + ASIDE + 0.5 * isinstance(unit.sense, Thing)))
        senses = [*filter(None, map(self._among_tables, senses)), *self._sought(home)]
        tested = {
            (it.first, it.after): it
            for it in senses
            if isinstance(it.sense, Holds)
            or (_is_date(it) and it.sense != Property(home.time))
            or (home.is_tracker and isinstance(it.sense, Property) and not _is_date(it))
        }
        tested |= {
            (it.first, it.after): it
            for table in paths
            for it in self.own(table)
            if it.cost <= 1.5 and not it.is_inferred and not _is_date(it)
        }
        tested |= {
            (it.first, it.after): it for it in senses if isinstance(it.sense, Holds) and it.sense.table == home.name
        }
        plain = filter(
            None, (_beside_condition(it, tested.get((it.first, it.after)), home) for it in self.pieces.plain)
        )
        telling = [
            it
            for it in senses
            if it.sense
            and it.sense.table in paths
            and not isinstance(it.sense, Property)
            and (isinstance(it.sense, Holds) or it.cost - HOP * it.hops < 1.95)
        ]
        echoes = [
            it
            for it in self._echoes(home)
            if not any(it.first <= each.first < each.after <= it.after for each in telling)
        ]
        return [*(it for it in (*senses, *plain, *echoes) if not self._cuts_a_period(it)), *self.pieces.strange]

    def _among_tables(self, unit: Unit) -> Unit | None:
        """A word that is a figure's or a table's own name is less likely to be a value, or a part of another name."""
        kinds, sense = self._named_outright.get((unit.first, unit.after), set()), unit.sense
        if unit.concepts & _FIGURES:
            is_led = any(it.after == unit.first and it.plays("in", "only") for it in self.pieces.plain)
            return replace(unit, cost=unit.cost + 1.3 * (isinstance(sense, Holds) and Quantity in kinds and not is_led))
        if _is_date(unit) and Thing in kinds and not unit.text.endswith("ed"):
            return replace(unit, cost=unit.cost + 1)
        if isinstance(sense, Quantity) and Thing in kinds and isinstance(sense.row, Field) and not sense.whole:
            is_its_own = any(it.sense == Thing(sense.table) for it in self.own(sense.table) if it.first == unit.first)
            if key(sense.name) != key(unit.text) and not is_its_own:
                return replace(unit, cost=unit.cost + 0.9) if lexicon().hinted("tally", sense.name) else None
        return unit

    @cached_property
    def _named_outright(self) -> dict[tuple[int, int], set[type]]:
        kinds: dict[tuple[int, int], set[type]] = defaultdict(set)
        for unit in (
            it for table in self.tables for it in self.own(table) if it.cost < 1.2 or isinstance(it.sense, Quantity)
        ):
            kinds[unit.first, unit.after].add(type(unit.sense))
        return kinds

    def _cuts_a_period(self, unit: Unit) -> bool:
        """The "year" of "this year" is no word of its own."""
        return any(it.first < edge < it.after for it in self._periods for edge in (unit.first, unit.after))

    @cached_property
    def _periods(self) -> list[Unit]:
        units = self.pieces.plain
        longer = [it for it in units if it.plays("year_back", "quarter_back", "month_back", "week_back")]
        return [
            it
            for it in units
            if (it.period or it.plays("unsplit"))
            and not any(each.first < it.after and it.first < each.after for each in longer)
        ]

    def _vocabulary(self, table: str) -> Vocabulary:
        return vocabulary(table, self.setting.catalog, self.setting.calendar.today)

    def _in_table(self, words: Vocabulary) -> list[Unit]:
        named = [*self._names(words), *self._values(words.sheet)]
        units = [
            *filter(None, map(self._weighed, named)),
            *self._with_their_columns(named),
            *self._with_their_kinds(named),
        ]
        dates = {(it.first, it.after) for it in units if _is_date(it)}
        if not any(it.period for it in self.pieces.spans):
            return [
                replace(it, cost=it.cost + 1.3) if _is_date(it) and (it.first, it.after) in _tested(units) else it
                for it in units
            ]
        # "Closed in March" goes by the date of closing, and not by the status.
        is_dated = [isinstance(it.sense, Holds) and not it.sense.date and (it.first, it.after) in dates for it in units]
        return [replace(it, cost=it.cost + 1.5 * dated) for it, dated in zip(units, is_dated, strict=True)]

    def _names(self, words: Vocabulary) -> Iterator[Unit]:
        pieces, matches = self.pieces, list(words.names.matches(self.pieces.grams))
        states = [range(it.first, it.after) for it in matches if isinstance(it.sense, Holds) and not it.has_context]
        ranks = [range(it.first, it.after) for it in pieces.plain if it.plays("highest", "lowest")]
        columns = [
            range(it.first, it.after)
            for it in matches
            if isinstance(it.sense, Property) and it.cost < 0.2 and has_han(pieces.written(it.first, it.after))
        ]
        for it in matches:
            unit = pieces.unit(it.first, it.after, cost=1 + it.cost, sense=it.sense, is_inferred=it.is_inferred)
            # A word for a state is not swallowed as the name of its table.
            swallows = (
                it.has_context
                and not isinstance(it.sense, Quantity)
                and sum(it.first <= each.start and each.stop <= it.after for each in set(states))
                > isinstance(it.sense, Holds)
            )
            swallows |= it.is_inferred and any(
                it.first <= each.start and each.stop <= it.after and len(each) < it.after - it.first
                for each in ranks + (columns if not isinstance(it.sense, Property) else [])
            )
            # A look-alike must not stand in for the very column that is closed to the asker.
            if not swallows and not (it.cost and self.setting.catalog.denials([unit.text], [words.sheet.table])):
                is_participle = (
                    isinstance(it.sense, Property | Thing)
                    and unit.text.endswith("ed")
                    and it.cost
                    and it.after - it.first == 1
                )
                yield replace(unit, cost=unit.cost + (-0.4 if _is_date(unit) else 0.6)) if is_participle else unit

    def _values(self, sheet: Sheet) -> Iterator[Unit]:
        pieces = self.pieces
        for span in pieces.spans:
            links = [it for it in span.linked("value", sheet.name) if not it.partial]
            for link in [it for it in links if lowered(tidy(it.value)) == lowered(span.text)] or links:
                column = sheet.table.column(link.name)
                if (
                    column
                    and not sheet.is_scenario(Field(sheet.name, column))
                    and not (sheet.is_tracker and column.name in ("source", "category", "tracker"))
                ):
                    sense = Holds(sheet.name, having(field := Field(sheet.name, column), link.value))
                    # Where a key stands in two columns, it names the row that it is the key of.
                    cost = 1 + (
                        sheet.is_tracker and column.name.startswith("parent") and field.column.name != "parent_name"
                    )
                    cost += 1.5 * bool(flag(field)) + 0.6 * (sheet.is_tracker and column.name in ("name", "reporter"))
                    yield pieces.unit(*pieces.places(span.start, span.end), sense=sense, cost=cost)
        for first, after in self._unlisted:
            for sense in with_part(sheet, pieces.words(first, after)):
                yield pieces.unit(first, after, cost=2.1, sense=sense, is_inferred=True)

    @cached_property
    def _unlisted(self) -> list[tuple[int, int]]:
        """The stretches that may be a part of some value: they hold a word that names nothing as it stands."""
        pieces = self.pieces
        known = (it for it in pieces.spans if it.is_grammar or it.period or any(not each.partial for each in it.links))
        places = {n for it in known for n in range(*pieces.places(it.start, it.end))}
        stretches = ((it.first, it.after) for it in pieces.grams)
        return [
            it
            for it in stretches
            if not places.issuperset(range(*it))
            and not pieces.roles(*it) - {"modal", "optional", "detail", "topic", "syllable"}
        ]

    def _weighed(self, unit: Unit) -> Unit | None:
        """A word of the language is a name only where it can't well be anything else."""
        roles = self.pieces.roles(unit.first, unit.after)
        if isinstance(unit.sense, Holds) and (unit.text.isdecimal() or not roles.isdisjoint(_NEVER_VALUES)):
            is_code = unit.text.isupper() and (unit.first or unit.text[1:]) and unit.text in identity(unit.sense)
            return (
                unit if is_code else None if unit.is_inferred or "glue" in roles else replace(unit, cost=unit.cost + 2)
            )
        if isinstance(unit.sense, Quantity) and (kept := roles & _KEPT_ROLES):
            return replace(unit, roles=kept)
        is_grammar = not roles.isdisjoint(
            (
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
            )
        )
        is_operator = unit.cost > 1 and not roles.isdisjoint(("rate", "share", "ratio", "growth", "difference"))
        return replace(unit, cost=unit.cost + 0.5 * is_grammar + 0.9 * (is_operator and not _is_date(unit)))

    def _with_their_columns(self, units: list[Unit]) -> Iterator[Unit]:
        """A value and its column's name, side by side, are one unit: "the north region", "priority high"."""
        columns = [it for it in units if isinstance(it.sense, Property)]
        for value in units:
            test = value.sense.condition if isinstance(value.sense, Holds) else None
            for column in columns if isinstance(test, Test) and test.operator == "in" else ():
                if (
                    test
                    and column.sense == Property(test.subject)
                    and (value.after == column.first or column.after == value.first)
                ):  # type: ignore[union-attr,arg-type]
                    first, after = min(value.first, column.first), max(value.after, column.after)
                    cost = value.cost + min(column.cost, 1.5) - 1.2
                    yield replace(value, first=first, after=after, cost=cost)

    def _with_their_kinds(self, units: list[Unit]) -> Iterator[Unit]:
        """An amount and a word for money in or out are one unit, if that word names no other: "fee income"."""
        amounts = [it for it in units if isinstance(it.sense, Quantity) and is_money(it.sense)]
        for gram in (it for it in self.pieces.grams if it.term.means("revenue", "spend")):
            others = [it.sense for it in amounts if (it.first, it.after) == (gram.first, gram.after)]
            for unit in (it for it in amounts if it.after == gram.first and not it.concepts.intersection(PLANS)):
                if all(it == unit.sense for it in others):
                    yield replace(unit, after=gram.after, cost=unit.cost + 0.8)

    def _sought(self, home: Sheet) -> Iterator[Unit]:
        """Text to look for: what stands in quotes, or beside a word such as "mention"."""
        pieces = self.pieces
        idioms = {it.after for it in pieces.plain if it.plays("follow_up")}  # "what about"
        leading = {it.after for it in pieces.plain if it.plays("mention")} - idioms
        leading |= {it.after for it in pieces.plain if it.plays("mention_gap") and it.first in leading}
        trailing = {it.first for it in pieces.plain if it.plays("mention_after")}
        for first, after in ((it.first, it.after) for it in pieces.grams if it.after - it.first <= MAX_SOUGHT):
            start, end = pieces.extents[first][0], pieces.extents[after - 1][1]
            is_opened = _OPENING.search(pieces.text[:start])
            is_quoted = is_opened and (pieces.text[end : end + 1] or "?") in _QUOTES
            is_led = (first in leading or after in trailing) and pieces.is_word(first, after)
            has_grammar = any(
                it.period or it.plays("glue", "filler", "or", "and")
                for it in pieces.plain
                if first <= it.first < after and pieces.is_word(it.first, it.after)
            )
            if is_quoted or (is_led and not has_grammar):
                text = pieces.written(first, after)

                if sense := mentioning(
                    home,
                    text if is_quoted else _uninflected(text),
                ):
                    yield pieces.unit(
                        first,
                        after,
                        cost=1.2 if is_quoted else 1.4 + 0.9 * (after - first - 1) * text.isascii(),
                        sense=sense,
                        roles=frozenset({"sought"}),
                    )

    def _echoes(self, home: Sheet) -> Iterator[Unit]:
        tags = [self._vocabulary(it).tags for it in home.reach.paths]
        for gram in self.pieces.grams:
            term = asked_term(self.pieces.words(gram.first, gram.after))
            is_verb = self.pieces.text[self.pieces.extents[gram.after - 1][1] :].startswith(
                ("了", "最", "多少", "幾", "的")
            )
            is_in_title = (
                has_han(term.text)
                and (term.text[1:] or is_verb)
                and any(term.text in lowered(it) for it in (home.name, *(each.column.name for each in home.fields)))
            )
            if (is_in_title or any(not it.isdisjoint(term.tags) for it in tags)) and not lexicon().is_one_of(
                "not", term.text
            ):
                yield self.pieces.unit(gram.first, gram.after, cost=2.2, sense=Echo(term))


def covers(units: list[Unit], size: int) -> Iterator[tuple[float, tuple[Unit, ...]]]:
    """The ways to cover a clause of that many pieces, the cheapest first."""
    starting: dict[int, list[Unit]] = defaultdict(list)
    for unit in units:
        starting[unit.first].append(replace(unit, cost=unit.cost + EACH))
    rest = [0.0] * (size + 1)
    for at in reversed(range(size)):
        rest[at] = min(it.cost + rest[it.after] for it in starting[at])
    turn = count(0, -1)  # of equal ones the latest, so that a cover is finished before another is begun
    waiting: list[tuple[float, int, float, tuple[Unit, ...]]] = [(rest[0], 0, 0, ())]
    while waiting:
        _, _, cost, taken = heapq.heappop(waiting)
        if (at := taken[-1].after if taken else 0) == size:
            yield cost, taken
        for it in starting[at]:
            heapq.heappush(
                waiting, (round(cost + it.cost + rest[it.after], 6), next(turn), cost + it.cost, (*taken, it))
            )


def _uninflected(text: str) -> str:
    """As much of a word as all its forms share."""
    shared = commonprefix([text.lower(), stem(text.lower())]).removesuffix("i")
    return text[: len(shared)] if text.isalpha() and len(shared) > 3 else text


def _is_date(unit: Unit) -> bool:
    return isinstance(unit.sense, Property) and unit.sense.field.column.is_date


def _tested(units: list[Unit]) -> set[tuple[int, int]]:
    return {(it.first, it.after) for it in units if isinstance(it.sense, Holds)}


def _beside_condition(unit: Unit, condition: Unit | None, home: Sheet) -> Unit | None:
    """A verb that a status is named for is never passed over. One that names a date, or a code such as IT, hardly."""
    is_verb = unit.plays("verb", "yielding")
    if (
        condition
        and (is_verb or (unit.plays("filler") and condition.is_inferred))
        and isinstance(condition.sense, Holds)
        and condition.sense.table == home.name
    ):
        return None
    is_column = condition and unit.plays("filler") and isinstance(condition.sense, Property) and len(unit.text) > 1
    is_verb &= not (condition and isinstance(condition.sense, Quantity | Thing))
    is_named = condition and (is_verb or is_column or (unit.text.isupper() and len(unit.text) > 1))
    return replace(unit, cost=unit.cost + 1.4) if is_named else unit
