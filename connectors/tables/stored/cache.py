"""Keeps loaded tables on disk. A hit reads one small JSON file and imports no reader."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from config.settings import TableSettings
from connectors.caches.checksums import is_intact, replacing
from connectors.caches.folder import CacheFolder, entry_name
from connectors.deadline import Deadline
from connectors.documents.model import Document, RecordTable
from connectors.outcomes import Gap
from connectors.processes.isolation import Allowance, isolated
from connectors.tables.model import Column, Grouping, Structure, Table
from connectors.tables.naming import table_name
from connectors.tables.notes import Note
from connectors.tables.source import Preview, ReadOptions, TableSource, Unparsed, Workbook
from connectors.tables.stored.workbook_set import Entry, WorkbookSet

if TYPE_CHECKING:
    from connectors.tables.grid import Grid
    from connectors.tables.pipeline import Loaded

FORMULA_SECONDS = 20  # a small workbook may use up all the steps that its formulas are allowed
READ_SETTINGS = {"header_row", "range", "totals", "types", "units", "zones", "struck", "continued"}


class TableCache:
    """An entry is SLOT-KEY.json and its SLOT-KEY-N.arrow files."""

    def __init__(self, folder: Path, timezone: str = "UTC") -> None:
        self.folder = CacheFolder(folder)
        self._timezone = timezone

    def load(
        self, source_name: str, source: TableSource, settings: Mapping[str, TableSettings], deadline: Deadline
    ) -> tuple[list[Table], list[Gap]]:
        return self.workbooks(source_name, source, settings, deadline).load_all(deadline)

    def workbooks(
        self, source_name: str, source: TableSource, settings: Mapping[str, TableSettings], deadline: Deadline
    ) -> WorkbookSet:
        """None of them is loaded yet."""
        entry = partial(self._entry, source_name, settings)
        return WorkbookSet(source_name, source.workbooks(deadline), self.folder, entry)

    def previews(self, of: WorkbookSet) -> list[Preview | None]:
        entry = entry_name((of.source, Preview.__name__), [(it.version, it.options) for it in of.workbooks])
        kept = self.folder.kept(entry, lambda: json.dumps([it.preview() for it in of.workbooks]).encode())
        return [Preview(*it) if it else None for it in json.loads(kept)]

    def store(
        self, name: str, source: str, types: Mapping[str, str], rows: Sequence[Sequence[object]], version: str = ""
    ) -> Table:
        """Rows that are typed already. `types` gives DuckDB's type for each column, in order."""

        def read() -> "Loaded":
            from connectors.tables.pipeline import Loaded
            from connectors.tables.stored.writing import typed_rows

            return Loaded(name, None, typed_rows(types, rows), [])

        return self._made(entry_name((source, name), version or (dict(types), list(rows))), source, "", read)

    def from_document(
        self, name: str, document: Document, table: RecordTable, options: ReadOptions, settings: TableSettings
    ) -> Table:
        def read() -> "Loaded":
            from connectors.tables.from_documents import typed_table

            return typed_table(name, table, options, settings, self._timezone)

        entry = entry_name(
            (document.source, document.document, name), (table, options, _read_settings(settings), self._timezone)
        )
        return self._made(entry, document.source, document.document, read, document.retrieved_at)

    def stored(self, name: str, source: str, version: str) -> Table | None:
        """What `store` was given with this version, if it is still whole."""
        manifest = self.folder.read(entry := entry_name((source, name), version))
        return self._described(entry, manifest, source, "")[0] if manifest and self._is_whole(entry, manifest) else None

    def _entry(self, source: str, settings: Mapping[str, TableSettings], workbook: Workbook, taken: set[str]) -> Entry:
        stem = table_name(workbook.name)
        own = {name: each for name, each in settings.items() if f"{name}_".startswith(f"{stem}_")}
        chosen = {name: dump for name, each in own.items() if (dump := _read_settings(each))}
        key = (workbook.name, workbook.version, workbook.options, chosen, sorted(taken), self._timezone)
        entry = entry_name((source, workbook.location), key)

        def load(deadline: Deadline) -> list[Table]:
            read = partial(self._read, entry, workbook, own, taken, deadline)
            found = self._tables(entry, source, workbook.location, read, workbook.retrieved_at)
            return [replace(it, book=workbook.name) for it in found]

        return Entry(entry, load)

    def _read(
        self, entry: str, workbook: Workbook, settings: Mapping[str, TableSettings], taken: set[str], deadline: Deadline
    ) -> bytes:
        deadline.check()
        grids = workbook.grids()
        if isinstance(grids, Unparsed):
            allowance = Allowance.for_file(grids.data)
        else:
            allowance = Allowance(sum(column.nbytes for grid in grids for column in grid.columns))
        path = self.folder.path / entry
        work = partial(_load, path, workbook.name, grids, workbook.options, settings, taken, self._timezone)
        return isolated(work, allowance._replace(extra_seconds=FORMULA_SECONDS), deadline)

    def _made(
        self, entry: str, source: str, file: str, make: Callable[[], "Loaded"], retrieved_at: datetime | None = None
    ) -> Table:
        """A table that is worked out in this process, from what has been read already."""

        def write() -> bytes:
            self.folder.sweep_slot(entry)
            return _write(self.folder.path / entry, [make()])

        [table] = self._tables(entry, source, file, write, retrieved_at)
        return table

    def _tables(
        self, entry: str, source: str, file: str, write: Callable[[], bytes], retrieved_at: datetime | None
    ) -> list[Table]:
        manifest = self.folder.kept(entry, write, partial(self._is_whole, entry))
        return self._described(entry, manifest, source, file, retrieved_at)

    def _is_whole(self, entry: str, manifest: bytes) -> bool:
        return all(is_intact(_data(self.folder.path / entry, n)) for n in range(len(manifest.splitlines())))

    def _described(
        self, entry: str, manifest: bytes, source: str, file: str, retrieved_at: datetime | None = None
    ) -> list[Table]:
        return [
            Table(
                table["name"],
                source,
                file,
                table["sheet"],
                table["rows"],
                tuple(Column(**_with_tuples(column)) for column in table["columns"]),
                tuple(Note(**note) for note in table["notes"]),
                _data(self.folder.path / entry, n),
                retrieved_at or datetime.now(UTC),
                table["title"],
                table["hidden_sheet"],
                structure=_structure(table["structure"]),
            )
            for n, table in enumerate(map(json.loads, manifest.splitlines()))
        ]


