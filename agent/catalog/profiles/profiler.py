"""Profiles an asker's tables, each when it is first needed."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from agent.catalog.profiles import signs, staff, things
from agent.catalog.profiles.profile import Marked, Profile, Relation
from agent.catalog.profiles.relations import relations_from
from agent.catalog.profiles.roles import has_readings, is_level, main_date, period_label, role_of
from agent.catalog.profiles.targets import Target, Targets
from config.settings import Role, TableSettings
from connectors.outcomes import SourceError
from connectors.tables.model import Column, Table
from connectors.tables.stored.derived import Derived, DerivedCache, Overlap, wide_form
from connectors.text import Glossary, identifier


class Profiler:
    """Settings that name a table or a column which the asker can't see are passed over."""

    def __init__(
        self,
        tables: Mapping[str, Table],
        settings: Mapping[str, TableSettings],
        glossary: Glossary,
        cache: DerivedCache,
    ) -> None:
        self._tables, self._settings, self._glossary, self._cache = tables, settings, glossary, cache
        self._profiles: dict[str, Profile] = {}
        self._relations: dict[str, tuple[Relation, ...]] = {}

    def profile(self, table: Table) -> Profile:
        if table.name not in self._profiles:
            self._profiles[table.name] = self._profile(table)
        return self._profiles[table.name]

    def index_keys(self) -> Targets:
        """Profiles every table that has a key. It is otherwise done when the first relation is looked for."""
        return self._targets

    def relations(self, table: Table) -> tuple[Relation, ...]:
        """Those that lead from its rows to one row of another table."""
        if table.name not in self._relations:
            declared = [it for it in self.declared if it.table == table.name and self._leads_to_one(it)]
            linked = {it.other for it in self.declared if it.table == table.name}
            settled = {identifier(it) for names in self._about(table).joins for it in names.split("+")}

            def near(column: Column) -> Iterator[Target]:
                found = (it for it in self._targets.near(column, table) if it.table.name not in linked)
                return (it for it in found if self._origin(it.table) != self._origin(table))

            inferred = relations_from(table, self.profile(table), near, self._overlap)
            self._relations[table.name] = (*declared, *(it for it in inferred if settled.isdisjoint(it.columns)))
        return self._relations[table.name]

    @cached_property
    def declared(self) -> list[Relation]:
        """Each declared join, both ways round: the data says which end is the one."""
        found = []
        for table in self._tables.values():
            for names, target in self._about(table).joins.items():
                name, _, key = (target or "").partition(".")
                if other := self._tables.get(identifier(name)):
                    ours, theirs = self._columns(table, names), self._columns(other, key)
                    if ours and len(ours) == len(theirs):
                        is_single = self._is_unique(table, ours) and self._is_unique(other, theirs)
                        found.append(Relation(table.name, ours, other.name, theirs, True, is_single))
                        found.append(Relation(other.name, theirs, table.name, ours, True, is_single))
        return list(dict.fromkeys(found))

    def _profile(self, table: Table) -> Profile:
        about = self._about(table)
        time = self._column(table, about.time) if about.time else main_date(table)
        roles: dict[str, Role] = {it.name: role_of(it, table) for it in table.columns}
        period = None if time else period_label(table)
        when = time or period
        amounts = [it for it in table.columns if roles[it.name] == "amount"]
        roles |= {it.name: "level" for it in amounts if is_level(it, table, when, roles)}
        roles |= {it.name: role for name, role in about.roles.items() if (it := self._column(table, name))}
        readings = has_readings(table, when, roles)
        key = self._columns(table, "+".join(about.key)) or things.key_of(table, roles)
        if about.things is None:
            spanning = things.things_in(table, roles, when, readings)
        else:
            named = {"+".join(self._columns(table, it)): [*map(identifier, own)] for it, own in about.things.items()}
            spanning = things.declared_things(table, named, roles, key)
        if about.current is None:
            former = staff.former_rows(table, roles, has_readings=readings)
        else:
            former = next((staff.not_among(*it) for it in self._named(table, about.current)), None)
        if about.negative is None:
            negative = signs.negative_rows(table)
        else:
            negative = next((Marked(it, tuple(values)) for it, values in self._named(table, about.negative)), None)
        signed = signs.unsigned_amounts(table, roles, negative) if negative else ()
        leaving = staff.about_leaving(table, former)
        return Profile(
            roles,
            key,
            spanning,
            time,
            bool(about.time),
            period,
            readings,
            former,
            leaving,
            negative if signed else None,
            signed,
        )

    def _about(self, table: Table) -> TableSettings:
        """A whole with no settings of its own has those of its first part."""
        parts = table.parts if isinstance(table, Derived) and not table.is_long else ()
        return next((self._settings[it.name] for it in (table, *parts) if it.name in self._settings), _UNDECLARED)

    @cached_property
    def _targets(self) -> Targets:
        return Targets((it for it in self._tables.values() if not it.successor), self.profile)

    def _origin(self, table: Table) -> str:
        """The same for a whole and its parts, and for a long form and its wide one."""
        return self._origin(self._tables[name]) if (name := wide_form(table) or table.successor) else table.name

    def _leads_to_one(self, relation: Relation) -> bool:
        return self._is_unique(self._tables[relation.other], relation.key)

    def _is_unique(self, table: Table, names: tuple[str, ...]) -> bool:
        if any(table.is_key(it) for it in table.columns if it.name in names):
            return True
        return len(names) > 1 and self._overlap(table, names, table, names).values == table.rows

    def _overlap(self, many: Table, pointing: Sequence[str], one: Table, key: Sequence[str]) -> Overlap:
        try:
            return self._cache.overlap(many, pointing, one, key)
        except SourceError:  # then the join is unknown, and a query that needs it says so
            return Overlap(0, 0, many.rows)

    def _named(self, table: Table, values: Mapping[str, list[str]]) -> Iterator[tuple[Column, list[str]]]:
        return ((column, listed) for name, listed in values.items() if (column := self._column(table, name)))

    def _columns(self, table: Table, names: str) -> tuple[str, ...]:
        """Of names joined by `+`. Empty unless all are there."""
        found = [self._column(table, it) for it in names.split("+")]
        return tuple(it.name for it in found if it) if all(found) else ()

    def _column(self, table: Table, name: str) -> Column | None:
        return next(filter(None, (table.column(identifier(it)) for it in self._glossary.names_for(name))), None)


_UNDECLARED = TableSettings()
