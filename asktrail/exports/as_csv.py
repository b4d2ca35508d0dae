"""An export as CSV: plain values, with each unit in its column's heading."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from agent.language.wording.voice import Voice
from asktrail.exports.sheet import Sheet, without_noise
from audit.safe_csv import csv_text
from audit.trail.records import Column

_LOSES_DIGITS = re.compile(r"0\d+|\d{16,}", re.ASCII)


def as_csv(sheets: Sequence[Sheet]) -> bytes:
    """Without the byte order mark, Excel misreads anything but ASCII."""
    return csv_text(_lines(sheets)).encode("utf-8-sig", errors="replace")


def csv_notes(sheets: Sequence[Sheet], say: Voice) -> list[str]:
    cells = (it for sheet in sheets for row in sheet.rows for it in row)
    has_codes = any(isinstance(it, str) and _LOSES_DIGITS.fullmatch(it) for it in cells)
    return [say("stacked", len(sheets))] * (len(sheets) > 1) + [say("codes")] * has_codes


def _lines(sheets: Sequence[Sheet]) -> Iterator[Iterable[Any]]:
    """The first table starts on the first line, as a program expects. Any other follows a blank line and its title."""
    for n, sheet in enumerate(sheets):
        yield from ([], [sheet.meaning]) if n else ()
        yield [_heading(it) for it in sheet.columns]
        yield from (map(without_noise, row) for row in sheet.rows)


def _heading(column: Column) -> str:
    unit = (column.prefix + column.suffix).strip()
    return f"{column.title} ({unit})" if unit and not column.percent else column.title
