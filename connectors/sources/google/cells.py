"""Turns a spreadsheet's typed cells into the text that the table pipeline reads."""

import datetime as dt
import json
import re
from dataclasses import replace
from typing import Any, NamedTuple

from babel import Locale, UnknownLocaleError

from connectors.tables.grid import Area, Grid, as_text, check_size
from connectors.tables.notes import Note
from connectors.tables.reading.formats import shown_by
from connectors.tables.reading.formulas.syntax import Formula
from connectors.tables.reading.formulas.values import as_moment
from connectors.tables.reading.raw_sheets import RawSheet
from connectors.tables.reading.settling import settled_grids
from connectors.tables.source import ReadOptions

FIELDS = (
    "properties(title,locale,timeZone),dataSources(dataSourceId),sheets(properties(title,hidden),merges,"
    "data(rowData(values(effectiveValue,formattedValue,effectiveFormat(numberFormat),userEnteredValue(formulaValue),"
    "userEnteredFormat(textFormat(strikethrough))))))"
)
EDGES = ("startRowIndex", "startColumnIndex", "endRowIndex", "endColumnIndex")  # a zero is left out
TEXT_DATE = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d{2,4}(?: .*)?")

Json = dict[str, Any]


class _Row(NamedTuple):
    values: list[object]
    formulas: dict[int, str]  # by column
    struck: list[int]


def options_for(properties: Json, chosen: ReadOptions) -> ReadOptions:
    """The locale says how numbers and dates that were left as text are written."""
    try:
        locale = Locale.parse(properties.get("locale") or "en_US")
    except (UnknownLocaleError, ValueError):
        locale = Locale("en")
    is_comma = locale.number_symbols["latn"]["decimal"] == ","
    # Month first is what Google starts with, so it is no evidence of what the author meant.
    is_day_first = locale.date_formats["short"].pattern.startswith("d")
    dates = chosen.dates or ("dmy" if is_day_first else None)
    return ReadOptions(None, dates, chosen.decimal or ("comma" if is_comma else "point"))


def recalculates(reply: bytes) -> bool:
    """Whether its values can change while Drive's version stays the same."""
    return b'"formulaValue"' in reply or b'"dataSourceId"' in reply


def grids_of(reply: bytes, options: ReadOptions, timezone: str) -> list[Grid]:
    mark = "," if options.decimal == "comma" else "."

    def shrink(part: Json) -> object:
        """Each row as soon as it is parsed: as dictionaries, all the cells would take many times the reply's size."""
        return _row(part["values"], mark) if "values" in part else part

    spreadsheet = json.loads(reply, object_hook=shrink)
    zone = spreadsheet["properties"].get("timeZone", timezone)
    grids, size = [], 0
    for sheet in spreadsheet["sheets"]:
        rows = [row or _Row([], {}, []) for data in sheet.get("data", []) for row in data.get("rowData", [])]
        raw = RawSheet(
            sheet["properties"]["title"],
            [row.values for row in rows],
            [Area(*(merge.get(edge, 0) for edge in EDGES)) for merge in sheet.get("merges", [])],
            hidden=bool(sheet["properties"].get("hidden")),
            formulas={(n, c): Formula(it, (n, c)) for n, row in enumerate(rows) for c, it in row.formulas.items()},
            struck={(n, column): True for n, row in enumerate(rows) for column in row.struck},
        )
        [grid] = settled_grids([raw])
        size += grid.height * len(grid.columns)
        check_size(size, 1)
        is_timed = zone != timezone and any(type(value) is dt.datetime for row in raw.rows for value in row)
        grids.append(replace(grid, notes=[Note("sheet_zone", {"zone": zone})] * is_timed + _half_read_dates(raw.rows)))
    return grids


def _row(cells: list[Json], mark: str) -> _Row:
    """A conditional format that strikes out done items doesn't cancel them, so only the author's own format counts."""
    formulas = {n: it for n, cell in enumerate(cells) if (it := cell.get("userEnteredValue", {}).get("formulaValue"))}
    fonts = (cell.get("userEnteredFormat", {}).get("textFormat", {}) for cell in cells)
    struck = [n for n, font in enumerate(fonts) if font.get("strikethrough")]
    return _Row([_value(cell, mark) for cell in cells], formulas, struck)


def _value(cell: Json, mark: str) -> str | bool | dt.date | dt.timedelta:
    value, shown = cell.get("effectiveValue", {}), cell.get("formattedValue", "")
    if "errorValue" in value:
        return str(shown if shown.startswith("#") else "#ERROR")
    if "numberValue" not in value:
        return value.get("boolValue", value.get("stringValue", ""))  # type: ignore[no-any-return]
    number, style = value["numberValue"], cell.get("effectiveFormat", {}).get("numberFormat", {})
    kind = style.get("type")
    if kind in ("DATE", "DATE_TIME", "TIME") and -693_000 < number < 2_958_000:  # the years 1 to 9999
        span = dt.timedelta(seconds=round(number * 86_400))
        # A time of day or a duration has no date, but a full date may be formatted to show only its time.
        if kind == "TIME" and (number < 10_000 or "[" in style.get("pattern", "")):
            return span
        return as_moment(number)
    # Without a pattern the locale's own format applies, and only the shown text has its symbol.
    show = shown_by(style.get("pattern") or (shown if kind in ("PERCENT", "CURRENCY") else ""))
    return as_text(show(number) if show else number).replace(".", mark)


def _half_read_dates(rows: list[list[Any]]) -> list[Note]:
    """Pasted into a sheet of the other date order, 03/04 becomes the wrong day and 25/04 stays text."""
    texts: dict[int, str] = {}
    days: dict[int, list[dt.date]] = {}
    for row in rows:
        for column, value in enumerate(row):
            if isinstance(value, dt.date):
                days.setdefault(column, []).append(value)
            elif isinstance(value, str) and TEXT_DATE.fullmatch(value):
                texts.setdefault(column, value[:10])
    return [
        Note("dates_half_read", {"text": text})
        for column, text in texts.items()
        if column in days and all(day.day <= 12 for day in days[column])
    ]
