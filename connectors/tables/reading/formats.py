"""Number formats that carry meaning, and how to restore what a cell shows."""

import datetime as dt
import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache, partial

from connectors.tables.cells import CURRENCY_CODES
from connectors.tables.grid import as_text
from connectors.tables.reading.formulas.values import as_moment
from connectors.tables.reading.raw_sheets import Show

_CURRENCY = re.compile(rf"[A-Z]{{0,3}}\$|[£€¥₩₹]|\b(?:{CURRENCY_CODES})\b")


@lru_cache(maxsize=1_000)
def shown_by(code: str) -> Show | None:
    code = code.split(";")[0]
    if "%" in re.sub(r'"[^"]*"|[\\_].', "", code):
        return partial(_number, lambda text: f"{Decimal(text).scaleb(2):f}%")
    if re.fullmatch("0{2,}", code):
        return partial(_number, lambda text: text.zfill(len(code)))
    if currency := _CURRENCY.search(re.sub(r'\[\$([^-\]]*)[^\]]*\]|_.|["\\]', r"\1", code)):
        return partial(_number, lambda text: f"{currency[0]}{text}")
    return None


def dated_by(code: str) -> Show | None:
    """For a result that we worked out. Stored dates and times arrive as such."""
    letters = re.sub(r'"[^"]*"|[\\_].|\[(?![hms]+\])[^\]]*\]', "", code.split(";")[0].lower())
    if re.search("[yd]|mmm", letters):
        return as_date
    return _as_span if re.search("[hs]", letters) else None


def as_date(value: object) -> object:
    if type(value) is not float:
        return value
    return as_moment(value) if 1 <= value < 2_958_000 else value or None  # up to the year 9999


def _as_span(value: object) -> object:
    return dt.timedelta(value) if type(value) is float and abs(value) < 1e6 else value


def _number(show: Callable[[str], str], value: object) -> object:
    return show(as_text(value)) if type(value) in (int, float) else value
