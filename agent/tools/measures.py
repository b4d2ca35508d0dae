"""Resolves a metric's name, or an aggregate of a column, to SQL and a way to write its figures."""

import re
from dataclasses import dataclass

from agent.catalog.catalog import Catalog
from agent.language.lexicon import lexicon
from agent.results import Style
from config.settings import MetricSettings
from connectors.tables.model import Column, Table

AGGREGATE = re.compile(r"(sum|avg|median|min|max|count|count_distinct)\(\s*([\w*]+)(?:\.([\w*]+))?\s*\)", re.IGNORECASE)


@dataclass(frozen=True)
class Measure:
    name: str
    table: Table
    sql: str
    style: Style


def find_measure(text: str, catalog: Catalog) -> Measure | None:
    if match := AGGREGATE.fullmatch(text):
        return _aggregate(match[1].lower(), match[2], match[3], catalog)
    name = catalog.metric_named(text)
    if name is None or name in catalog.out_of_reach:
        return None
    metric = catalog.metrics[name]
    table = catalog.tables[metric.table]
    return Measure(name, table, metric.sql, _declared_style(name, metric, table))


def counts_rows(sql: str) -> bool:
    return bool(re.fullmatch(r"\s*count\s*\(\s*[*1]\s*\)\s*", sql, re.IGNORECASE))


def is_ratio(sql: str) -> bool:
    return bool(re.search(r"/|\b(avg|mean|median)\s*\(", sql, re.IGNORECASE))


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _aggregate(function: str, first: str, second: str | None, catalog: Catalog) -> Measure | None:
    tables = list(catalog.tables.values())
    named = catalog.table_named(first)
    if function == "count" and second in (None, "*") and (named or (first == "*" and len(tables) == 1)):
        table = named or tables[0]
        return Measure(f"count({table.name})", table, "count(*)", Style())
    holders = [named] if second else tables
    fits = [(it, column) for it in holders if it and (column := catalog.column_named(it, second or first))]
    if len(fits) != 1:
        return None
    table, column = fits[0]
    inner = quoted(column.name)
    sql = f"count(DISTINCT {inner})" if function == "count_distinct" else f"{function}({inner})"
    style = Style() if function.startswith("count") else _column_style(column)
    return Measure(f"{function}({table.name}.{column.name})", table, sql, style)


def _column_style(column: Column) -> Style:
    return Style(column.percent, column.currency + " " if column.currency[-1:].isalpha() else column.currency)


def _declared_style(name: str, metric: MetricSettings, table: Table) -> Style:
    pattern, unit = (metric.format or "").lower(), metric.unit.strip()
    places = re.search(r"\.(?:([0#]+)|(\d))(?!\d)", pattern)
    decimals = None if not places else int(places[2]) if places[2] else 0 if ".0f" in pattern else len(places[1])
    if "%" in pattern or "percent" in pattern:
        return Style(percent=True, decimals=decimals)
    if unit:
        is_symbol = unit[-1] in "$£€¥₩₹"
        return Style(
            False, unit if is_symbol else "", "" if is_symbol else unit if unit == "%" else f" {unit}", decimals
        )
    simple = re.fullmatch(r'\s*(?:sum|avg|median|min|max)\(\s*"?(\w+)"?\s*\)\s*', metric.sql, re.IGNORECASE)
    if simple and (column := table.column(simple[1].lower())):
        return _column_style(column)
    # A ratio that is named as a share, and that the SQL has not already scaled.
    share = is_ratio(metric.sql) and lexicon().hinted("fraction", name) and not re.search(r"\b10+0\b", metric.sql)
    return Style(percent=share and not pattern, decimals=decimals)
