"""Types the columns of one table together, since one column may settle how another is written."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import pyarrow as pa

from config.settings import TableSettings
from connectors.tables.bilingual import other_names
from connectors.tables.cells import CURRENCY_CODES, DATE, NUMBER, TEXT, YEAR, each_matches, matches
from connectors.tables.cleaning.columns import zones
from connectors.tables.cleaning.columns.dates import DATE_HEADER, Dates, judge_dates
from connectors.tables.cleaning.columns.inference import (
    Style,
    as_dates,
    as_durations,
    as_numbers,
    bare_dates,
    date_order,
    decimal_mark,
)
from connectors.tables.cleaning.columns.local_times import UNSET, Clock
from connectors.tables.cleaning.columns.numbers import CURRENCIES, Numbers, judge_numbers
from connectors.tables.cleaning.columns.scales import give_units
from connectors.tables.cleaning.columns.texts import as_text
from connectors.tables.cleaning.columns.typed import Surroundings as Surroundings
from connectors.tables.cleaning.columns.typed import Typed
from connectors.tables.cleaning.labels import IDENTIFIER
from connectors.tables.model import AS_WRITTEN
from connectors.tables.naming import free_name
from connectors.tables.notes import Note
from connectors.tables.parallel import each_column
from connectors.tables.source import ReadOptions


def typed_columns(
    raw: list[Typed],
    kinds: list[set[str]],
    judged: dict[str, Numbers],
    options: ReadOptions,
    settings: TableSettings,
    style: Style,
    around: Surroundings,
) -> list[Typed]:
    numbers, dates, worded = {}, {}, set()
    for column, seen in zip(raw, kinds, strict=True):
        wanted = settings.types.get(column.name)
        if wanted == "number" or (not wanted and (seen & {NUMBER, YEAR} or _may_be_spelled(column, seen))):
            numbers[column.name] = judged.get(column.name) or judge_numbers(column.values)
        if wanted == "date" or (not wanted and DATE in seen):
            dates[column.name] = judge_dates(column.values)
        if wanted in (None, "number") and seen & {TEXT, DATE}:
            worded.add(column.name)
    mostly_numbers = [each for each in numbers.values() if sum(times for _, times in each.seen) * 2 > len(each.cells)]
    style = replace(style, mark=decimal_mark(mostly_numbers, options), order=date_order(dates.values(), options))

    def read(column: Typed) -> list[Typed]:
        name, header = column.name, around.header(column)
        chosen = name in settings.types
        spans = as_durations(column, header, settings.units.get(name), chosen) if name in worded else None
        return spans or _typed(column, numbers.get(name), dates.get(name), style, settings, around)

    columns, copies = _named(each_column(read, raw, len(raw[0].values) if raw else 0))
    give_units(columns, around, settings.units)
    names = other_names({column.name: around.header_cells(column) for column in raw})
    for column in columns:
        column.names = names.get(column.name, ())
    _warn_of_currencies(columns)
    _warn_of_split_times(columns, style.timezone, settings, around)
    for setting, wanted_names in (("units", settings.units), ("zones", settings.zones)):
        if columns and (unknown := sorted(wanted_names.keys() - {column.name for column in columns})):
            columns[0].notes.append(Note("unknown_column", {"setting": setting, "names": unknown}))
    return columns + copies


def _typed(
    column: Typed,
    numbers: Numbers | None,
    dates: Dates | None,
    style: Style,
    settings: TableSettings,
    around: Surroundings,
) -> list[Typed]:
    chosen, found = column.name in settings.types, None
    # Only cells that are numbers can be dates in bare digits.
    may_be_bare = bool(dates) if chosen else bool(numbers and DATE_HEADER.search(column.name))
    if dates or may_be_bare:
        clock = Clock(style.timezone, _zone(column, around), settings.zones.get(column.name, ""), not style.delimiter)
        found = bare_dates(column, style, clock, chosen) if may_be_bare else None
        found = found or (as_dates(column, dates, style, clock, chosen) if dates else None)
    return found or (numbers and as_numbers(column, numbers, style, chosen)) or [as_text(column, chosen)]


def _zone(column: Typed, around: Surroundings) -> str:
    header = around.header(column)
    is_local = re.search("(?i)local|[當本]地", header)
    return zones.in_header(header) or ("" if is_local else zones.in_lines([around.title, *around.footnotes]))


def _warn_of_split_times(columns: Sequence[Typed], home: str, settings: TableSettings, around: Surroundings) -> None:
    """A date whose time of day stands in the next column can't be moved, so it may be a day out."""
    for day, time in pairwise(columns if home != UNSET else ()):
        if not (pa.types.is_date(day.values.type) and pa.types.is_string(time.values.type)):
            continue
        is_clock = any(re.match(r"\d\d?:\d\d", text or "") for text in time.values[:10].to_pylist())
        said = is_clock and day.name not in settings.zones and (_zone(time, around) or _zone(day, around))
        if said and not zones.keeps_time_with(zones.of_column(said, home), home):
            day.note("times_apart", time=time.name, zones=[said])


def _named(found: Sequence[list[Typed]]) -> tuple[list[Typed], list[Typed]]:
    """Each column with its parts, and the copies as written, which go last so that no column moves."""
    columns, copies, taken = [], [], {first.name for first, *_ in found}
    for first, *parts in found:
        columns.append(first)
        for part in parts:
            part.name = free_name(part.name, taken)
            part.notes = [replace(note, column=part.name) for note in part.notes]
            taken.add(part.name)
            if part.header.endswith(AS_WRITTEN):
                copies.append(part)
                first.note("as_written", copy=part.name)
            else:
                columns.append(part)
    return columns, copies


def _may_be_spelled(column: Typed, seen: set[str]) -> bool:
    return TEXT in seen and bool(matches(column.values[:200], r"^\d+[億亿萬万]\d").true_count)


def _warn_of_currencies(columns: Sequence[Typed]) -> None:
    """Amounts whose currency stands in another column."""
    named = "|".join([CURRENCY_CODES, *map(re.escape, CURRENCIES)])
    texts = {place: it for place, it in enumerate(columns) if pa.types.is_string(it.values.type)}
    naming = each_matches([it.values[:500] for it in texts.values()], f"(?i)^({named})$")
    for (place, column), found in zip(texts.items(), naming, strict=True):
        if not found.true_count:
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
            twin = other.name.replace("amount", "currency")  # as converted_currency is of converted_amount
            has_another = twin not in (other.name, column.name) and any(it.name == twin for it in columns)
            if is_amount and not (own or has_another) and not IDENTIFIER.search(other.name):
                other.note("currency_column", currency=column.name, codes=known[:3])
