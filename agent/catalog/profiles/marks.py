"""Finds columns that mark rows out: people who have left, and amounts that are taken away."""

from collections.abc import Mapping

from agent.catalog.profiles.naming import called, is_called, is_named, subjects
from agent.catalog.profiles.profile import Marked
from agent.language.lexicon import lexicon
from config.settings import Role
from connectors.tables.model import Column, Table

MAX_STATES = 12


def former_rows(table: Table, roles: Mapping[str, Role]) -> Marked | None:
    """Only in a list of staff. What a leaver sold or was paid still counts."""
    found = (
        (_by_state(it) for it in table.columns),
        (_by_flag(it) for it in table.columns),
        map(_by_date, table.columns),
    )
    marked = next((it for each in found for it in each if it), None)
    return marked if marked and _lists_staff(table, roles) else None


def not_among(column: Column, current: list[str]) -> Marked | None:
    """The other rows than those that the settings call current."""
    wanted = {it.lower() for it in current}
    if not wanted:
        return Marked(column, ())
    others = tuple(it for it in column.held if it.lower() not in wanted)
    return Marked(column, others) if others else None


def about_leaving(table: Table, former: Marked | None) -> tuple[str, ...]:
    def is_about(it: Column) -> bool:
        return it.name == marked or is_called(it, "leaving") or bool(_by_state(it) or _by_flag(it))

    marked = former.column.name if former else ""
    return tuple(it.name for it in table.columns if is_about(it)) if former else ()


def is_personal(column: Column) -> bool:
    """Whether it holds the names or numbers of people, and not of their teams or posts."""
    return any(
        not it or lexicon().is_one_of("staff", " ".join(it)) or lexicon().is_one_of("personal", " ".join(it))
        for it in subjects(column)
    )


def negative_rows(table: Table) -> Marked | None:
    """By a column that holds nothing but words for the two directions, and both of them."""
    for column in (
        it for it in table.columns if it.values and 1 < it.distinct <= 4 and not is_called(it, "means_of_payment")
    ):
        minus = tuple(it for it in column.values if it in ("-", "−") or lexicon().is_one_of("minus", it))
        plus = [it for it in column.values if it == "+" or lexicon().is_one_of("plus", it)]
        are_letters = any(len(it) == 1 and it.isascii() and it.isalpha() for it in column.values)  # or grades
        is_two_way = minus and plus and len(minus) + len(plus) == column.distinct
        if is_two_way and (not are_letters or is_called(column, "sign", "minus", "plus")):
            return Marked(column, minus)
    return None


def unsigned_amounts(table: Table, roles: Mapping[str, Role]) -> tuple[str, ...]:
    """If one amount has a sign of its own, the column of directions only describes the rows."""
    amounts = [it for it in table.columns if roles[it.name] == "amount" and it.distinct]
    named = [it for it in amounts if it.currency or is_called(it, "money", "moved")] or amounts[: len(amounts) == 1]
    named = [it for it in named if not is_called(it, "minus", "plus", "charge") or is_called(it, "moved")]
    return () if any(float(it.low or 0) < 0 for it in named) else tuple(it.name for it in named)


def _lists_staff(table: Table, roles: Mapping[str, Role]) -> bool:
    if is_named(table, "ledger") or is_named(table, "document"):
        return False
    people = [
        it for it in table.columns if roles[it.name] in ("id", "label") and is_called(it, "staff") and is_personal(it)
    ]
    has_hires = any(it.is_date and is_called(it, "hiring") for it in table.columns)
    other_dates = [it for it in table.columns if it.is_date and not is_called(it, "hiring", "leaving", "birth")]
    names_each_once = any(it.distinct == table.rows for it in people)
    return (
        is_named(table, "staff")
        or ((names_each_once or not people) and has_hires)
        or (names_each_once and not other_dates)
    )


def _by_state(column: Column) -> Marked | None:
    if not column.values or column.distinct > MAX_STATES:
        return None
    gone = tuple(it for it in column.values if lexicon().hinted("former", it))
    present = [it for it in column.values if it not in gone and lexicon().hinted("present", it)]
    is_state = present or (is_called(column, "state") and (len(gone) < column.distinct or column.blanks))
    return Marked(column, gone) if gone and is_state else None


def _by_flag(column: Column) -> Marked | None:
    if not 0 < column.distinct <= 2 or not any(len(it.split()) < 4 for it in called(column)):
        return None
    says = "yes" if is_called(column, "former", "leaving") else "no" if is_called(column, "present") else ""
    values = tuple(it for it in column.held if says and lexicon().is_one_of(says, it))
    return Marked(column, values) if values else None


def _by_date(column: Column) -> Marked | None:
    return Marked(column, ()) if column.is_date and column.blanks and is_called(column, "leaving") else None
