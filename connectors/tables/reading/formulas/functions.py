"""The operators and functions that are worked out. Any other use of them is unknown, never approximated."""

import datetime as dt
import math
import operator
import re
from collections.abc import Callable
from decimal import ROUND_DOWN, ROUND_HALF_UP, ROUND_UP, Decimal
from functools import partial

from connectors.tables.reading.formulas.values import (
    MAX_TEXT,
    Cells,
    Failed,
    Scalar,
    Unknown,
    Value,
    as_moment,
    compare,
    from_cell,
    key,
    number,
    numbers,
    scalar,
    text,
)

_COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
SUBTOTALS = {1: "AVERAGE", 2: "COUNT", 3: "COUNTA", 4: "MAX", 5: "MIN", 6: "PRODUCT", 9: "SUM"}


def _cells(value: Value) -> Cells:
    if not isinstance(value, Cells):
        raise Unknown
    return value


def _all(*values: Value) -> list[Scalar]:
    return [it for value in values for it in (value.values if isinstance(value, Cells) else [value])]


def _add(left: float, right: float) -> float:
    """What is left of nearly equal figures is binary noise, which spreadsheets drop."""
    total, size = left + right, max(abs(left), abs(right))
    return round(total, 14 - math.floor(math.log10(size))) if abs(total) < size / 8 else total


def _round(way: str, value: Value, digits: Value = 0.0) -> float:
    if abs(places := int(number(digits))) > 15:
        raise Unknown
    return float(Decimal(text(number(value))).quantize(Decimal(1).scaleb(-places), way))


def _sum_product(*values: Value) -> float:
    rows = zip(*(map(scalar, _cells(it).values) for it in values), strict=True)
    return math.fsum(math.prod(it if type(it) is float else 0 for it in row) for row in rows)


def _plain(value: Value) -> Scalar:
    """Wildcards are not worked out."""
    if isinstance(found := scalar(value), str) and re.search("[*?~]", found):
        raise Unknown
    return found


def _meets(values: Value, criterion: Value) -> list[bool]:
    wanted, sign = _plain(criterion), "="
    if isinstance(wanted, str):
        sign = next((it for it in ("<>", "<=", ">=", "<", ">", "=") if wanted.startswith(it)), "")
        wanted, sign = wanted.removeprefix(sign), sign or "="
        # Text that may be a date or a formatted number is read by the locale.
        if re.fullmatch(r"[\W\d]*\d[\W\d]*", wanted):
            wanted = number(wanted)
        elif wanted.upper() in ("TRUE", "FALSE"):
            wanted = wanted.upper() == "TRUE"
    cells = _cells(values).values
    if wanted in (None, "") or (
        type(wanted) is float and any(isinstance(it, str) and it[:1].isdigit() for it in cells)
    ):
        raise Unknown
    test = _COMPARISONS[sign]
    return [test(compare(it, wanted), 0) if type(it) is type(wanted) else sign == "<>" for it in cells]


def _chosen(*pairs: Value) -> list[bool]:
    return [*map(all, zip(*(_meets(*pair) for pair in zip(pairs[::2], pairs[1::2], strict=True)), strict=True))]


def _sum_ifs(values: Value, *pairs: Value) -> float:
    chosen = [it for it, is_chosen in zip(_cells(values).values, _chosen(*pairs), strict=True) if is_chosen]
    return math.fsum(numbers(Cells(chosen, 1)))


def _row_of(wanted: Value, cells: Cells, *, exact: bool) -> int:
    found = _plain(wanted)
    if exact:
        row = -1 if found is None else cells.first_rows.get(key(found), -1)
    else:
        bounds = [(it, n) for n, it in enumerate(cells.column(0)) if type(it) is float]
        if type(found) is not float or bounds != sorted(bounds):
            raise Unknown
        row = max((n for bound, n in bounds if bound <= found), default=-1)
    if row < 0:
        raise Failed("#N/A")
    return row


def _index(values: Value, row: Value, column: Value = 1.0) -> Cells:
    cells, down, across = _cells(values), int(number(row)), int(number(column))
    if down < 1 or not 1 <= across <= cells.width:
        raise Unknown
    return Cells([cells.values[(down - 1) * cells.width + across - 1]], 1)


def _vlookup(wanted: Value, values: Value, column: Value, near: Value = True) -> Cells:
    return _index(values, _row_of(wanted, _cells(values), exact=not number(near)) + 1.0, column)


