"""Reads a column of time spans, such as 37:30 or 1h 30m, and tells them from times of day."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import NULL_MARK, TEXT, Array, is_empty, matches, narrow
from connectors.tables.cleaning.columns.vocabulary import Pattern, spaced, words

SECONDS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
CHINESE = {"days": "天", "hours": "小時", "minutes": "分鐘", "seconds": "秒"}
SAMPLE = 200
_NAMES = {
    "days": "days?|d|天",
    "hours": "hours?|hrs?|h|個?小[時时]",
    "minutes": "minutes?|mins?|m|分[鐘钟]?",
    "seconds": "seconds?|secs?|s|秒鐘?",
}
_SPELLED = Pattern(
    "(?i)" + "".join(rf"(?:(\d{{1,9}}(?:\.\d+)?) ?(?:{name})\.?,? ?(?:and )?)?" for name in _NAMES.values())
)
_ISO = Pattern(r"P(?:(\d{1,9})D)?T(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9}(?:\.\d+)?)S)?")
_COLONS = Pattern(
    r"(?:(\d{1,5})(?: days?,? |d |\.(?=\d\d:\d\d:)|:(?=\d\d:\d\d:)))?"
    r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?(\.\d+)?(?: ?h(?:rs?)?)?"
)
# A workbook's span of a day or more, in a format that is meant for a time of day.
_OVERFLOW = Pattern(r"(1900-0[12]-\d\d)(?: (\d\d:\d\d:\d\d\S*))?")
_LIKELY = r"^[-+(]?(\d+:\d\d|\d[\d.]* ?([dhmsDHMS天分秒]|個?小[時时])|\d+\.\d\d:|PT?\d|1900-0)"
_OTHER = words(
    "start started begin end ended finish from to until in out at on arrival arrive arrived departure depart departs"
    " open opening opens close closing closes clock hour slot scheduled due deadline eta etd zone timezone offset"
    " utc gmt score ratio scale odds verse",
    "開始|結束|起|迄|[上下]班|打卡|簽[到退]|時刻|時段|抵達|出發|營業|時區|比分|比數|比例",
)
_UNIT_WORDS = {
    "hours": words("hours hrs hr h hh", "小[時时]|工時|時數|時:分"),
    "minutes": words("minutes mins mm", r"分[鐘钟]|\(分\)|分:秒", r"\((?:min|m:ss)\)"),
    "seconds": words("seconds secs sec", r"秒數|\(秒\)", r"\(s\)"),
    "days": words("days", r"天數|\(天\)"),
}
_WORK = words("overtime ot worked logged billable timesheet flexitime", "加班|請假|出勤|工作時間", "time off")
_BRIEF = words("call talk hold handle aht pace track song video ring", "通話|片長")
_SPAN = words(
    "duration elapsed spent length taken runtime downtime uptime estimate estimated effort total balance average avg"
    " delay tat lap",
    "時[長长]|[耗歷用費]時|長度|合計|總計|累計|平均|總時間",
    r"time (?:to|on|in) \w+|(?:lead|cycle|run|running|travel|wait|waiting|idle|net|chip|talk|hold|handle|lap) time",
)
_MAY_SPAN = words("break lunch wait response resolution processing", "休息|等[待候]|處理|回應|使用|停留")
_PLAINLY_SPAN = (
    r"(?:time|hours|minutes) (?:to|on|in|at) \w+|in (?:hours|minutes|seconds)|.*(?:時數|工時|時長)|.*duration"
)
_TIME = words("time", "時間")


class Span(NamedTuple):
    seconds: float  # a pair is counted as m:ss
    form: str  # pair, triple, compound, number, or the one unit that it was written in
    proven: bool = False  # no time of day is written so


@dataclass(frozen=True)
class Durations:
    values: Array
    unit: str  # a key of SECONDS
    example: str
    figure: float  # what the example became
    doubt: str = ""  # the key of a note


def unit_named(text: str) -> str | None:
    return next((unit for unit, name in _NAMES.items() if re.fullmatch(name, text.strip(), re.I)), None)


def read_durations(cells: Array, header: str, unit: str | None = None, *, chosen: bool = False) -> Durations | None:
    """`unit` comes from the settings, and `chosen` says that they call the column a number."""
    sample = cells[:SAMPLE] if not is_empty(cells[:SAMPLE]) else cells.filter(pc.not_equal(cells, ""))[:SAMPLE]
    text = unicodedata.normalize("NFKC", "\n".join(filter(None, sample.to_pylist())))
    is_likely = re.search(f"(?m){_LIKELY}", text)
    if not is_likely and (len(cells) <= SAMPLE or not re.search(r"(?m)^[\d.]+$", text)):
        return None
    header = spaced(header)
    named = unit or next((name for name, pattern in _UNIT_WORDS.items() if pattern.search(header)), None)
    if not is_likely and not (named and matches(narrow(cells), _LIKELY).true_count):  # 7:30 far down among 8 and 7.5
        return None
    if len(cells) > SAMPLE and not (named or chosen or read_durations(_spread(cells), header)):
        return None  # spares reading a long column of times of day
    encoded = cells.dictionary_encode()
    texts = narrow(encoded.dictionary).to_pylist()
    spans = [_span(text) for text in texts]
    forms = {span.form for span in spans if span} - {"number"}
    if not forms or not (unit or chosen or _are_spans([*filter(None, spans)], forms, header, bool(named))):
        return None
    pairs, doubt = _pair_unit(texts, forms, header, named)
    lone = forms <= SECONDS.keys() and len(forms) == 1
    unit = named or (next(iter(forms)) if lone else pairs if forms == {"pair"} else "hours")
    if len(forms - {"days"}) and any(re.match(r"(?i)\d+ ?d\b(?!.*:)", text) for text in texts):
        doubt = doubt or "days_open"  # a tracker's day has eight hours
    factors = {"pair": SECONDS[pairs] / 60, "number": SECONDS[unit]}
    figures = [
        span.seconds * factors.get(span.form, 1) / SECONDS[unit]
        if span and (named or span.form != "number" or not span.seconds)
        else None
        for span in spans
    ]
    values = pa.array(figures, pa.float64()).take(encoded.indices)
    if not chosen and not _is_mostly_read(cells, values):
        return None
    shown = [place for place, span in enumerate(spans) if span and span.form != "number"]
    place = next((place for place in shown if (figures[place] or 0) % 1), shown[0])
    return Durations(values, unit, texts[place], figures[place] or 0, doubt)


def seconds_by_column(columns: Sequence[Array], headers: Sequence[str], usual: str) -> dict[int, Array]:
    """The columns of spans, in whole seconds, so that a total of them can be checked."""
    found = {place: read_durations(columns[place], headers[place]) for place, kind in enumerate(usual) if kind == TEXT}
    return {place: pc.round(pc.multiply(it.values, SECONDS[it.unit])) for place, it in found.items() if it}


def _spread(cells: Array) -> Array:
    """A few filled cells from all over the column, and the longest, which may prove it to hold spans."""
    filled = cells.filter(pc.not_equal(cells, ""))
    sizes = pc.binary_length(filled)
    places = [*range(0, len(filled), len(filled) // (SAMPLE - 2) + 1), pc.index(sizes, pc.max(sizes)).as_py()]
    return filled.take(places)


def _is_mostly_read(cells: Array, values: Array) -> bool:
    """A word such as "sick" may stand among spans, but blanking other figures would skew them."""
    lost, read = narrow(cells.filter(values.is_null())), len(values) - values.null_count
    words = lost.filter(pc.and_not(pc.not_equal(lost, ""), matches(lost, NULL_MARK)))
    return bool(len(words) <= read and matches(words, r"\d").true_count <= 0.1 * read)


def _are_spans(spans: list[Span], forms: set[str], header: str, named: bool) -> bool:
    is_called = named or bool(_SPAN.search(header) or _WORK.search(header))
    if "compound" in forms:
        return True
    if not forms & {"pair", "triple"}:  # "30 days" may be terms of payment, and a length of "5m" is in metres
        is_length = forms == {"minutes"} and not any(span.proven for span in spans) and "length" in header
        is_timed = _TIME.search(header) and any(span.proven for span in spans)
        return bool((is_called and not is_length) or is_timed or len(forms) > 1)
    # Timetables run past midnight to 25:30, but no further than the next morning.
    hours = max(abs(span.seconds) / (60 if span.form == "pair" else 3600) for span in spans if span.form != "number")
    if _OTHER.search(re.sub(_PLAINLY_SPAN, "", header)):
        return is_called and hours >= 30
    may_be = _MAY_SPAN.search(header) or _BRIEF.search(header) or ("triple" in forms and _TIME.search(header))
    return is_called or bool(may_be and hours < 5) or hours > 24 or any(span.proven for span in spans)


def _pair_unit(texts: list[str], forms: set[str], header: str, named: str | None) -> tuple[str, str]:
    """What the first part of 12:30 counts, and a doubt if nothing settles it."""
    if "pair" not in forms:
        return "hours", ""
    if named:
        return "minutes" if named in ("minutes", "seconds") else "hours", ""
    if any(re.fullmatch(r"\d+:\d\d\.\d+", text) for text in texts):
        return "minutes", ""
    if _WORK.search(header):
        return "hours", ""
    if "triple" in forms:  # players write 45:10 until the hour is full, and never 0:45:10
        is_sure = not any(re.match(r"0+:\d\d:|([6-9]\d|\d{3,}):\d\d$", text) for text in texts)
        return ("minutes", "") if is_sure else ("hours", "hours_open")
    return ("minutes", "minutes_open") if _BRIEF.search(header) else ("hours", "hours_open")


def _span(text: str) -> Span | None:
    if text.startswith("-") or (text.startswith("(") and text.endswith(")")):
        span = _unsigned(text.strip("-() "))
        return span and Span(-span.seconds, span.form, span.form != "number")
    return _unsigned(text.removeprefix("+"))


def _unsigned(text: str) -> Span | None:
    if found := _COLONS.fullmatch(re.sub(r"^(\d+)h(\d\d)$", r"\1:\2:00", text)):  # 14h30 may be a time of day too
        days, first, second, third, fraction = (float(part or 0) for part in found.groups())
        if found[4] or found[1] or text[-1].isalpha():
            return Span(days * 86_400 + first * 3600 + second * 60 + third + fraction, "triple", bool(found[1]))
        return Span(first * 60 + second + fraction, "pair")
    if re.fullmatch(r"\d{1,9}(\.\d+)?", text):
        return Span(float(text), "number")
    if found := _OVERFLOW.fullmatch(text):
        days = int(found[1][-2:]) + 31 * (found[1][6] == "2")
        rest = _unsigned(found[2] or "0")
        return rest and Span(days * SECONDS["days"] + rest.seconds, "triple")
    found = _ISO.fullmatch(text) or _SPELLED.fullmatch(re.sub("(?<=小時)半$", "30分", text))
    parts = {unit: float(part) for unit, part in zip(SECONDS, found.groups(), strict=True) if part} if found else {}
    if not parts:
        return None
    form = "compound" if len(parts) > 1 or text.startswith("P") else next(iter(parts))
    return Span(sum(SECONDS[unit] * part for unit, part in parts.items()), form, not re.search(r"\d ?[ms分]$", text))
