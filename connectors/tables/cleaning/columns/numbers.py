"""Reads a column of numbers as people write them. Python judges each shape once; Arrow converts the cells."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import NUMBER_PARTS, Array, matches, narrow, only_digits, shapes
from connectors.tables.parallel import each_column

POINT, COMMA = ".", ","
MAX_SCALE = 9  # more decimal places than this is a measurement, held as DOUBLE
MAX_DIGITS = 18  # that always fit a BIGINT
MAX_KNOWN_SHAPES = 2_000
SCALES = {
    **dict.fromkeys(["K", "k", "thousand", "千", "仟"], 3),
    **dict.fromkeys(["萬", "万"], 4),
    **dict.fromkeys(["M", "m", "mn", "MM", "million", "百萬", "百万"], 6),
    **dict.fromkeys(["千萬", "千万"], 7),
    **dict.fromkeys(["億", "亿"], 8),
    **dict.fromkeys(["B", "bn", "billion"], 9),
    "兆": 12,
}
CURRENCIES = {
    **dict.fromkeys(["$", "US$", "美元", "美金"], "USD"),
    **dict.fromkeys(["NT$", "NTD", "新台幣", "新臺幣"], "TWD"),
    **dict.fromkeys(["RMB", "人民幣"], "CNY"),
    **dict.fromkeys(["HK$", "港元", "港幣"], "HKD"),
    **dict.fromkeys(["日圓", "日元", "円"], "JPY"),
    **{"€": "EUR", "歐元": "EUR", "£": "GBP", "₩": "KRW", "₹": "INR", "A$": "AUD", "S$": "SGD", "R$": "BRL"},
}
_WHOLE = r"(\d*|\d{1,3}(G\d{3})+|\d{1,2}(G\d\d)+G\d{3}|\d{1,3}([ ']\d{3})+)(M\d+)?"
_FITS = {
    POINT: re.compile(_WHOLE.replace("G", ",").replace("M", r"\.")),
    COMMA: re.compile(_WHOLE.replace("G", r"\.").replace("M", ",")),
}
_COMPOUND = r"^(\d+[兆億亿萬万千百]){2,}\d*元?$|^\d+[兆億亿萬万]\d+元?$"


class Shape(NamedTuple):
    digits: str
    marks: str  # the decimal marks under which it is a number
    negative: bool
    shift: int  # the power of ten that its unit stands for
    scale: str
    currency: str
    percent: bool
    exponent: bool
    ledger: str  # CR or DR

    def places(self, mark: str) -> int:
        return len(self.digits.partition(mark)[2]) - self.shift

    @property
    def is_bare(self) -> bool:
        return self.digits.isdigit() and not (self.negative or self.shift or self.currency or self.ledger)


_known_shapes: dict[str, Shape | None] = {}


def _shape(parts: dict[str, str] | None) -> Shape | None:
    if parts is None:
        return None
    signs = parts["before"] + parts["inner"] + parts["closed"] + parts["after"]
    digits, percent = parts["digits"], parts["suffix"] == "%"
    currency = parts["prefix"] or ("" if percent else parts["suffix"])
    ledger = parts["after"].strip().upper() if parts["after"][-1:].isalpha() else ""
    is_code = parts["exponent"][1:].isdigit() and digits.isdigit()  # 1E5
    is_unit = parts["scale"] in ("m", "MM") and not currency  # metres, millimetres
    if is_code or is_unit or signs.count("(") != signs.count(")") or signs.count("-") > 1:
        return None
    if (parts["exponent"] and (parts["scale"] or percent)) or (signs == "+" and digits.isdigit() and len(digits) > 9):
        return None
    marks = "".join(mark for mark, fits in _FITS.items() if fits.fullmatch(digits))
    negative = ledger == "DR" or any(sign in signs for sign in "-(△▲")
    shift = SCALES.get(parts["scale"], 0) - 2 * percent
    shape = Shape(digits, marks, negative, shift, parts["scale"], currency, percent, bool(parts["exponent"]), ledger)
    return shape if marks else None


@dataclass(frozen=True)
class Numbers:
    """A column's cells, judged as numbers."""

    cells: Array
    indices: Array  # of each cell's shape
    shapes: list[Shape | None]
    counts: list[int]
    lengths: Array  # how many digits each shape has, in a number or not
    trimmings: str  # the characters that stand around the digits
    _values: dict[str, Array] = field(default_factory=dict)

    @cached_property
    def seen(self) -> list[tuple[Shape, int]]:
        return [(shape, times) for shape, times in zip(self.shapes, self.counts, strict=True) if shape]

    @cached_property
    def votes(self) -> Counter[str]:
        """How many cells can only be read with each decimal mark."""
        votes: Counter[str] = Counter()
        for shape, times in self.seen:
            if len(shape.marks) == 1:
                votes[shape.marks] += times
        if self.ambiguous and not votes:  # no group of thousands starts with 0
            bare = pc.utf8_ltrim(self.cells, self.trimmings)
            votes.update({mark: pc.starts_with(bare, f"0{mark}").true_count for mark in self.ambiguous})
        return +votes

    @cached_property
    def ambiguous(self) -> set[str]:
        """The separators in cells such as 1,234 and 1.234."""
        return {mark for shape, _ in self.seen if len(shape.marks) > 1 for mark in ".," if mark in shape.digits}

    def spread(self, by_shape: Sequence[object], kind: object) -> Array:
        return pa.array(by_shape, kind).take(self.indices)

    def values(self, mark: str) -> Array:
        """Whole numbers as integers; money and short fractions as exact decimals; the rest as doubles."""
        if mark not in self._values:
            self._values[mark] = self._read(mark)
        return self._values[mark]

    def doubles(self, mark: str) -> Array:
        values = self.values(mark)
        if not pa.types.is_decimal(values.type):
            return values.cast(pa.float64(), safe=False)
        # Arrow's own cast of a decimal is often not the nearest double.
        if values.type.precision > MAX_DIGITS:
            return values.cast(pa.string()).cast(pa.float64())
        return pc.divide(unscaled(values).cast(pa.float64()), 10.0**values.type.scale)

    def _read(self, mark: str) -> Array:
        usable = [shape for shape, _ in self.seen if mark in shape.marks]
        places = max((shape.places(mark) for shape in usable), default=0)
        size = max((shape.digits.partition(mark)[0].count("9") + shape.shift for shape in usable), default=0)
        money = any(shape.currency for shape in usable)
        if size > 24 or places > (14 if money else MAX_SCALE) or any(shape.exponent for shape in usable):
            doubles = self._text(mark).cast(pa.float64())
            return pc.if_else(pc.is_finite(doubles), doubles, None)
        places = max(places, 2 if money else 0)
        kind = pa.decimal128(MAX_DIGITS if size + places <= 14 else 38, places)
        if kind.precision == MAX_DIGITS and "[" not in self.trimmings:  # 120[1] has a digit that is not its own
            whole = self._whole(mark, places)
            return whole.cast(pa.decimal128(MAX_DIGITS + 1)).view(kind) if places else whole
        exact = self._text(mark).cast(kind)
        return exact.cast(pa.int64()) if places == 0 and size <= MAX_DIGITS else exact

    def _whole(self, mark: str, places: int) -> Array:
        """In units of the last decimal place: a cell's digits, times what its shape makes of them."""
        factors = [
            (-1 if shape.negative else 1) * 10 ** (places - shape.places(mark))
            if shape and mark in shape.marks
            else None
            for shape in self.shapes
        ]
        spread, digits = self.spread(factors, pa.int64()), only_digits(self.cells, self.lengths.take(self.indices))
        if spread.null_count:
            digits = pc.if_else(spread.is_valid(), digits, None)
        return pc.multiply(digits.cast(pa.int64()), spread)

    def _text(self, mark: str) -> Array:
        """Each cell as Arrow can cast it, or null."""
        usable = [shape if shape and mark in shape.marks else None for shape in self.shapes]
        cells = pc.if_else(self.spread([shape is not None for shape in usable], pa.bool_()), self.cells, None)
        if "[" in self.trimmings:
            cells = pc.replace_substring_regex(cells, r"\[\w+\]$", "")
        # What surrounds the digits is known from the shape. The stop in "Rs." must not pass for a decimal point.
        if any(shape and POINT in shape.currency for shape in usable):
            cells = pc.replace_substring_regex(cells, r"([a-z])\.", r"\1")
        digits = pc.utf8_trim(cells, self.trimmings) if self.trimmings else cells
        for separator in {sign for shape in usable if shape for sign in shape.digits} - {"9", mark}:
            digits = pc.replace_substring(digits, separator, "")
        if mark == COMMA:
            digits = pc.replace_substring(digits, COMMA, POINT)
        if not any(shape and (shape.negative or shape.shift) for shape in usable):
            return digits
        signs = self.spread(["-" if shape and shape.negative else "" for shape in usable], pa.string())
        shifts = self.spread([f"e{shape.shift}" if shape and shape.shift else "" for shape in usable], pa.string())
        return pc.binary_join_element_wise(signs, digits, shifts, "")


