"""The columns of the table `work_items`."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from connectors.projects.model import Cell, WorkItem
from connectors.tables.naming import free_name
from connectors.text import identifier

MAX_CUSTOM_COLUMNS = 30
MAX_CELL_CHARACTERS = 255  # what Jira allows a one-line text field
# Jira's own bookkeeping, whatever a site calls it: ranks, colours, time in status, and the data of apps.
_MACHINE_TEXT = re.compile(r"\d\|[0-9a-z]+:[0-9a-z]*$|ghx-label-|\d+_\*:\*_|\[?\{|com\.atlassian\.")
_UNINFORMATIVE = {"rank", "rank_obsolete", "issue_color", "epic_color", "epic_colour", "epic_status", "development"}


@dataclass(frozen=True)
class Row:
    source: str
    item: WorkItem
    parent_name: str
    overdue: bool


_FIXED: dict[str, tuple[str, Callable[[Row], object]]] = {
    "source": ("VARCHAR", lambda row: row.source),
    "key": ("VARCHAR", lambda row: row.item.key),
    "name": ("VARCHAR", lambda row: row.item.name),
    "type": ("VARCHAR", lambda row: row.item.type),
    "status": ("VARCHAR", lambda row: row.item.status),
    "category": ("VARCHAR", lambda row: row.item.category),
    "parent_key": ("VARCHAR", lambda row: row.item.parent),
    "parent_name": ("VARCHAR", lambda row: row.parent_name),
    "project": ("VARCHAR", lambda row: row.item.project),
    "owner": ("VARCHAR", lambda row: row.item.owner),
    "labels": ("VARCHAR", lambda row: ", ".join(row.item.labels)),
    "versions": ("VARCHAR", lambda row: ", ".join(row.item.versions)),
    "created": ("DATE", lambda row: row.item.created),
    "start": ("DATE", lambda row: row.item.start),
    "due": ("DATE", lambda row: row.item.due),
    "updated": ("DATE", lambda row: row.item.updated),
    "blocked": ("BOOLEAN", lambda row: row.item.blocked),
    "overdue": ("BOOLEAN", lambda row: row.overdue),
    "priority": ("VARCHAR", lambda row: row.item.priority),
    "sprint": ("VARCHAR", lambda row: "".join(row.item.sprints[-1:])),
    "carried_over": ("VARCHAR", lambda row: " > ".join(row.item.sprints) if len(row.item.sprints) > 1 else ""),
    "points": ("DOUBLE", lambda row: row.item.points),
    # Without a column of this name, a question about "story points" reads as the points of stories alone.
    "story_points": ("DOUBLE", lambda row: row.item.points),
    "resolved": ("DATE", lambda row: row.item.resolved),
    "tracker": ("VARCHAR", lambda row: row.item.tracker),
    "reporter": ("VARCHAR", lambda row: row.item.reporter),
    "components": ("VARCHAR", lambda row: ", ".join(row.item.components)),
    "url": ("VARCHAR", lambda row: row.item.url),
}
FOLLOWS_FROM = {"overdue": "due"}  # without the second column, the first is false on every row


def lay_out(rows: Sequence[Row]) -> tuple[dict[str, str], list[list[object]]]:
    """DuckDB types by column, and rows with None for blanks."""
    types = {name: kind for name, (kind, _) in _FIXED.items()}
    table = [[None if (value := read(row)) == "" else value for _, read in _FIXED.values()] for row in rows]
    for field, cells in sorted(_custom_fields(rows).items()):
        name = identifier(field)
        name = free_name(identifier(f"custom {name}") if name in _FIXED or not name[:1].isalpha() else name, types)
        types[name], values = _typed(cells)
        for n, line in enumerate(table):
            line.append(values.get(n))
    return types, table


def _custom_fields(rows: Sequence[Row]) -> dict[str, dict[int, Cell]]:
    """The most filled of those that are worth a column, with their cells by row."""
    fields: dict[str, dict[int, Cell]] = defaultdict(dict)
    for n, row in enumerate(rows):
        for cell in row.item.custom:
            cells = fields[cell.field.casefold()]
            # Two fields may share a name. Neither value is lost, and neither passes for the number of both.
            cells[n] = Cell(cell.field, f"{cells[n].text}, {cell.text}") if cells.get(n, cell) != cell else cell
    useful = [field for field, cells in fields.items() if not _is_noise(field, [it.text for it in cells.values()])]
    useful.sort(key=lambda field: (-len(fields[field]), field))
    return {field: fields[field] for field in useful[:MAX_CUSTOM_COLUMNS]}


def _is_noise(field: str, texts: list[str]) -> bool:
    return (
        identifier(field) in _UNINFORMATIVE
        or field.startswith("[chart]")
        or any(len(text) > MAX_CELL_CHARACTERS for text in texts)
        or all(map(_MACHINE_TEXT.match, texts))
    )


def _typed(cells: dict[int, Cell]) -> tuple[str, dict[int, object]]:
    numbers = {n: cell.number for n, cell in cells.items() if cell.number is not None}
    if len(numbers) == len(cells):
        if all(number.is_integer() for number in numbers.values()):
            return "BIGINT", {n: int(number) for n, number in numbers.items()}
        return "DOUBLE", dict(numbers)
    if all(cell.day for cell in cells.values()):
        return "DATE", {n: cell.day for n, cell in cells.items()}
    return "VARCHAR", {n: cell.text for n, cell in cells.items()}
