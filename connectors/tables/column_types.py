"""Types the columns of one table together, since one column may settle how another is written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from config.settings import TableSettings
from connectors.tables.cells import (
    CURRENCY_CODES,
    DATE,
    NUMBER,
    TEXT,
    YEAR,
    matches,
    quoted,
)
from connectors.tables.columns import (
    Style,
    Typed,
    as_dates,
    as_numbers,
    as_text,
    bare_dates,
    date_order,
    decimal_mark,
)
from connectors.tables.dates import judge_dates
from connectors.tables.labels import IDENTIFIER
from connectors.tables.naming import free_name
from connectors.tables.numbers import CURRENCIES, Numbers, judge_numbers
from connectors.tables.source import ReadOptions


@dataclass(frozen=True)
class Surroundings:
    """The text around a table's cells, which may say what they measure."""

    title: str
    footnotes: Sequence[str]
    header_rows: dict[str, list[str]]  # by column: its cell in each row of the header


def typed_columns(
    raw: list[Typed],
    kinds: list[set[str]],
    judged: dict[str, Numbers],
    options: ReadOptions,
    settings: TableSettings,
    style: Style,
    around: Surroundings,
) -> list[Typed]:
    numbers, dates = {}, {}
    for column, seen in zip(raw, kinds, strict=True):
        wanted = settings.types.get(column.name)
        if wanted == "number" or (not wanted and (seen & {NUMBER, YEAR} or _may_be_spelled(column, seen))):
            numbers[column.name] = judged.get(column.name) or judge_numbers(column.values)
        if wanted == "date" or (not wanted and DATE in seen):
            dates[column.name] = judge_dates(column.values)
    mostly_numbers = [each for each in numbers.values() if sum(times for _, times in each.seen) * 2 > len(each.cells)]
    style = Style(
        decimal_mark(mostly_numbers, options), date_order(dates.values(), options), style.delimiter, style.timezone
    )
    columns: list[Typed] = []
    taken = {column.name for column in raw}
    for column in raw:
        name, chosen = column.name, column.name in settings.types
        is_dated = name in dates or (name in numbers and not chosen)
        typed = bare_dates(column, style, chosen) if is_dated else None
        typed = typed or (as_dates(column, dates[name], style, chosen) if name in dates else None)
        found = [typed] if typed else as_numbers(column, numbers[name], style, chosen) if name in numbers else None
        columns += found or [as_text(column, chosen)]
        for part in (found or [])[1:]:
            part.name = free_name(part.name, taken)
            part.notes = [replace(note, column=part.name) for note in part.notes]
            taken.add(part.name)
    _warn_of_currencies(columns)
    return columns


def _may_be_spelled(column: Typed, seen: set[str]) -> bool:
    return TEXT in seen and bool(matches(column.values[:200], r"^\d+[億亿萬万]\d").true_count)


def _warn_of_currencies(columns: Sequence[Typed]) -> None:
    """Amounts whose currency stands in another column."""
    named = "|".join([CURRENCY_CODES, *map(re.escape, CURRENCIES)])
    for place, column in enumerate(columns):
        if (
            not pa.types.is_string(column.values.type)
            or not matches(column.values[:500], f"(?i)^({named})$").true_count
        ):
            continue
        codes = column.values.unique().drop_null()
        known = codes.filter(matches(codes, f"(?i)^({named})$")).to_pylist()
        if len({CURRENCIES.get(code, code.upper()) for code in known}) < 2 or len(known) * 2 < len(codes):
            continue
        for other_place, other in enumerate(columns):
            kind = other.values.type
            is_amount = pa.types.is_decimal(kind) or pa.types.is_floating(kind)
            is_amount |= pa.types.is_integer(kind) and (
                abs(other_place - place) == 1 or bool(re.search("amount|price|total|value|[額價]", other.name))
            )
            own = (
                other.currency
                or other.percent
                or re.search(rf"\b({CURRENCY_CODES})\b", other.name.upper().replace("_", " "))
            )
            if is_amount and not own and not IDENTIFIER.search(other.name):
                other.note(
                    f"warning: {column.name} shows several currencies ({quoted(known)}), so add up {other.name} only"
                    f" within one {column.name}"
                )
