"""All the names in one table, worked out once for each asker's catalog."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, lru_cache

from agent.catalog.catalog import Catalog
from agent.catalog.profiles.profiler import Profiler
from agent.catalog.taught import Taught
from agent.language.thesaurus import concept
from agent.language.tokens import Key
from agent.planners.builtin.reading.vocabulary.amounts import implied_amounts
from agent.planners.builtin.reading.vocabulary.columns import names_of_column
from agent.planners.builtin.reading.vocabulary.names import Gram, Name, Names
from agent.planners.builtin.reading.vocabulary.senses import Holds, Quantity, Sense
from agent.planners.builtin.reading.vocabulary.sheet import Sheet, terms_around
from agent.planners.builtin.reading.vocabulary.states import implied_states
from agent.planners.builtin.reading.vocabulary.taught import taught_names
from agent.planners.builtin.reading.vocabulary.titles import names_of_table
from agent.planners.builtin.reading.vocabulary.values import holds_names, names_of_values, run_together
from agent.query.plan import Field

KEPT_CATALOGS = 8


@dataclass(frozen=True, eq=False)
class Vocabulary:
    sheet: Sheet
    today: date

    @cached_property
    def listed(self) -> list[Name]:
        sheet = self.sheet
        own = [it for field in sheet.fields for it in (*names_of_column(field, sheet), *names_of_values(field, sheet))]
        own += taught_names(sheet, self.today)
        return [*names_of_table(sheet), *own, *implied_amounts(sheet, self.today), *implied_states(sheet, self.today)]

    @cached_property
    def names(self) -> Names:
        return Names(self.listed)

    @cached_property
    def tags(self) -> frozenset[str]:
        """Of every word in the names of the table and its columns."""
        terms = (*self.sheet.terms, *(it for field in self.sheet.fields for it in terms_around(field)))
        return frozenset(tag for it in terms for tag in it.tags)

    @cached_property
    def columns_of_names(self) -> list[Field]:
        return [it for it in self.sheet.fields if holds_names(it, self.sheet)]

    @cached_property
    def unspaced_values(self) -> dict[Key, list[Holds]]:
        return run_together(self.sheet, self.columns_of_names)

    def sense_of(self, name: str) -> Sense | None:
        """What a word for the concept would stand for."""
        matches = self.names.matches([Gram(0, 1, concept(name))])
        return next((it.sense for it in sorted(matches, key=lambda it: it.cost)), None)

    def quantity_of(self, name: str) -> Quantity | None:
        return it if isinstance(it := self.sense_of(name), Quantity) else None


def vocabulary(table: str, catalog: Catalog, today: date) -> Vocabulary:
    """Askers who share a catalog have been taught different things, so those are in the key."""
    kept, taught = _kept(catalog.profiler, today), catalog.taught.words_for(table)
    if (table, taught) not in kept:
        kept[table, taught] = Vocabulary(Sheet(catalog.tables[table], replace(catalog, taught=taught)), today)
    return kept[table, taught]


@lru_cache(maxsize=KEPT_CATALOGS)
def _kept(profiler: Profiler, today: date) -> dict[tuple[str, Taught], Vocabulary]:
    """A profiler belongs to one asker's catalog, so nobody is given another's names."""
    return {}
