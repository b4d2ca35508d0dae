"""Amounts whose currency stands in another column, so that they add up only where that column agrees."""

from collections.abc import Iterator

from agent.catalog.catalog import Catalog
from agent.catalog.profiles.naming import called, is_called
from agent.language.thesaurus import is_about
from agent.query.plan import Aggregate, Constant, Field, Query, Test, Value, fields_in, walk
from connectors.tables.model import Column, Table

_MONEY = ("worth", "revenue", "spend", "cost", "price", "fee", "salary", "balance", "profit", "refund", "tax", "budget")


def currency_of(amount: Column, table: Table) -> Column | None:
    """The column that names its currency, if that holds several. Of two, it is the nearer."""
    notes = (it for it in table.notes if it.key == "currency_column" and it.column == amount.name)
    found = [column for it in notes if (column := table.column(str(it.values["currency"])))]
    if is_converted(amount):
        found = [it for it in found if is_converted(it)]
    if not any(is_about(it, *_MONEY) for it in called(amount)):
        return None
    at = table.columns.index(amount) + 0.25  # a currency more often follows its amount
    return min(found, key=lambda it: abs(table.columns.index(it) - at), default=None)


def is_converted(column: Column) -> bool:
    return is_called(column, "converted")


def currencies_of(value: Value | None, catalog: Catalog) -> Iterator[tuple[Field, Field]]:
    """Each amount in it that is in several currencies, with the column that names them."""
    fields = fields_in(value)
    if fields[1:] and any(is_called(it.column, "exchange") for it in fields):
        return  # it is converted
    for amount in fields:
        if column := currency_of(amount.column, catalog.tables[amount.table]):
            yield amount, Field(amount.table, column)


def currency_counts(query: Query, catalog: Catalog) -> Iterator[tuple[Field, Aggregate]]:
    """Each amount that the query combines or ranks, with a count of the currencies of the rows that go into it."""
    source, parts = query.sources[0], walk(*(it.formula for it in query.measures), *query.having)
    combined = [it for it in parts if isinstance(it, Aggregate) and "count" not in it.function]
    if not query.measures and query.limit and query.sort is not None and not query.within:
        ranked = source.groups[query.sort]
        combined += [Aggregate("max", source.table, ranked)] if isinstance(ranked, Field) else []
    for it in dict.fromkeys(combined):
        for amount, currency in currencies_of(it.of, catalog):
            held = Test(amount, "blank", negated=True), Test(amount, "in", (Constant(0),), negated=True)
            if not (query.measures and currency in source.groups):
                yield amount, Aggregate("count_distinct", it.table, currency, (*it.where, *held))
