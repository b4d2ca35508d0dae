"""Finds, on the data, a join in free SQL that repeats the rows of a table which the query then adds up or averages."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.merge_subqueries import merge_subqueries
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import traverse_scope

from connectors.tables.model import Table

SWAYED = (exp.Sum, exp.Avg, exp.Median, exp.Count, exp.CountIf, exp.Stddev, exp.Quantile)  # by a repeated row
ROW = "row number"


def multiplied(sql: str, tables: Mapping[str, Table], ask: Callable[[str], list[Any] | None]) -> str | None:
    """Says which aggregate is swayed, or gives "" if none is. None if it can't be told.

    `ask` gives a query's first row, or None if it fails."""
    try:
        tree = parse_one(sql, read="duckdb")
        if not any(_joins(it) for it in tree.find_all(exp.Select)) or not tree.find(*SWAYED):
            return ""
        schema: Any = {name: {it.name: "TEXT" for it in table.columns} for name, table in tables.items()}
        tree = merge_subqueries(qualify(tree, dialect="duckdb", schema=schema, validate_qualify_columns=False))
        selects = [scope.expression for scope in traverse_scope(tree) if not scope.is_correlated_subquery]
    except (SqlglotError, RecursionError):
        return None
    for select in (it for it in selects if isinstance(it, exp.Select) and _joins(it)):
        sources = {it.alias_or_name: it for it in (select.args["from_"].this, *(join.this for join in _joins(select)))}
        if not (terms := list(_terms(select, set(sources)))):
            continue
        names = sorted({name for _, used in terms for name in used})
        if (counts := ask(_probe(select, names))) is None:
            return None
        repeats = {name for name, extra in zip(names, counts, strict=True) if extra}
        for aggregate, used in terms:
            if used <= repeats:
                return f"{aggregate.sql('duckdb')} meets rows of {sources[min(used)].name or min(used)} more than once"
    return ""


def _joins(select: Any) -> list[Any]:
    """Those that can repeat a row."""
    joins = select.args.get("joins") or []
    return [it for it in joins if it.kind not in ("SEMI", "ANTI") and isinstance(it.this, exp.Table | exp.Subquery)]


def _terms(select: Any, sources: set[str]) -> Iterator[tuple[Any, set[str]]]:
    """Each thing that is added up, with the tables that it is made from. It is sound if one of them isn't repeated."""
    for aggregate in select.find_all(*SWAYED):
        is_own = aggregate.parent_select is select and not isinstance(aggregate.parent, exp.Window)
        if is_own and not isinstance(aggregate.this, exp.Distinct):
            counts_all = isinstance(aggregate, exp.CountIf) or not aggregate.find(exp.Column)
            for term in [None] if counts_all else _added(aggregate.this):
                used = {it.table for it in term.find_all(exp.Column)} & sources if term else set()
                if used or counts_all:
                    yield aggregate, used or sources


def _added(node: Any) -> list[Any]:
    match node:
        case exp.Add() | exp.Sub() | exp.Coalesce() | exp.Paren() | exp.Cast():
            return [term for part in node.iter_expressions() for term in _added(part)]
        case exp.Case() | exp.If():  # its conditions only choose rows
            results = [*node.args.get("ifs", []), *(node.args.get(it) for it in ("true", "false", "default"))]
            return [term for part in filter(None, results) for term in _added(part)]
    return [node]


def _probe(select: Any, names: list[str]) -> str:
    """Gives, for each of these sources, the most repeats of its rows within one group."""
    probe = select.copy()
    for clause in ("having", "qualify", "order", "limit", "offset", "distinct"):
        probe.set(clause, None)
    for source in (probe.args["from_"].this, *(join.this for join in _joins(probe))):
        if source.alias_or_name in names:
            numbered = exp.select("*", f'row_number() OVER () AS "{ROW}"').from_(source.copy())
            source.replace(numbered.subquery(exp.to_identifier(source.alias_or_name, quoted=True)))
    for n, name in enumerate(names):
        row = exp.column(ROW, name, quoted=True).sql("duckdb")
        probe.select(f"count({row}) - count(DISTINCT {row}) AS repeats_{n}", dialect="duckdb", copy=False)
    outer = exp.select(*(f"max(repeats_{n})" for n in range(len(names)))).from_(probe.subquery())
    ancestors, node = [], select
    while node := node.parent:
        ancestors[:0] = node.ctes if isinstance(node, exp.Query) else []
    outer.set("with_", exp.With(expressions=[it.copy() for it in ancestors], recursive=True) if ancestors else None)
    return str(outer.sql("duckdb"))
