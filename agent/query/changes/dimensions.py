"""The columns that a change may be split by. They come from the asker's catalog, so none of them is closed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent.catalog.catalog import Catalog, names_in
from agent.catalog.profiles.naming import is_called
from agent.query.joins import Joinable
from agent.query.plan import Declared, Field, Query, Source, fields_in, walk
from connectors.tables.model import Column, Table
from connectors.tables.stored.restriction import is_filtered

MAX_DIMENSIONS = 24
MAX_SEGMENTS = 2_000  # of one dimension
UNIQUE = 0.9  # a column with this many values for each row names the rows


def dimensions_of(query: Query, catalog: Catalog) -> list[Field]:
    """The table's own first, and then those of the nearest tables that its rows point to."""
    reach, formula = Joinable(catalog.tables[query.sources[0].table], catalog), query.measures[0].formula
    # That late parcels account for a rise in the rate of late parcels says nothing.
    measured = {it.column.name for it in fields_in(formula)}
    measured |= {name for it in walk(formula) if isinstance(it, Declared) for name in names_in(it.sql)}
    # Rows that point to a withheld row would pass for rows with no value.
    tables = [catalog.tables[name] for name, ways in reach.paths.items() if len(ways) == 1]
    tables = [it for it in tables if it is reach.table or not is_filtered(it)]
    pointers = {it for table in tables for join in reach.paths[table.name][0] for it in join.many}
    found = (Field(it.name, column) for it in tables for column in _columns(it, reach))
    kept = [it for it in found if it.column.name not in measured and not (it in pointers and _is_id(it, catalog))]
    return kept[:MAX_DIMENSIONS]


def split_by(source: Source, dimensions: Sequence[Field], catalog: Catalog) -> Source:
    """The same rows, handled in the same way, with what it takes to read these columns too."""
    reach = Joinable(catalog.tables[source.table], catalog)
    joins = tuple(dict.fromkeys([*source.joins, *reach.joins_to({it.table for it in dimensions})]))
    used = [*dimensions, *(it for join in joins for it in join.many)]
    names = {*source.columns, *(it.column.name for it in used if it.table == source.table)}
    things = [it for it in catalog.profile(reach.table).things if it in source.things or names & set(it.carried)]
    names |= {name for it in things for name in it.key}
    columns = tuple(it.name for it in reach.table.columns if it.name in names)
    return replace(source, groups=tuple(dimensions), joins=joins, things=tuple(things), columns=columns)


def _columns(table: Table, reach: Joinable) -> Iterator[Column]:
    roles = reach.catalog.profile(table).roles
    # A status follows from a row's age: the later period always has more that are still open.
    usable = [
        it
        for it in table.columns
        if 1 < it.distinct + bool(it.blanks) <= MAX_SEGMENTS and not is_called(it, "progress", "particulars")
    ]
    labels, ids = ([it for it in usable if roles[it.name] == role] for role in ("label", "id"))
    shared = [it for it in labels if it.distinct < table.rows]
    if table is reach.table:
        yield from (*shared, *(it for it in ids if not table.is_key(it)))
    else:  # one name for each of its rows is enough
        yield from [it for it in (*labels, *ids) if it.distinct >= UNIQUE * table.rows][:1]
        yield from (it for it in shared if it.distinct < UNIQUE * table.rows)


def _is_id(field: Field, catalog: Catalog) -> bool:
    return catalog.profile(catalog.tables[field.table]).roles[field.column.name] == "id"
