"""Rows that someone has struck out."""

from typing import Literal

from connectors.tables.cells import DATE, NUMBER, TEXT
from connectors.tables.cleaning.layout.body import Body
from connectors.tables.cleaning.layout.headers import filled
from connectors.tables.notes import Note


def find_struck(body: Body, setting: Literal["keep", "drop"] | None) -> tuple[set[int], list[Note]]:
    """The places to leave out, and what to say of them and of the rows that are struck only in part."""
    marks = body.grid.marks
    whole, figures, names = set(), set(), set()
    for row in {row for each in marks.values() for row in each.struck | each.part_struck}:
        if (place := body.place(row)) is None:
            continue
        pattern = body.patterns[place]
        struck = {column for column in filled(pattern) if column in marks and row in marks[column].struck}
        touched = struck | {
            column for column in filled(pattern) if column in marks and row in marks[column].part_struck
        }
        if len(struck) == len(filled(pattern)):
            whole.add(place)
        elif any(body.usual[column] == NUMBER or pattern[column] == NUMBER for column in touched):
            figures.add(place)
        elif pattern.find(TEXT if TEXT in pattern else DATE) in struck:
            names.add(place)
    if setting == "keep":
        found = {"struck_kept": whole | figures | names}
    elif setting == "drop":
        found = {"struck_out": whole | figures | names}
    else:
        found = {"struck_out": whole, "struck_figure": figures, "struck_label": names}
    return found.get("struck_out", set()), [body.note(key, places) for key, places in found.items() if places]
