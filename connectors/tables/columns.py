"""Gives each column its type, judged on all of its cells, and says what was decided."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import ERROR, NULL_MARK, Array, each_distinct, matches, narrow, quoted, shapes
from connectors.tables.dates import DATE_HEADER, Dates, are_year_spans, are_yearless, judge_dates, spell_out
from connectors.tables.labels import IDENTIFIER
from connectors.tables.model import Column, Grain
from connectors.tables.notes import Note
from connectors.tables.numbers import COMMA, POINT, Numbers, currency_of
from connectors.tables.source import ReadOptions
from connectors.text import identifier

ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass
class Typed:
    name: str
    header: str
    values: Array
    percent: bool = False
    currency: str = ""
    unit: str = ""
    scale: int = 1
    names: tuple[str, ...] = ()
    grain: Grain = "day"  # as it was written
    notes: list[Note] = field(default_factory=list)

    @staticmethod
    def like(it: Column, values: Array) -> "Typed":
        """Other values for a column that is already described."""
        return Typed(it.name, it.header, values, it.percent, it.currency, it.unit, it.scale, it.names, it.grain)

    def note(self, finding: str, advice: str = "") -> None:
        self.notes.append(Note(finding, {}, self.name, advice))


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


def mark_for(numbers: Numbers, table_mark: str | None) -> str:
    return numbers.votes.most_common(1)[0][0] if numbers.votes else table_mark or POINT


def as_dates(column: Typed, dates: Dates, style: Style, chosen: bool) -> Typed | None:
    if not dates.texts or (not chosen and (are_year_spans(dates) or are_yearless(dates))):
        return None
    order = style.order if style.order in dates.orders or not dates.orders else dates.orders[0]
    if style.order == "ymd" and all(len(text) <= 8 for text in dates.open_texts):
        order = "ymd"
    as_written = style.timezone == "UTC" and len(dates.offsets - {None}) == 1
    values = dates.values(order or "dmy", None if as_written else style.timezone)
    typed = Typed(column.name, column.header, values, grain="month" if dates.months_only else "day")
    if not _mostly_read(column, typed, "date", chosen):
        return None
    if len(dates.orders) > 1 and order != style.order:
        others = " or ".join(ORDER_NAMES[other] for other in dates.orders[1:])
        typed.note(
            f"warning: dates in {column.name} such as {dates.open_texts[0]} were read {ORDER_NAMES[dates.orders[0]]},"
            f" but may be {others}",
            f"set the source's `dates` to {' or '.join(dates.orders)}",
        )
    elif dates.orders and order:
        typed.note(f"dates in {column.name} were read {ORDER_NAMES[order]}")
    if dates.offsets - {None, 0 if as_written else None}:
        typed.note(
            f"times in {column.name} are "
            + ("as written, without their offset" if as_written else f"in {style.timezone}")
        )
    return typed


def bare_dates(column: Typed, style: Style, chosen: bool) -> Typed | None:
    if not chosen and not DATE_HEADER.search(column.name):
        return None
    cells = spell_out(column.values, "date" if chosen else column.name)
    if cells is column.values:
        return None
    cells = pc.replace_substring_regex(cells, "^0+$", "")
    typed = as_dates(Typed(column.name, column.header, cells), judge_dates(cells), style, chosen=True)
    if typed is None or (not chosen and typed.values.null_count > 0.1 * len(cells) + pc.equal(cells, "").true_count):
        return None
    typed.note(f"{column.name} holds dates written as bare digits")
    return typed


def as_numbers(column: Typed, numbers: Numbers, style: Style, chosen: bool) -> list[Typed] | None:
    if not numbers.seen or (not chosen and _are_codes(column.name, numbers)):
        return None
    mark, name = mark_for(numbers, style.mark), column.name
    typed = Typed(name, column.header, numbers.values(mark))
    if not _mostly_read(column, typed, "number", chosen):
        return None
    seen = [shape for shape, _ in numbers.seen]
    if not numbers.votes and not style.mark and _mark_is_open(numbers, style):
        example = column.values.filter(matches(column.values, r"\d[.,]\d"))[0].as_py()
        typed.note(
            f'warning: numbers in {name} such as "{example}" were read with a decimal point, but may have a decimal'
            " comma",
            "set the source's `decimal` to point or comma",
        )
    elif mark == COMMA and (numbers.votes or numbers.ambiguous):
        typed.note(f"numbers in {name} were read with a decimal comma")
    _warn_of_stand_in(typed)
    percents = sum(times for shape, times in numbers.seen if shape.percent)
    typed.percent = percents * 2 > len(typed.values) - typed.values.null_count
    plain = numbers.spread([bool(shape and not shape.percent) for shape in numbers.shapes], pa.bool_())
    if (
        percents
        and not chosen
        and pc.not_equal(typed.values.filter(plain).cast(pa.float64(), safe=False), 0).true_count
    ):
        typed.note(f"warning: {name} mixes percentages, held as fractions, with plain numbers", _settle(name, "number"))
    if scales := sorted({shape.scale for shape in seen} - {""}):
        lone_letter = scales in (["M"], ["K"]) and all(s.scale and s.digits.isdigit() and not s.currency for s in seen)
        text = f"{', '.join(scales)} in {name} multiplied out"
        if lone_letter and not chosen:
            typed.note(f"warning: {text}, but may be no unit", _settle(name, "number"))
        else:
            typed.note(text)
    if any(shape.ledger for shape in seen):
        text = f"in {name}, DR is negative and CR positive"
        if chosen or any(shape.ledger == "DR" for shape in seen):
            typed.note(text)
        else:
            typed.note(f"warning: {text}, like amounts with neither", _settle(name, "number"))
    symbols = Counter({shape.currency: 0 for shape in seen if shape.currency})
    for shape, times in numbers.seen:
        symbols[shape.currency] += times
    del symbols[""]
    codes = {symbol: currency_of(symbol, set(symbols)) for symbol in symbols}
    if len(set(codes.values())) > 1:
        return _by_currency(column, typed, numbers, codes)
    typed.currency = symbols.most_common(1)[0][0] if symbols else ""
    return [typed]


def _warn_of_stand_in(typed: Typed) -> None:
    """Instruments and surveys write -999 for a missing reading."""
    low = pc.min(typed.values).as_py()
    if low is None or not re.fullmatch(r"-9{3,5}(\.[09]0*)?", str(low)):
        return
    values = typed.values.cast(pa.float64(), safe=False)
    others = values.filter(pc.greater(values, float(low) + 0.001))
    if len(others) and pc.min(others).as_py() > float(low) / 10 and not pc.equal(others, -float(low)).true_count:
        typed.note(
            f"warning: {low} in {typed.name} counts as a number, but may mean no value", "if so, empty those cells"
        )


def as_text(column: Typed, chosen: bool) -> Typed:
    blank = pc.is_in(column.values, pa.array(["", "NULL", "\\N", "#N/A"]))
    typed = Typed(column.name, column.header, pc.if_else(blank, None, column.values), notes=[*column.notes])
    if not pc.all(pc.string_is_ascii(column.values)).as_py():
        typed.values = pc.replace_substring(typed.values, "\u00a0", " ")
    shaped = shapes(column.values).unique()
    if chosen or len(_spelling_keys(shaped).unique()) == len(shaped):
        return typed
    encoded = typed.values.dictionary_encode()
    texts = encoded.dictionary
    if len((keys := _spelling_keys(texts)).unique()) == len(texts):
        return typed
    counts = pc.value_counts(encoded.indices.drop_null()).field(
        "counts"
    )  # in order of first appearance, like the dictionary
    ranked = pc.sort_indices(pc.negate(counts))
    commonest = texts.take(ranked).take(pc.index_in(keys, keys.take(ranked)))
    changed = pc.not_equal(texts, commonest)
    example = f"{quoted(texts.filter(changed)[:1].to_pylist())} and {quoted(commonest.filter(changed)[:1].to_pylist())}"
    # In generated keys, case is part of the value.
    generated = matches(texts, r"^\S*([a-z]\d*[A-Z]|\d[a-z]+\d+[A-Z])\S*$").true_count * 2 > len(texts)
    if generated and (IDENTIFIER.search(column.name) or matches(texts, r"\d").true_count * 2 > len(texts)):
        typed.note(f"{column.name} seems to hold keys, so {example} are kept apart")
    else:
        typed.values = commonest.take(encoded.indices)
        typed.note(f"spellings in {column.name} that differ only by case or spacing, such as {example}, are now one")
    return typed


def _spelling_keys(texts: Array) -> Array:
    return pc.utf8_lower(pc.replace_substring_regex(texts, r"[\s\p{Zs}]{2,}|[\t\n\x{a0}\x{3000}]", " "))


def _are_codes(name: str, numbers: Numbers) -> bool:
    if any(shape.digits.isdigit() and len(shape.digits) > 15 for shape, _ in numbers.seen if not shape.currency):
        return True
    if matches(numbers.cells.filter(pc.starts_with(numbers.cells, "0")), r"^0\d+$").true_count:
        return True
    spaced = any(" " in shape.digits or shape.scale for shape, _ in numbers.seen)
    return spaced and bool(IDENTIFIER.search(name))


def _mark_is_open(numbers: Numbers, style: Style) -> bool:
    if not numbers.ambiguous or not style.delimiter:
        return False
    if style.delimiter == ";" or (POINT in numbers.ambiguous and any(shape.currency for shape, _ in numbers.seen)):
        return True
    # Whatever writes 950 with no decimals would not write 1.280 with a last zero.
    whole = any(shape.digits.isdigit() and len(shape.digits) > 1 for shape, _ in numbers.seen)
    return whole and bool(matches(numbers.cells, r"\.\d\d0\D*$").true_count)


def _mostly_read(column: Typed, typed: Typed, kind: str, chosen: bool) -> bool:
    """Whether enough cells were read for the column to take this type. Notes those that were not."""
    lost = column.values.filter(pc.and_(typed.values.is_null(), pc.not_equal(column.values, "")))
    is_mark = each_distinct(lost, lambda distinct: matches(narrow(distinct), NULL_MARK))
    marks, unread = lost.filter(is_mark), lost.filter(pc.invert(is_mark))
    words = unread.filter(pc.invert(matches(unread, ERROR)))
    read = len(typed.values) - typed.values.null_count
    if not chosen:
        near_misses = matches(words, r"^[^<>≤≥~]*\d").true_count
        if not read or len(words) > 0.4 * (read + len(words)) or near_misses > max(1, 0.2 * (read + near_misses)):
            codes = matches(words, r"^[\w-]*\d[\w-]*$").true_count or IDENTIFIER.search(column.name)
            flagged = matches(words, r"^-?\d[\d.,]* [a-z]{1,3}$").true_count * (kind == "number")  # 120 p: provisional
            if read + flagged >= len(words) - flagged and read and not codes:
                column.note(
                    f"warning: {column.name} is text, though most of its cells read as a {kind}, because of cells"
                    f" such as {quoted(words[:3].to_pylist())}",
                    _settle(column.name, kind),
                )
            return False
        if len(words) and kind == "number" and IDENTIFIER.search(column.name) and (near_misses or "_" in column.name):
            return False
    if len(marks):
        typed.note(f"{_cells(marks)} of {column.name} taken as blank: {quoted(marks.unique()[:4].to_pylist())}")
    if len(unread):
        text = f"{_cells(unread)} of {column.name} could not be read as a {kind} and count as blank: "
        text += quoted(unread.unique()[:4].to_pylist())
        if chosen:
            typed.note(text)
        else:
            typed.note(f"warning: {text}", f"mend them, or {_settle(column.name, kind)}")
    return True


def _by_currency(column: Typed, typed: Typed, numbers: Numbers, codes: dict[str, str]) -> list[Typed]:
    """The cells stay text, which can't be summed, and each currency gets a column of its own."""
    of_cell = numbers.spread([codes.get(shape.currency) if shape else None for shape in numbers.shapes], pa.string())
    parts = []
    for n, code in enumerate(sorted(set(codes.values())), 1):
        values = pc.if_else(pc.equal(of_cell, code), typed.values, None)
        name = f"{column.name}_{identifier(code) if re.fullmatch(r'[A-Z]+', code) else f'currency_{n}'}"
        parts.append(Typed(name, f"{column.header} ({code})", values, currency=code))
    whole = as_text(column, chosen=True)
    for each in (whole, *parts):
        each.notes += [replace(note, column=each.name) for note in typed.notes]
        each.note(
            f"warning: {column.name} mixes currencies, so it is text and can't be added up;"
            f" {', '.join(part.name for part in parts)} each hold the amounts in one currency only"
        )
    return [whole, *parts]


def _cells(cells: Array) -> str:
    return "1 cell" if len(cells) == 1 else f"{len(cells):,} cells"


def _settle(name: str, kind: str) -> str:
    return f"set the table's `types` to {{{name}: {kind}}} or {{{name}: text}}"
