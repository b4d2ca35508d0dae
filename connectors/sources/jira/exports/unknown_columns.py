"""Jira's translations vary, and a parent or a due date under an unknown header would be missed without a word."""

import re
from dataclasses import replace

from connectors.sources.jira.exports.layout import Layout
from connectors.sources.jira.exports.shape import ID, columns_of, holds_own
from connectors.sources.jira.meanings import KEY, is_epic_type

_DATE = re.compile(r"\d{1,4}[-/.][^-/ ]{1,12}[-/.]\d{1,4}(?:\D{1,6}\d{1,2}:\d\d.*)?")
_ADVICE = "export it with Jira's language set to English"


def account_for(layout: Layout, records: list[list[str]]) -> tuple[Layout, list[str]]:
    """The layout with the columns that their cells prove, and a doubt for those that they only suggest."""
    if layout.is_english:
        return layout, []
    columns, doubts = dict(layout.columns), []
    key = columns["key"][0]
    rows = [it for it in records if key < len(it) and KEY.fullmatch(it[key].strip())]
    cells = columns_of(layout.header, rows)
    unknown = [i for i in layout.unknown if cells[i]]
    if "id" not in columns and key + 1 in unknown and holds_own(ID, cells[key + 1], len(rows)):
        columns["id"] = [key + 1]
    if "parent" not in columns:
        own = [*columns.get("id", []), key]
        issues = {cell for i in own for cell in cells[i]}
        # A key may be that of a linked issue, so it proves a parent only if it is an epic's.
        epics = {it[key] for it in rows for i in columns.get("type", []) if i < len(it) and is_epic_type(it[i])}
        pointing = [i for i in unknown if i not in own and issues.intersection(cells[i])]
        proved = [i for i in pointing if all(ID.fullmatch(cell) or cell in epics for cell in cells[i])]
        if proved:
            columns["parent"] = proved[:1]
        else:
            doubts += [f"its column {layout.header[i][:40]!r} may hold parents; {_ADVICE}" for i in pointing[:1]]
    if "due" not in columns:
        dated = [i for i in unknown if all(map(_DATE.fullmatch, cells[i]))]
        doubts += [f"its column {layout.header[i][:40]!r} may hold due dates; {_ADVICE}" for i in dated[:1]]
    return replace(layout, columns=columns), doubts
