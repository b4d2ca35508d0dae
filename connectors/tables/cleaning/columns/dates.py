"""Reads a column of dates. Python reads each distinct day and time of day once; Arrow spreads them over the cells."""

import datetime as dt
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from connectors.dates import ORDERS, read_day, read_seconds
from connectors.tables.cells import (
    DATE_PARTS,
    ISO_SHAPES,
    YEAR_LAST,
    Array,
    each_distinct,
    has_year_last,
    is_empty,
    matches,
    narrow,
    shapes,
)

SERIAL_EPOCH = dt.date(1899, 12, 30)
DATE_HEADER = re.compile(r"(?:^|_)(?:date|dt|day|month|period|yyyymm(?:dd)?)(?:_|$)|日期|年月|月份|日$")
_ISO_PARTS = r"^(?P<date>[\d-]+) ?(?P<time>[\d:]*)(?P<zone>)$"  # far quicker to compile than DATE_PARTS
_read_day = lru_cache(maxsize=10_000)(read_day)  # a folder's files cover much the same days
_OPEN_ORDER = re.compile(r"\d{1,2}[-/.] ?\d{1,2}[-/.] ?(\d\d|\d{4})")
_ROC = re.compile(r"民國|中華|[01]\d\d\D")
_MONTH_ONLY = re.compile(r"[^\d]*\d+[^\d]*|\d+[-/M]+\d+|.*月份?", re.I)


@dataclass(frozen=True)
class Dates:
    """A column's cells, judged as dates. Each part is dictionary-encoded text."""

    days: Array
    times: Array
    zones: Array

    @cached_property
    def texts(self) -> list[str]:
        return list(self.days.dictionary.to_pylist())

    @cached_property
    def open_texts(self) -> list[str]:
        """Those that don't say which part is the day."""
        return [text for text in self.texts if _OPEN_ORDER.fullmatch(text)]

    @cached_property
    def _roc(self) -> bool:
        return any(map(_ROC.match, self.texts))

    @cached_property
    def orders(self) -> list[str]:
        """The orders that fit best, likeliest first. Several mean that they give different dates."""
        if not self.open_texts or self._roc:
            return []
        read = {order: [read_day(text, order) for text in self.open_texts] for order in ORDERS}
        failures = {order: days.count(None) for order, days in read.items()}
        fitting = [order for order in ORDERS if failures[order] == min(failures.values()) < len(self.open_texts)]
        spans = {order: max(filter(None, read[order])) - min(filter(None, read[order])) for order in fitting}
        # Year first is rare with two digits: it counts only where it brings the dates closer together.
        if "ymd" in fitting[1:] and spans["ymd"] >= min(spans[order] for order in fitting[:-1]):
            fitting.pop()
        if "mdy" in fitting and "dmy" in fitting and all("." in text for text in self.open_texts):
            fitting.remove("mdy")
        if len({tuple(read[order]) for order in fitting}) == 1:
            return fitting[:1] if len(fitting) == 1 else []
        monthly = {order: all(day is None or day.day == 1 for day in read[order]) for order in fitting}
        return sorted(fitting, key=lambda order: (not monthly[order], spans[order]))

    @property
    def months_only(self) -> bool:
        return all(_MONTH_ONLY.fullmatch(text) for text in self.texts)

    def values(self, order: str) -> Array:
        """As written, whatever their zone."""
        order = "ymd" if self._roc else order
        days = pa.array([_read_day(text, order, self._roc) for text in self.texts], pa.date32()).take(self.days.indices)
        times = self.times.dictionary
        if is_empty(times):
            return days
        whole = pc.replace_substring_regex(times, r"[.,]\d+", "")
        seconds = each_distinct(whole, lambda distinct: pa.array(map(read_seconds, distinct.to_pylist()), pa.int64()))
        micros = pc.multiply(seconds, 1_000_000)
        if not whole.equals(times):
            fractions = pc.struct_field(pc.extract_regex(times, r"[.,](?P<f>\d{1,6})"), 0).fill_null("0")
            micros = pc.add(micros, pc.utf8_rpad(fractions, 6, "0").cast(pa.int64()))
        moments = pc.add(days.cast(pa.timestamp("us")), micros.cast(pa.duration("us")).take(self.times.indices))
        return moments if pc.max(micros).as_py() else moments.cast(pa.date32())


def judge_dates(cells: Array) -> Dates:
    encoded = cells.dictionary_encode()
    texts = narrow(encoded.dictionary)
    is_iso = not pc.is_in(shapes(texts).filter(pc.not_equal(texts, "")), ISO_SHAPES).false_count
    if not is_iso and has_year_last(texts[:100]):
        texts = pc.replace_substring_regex(texts, YEAR_LAST, r"\1 \2 \4 \3")
    parts = pc.extract_regex(texts, _ISO_PARTS if is_iso else DATE_PARTS)
    return Dates(
        *(pc.struct_field(parts, name).dictionary_encode().take(encoded.indices) for name in ("date", "time", "zone"))
    )


def are_year_spans(dates: Dates) -> bool:
    """2010-11 and 2011-12 are seasons or fiscal years, not months."""
    spans = [re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", text) for text in dates.texts]
    return all(span and (int(span[1]) + 1) % 100 == int(span[2]) for span in spans)


def are_yearless(dates: Dates) -> bool:
    """Mar-11, Mar-12, Mar-13 and on through a month are days of an unknown year."""
    found = [re.fullmatch(r"([^\W\d]+)-([0-3]\d)", text) for text in dates.texts]
    months, numbers = {part[1] for part in found if part}, {part[2] for part in found if part}
    return all(found) and len(numbers) > len(months) and max(numbers) <= "31" and len(months) < 4


def spell_out(cells: Array, name: str) -> Array:
    """Dates written as bare digits, given separators. Only a header can tell them from numbers."""
    rewrites = [
        (r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)$", r"\1-\2-\3"),
        (r"^([01]\d\d)(0[1-9]|1[0-2])([0-3]\d)$", r"\1/\2/\3"),
        (r"^((?:19|20)\d\d)\.?(0[1-9]|1[0-2])$", r"\1-\2"),
    ]
    if re.search("年月|月份", name):
        rewrites.append((r"^(1[01]\d|[6-9]\d)(0[1-9]|1[0-2])$", r"民國\1年\2月"))
    present = matches(cells, "[1-9]").true_count
    for pattern, spelled in rewrites:
        if matches(cells, pattern).true_count > 0.9 * present:
            return pc.replace_substring_regex(cells, pattern, spelled)
    serial = matches(cells, r"^[345]\d{4}(\.\d+)?$")
    if re.search(r"(?:^|_)date$|日期", name) and serial.true_count:
        moments = [
            dt.datetime.combine(SERIAL_EPOCH, dt.time()) + dt.timedelta(seconds=round(float(text) * 86_400))
            for text in cells.filter(serial).to_pylist()
        ]
        return pc.replace_with_mask(cells, serial, pa.array(map(str, moments), pa.string()))
    return cells
