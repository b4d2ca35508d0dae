"""Reads xlsx, xlsb, xls and ods."""

import io
from dataclasses import replace

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from connectors.archives import check_archive
from connectors.outcomes import Outcome, SourceError
from connectors.tables.grid import Area, Grid, check_size, grid_of_values
from connectors.tables.notes import Note
from connectors.tables.xlsx import Markup


def read_workbook(data: bytes) -> list[Grid]:
    markup = None
    if not data.startswith(b"\xd0\xcf"):
        check_archive(data)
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
    grids, cells = [], 0
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        marks = markup.marks(about.name) if markup else []
        sheet = book.get_sheet_by_name(about.name)
        if sheet.end is None:
            continue
        cells += (sheet.end[0] + 1) * (sheet.end[1] + 1)
        check_size(cells, 1)
        rows: list[list[object]] = [list(row) for row in sheet.to_python(skip_empty_area=False)]
        for row, column, show in marks:
            if row < len(rows) and column < len(rows[row]):
                rows[row][column] = show(rows[row][column])
        merges = [Area(*first, last[0] + 1, last[1] + 1) for first, last in sheet.merged_cell_ranges or []]
        grid = grid_of_values(about.name, rows, merges)
        hidden = about.visible != SheetVisibleEnum.Visible
        grids.append(replace(grid, notes=[Note("this sheet is hidden in its workbook")]) if hidden else grid)
    return grids
