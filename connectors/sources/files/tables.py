"""Spreadsheet files as a source of tables."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from config.sources import FilesSettings
from connectors.deadline import Deadline
from connectors.sources.files.listing import SourceFile, check_size
from connectors.sources.files.previews import preview_of
from connectors.tables.limits import MAX_FILE_BYTES
from connectors.tables.source import ReadOptions, Unparsed, Workbook

if TYPE_CHECKING:
    from connectors.tables.grid import Grid

SUFFIXES = frozenset({".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class TableFiles:
    def __init__(self, files: Sequence[SourceFile], settings: FilesSettings) -> None:
        self._files = files
        self._options = ReadOptions(settings.encoding, settings.dates, settings.decimal)

    def workbooks(self, deadline: Deadline) -> list[Workbook]:
        return [
            Workbook(
                file.location,
                _stem(file),
                file.version,
                partial(self._read, file),
                self._options,
                size=file.size,
                preview=partial(preview_of, file, self._options.encoding),
            )
            for file in self._files
        ]

    def _read(self, file: SourceFile) -> Unparsed:
        # Exports named .xls are often plain text, so only the newer suffixes are taken at their word.
        is_workbook = file.suffix not in (".csv", ".tsv", ".xls")
        return Unparsed(
            file.read(MAX_FILE_BYTES), partial(read_grids, encoding=self._options.encoding, is_workbook=is_workbook)
        )


def read_grids(data: bytes, encoding: str | None = None, *, is_workbook: bool = False) -> list["Grid"]:
    """The sheets of a workbook, of markup or of delimited text, told apart by their first bytes."""
    check_size(len(data), MAX_FILE_BYTES)
    if is_workbook or data.startswith(WORKBOOK_MAGIC):
        from connectors.tables.reading.workbooks import read_workbook

        return read_workbook(data)
    from connectors.tables.reading.delimited import read_delimited
    from connectors.tables.reading.disguised import read_disguised

    grids = read_disguised(data, encoding)
    return [read_delimited(data, encoding)] if grids is None else grids


def _stem(file: SourceFile) -> str:
    return file.location.rpartition("/")[2].rpartition(".")[0]