def _match(wanted: Value, values: Value, way: Value = 1.0) -> float:
    if _cells(values).width > 1 or number(way) < 0:
        raise Unknown
    return _row_of(wanted, _cells(values), exact=not number(way)) + 1.0


def _xlookup(wanted: Value, keys: Value, values: Value, otherwise: Value = None) -> Value:
    if _cells(values).width > 1 or scalar(wanted) is None:
        raise Unknown
    try:
        return _index(values, _match(wanted, keys, 0.0))
    except Failed:
        if otherwise is None:
            raise
        return otherwise


def _date(year: Value, month: Value, day: Value) -> Scalar:
    years, months = divmod(int(number(month)) - 1, 12)
    if number(year) <= 1900:
        raise Unknown
    return from_cell(dt.date(int(number(year)) + years, months + 1, 1) + dt.timedelta(int(number(day)) - 1))


def _day(value: Value) -> dt.date:
    if number(value) < 61:  # spreadsheets count 29 February 1900
        raise Unknown
    return as_moment(number(value))


def _length(value: Value) -> int:
    if number(value) < 0:
        raise Failed("#VALUE!")
    return int(number(value))


def _truths(*values: Value) -> list[bool]:
    return [bool(number(it)) for it in _all(*values) if it is not None]


def _joined(*values: Value) -> str:
    if len(parts := _all(*values)) > MAX_TEXT:
        raise Unknown
    return text("".join(map(text, parts)))


def _compared(test: Callable[[int, int], bool], left: Value, right: Value) -> bool:
    return test(compare(left, right), 0)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{sign: partial(_compared, test) for sign, test in _COMPARISONS.items()},
    "+": lambda a, b: _add(number(a), number(b)),
    "-": lambda a, b: _add(number(a), -number(b)),
    "*": lambda a, b: number(a) * number(b),
    "/": lambda a, b: number(a) / number(b),
    "^": lambda a, b: math.pow(number(a), number(b)),
    "&": lambda a, b: _joined(scalar(a), scalar(b)),
    "POWER": lambda a, b: math.pow(number(a), number(b)),
    "SQRT": lambda a: math.sqrt(number(a)),
    "MOD": lambda a, b: number(a) % number(b),
    "ABS": lambda a: abs(number(a)),
    "INT": lambda a: float(math.floor(float(text(number(a))))),
    "ROUND": partial(_round, ROUND_HALF_UP),
    "ROUNDUP": partial(_round, ROUND_UP),
    "ROUNDDOWN": partial(_round, ROUND_DOWN),
    "TRUNC": partial(_round, ROUND_DOWN),
    "SUM": lambda *a: math.fsum(numbers(*a)),
    "PRODUCT": lambda *a: math.prod(numbers(*a) or [0.0]),
    "AVERAGE": lambda *a: math.fsum(numbers(*a)) / len(numbers(*a)),
    "MIN": lambda *a: min(numbers(*a), default=0.0),
    "MAX": lambda *a: max(numbers(*a), default=0.0),
    "COUNT": lambda *a: float(sum(type(it) is float for it in _all(*a))),
    "COUNTA": lambda *a: float(sum(it is not None for it in _all(*a))),
    "SUMPRODUCT": _sum_product,
    "SUMIF": lambda keys, wanted, values=None: _sum_ifs(values or keys, keys, wanted),
    "SUMIFS": _sum_ifs,
    "COUNTIF": lambda keys, wanted: float(sum(_chosen(keys, wanted))),
    "COUNTIFS": lambda *a: float(sum(_chosen(*a))),
    "VLOOKUP": _vlookup,
    "XLOOKUP": _xlookup,
    "INDEX": _index,
    "MATCH": _match,
    "AND": lambda *a: all(_truths(*a)),
    "OR": lambda *a: any(_truths(*a)),
    "NOT": lambda a: not number(a),
    "ISBLANK": lambda a: scalar(a) is None,
    "CONCAT": _joined,
    "CONCATENATE": lambda *a: _joined(*map(scalar, a)),
    "UPPER": lambda a: text(a).upper(),
    "LOWER": lambda a: text(a).lower(),
    "TRIM": lambda a: re.sub(" +", " ", text(a)).strip(" "),
    "LEFT": lambda a, n=1.0: text(a)[: _length(n)],
    "RIGHT": lambda a, n=1.0: text(a)[::-1][: _length(n)][::-1],
    "DATE": _date,
    "YEAR": lambda a: float(_day(a).year),
    "MONTH": lambda a: float(_day(a).month),
    "DAY": lambda a: float(_day(a).day),
}
