"""Reads xlsx, xlsb, xls and ods."""

import io
from typing import cast

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from connectors.outcomes import Outcome, SourceError
from connectors.sources.files.archives import check_archive
from connectors.tables.grid import Area, Grid, check_size
from connectors.tables.reading.formulas.syntax import Cell
from connectors.tables.reading.ods import check_repeats
from connectors.tables.reading.raw_sheets import RawSheet
from connectors.tables.reading.settling import settled_grids
from connectors.tables.reading.xlsx import Markup


def read_workbook(data: bytes) -> list[Grid]:
    markup = None
    if not data.startswith(b"\xd0\xcf"):
        check_archive(data)
        check_repeats(data)
        markup = Markup(data)
    try:
        return _sheets(CalamineWorkbook.from_filelike(io.BytesIO(data)), markup)
    except PasswordError:
        raise SourceError(Outcome.MALFORMED, "it is protected by a password") from None
    except BaseException as error:
        # A panic in the reader's Rust code is no Exception, and its class can't be imported.
        if isinstance(error, CalamineError | ValueError | OverflowError) or type(error).__name__ == "PanicException":
            raise SourceError(Outcome.MALFORMED, "it is damaged, or not a spreadsheet") from None
        raise


def _sheets(book: CalamineWorkbook, markup: Markup | None) -> list[Grid]:
    sheets, cells = [], 0
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        raw, errors = markup.sheet(about.name) if markup else (RawSheet(about.name), {})
        sheet, merges = _with_merges(book, about.name)
        if sheet.end is None and not raw.formulas:
            continue
        last_row, last_column = sheet.end or (0, 0)
        cells += max(len(raw.rows), last_row + 1) * max(raw.width, last_column + 1)
        check_size(cells, 1)
        raw.rows = cast(list[list[object]], sheet.to_python(skip_empty_area=False))
        for cell, error in errors.items():
            raw.put(cell, error)
        raw.merges = [Area(*first, last[0] + 1, last[1] + 1) for first, last in merges]
        raw.hidden = about.visible != SheetVisibleEnum.Visible
        sheets.append(raw)
    return settled_grids(sheets, markup.names, recalculate=markup.recalculate) if markup else settled_grids(sheets)


def _with_merges(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[tuple[Cell, Cell]]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in ods
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges
