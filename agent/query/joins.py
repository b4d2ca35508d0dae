"""Which tables a table's rows lead to. A join is followed only towards a column whose values never repeat."""

from collections.abc import Iterable
from functools import cached_property

from agent.catalog.catalog import Catalog
from agent.query.kinds import column_style
from agent.query.plan import Field, Join
from agent.query.refusals import Closed, Invalid
from connectors.tables.model import Table
from connectors.text import identifier


class Reach:
    """The columns that belong to each row of one table: its own, and those of the rows that it points to."""

    def __init__(self, table: Table, catalog: Catalog, beside: frozenset[str] = frozenset()) -> None:
        self.table, self.catalog = table, catalog
        self._beside = beside  # the query's other tables, whose columns stand for their counterparts here

    @cached_property
    def paths(self) -> dict[str, list[tuple[Join, ...]]]:
        """To each table, the shortest ways. There are several where two columns point to one table."""
        found: dict[str, list[tuple[Join, ...]]] = {self.table.name: [()]}
        joins = [Join(many, one) for many, one in self._links if self._is_key(one)]
        while onward := [it for it in joins if it.many.table in found and it.one.table not in found]:
            for join in onward:
                found.setdefault(join.one.table, []).extend((*path, join) for path in found[join.many.table][:2])
        return found

    def find(self, name: str, qualifier: str = "") -> Field | None:
        named = self.catalog.table_named(qualifier) if qualifier else None
        if named and named.name in self.paths:
            return self._field(named, name)
        if named:
            return self._counterpart(name, [named.name]) or self._namesake(name, named)
        if own := self._field(self.table, name):
            return own
        fits = [field for it in self.paths if (field := self._field(self.catalog.tables[it], name))]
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
            repeats = (one for many, one in self._links if many.table in self.paths and one.table == named.name)
            why = next((f": values of {named.name}.{it.column.name} repeat" for it in repeats), "")
            raise Invalid(
                f"No declared join leads from a row of {self.table.name} to one row of {named.name}{why}. "
                "Join them with query_tables. If only one measure is meant to be limited, give it filter (where ...)."
            )
        table = named or self.table
        raise Invalid(
            f"{table.name} has no column {name!r}. Its columns: {', '.join(it.name for it in table.columns[:60])}."
        )

    def joins_to(self, tables: set[str]) -> tuple[Join, ...]:
        for name in tables:
            if len(self.paths[name]) > 1:
                raise Invalid(f"Several joins lead from {self.table.name} to {name}. Use query_tables to say which.")
        return tuple(dict.fromkeys(join for name in sorted(tables) for join in self.paths[name][0]))

    @cached_property
    def _links(self) -> list[tuple[Field, Field]]:
        """Each declared join, both ways round: the data says which end is the one."""
        links: list[tuple[Field, Field]] = []
        for name, about in self.catalog.table_settings.items():
            for column, target in about.joins.items():
                other, _, key = target.partition(".")
                ours = self._field(self.catalog.tables[name], column)
                theirs = self._field(self.catalog.tables[identifier(other)], key)
                links += [(ours, theirs), (theirs, ours)] if ours and theirs else []
        return list(dict.fromkeys(links))

    def _counterpart(self, name: str, tables: Iterable[str]) -> Field | None:
        """The one column here that a declared join ties to that column of another table."""
        theirs = [self._field(self.catalog.tables[it], name) for it in tables]
        tied = {ours for ours, other in self._links if other in theirs and ours.table == self.table.name}
        return tied.pop() if len(tied) == 1 else None

    def _namesake(self, name: str, other: Table) -> Field | None:
        """A budget's department is its actuals' too. Its amount is not, nor is an order's status its customer's."""
        if other.name not in self._beside or self.table.name in Reach(other, self.catalog).paths:
            return None
        found = self.find(name)
        is_amount = found and found.column.is_number and not column_style(found.column).is_code
        return None if is_amount else found

    def _field(self, table: Table, name: str) -> Field | None:
        column = self.catalog.column_named(table, name)
        return Field(table.name, column) if column else None

    def _is_key(self, field: Field) -> bool:
        return field.column.distinct + field.column.blanks == self.catalog.tables[field.table].rows