def unscaled(decimals: Array) -> Array:
    """Decimals of up to 18 digits as integers, in units of their last place."""
    return decimals.view(pa.decimal128(MAX_DIGITS)).cast(pa.int64(), safe=False)


def judge_columns(columns: Mapping[int, Array]) -> dict[int, Numbers]:
    """The columns of one table that mostly hold numbers. Each is also read ahead, with its likeliest decimal mark."""

    def judge(cells: Array) -> Numbers:
        numbers = judge_numbers(cells)
        numbers.values(mark_for(numbers, None))
        return numbers

    rows = max(map(len, columns.values()), default=0)
    return dict(zip(columns, each_column(judge, columns.values(), rows), strict=True))


def mark_for(numbers: Numbers, table_mark: str | None) -> str:
    return numbers.votes.most_common(1)[0][0] if numbers.votes else table_mark or POINT


def judge_numbers(cells: Array) -> Numbers:
    encoded = shapes(cells).dictionary_encode()
    if not (is_ascii := not pc.string_is_ascii(encoded.dictionary).false_count):
        cells = narrow(cells)
        encoded = shapes(cells).dictionary_encode()
    if not is_ascii and matches(encoded.dictionary, _COMPOUND).true_count:
        compound = matches(cells, _COMPOUND)
        spelled = pa.array([_add_up(text) for text in cells.filter(compound).to_pylist()], pa.string())
        cells = pc.replace_with_mask(cells, compound, spelled)
        encoded = shapes(cells).dictionary_encode()
    found = _read_shapes(encoded.dictionary)
    # 12B is a seat or a house, unless the column has other large numbers or is money.
    if not any(
        shape and (shape.scale not in ("", "B") or shape.currency or not shape.digits.isdigit()) for shape in found
    ):
        found = [None if shape and shape.scale else shape for shape in found]
    counts = [0] * len(found)
    for index, times in zip(*(it.to_pylist() for it in pc.value_counts(encoded.indices).flatten()), strict=True):
        counts[index] = times
    written = encoded.dictionary.filter(pa.array([shape is not None for shape in found], pa.bool_())).to_pylist()
    lengths = pc.count_substring(encoded.dictionary, "9")
    return Numbers(cells, encoded.indices, found, counts, lengths, "".join(set("".join(written)) - set("9.,")))


