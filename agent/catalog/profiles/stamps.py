"""Reads the period in a file's name, a tab's or a header, as people abbreviate it there."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

from agent.language.calendars import Calendar
from agent.language.period_pieces import pieces_in
from agent.language.tokens import lowered, tidy
from connectors.tables.model import Grain

_CALENDAR = Calendar(date(2000, 1, 1))  # relative dates are not used
_MONTH, _DAY, _YEAR = "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])", r"((?:19|20)\d\d)"
_SHORT_YEAR = re.compile(
    r"\b((?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|q[1-4])[-' ]?([12]\d|3[0-5])\b(?!,? \d)"
)
_SPELLINGS = [
    (r"_|(?<=[a-z]{3})(?=\d)|(?<=\d)(?=[a-z]{3})", " "),
    (rf"(?<!\d)(1[01]\d)[-./ ]?{_MONTH}(?![\d月])", r"\1年\2月"),
    (rf"(?<!\d){_YEAR}[-./ ]?{_MONTH}[-./ ]?{_DAY}(?:[- t]?\d\d[-:. ]?\d\d(?:[-:. ]?\d\d)?)?(?!\d)", r"\1-\2-\3"),
    (rf"(?<!\d){_YEAR}(?:[-./ ]?m?{_MONTH}|[-./]([1-9]))(?![-\d月])", r"\1-\2\3"),
    (rf"(?<![-\d]){_MONTH}[-./ ]?{_YEAR}(?!\d)", r"\2-\1"),
]
_GRAINS: dict[int, Grain] = {1: "month", 3: "quarter", 12: "year"}


@dataclass(frozen=True, order=True)
class Stamp:
    year: int  # 0 if it is not given
    month: int
    day: int  # 0 for a longer period
    months: int
    is_fiscal: bool = False

    @property
    def grain(self) -> Grain:
        return "day" if self.day else _GRAINS[self.months]

    @property
    def start(self) -> date | None:
        """None if the calendar can't place it."""
        return date(self.year, self.month, self.day or 1) if self.year and not self.is_fiscal else None

    def __str__(self) -> str:
        year, quarter = f"{'FY' * self.is_fiscal}{self.year or ''}", f"Q{self.month // 3 + 1}"
        if not self.year:
            return quarter if self.grain == "quarter" else f"{date(2000, self.month, 1):%B} {self.day or ''}".strip()
        parts = {"year": [], "quarter": [quarter], "month": [f"{self.month:02}"]}
        return "-".join([year, *parts.get(self.grain, [f"{self.month:02}", f"{self.day:02}"])])


UNSTAMPED = Stamp(0, 0, 0, 0)  # sorts before any other


@dataclass(frozen=True)
class Stamped:
    stamp: Stamp | None
    rest: str  # the text without it, in lower case


def read_stamps(texts: Sequence[str]) -> list[Stamped]:
    """Read together, since Jan 26 is a day beside Jan 27 and a month beside Feb 26."""
    short = [found for it in texts if (found := _SHORT_YEAR.search(lowered(tidy(it)).replace("_", " ")))]
    are_days = len({it[1] for it in short}) == 1 and len({it[2] for it in short}) > 1 and short[0][1][0] != "q"
    return [read_stamp(it, short_years=not are_days) for it in texts]


@lru_cache(maxsize=20_000)
def read_stamp(text: str, *, short_years: bool = True) -> Stamped:
    text = lowered(tidy(text))
    if not re.search(r"\d|jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec|[月季]|quarter", text):
        return Stamped(None, text.replace("_", " "))
    for pattern, replacement in _SPELLINGS:
        text = re.sub(pattern, replacement, text)
    text = _SHORT_YEAR.sub(r"\1 20\2", text) if short_years else text
    pieces = [it for it in pieces_in(text, _CALENDAR) if not it.fixed and it.months in _GRAINS]
    finest = min(reversed(pieces), key=lambda it: (it.months, not it.day), default=None)
    if not finest:
        return Stamped(None, text)
    dated = finest if finest.year else next((it for it in reversed(pieces) if it.year), finest)
    stamp = Stamp(dated.year or 0, finest.month, finest.day or 0, finest.months, dated.fiscal)
    try:
        date(stamp.year or 2000, stamp.month, stamp.day or 1)
    except ValueError:
        return Stamped(None, text)
    for it in pieces:
        text = text[: it.start] + " " * (it.end - it.start) + text[it.end :]
    return Stamped(stamp, text)


def in_year(stamp: Stamp, year: int) -> Stamp:
    return stamp if stamp.year else replace(stamp, year=year)
