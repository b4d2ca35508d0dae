"""Reads the formulas and conditions in a call's arguments, which are written as in SQL, into the plan's types."""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import lru_cache
from typing import Any

from sqlglot import exp, parse_one

from agent.catalog.catalog import Catalog
from agent.query.handling import terms
from agent.query.joins import Joinable
from agent.query.plan import (
    Aggregate,
    Arithmetic,
    Condition,
    Constant,
    DatePart,
    Declared,
    Either,
    Field,
    Test,
    Value,
    fields_in,
    is_day,
    walk,
)
from agent.query.refusals import Absent, Closed, Invalid
from agent.query.values import number
from connectors.tables.model import Table
from connectors.text import near_matches

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # a refusal says what it could not read
OPERATORS: dict[type, str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}
BOUNDS: dict[type, Any] = {exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "in": "in"}
MATCHES = {("%", "%"): "contains", ("", "%"): "starts", ("%", ""): "ends", ("", ""): "in"}
FUNCTIONS: dict[type, str] = {exp.Sum: "sum", exp.Avg: "avg", exp.Median: "median", exp.Min: "min", exp.Max: "max"}
DATE_PARTS: dict[type, str] = {exp.Year: "year", exp.Quarter: "quarter", exp.Month: "month", exp.Day: "day"}
DATE_PARTS |= {exp.Hour: "hour", exp.DayOfWeek: "weekday", exp.Dayname: "weekday"}
KEYWORDS = "and or not in is null like ilike between as filter where distinct true false current_date".split()
_WORD = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|(?<![\w.])\d*\.?\d+(?![\w.])|(\w+)(?!\w|\s*\(| ')""")
_FILTERED = re.compile(r'("\w+")(?=\s+filter\s*\(\s*where )', re.IGNORECASE)  # in SQL only a call takes a filter
MAX_DEPTH = 40


@lru_cache(maxsize=1_024)
def parsed(text: str) -> Any:
    """Names are quoted first, since a column may be called `order` or `2024_total`. Nobody may change the tree."""

    def quoted(word: re.Match[str]) -> str:
        is_dotted = "." in (text[: word.start()][-1:], text[word.end() :][:1])
        return f'"{word[1]}"' if word[1] and (is_dotted or word[1].lower() not in KEYWORDS) else word[0]

    try:
        tree = parse_one(_FILTERED.sub(r"metric(\1)", _WORD.sub(quoted, text)), read="duckdb")
        depth = max(it.depth for it in tree.walk())
    except Exception:  # sqlglot meets some nonsense with an IndexError or the like
        raise Invalid(f"{text[:200]!r} can't be read. Write one formula or condition, as in SQL.") from None
    if depth > MAX_DEPTH:
        raise Invalid("That is nested too deeply.")
    return tree


@dataclass(frozen=True)
class _Reader:
    catalog: Catalog
    today: date
    spell: Callable[[Test], Test]  # gives a test's values as its column holds them

    def value(self, node: Any) -> Value:
        match node:
            case exp.Paren() | exp.Lower() | exp.Upper():  # case is ignored anyway
                return self.value(node.this)
            case exp.Cast() if node.is_type("double", "float"):  # division keeps fractions anyway
                return self.value(node.this)
            case exp.Cast(this=exp.Literal()) if node.is_type("date"):
                return self.value(node.this)
            case exp.Nullif() if isinstance(node.parent, exp.Div) and node.arg_key == "expression":
                return self.value(node.this) if node.expression.name == "0" else self.leaf(node)
            case exp.Literal() if not node.is_string:
                return Constant(number(node.name))
            case exp.Neg(this=exp.Literal(is_string=False)):
                return Constant(-number(node.this.name))
            case exp.Neg():
                return Arithmetic("*", Constant(-1), self.value(node.this))
            case exp.Literal() | exp.Boolean():
                return Constant(node.this)
            case exp.CurrentDate():
                return Constant(self.today)
            case exp.DateDiff() if node.text("unit").lower() == "day":
                return self._arithmetic("-", node)
            case _ if type(node) in OPERATORS:
                return self._arithmetic(OPERATORS[type(node)], node)
        return self.leaf(node)

    def leaf(self, node: Any) -> Value:
        raise Invalid(f"query_metric can't work out {_text(node)}. Use query_tables.")

    def _arithmetic(self, operator: str, node: Any) -> Value:
        sides = [self.value(node.this), self.value(node.expression)]
        for n, side in enumerate(sides):
            if isinstance(side, Constant) and isinstance(side.value, str):  # only a date can be meant
                (sides[n],) = self.spell(Test(Constant(self.today), "in", (side,))).operands
        if isinstance(node, exp.DateDiff) and not all(map(is_day, sides)):
            raise Invalid(f"{_text(node)} needs two dates.")
        scales = [{it.column.scale for it in fields_in(_amount(side))} for side in sides]
        is_rescaled = any(isinstance(it, Constant) for it in walk(*map(_amount, sides)))
        if operator in "+-" and all(len(it) == 1 for it in scales) and scales[0] != scales[1] and not is_rescaled:
            ones, others = (it.pop() for it in scales)
            raise Invalid(
                f"One side of {_text(node)} is in {ones:,}s and the other in {others:,}s. Multiply one first."
            )
        return Arithmetic(operator, *sides)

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
            case exp.EQ() | exp.NEQ() if node.expression == exp.Literal.string(""):
                return replace(self._test(node.this, "blank"), negated=isinstance(node, exp.NEQ))
            case exp.EQ() | exp.NEQ() | exp.Is(expression=exp.Boolean()):
                return replace(self._test(node.this, "in", node.expression), negated=isinstance(node, exp.NEQ))
            case exp.In() if node.expressions:
                return self._test(node.this, "in", *node.expressions)
            case exp.Is(expression=exp.Null()):
                return self._test(node.this, "blank")
            case exp.Like() | exp.ILike() if node.expression.is_string:
                if not (like := re.fullmatch("(%?)([^%_]+)(%?)", node.expression.name)):
                    raise Invalid("like takes % at either end, and no _. For those signs, use contains(column, 'a_b').")
                return self._test(node.this, MATCHES[like[1], like[3]], exp.Literal.string(like[2]))
            case exp.Contains() | exp.StartsWith():
                return self._test(node.this, "contains" if type(node) is exp.Contains else "starts", node.expression)
            case exp.Column() if isinstance(it := self.value(node), Field) and it.column.type == "BOOLEAN":
                return Test(it, "in", (Constant(True),))
            case _ if type(node) in BOUNDS:
                return self._test(node.this, BOUNDS[type(node)], node.expression)
        raise Invalid(f"{_text(node)} is no condition that query_metric knows. Use query_tables.")

    def _test(self, subject: Any, operator: Any, *operands: Any) -> Test:
        left, right = self.value(subject), tuple(map(self.value, operands))
        if isinstance(left, Constant) and len(right) == 1 and operator in MIRRORED:
            left, operator, right = right[0], MIRRORED[operator], (left,)
        return self.spell(Test(left, operator, right))


@dataclass(frozen=True)
class RowReader(_Reader):
    """Of what one row holds."""

    reach: Joinable

    def leaf(self, node: Any) -> Value:
        if isinstance(node, exp.Column):
            return self.reach.field(node.name, node.table)
        if type(node) in DATE_PARTS and isinstance(of := self.value(node.this), Field) and of.column.is_date:
            return DatePart(DATE_PARTS[type(node)], of)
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
            if found := self.named.get(node.name.lower()) or self.declared(node.name):
                return found
            raise self._unknown(node)
        if isinstance(node, exp.Filter):
            is_metric = isinstance(node.this, exp.Anonymous) and node.this.name == "metric" and node.this.expressions
            measure = self.value(node.this.expressions[0] if is_metric else node.this)
            inner = self.plain(measure) if isinstance(measure, Declared) else measure
            if isinstance(inner, Aggregate):
                return replace(inner, where=inner.where + self._rows(inner.table).conditions(node.expression))
            raise Invalid("filter (where ...) needs one plain aggregate. Put the condition in `where`.")
        if function := _function(node):
            arguments = list((node.this if isinstance(node.this, exp.Distinct) else node).iter_expressions())
            if len(arguments) == 1:
                return self._aggregate(function, arguments[0])
        return super().leaf(node)

    def declared(self, text: str) -> Declared | None:
        if not (name := self.catalog.metric_named(text)):
            return None
        if name in self.catalog.out_of_reach:
            raise Closed(gaps) if (gaps := self.catalog.out_of_reach[name]) else Absent("metric", name)
        return Declared(name, self.catalog.metrics[name].table, self.catalog.metrics[name].sql)

    def plain(self, metric: Declared) -> Aggregate | None:
        """A declared metric as one aggregate, if it is exactly that."""
        reader = MeasureReader(replace(self.catalog, metrics={}), self.today, self.spell, home=metric.table)
        try:
            found = reader.value(parsed(metric.sql))
        except (Invalid, Absent):
            return None
        if not isinstance(found, Aggregate) or found.table != metric.table:
            return None
        # In a metric's SQL, "not" leaves blanks out. Here it keeps them.
        tests = (it for it in walk(found) if isinstance(it, Test | Either) and it.negated)
        negations = [it for it in tests if isinstance(it, Either) or it.operator != "blank"]
        return None if any(it.column.blanks for it in fields_in(*negations)) else found

    def _aggregate(self, function: str, node: Any) -> Aggregate:
        if isinstance(node, exp.Literal):  # a table or a column may be called 2024
            node = exp.Star() if (function, node.name) == ("count", "1") else exp.column(node.name)
        if function == "count" and (table := self._counted(node)):
            counts_things = not node.is_star and bool(self.catalog.profile(self.catalog.tables[table]).counted)
            return Aggregate("count", table, counts_things=counts_things)
        if table := self._holder(node):
            return _sound(Aggregate(function, table, self._rows(table).value(node)))
        if isinstance(node, exp.Column) and not node.table and (metric := self.declared(node.name)):
            return self._again(function, metric)
        raise self._unknown(node)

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

    def _counted(self, node: Any) -> str | None:
        """The table whose rows `count(*)`, `count(table)` or `count(table.*)` counts."""
        if isinstance(node, exp.Star):
            tables = [self.home] if self.home else self.catalog.foremost(self.catalog.tables)
            if len(tables) != 1:
                raise Invalid("Say whose rows to count: count(table).")
            return tables[0]
        names_table = isinstance(node, exp.Column) and (node.is_star or not node.table)
        table = self.catalog.table_named(node.table or node.name) if names_table else None
        return table.name if table else None

    def _holder(self, node: Any) -> str | None:
        """The table that holds some of these columns, and whose rows lead to the rest."""
        columns, catalog = list(node.find_all(exp.Column)), self.catalog

        def holds(table: Table, column: Any) -> bool:
            may_be_meant = not column.table or catalog.table_named(column.table) is table
            return may_be_meant and bool(catalog.column_named(table, column.name))

        tables = [name for name, table in catalog.tables.items() if any(holds(table, it) for it in columns)]
        tables = [name for name in tables if all(self._reach(name).find(it.name, it.table) for it in columns)]
        if self.home in tables:
            return self.home
        tables = catalog.foremost(tables)
        if len(tables) > 1 and not all(it.table for it in columns):  # else they are joined one to one
            raise Invalid(f"Several tables have {_text(node)}: {', '.join(tables)}. Write table.column.")
        return tables[0] if tables else None

    def _unknown(self, node: Any) -> Exception:
        catalog, names, text = self.catalog, {it.name for it in node.find_all(exp.Identifier)}, _text(node)
        named = [table for table in catalog.tables.values() if table.name in names]
        if denials := catalog.denials(names, named or catalog.tables.values()):
            return Closed(denials)
        if len(named) > 1:
            return Invalid(f"No known join lets one row hold {text}. Use query_tables.")
        columns = [f"sum({t.name}.{c.name})" for t in catalog.tables.values() for c in t.columns if c.is_number]
        near = near_matches(text, [*catalog.metrics, *columns]) or list(catalog.metrics)[:10]
        return Invalid(
            f"There is no metric {text!r}. Use a listed one, count(table) or sum(table.column). Closest: {near}"
        )

    def _reach(self, table: str) -> Joinable:
        return Joinable(self.catalog.tables[table], self.catalog)

    def _rows(self, table: str) -> RowReader:
        return RowReader(self.catalog, self.today, self.spell, self._reach(table))


def _function(node: Any) -> str:
    is_distinct = isinstance(node.this, exp.Distinct)
    if isinstance(node, exp.Count) or (isinstance(node, exp.Anonymous) and node.name.lower() == "count_distinct"):
        return "count" if isinstance(node, exp.Count) and not is_distinct else "count_distinct"
    return "" if is_distinct else FUNCTIONS.get(type(node), "")


def _amount(value: Value) -> Value | None:
    return value.of if isinstance(value, Aggregate) else value


def _sound(it: Aggregate) -> Aggregate:
    if it.function in ("sum", "avg") and isinstance(it.of, Field) and it.of.column.type == "VARCHAR":
        raise Invalid(f"{it.of.column.name} holds text, so it has no {it.function}. Use query_tables to convert it.")
    for term in terms(it.of) if it.function == "sum" else ():
        if (tables := {each.table for each in fields_in(term)}) and it.table not in tables:
            raise Invalid(f"That counts a row of {min(tables)} once for each row of {it.table}. Add two sums instead.")
    return it


def _text(node: Any) -> str:
    try:
        return str(node.sql("duckdb")).replace('"', "")[:200]
    except Exception:  # as in `parsed`
        return "that"
