"""Finds the periods that a text names, in English and Chinese, as exact dates."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import pairwise

from agent.language.numbers import COUNT, whole_number
from agent.language.tokens import lowered


@dataclass(frozen=True)
class Period:
    start: date
    end: date  # inclusive
    fiscal_year: int | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.start}..{self.end}"

    @staticmethod
    def parse(text: str) -> "Period":
        start, end = map(date.fromisoformat, text.split(".."))
        return Period(start, end)

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1


@dataclass(frozen=True)
class Calendar:
    today: date
    fiscal_year_starts: int = 1
    year: int | None = None  # of a bare month or quarter; by default the latest in which it has begun
    fiscal: bool = False  # whether that year is a fiscal one
    anchor: date | None = None  # what "previous" and "next" count from, if not today


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    period: Period


@dataclass(frozen=True)
class _Piece:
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
_UNITS |= {
    "季度": "quarter",
    "年": "year",
    "年度": "year",
    "wk": "week",
    "mo": "month",
    "mth": "month",
    "qtr": "quarter",
    "yr": "year",
}
_UNIT_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_SHIFTS = {"last": -1, "previous": -1, "prior": -1, "next": 1, "上": -1, "上上": -2, "下": 1, "去": -1, "前": -2}
_SHIFTS |= {"明": 1, "昨": -1, "yesterday": -1, "前一": -1, "下一": 1, "上一": -1}
_SAME_PERIOD = re.compile(r"[\s,-]*(?:of|in|'s|的)?\s*")
_RANGE = re.compile(r"\s*(?:\.\.|to|through|thru|until|till|[-–—~到至])\s*")
_FROM = re.compile(r"(?:\bfrom |\bbetween |从\s*|自\s*)$")
_SINCE = re.compile(r"(?:\bsince (?:the (?:start|beginning) of )?|自从\s*)$")
_ONWARDS = re.compile(r"\s*(?:以来|至今|迄今|到现在|到目前为止|到目前|起|onwards?\b|to date\b)")
_CHANGE = re.compile(r"compar|chang|differ|grow|grew|increas|decreas|变化|成长|增加|减少")


def find_periods(text: str, calendar: Calendar) -> list[Mention]:
    text = lowered(text)
    pieces = _share_years(_join_years(_scan(text, calendar), text), text)
    mentions = []
    for piece in pieces:
        try:
            mentions.append(Mention(piece.start, piece.end, _dates(piece, calendar)))
        except (ValueError, OverflowError):  # 31 February: left as words that nobody accounts for
            continue
    return [_open_ended(mention, text, calendar.today) for mention in _join_ranges(mentions, text)]


def period_around(day: date, unit: str) -> Period:
    """The day, week, month, quarter or year that the day is in."""
    return _shifted(day, unit, 0)


def month_end(day: date) -> date:
    return _months(day.year, day.month, 1).end


def _patterns(calendar: Calendar) -> list[tuple[str, Callable[..., _Piece]]]:
    today = calendar.today
    fiscal_year = today.year - (today.month < calendar.fiscal_year_starts)

    def month(name: str) -> int:
        return _MONTHS.index(name[:3]) + 1

    def part(number: int, months: int, fiscal: bool = False) -> _Piece:
        return _Piece(month=(number - 1) * months + 1, months=months, fiscal=fiscal)

    def days(month: int, first: str, last: str) -> _Piece:
        return _Piece(month=month, months=1, day=int(first), last_day=max(int(first), int(last)))

    def relative(word: str, unit: str) -> _Piece:
        unit, shift = _UNITS.get(unit, unit), _SHIFTS.get(word, 0)
        origin = calendar.anchor if calendar.anchor and word in ("previous", "prior", "next", "前一", "下一") else today
        return _Piece(year=origin.year + shift) if unit == "year" else _Piece(fixed=_shifted(origin, unit, shift))

    def recent(count: str, unit: str) -> _Piece:
        unit = _UNITS.get(unit, unit)
        first = _shifted(today, unit, -whole_number(count))
        return _Piece(fixed=Period(first.start, _shifted(today, unit, -1).end))

    def to_date(unit: str) -> _Piece:
        unit = {"y": "year", "q": "quarter", "m": "month"}[unit[0]]
        return _Piece(fixed=Period(_shifted(today, unit, 0).start, today))

    def last_named(name: str) -> _Piece:
        return _Piece(year=today.year - (month(name) >= today.month), month=month(name), months=1)

    return [
        (rf"{_YEAR}[-/.](\d\d?)[-/.](\d\d?)", lambda y, m, d: _Piece(int(y), month=int(m), months=1, day=int(d))),
        (rf"{_YEAR}[-/](0?[1-9]|1[0-2])", lambda y, m: _Piece(int(y), month=int(m), months=1)),
        (rf"{_YEAR}q([1-4])", lambda y, q: replace(part(int(q), 3), year=int(y))),
        (rf"{_YEAR}(?:\s*年度?)?", lambda y: _Piece(int(y))),
        (r"(?:民国\s*)?(1[01]\d|12[0-5])\s*年度?", lambda y: _Piece(int(y) + 1911)),
        (r"(?:fy|fiscal(?: year)?|financial year) ?(?:20)?(\d\d)", lambda y: _Piece(2000 + int(y), fiscal=True)),
        (rf"{_YEAR}\s*(?:会计年度|财政年度|财年|fiscal year)", lambda y: _Piece(int(y), fiscal=True)),
        (
            r"(this|current|last|previous|本|这|上一?)个?\s*(?:(?:fiscal|financial) year|fy|会计年度|财政年度|财年)",
            lambda word: _Piece(fiscal_year + _SHIFTS.get(word, 0), fiscal=True),
        ),
        (r"(fiscal )?q([1-4])", lambda fiscal, n: part(int(n), 3, bool(fiscal))),
        (r"h([12])", lambda n: part(int(n), 6)),
        (rf"({'|'.join(_NTH)}) quarter", lambda n: part(_NTH[n], 3)),
        (r"(first|1st|second|2nd) half(?: of the year)?", lambda n: part(_NTH[n], 6)),
        (r"第\s*([1-4一二三四])\s*季度?", lambda n: part(whole_number(n), 3)),
        (r"([上下])半年", lambda half: part(1 if half == "上" else 2, 6)),
        (_MONTH, lambda name: part(month(name), 1)),
        (rf"last {_MONTH}", last_named),
        (rf"this {_MONTH}", lambda name: _Piece(today.year, month=month(name), months=1)),
        (rf"{_DAY} (?:of )?{_MONTH}", lambda d, name: _Piece(month=month(name), months=1, day=int(d))),
        (rf"{_MONTH} {_DAY}", lambda name, d: _Piece(month=month(name), months=1, day=int(d))),
        (rf"({_MONTH_NUMBER})\s*月份?", lambda m: part(whole_number(m), 1)),
        (rf"({_MONTH_NUMBER})(?=\s*[-~到至和跟与、]\s*(?:{_MONTH_NUMBER})\s*月)", lambda m: part(whole_number(m), 1)),
        (r"(\d\d?)\s*月\s*(\d\d?)\s*[日号]", lambda m, d: _Piece(month=int(m), months=1, day=int(d))),
        (
            rf"(?:between (?=\w+ and))?{_DAY} ?(?:[-–]|to|(?<=between \d )and|(?<=between \d\d )and) ?{_DAY} {_MONTH}",
            lambda d, last, name: days(month(name), d, last),
        ),
        (
            rf"{_MONTH} {_DAY} ?(?:[-–]|to) ?{_DAY}(?! (?:{'|'.join(_MONTHS)}))",
            lambda name, d, last: days(month(name), d, last),
        ),
        (r"(?<=年)前([2-9二两三四五六七八九]|1[01]|十一?)个月", lambda count: _Piece(months=whole_number(count))),
        (r"the (week|month|quarter|year) before(?: that)?(?! \w)", lambda unit: relative("previous", unit)),
        (r"前([两二三])季", lambda count: _Piece(months=3 * whole_number(count))),
        (r"(\d\d?)\s*月\s*(\d\d?)\s*[日号]?\s*[-–~到至]\s*(\d\d?)\s*[日号]", lambda m, d, last: days(int(m), d, last)),
        (
            r"(?:over )?(?:the )?(this|current|last|previous|prior|next) (week|month|quarter|year|wk|mo|mth|qtr|yr)",
            relative,
        ),
        (r"(这一?|本|上上|上一?|前一|下一?)个?(月|季度?|周|星期|礼拜)", relative),
        (r"(今|本|去|前|明)(年度?)", relative),
        (r"(今|昨|前)(天|日)", relative),
        (r"(today|yesterday)", lambda word: relative(word, "day")),
        (rf"(?:over )?(?:the )?(?:last|past|previous) ({COUNT}) (day|week|month|quarter|year)s", recent),
        (rf"(?:最近|过去|近)\s*({COUNT})\s*个?(天|日|周|星期|月|季|年)", recent),
        (r"(year|quarter|month)[ -]to[ -]date", to_date),
        (r"([yqm])td", to_date),
    ]


def _scan(text: str, calendar: Calendar) -> list[_Piece]:
    def found() -> Iterator[_Piece]:
        for pattern, build in _patterns(calendar):
            # Letters and digits may not run on into a neighbour; Chinese characters may.
            edge = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"
            for match in re.finditer(rf"{edge}(?!(?<=\d[.,])\d)(?:{pattern}){edge}(?!(?<=\d)[.,]\d)", text):
                try:
                    yield replace(build(*match.groups()), start=match.start(), end=match.end())
                except (ValueError, OverflowError):
                    continue

    pieces: list[_Piece] = []
    for piece in sorted(found(), key=lambda piece: (piece.start, -piece.end)):
        if not pieces or piece.start >= pieces[-1].end:
            pieces.append(piece)
    return pieces


def _join_years(pieces: list[_Piece], text: str) -> list[_Piece]:
    joined: list[_Piece] = []
    for piece in pieces:
        if joined and _SAME_PERIOD.fullmatch(text[joined[-1].end : piece.start]):
            last = joined[-1]
            year, part = (last, piece) if last.is_year else (piece, last)
            if year.is_year and part.lacks_year:
                joined[-1] = replace(_in_year(part, year), start=last.start, end=piece.end)
                continue
        joined.append(piece)
    return joined


def _share_years(pieces: list[_Piece], text: str) -> list[_Piece]:
    """`Q2 and Q3 2025` and `2025 figures for Q3` each name their year once."""
    bare = [piece for piece in pieces if piece.lacks_year]
    dated = [piece for piece in pieces if piece.year]
    if not bare or len(dated) != 1:
        return pieces
    (giver,) = dated
    if giver.is_year and re.search(r"\b(?:vs|versus|and|than|compared?)\b|[和跟与比]", text):
        return pieces
    shared = []
    for piece in pieces:
        if piece is giver and giver.is_year:
            piece = replace(_in_year(bare[0], giver), start=giver.start, end=giver.end)
        elif piece.lacks_year and (piece.month, piece.months, piece.day) != (giver.month, giver.months, giver.day):
            piece = _in_year(piece, giver)
            if piece.month > giver.month and _RANGE.fullmatch(text[piece.end : giver.start] or "?"):
                piece = replace(piece, year=(giver.year or 0) - 1)  # November to January
            elif piece.month < giver.month and _RANGE.fullmatch(text[giver.end : piece.start] or "?"):
                piece = replace(piece, year=(giver.year or 0) + 1)
        shared.append(piece)
    return shared


def _in_year(part: _Piece, year: _Piece) -> _Piece:
    return replace(part, year=year.year, fiscal=part.fiscal or year.fiscal)


def _dates(piece: _Piece, calendar: Calendar) -> Period:
    if piece.fixed:
        return piece.fixed
    if piece.year is None:
        period = _dates(
            replace(piece, year=calendar.year or calendar.today.year, fiscal=piece.fiscal or calendar.fiscal), calendar
        )
        if calendar.year or period.start <= calendar.today:
            return period
        return _dates(replace(piece, year=calendar.today.year - 1), calendar)
    if piece.day is not None:
        first = date(piece.year, piece.month, piece.day)
        return Period(first, first.replace(day=piece.last_day or piece.day))
    if not piece.fiscal:
        return _months(piece.year, piece.month, piece.months)
    starts = calendar.fiscal_year_starts
    month = piece.month + (12 * (piece.month < starts) if piece.months == 1 else starts - 1)
    return replace(_months(piece.year, month, piece.months), fiscal_year=piece.year)


def _months(year: int, month: int, count: int) -> Period:
    def first_day(number: int) -> date:
        return date(year + (number - 1) // 12, (number - 1) % 12 + 1, 1)

    return Period(first_day(month), first_day(month + count) - timedelta(1))


def _shifted(today: date, unit: str, shift: int) -> Period:
    if unit in ("day", "week"):
        days = 7 if unit == "week" else 1
        start = today - timedelta(today.weekday() % days) + timedelta(days * shift)
        return Period(start, start + timedelta(days - 1))
    size = _UNIT_MONTHS[unit]
    return _months(today.year, (today.month - 1) // size * size + 1 + shift * size, size)


def _join_ranges(mentions: list[Mention], text: str) -> list[Mention]:
    joined = mentions[:1]
    for first, last in pairwise(mentions):
        between, opener = text[first.end : last.start], _FROM.search(text[: first.start])
        is_range = _RANGE.fullmatch(between) or (between == " and " and opener and "between" in opener[0])
        # "The change from Q2 to Q3" compares two periods; it is not one long one.
        if is_range and (".." in between or not _CHANGE.search(text)) and first.period.start <= last.period.end:
            start = opener.start() if opener else first.start
            joined[-1] = Mention(start, last.end, Period(first.period.start, last.period.end))
        else:
            joined.append(last)
    return joined


def _open_ended(mention: Mention, text: str, today: date) -> Mention:
    since, onwards = _SINCE.search(text[: mention.start]), _ONWARDS.match(text, mention.end)
    if not (since or onwards) or mention.period.start > today:
        return mention
    opener = since or _FROM.search(text[: mention.start])
    start, end = opener.start() if opener else mention.start, onwards.end() if onwards else mention.end
    return Mention(start, end, Period(mention.period.start, today))
