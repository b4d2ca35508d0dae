"""Turns a spreadsheet's typed cells into the text that the table pipeline reads."""

import datetime as dt
import json
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from babel import Locale, UnknownLocaleError

from connectors.tables.grid import Area, Grid, as_text, check_size, grid_of_values
from connectors.tables.notes import Note
from connectors.tables.source import ReadOptions
from connectors.tables.xlsx import shown_by

FIELDS = (
    "properties(title,locale,timeZone),dataSources(dataSourceId),sheets(properties(title,hidden),merges,"
    "data(rowData(values(effectiveValue,formattedValue,effectiveFormat(numberFormat),userEnteredValue(formulaValue)))))"
)
EPOCH = dt.datetime(1899, 12, 30)
EDGES = ("startRowIndex", "startColumnIndex", "endRowIndex", "endColumnIndex")  # a zero is left out
TEXT_DATE = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d{2,4}(?: .*)?")

Json = dict[str, Any]
_shown_by = lru_cache(maxsize=1_000)(shown_by)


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
        return [_value(cell, mark) for cell in part["values"]] if "values" in part else part

    spreadsheet = json.loads(reply, object_hook=shrink)
    zone = spreadsheet["properties"].get("timeZone", timezone)
    grids, size = [], 0
    for sheet in spreadsheet["sheets"]:
        rows = [row or [] for data in sheet.get("data", []) for row in data.get("rowData", [])]
        merges = [Area(*(merge.get(edge, 0) for edge in EDGES)) for merge in sheet.get("merges", [])]
        grid = grid_of_values(sheet["properties"]["title"], rows, merges)
        size += grid.height * len(grid.columns)
        check_size(size, 1)
        notes = [Note("this sheet is hidden in its workbook")] if sheet["properties"].get("hidden") else []
        if zone != timezone and any(type(value) is dt.datetime for row in rows for value in row):
            notes.append(Note(f"times are as the spreadsheet shows them, in {zone}"))
        grids.append(replace(grid, notes=notes + _half_read_dates(rows)))
    return grids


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
        return EPOCH + span if span.seconds else (EPOCH + span).date()
    # Without a pattern the locale's own format applies, and only the shown text has its symbol.
    show = _shown_by(style.get("pattern") or (shown if kind in ("PERCENT", "CURRENCY") else ""))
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
        Note(
            f"warning: Sheets took some dates in one column and left others, such as {text}, as text, so it may have"
            " swapped day and month",
            legacy_advice="set the spreadsheet's locale and enter them again",
        )
        for column, text in texts.items()
        if column in days and all(day.day <= 12 for day in days[column])
    ]
