"""Names for tables and columns."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import accumulate, count

from connectors.tables.model import Table
from connectors.tables.notes import Note
from connectors.text import identifier


def table_name(file_stem: str, sheet: str = "") -> str:
    return identifier(f"{identifier(file_stem) or 'table'} {sheet}")


def may_hold(file_stem: str, table: str) -> bool:
    """Whether a file of this name could give that table."""
    return f"{table}_".startswith(f"{table_name(file_stem)}_")


def leading_names(name: str) -> list[str]:
    """`a` and `a_b` for `a_b`: what a file that holds this table may be called."""
    return list(accumulate(name.split("_"), "{}_{}".format))


def free_name(wanted: str, taken: Container[str]) -> str:
    if wanted not in taken:
        return wanted
    return next(name for n in count(2) if (name := f"{wanted}_{n}") not in taken)


def renamed(wanted: str, name: str) -> Note:
    return Note("renamed", {"name": name, "wanted": wanted})


def name_apart(tables: Sequence[Table]) -> list[Table]:
    """Earlier tables keep their names; a later one of the same name gets a suffix and a note."""
    taken, seen, named = {table.name for table in tables}, set(), []
    for table in tables:
        if table.name in seen:
            name = free_name(table.name, taken)
            taken.add(name)
            table = replace(table, name=name, notes=(*table.notes, renamed(table.name, name)))
        seen.add(table.name)
        named.append(table)
    return named


def column_names(headers: Sequence[str]) -> list[str]:
    wanted = [
        identifier(re.sub(r"(^| / )%$", " percent", header)) or ("number" if header == "#" else f"column_{n}")
        for n, header in enumerate(headers, 1)
    ]
    taken, names = set(wanted), dict[str, None]()
    for name in wanted:
        name = free_name(name, taken) if name in names else name
        taken.add(name)
        names[name] = None
    return list(names)
