"""Applies the conditions and dates that people have taught."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date

from agent.catalog.catalog import Catalog
from agent.catalog.taught import TaughtRows
from agent.language.tokens import key
from agent.query.formulas import RowReader, parsed
from agent.query.joins import Joinable
from agent.query.plan import Condition, Constant, Query, Test, fields_in
from agent.query.refusals import Absent, Closed, Invalid
from agent.query.values import Speller


def with_defaults(query: Query, rows: list[RowReader]) -> Query:
    """A query that tests one of a default's columns has said what it wants, so that default gives way."""
    if not (rows[0].catalog.taught.rows or rows[0].catalog.taught.dates):
        return query
    sources, applied = [], list[int]()
    for source, reader in zip(query.sources, rows, strict=True):
        for memory, where in list(_conditions(query, reader)):
            source = replace(source, where=(*source.where, *where))
            applied.append(memory)
        dated = reader.catalog.taught.date_of(source.time.table) if source.time else None
        if dated and source.time and source.time.column.name == dated.column and (query.period or query.grains):
            applied.append(dated.memory)
        sources.append(source)
    return replace(query, sources=tuple(sources), defaults=tuple(dict.fromkeys(applied)))


def conditions_of(rows: TaughtRows, catalog: Catalog, today: date) -> tuple[Condition, ...]:
    """Empty if the data no longer allows them."""
    spell = Speller(catalog.glossary, lambda test: [it.value for it in test.operands if isinstance(it, Constant)])
    with suppress(Invalid, Closed, Absent):
        reader = RowReader(catalog, today, spell, Joinable(catalog.tables[rows.table], catalog))
        return tuple(it for text in rows.where for it in reader.conditions(parsed(text)))
    return ()


def governs(table: str, reach: Joinable) -> bool:
    """A default on orders holds for their lines too, but one on staff doesn't hold for the orders that they took."""
    has_lines = key(reach.table.name)[: len(key(table))] == key(table)
    return table == reach.table.name or (has_lines and len(reach.paths.get(table, ())) == 1)


def _conditions(query: Query, rows: RowReader) -> Iterator[tuple[int, tuple[Condition, ...]]]:
    lenient = replace(rows, spell=lambda test: _as_held(test, rows))
    for default in (it for it in rows.catalog.taught.rows if governs(it.table, rows.reach)):
        where = tuple(it for text in default.where for it in lenient.conditions(parsed(text)))
        # Leaving out more rows doesn't ask for those that the default leaves out.
        asked = (it for it in query.conditions if not (it.negated and all(each.negated for each in where)))
        if set(fields_in(*asked)).isdisjoint(fields_in(*where)):
            yield default.memory, where


def _as_held(test: Test, rows: RowReader) -> Test:
    """That no order is cancelled just now is no reason to refuse every question about orders."""
    try:
        return rows.spell(test)
    except Absent:
        return test
