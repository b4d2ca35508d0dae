"""Figures in text: writing one with its unit, and finding those that somebody wrote."""

import re
from dataclasses import dataclass
from functools import cache
from typing import TypeGuard

from agent.language.calendars import Calendar
from agent.language.lexicon import lexicon
from agent.language.numbers import SPELLED, spelled_number
from agent.language.periods import find_periods
from agent.language.tokens import lowered

MAX_ROUNDING = 0.1  # "2K" is no fair way to write 1,600
SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
SCALES |= {"千": 1e3, "万": 1e4, "百万": 1e6, "千万": 1e7, "亿": 1e8}
SCALE = r"百万|千万|[千万亿]|(?:thousand|million|billion|bn|k|m|b)(?![a-z])"
PERCENT = r"%|percent(?:age points?)?|per cent|个百分点|成(?![长本为功交立])"
_FIGURE = re.compile(
    r"(?:(?<![a-z\d_])(?<!\d\.)(\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.(\d+))?"
    rf"|({SPELLED}))(?:\s?({PERCENT})|\s?({SCALE}))?"
)
FOOTNOTE_MARK = re.compile("⁽[^⁾]{1,12}⁾")
_MINUS = re.compile(r"(?:^|[^a-z\d%])[-−](?:[a-z]{0,3}[$£€¥])?$")


@dataclass(frozen=True)
class Style:
    """How a figure is written."""

    percent: bool = False
    prefix: str = ""
    suffix: str = ""
    decimals: int | None = None
    is_code: bool = False  # a year or an id, which takes no separators

    @property
    def unit(self) -> str:
        return "%" if self.percent else (self.prefix + self.suffix).strip()


@dataclass(frozen=True)
class Figure:
    start: int
    end: int
    number: float  # as written, before any scale
    leeway: float  # how far rounding may have moved it
    scale: float  # 0.01 for a percentage
    is_negative: bool
    is_spelled: bool
    unit: str  # as `unit_at` gives it

    @property
    def value(self) -> int | float:
        value = self.number * self.scale
        return int(value) if value.is_integer() else value

    def states(self, value: float, *, in_percent: bool = False, loosely: bool = False) -> bool:
        """Whether it is the value's size, exactly or fairly rounded. `in_percent`: the value may be 12 for 12%."""
        for scale in (0.01, 1) if in_percent and self.scale == 0.01 else (self.scale,):
            error = abs(self.number * scale - abs(value))
            if error <= self.leeway * scale and (loosely or error <= MAX_ROUNDING * abs(value)):
                return value <= 0 or not self.is_negative
        return False


def is_number(cell: object) -> TypeGuard[int | float]:
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def written(value: object, style: Style = Style()) -> str:
    """A figure with its unit: whole numbers in full, others to two decimals or three significant digits."""
    if not is_number(value) or style.is_code:
        return str(value)
    size = abs(value) * 100 if style.percent else abs(value)
    if style.decimals is not None:
        digits = f"{size:,.{style.decimals}f}"
    elif isinstance(size, int):
        digits = f"{size:,}"
    else:
        places = 2 if size >= 1 or not size else 2 - int(f"{size:e}".partition("e")[2])
        digits = f"{size:,.{places}f}"
        digits = (
            digits.removesuffix(".00") if size >= (1 if style.prefix else 1_000) else digits.rstrip("0").rstrip(".")
        )
    return f"{'-' if value < 0 else ''}{style.prefix}{digits}{'%' if style.percent else style.suffix}"


def figures_in(text: str) -> list[Figure]:
    """In digits or in words. The caller leaves out whatever it knows to be a date or a name."""
    unmarked = FOOTNOTE_MARK.sub(lambda mark: "*" * len(mark[0]), text)
    return [_figure(match) for match in _FIGURE.finditer(lowered(unmarked))]


def amounts_in(text: str, calendar: Calendar) -> list[Figure]:
    """Those in digits, less dates and codes such as AB-12. A bare year stays in: it may be a count."""
    dates = [it for it in find_periods(text, calendar) if not text[it.start : it.end].isdecimal()]
    figures = (
        it for it in figures_in(text) if not it.is_spelled and not re.search("[A-Za-z]-$", text[: it.start][-2:])
    )
    return [it for it in figures if not any(date.start <= it.start < date.end for date in dates)]


def unit_at(text: str, start: int = 0) -> str:
    """The unit of time that stands there, by its English name."""
    found = _units().match(lowered(text[start : start + 24]))
    return str(found.lastgroup) if found else ""


def _figure(match: re.Match[str]) -> Figure:
    (start, end), (whole, decimals, spelled, percent, scale) = match.span(), match.groups("")
    number = spelled_number(spelled) if spelled else float(f"{whole.replace(',', '')}.{decimals or 0}")
    before, digits = match.string[max(0, start - 18) : start], f"{number:.0f}"
    # "About 1,600" is rounded to hundreds; a bare "1,600" is not.
    is_round = digits.endswith("0") and number and ("~" in before[-5:] or lexicon().cued("hedges", before))
    places = len(decimals) or (len(digits.rstrip("0")) - len(digits) if is_round else 0)
    size = 0.01 if percent or spelled.startswith("百分之") else SCALES.get(scale, 1)
    number, places = (10 * number, places - 1) if percent == "成" else (number, places)  # tenths
    is_negative = bool(_MINUS.search(before[-6:])) and not spelled
    return Figure(
        start, end, number, 0.50001 * 10.0**-places, size, is_negative, bool(spelled), unit_at(match.string, end)
    )


@cache
def _units() -> re.Pattern[str]:
    named = (f"(?P<{unit}>{'|'.join(map(lowered, words))})" for unit, words in lexicon().units.items())
    return re.compile(rf"\)?[\s-]?(?:working |business |calendar |个?工作|个)?(?:{'|'.join(named)})s?(?![a-z])")
