"""Finds a table's key, and the things that span its rows."""

from collections.abc import Iterator, Mapping
from typing import Literal

from agent.catalog.profiles.naming import called, is_called, is_named, is_named_for, subjects
from agent.catalog.profiles.profile import Thing
from agent.language.tokens import key
from config.settings import Role
from connectors.tables.model import Column, Grouping, Table

Roles = Mapping[str, Role]
Verdict = Literal["once", "each", "unsure"]
FIGURES = ("amount", "rate", "level")


def key_of(table: Table, roles: Roles) -> tuple[str, ...]:
    """A column that happens not to repeat is no key, unless it is an id, comes first or is named for the table."""
    whole = [it for it in table.columns if it.distinct == table.rows > 1]
    able = [it for it in whole if roles[it.name] == "id" and is_own_key(it, table)]
    several = table.structure.key
    if not able and several and all(roles[it] in ("id", "label", "time") for it in several):
        return several
    able = able or [it for it in whole if roles[it.name] in ("label", "time") and is_own_key(it, table)]
    return (able[0].name,) if able else ()


def is_own_key(column: Column, table: Table) -> bool:
    first = next(it for it in table.columns if it.distinct > 1 or it is column)
    return column is first or any(not it or is_named_for(table, it) for it in subjects(column))


def things_in(table: Table, roles: Roles, time: Column | None, has_readings: bool) -> tuple[Thing, ...]:
    """Each column belongs to the finest thing that can claim it: an order, and not its customer."""
    found = [it for grouping in table.structure.groupings if (it := _thing(table, grouping, roles, time, has_readings))]
    found.sort(key=lambda it: (not it.is_counted, not it.has_lines, -_column(table, it.key[-1]).distinct, -len(it.key)))
    return tuple(_without_rivals(found))


def declared_things(
    table: Table, declared: Mapping[str, list[str]], roles: Roles, own_key: tuple[str, ...]
) -> tuple[Thing, ...]:
    """The table counts the one that has its key, or that it is named for."""
    things: list[Thing] = []
    for names, own in declared.items():
        columns = [it for it in table.columns if it.name in own]
        if all(map(table.column, parts := tuple(names.split("+")))):
            leads = table.is_key(first := _column(table, parts[0])) and first.blanks > 0
            things.append(
                Thing(
                    parts,
                    once=tuple(it.name for it in columns if roles[it.name] in FIGURES),
                    carried=(*parts[:leads], *(it.name for it in columns if it.blanks)),
                    is_counted=parts == own_key or _is_named_for(table, _column(table, parts[-1]), is_document=True),
                    has_lines=is_called(_column(table, parts[-1]), "document"),
                )
            )
    return tuple(things)


def _thing(table: Table, grouping: Grouping, roles: Roles, time: Column | None, has_readings: bool) -> Thing | None:
    name = _column(table, grouping.key[-1])
    if any(roles[it] in FIGURES for it in grouping.key) or (
        grouping.leads and not _opens_its_rows(table, grouping, time)
    ):
        return None
    own = {*grouping.key, *grouping.shared, *grouping.first_only}
    is_event = not time or time.name in own
    is_bare = () in subjects(name)
    is_id = roles[name.name] == "id" or is_bare or _looks_numbered(name)
    names_document = is_id and (is_called(name, "document") or (is_bare and is_named(table, "document")))
    # Tasks with ids of their own are no lines of their owner, though only each owner's first has a start date.
    has_own_ids = any(roles[it.name] == "id" and it.distinct == table.rows for it in table.columns)
    is_headed = len(grouping.on_every_first) + grouping.leads > 1 and (grouping.leads or not has_own_ids)
    is_document = is_event and bool(names_document or is_headed or grouping.summed)
    # A number that comes again on other dates, with nothing else alike, may just have been used again.
    is_one = is_event or (has_readings and not names_document) or len(grouping.shared) > len(grouping.by_chance)
    is_its_name = is_id and _is_named_for(table, name, is_document=is_document)

    carried = (*grouping.key[: grouping.leads], *grouping.first_only) if is_document else ()
    figures = [it for it in table.columns if roles[it.name] in FIGURES and it.name not in table.structure.products]
    varies = any(roles[it.name] == "amount" and it.name not in own for it in table.columns)
    repeated = [it for it in figures if it.name in grouping.shared]
    if is_document:
        verdicts = {it.name: _on_lines(it, name, grouping, varies=varies) for it in repeated}
    else:
        verdicts = {it.name: _on_records(it, name, grouping, may_stand=varies and not has_readings) for it in repeated}
    once = tuple(it.name for it in figures if it.name in carried or verdicts.get(it.name) == "once")
    unsure = tuple(it for it in verdicts if verdicts[it] == "unsure" and roles[it] == "amount")
    if not (once or carried or unsure or is_its_name or (is_document and names_document)):
        return None
    return Thing(grouping.key, once, carried, unsure, is_its_name and is_one, has_lines=is_document or is_its_name)


def _on_lines(figure: Column, name: Column, grouping: Grouping, *, varies: bool) -> Verdict:
    """Of a figure that is the same on all of an order's lines. `varies`: some other amount is not."""
    is_telling = figure.name not in grouping.by_chance
    is_its = _is_called_after(figure, name) or is_called(figure, "whole_amount")
    if figure.name in grouping.summed:
        return "once"
    if is_called(figure, "lines"):
        return "each"
    return "once" if is_telling + is_its + varies > 1 else "unsure" if is_telling or is_its else "each"


def _on_records(figure: Column, name: Column, grouping: Grouping, *, may_stand: bool) -> Verdict:
    """Of one beside records of different dates: a project's budget, or an invoice's total by each payment."""
    is_owed = is_called(name, "document") and _is_called_after(figure, name)
    is_its = figure.name in grouping.summed or (may_stand and (is_owed or is_called(figure, "standing_amount")))
    return "once" if is_its and figure.name not in grouping.by_chance else "each"


def _is_named_for(table: Table, name: Column, *, is_document: bool) -> bool:
    """A bare Number or Name is that of the table's own things, if its rows are the lines of one event."""
    return any(is_named_for(table, it) if it else is_document for it in subjects(name)) and not is_named(table, "lines")


def _opens_its_rows(table: Table, grouping: Grouping, time: Column | None) -> bool:
    """Later lines start with blanks. A blank in the middle of a record only means that it has no such value."""
    first = table.columns[0].name
    is_borne_out = time or table.is_key(_column(table, grouping.key[0]))
    return bool(is_borne_out and grouping.on_every_first) and first in (*grouping.key, *grouping.on_every_first)


def _looks_numbered(column: Column) -> bool:
    return column.is_number or all(any(map(str.isdigit, it)) for it in column.values[:20])


def _is_called_after(column: Column, name: Column) -> bool:
    """As Order total is after Order ID."""
    return any(key(it)[: len(subject)] == subject for it in called(column) for subject in subjects(name) if subject)


def _without_rivals(things: list[Thing]) -> Iterator[Thing]:
    taken: set[str] = set()
    has_lines = has_counted = False
    for it in things:
        is_again = (it.has_lines and has_lines) or (it.is_counted and has_counted)
        if not is_again and taken.isdisjoint((*it.once, *it.unsure, *it.carried)):
            taken.update(it.once, it.unsure, it.carried)
            has_lines, has_counted = has_lines or it.has_lines, has_counted or it.is_counted
            yield it


def _column(table: Table, name: str) -> Column:
    column = table.column(name)
    assert column
    return column
