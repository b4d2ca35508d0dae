"""Small sheets, written out and loaded."""

import csv
import io
from textwrap import dedent

import openpyxl

from config.settings import TableSettings
from connectors.sources.files.tables import read_grids
from connectors.tables.pipeline import read_tables
from connectors.tables.source import ReadOptions


class Sheet:
    def __init__(self, loaded):
        self.name = loaded.name
        self.typed = {column.name: column for column in loaded.columns}
        self.columns = {column.name: column.values.to_pylist() for column in loaded.columns}
        self.names = list(self.columns)
        self.rows = list(zip(*self.columns.values(), strict=True))
        self.notes = " | ".join(note.text for note in loaded.notes)
        self.warnings = [note for note in loaded.notes if note.is_warning]
        self.told = [note for note in loaded.notes if note.is_told]
        self.hidden = loaded.hidden_sheet

    def __getitem__(self, name):
        return self.columns[name]


def load_all(data, table=None, timezone="UTC", **options):
    data = dedent(data).removeprefix("\n").encode() if isinstance(data, str) else data
    grids, settings = read_grids(data, options.get("encoding")), {"t": TableSettings(**table or {})}
    return [*map(Sheet, read_tables("t", grids, ReadOptions(**options), settings, timezone=timezone))]


def load(data, **options):
    [sheet] = load_all(data, **options)
    return sheet


def column(cells, header="v", delimiter=",", **options):
    return load(as_csv([["name", header], *([f"r{n}", cell] for n, cell in enumerate(cells))], delimiter), **options)


def as_csv(rows, delimiter=",", encoding="utf-8", **style):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **style).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(merges=(), formats=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for merge in merges:
            sheet.merge_cells(merge)
        for cell, code in (formats or {}).items():
            sheet[cell].number_format = code
    book.save(data := io.BytesIO())
    return data.getvalue()
