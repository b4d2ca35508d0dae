"""Dates as Jira writes them in any locale, and as spreadsheets save them again."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from connectors.outcomes import Outcome, SourceError

Moments = dict[str, datetime]

_ENGLISH = "january february march april may june july august september october november december"
_CHINESE = "一 二 三 四 五 六 七 八 九 十 十一 十二"
_MONTHS = {
    **{name[:size]: n for n, name in enumerate(_ENGLISH.split(), 1) for size in (3, 4, 9)},
    **{f"{name}月": n for n, word in enumerate(_CHINESE.split(), 1) for name in (word, n, f"{n:02}")},
}
_TIME = re.compile(r"(?<!\d)(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?")
_NOISE = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|[上下]午|\bat\b|t$")
_PART = re.compile(r"\d{1,2}月|\d+|[a-z]+|[一二三四五六七八九十]+月")
_OFFSET = re.compile(r"\s*(z|[+-]\d\d:?\d\d)$")
_LONGEST = 60
_USUAL_SPAN_YEARS = 15


def read_dates(texts: Iterable[str], order: str | None, timezone: ZoneInfo) -> Moments:
    """Local times by their text, for one file's dates; what is no date is left out."""
    moments: Moments = {}
    readings: dict[str, Moments] = {"dmy": {}, "mdy": {}, "ymd": {}}
    for text in dict.fromkeys(texts):
        day, clock = _split(text)
        parts = _PART.findall(day)
        if len(parts) != 3:
            continue
        if settled := _evident_order(parts, day):
            moments |= _reading(text, parts, settled, clock, timezone)
        else:
            for candidate, reading in readings.items():
                reading |= _reading(text, parts, candidate, clock, timezone)
    return moments | _choose(readings, order)


def _split(text: str) -> tuple[str, str]:
    text = unicodedata.normalize("NFKC", text).lower().strip() if len(text) <= _LONGEST else ""
    time = _TIME.search(text)
    day = text[: time.start()] if time else text
    return _NOISE.sub(" ", day), ("pm " if "下午" in text else "am " if "上午" in text else "") + text[len(day) :]


def _evident_order(parts: list[str], day: str) -> str | None:
    if "年" in day or (parts[0].isdigit() and len(parts[0]) == 4):
        return "ymd"
    if parts[0] in _MONTHS:
        return "mdy"
    if parts[1] in _MONTHS:
        return "dmy"  # Jira's own 02/Nov/26
    return None


def _reading(text: str, parts: list[str], order: str, clock: str, timezone: ZoneInfo) -> Moments:
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    time = _TIME.search(clock)
    hour, minute, second = (int(part or 0) for part in time.groups()) if time else (0, 0, 0)
    if "am" in clock or "pm" in clock:
        hour = hour % 12 + 12 * ("pm" in clock)
    try:
        full_year = {2: 2000, 4: 0}[len(year)] + int(year)
        moment = datetime(full_year, _MONTHS.get(month) or int(month), int(day), hour, minute, second)
        if offset := _OFFSET.search(clock):
            moment = datetime.fromisoformat(moment.isoformat() + offset[1].upper()).astimezone(timezone)
    except (ValueError, KeyError, OverflowError):
        return {}
    return {text: moment.replace(tzinfo=None)}


def _choose(readings: dict[str, Moments], setting: str | None) -> Moments:
    """All-numeric dates follow the setting, or else the one order that fits all of them."""
    dates = {text for reading in readings.values() for text in reading}
    if not dates or (setting and readings[setting]):
        return readings[setting or "dmy"]
    fitting = [reading for reading in readings.values() if len(reading) == len(dates)]
    if not fitting:
        raise SourceError(Outcome.MALFORMED, "its dates mix day-first and month-first; export it again")
    # Days taken for two-digit years scatter over decades.
    fitting = [reading for reading in fitting if _span(reading) <= _USUAL_SPAN_YEARS] or fitting
    for text, moment in fitting[0].items():
        if any(other[text] != moment for other in fitting):
            advice = "set the source's `dates` to dmy, mdy or ymd"
            raise SourceError(Outcome.MALFORMED, f"the date {text} can be read in more than one way; {advice}")
    return fitting[0]


def _span(reading: Moments) -> int:
    return max(reading.values()).year - min(reading.values()).year
