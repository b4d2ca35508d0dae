"""All the names in one table: its own, its columns', its metrics' and its commonest values'."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, lru_cache
from math import inf
from typing import Literal

from agent.catalog.catalog import Catalog
from agent.catalog.profiles.naming import called, spaced, subjects
from agent.catalog.profiles.profiler import Profiler
from agent.catalog.profiles.stamps import read_stamp
from agent.language.lexicon import lexicon
from agent.language.thesaurus import Term, concept, other_names_of_countries, splits_of, terms_of
from agent.language.tokens import key
from agent.planners.builtin.reading.vocabulary.amounts import implied_amounts, quantity_of, worths
from agent.planners.builtin.reading.vocabulary.names import GENERIC, MODIFIER, Gram, Name, Names, implied, named
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Sense, Thing, having
from agent.planners.builtin.reading.vocabulary.sheet import (
    DOCUMENTS,
    PARTIES,
    PLANS,
    Sheet,
    asides_of,
    mentions_concept,
    unit_of,
)
from agent.planners.builtin.reading.vocabulary.states import flag, implied_states
from agent.query.formulas import MeasureReader
from agent.query.kinds import ADDITIVE, counts_rows, kind_of
from agent.query.plan import Declared, Field
from connectors.tables.derived import wide_form

FEW_VALUES = 60  # a column with more holds names, which have no other words
MAX_CODES = 12  # a column of so few whole numbers may be grades
DECLARED = -0.5  # what the settings declare comes before what is inferred
_NUMBERED = ("site", "region", "warehouse", "department", "room", "machine", "plant", "shift", "production_line")
_TRACKER_WORDS = {"name": "note", "parent_name": "project", "created": "create", "resolved": "done"}
_TRACKER_TWINS = ("source", "category", "story_points", "overdue", "blocked", "carried_over", "parent_key", "url")
KEPT_CATALOGS = 8


@dataclass(frozen=True, eq=False)
class Vocabulary:
    sheet: Sheet
    today: date

    @cached_property
    def names(self) -> Names:
        return Names(self.listed)

    @cached_property
    def listed(self) -> list[Name]:
        sheet = self.sheet
        columns = [it for field in sheet.fields for it in (*self._of_column(field), *self._of_values(field))]
        inferred = [*implied_amounts(sheet, self.today), *implied_states(sheet, self.today)]
        return [*self._of_table(), *self._of_metrics(), *columns, *inferred]

    @cached_property
    def tags(self) -> frozenset[str]:
        """Of every word in the names of the table and its columns."""
        terms = (*self.sheet.terms, *(it for field in self.sheet.fields for it in terms_around(field)))
        return frozenset(tag for it in terms for tag in it.tags)

    @cached_property
    def _heads(self) -> list[Term]:
        """The main word of each of its titles."""
        telling = (
            [it for it in terms_of(_undated(title)) if "generic" not in it.kinds and not _is_line(it)]
            for title in self.sheet.titles
        )
        return [terms[-1] for terms in telling if terms]

    @cached_property
    def _figure_terms(self) -> set[Term]:
        """Those in the names of its figures, but for words such as "order" that name things."""
        fields = (it for it in self.sheet.fields if self.sheet.role(it) in ("amount", "rate", "level"))
        return {
            it
            for field in fields
            for it in terms_around(field)
            if not it.means(*DOCUMENTS, *PARTIES, "product", "staff")
        }

    def _called(self, *names: str) -> list[str]:
        glossary = self.sheet.catalog.glossary
        return list(dict.fromkeys(spaced(other) for name in names for other in glossary.names_for(name)))

    def _of_table(self) -> Iterator[Name]:
        sheet, thing = self.sheet, Thing(self.sheet.name)
        if sheet.is_tracker:
            yield from implied(thing, "work_item", cost=-0.3)
            yield from implied(thing, "work", cost=0.5)
            yield from named(thing, sheet.name)
            return
        if sheet.is_staff:
            yield from implied(thing, "staff", cost=-0.4)
        if len(sheet.key) == 1 and not sheet.time and sheet.numbers("price"):
            yield from implied(thing, "product", "service", cost=0.5)
        is_money = sheet.is_about("revenue", "spend", "budget", "target", "salary", "price") or bool(
            wide_form(sheet.table)
        )

        # A table that is named for the figure in it lists no things of that name.
        is_money |= sheet.profile.has_readings and any(
            it in self._figure_terms for it in terms_of(sheet.titles[0])[-1:]
        )
        has_lines = bool(sheet.profile.things) and not sheet.profile.counted
        for title in self._called(*sheet.titles):
            for it in (*named(thing, title, cost=0.6 * is_money), *named(thing, _undated(title), cost=0.6 * is_money)):
                # The lines of orders are not orders.
                costs = (
                    inf
                    if has_lines and "generic" not in term.kinds
                    else GENERIC
                    if _is_line(term) and len(it.terms) > 1
                    else cost
                    for term, cost in zip(it.terms, it.omitting, strict=True)
                )
                yield replace(it, omitting=tuple(costs))
            if not has_lines and len(terms := terms_of(title)) > 1 and _is_line(terms[-1]):
                yield Name(thing, terms[:-1], (inf,) * (len(terms) - 1), cost=GENERIC + 0.6 * is_money)
            for amount in self._unnamed_amounts():
                yield from named(amount, _undated(title), cost=0.1 if is_money else 0.8, is_figure=True)

    def _unnamed_amounts(self) -> list[Quantity]:
        """Those that go by their table's name, as the amount in a table of expenses does."""
        sheet = self.sheet
        amounts = [it for it in sheet.fields if sheet.role(it) in ("amount", "level")]
        names_a_plan = any(it.means(*PLANS) and (sheet.scenarios or it in self._figure_terms) for it in sheet.terms)
        if names_a_plan or sheet.is_register:
            return []
        is_summary = wide_form(sheet.table) or sheet.is_about(*PLANS, "actual", "revenue", "spend")
        return worths(sheet) or [quantity_of(it, sheet) for it in amounts if is_summary and len(amounts) == 1]

    def _of_metrics(self) -> Iterator[Name]:
        for name, sense in metrics_of(self.sheet).items():
            for text in self._called(name, *self.sheet.catalog.metrics[name].synonyms):
                yield from named(sense, text, cost=DECLARED, is_figure=True)

    def _of_column(self, field: Field) -> Iterator[Name]:
        sheet, column = self.sheet, field.column
        if sheet.is_tracker and column.name in _TRACKER_TWINS:
            return
        names = self._called(*called(column), *sheet.catalog.glossary.names_for(column.name)[1:])
        asides = [it for aside in asides_of(column) for terms in splits_of(aside) for it in terms]
        asides = [it for it in asides if not it.text.isdecimal() and not column.is_date]
        own = (
            *(it for it in self._heads if it not in self._figure_terms),
            *([concept("staff")] * sheet.is_staff),
            *([concept("work_item")] * sheet.is_tracker),
        )
        for sense, cost in self._senses(field):
            is_figure = isinstance(sense, Quantity)
            for text in names:
                for it in named(sense, text, context=asides if is_figure else own, cost=cost, is_figure=is_figure):
                    yield self._adjusted(it, field)
            if isinstance(sense, Quantity):
                yield from _by_unit(sense, field)
            if asides:  # as `tables` lists it
                yield Name(sense, terms := terms_of(column.name), (inf,) * len(terms), cost=cost)
        if sheet.is_tracker and column.name == "owner":
            yield from implied(Property(field, only_groups=True), "staff")
        if sheet.is_register and field == sheet.time:
            yield from implied(Property(field), "create", "hire", "enrolment")
        if sheet.is_tracker and column.name in _TRACKER_WORDS:
            yield from implied(Property(field), _TRACKER_WORDS[column.name], cost=-0.8 * (column.name == "parent_name"))

    def _senses(self, field: Field) -> Iterator[tuple[Sense, float]]:
        sheet, column = self.sheet, field.column
        namesakes = [it for it in sheet.fields if sheet.role(it) == "label" and subjects(it.column) & subjects(column)]
        is_stand_in = sheet.role(field) == "id" and bool(namesakes)  # a customer's number, beside their name
        if test := flag(field):
            yield Holds(sheet.name, test), 0
            yield Property(field, only_groups=True), 0.2
        elif column.name in sheet.parents and sheet.role(field) != "label" and not is_stand_in:
            yield Thing(sheet.parents[column.name].name), -0.3
            yield Property(field), 1.3
        elif column.type == "BIGINT" and any(
            it.means(*_NUMBERED) and not name.lower().endswith("s")
            for name in called(column)
            for it in terms_of(name)[:1]
            if len(terms_of(name)) == 1
        ):
            yield Property(field), 0
        elif column.is_number and sheet.role(field) not in ("id", "time"):
            if not (sheet.has_long_form and read_stamp(column.header).stamp):
                yield quantity_of(field, sheet), 1 * (column.distinct == 1 < sheet.table.rows)
            is_measured = any(it.concepts for it in terms_around(field))
            if column.type == "BIGINT" and not column.currency and (column.distinct <= MAX_CODES or not is_measured):
                yield Property(field, only_groups=True), 0.5 if column.distinct <= MAX_CODES else 1.5
        elif (
            len(sheet.key) == 1
            and field in (*sheet.label, *sheet.key)
            and not (sheet.has_long_form or (is_stand_in and field not in sheet.key))
        ):
            yield Thing(sheet.name), 0.1 if field in sheet.label and field not in sheet.key else 0.3
            yield Property(field), 0.9
        else:
            yield Property(field), 0.5 * is_stand_in

    def _adjusted(self, name: Name, field: Field) -> Name:
        if self.sheet.is_staff:  # what someone earns is not what the company does
            name = replace(
                name, terms=tuple(replace(it, concepts=it.concepts - {"revenue", "sell"}) for it in name.terms)
            )
        if isinstance(name.sense, Thing) and name.sense.table != self.sheet.name:  # "rep" for a rep's staff number
            costs = [
                1 if cost == inf and it.means("staff") else cost
                for it, cost in zip(name.terms, name.omitting, strict=True)
            ]
            telling = [n for n, it in enumerate(name.terms) if not it.kinds and not it.means("staff")]
            return (
                replace(name, omitting=tuple(inf if n in telling[-1:] else it for n, it in enumerate(costs)))
                if telling
                else name
            )
        if not field.column.is_date or len(name.terms) == 1:
            return name
        # "Shipped" can stand for a shipped date, though "date" alone is more likely to be the main one.
        is_main = field == self.sheet.time
        costs = [0.4 if it.means("date") else GENERIC if "generic" in it.kinds else MODIFIER for it in name.terms]
        if not is_main and MODIFIER in costs:
            costs[max(n for n, it in enumerate(costs) if it == MODIFIER)] = inf
        return replace(name, omitting=tuple(costs))

    def _of_values(self, field: Field) -> Iterator[Name]:
        """By other words for them. The linker finds those that are named as they stand."""
        column, own = field.column, [it for name in called(field.column) for it in terms_of(name)]
        if (
            column.distinct > FEW_VALUES
            or self.sheet.role(field) != "label"
            or flag(field)
            or self.sheet.is_scenario(field)
        ):
            return
        if self.sheet.is_tracker and column.name in (*_TRACKER_TWINS, "name", "tracker"):
            return
        for value in column.values:
            sense = Holds(self.sheet.name, having(field, value))
            if other := other_names_of_countries().get(key(value)) if mentions_concept(column, "country") else None:
                yield Name(sense, terms_of(other), (inf,) * len(terms_of(other)), cost=0.3)
            if value.upper() in ("F", "M") and mentions_concept(column, "gender"):
                yield from implied(sense, "female" if value.upper() == "F" else "male")
            if lexicon().roles.get(key(value)):
                continue
            for terms in (it for it in splits_of(spaced(value)) if 0 < len(it) <= 4):
                is_extra = [
                    n > 0 and ("suffix" in it.kinds or it in own or "linking" in it.kinds) for n, it in enumerate(terms)
                ]
                # Which statuses are still open is worked out from all of them.
                terms = tuple(replace(it, concepts=it.concepts - {"open", "unpaid"}) for it in terms)
                yield Name(
                    sense,
                    terms,
                    tuple(0.3 if it else inf for it in is_extra),
                    cost=0.1 + 0.6 * (column.name == "reporter"),
                )


def vocabulary(table: str, catalog: Catalog, today: date) -> Vocabulary:
    kept = _kept(catalog.profiler, today)
    if table not in kept:
        kept[table] = Vocabulary(Sheet(catalog.tables[table], catalog), today)
    return kept[table]


@lru_cache(maxsize=KEPT_CATALOGS)
def _kept(profiler: Profiler, today: date) -> dict[str, Vocabulary]:
    """A profiler belongs to one asker's catalog, so nobody is given another's names."""
    return {}


def metrics_of(sheet: Sheet) -> dict[str, Thing | Quantity]:
    """Those that the settings declare on it. One that counts its rows is a word for them."""
    reader, found = MeasureReader(sheet.catalog, date.min, lambda test: test), dict[str, Thing | Quantity]()
    for name, metric in ((name, it) for name, it in sheet.catalog.metrics.items() if it.table == sheet.name):
        formula = Declared(name, sheet.name, metric.sql)
        plain = reader.plain(formula) if "current_date" not in metric.sql.lower() else None
        row, where = (plain.of, plain.where) if plain and "count" not in plain.function else (None, ())
        usual: Literal["sum", "avg"] = "sum" if kind_of(formula) in ADDITIVE else "avg"
        found[name] = (
            Thing(sheet.name, name)
            if counts_rows(metric.sql)
            else Quantity(sheet.name, name, row, usual, formula, where)
        )
    return found


