"""Narrows a scan to the metrics, tables, columns and values that were named."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent.catalog.catalog import Catalog
from agent.catalog.profiles.likely_metrics import measure_of
from agent.query.joins import Joinable
from agent.query.plan import Field
from agent.results import Missing, Result
from agent.run import Run
from agent.tools.metric import Failed, QueryMetric
from agent.tools.scan.subjects import Choice, Subject, choose, main_tables
from agent.tools.tables import no_tables
from connectors.outcomes import Kind
from connectors.tables.model import Table
from connectors.text import fold


def focus_on(names: Sequence[str], run: Run) -> Choice:
    """Raises `Failed` for a name that is closed or unknown."""
    catalog, metrics, values = run.catalog, dict[str, list[str]](), list[str]()
    for name in names:
        if name not in catalog.metrics and (table := catalog.table_named(name)):
            metrics.setdefault(table.name, [])
        elif found := _metric(name, run):
            metrics.setdefault(found[0], []).append(found[1])
        else:
            values.append(name)
    tables = [catalog.tables[name] for name in metrics] or main_tables(catalog, run.today)
    for value in values:
        if not any(_holders(value, table, catalog) for table in tables):
            raise Failed(_not_held(value, tables, run))
    holding = [table for table in tables if all(_holders(it, table, catalog) for it in values)]
    if values and (not holding or (metrics and holding != tables)):
        raise Failed(Result.invalid(f"Not every table that was named holds {' and '.join(values)}."))
    choice = choose(holding, catalog, metrics)
    return replace(choice, subjects=[_limited(it, values, catalog) for it in choice.subjects])


def _metric(name: str, run: Run) -> tuple[str, str] | None:
    """Its table, and the measure as a typed query takes it."""
    catalog = run.catalog
    if declared := catalog.metric_named(name):
        if declared in catalog.out_of_reach:
            raise Failed(QueryMetric.model_validate({"metric": declared}).run(run))  # which says why
        return catalog.metrics[declared].table, declared
    qualifier, _, own = name.rpartition(".")
    for table in [catalog.table_named(qualifier)] if qualifier else main_tables(catalog, run.today):
        if table and (column := catalog.column_named(table, own)) and column.is_number:
            return table.name, measure_of(column, table, catalog.profile(table)).formula
    return None


def _limited(subject: Subject, values: Sequence[str], catalog: Catalog) -> Subject:
    filters: dict[str, list[str]] = {}
    for value in values:
        it = _holders(value, subject.table, catalog)[0]
        filters.setdefault(f"{it.table}.{it.column.name}", []).append(value)
    return replace(subject, filters=filters)


def _holders(value: str, table: Table, catalog: Catalog) -> list[Field]:
    """The table's own columns first."""
    names = {fold(it) for it in catalog.glossary.names_for(value)}
    return [it for it in _fields(table, catalog) if not names.isdisjoint(map(fold, it.column.values))]


def _fields(table: Table, catalog: Catalog) -> Iterator[Field]:
    for name, ways in Joinable(table, catalog).paths.items():
        yield from (Field(name, it) for it in catalog.tables[name].columns if len(ways) == 1)


def _not_held(value: str, tables: Sequence[Table], run: Run) -> Result:
    result = no_tables(run, value)
    if not result.missing:
        return result
    within = run.say("scan_name")
    return Result.not_found(Missing(Kind.TABLES, "value", value, result.missing.sources, within, (), run.catalog.gaps))
