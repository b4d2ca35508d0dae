"""The values that formulas work on, and how a spreadsheet turns one kind into another."""

import datetime as dt
import re
from dataclasses import dataclass
from functools import cached_property

from connectors.tables.cells import ERROR
from connectors.tables.grid import as_text

EPOCH = dt.datetime(1899, 12, 30)
DAY = dt.timedelta(days=1)
MAX_TEXT = 2_000
_ERROR = re.compile(f"{ERROR}|^#N/A$")

Scalar = float | str | bool | None


class Unknown(Exception):
    """We can't say what a spreadsheet would show. Unlike its own errors, IFERROR doesn't catch this."""


class Failed(Exception):
    """A spreadsheet would show this error."""


@dataclass
class Cells:
    """The cells of a reference, row by row."""

    values: list[Scalar]
    width: int

    def column(self, index: int) -> list[Scalar]:
        return self.values[index :: self.width]

    @cached_property
    def first_rows(self) -> dict[tuple[type, Scalar], int]:
        """Where each value first stands in the first column."""
        return {key(value): row for row, value in reversed([*enumerate(self.column(0))])}


Value = Scalar | Cells


def key(value: Scalar) -> tuple[type, Scalar]:
    """Equal for values that a spreadsheet takes as equal: it ignores case, and digits past the fifteenth."""
    return type(value), value.lower() if isinstance(value, str) else float(as_text(value)) if type(
        value
    ) is float else value


def from_cell(cell: object) -> Scalar:
    if isinstance(cell, str | bool):
        return None if cell == "" else cell
    if isinstance(cell, int | float):
        return float(cell)
    if isinstance(cell, dt.date):
        return (dt.datetime.fromisoformat(cell.isoformat()).replace(tzinfo=None) - EPOCH) / DAY
    if isinstance(cell, dt.time):
        return from_cell(dt.datetime.combine(EPOCH, cell))
    return cell / DAY if isinstance(cell, dt.timedelta) else None


def as_moment(serial: float) -> dt.date:
    span = dt.timedelta(seconds=round(serial * 86_400))
    return EPOCH + span if span.seconds else (EPOCH + span).date()


def scalar(value: Value) -> Scalar:
    if isinstance(value, Cells):
        if len(value.values) != 1:
            raise Unknown
        value = value.values[0]
    if isinstance(value, str) and _ERROR.match(value):
        raise Failed(value)
    return value


def number(value: Value) -> float:
    if not isinstance(found := scalar(value), str):
        return float(found or 0)
    if re.fullmatch(r" *-?\d+(\.\d+)? *", found):
        return float(found)
    # Whether "1,200" or "3/4" is a number depends on the reader's locale.
    raise Unknown if re.search(r"\d", found) else Failed("#VALUE!")


def text(value: Value) -> str:
    if len(found := as_text(scalar(value))) > MAX_TEXT:
        raise Unknown
    return found


def numbers(*values: Value) -> list[float]:
    """As SUM takes them: text and blanks in a reference are passed over."""
    found: list[float] = []
    for value in values:
        if isinstance(value, Cells):
            found += [it for it in map(scalar, value.values) if type(it) is float]
        else:
            found.append(number(value))
    return found


def compare(left: Value, right: Value) -> int:
    """Numbers come before text, and text before TRUE and FALSE. A blank is the other's kind of nothing."""
    one, other = scalar(left), scalar(right)
    kind = type(other if one is None else one) if (one, other) != (None, None) else float

    def rank(value: Scalar) -> tuple[int, Scalar]:
        own, folded = key(kind() if value is None else value)
        return [float, str, bool].index(own), folded

    return (rank(one) > rank(other)) - (rank(one) < rank(other))
