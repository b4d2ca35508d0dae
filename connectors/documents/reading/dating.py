"""The date that a document gives itself. A wrong one puts the wrong policy in force, so doubt gives None."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from connectors.dates import ROC_OFFSET, read_day
from connectors.documents.reading.blocks import Block, width
from connectors.documents.source import Entry

_MONTH = (
    r"(?P<m>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<y>(?:19|20)\d\d)"
_NUMERAL = "[0-9〇零一二三四五六七八九十百]"
SPELLINGS = [
    re.compile(rf"(?<![0-9a-z]){spelling}(?![0-9])")
    for spelling in (
        rf"(?P<roc>(?:中[華华])?民[國国] ?)?(?P<y>{_NUMERAL}{{2,5}}) ?年 ?(?P<m>{_NUMERAL}{{1,2}}) ?月"
        rf"(?: ?(?P<d>{_NUMERAL}{{1,3}}) ?[日號号])?",
        r"(?P<y>(?:19|20)\d\d|1[01]\d)(?P<s>[-/. ])(?P<m>\d\d?)(?P=s)(?P<d>\d\d?)",
        rf"(?P<either>\d\d?)(?P<s>[-/.])(?P<other>\d\d?)(?P=s){_YEAR}",
        rf"{_DAY}(?: of |[- ])?{_MONTH},?[- ]?{_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_MONTH},?[- ]?{_YEAR}",
        rf"{_YEAR}(?P<m>[01]\d)(?P<d>[0-3]\d)",
        rf"{_YEAR}[-/.](?P<m>0[1-9]|1[0-2])",
    )
]
EFFECTIVE_BEFORE = re.compile(
    r"(effective( date)?|(takes?|took|with|in|into) (effect|force)|valid from|appl(ies|icable) from"
    r"|(生效|[實实]施|施行|[適适]用)(日期?|[時时][間间])?)"
    r"(\W|\b(from|on|as of|as from|since|is|starting)\b|[自於于為为])*$"
)
EFFECTIVE_AFTER = re.compile(r"\s*(起|[開开]始)?[,\s]*(正式)?(生效|[實实]施|施行|[適适]用)")
EFFECTIVE_SIGNS = re.compile("ffect|FFECT|force|生效|施|適用|适用")  # a quick test before the patterns
ABOUT_ITSELF = re.compile(r"\W*(effective|this \w+|these \w+|本|生效|[實实]施日|施行日)")
ABOUT_ANOTHER = re.compile(r"replac|supersed|previous|earlier|former|\bwas\b|取代|[廢废]止|[舊旧前]版|原[訂订]")
NOT_ITS_OWN = re.compile(
    r"\b(since|until|before|after|by|due|next|expir\w*|deadline|to)\W*(\w+\W+){0,2}$|[至到前訂订]|下次"
)
EFFECTIVE_FIELDS = ("effective", "effective_date", "effective_from", "valid_from", "生效日期", "生效日")
DATE_FIELDS = ("date", "日期")
OPENING_LINES = 6
LABEL_WIDTH = 50  # a sentence with more than this around its date is telling of something else


class _Mention(NamedTuple):
    day: date | None  # None when it can be read two ways
    before: str
    after: str


def date_of(entry: Entry, title: str, blocks: Sequence[Block], fields: Mapping[str, str]) -> date | None:
    for mentions in _candidates(entry, title, [block for block in blocks if block.text], fields):
        if days := {mention.day for mention in mentions}:
            return days.pop() if len(days) == 1 else None
    return entry.date


def _candidates(entry: Entry, title: str, blocks: list[Block], fields: Mapping[str, str]) -> Iterator[list[_Mention]]:
    """Places to look, the most telling first."""

    def within(*lines: str) -> list[_Mention]:
        return [mention for line in lines for mention in _mentions(line, entry.date_order)]

    # The opening takes in the first heading, which may be a subtitle. Elsewhere a heading may label the line below it.
    first_heading = next((n for n, block in enumerate(blocks) if block.level is not None), len(blocks))
    opening = [block.text for block in blocks[: min(first_heading + 1, OPENING_LINES)]]
    rest = [block.text for block in blocks] + [f"{a.text}: {b.text}" for a, b in pairwise(blocks) if a.level]

    yield within(*(fields[field] for field in EFFECTIVE_FIELDS if field in fields))
    early = [each for each in within(title, *opening) if not ABOUT_ANOTHER.search(each.before)]
    yield [each for each in early if _is_effective(each)]
    later = within(*(line for line in rest if EFFECTIVE_SIGNS.search(line)))
    yield [x for x in later if _is_effective(x) and ABOUT_ITSELF.match(x.before) and not ABOUT_ANOTHER.search(x.before)]
    yield within(*(fields[field] for field in DATE_FIELDS if field in fields))
    yield within(title)
    yield [x for x in early if width(x.before + x.after) <= LABEL_WIDTH and not NOT_ITS_OWN.search(x.before)]
    yield within(PurePosixPath(entry.name).stem.replace("_", " "))


def _is_effective(mention: _Mention) -> bool:
    return bool(EFFECTIVE_BEFORE.search(mention.before[-60:]) or EFFECTIVE_AFTER.match(mention.after))


def _mentions(line: str, order: str | None) -> Iterator[_Mention]:
    if not re.search(r"\d\d|年", line):
        return
    for sentence in re.split(
        r"(?<=[a-z0-9)]{4})\. (?!\d)|\. (?=[a-z])|[。;]", unicodedata.normalize("NFKC", line).lower()
    ):
        rest = sentence
        for spelling in SPELLINGS:
            for match in spelling.finditer(rest):
                if days := _readings(match.groupdict(), order):
                    day = days.pop() if len(days) == 1 else None
                    yield _Mention(day, sentence[: match.start()], sentence[match.end() :])
            rest = spelling.sub(lambda match: "#" * len(match[0]), rest)


def _readings(parts: Mapping[str, str | None], order: str | None) -> set[date]:
    year = _number(parts["y"] or "")
    if either := parts.get("either"):
        orders = [order] if order in ("dmy", "mdy") else ["dmy", "mdy"]
        days = {read_day(f"{either}/{parts['other']}/{year}", it) for it in orders}
    elif year >= 100 or parts.get("roc"):
        month = parts["m"] or ""
        number = month if month.isascii() else _number(month)
        written = f"{year if year > 999 else year + ROC_OFFSET}/{number}/{_number(parts.get('d') or '1')}"
        days = {read_day(written, "ymd")}
    else:
        days = set()  # a sentence doesn't tell which century or era a short year is of
    return {day for day in days if day and 1900 <= day.year < 2200}


def _number(numeral: str) -> int:
    """Reads 115, 一一五 and 一百十五."""
    total = digits = 0
    for value in (int(unicodedata.numeric(sign)) for sign in numeral):
        total, digits = (total + (digits or 1) * value, 0) if value >= 10 else (total, digits * 10 + value)
    return total + digits
