"""CSV that a spreadsheet opens without running any of it."""

import csv
import io
import re
from collections.abc import Iterable

from audit.safe_text import inert

_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\ufeff]*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-([0-9][0-9,]*(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?%?")


def csv_line(cells: Iterable[object]) -> str:
    return csv_text([cells])


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Each with its line ending. None is an empty cell. Text that could be a formula gets a `'` in front."""
    lines = io.StringIO()
    csv.writer(lines).writerows(map(_disarmed, cells) for cells in rows)
    return lines.getvalue()


def _disarmed(cell: object) -> str:
    text = "" if cell is None else str(cell)
    if text[:1].isalnum() and text.isprintable():  # as nearly every cell is, which halves the time of an export
        return text
    text = inert(text)
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text
