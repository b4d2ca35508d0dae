"""Takes a measure apart into sums over rows. Those add up over segments, even where the measure doesn't."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from agent.query.plan import Aggregate, Arithmetic, Constant, Declared, Handling, RowSql, Source, Test, Value

OPERATORS = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}
FUNCTIONS = {exp.Sum: "sum", exp.Avg: "avg", exp.Count: "count"}
MAX_TERMS = 6
Terms = tuple[tuple[float, Handling], ...]  # each sum or count, with its factor


class Indivisible(Exception):
    """The measure is no total, and no total over another."""


@dataclass(frozen=True)
class Fraction:
    top: Terms
    bottom: Terms = ()  # none for a count or a total

    @property
    def moments(self) -> list[Terms]:
        """The two sides, and then their squares and product, which say how much the rows vary."""
        pairs = (self.top, self.top), (self.top, self.bottom), (self.bottom, self.bottom)
        return [self.top, self.bottom, *(tuple(_products(*it)) for it in pairs)]


def fraction_of(formula: Value, source: Source) -> Fraction:
    found = _fraction(formula, {it.asked: it for it in source.handlings})
    if len(found.top + found.bottom) > MAX_TERMS:
        raise Indivisible
    return found


def _fraction(formula: Value, handlings: dict[Aggregate | Declared, Handling]) -> Fraction:
    match formula:
        case Declared() if formula not in handlings:
            try:
                return _fraction(_typed(parse_one(formula.sql, read="duckdb"), formula.table), {})
            except SqlglotError:
                raise Indivisible from None
        case Aggregate() | Declared():
            how = handlings[formula] if isinstance(formula, Declared) else Handling(formula, formula)
            return _of_aggregate(handlings.get(formula, how))
        case Arithmetic("*", Constant(int(n) | float(n)), of) | Arithmetic("*", of, Constant(int(n) | float(n))):
            return replace(it := _fraction(of, handlings), top=_scaled(it.top, n))
        case Arithmetic("/", of, Constant(int(n) | float(n))) if n:
            return replace(it := _fraction(of, handlings), top=_scaled(it.top, 1 / n))
        case Arithmetic("-", Constant(int(n) | float(n)), of) if (it := _fraction(of, handlings)).bottom:
            return replace(it, top=_scaled(it.bottom, n) + _scaled(it.top, -1))
        case Arithmetic(operator, left, right):
            one, other = _fraction(left, handlings), _fraction(right, handlings)
            if operator in "+-" and one.bottom == other.bottom:
                return replace(one, top=one.top + _scaled(other.top, 1 if operator == "+" else -1))
            if operator == "/" and not (one.bottom or other.bottom):
                return Fraction(one.top, other.top)
    raise Indivisible


def _of_aggregate(how: Handling) -> Fraction:
    def term(function: str) -> Terms:
        return ((1, _handled(how, replace(how.plain, function=function))),)

    if how.plain.function == "avg":
        return Fraction(term("sum"), term("count"))
    if how.plain.function in ("sum", "count", "count_distinct"):
        return Fraction(term(how.plain.function))
    raise Indivisible


def _handled(how: Handling, aggregate: Aggregate) -> Handling:
    return replace(how, asked=aggregate, plain=aggregate)


def _scaled(terms: Terms, by: float) -> Terms:
    return tuple((factor * by, it) for factor, it in terms)


def _products(left: Terms, right: Terms) -> Iterator[tuple[float, Handling]]:
    """Sums that don't run over the same rows are taken to be unrelated, which only makes a finding less sure."""
    for (factor, one), (by, other) in product(left, right):
        sides = one.plain, other.plain
        if one == other and one.plain.function != "sum":
            yield factor * by, one
        elif one.once == other.once and all(it.function != "count_distinct" for it in sides):
            yield factor * by, _product(*sorted((one, other), key=lambda it: it.plain.function, reverse=True))


def _product(one: Handling, other: Handling) -> Handling:
    """A sum comes before a count."""
    first, second = one.plain, other.plain
    where = tuple(dict.fromkeys([*first.where, *second.where]))
    if second.function == "count":
        filled = [Test(second.of, "blank", negated=True)] if second.of and second.of != first.of else []
        return _handled(one, replace(first, where=(*where, *filled)))
    assert first.of and second.of
    # Division gives a float, whose square can't overflow as a decimal's can.
    of = Arithmetic("*", Arithmetic("/", first.of, Constant(1)), second.of)
    negative = None if one.negative == other.negative else one.negative or other.negative
    return _handled(replace(one, negative=negative), replace(first, of=of, where=where))


def _typed(node: Any, table: str, condition: Any = None) -> Value:
    """A declared metric's SQL as a formula. What stands inside its aggregates stays SQL."""
    match node:
        case exp.Paren() | exp.Round() | exp.Cast():
            return _typed(node.this, table)
        case exp.Nullif(expression=exp.Literal(this="0")) | exp.Coalesce(expressions=[exp.Literal(this="0")]):
            return _typed(node.this, table)
        case exp.Literal(is_string=False):
            return Constant(float(node.this))
        case exp.Neg():
            return Arithmetic("*", Constant(-1), _typed(node.this, table))
        case exp.Filter():
            return _typed(node.this, table, node.expression.this)
        case exp.CountIf():
            return _typed(exp.Count(this=exp.case().when(node.this, "1")), table, condition)
        case exp.Count(this=exp.Distinct(expressions=[of])):
            return Aggregate("count_distinct", table, _per_row(of, condition))
        case exp.Count(this=exp.Star() | None):
            return Aggregate("count", table, _per_row(exp.convert(1), condition) if condition else None)
        case _ if type(node) in FUNCTIONS and not isinstance(node.this, exp.Distinct):
            function, of = FUNCTIONS[type(node)], node.this
            return Aggregate(
                function, table, _per_row(of if function == "count" else exp.cast(of, "double"), condition)
            )
        case _ if type(node) in OPERATORS:
            return Arithmetic(OPERATORS[type(node)], _typed(node.this, table), _typed(node.expression, table))
    raise Indivisible


def _per_row(node: Any, condition: Any) -> RowSql:
    return RowSql((exp.case().when(condition, node) if condition else node).sql("duckdb", comments=False))
