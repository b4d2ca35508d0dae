"""Finds, on the data, a join in free SQL that repeats the rows of a table which the query then adds up or averages.

The rows of each table are numbered, and the query is run again to see whether a number comes twice in one group."""

import logging
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope

from connectors.tables.model import Table

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # what it can't follow is no news for a terminal
TOTALS = (exp.Sum, exp.Count, exp.CountIf)
AVERAGES = (exp.Avg, exp.Median, exp.Quantile, exp.PercentileCont, exp.Stddev, exp.StddevPop, exp.StddevSamp)
Node = Any
# What a term is made from: for each table, the column that numbers its rows. It is sound if any of them never repeats.
Term = dict[Node, str]


def multiplied(sql: str, tables: Mapping[str, Table], ask: Callable[[str], list[Any] | None]) -> str | None:
    """Says which aggregate is swayed, or gives "" if none is. None if it can't be told.

    `ask` gives a query's first row, or None if it fails."""
    try:
        tree = parse_one(sql, read="duckdb")
        if not tree.find(exp.Join) or not tree.find(*TOTALS, *AVERAGES):
            return ""
        schema: Any = {name: {it.name: "TEXT" for it in table.columns} for name, table in tables.items()}
        scopes = traverse_scope(qualify(tree, dialect="duckdb", schema=schema, validate_qualify_columns=False))
        numbering = _Numbering(scopes)
        faults = [_fault(it, numbering, ask) for it in scopes if numbering.is_joined(it)]
    except (SqlglotError, RecursionError, LookupError):
        return None
    return next(filter(None, faults), None if None in faults else "")


def _fault(scope: Scope, numbering: "_Numbering", ask: Callable[[str], list[Any] | None]) -> str | None:
    checks = [(it, term) for it in _aggregates(scope.expression) for term in numbering.terms_of(scope, it) if term]
    if not checks:
        return ""
    tests = [exp.and_(*(_repeats(row, aggregate) for row in term)) for aggregate, term in checks]
    if (found := ask(_probe(scope.expression, tests))) is None:
        return None
    for (aggregate, term), is_swayed in zip(checks, found, strict=True):
        if is_swayed:
            said = aggregate.sql("duckdb").replace('"', "")
            return f"{said} meets rows of {' and '.join(dict.fromkeys(term.values()))} more than once"
    return ""


class _Numbering:
    """Changes the query so that row numbers reach the select that aggregates, through any that only pass rows on."""

    def __init__(self, scopes: list[Scope]) -> None:
        self._sources = {id(it): _sources(it.expression) for it in scopes}  # as they were written
        self._numbered: dict[int, str] = {}
        self._count = 0

    def is_joined(self, scope: Scope) -> bool:
        joins = [it for it in scope.expression.find_all(exp.Join) if it.parent_select is scope.expression]
        below = (_passed_on(scope, name) for name in self._sources[id(scope)])
        return any(it.kind not in ("SEMI", "ANTI") for it in joins) or any(map(self.is_joined, filter(None, below)))

    def terms_of(self, scope: Scope, aggregate: Node) -> list[Term]:
        if isinstance(aggregate, exp.CountIf):
            return [self._whole(scope)]
        terms = self._terms(scope, aggregate.this) if aggregate.this else []
        if not any(terms):  # count(*), or a sum of ones
            return [self._whole(scope)]
        return terms if isinstance(aggregate, exp.Sum) else [_merged(terms)]

    def _terms(self, scope: Scope, node: Node) -> list[Term]:
        """Each thing that is added up."""
        match node:
            case exp.Column() if inner := _passed_on(scope, node.table):
                formula = {it.alias_or_name: it.unalias() for it in inner.expression.selects}[node.name]
                return [self._lifted(it, inner, node.table) for it in self._terms(inner, formula)]
            case exp.Column():
                return [self._origin(scope, node.table)]
            case exp.Subquery() | exp.Select() | exp.Window() | exp.Predicate():  # a condition only chooses rows
                return []
            case exp.Case() | exp.If():
                parts = [*node.args.get("ifs", []), *(node.args.get(it) for it in ("true", "false", "default"))]
            case _:
                parts = list(node.iter_expressions())
        each = [terms for part in filter(None, parts) if any(terms := self._terms(scope, part))]
        terms = [term for it in each for term in it]
        return terms if len(each) < 2 or isinstance(node, exp.Add | exp.Sub | exp.Case) else [_merged(terms)]

    def _whole(self, scope: Scope) -> Term:
        """A count of joined rows is a count of one table's, unless they all repeat. A self-join counts pairs."""
        terms = []
        for name in self._sources[id(scope)]:
            inner = _passed_on(scope, name)
            terms.append(self._lifted(self._whole(inner), inner, name) if inner else self._origin(scope, name))
        whole = _merged(terms)
        return whole if all(terms) and len(set(whole.values())) == len(whole) else {}

    def _origin(self, scope: Scope, name: str) -> Term:
        source = self._sources[id(scope)][name]
        if not isinstance(source, exp.Table | exp.Subquery):  # such as unnest, whose rows are made afresh
            return {}
        if id(source) not in self._numbered:
            number = self._numbered[id(source)] = self._fresh()
            numbered = exp.select("*", f'row_number() OVER () AS "{number}"').from_(source.copy())
            source.replace(numbered.subquery(exp.to_identifier(name, quoted=True)))
        return {exp.column(self._numbered[id(source)], name, quoted=True): source.name or name}

    def _lifted(self, term: Term, inner: Scope, name: str) -> Term:
        lifted: Term = {}
        for row, table in term.items():
            inner.expression.append("expressions", row.as_(number := self._fresh(), quoted=True))
            lifted[exp.column(number, name, quoted=True)] = table
        return lifted

    def _fresh(self) -> str:
        self._count += 1
        return f"row {self._count}"


