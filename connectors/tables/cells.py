"""What a cell's text looks like. Patterns run in Arrow over whole columns, so they keep to RE2's syntax."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from connectors.dates import MONTHS
from connectors.tables.cleaning.columns.zones import ZONE
from connectors.tables.parallel import each_column

SHORT_CELLS = 20_000
Array = Any  # pyarrow ships no types

BLANK, NULL, NUMBER, YEAR, DATE, TEXT = ".", "-", "n", "y", "d", "t"

NULL_MARK = (
    r"(?i)^([-–—−－.…*?_/]+|[:x]|\[[a-z]\]|n[./]?[ad]\.?|#n/a|\\n|nan|nat|null|none|nil|tb[acd]|unknown|not available"
    r"|not applicable|\(blank\)|(\p{Sc}|NT\$) *-|- *\p{Sc}|無|无|不適用|無資料|未提供)$"
)
ERROR = r"^(#[A-Z/\d_]+[!?]|#ERROR|#{3,}|Err:\d+)$"
CURRENCY_CODES = (
    "USD|EUR|GBP|JPY|CNY|RMB|TWD|NTD|HKD|SGD|AUD|NZD|CAD|CHF|SEK|NOK|DKK|PLN|CZK|HUF|INR|KRW|THB|MYR|IDR|PHP|VND"
    "|BRL|MXN|ZAR|AED|SAR|TRY|ILS|RUB"
)
_CURRENCY = (
    rf"[A-Z]{{0,3}}\$|\p{{Sc}}|{CURRENCY_CODES}|kr\.?|zł|Kč|Rs\.?|新[台臺]幣|人民幣|[美日港歐]?元|美金|港幣|[日]?[圓円]"
)
NUMBER_PARTS = (
    rf"^(?P<before>[-+(△▲ ]*)(?P<prefix>{_CURRENCY}|)(?P<inner>[-+( ]*)"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d[\d.,]*\d|\d|\.\d+)(?P<exponent>[eE][-+]?\d{1,3}|)"
    rf" ?(?P<scale>[KkMmB]|bn|mn|MM|thousand|million|billion|[千百]?[萬万]|[千仟億亿兆]|)(?P<closed>\)?) ?"
    rf"(?P<suffix>{_CURRENCY}|%|)(?P<after>\)?-?| ?[CD][Rr])(?: ?(?:[*†‡]+|\[\w{{1,2}}\]|\([a-z]\)))?$"
)
# A unit, not a sum.
_THOUSANDS = pa.array(f"{sign}{mark}000" for sign in ("$", "£", "€", "US$", "NT$") for mark in ("", " "))
_THOUSANDS_SHAPES = pc.replace_substring(_THOUSANDS, "0", "9")
ISO_SHAPES = pa.array(["9999-99-99", "9999-99-99 99:99:99"])  # as a workbook's own dates arrive
_YEARS = pa.array(map(str, range(1900, 2100)))
_NO_DIGITS = bytes(set(range(256)) - set(b"0123456789"))
_MONTH = "(?:" + "|".join(" ".join(MONTHS).split()) + r")\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
DATE_PARTS = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?(?P<date>"
    r"\d{1,4}[-/]\d{1,2}[-/]\d{1,4}|\d{3,4}\. ?\d{1,2}\. ?\d{1,2}|\d{1,2}\. ?\d{1,2}\. ?\d{4}|\d\d\.\d\d\.\d\d"
    r"|\d{4}(?:[-/]|-?M)\d{1,2}|\d{1,2}[-/]\d{4}|\d{3}/\d\d"
    r"|(?:(?:中華)?民國 ?)?\d{2,4} ?年 ?\d{1,2} ?月份?(?: ?\d{1,2} ?[日號号]?)?|民國 ?\d{2,3}[-/.]\d{1,2}[-/.]\d{1,2}"
    rf"|{_DAY}[-/ ]?{_MONTH}[-/, ]*\d{{2}}(?:\d\d)?|{_MONTH}[-/ ]{_DAY}[-/, ]+\d{{2}}(?:\d\d)?"
    rf"|{_MONTH}(?:[-/, ]*\d{{4}}|(?:-| ?')\d\d)|\d{{4}}[-/ ]{_MONTH}(?:[-/ ]\d{{1,2}})?"
    r")(?: ?\([週周]?[一二三四五六日]\))?"
    r"(?:(?:T|,? +(?:at )?)(?P<time>(?:[上下]午 ?)?\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]\.?m\.?)?)"
    rf"(?: ?\(?(?P<zone>{ZONE})\)?(?: [A-Z]{{3,4}}| \([A-Z 一-龥]+\)|\[[\w/]+\])?)?)?$"
)
_MAY_BE_DATE = r"(?i)9[-/m]|9\. ?9+\.|年|" + "|".join(sorted({name[:3] for name in " ".join(MONTHS).split()}))
# As Unix and Java print it: Tue Mar 24 13:05:09 PST 2026.
YEAR_LAST = rf"(?i)^(?:[a-z]{{3}} )?({_MONTH}) +(\d\d?) (\d\d:\d\d:\d\d(?: (?:{ZONE}))?) (\d{{4}})$"


def matches(values: Array, pattern: str) -> Array:
    return pc.match_substring_regex(values, pattern)


def each_matches(columns: Sequence[Array], pattern: str) -> list[Array]:
    """In one call, since Arrow compiles the pattern at each."""
    found = matches(pa.concat_arrays(columns), pattern) if columns else []
    return [found[start:stop] for start, stop in pairwise(accumulate(map(len, columns), initial=0))]


def is_empty(values: Array) -> bool:
    return not (len(values) and values[0].as_py()) and not pc.max(pc.binary_length(values)).as_py()


def positions(mask: Array) -> list[int]:
    return list(pc.indices_nonzero(mask).to_pylist())


def each_distinct(values: Array, work: Callable[[Array], Array]) -> Array:
    """Works on each distinct value once."""
    encoded = values.dictionary_encode()
    return work(encoded.dictionary).take(encoded.indices)


def narrow(values: Array) -> Array:
    """Full-width digits and typographic signs as their plain forms."""
    if pc.all(pc.string_is_ascii(values)).as_py() is not False:
        return values
    # A raised footnote mark would otherwise become one more digit.
    values = pc.utf8_normalize(pc.replace_substring_regex(values, "[⁰¹²³⁴-⁹]+$", "*"), "NFKC")
    return pc.replace_substring(pc.replace_substring_regex(values, "[−–]", "-"), "’", "'")


def shapes(values: Array) -> Array:
    """Every digit as 9. A column of a million numbers has a few dozen shapes, and only those meet the long patterns."""
    if not len(values):
        return values
    validity, offsets, data = values.buffers()
    nines = pa.py_buffer(data.to_pybytes().translate(bytes.maketrans(b"012345678", b"9" * 9)))
    return pa.Array.from_buffers(pa.string(), len(values), [validity, offsets, nines], offset=values.offset)


def only_digits(values: Array, lengths: Array) -> Array:
    """Each cell without all else, in one pass over the column's bytes. `lengths` is how many digits each one has."""
    _, offsets, data = values.buffers()
    bounds = memoryview(offsets).cast("i")
    own = data[bounds[values.offset] : bounds[values.offset + len(values)]].to_pybytes()
    ends = pc.cumulative_sum(pa.concat_arrays([pa.array([0], pa.int32()), lengths]))
    digits = pa.py_buffer(own.translate(None, _NO_DIGITS))
    return pa.Array.from_buffers(pa.string(), len(values), [None, ends.buffers()[1], digits])


