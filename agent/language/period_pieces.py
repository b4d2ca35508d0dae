"""The ways to write a year, a part of one, or a relative date, in English and Chinese."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import lru_cache

from agent.language.calendars import Calendar, Period, shifted
from agent.language.numbers import COUNT, whole_number
from connectors.text import has_han

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may(?! (?:i|we|be|a|an)\b)|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_MONTH_NUMBER = "1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九]"
_YEAR = r"((?:19|20)\d\d)"
_DAY = r"([0-3]?\d)(?:st|nd|rd|th)?"
_NTH = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4}
_UNITS = {"天": "day", "日": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "季": "quarter"}
_UNITS |= {"季度": "quarter", "年": "year", "年度": "year"}
_UNITS |= {"wk": "week", "mo": "month", "mth": "month", "qtr": "quarter", "yr": "year"}
_SHIFTS = {"last": -1, "previous": -1, "prior": -1, "next": 1, "上": -1, "上上": -2, "下": 1, "去": -1, "前": -2}
_SHIFTS |= {"明": 1, "昨": -1, "yesterday": -1, "前一": -1, "下一": 1, "上一": -1}
# Letters and digits may not run on into a neighbour; Chinese characters may.
_EDGE = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"


@dataclass(frozen=True)
class Piece:
    """A year, a part of some year, or dates that need no more context."""

    year: int | None = None
    fiscal: bool = False
    month: int = 1
    months: int = 12
    day: int | None = None
    last_day: int | None = None
    fixed: Period | None = None
    start: int = 0
    end: int = 0

    @property
    def is_year(self) -> bool:
        return not self.fixed and self.months == 12

    @property
    def lacks_year(self) -> bool:
        return not self.fixed and self.year is None


def pieces_in(text: str, calendar: Calendar) -> list[Piece]:
    """Of pieces that overlap, the one that starts first, and then the longest."""

    def found() -> Iterator[Piece]:
        for pattern, build in _patterns(calendar, has_han(text)):
            for match in pattern.finditer(text):
                try:
                    yield replace(build(*match.groups()), start=match.start(), end=match.end())
                except (ValueError, OverflowError):
                    continue

    pieces: list[Piece] = []
    for piece in sorted(found(), key=lambda piece: (piece.start, -piece.end)):
        if not pieces or piece.start >= pieces[-1].end:
            pieces.append(piece)
    return pieces


@lru_cache(maxsize=64)
def _patterns(calendar: Calendar, in_chinese: bool) -> list[tuple[re.Pattern[str], Callable[..., Piece]]]:
    today = calendar.today
    fiscal_year = today.year - (today.month < calendar.fiscal_year_starts)

    def month(name: str) -> int:
        return _MONTHS.index(name[:3]) + 1

    def part(number: int, months: int, fiscal: bool = False) -> Piece:
        return Piece(month=(number - 1) * months + 1, months=months, fiscal=fiscal)

    def days(month: int, first: str, last: str) -> Piece:
        return Piece(month=month, months=1, day=int(first), last_day=max(int(first), int(last)))

    def relative(word: str, unit: str) -> Piece:
        unit, shift = _UNITS.get(unit, unit), _SHIFTS.get(word, 0)
        origin = calendar.anchor if calendar.anchor and word in ("previous", "prior", "next", "前一", "下一") else today
        return Piece(year=origin.year + shift) if unit == "year" else Piece(fixed=shifted(origin, unit, shift))

    def recent(count: str, unit: str) -> Piece:
        unit = _UNITS.get(unit, unit)
        first = shifted(today, unit, -whole_number(count))
        return Piece(fixed=Period(first.start, shifted(today, unit, -1).end))

    def coming(count: str, unit: str) -> Piece:
        days = {"day": 1, "week": 7}.get(unit := _UNITS.get(unit, unit))
        last = shifted(today, unit, whole_number(count))
        return Piece(
            fixed=Period(
                today,
                today + timedelta(days * whole_number(count))
                if days
                else min(last.start + timedelta(today.day - 1), last.end),
            )
        )

    def to_date(unit: str) -> Piece:
        unit = {"y": "year", "q": "quarter", "m": "month"}[unit[0]]
        return Piece(fixed=Period(shifted(today, unit, 0).start, today))

    def last_named(name: str) -> Piece:
        return Piece(year=today.year - (month(name) >= today.month), month=month(name), months=1)

    anywhere: list[tuple[str, Callable[..., Piece]]] = [
        (rf"{_YEAR}[-/.](\d\d?)[-/.](\d\d?)", lambda y, m, d: Piece(int(y), month=int(m), months=1, day=int(d))),
        (rf"{_YEAR}[-/](0?[1-9]|1[0-2])", lambda y, m: Piece(int(y), month=int(m), months=1)),
        (rf"{_YEAR}q([1-4])", lambda y, q: replace(part(int(q), 3), year=int(y))),
        (rf"{_YEAR}(?:\s*年度?)?", lambda y: Piece(int(y))),
        (r"(?:fy|fiscal(?: year)?|financial year) ?(?:20)?(\d\d)", lambda y: Piece(2000 + int(y), fiscal=True)),
        (rf"{_YEAR}\s*(?:会计年度|财政年度|财年|fiscal year)", lambda y: Piece(int(y), fiscal=True)),
        (
            r"(this|current|last|previous|本|这|上一?)个?\s*(?:(?:fiscal|financial) year|fy|会计年度|财政年度|财年)",
            lambda word: Piece(fiscal_year + _SHIFTS.get(word, 0), fiscal=True),
        ),
        (r"(fiscal )?q([1-4])", lambda fiscal, n: part(int(n), 3, bool(fiscal))),
        (r"h([12])", lambda n: part(int(n), 6)),
        (rf"({'|'.join(_NTH)}) quarter", lambda n: part(_NTH[n], 3)),
        (r"(first|1st|second|2nd)[ -]half(?: of the year)?", lambda n: part(_NTH[n], 6)),
        (_MONTH, lambda name: part(month(name), 1)),
        (rf"last {_MONTH}", last_named),
        (rf"this {_MONTH}", lambda name: Piece(today.year, month=month(name), months=1)),
        (rf"{_DAY} (?:of )?{_MONTH}", lambda d, name: Piece(month=month(name), months=1, day=int(d))),
        (rf"{_MONTH} {_DAY}", lambda name, d: Piece(month=month(name), months=1, day=int(d))),
        (
            rf"(?:between (?=\w+ and))?{_DAY} ?(?:[-–]|to|(?<=between \d )and|(?<=between \d\d )and) ?{_DAY} {_MONTH}",
            lambda d, last, name: days(month(name), d, last),
        ),
        (
            rf"{_MONTH} {_DAY} ?(?:[-–]|to) ?{_DAY}(?! (?:{'|'.join(_MONTHS)}))",
            lambda name, d, last: days(month(name), d, last),
        ),
        (r"the (week|month|quarter|year) before(?: that)?(?! \w)", lambda unit: relative("previous", unit)),
        (
            r"(?:over )?(?:the )?(this|current|last|previous|prior|next) (week|month|quarter|year|wk|mo|mth|qtr|yr)",
            relative,
        ),
        (r"(today|yesterday)", lambda word: relative(word, "day")),
        (rf"(?:over )?(?:the )?(?:last|past|previous) ({COUNT}) (day|week|month|quarter|year)s", recent),
        (rf"(?:over )?(?:the )?(?:next|coming) ({COUNT}) (day|week|month)s", coming),
        (r"(year|quarter|month)[ -]to[ -]date", to_date),
        (r"([yqm])td", to_date),
    ]
    chinese: list[tuple[str, Callable[..., Piece]]] = [
        (r"(?:民国\s*)?(1[01]\d|12[0-5])\s*年度?", lambda y: Piece(int(y) + 1911)),
        (r"(?:民国\s*)?([89]\d|1[01]\d)(?=\s*[-~到至]\s*(?:[89]|1[0-2])\d\s*年)", lambda y: Piece(int(y) + 1911)),
        (r"民国\s*([1-9]\d)\s*年度?", lambda y: Piece(int(y) + 1911)),
        (r"(?<![满过达续存])([89]\d)\s*年度?(?![代以前后内来间历])", lambda y: Piece(int(y) + 1911)),  # not a length
        (r"第\s*([1-4一二三四])\s*季度?", lambda n: part(whole_number(n), 3)),
        (r"([上下])半年", lambda half: part(1 if half == "上" else 2, 6)),
        (rf"({_MONTH_NUMBER})\s*月份?", lambda m: part(whole_number(m), 1)),
        (rf"({_MONTH_NUMBER})(?=\s*[-~到至和跟与、]\s*(?:{_MONTH_NUMBER})\s*月)", lambda m: part(whole_number(m), 1)),
        (r"(\d\d?)\s*月\s*(\d\d?)\s*[日号]", lambda m, d: Piece(month=int(m), months=1, day=int(d))),
        (r"(?<=年)前([2-9二两三四五六七八九]|1[01]|十一?)个月", lambda count: Piece(months=whole_number(count))),
        (r"前([两二三])季", lambda count: Piece(months=3 * whole_number(count))),
        (r"(\d\d?)\s*月\s*(\d\d?)\s*[日号]?\s*[-–~到至]\s*(\d\d?)\s*[日号]", lambda m, d, last: days(int(m), d, last)),
        (r"(这一?|本|上上|上一?|前一|下一?)个?(月|季度?|周|星期|礼拜)", relative),
        (r"(今|本|去|前|明)(年度?)", relative),
        (r"(今|昨|前)(天|日)", relative),
        (rf"(?:最近|过去|近)\s*({COUNT})\s*个?(天|日|周|星期|月|季|年)", recent),
        (rf"(?:未来|接下来)\s*({COUNT})\s*个?(天|日|周|星期|月)内?", coming),
    ]
    return [
        (re.compile(rf"{_EDGE}(?!(?<=\d[.,])\d)(?:{pattern}){_EDGE}(?!(?<=\d)[.,]\d)"), build)
        for pattern, build in (anywhere + chinese if in_chinese else anywhere)
    ]
