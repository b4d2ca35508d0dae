"""Gives each column its type, judged on all of its cells, and says what was decided."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import ERROR, NULL_MARK, Array, each_distinct, matches, narrow
from connectors.tables.cleaning.columns.dates import Dates, are_year_spans, are_yearless, judge_dates, spell_out
from connectors.tables.cleaning.columns.durations import CHINESE, read_durations, unit_named
from connectors.tables.cleaning.columns.local_times import Clock, move_home
from connectors.tables.cleaning.columns.numbers import COMMA, POINT, Numbers, currency_of, mark_for
from connectors.tables.cleaning.columns.texts import as_text
from connectors.tables.cleaning.columns.typed import Typed as Typed
from connectors.tables.cleaning.columns.vocabulary import LABEL, measure_of, spaced
from connectors.tables.cleaning.labels import IDENTIFIER
from connectors.tables.model import AS_WRITTEN
from connectors.tables.source import ReadOptions
from connectors.text import has_han, identifier

EXAMPLES = 4


@dataclass(frozen=True)
class Style:
    """How a table writes numbers and dates, from the settings or from its columns that leave no doubt."""

    mark: str | None = None
    order: str | None = None
    delimiter: str = ""
    timezone: str = "UTC"


def decimal_mark(columns: Iterable[Numbers], options: ReadOptions) -> str | None:
    if options.decimal:
        return POINT if options.decimal == "point" else COMMA
    marks = {numbers.votes.most_common(1)[0][0] for numbers in columns if numbers.votes}
    return marks.pop() if len(marks) == 1 else None


def date_order(columns: Iterable[Dates], options: ReadOptions) -> str | None:
    orders = {dates.orders[0] for dates in columns if len(dates.orders) == 1}
    return options.dates or (orders.pop() if len(orders) == 1 else None)


def as_dates(column: Typed, dates: Dates, style: Style, clock: Clock, chosen: bool) -> list[Typed] | None:
    if not dates.texts or (not chosen and (are_year_spans(dates) or are_yearless(dates))):
        return None
    order = style.order if style.order in dates.orders or not dates.orders else dates.orders[0]
    if style.order == "ymd" and all(len(text) <= 8 for text in dates.open_texts):
        order = "ymd"
    typed = Typed(column.name, column.header, dates.values(order or "dmy"))
    typed.grain = "month" if dates.months_only else "day"
    if (found := _mostly_read(column, typed, "date", chosen)) is None:
        return None
    if len(dates.orders) > 1 and order != style.order:
        first, *others = dates.orders
        typed.note(f"{first}_or_{'other' if 'ymd' in dates.orders else others[0]}", example=dates.open_texts[0])
    elif dates.orders and order:
        typed.note(f"read_{order}")
    move_home(typed, dates, clock)
    return found


def bare_dates(column: Typed, style: Style, clock: Clock, chosen: bool) -> list[Typed] | None:
    cells = spell_out(column.values, "date" if chosen else column.name)
    if cells is column.values:
        return None
    cells = pc.replace_substring_regex(cells, "^0+$", "")
    found = as_dates(Typed(column.name, column.header, cells), judge_dates(cells), style, clock, chosen=True)
    if not found or (not chosen and found[0].values.null_count > 0.1 * len(cells) + pc.equal(cells, "").true_count):
        return None
    found[0].note("bare_dates")
    is_lost = not chosen and any(note.key == "unread_as_set" for note in found[0].notes)
    return [*found, _as_written(column)] if is_lost else found


def as_durations(column: Typed, header: str, unit: str | None, chosen: bool) -> list[Typed] | None:
    """`unit` is the one in the settings, which also says whether 12:30 counts hours or minutes."""
    spans = read_durations(column.values, header, unit_named(unit or ""), chosen=chosen)
    if spans is None:
        return None
    is_chinese = has_han(column.header) and not re.search("[A-Za-z]{4}", column.header)
    typed = Typed(column.name, column.header, spans.values, unit=CHINESE[spans.unit] if is_chinese else spans.unit)
    typed.note(f"in_{spans.unit}", example=spans.example, figure=f"{spans.figure:.3f}".rstrip("0").rstrip("."))
    if spans.doubt:
        typed.note(spans.doubt)
    return _with_unread(column, typed, "number", chosen)


def as_numbers(column: Typed, numbers: Numbers, style: Style, chosen: bool) -> list[Typed] | None:
    if not numbers.seen or (not chosen and _are_codes(column.name, numbers)):
        return None
    mark, name = mark_for(numbers, style.mark), column.name
    typed = Typed(name, column.header, numbers.values(mark))
    if not chosen and _are_labels(column, typed, numbers):
        return None
    if (found := _mostly_read(column, typed, "number", chosen)) is None:
        return None
    seen = [shape for shape, _ in numbers.seen]
    if not numbers.votes and not style.mark and _mark_is_open(numbers, style):
        example = column.values.filter(matches(column.values, r"\d[.,]\d"))[0].as_py()
        typed.note("mark_open", example=[example])
    elif mark == COMMA and (numbers.votes or numbers.ambiguous):
        typed.note("decimal_comma")
    _warn_of_stand_in(typed)
    percents = sum(times for shape, times in numbers.seen if shape.percent)
    typed.percent = percents * 2 > len(typed.values) - typed.values.null_count
    if percents and not chosen and _has_plain_numbers(typed, numbers):
        typed.note("some_percent")
    if scales := sorted({shape.scale for shape in seen} - {""}):
        lone_letter = scales in (["M"], ["K"]) and all(s.scale and s.digits.isdigit() and not s.currency for s in seen)
        typed.note("multiplied_open" if lone_letter and not chosen else "multiplied", scales=", ".join(scales))
        typed.multiplied = sum(times for shape, times in numbers.seen if shape.scale)
    if any(shape.ledger for shape in seen):
        typed.note("ledger" if chosen or any(shape.ledger == "DR" for shape in seen) else "ledger_open")
    symbols = Counter({shape.currency: 0 for shape in seen if shape.currency})
    for shape, times in numbers.seen:
        symbols[shape.currency] += times
    del symbols[""]
    codes = {symbol: currency_of(symbol, set(symbols)) for symbol in symbols}
    if len(set(codes.values())) > 1:
        return _by_currency(column, typed, numbers, codes)
    typed.currency = symbols.most_common(1)[0][0] if symbols else ""
    return found


def _has_plain_numbers(typed: Typed, numbers: Numbers) -> bool:
    if all(shape.percent for shape, _ in numbers.seen):
        return False
    plain = numbers.spread([bool(shape and not shape.percent) for shape in numbers.shapes], pa.bool_())
    return bool(pc.not_equal(typed.values.filter(plain).cast(pa.float64(), safe=False), 0).true_count)


def _warn_of_stand_in(typed: Typed) -> None:
    """Instruments and surveys write -999 for a missing reading."""
    low = pc.min(typed.values).as_py()
    if low is None or not re.fullmatch(r"-9{3,5}(\.[09]0*)?", str(low)):
        return
    values = typed.values.cast(pa.float64(), safe=False)
    others = values.filter(pc.greater(values, float(low) + 0.001))
    if len(others) and pc.min(others).as_py() > float(low) / 10 and not pc.equal(others, -float(low)).true_count:
        typed.note("stand_in", figure=str(low))


def _are_codes(name: str, numbers: Numbers) -> bool:
    if any(shape.digits.isdigit() and len(shape.digits) > 15 for shape, _ in numbers.seen if not shape.currency):
        return True
    if matches(numbers.cells.filter(pc.starts_with(numbers.cells, "0")), r"^0\d+$").true_count:
        return True
    is_spaced = any(" " in shape.digits or shape.scale for shape, _ in numbers.seen)
    return is_spaced and bool(IDENTIFIER.search(name))


def _are_labels(column: Typed, typed: Typed, numbers: Numbers) -> bool:
    """Digits among words, where the digits name things too: 580111, web, pos."""
    if not typed.values.null_count or not all(shape.is_bare for shape, _ in numbers.seen):
        return False
    if not len(_Lost.of(column, typed).words):
        return False
    name, figures = spaced(column.header), typed.values.drop_null()
    widths = {len(shape.digits) for shape, _ in numbers.seen}
    distinct = figures.unique()
    repeats = len(distinct) * 2 <= len(figures)
    if LABEL.search(name) and not re.search(r"\b(?:per|by|of) \w", name):
        return len(widths) == 1 or repeats or max(widths) < 3
    if measure_of(name) in ("money", "count") or len(widths) > 1 or min(widths) < 4:
        return False
    low, high = pc.min_max(distinct).as_py().values()
    is_round = pc.ends_with(distinct.cast(pa.string()), "0").true_count * 2 > len(distinct)
    is_serial = len(distinct) > 3 and high - low < 3 * len(distinct)
    return not is_round and not 1000 <= low <= high <= 2100 and (repeats or is_serial)


def _mark_is_open(numbers: Numbers, style: Style) -> bool:
    if not numbers.ambiguous or not style.delimiter:
        return False
    if style.delimiter == ";" or (POINT in numbers.ambiguous and any(shape.currency for shape, _ in numbers.seen)):
        return True
    # Whatever writes 950 with no decimals would not write 1.280 with a last zero.
    whole = any(shape.digits.isdigit() and len(shape.digits) > 1 for shape, _ in numbers.seen)
    return whole and bool(matches(numbers.cells, r"\.\d\d0\D*$").true_count)


@dataclass(frozen=True)
class _Lost:
    """The filled cells that a type leaves blank."""

    marks: Array  # such as n/a
    unread: Array  # the others
    words: Array  # those of the others that are no errors

    @staticmethod
    def of(column: Typed, typed: Typed) -> "_Lost":
        lost = column.values.filter(typed.values.is_null()) if typed.values.null_count else column.values[:0]
        lost = lost.filter(pc.not_equal(lost, ""))
        if not len(lost):
            return _Lost(lost, lost, lost)
        is_mark = each_distinct(lost, lambda distinct: matches(narrow(distinct), NULL_MARK))
        unread = lost.filter(pc.invert(is_mark))
        return _Lost(lost.filter(is_mark), unread, unread.filter(pc.invert(matches(unread, ERROR))))


def _mostly_read(column: Typed, typed: Typed, kind: str, chosen: bool) -> list[Typed] | None:
    """None unless enough cells were read for the column to take this type."""
    lost = _Lost.of(column, typed)
    words, read = lost.words, len(typed.values) - typed.values.null_count
    if not chosen and (len(words) or not read):
        near_misses = matches(words, r"^[^<>≤≥~]*\d").true_count
        if not read or len(words) > 0.4 * (read + len(words)) or near_misses > max(1, 0.2 * (read + near_misses)):
            if read and not matches(words, r"^[\w-]*\d[\w-]*$").true_count and not IDENTIFIER.search(column.name):
                _warn_of_text(column, lost, read, kind)
            return None
        if kind == "number" and IDENTIFIER.search(column.name) and (near_misses or "_" in column.name):
            return None
    return _with_unread(column, typed, kind, chosen, lost)


def _warn_of_text(column: Typed, lost: _Lost, read: int, kind: str) -> None:
    flagged = lost.words.filter(matches(lost.words, r"^-?\d[\d.,]* [a-z]{1,3}$"))  # 120 p: provisional
    if read > len(lost.unread) + len(lost.marks):
        column.note(f"text_not_{kind}", cells=lost.words.unique()[:3].to_pylist())
    elif kind == "number" and len(flagged) and read + 2 * len(flagged) >= len(lost.words):
        column.note("text_with_flags", cells=flagged.unique()[:3].to_pylist())


def _with_unread(column: Typed, typed: Typed, kind: str, chosen: bool, lost: _Lost | None = None) -> list[Typed]:
    """Notes the cells that were not read. If some held words, a second column keeps them."""
    lost = lost or _Lost.of(column, typed)
    for key, cells in (("blank_marks", lost.marks), ("unread_as_set" if chosen else f"unread_{kind}", lost.unread)):
        if len(cells):
            one = "_one" * (len(cells) == 1 and key.endswith(kind))
            typed.note(key + one, count=len(cells), cells=cells.unique()[:EXAMPLES].to_pylist())
    return [typed, _as_written(column)] if len(lost.words) and not chosen else [typed]


def _as_written(column: Typed) -> Typed:
    text = as_text(Typed(column.name, column.header, column.values), chosen=True)
    return Typed(f"{column.name}_text", column.header + AS_WRITTEN[has_han(column.header)], text.values)


def _by_currency(column: Typed, typed: Typed, numbers: Numbers, codes: dict[str, str]) -> list[Typed]:
    """The cells stay text, which can't be summed, and each currency gets a column of its own."""
    of_cell = numbers.spread([codes.get(shape.currency) if shape else None for shape in numbers.shapes], pa.string())
    parts = []
    for n, code in enumerate(sorted(set(codes.values())), 1):
        values = pc.if_else(pc.equal(of_cell, code), typed.values, None)
        name = f"{column.name}_{identifier(code) if re.fullmatch(r'[A-Z]+', code) else f'currency_{n}'}"
        parts.append(Typed(name, f"{column.header} ({code})", values, currency=code, multiplied=typed.multiplied))
    whole = as_text(column, chosen=True)
    for each in (whole, *parts):
        each.notes += [replace(note, column=each.name) for note in typed.notes]
        each.note("mixed_currencies", whole=column.name, parts=", ".join(part.name for part in parts))
    return [whole, *parts]