def _load(
    entry: Path,
    book: str,
    grids: list["Grid"] | Unparsed,
    options: ReadOptions,
    settings: Mapping[str, TableSettings],
    taken: set[str],
    timezone: str,
) -> bytes:
    """Runs in a reader's process."""
    from connectors.tables.pipeline import read_tables

    sheets = grids.parse(grids.data) if isinstance(grids, Unparsed) else grids
    return _write(entry, read_tables(book, sheets, options, settings, taken, timezone))


def _write(entry: Path, tables: list["Loaded"]) -> bytes:
    """Writes the Arrow files. Gives the manifest, which has a line of JSON for each."""
    from connectors.tables.stored.structure import structure_of
    from connectors.tables.stored.writing import write

    lines = []
    for n, table in enumerate(tables):
        with replacing(_data(entry, n)) as scratch, scratch.open("wb") as file:
            columns = write(table.columns, file)
        described = {
            "name": table.name,
            "sheet": table.sheet,
            "title": table.title,
            "hidden_sheet": table.hidden_sheet,
            "rows": len(table.columns[0].values),
            "columns": list(map(vars, columns)),
            "notes": [asdict(note) for note in table.notes],
            "structure": asdict(structure_of({it.name: it.values for it in table.columns}, columns, table.scope)),
        }
        lines.append(json.dumps(described))
    return "\n".join(lines).encode()


def _data(entry: Path, n: int) -> Path:
    return entry.with_name(f"{entry.name}-{n}.arrow")


def _structure(described: dict[str, Any]) -> Structure:
    groupings = tuple(Grouping(**_with_tuples(it)) for it in described["groupings"])
    return replace(Structure(**_with_tuples(described)), groupings=groupings)


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(it) if isinstance(it, list) else it for name, it in fields.items()}


def _read_settings(settings: TableSettings) -> dict[str, Any]:
    return settings.model_dump(include=READ_SETTINGS, exclude_defaults=True)
