"""Brings together the units of all the tables that one table's rows lead to."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

from agent.language.lexicon import lexicon
from agent.language.tokens import key, lowered
from agent.planners.builtin.clause import RANKS, Setting
from agent.planners.builtin.reading.lattice.candidates import Candidates
from agent.planners.builtin.reading.lattice.free_text import sought
from agent.planners.builtin.reading.lattice.units import Pieces, Stretch, Unit
from agent.planners.builtin.reading.vocabulary.senses import Echo, Holds, Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import Sheet
from agent.planners.builtin.reading.vocabulary.tables import Vocabulary, vocabulary
from agent.query.plan import GRAINS, Field, fields_in
from connectors.text import has_han, mentions

HOP = 0.9  # the cost of each join on the way to a word's table
ASIDE = 1.0  # and of a figure that is measured apart, in a table which the rows don't lead to
FEW_TABLES, LIKELY_TABLES = 40, 10
_FIGURES = frozenset({"revenue", "spend", "cost", "budget", "target", "actual", "worth", "profit", "salary"})
_AFTER_A_VERB = ("了", "最", "多少", "幾", "的")


class Lattice:
    def __init__(self, pieces: Pieces, setting: Setting) -> None:
        self.pieces, self._setting = pieces, setting
        self.own = cache(lambda table: Candidates(pieces, self._vocabulary(table)).units())
        self.units = cache(self._units)

    @cached_property
    def tables(self) -> list[str]:
        """Those that the clause may be about. Of very many, the ones that it names the most of."""
        catalog, named = self._setting.catalog, defaultdict[str, float](float)
        if len(catalog.tables) <= FEW_TABLES:
            return list(catalog.tables)
        for span in self.pieces.spans:
            tables = {it.table for it in span.links if it.table}
            if not span.is_grammar:  # a workbook's name is only a part of its tables' names
                words = set(key(span.text))
                tables |= {it for it in catalog.tables if words and words.issubset(key(it))}
            for table in tables:
                named[table] += 1 + 1 / len(tables)
        return sorted(catalog.foremost(named), key=lambda it: (-named[it], it))[:LIKELY_TABLES]

    def homes(self, earlier: str | None) -> Iterator[Sheet]:
        """The tables whose rows the clause may be about. `earlier` is that of the question before."""
        is_vague = self.pieces.playing(*RANKS) and self.pieces.playing(*GRAINS, "weekday")  # "our best month"
        is_alone = is_vague or len(self._setting.catalog.foremost(self.tables)) == 1
        said = {it.term.text for it in self.pieces.grams}
        for table in dict.fromkeys(filter(None, [*self.tables, earlier])):
            home = self._vocabulary(table).sheet
            is_asked = home.is_tracker and self.pieces.playing("who", "summary")
            is_titled = any(has_han(it.text) and not it.kinds and it.text[1:] and it.text in said for it in home.terms)
            if is_alone or is_asked or is_titled or table == earlier or any(map(self.own, home.reach.paths)):
                yield home

    def is_in_a_title(self, unit: Unit) -> bool:
        return "".join(key(unit.text)) in self._title_words

    def _units(self, home: Sheet) -> list[Unit]:
        senses = [*filter(None, map(self._among_tables, self._reached(home))), *sought(self.pieces, home)]
        units = (*senses, *self._plain(home, senses), *self._echoes(home, senses))
        kept = (it for it in units if not (self.pieces.cuts_a_phrase(it) or self._stands_in(it)))
        return [*kept, *self.pieces.strange]

    def _stands_in(self, unit: Unit) -> bool:
        """Whether it is a look-alike for the very column or table that is closed to the asker."""
        is_loose = unit.sense is not None and unit.cost - HOP * unit.hops > 1.05
        return is_loose and any(unit.first <= first and after <= unit.after for first, after in self._closed)

    @cached_property
    def _closed(self) -> list[Stretch]:
        catalog, stretches = self._setting.catalog, ((it.first, it.after) for it in self.pieces.grams)
        tables = [catalog.tables[it] for it in self.tables]
        return [it for it in stretches if catalog.denials([self.pieces.written(*it)], tables)]

    def _vocabulary(self, table: str) -> Vocabulary:
        return vocabulary(table, self._setting.catalog, self._setting.calendar.today)

    def _reached(self, home: Sheet) -> Iterator[Unit]:
        paths, tables = home.reach.paths, self._setting.catalog.tables
        for table in (
            it for it in dict.fromkeys([*paths, *self.tables]) if it == home.name or not tables[it].successor
        ):
            for unit, sense in ((it, it.sense) for it in self.own(table) if it.sense):
                if table in paths and sense.table in paths:
                    hops = len(paths[sense.table][0])
                    yield replace(unit, cost=unit.cost + HOP * hops, hops=hops)
                elif isinstance(sense, Quantity | Thing) and sense.table == table:
                    yield unit.dearer(ASIDE + 0.5 * isinstance(sense, Thing))

    def _among_tables(self, unit: Unit) -> Unit | None:
        """A word that is a figure's or a table's own name is less likely to be a value, or a part of another name."""
        kinds, sense = self._named_outright.get(unit.stretch, set()), unit.sense
        if isinstance(sense, Holds) and unit.is_inferred and self.is_in_a_title(unit):
            return unit.dearer(2)  # "rentals" are no rental agents
        if isinstance(sense, Thing) and unit.concepts & {"revenue", "actual"}:  # those are more often figures
            return unit.dearer(0.6)
        if unit.concepts & _FIGURES:
            is_led = any(it.after == unit.first for it in self.pieces.playing("in", "only"))
            return unit.dearer(1.3 * (isinstance(sense, Holds) and Quantity in kinds and not is_led))
        if isinstance(sense, Holds) and Property in kinds and self._is_a_header(unit):  # "manager" is a job title too
            is_own_name = any(mentions(it.column.header, unit.text) for it in fields_in(sense.condition))
            return unit.dearer(0.6 + 0.8 * is_own_name)  # a supplier type called Supplier
        if Thing not in kinds:
            return unit
        is_its_own = sense and any(
            it.sense == Thing(sense.table) for it in self.own(sense.table) if it.first == unit.first
        )
        if isinstance(sense, Property) and is_its_own:  # a column that is named as its table
            return unit.dearer(1)
        is_column = isinstance(sense, Quantity) and isinstance(sense.row, Field) and not (sense.whole or is_its_own)
        if is_column and isinstance(sense, Quantity) and key(sense.name) != key(unit.text):  # not the units on order
            return unit.dearer(0.9) if lexicon().hinted("tally", sense.name) else None
        return unit.dearer(unit.is_date and not unit.text.endswith("ed"))

    def _is_a_header(self, unit: Unit) -> bool:
        senses = (
            it.sense for table in self.tables for it in self.own(table) if it.stretch == unit.stretch and it.cost <= 1
        )
        return any(isinstance(it, Property) and not it.only_groups for it in senses)

    @cached_property
    def _title_words(self) -> set[str]:
        return {it.text for table in self.tables for it in self._vocabulary(table).sheet.terms}

    @cached_property
    def _named_outright(self) -> dict[Stretch, set[type]]:
        kinds: dict[Stretch, set[type]] = defaultdict(set)
        for unit in (it for table in self.tables for it in self.own(table)):
            if unit.cost < 1.2 or isinstance(unit.sense, Quantity):
                kinds[unit.stretch].add(type(unit.sense))
        return kinds

    def _plain(self, home: Sheet, senses: list[Unit]) -> Iterator[Unit]:
        """A verb or a filler that a status is named for is never passed over. One that names a column is, hardly."""
        states = [it for it in senses if isinstance(it.sense, Holds)]
        own = {it.stretch: it.is_inferred for it in states if it.sense and it.sense.table == home.name}
        columns = [it for it in senses if isinstance(it.sense, Property) and it.sense.field != home.time]
        exact = {it.stretch for it in columns if not (it.is_inferred or it.is_date) and it.cost - HOP * it.hops <= 1.5}
        named = {*exact, *(it.stretch for it in (*states, *(it for it in columns if it.is_date or home.is_tracker)))}
        for unit in self.pieces.plain:
            is_verb, is_filler = unit.plays("verb", "yielding"), unit.plays("filler") and len(unit.text) > 1
            holds_a_state = any(unit.first <= first and after == unit.after for (first, after), it in own.items() if it)
            is_a_table = Thing in self._named_outright.get(unit.stretch, ()) and unit.text.endswith("s")
            if (is_verb and (unit.stretch in own or is_a_table)) or (is_filler and holds_a_state):
                continue
            is_code = unit.text.isupper() and len(unit.text) > 1
            yield unit.dearer(1.4 * (unit.stretch in (named if is_verb or is_code else exact if is_filler else ())))

    def _echoes(self, home: Sheet, senses: list[Unit]) -> Iterator[Unit]:
        """Words that stand somewhere in the names of the tables, and name nothing by themselves."""
        pieces, paths = self.pieces, home.reach.paths
        tags = [self._vocabulary(it).tags for it in paths]
        names = lowered(" ".join([home.name, *(it.column.name for it in home.fields)]))
        reached = [it for it in senses if it.sense and it.sense.table in paths and not isinstance(it.sense, Property)]
        telling = [it for it in reached if isinstance(it.sense, Holds) or it.cost - HOP * it.hops < 1.95]
        # One character inside a word tells nothing: the 北 of 台北市 is not the north.
        telling = [it for it in telling if it.text[1:] or pieces.is_word(*it.stretch)]
        columns = {it.first for it in senses if isinstance(it.sense, Property)}
        telling += [it for it in pieces.playing("by") if it.after in columns]
        for gram in pieces.grams:
            term, end = gram.term, pieces.extents[gram.after - 1][1]
            is_piece = has_han(term.text) and (term.text[1:] or pieces.text.startswith(_AFTER_A_VERB, end))
            is_there = (is_piece and term.text in names) or any(not it.isdisjoint(term.tags) for it in tags)
            is_free = not any(gram.first <= it.first < it.after <= gram.after for it in telling)
            if is_there and is_free and pieces.roles(gram.first, gram.after).isdisjoint(("not", *RANKS)):
                is_asked = gram.first in columns and any(it.after == gram.first for it in pieces.playing("which"))
                yield pieces.unit(gram.first, gram.after, cost=2.2 + 0.5 * is_asked, sense=Echo(term))
