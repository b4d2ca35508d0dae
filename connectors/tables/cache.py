"""Keeps loaded tables on disk. A hit reads one small JSON file and imports no reader."""

import hashlib
import json
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from config.settings import TableSettings
from connectors.deadline import Deadline
from connectors.outcomes import Gap, Outcome, SourceError
from connectors.reuse import lock_for
from connectors.tables.model import Column, Grouping, Structure, Table
from connectors.tables.naming import free_name, table_name
from connectors.tables.notes import Note
from connectors.tables.source import TableSource, Workbook

if TYPE_CHECKING:
    from connectors.tables.pipeline import Loaded

SUPERSEDED_SECONDS = 15 * 60  # a run that started before its file changed may still be reading the old table
UNUSED_SECONDS = 7 * 86_400
READ_SETTINGS = {"header_row", "range", "totals", "types", "units", "zones", "struck", "continued"}


class TableCache:
    """An entry is SLOT-KEY.json and its SLOT-KEY-N.arrow files. The slot stands for a file, the key for a version."""

    def __init__(self, folder: Path, timezone: str = "UTC") -> None:
        self._folder = folder
        self._timezone = timezone

    def load(
        self, source_name: str, source: TableSource, settings: Mapping[str, TableSettings], deadline: Deadline
    ) -> tuple[list[Table], list[Gap]]:
        workbooks = source.workbooks(deadline)
        stems = [table_name(workbook.name) for workbook in workbooks]
        # A file's own name is kept for it, even if a sheet of an earlier workbook would like the same.
        reserved, taken = _Names(stems), _Names([])
        tables, gaps, entries, later = [], [], [], Counter(stems)
        for workbook, stem in zip(workbooks, stems, strict=True):
            own = {name: each for name, each in settings.items() if f"{name}_".startswith(f"{stem}_")}
            chosen = {name: dump for name, each in own.items() if (dump := _read_settings(each))}
            others = (reserved.under(stem) - {stem}) | taken.under(stem)
            later[stem] -= 1
            own_name = free_name(stem, others)
            for _ in range(min(later[stem], 20)):  # suffixes that later files of the same name will need
                others.add(free_name(stem, others | {stem, own_name}))
            key = (workbook.name, workbook.version, workbook.options, chosen, sorted(others), self._timezone)
            entries.append(entry := entry_name((source_name, workbook.location), key))
            read = partial(self._read, workbook, own, others, deadline)
            try:
                found = self._tables(entry, source_name, workbook.location, read, workbook.retrieved_at)
            except SourceError as error:
                gaps.append(error.gap(source_name, workbook.location))
                continue
            tables += [replace(it, book=workbook.name) for it in found]
            for table in found:
                taken.add(table.name)
        self._sweep(entries)
        return tables, gaps

    def store(
        self, name: str, source: str, file: str, types: Mapping[str, str], rows: Sequence[Sequence[object]]
    ) -> Table:
        """Rows that are typed already. `types` gives DuckDB's type for each column, in order."""

        def read() -> list["Loaded"]:
            from connectors.tables.pipeline import Loaded
            from connectors.tables.storage import typed_rows

            return [Loaded(name, None, typed_rows(types, rows), [])]

        entry = entry_name((source, file, name), (dict(types), list(rows)))
        [table] = self._tables(entry, source, file, read, sweep=True)
        return table

    def _read(
        self, workbook: Workbook, settings: Mapping[str, TableSettings], taken: set[str], deadline: Deadline
    ) -> list["Loaded"]:
        deadline.check()
        from connectors.tables.pipeline import read_tables

        try:
            return read_tables(workbook, settings, taken, self._timezone)
        except (ValueError, ArithmeticError, LookupError, TypeError, MemoryError) as error:
            # Sheets come in endless shapes, and one that trips a stage must not take the workspace down with it.
            raise SourceError(Outcome.MALFORMED, f"it could not be read as a table ({type(error).__name__})") from error

    def _tables(
        self,
        entry: str,
        source: str,
        file: str,
        read: Callable[[], list["Loaded"]],
        retrieved_at: datetime | None = None,
        *,
        sweep: bool = False,  # the versions that a new entry replaces
    ) -> list[Table]:
        # Reading a large file takes many times its size in memory, so questions asked together share one read.
        with self._writing(), lock_for(self._folder / entry):
            if not (described := self._cached(entry)):
                described = self._write(entry, read())
                if sweep:
                    self._sweep_slot(entry)
        return [
            Table(
                table["name"],
                source,
                file,
                table["sheet"],
                table["rows"],
                tuple(Column(**_with_tuples(column)) for column in table["columns"]),
                tuple(Note(**note) for note in table["notes"]),
                self._folder / f"{entry}-{n}.arrow",
                retrieved_at or datetime.now(UTC),
                table["title"],
                table["hidden_sheet"],
                structure=_structure(table["structure"]),
            )
            for n, table in enumerate(described)
        ]

    def _cached(self, entry: str) -> list[dict[str, Any]] | None:
        """Touches the entry's files, which marks them as in use."""
        try:
            manifest = self._folder / f"{entry}.json"
            described: list[dict[str, Any]] = json.loads(manifest.read_bytes())
            os.utime(manifest)
            for n, table in enumerate(described):
                os.utime(data := self._folder / f"{entry}-{n}.arrow")
                if data.stat().st_size != table["bytes"]:
                    return None
        except (OSError, ValueError, LookupError, TypeError):
            return None
        return described or None

    def _write(self, entry: str, tables: list["Loaded"]) -> list[dict[str, Any]]:
        from connectors.tables.storage import write
        from connectors.tables.structure import structure_of

        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        described = []
        for n, table in enumerate(tables):
            with self._replacing(f"{entry}-{n}.arrow") as scratch, scratch.open("wb") as file:
                columns = write(table.columns, file)
                size = file.tell()
            described.append(
                {
                    "name": table.name,
                    "sheet": table.sheet,
                    "title": table.title,
                    "hidden_sheet": table.hidden_sheet,
                    "rows": len(table.columns[0].values),
                    "columns": [asdict(column) for column in columns],
                    "notes": [asdict(note) for note in table.notes],
                    "structure": asdict(
                        structure_of({it.name: it.values for it in table.columns}, columns, table.scope)
                    ),
                    "bytes": size,
                }
            )
        with self._replacing(f"{entry}.json") as scratch:
            scratch.write_text(json.dumps(described))
        return described

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SourceError(Outcome.UNAVAILABLE, f"the table cache can't be written: {error.strerror}") from None

    @contextmanager
    def _replacing(self, name: str) -> Iterator[Path]:
        handle, scratch = tempfile.mkstemp(".part", dir=self._folder)
        os.close(handle)
        try:
            yield Path(scratch)
            Path(scratch).replace(self._folder / name)
        finally:
            Path(scratch).unlink(missing_ok=True)

    def _sweep_slot(self, entry: str) -> None:
        self._sweep([entry], f"{entry.partition('-')[0]}-*")

    def _sweep(self, entries: Sequence[str], among: str = "*") -> None:
        current = dict(entry.split("-") for entry in entries)
        now = time.time()
        for path in self._folder.glob(among):
            slot, key, *_ = [*path.stem.split("-"), ""]
            if path.suffix in (".json", ".arrow", ".db", ".part") and current.get(slot) != key:
                with suppress(OSError):  # another process may be sweeping too
                    if now - path.stat().st_mtime > (SUPERSEDED_SECONDS if slot in current else UNUSED_SECONDS):
                        path.unlink()


class _Names:
    """Table names, found by any leading part: `a_b` is under `a` and `a_b`."""

    def __init__(self, names: Sequence[str]) -> None:
        self._under: dict[str, set[str]] = {}
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        words = name.split("_")
        for length in range(1, len(words) + 1):
            self._under.setdefault("_".join(words[:length]), set()).add(name)

    def under(self, stem: str) -> set[str]:
        return self._under.get(stem, set())


def _structure(described: dict[str, Any]) -> Structure:
    groupings = tuple(Grouping(**_with_tuples(it)) for it in described["groupings"])
    return replace(Structure(**_with_tuples(described)), groupings=groupings)


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(it) if isinstance(it, list) else it for name, it in fields.items()}


def _read_settings(settings: TableSettings) -> dict[str, Any]:
    return settings.model_dump(include=READ_SETTINGS, exclude_defaults=True)


def entry_name(slot: object, key: object) -> str:
    return "-".join(hashlib.sha256(ascii(part).encode()).hexdigest()[:24] for part in (slot, (key, _code_digest())))


@cache
def _code_digest() -> str:
    """An upgrade may read the same file differently."""
    here = Path(__file__).parent
    paths = [*sorted(here.rglob("*.py")), here.parent / "decoding.py"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