def implied_sense(sheet: Sheet, name: str, today: date) -> Sense | None:
    """What a word for the concept would stand for in the table."""
    grams = [Gram(0, 1, concept(name))]
    matches = vocabulary(sheet.name, sheet.catalog, today).names.matches(grams)
    return next((it.sense for it in sorted(matches, key=lambda it: it.cost)), None)


def implied_quantity(sheet: Sheet, name: str, today: date) -> Quantity | None:
    return it if isinstance(it := implied_sense(sheet, name, today), Quantity) else None


def terms_around(field: Field) -> list[Term]:
    """The words of a column's name, and of what stands in brackets after it."""
    column = field.column
    texts = (*called(column), *asides_of(column), column.unit, column.currency)
    return [it for text in texts for terms in splits_of(text) for it in terms]


def _by_unit(quantity: Quantity, field: Field) -> Iterator[Name]:
    """ "How many kilos" asks for a weight, and "a kilo" for the price of one."""
    unit, _, per = unit_of(field).partition("/")
    for text in [f"{word} {per}" for word in lexicon().phrases["for_one"]] if per else [unit]:
        if (
            (terms := terms_of(text))
            and not lexicon().roles.get(key(text), set()) & {"share", "rate"}
            and key(text) != ("元",)
        ):
            yield Name(quantity, terms, (inf,) * len(terms), cost=0.6, is_inferred=False)


def _is_line(term: Term) -> bool:
    return term.means("line") or term.text in ("item", "品项")


def _undated(title: str) -> str:
    return re.sub(r"(?i)\b(?:fy)?\d+\b\s*年?度?|\d+年度?", " ", title)