def _read_shapes(shaped: Array) -> list[Shape | None]:
    """The same few recur in every table, and their pattern is slow to compile."""
    texts = shaped.to_pylist() if len(shaped) < MAX_KNOWN_SHAPES else []
    if texts and all(it in _known_shapes for it in texts):
        return [_known_shapes[it] for it in texts]
    found = [_shape(parts) for parts in pc.extract_regex(shaped, NUMBER_PARTS).to_pylist()]
    if len(_known_shapes) < MAX_KNOWN_SHAPES:
        _known_shapes.update((text, it) for text, it in zip(texts, found, strict=False) if it or len(text) < 12)
    return found


def _add_up(text: str) -> str:
    """1億2000萬 and 3萬5千. A last lone digit is a tenth of the unit before it, as in 3萬5."""
    total, pending, unit = Decimal(0), Decimal(0), 0
    for digits, name in re.findall(r"(\d+)([^\d元]?)", text):
        if name in ("千", "百"):
            pending += Decimal(digits) * (1000 if name == "千" else 100)
        elif name:
            total, pending = total + (pending + Decimal(digits)).scaleb(SCALES[name]), Decimal(0)
        else:
            pending += Decimal(digits).scaleb(unit - 1 if len(digits) == 1 and unit else 0)
        unit = SCALES.get(name, 2)
    return f"{total + pending:f}{'元' if text.endswith('元') else ''}"


def currency_of(symbol: str, others: set[str]) -> str:
    """One name for each currency. 元 and ¥ each stand for several, so they side with a named one."""
    for vague, codes in (("元", ("TWD", "CNY", "HKD", "¥")), ("¥", ("JPY", "CNY"))):
        if symbol == vague:
            return next((code for code in codes if code in {CURRENCIES.get(o, o) for o in others}), symbol)
    return CURRENCIES.get(symbol, symbol)
