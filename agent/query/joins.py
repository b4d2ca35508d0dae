"""Which tables a table's rows lead to. A join is followed only towards a key whose values never repeat."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from agent.catalog.catalog import Catalog
from agent.catalog.profiles.profile import Relation
from agent.query.kinds import column_style
from agent.query.plan import Field, Join
from agent.query.refusals import Closed, Invalid
from connectors.tables.model import Table

Path = tuple[Join, ...]


class Joinable:
    """The columns that belong to each row of one table: its own, and those of the rows that it points to."""

    def __init__(self, table: Table, catalog: Catalog, beside: frozenset[str] = frozenset()) -> None:
        self.table, self.catalog = table, catalog
        self._beside = beside  # the query's other tables, whose columns stand for their counterparts here

    @cached_property
    def paths(self) -> dict[str, list[Path]]:
        """To each table, the shortest ways, and declared ones before any. There are several where two columns point
        to one table."""
        found: dict[str, list[Path]] = {self.table.name: [()]}
        while onward := [it for name in found for it in self._joins_from(name) if it.relation.other not in found]:
            declared = [it for it in onward if _is_declared((*found[it.relation.table][0], it))]
            for join in declared or onward:
                ways = [(*path, join) for path in found[join.relation.table][:2]]
                found.setdefault(join.relation.other, []).extend(ways)
        return found

    def find(self, name: str, qualifier: str = "") -> Field | None:
        named = self.catalog.table_named(qualifier) if qualifier else None
        if named is self.table or (not named and self._field(self.table, name)):
            return self._field(self.table, name)
        if named and named.name in self.paths:
            is_beside = named.name in self._beside
            return (self._counterpart(name, [named.name]) if is_beside else None) or self._field(named, name)
        if named:
            return self._counterpart(name, [named.name]) or self._namesake(name, named)
        fits = [field for it in self.paths if (field := self._field(self.catalog.tables[it], name))]
        fits = [it for it in fits if _is_declared(self.paths[it.table][0])] or fits
        if len(fits) > 1:
            raise Invalid(f"Say which {name}: {', '.join(f'{it.table}.{it.column.name}' for it in fits)}.")
        return fits[0] if fits else self._counterpart(name, self._beside)

    def field(self, name: str, qualifier: str = "") -> Field:
        if found := self.find(name, qualifier):
            return found
        tables, named = [self.catalog.tables[it] for it in self.paths], self.catalog.table_named(qualifier)
        if denials := self.catalog.denials([name, qualifier], tables):
            raise Closed(denials)
        if named and named.name not in self.paths:
            repeats = (it for it in self.catalog.profiler.declared if it.table in self.paths and it.other == named.name)
            why = next((f": values of {named.name}.{'+'.join(it.key)} repeat" for it in repeats), "")
            raise Invalid(
                f"No known join leads from a row of {self.table.name} to one row of {named.name}{why}. "
                "Join them with query_tables. If only one measure is meant to be limited, give it filter (where ...)."
            )
        table = named or self.table
        raise Invalid(
            f"{table.name} has no column {name!r}. Its columns: {', '.join(it.name for it in table.columns[:60])}."
        )

    def joins_to(self, tables: set[str]) -> Path:
        tables = tables - {self.table.name}
        for name in tables:
            if len(self.paths[name]) > 1:
                raise Invalid(f"Several joins lead from {self.table.name} to {name}. Use query_tables to say which.")
        return tuple(dict.fromkeys(join for name in sorted(tables) for join in self.paths[name][0]))

    def _joins_from(self, name: str) -> Iterator[Join]:
        """A budget and its actuals that are measured together meet on their groups, so that neither loses rows."""
        for it in self.catalog.profiler.relations(self.catalog.tables[name]):
            if it.is_declared or it.other not in self._beside or not (len(it.key) > 1 or it.is_one_to_one):
                yield self._join(it)

    def _join(self, it: Relation) -> Join:
        ours, theirs = self.catalog.tables[it.table], self.catalog.tables[it.other]
        many = tuple(field for name in it.columns if (field := self._field(ours, name)))
        return Join(many, tuple(field for name in it.key if (field := self._field(theirs, name))), it)

    def _counterpart(self, name: str, tables: Iterable[str]) -> Field | None:
        """The one column here that a join ties to that column of another table."""
        profiler, tied = self.catalog.profiler, set()
        for other in (self.catalog.tables[it] for it in tables):
            theirs = self._field(other, name)
            for join in map(
                self._join, {*profiler.declared, *profiler.relations(self.table), *profiler.relations(other)}
            ):
                pairs = [*zip(join.many, join.one, strict=True), *zip(join.one, join.many, strict=True)]
                tied |= {ours for ours, it in pairs if it == theirs and ours.table == self.table.name}
        return tied.pop() if len(tied) == 1 else None

    def _namesake(self, name: str, other: Table) -> Field | None:
        """A budget's department is its actuals' too. Its amount is not, nor is an order's status its customer's."""
        if other.name not in self._beside or self.table.name in Joinable(other, self.catalog, self._beside).paths:
            return None
        found = self.find(name)
        is_amount = found and found.column.is_number and not column_style(found.column).is_code
        return None if is_amount else found

    def _field(self, table: Table, name: str) -> Field | None:
        column = self.catalog.column_named(table, name)
        return Field(table.name, column) if column else None


def _is_declared(path: Path) -> bool:
    return all(it.relation.is_declared for it in path)
