"""Recognises a list of staff, and the rows of those who have left."""

from collections.abc import Mapping

from agent.catalog.profiles.naming import is_called, is_named, says_only, subjects
from agent.catalog.profiles.profile import Marked
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from config.settings import Role
from connectors.tables.model import Column, Table

MAX_STATES = 12
NAMESAKES = 0.8  # a list of people has more different names than this share of its rows


def former_rows(table: Table, roles: Mapping[str, Role], *, has_readings: bool) -> Marked | None:
    """Only in a list of staff. What a leaver sold or was paid still counts."""
    found = (by(it) for by in (_by_state, _by_flag, _by_date) for it in table.columns)
    return next(filter(None, found), None) if lists_staff(table, roles, has_readings=has_readings) else None


def lists_staff(table: Table, roles: Mapping[str, Role], *, has_readings: bool = False) -> bool:
    """Whether it has a row for each employee, and is about them and not about what they did."""
    if is_named(table, "ledger") or is_named(table, "document"):
        return False
    people = people_in(table, roles)
    whole = [it for it in people if not is_called(it, "name_part")]  # a first or last name may well repeat
    if whole and not has_readings and not any(it.distinct > NAMESAKES * (table.rows - it.blanks) for it in people):
        return False
    if is_named(table, "staff"):
        return True
    events = [it for it in table.columns if it.is_date and not is_called(it, "hiring", "leaving", "birth")]
    if any(is_called(it, "employment") for it in table.columns):
        return bool(people) and (not events or any(is_called(it, "hiring") for it in table.columns))
    return any(is_called(it, "staff") for it in people) and not events and "amount" not in roles.values()


def people_in(table: Table, roles: Mapping[str, Role]) -> list[Column]:
    return [it for it in table.columns if roles[it.name] in ("id", "label") and is_personal(it)]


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


def _by_state(column: Column) -> Marked | None:
    """Under another name than Status, the values must speak of work: Separated is a marital status too."""
    if not column.values or column.distinct > MAX_STATES:
        return None
    gone = tuple(it for it in column.values if lexicon().hinted("present" if _is_denial(it) else "former", it))
    has_present = any(lexicon().hinted("present", it) for it in column.values if it not in gone)
    is_state = has_present or (is_called(column, "state") and (len(gone) < column.distinct or column.blanks))
    return Marked(column, gone) if gone and is_state and (_is_of_work(column) or _are_of_work(gone)) else None


def _by_flag(column: Column) -> Marked | None:
    if not 0 < column.distinct <= 2 or not _is_of_work(column):
        return None
    says = "yes" if is_called(column, "former", "leaving") else "no" if is_called(column, "present") else ""
    values = tuple(it for it in column.held if says and lexicon().is_one_of(says, it))
    return Marked(column, values) if values else None


def _by_date(column: Column) -> Marked | None:
    is_leaving = column.is_date and is_called(column, "leaving") and _is_of_work(column)
    return Marked(column, ()) if is_leaving and column.blanks else None


def _is_of_work(column: Column) -> bool:
    return says_only(column, "leaving", "former", "present", "state", "staff", "date", "of_work")


def _are_of_work(values: tuple[str, ...]) -> bool:
    return lexicon().hinted("out_of_work", *values)


def _is_denial(value: str) -> bool:
    return any(key(value)[: len(it)] == it for it in lexicon().keys_of("denial"))
