"""What a memory speaks of, and so who may see it and whether it still fits the data."""

from collections.abc import Iterator
from typing import Literal

from agent.catalog.catalog import WORK_ITEMS, Catalog, names_in
from agent.catalog.sources import Sources
from agent.catalog.withheld import Withheld
from agent.query.plan import Constant, Declared, Field, Query, fields_in, walk
from audit.state.memories import Memory, Mention
from connectors.tables.model import Table
from connectors.tables.stored.restriction import is_filtered

Standing = Literal["usable", "hidden", "stale"]


def mentions_in(table: Table, column: str = "", value: str = "") -> Iterator[Mention]:
    """The work items are pooled from every tracker."""
    sources = table.source.split(", ") if table.name == WORK_ITEMS else [table.source]
    return (Mention(it, table.name, column, value) for it in sources)


def mentions_of(query: Query, catalog: Catalog) -> tuple[Mention, ...]:
    def of(table: str, column: str = "", value: str = "") -> Iterator[Mention]:
        return mentions_in(catalog.tables[table], column, value)

    formulas = [it.formula for it in query.measures]
    found = [it for source in query.sources for it in of(source.table)]
    for field in fields_in(*formulas, *(it for source in query.sources for it in (*source.groups, *source.where))):
        found += of(field.table, field.column.name)
    for metric in (it for it in walk(*formulas) if isinstance(it, Declared)):
        columns = (it.name for it in catalog.tables[metric.table].columns if it.name in names_in(metric.sql))
        found += (it for column in columns for it in of(metric.table, column))
    for test in query.conditions:
        if isinstance(subject := test.subject, Field) and test.operator == "in":
            texts = (it.value for it in test.operands if isinstance(it, Constant) and isinstance(it.value, str))
            found += (it for text in texts for it in of(subject.table, subject.column.name, text))
    return tuple(dict.fromkeys(found))


def standing(memory: Memory, sources: Sources, catalog: Catalog) -> Standing:
    """A hidden one must be treated as if it had never been taught."""
    found = {_standing(it, sources, catalog) for it in memory.mentions}
    found |= {_of_metric(it, catalog) for it in memory.body.get("metrics", ())}
    return "hidden" if "hidden" in found else "stale" if "stale" in found else "usable"


def lost(memory: Memory, sources: Sources, catalog: Catalog) -> list[str]:
    """The names that a stale memory needs and the data no longer has."""
    gone = [it for it in memory.mentions if _standing(it, sources, catalog) == "stale"]
    names = [f"{it.table}.{it.column}" if it.table in catalog.tables else it.table or it.value for it in gone]
    names += [it for it in memory.body.get("metrics", ()) if _of_metric(it, catalog) == "stale"]
    return list(dict.fromkeys(names))


def _standing(it: Mention, sources: Sources, catalog: Catalog) -> Standing:
    if not (source := sources.listed.get(it.source)) or not source.readable:
        return "hidden"
    absent: Standing = "hidden" if source.decides_access else "stale"
    if not it.table:
        return "usable" if not it.value or it.value in catalog.projects else absent
    table = catalog.tables.get(it.table)
    if not table or (table.source != it.source and it.table != WORK_ITEMS):
        is_ruled = any(isinstance(gap, Withheld) and gap.source == it.source for gap in catalog.gaps)
        return "hidden" if is_ruled or it.table in catalog.closed else absent
    if not it.column:
        return "usable"
    if not (column := table.column(it.column)):
        return "hidden" if catalog.denials([it.column], [table]) else absent
    sees_only_some = is_filtered(table) or source.decides_access
    return "hidden" if it.value and sees_only_some and it.value not in column.values else "usable"


def _of_metric(name: str, catalog: Catalog) -> Standing:
    if catalog.out_of_reach.get(name):
        return "hidden"
    return "usable" if name in catalog.metrics and name not in catalog.out_of_reach else "stale"