def _sources(select: Node) -> dict[str, Node]:
    joins = [it for it in select.args.get("joins") or [] if it.kind not in ("SEMI", "ANTI")]
    return {it.this.alias_or_name: it.this for it in filter(None, [select.args.get("from_"), *joins])}


def _passed_on(scope: Scope, name: str) -> Any:
    """The scope of a subquery or CTE whose rows are those that it reads."""
    inner = scope.sources.get(name)
    if not isinstance(inner, Scope) or not isinstance(select := inner.expression, exp.Select):
        return None
    is_aggregated = any(_is_grouping(it, select) for it in select.find_all(exp.AggFunc))
    return None if is_aggregated or select.args.get("group") or select.args.get("distinct") else inner


def _is_grouping(aggregate: Node, select: Node) -> bool:
    call = aggregate.parent if isinstance(aggregate.parent, exp.Filter | exp.IgnoreNulls) else aggregate
    return aggregate.parent_select is select and not (isinstance(call.parent, exp.Window) and call.arg_key == "this")


def _aggregates(select: Node) -> Iterator[Node]:
    for it in list(select.find_all(*TOTALS, *AVERAGES)):
        if _is_grouping(it, select) and not isinstance(it.this, exp.Distinct):
            yield it


def _merged(terms: list[Term]) -> Term:
    return {row: table for term in terms for row, table in term.items()}


def _repeats(row: Node, aggregate: Node) -> Node:
    """Whether a row that the aggregate takes in comes twice in the group."""
    taken = [aggregate.parent.expression.this] if isinstance(aggregate.parent, exp.Filter) else []
    if isinstance(aggregate, exp.Sum | exp.CountIf):
        taken.append(exp.cast(aggregate.this, "double").neq(0))
    elif aggregate.this and not aggregate.this.is_star:
        taken.append(exp.not_(exp.paren(aggregate.this).is_(exp.null())))
    where = f" FILTER (WHERE {exp.and_(*taken).sql('duckdb')})" if taken else ""
    rows, different = f"count({row.sql('duckdb')}){where}", f"count(DISTINCT {row.sql('duckdb')}){where}"
    # The average of one row is the same however often it comes.
    return exp.Var(this=f"{rows} > {different}" + (f" AND {different} > 1" if isinstance(aggregate, AVERAGES) else ""))


def _probe(select: Node, tests: list[Node]) -> str:
    """Gives, for each test, whether any group meets it."""
    probe = select.copy()
    for clause in ("having", "qualify", "order", "limit", "offset", "distinct"):
        probe.set(clause, None)
    probe.select(*(exp.paren(it).as_(f"swayed_{n}") for n, it in enumerate(tests)), copy=False)
    outer = exp.select(*(f"bool_or(swayed_{n})" for n in range(len(tests)))).from_(probe.subquery())
    node = select
    while node.parent:  # the CTEs that it can see, level by level
        node, child = node.parent, node
        ctes = node.expressions[: child.index] if isinstance(node, exp.With) else []
        ctes = node.ctes if isinstance(node, exp.Query) and not isinstance(child, exp.With) else ctes
        if ctes:
            is_recursive = any(it.parent and it.parent.args.get("recursive") for it in ctes)
            outer = exp.select("*").from_(outer.subquery())
            outer.set("with_", exp.With(expressions=[it.copy() for it in ctes], recursive=is_recursive))
    return str(outer.sql("duckdb"))
