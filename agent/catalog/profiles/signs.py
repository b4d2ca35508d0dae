"""Finds a sign that is kept in a column of its own, such as Debit or Credit beside an amount."""

from collections.abc import Mapping

from agent.catalog.profiles.naming import is_called, is_named
from agent.catalog.profiles.profile import Marked
from agent.language.lexicon import lexicon
from config.settings import Role
from connectors.tables.model import Column, Table


def negative_rows(table: Table) -> Marked | None:
    """By a column that holds nothing but words for the two directions, and both of them."""
    return next(filter(None, (_taken_away(it, table) for it in table.columns if 1 < len(it.values) <= 4)), None)


def unsigned_amounts(table: Table, roles: Mapping[str, Role], negative: Marked) -> tuple[str, ...]:
    """If one amount has a sign of its own, the column of directions only describes the rows."""
    amounts = [it for it in table.columns if roles[it.name] == "amount" and it.distinct]
    if any(lexicon().is_one_of("way", it) for it in negative.column.values):  # calls go out, but their cost adds up
        named = [it for it in amounts if is_called(it, "moved") and not is_called(it, "duration", "money")]
    else:
        named = [it for it in amounts if it.currency or is_called(it, "money", "moved")] or amounts[: len(amounts) == 1]
    named = [it for it in named if not is_called(it, "minus", "plus", "charge") or is_called(it, "moved")]
    return () if any(float(it.low or 0) < 0 for it in named) else tuple(it.name for it in named)


def _taken_away(column: Column, table: Table) -> Marked | None:
    minus = tuple(it for it in column.values if it in ("-", "−") or lexicon().is_one_of("minus", it))
    plus = tuple(it for it in column.values if it == "+" or lexicon().is_one_of("plus", it))
    if not (minus and plus) or len(minus) + len(plus) < column.distinct:
        return None
    are_debits = all(lexicon().is_one_of("debit", it) for it in minus)
    if not (is_called(column, "sign", "minus", "plus") or column.header.strip() in ("+/-", "±")):
        are_grades = any(len(it) == 1 and it.isascii() for it in column.values)
        are_cards = are_debits and (is_called(column, "means_of_payment") or is_named(table, "selling"))
        if are_grades or are_cards:
            return None
    return Marked(column, plus if are_debits and is_named(table, "debited") else minus)
