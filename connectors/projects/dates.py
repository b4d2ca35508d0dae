"""Dates as Jira writes them in any locale, and as spreadsheets save them again."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from connectors.dates import ORDERS, read_day, read_seconds
from connectors.outcomes import Outcome, SourceError
from connectors.projects.vocabulary import entries, unaccented
from connectors.text import has_han

Moments = dict[str, datetime]

_TIME = re.compile(r"(?<!\d)(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?")
_NOISE = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\b(?:at|de|um)\b|t$")
_PART = re.compile(r"\d{1,2}月|\d+|[a-z]+|[一二三四五六七八九十]+月")
_OFFSET = re.compile(r"\s*(z|[+-]\d\d:?\d\d)$")
_LONGEST = 60
_USUAL_SPAN_YEARS = 15


def read_dates(texts: Iterable[str], order: str | None, timezone: ZoneInfo) -> Moments:
    """Local times by their text, for one file's dates; what is no date is left out."""
    moments: Moments = {}
    readings: dict[str, Moments] = {it: {} for it in ORDERS}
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
    """The day and the time, with "am" or "pm" in English."""
    text = unaccented(text).strip().replace("월", "月").replace("년", "年") if len(text) <= _LONGEST else ""
    half = ""
    for english, words in _halves_of_day().items():
        text, found = words.subn(" ", text)
        half += f"{english} " * found
    time = _TIME.search(text)
    day = text[: time.start()] if time else text
    return _NOISE.sub(" ", day), half + text[len(day) :]


@cache
def _halves_of_day() -> dict[str, re.Pattern[str]]:
    written = {half: "|".join(entries("dates", half)) for half in ("am", "pm")}
    return {half: re.compile(rf"{words}|\b{half[0]}\. ?m\.") for half, words in written.items()}


@cache
def _months() -> dict[str, int]:
    named = (
        (name if has_han(name) else unaccented(name), n)
        for year in entries("dates", "months")
        for n, month in enumerate(year.split(","), 1)
        for name in month.split()
    )
    return dict(named) | {f"{digits}月": n for n in range(1, 13) for digits in (n, f"{n:02}")}


def _evident_order(parts: list[str], day: str) -> str | None:
    if "年" in day or (parts[0].isdigit() and len(parts[0]) == 4):
        return "ymd"
    if parts[0] in _months():
        return "mdy"
    if parts[1] in _months():
        return "dmy"  # Jira's own 02/Nov/26
    return None


def _reading(text: str, parts: list[str], order: str, clock: str, timezone: ZoneInfo) -> Moments:
    numbers = [str(_months().get(part, part)) for part in parts]  # Jira has month names in many more languages
    year, month, of_month = (numbers[order.index(letter)] for letter in "ymd")
    is_numeric = all(map(str.isdigit, numbers)) and len(year) in (2, 4)
    written = f"{'20' * (len(year) == 2)}{year}/{month}/{of_month}"  # no tracker has dates from the last century
    time = _TIME.search(clock)
    seconds = read_seconds(time[0] + "".join(re.findall("[ap]m", clock))) if time else 0
    try:
        if not is_numeric or seconds is None or not (day := read_day(written, "ymd")):
            return {}
        moment = datetime(day.year, day.month, day.day) + timedelta(seconds=seconds)
        if offset := _OFFSET.search(clock):
            moment = datetime.fromisoformat(moment.isoformat() + offset[1].upper()).astimezone(timezone)
    except (ValueError, OverflowError):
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
