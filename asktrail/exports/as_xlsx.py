"""An export as an Excel workbook. Each cell is written as its own type, so no text becomes a formula or a number."""

import io
import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

from xlsxwriter import Workbook

from agent.language.figures import is_number
from agent.language.wording.voice import Voice
from asktrail.exports.about import Section
from asktrail.exports.sheet import Sheet, without_noise
from audit.trail.records import Column

MAX_CELL_CHARS, MAX_DIGITS = 32_767, 15  # Excel's
FIRST_DAY = "1900-03-01"  # that every spreadsheet counts alike
WIDEST, ABOUT_WIDTH, SAMPLED_ROWS = 70, 110, 300
DAY, TIME = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"
HEADING = {"bold": True, "bg_color": "#EEEFFE", "font_color": "#171B26", "bottom": 1, "bottom_color": "#4338CA"}
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?)?", re.ASCII)


def as_xlsx(sheets: Sequence[Sheet], about: Sequence[Section], say: Voice, *, warns: bool) -> bytes:
    """With a warning, the workbook opens at the sheet that gives it."""
    content = io.BytesIO()
    with Workbook(content, {"constant_memory": True, "remove_timezone": True}) as book:
        style = cache(lambda **properties: book.add_format({"valign": "top", **properties}))
        for it in sheets:
            _table(book.add_worksheet(it.name), it, style)
        page = book.add_worksheet(say("sheet_about"))
        _about(page, about, style)
        if warns:
            page.activate()
    return content.getvalue()


def _table(page: Any, sheet: Sheet, style: Any) -> None:
    styles, are_moments = [], []
    for n, column in enumerate(sheet.columns):
        values = [row[n] for row in sheet.rows if row[n] is not None]
        are_moments.append(bool(values) and all(map(_is_moment, values)))
        has_figures = any(map(is_number, values))
        form = (TIME if any("T" in it for it in values) else DAY) if are_moments[n] else _number_format(column, values)
        width = max([_width(column.title) + 2, *(_width(_as_seen(it, column)) for it in values[:SAMPLED_ROWS])])
        if has_figures:
            width = max(width, *(_width(_as_seen(pick(filter(is_number, values)), column)) for pick in (min, max)))
        styles.append(
            (
                style(num_format=form, align="left") if are_moments[n] else style(num_format=form),
                style(num_format="@", text_wrap=width > WIDEST),
            )
        )
        page.set_column(n, n, min(width, WIDEST) + 2)
        _text(page, 0, n, column.title, style(**HEADING))
    for line, row in enumerate(sheet.rows, 1):
        for n, (cell, (as_number, as_text)) in enumerate(zip(row, styles, strict=True)):
            if cell is None:
                continue
            if are_moments[n]:
                page.write_datetime(line, n, datetime.fromisoformat(cell), as_number)
            elif isinstance(cell, bool):
                page.write_boolean(line, n, cell)
            elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**MAX_DIGITS):
                page.write_number(line, n, without_noise(cell), as_number)
            else:
                _text(page, line, n, str(cell), as_text)
    page.freeze_panes(1, 0)
    page.autofilter(0, 0, len(sheet.rows), len(sheet.columns) - 1)


def _about(page: Any, sections: Sequence[Section], style: Any) -> None:
    page.hide_gridlines(2)
    page.set_column(0, 0, 20)
    page.set_column(1, 1, ABOUT_WIDTH)
    line = 0
    for section in sections:
        for n, (name, value) in enumerate(section):
            look = {"align": "left"} | ({} if n else HEADING)
            _text(page, line, 0, name, style(**look | {"bold": True}))
            if isinstance(value, datetime):
                page.write_datetime(line, 1, value, style(num_format="yyyy-mm-dd hh:mm", **look))
            elif isinstance(value, int):
                page.write_number(line, 1, value, style(num_format="#,##0", **look))
            else:
                _text(page, line, 1, value, style(num_format="@", text_wrap=True, **look))
            line += 1
        line += 1


def _text(page: Any, line: int, column: int, text: str, style: Any) -> None:
    text = text.encode(errors="replace").decode()
    text = text if len(text) <= MAX_CELL_CHARS else text[: MAX_CELL_CHARS - 1] + "…"
    page.write_string(line, column, text, style)


def _is_moment(cell: Any) -> bool:
    """A result holds dates as ISO text. A column is of dates only if all of it is."""
    try:
        return (
            isinstance(cell, str)
            and bool(_MOMENT.fullmatch(cell) and datetime.fromisoformat(cell))
            and cell >= FIRST_DAY
        )
    except ValueError:
        return False


def _number_format(column: Column, values: Sequence[Any]) -> str:
    sizes = [abs(it) * (100 if column.percent else 1) for it in values if is_number(it)]
    is_whole = all(round(it, 9) == round(it) for it in sizes)
    if column.is_code or column.role == "period":
        return "0" if is_whole else "General"
    if column.units or (column.decimals is None and any(0 < it < 0.005 for it in sizes) and not column.percent):
        return "General"  # two decimals would show a small figure as zero
    decimals = column.decimals if column.decimals is not None else 0 if is_whole else 2
    digits = "#,##0" + ("." + "0" * decimals) * bool(decimals)
    return f"{digits}%" if column.percent else _literal(column.prefix) + digits + _literal(column.suffix)


def _literal(text: str) -> str:
    plain = "".join(it for it in text[:40] if it.isprintable() and it not in '"\\')
    return f'"{plain}"' if plain else ""


def _as_seen(cell: Any, column: Column) -> str:
    return f"{column.prefix}{cell:,.2f}{column.suffix}" if is_number(cell) else str(cell)[: WIDEST + 1]


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(it) in "WF" else 1 for it in text)
