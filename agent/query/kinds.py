"""What kind of figure a formula gives, and how it is written."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from agent.catalog.catalog import Catalog
from agent.catalog.profiles.roles import holds_years, is_code
from agent.language.figures import Style
from agent.language.lexicon import lexicon
from agent.query.plan import Aggregate, Arithmetic, Constant, DatePart, Declared, Field, Kind, Value, fields_in
from config.settings import MetricSettings
from connectors.tables.model import Column

ADDITIVE = ("count", "total")
COUNTS = ("count", "distinct")
KINDS: dict[str, Kind] = {"count": "count", "sum": "total", "avg": "average", "mean": "average", "median": "average"}
KINDS |= {"min": "extreme", "max": "extreme", "count_distinct": "distinct", "count_if": "count"}
Plain = Callable[[Declared], Aggregate | None]


def kind_of(formula: Value) -> Kind:
    match formula:
        case Aggregate(function):
            return KINDS[function]
        case Declared(sql=sql):
            return _declared_kind(sql)
        case Arithmetic("*" | "/", of, Constant()) | Arithmetic("*", Constant(), of):
            return kind_of(of)
        case Arithmetic("+" | "-", left, right):
            return kind if (kind := kind_of(left)) == kind_of(right) else "other"
        case Arithmetic("/"):
            return "ratio"
    return "other"


@lru_cache(maxsize=1_024)
def _declared_kind(sql: str) -> Kind:
    def kind(node: Any) -> Kind:
        match node:
            case exp.Paren() | exp.Filter() | exp.Cast() | exp.Round() | exp.Neg():
                return kind(node.this)
            case exp.Coalesce() if [it.name for it in node.expressions] == ["0"]:
                return kind(node.this)
            case exp.Mul(expression=exp.Literal()) | exp.Div(expression=exp.Literal()):
                return kind(node.this)
            case exp.Mul(this=exp.Literal()):
                return kind(node.expression)
            case exp.Add() | exp.Sub() if (left := kind(node.this)) == kind(node.expression):
                return left
            case exp.Func(this=exp.Distinct()):
                return "distinct" if isinstance(node, exp.Count) else "other"
            case exp.Func():
                name = node.name if isinstance(node, exp.Anonymous) else node.sql_name()
                if name.lower() in KINDS:
                    return KINDS[name.lower()]
        return "ratio" if node.find(exp.Div) else "other"

    try:
        return kind(parse_one(sql, read="duckdb"))
    except (SqlglotError, RecursionError):
        return "other"


def counts_rows(sql: str) -> bool:
    return bool(re.fullmatch(r"\s*count\s*\(\s*[*1]\s*\)\s*", sql, re.IGNORECASE))


def is_money(style: Style, *names: str) -> bool:
    return bool(style.prefix) or lexicon().hinted("currency", style.suffix) or lexicon().hinted("money", *names)


def column_style(column: Column) -> Style:
    is_plain = column.type == "BIGINT" and (holds_years(column) or is_code(column) or names_a_code(column.header))
    prefix = column.currency + " " if column.currency[-1:].isalpha() else column.currency
    return Style(column.percent, prefix, f" {column.unit}" if column.unit else "", is_code=is_plain)


def names_a_code(*names: str) -> bool:
    """By its last word, which may be joined on as in `ticketID`."""
    return lexicon().hinted("code", *(re.split(r"_|(?<=[a-z])(?=[A-Z])", name)[-1] for name in names))


def style_of(formula: Value | None, name: str, catalog: Catalog, plain: Plain) -> Style:
    """`name` is what the planner calls it, which may say that a ratio is a share."""
    match formula:
        case Field(column=column):
            return column_style(column)
        case DatePart():
            return Style(is_code=True)
        case Aggregate(function, table, of) if KINDS[function] not in COUNTS:
            style = style_of(_metric_on(of, table, catalog, plain) or of, "", catalog, plain)
            return replace(style, is_code=style.is_code and function in ("min", "max"))
        case Declared():
            metric = catalog.metrics[formula.name]
            own = None if metric.unit or metric.format else plain(formula)
            inherited = style_of(own.of, "", catalog, plain) if own and kind_of(own) not in COUNTS else None
            return replace(inherited, is_code=False) if inherited else declared_style(formula, metric)
        case Arithmetic(_, left, right):
            styles = (replace(style_of(it, name, catalog, plain), is_code=False) for it in (left, right))
            return _combined(formula, name, *styles)
    return Style()


def is_proportion(formula: Value) -> bool:
    """Whether its form alone makes it a percentage: a part over its whole, or a gap over one of its sides."""
    match formula:
        case Arithmetic("/", Arithmetic("*", Constant(), part) | Arithmetic("*", part, Constant()), whole):
            return is_proportion(Arithmetic("/", part, whole))
        case Arithmetic("/", Arithmetic("-", left, right), whole):
            return whole in (left, right)
        case Arithmetic("/", Aggregate(where=[_, *_]) as part, Aggregate() | Declared() as whole):
            if isinstance(whole, Aggregate) and not all(it in part.where for it in whole.where):
                return False  # one group over another is a ratio
            is_alike = isinstance(whole, Aggregate) and replace(part, where=whole.where) == whole
            return is_alike or (part.table == whole.table and kind_of(part) == kind_of(whole) == "count")
    return False


def _metric_on(values: Value | None, table: str, catalog: Catalog, plain: Plain) -> Declared | None:
    """A metric on the same values knows their unit."""
    for name, about in catalog.metrics.items():
        own = plain(Declared(name, table, about.sql)) if about.table == table and about.unit else None
        if own and own.of == values and kind_of(own) not in COUNTS:
            return Declared(name, table, about.sql)
    return None


def _combined(formula: Arithmetic, name: str, left: Style, right: Style) -> Style:
    sides = formula.left, formula.right
    has_constant = any(isinstance(it, Constant) for it in sides)
    if formula.operator in "+-":
        if left == right or not right.unit:
            return left
        return right if has_constant else Style()
    if has_constant:  # it changes the unit
        is_percent = formula.operator == "*" and Constant(100) in sides and (left.percent or right.percent)
        return Style(suffix="%" if is_percent else "")
    if formula.operator == "*":
        return Style(prefix=left.prefix or right.prefix, suffix=_scale_words(formula))
    is_named_so = lexicon().hinted("percentage", name) and (right.unit or not left.unit)  # not an hourly rate
    if is_proportion(formula) or is_named_so:
        is_scaled = isinstance(part := formula.left, Arithmetic) and Constant(100) in (part.left, part.right)
        return Style(suffix="%") if is_scaled else Style(percent=True)
    return Style() if right.unit or left.percent else left


def _scale_words(product: Arithmetic) -> str:
    """Thousands times a plain number are still thousands."""
    scaled = [it.column for it in fields_in(product) if it.column.scale != 1]
    return f" {scaled[0].unit}" if len(scaled) == 1 else ""


def declared_style(formula: Declared, metric: MetricSettings) -> Style:
    pattern, unit = (metric.format or "").lower(), metric.unit.strip()
    places = re.search(r"\.(?:([0#]+)|(\d))(?!\d)", pattern)
    decimals = None
    if places:
        decimals = 0 if ".0f" in pattern else int(places[2] or len(places[1]))
    if "%" in pattern or "percent" in pattern:
        return Style(percent=True, decimals=decimals)
    if unit:
        if unit[-1] in "$£€¥₩₹":
            return Style(prefix=unit, decimals=decimals)
        return Style(suffix=unit if unit == "%" else f" {unit}", decimals=decimals)
    # A ratio that is named as a share, and that the SQL has not already scaled.
    is_ratio = kind_of(formula) in ("ratio", "average") and not re.search(r"\b10+0\b", metric.sql)
    return Style(percent=is_ratio and not pattern and lexicon().hinted("fraction", formula.name), decimals=decimals)