def kinds_by_column(columns: Sequence[Array]) -> list[Array]:
    """One letter a cell. Short columns are judged in one go, since Arrow compiles a pattern at each call."""
    height = len(columns[0]) if columns else 0
    if 0 < height * len(columns) <= SHORT_CELLS and not _has_other_digits(joined := pa.concat_arrays(columns)):
        found = kinds(joined)
        return [found.slice(n * height, height) for n in range(len(columns))]
    return each_column(kinds, columns, height)


def _has_other_digits(values: Array) -> bool:
    """What a sign such as ① counts as depends on the rest of its own column."""
    others = "".join(values.filter(pc.invert(pc.string_is_ascii(values))).unique().to_pylist())
    return bool(re.search("[0-9]", unicodedata.normalize("NFKC", re.sub("[0-9]", "", others))))


def kinds(values: Array) -> Array:
    encoded = shapes(values).dictionary_encode()
    shaped = encoded.dictionary
    found = _kinds_of_shapes(shaped).take(encoded.indices)
    if pc.is_in(shaped, _THOUSANDS_SHAPES).true_count:
        found = pc.if_else(pc.is_in(values, _THOUSANDS), TEXT, found)
    if pc.equal(shaped, "9999").true_count:
        found = pc.if_else(pc.is_in(values, _YEARS), YEAR, found)
    return found


def has_year_last(values: Array) -> bool:
    return bool(matches(values, r":\d\d( .*)? \d{4}$").true_count)


def _kinds_of_shapes(shaped: Array) -> Array:
    """Arrow compiles a pattern at each call, which in a short table is most of the work, so few are tried."""
    shaped = narrow(shaped)
    is_plain = matches(shaped, r"^-?9+(,999)*(\.9+)?$")
    found = pc.if_else(is_plain, NUMBER, TEXT)
    is_iso = pc.and_(pc.is_in(shaped, ISO_SHAPES), not matches(shaped, "[0-8]").true_count)
    found = pc.if_else(is_iso, DATE, found)
    rest = shaped.filter(pc.and_not(pc.match_substring(shaped, "9"), pc.or_(is_plain, is_iso)))
    patterns = [(NUMBER_PARTS, NUMBER)] if len(rest) else []
    if len(rest) and matches(rest, _MAY_BE_DATE).true_count:
        patterns += [(DATE_PARTS, DATE), *[(YEAR_LAST, DATE)] * has_year_last(rest)]
    for pattern, kind in (*patterns, (NULL_MARK, NULL), (ERROR, NULL)):
        found = pc.if_else(matches(shaped, pattern), kind, found)
    return pc.if_else(pc.equal(shaped, ""), BLANK, found)


def quoted(texts: Sequence[str], limit: int = 3) -> str:
    """A few examples for a note."""
    distinct = list(dict.fromkeys(" ".join(text.split()) for text in texts))
    shown = [f'"{text if len(text) <= 80 else text[:79] + "…"}"' for text in distinct[:limit]]
    return ", ".join(shown) + (", …" if len(distinct) > limit else "")


def numbered(rows: Sequence[int], limit: int = 6) -> str:
    """Rows as a spreadsheet numbers them."""
    more = f" and {len(rows) - limit:,} more" if len(rows) > limit else ""
    return ("row " if len(rows) == 1 else "rows ") + ", ".join(str(row + 1) for row in rows[:limit]) + more
