"""Reads the formulas and conditions in a call's arguments, which are written as in SQL, into the plan's types."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import lru_cache
from typing import Any

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from agent.catalog.catalog import Catalog
from agent.query.joins import Reach
from agent.query.plan import Aggregate, Arithmetic, Condition, Constant, DatePart, Declared, Either, Field, Test, Value
from agent.query.refusals import Absent, Closed, Invalid
from connectors.tables.model import Table
from connectors.text import near_matches

OPERATORS: dict[type, str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}
BOUNDS: dict[type, Any] = {exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
FUNCTIONS: dict[type, str] = {exp.Sum: "sum", exp.Avg: "avg", exp.Median: "median", exp.Min: "min", exp.Max: "max"}
DATE_PARTS: dict[type, str] = {exp.Year: "year", exp.Quarter: "quarter", exp.Month: "month", exp.Day: "day"}
DATE_PARTS |= {exp.Hour: "hour", exp.DayOfWeek: "weekday", exp.Dayname: "weekday"}
KEYWORDS = "and or not in is null like ilike between as filter where distinct true false current_date".split()
_WORD = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|(?<![\w.])\d*\.?\d+(?![\w.])|(\w+)(?!\w|\s*\(| ')""")
MAX_DEPTH = 40


@lru_cache(maxsize=1_024)
def parsed(text: str) -> Any:
    """Names are quoted first, since a column may be called `order` or `2024_total`. Nobody may change the tree."""
    quoted = _WORD.sub(lambda it: f'"{it[1]}"' if it[1] and it[1].lower() not in KEYWORDS else it[0], text)
    try:
        tree = parse_one(quoted, read="duckdb")
    except (SqlglotError, RecursionError):
        raise Invalid(f"{text[:200]!r} can't be read. Write it as in SQL.") from None
    if max(it.depth for it in tree.walk()) > MAX_DEPTH:
        raise Invalid("That is nested too deeply.")
    return tree


@dataclass(frozen=True)
class _Reader:
    catalog: Catalog
    today: date
    spell: Callable[[Test], Test]  # gives a test's values as its column holds them

    def value(self, node: Any) -> Value:
        match node:
            case exp.Paren() | exp.Round() | exp.Lower() | exp.Upper() | exp.Nullif():  # code sees to these anyway
                return self.value(node.this)
            case exp.Literal() if not node.is_string:
                return Constant(int(node.name) if node.name.isdecimal() else float(node.name))
            case exp.Literal() | exp.Boolean():
                return Constant(node.this)
            case exp.Cast(this=exp.Literal()):
                return self.value(node.this)
            case exp.CurrentDate():
                return Constant(self.today)
            case exp.Neg():
                inner = self.value(node.this)
                is_plain = isinstance(inner, Constant) and isinstance(inner.value, int | float)
                return Constant(-inner.value) if is_plain else Arithmetic("*", Constant(-1), inner)  # type: ignore
            case _ if type(node) in OPERATORS:
                return Arithmetic(OPERATORS[type(node)], self.value(node.this), self.value(node.expression))
        return self.leaf(node)

    def leaf(self, node: Any) -> Value:
        raise Invalid(f"query_metric can't work out {node.sql('duckdb')[:200]}. Use query_tables.")

    def conditions(self, node: Any, *, negated: bool = False) -> tuple[Condition, ...]:
        """All of which must hold."""
        negated ^= bool(node.args.get("negate"))
        match node:
            case exp.Paren() | exp.Where():
                return self.conditions(node.this, negated=negated)
            case exp.Not():
                return self.conditions(node.this, negated=not negated)
            case exp.Or():
                return (Either(tuple(map(self.conditions, node.flatten())), negated),)
            case exp.And():
                every = tuple(it for part in node.flatten() for it in self.conditions(part))
            case exp.Between():
                ends = zip((">=", "<="), (node.args["low"], node.args["high"]), strict=True)
                every = tuple(self._test(node.this, operator, end) for operator, end in ends)
            case _:
                test = self._comparison(node)
                return (replace(test, negated=test.negated != negated),)
        return (Either((every,), negated=True),) if negated else every

    def _comparison(self, node: Any) -> Test:
        match node:
            case exp.EQ() | exp.NEQ() | exp.Is(expression=exp.Boolean()):
                return replace(self._test(node.this, "in", node.expression), negated=isinstance(node, exp.NEQ))
            case exp.In() if node.expressions:
                return self._test(node.this, "in", *node.expressions)
            case exp.Is():
                return self._test(node.this, "blank")
            case exp.Like() | exp.ILike() if like := re.fullmatch("(%?)([^%]+)(%?)", node.expression.name):
                operator = "contains" if like[1] and like[3] else "ends" if like[1] else "starts" if like[3] else "in"
                return self._test(node.this, operator, exp.Literal.string(like[2]))
            case exp.Contains() | exp.StartsWith():
                return self._test(node.this, "contains" if type(node) is exp.Contains else "starts", node.expression)
            case exp.Column():
                return self._test(node, "in", exp.true())
            case _ if type(node) in BOUNDS:
                return self._test(node.this, BOUNDS[type(node)], node.expression)
        raise Invalid(f"{node.sql('duckdb')[:200]} is no condition that query_metric knows. Use query_tables.")

    def _test(self, subject: Any, operator: Any, *operands: Any) -> Test:
        return self.spell(Test(self.value(subject), operator, tuple(map(self.value, operands))))


