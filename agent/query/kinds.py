"""What kind of figure a formula gives, and how it is written."""

import re
from collections.abc import Callable
from dataclasses import replace

from agent.catalog.catalog import Catalog, holds_years
from agent.language.figures import Style
from agent.language.lexicon import lexicon
from agent.query.plan import Aggregate, Arithmetic, Constant, DatePart, Declared, Field, Kind, Value
from config.settings import MetricSettings
from connectors.tables.model import Column

ADDITIVE = ("count", "total")
KINDS: dict[str, Kind] = {"count": "count", "sum": "total", "avg": "average", "mean": "average", "median": "average"}
KINDS |= {"min": "extreme", "max": "extreme", "count_distinct": "distinct"}
_CALL = re.compile(r"\b(count(?!\s*\(\s*distinct)|sum|avg|mean|median|min|max|distinct)\b\s*\(?", re.IGNORECASE)


def kind_of(formula: Value) -> Kind:
    match formula:
        case Aggregate(function):
            return KINDS[function]
        case Declared(sql=sql):
            kinds = {KINDS.get(it.lower(), "distinct") for it in _CALL.findall(sql)}
            return "ratio" if "/" in sql else kinds.pop() if len(kinds) == 1 else "other"
        case Arithmetic("*" | "/", of, Constant()) | Arithmetic("*", Constant(), of):
            return kind_of(of)
        case Arithmetic("+" | "-", left, right) if kind_of(left) == kind_of(right):
            return kind_of(left)
    return "ratio" if isinstance(formula, Arithmetic) and formula.operator == "/" else "other"


def counts_rows(sql: str) -> bool:
    return bool(re.fullmatch(r"\s*count\s*\(\s*[*1]\s*\)\s*", sql, re.IGNORECASE))


def is_money(style: Style, *names: str) -> bool:
    return bool(style.prefix) or lexicon().hinted("currency", style.suffix) or lexicon().hinted("money", *names)


def column_style(column: Column) -> Style:
    is_code = column.type == "BIGINT" and (holds_years(column) or names_a_code(column.name))
    prefix = column.currency + " " if column.currency[-1:].isalpha() else column.currency
    return Style(column.percent, prefix, is_code=is_code)


def names_a_code(name: str) -> bool:
    return lexicon().hinted("code", name.rpartition("_")[2])


def style_of(
    formula: Value | None, name: str, catalog: Catalog, plain: Callable[[Declared], Aggregate | None]
) -> Style:
    """`name` is what the planner calls it, which may say that a ratio is a share."""
    match formula:
        case Field(column=column):
            return column_style(column)
        case DatePart():
            return Style(is_code=True)
        case Aggregate(function, table, of) if not function.startswith("count"):
            # A metric on the same values may know their unit.
            metrics = (
                Declared(key, table, it.sql) for key, it in catalog.metrics.items() if it.table == table and it.unit
            )
            known = next(
                (it for it in metrics if (own := plain(it)) and own.of == of and "count" not in own.function), of
            )
            style = style_of(known, "", catalog, plain)
            return replace(style, is_code=style.is_code and function in ("min", "max"))
        case Declared():
            metric = catalog.metrics[formula.name]
            own = None if metric.unit or metric.format else plain(formula)
            return (
                style_of(own.of, "", catalog, plain)
                if own and "count" not in own.function
                else declared_style(formula, metric)
            )
        case Arithmetic(_, left, right):
            styles = (replace(style_of(it, name, catalog, plain), is_code=False) for it in (left, right))
            return _combined(formula, name, *styles)
    return Style()


def _combined(formula: Arithmetic, name: str, left: Style, right: Style) -> Style:
    constants = [it.value for it in (formula.left, formula.right) if isinstance(it, Constant)]
    if formula.operator in "+-":
        return left if left == right or not right.unit else right if constants else Style()
    if constants:  # it changes the unit
        return (
            Style(suffix="%")
            if formula.operator == "*" and constants == [100] and (left.percent or right.percent)
            else Style()
        )
    if formula.operator == "*":
        return Style(prefix=left.prefix or right.prefix)
    part, whole = formula.left, formula.right
    is_part = isinstance(part, Aggregate) and part.where and replace(part, where=()) == whole
    is_gap = isinstance(part, Arithmetic) and part.operator == "-" and whole in (part.left, part.right)
    is_scaled = isinstance(part, Arithmetic) and Constant(100) in (part.left, part.right)
    if is_part or is_gap or lexicon().hinted("percentage", name):
        return Style(suffix="%") if is_scaled else Style(percent=True)
    return Style() if right.unit or left.percent else left


def declared_style(formula: Declared, metric: MetricSettings) -> Style:
    pattern, unit = (metric.format or "").lower(), metric.unit.strip()
    places = re.search(r"\.(?:([0#]+)|(\d))(?!\d)", pattern)
    decimals = None if not places else int(places[2]) if places[2] else 0 if ".0f" in pattern else len(places[1])
    if "%" in pattern or "percent" in pattern:
        return Style(percent=True, decimals=decimals)
    if unit:
        is_symbol = unit[-1] in "$£€¥₩₹"
        return Style(False, unit * is_symbol, "" if is_symbol else unit if unit == "%" else f" {unit}", decimals)
    # A ratio that is named as a share, and that the SQL has not already scaled.
    is_ratio = kind_of(formula) in ("ratio", "average") and not re.search(r"\b10+0\b", metric.sql)
    return Style(percent=is_ratio and not pattern and lexicon().hinted("fraction", formula.name), decimals=decimals)