@dataclass(frozen=True)
class RowReader(_Reader):
    """Of what one row holds."""

    reach: Reach

    def leaf(self, node: Any) -> Value:
        if isinstance(node, exp.Column):
            return self.reach.field(node.name, node.table)
        if type(node) in DATE_PARTS and isinstance(of := self.value(node.this), Field) and of.column.is_date:
            return DatePart(DATE_PARTS[type(node)], of)
        if isinstance(node, exp.DateDiff) and node.text("unit").lower() == "day":
            return Arithmetic("-", self.value(node.this), self.value(node.expression))
        if _function(node):
            raise Invalid("An aggregate can't stand there. Put a condition on a measure in `having`.")
        return super().leaf(node)


@dataclass(frozen=True)
class MeasureReader(_Reader):
    """Of what many rows come to."""

    named: Mapping[str, Value] = field(default_factory=dict)  # the query's earlier measures
    home: str = ""  # the table that a bare column is looked for in first

    def leaf(self, node: Any) -> Value:
        if isinstance(node, exp.Column):
            return self.named.get(node.name.lower()) or self.declared(node.name) or self._unknown(node)
        if isinstance(node, exp.Filter):
            inner = self.value(node.this)
            inner = self.plain(inner) if isinstance(inner, Declared) else inner
            if isinstance(inner, Aggregate):
                return replace(inner, where=inner.where + self._rows(inner.table).conditions(node.expression))
        elif function := _function(node):
            inner = node.this.expressions if isinstance(node.this, exp.Distinct) else node.expressions or [node.this]
            if len(inner) == 1:
                return self._aggregate(function, inner[0] or exp.Star())
        return super().leaf(node)

    def declared(self, text: str) -> Declared | None:
        if not (name := self.catalog.metric_named(text)):
            return None
        if name in self.catalog.out_of_reach:
            raise Closed(gaps) if (gaps := self.catalog.out_of_reach[name]) else Absent("metric", name)
        return Declared(name, self.catalog.metrics[name].table, self.catalog.metrics[name].sql)

    def plain(self, metric: Declared) -> Aggregate | None:
        """A declared metric as one aggregate, if it is no more than that."""
        try:
            found = (
                None if "round" in metric.sql.lower() else replace(self, home=metric.table).value(parsed(metric.sql))
            )
        except (Invalid, Absent):
            return None
        return found if isinstance(found, Aggregate) and found.table == metric.table else None

    def _aggregate(self, function: str, node: Any) -> Aggregate:
        is_all = isinstance(node, exp.Star) or node.name == "*" or (node.name, function) == ("1", "count")
        if function == "count" and (table := self._counted(node, is_all=is_all)):
            return Aggregate("count", table.name)
        node = exp.column(node.name) if isinstance(node, exp.Literal) else node  # a column called 2024
        columns = list(node.find_all(exp.Column))
        tables = [
            it for it in self._candidates(columns) if all(self._reach(it.name).find(c.name, c.table) for c in columns)
        ]
        if self.home in (it.name for it in tables):
            tables = [self.catalog.tables[self.home]]
        if len(tables) > 1 and len(columns) > 1:  # the finest of them, to which the others lead nowhere
            tables = [
                it for it in tables if not any(it is not by and by.name in self._reach(it.name).paths for by in tables)
            ]
        if len(tables) > 1:
            raise Invalid(
                f"Several tables have {node.sql('duckdb')}: {', '.join(it.name for it in tables)}. Write table.column."
            )
        if tables:
            return _sound(Aggregate(function, tables[0].name, self._rows(tables[0].name).value(node)))
        if isinstance(node, exp.Column) and not node.table and (metric := self.declared(node.name)):
            return self._again(function, metric)
        return self._unknown(node)

    def _again(self, function: str, metric: Declared) -> Aggregate:
        """Another aggregate of what a metric aggregates. The total of an average is that of its column."""
        plain = self.plain(metric)
        if plain and function == "sum" and plain.function == "count":
            return plain
        if not plain or not plain.of or plain.function.startswith("count"):
            raise Invalid(f"{metric.name} is {metric.sql}, which has no {function}. Use query_tables.")
        if function == "count":  # of an amount: the rows that have one
            held = Test(plain.of, "blank", negated=True), Test(plain.of, "in", (Constant(0),), negated=True)
            return Aggregate("count", plain.table, where=plain.where + held)
        return replace(plain, function=function)

    def _counted(self, node: Any, *, is_all: bool) -> Table | None:
        if is_all and not node.text("table"):
            names = [self.home] if self.home else list(self.catalog.tables)
            if len(names) > 1:
                raise Invalid("Say whose rows to count: count(table).")
            return self.catalog.tables[names[0]]
        is_bare = isinstance(node, exp.Column) and (is_all or not node.table)
        return self.catalog.table_named(node.table or node.name) if is_bare else None

    def _candidates(self, columns: list[Any]) -> list[Table]:
        """The tables that hold any of the columns themselves."""
        named = [(it, self.catalog.table_named(it.table) if it.table else None) for it in columns]
        return [
            table
            for table in self.catalog.tables.values()
            if any((of is table or not it.table) and self.catalog.column_named(table, it.name) for it, of in named)
        ]

    def _unknown(self, node: Any) -> Any:
        catalog, names = self.catalog, {it.name for it in node.find_all(exp.Identifier)}
        named = [table for table in catalog.tables.values() if table.name in names]
        if denials := catalog.denials(names, named or catalog.tables.values()):
            raise Closed(denials)
        text = node.sql("duckdb").replace('"', "")
        if len(named) > 1:
            raise Invalid(f"No declared join lets one row hold {text}. Use query_tables.")
        columns = [f"sum({t.name}.{c.name})" for t in catalog.tables.values() for c in t.columns if c.is_number]
        near = near_matches(text, [*catalog.metrics, *columns]) or list(catalog.metrics)[:10]
        raise Invalid(
            f"There is no metric {text!r}. Use a listed one, count(table) or sum(table.column). Closest: {near}"
        )

    def _reach(self, table: str) -> Reach:
        return Reach(self.catalog.tables[table], self.catalog)

    def _rows(self, table: str) -> RowReader:
        return RowReader(self.catalog, self.today, self.spell, self._reach(table))


def _function(node: Any) -> str:
    is_distinct = isinstance(node.this, exp.Distinct)
    if isinstance(node, exp.Count) or (isinstance(node, exp.Anonymous) and node.name.lower() == "count_distinct"):
        return "count" if isinstance(node, exp.Count) and not is_distinct else "count_distinct"
    return "" if is_distinct else FUNCTIONS.get(type(node), "")


def _sound(it: Aggregate) -> Aggregate:
    if it.function in ("sum", "avg") and isinstance(it.of, Field) and it.of.column.type == "VARCHAR":
        raise Invalid(f"{it.of.column.name} holds text, so it has no {it.function}. Use query_tables to convert it.")
    return it
