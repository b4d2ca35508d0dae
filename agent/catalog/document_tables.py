"""The tables inside one asker's documents. There may be thousands, so a run's catalog holds only those it asks for."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from config.settings import TableSettings
from config.sources import FilesSettings
from connectors.documents.model import Document, RecordTable
from connectors.tables.model import Table
from connectors.tables.naming import free_name, table_name
from connectors.tables.notes import Note
from connectors.tables.source import ReadOptions
from connectors.tables.stored.cache import TableCache
from connectors.text import identifier, stems

# The ending keeps them apart from the spreadsheets, and shows when a query means one without a look at the documents.
IN_A_DOCUMENT = re.compile(r"\w+_table(?:_\d+)?")
CAPTION_CHARS = 40
SAMPLED_ROWS = 200


@dataclass(frozen=True)
class DocumentTable:
    name: str
    document: Document
    table: RecordTable
    alike: tuple[str, ...] = ()  # the others in its document that have the same columns

    @cached_property
    def _words(self) -> tuple[set[str], set[str]]:
        """Those that say what it is about, and those of its values."""
        about = [self.name.replace("_", " "), self.document.title, self.table.caption, *self.table.header]
        values = {cell[:60] for row in self.table.rows[:SAMPLED_ROWS] for cell in row}
        return set(stems(" ".join(about))), set(stems(" ".join(values)))

    def fit(self, words: set[str]) -> float:
        about, values = self._words
        return len(words & about) + len(words & values - about) / 2

    def load(self, cache: TableCache, source: FilesSettings, settings: Mapping[str, TableSettings]) -> Table:
        options = ReadOptions(source.encoding, source.dates, source.decimal)
        about = settings.get(self.name, TableSettings())
        table = cache.from_document(self.name, self.document, self.table, options, about)
        notes = [Note("in_document", {"document": [self.document.title]})]
        notes += [Note("read_by_ocr")] * self.table.ocr
        notes += [Note("has_footnotes", {"notes": self.table.notes})] * bool(self.table.notes)
        notes += [Note("same_columns_in_document", {"tables": self.alike})] * bool(self.alike)
        names = tuple(filter(None, dict.fromkeys([self.table.caption, self.document.title])))
        return replace(
            table,
            notes=(*notes, *table.notes),
            names=names,
            in_document=True,
            pages=tuple(self.table.pages),
        )


def named_tables(
    documents: list[tuple[Document, tuple[RecordTable, ...]]], taken: Collection[str]
) -> Iterator[DocumentTable]:
    """Each is named for its file and its caption. Files of one name are told apart by their whole paths."""
    times, used = Counter(table_name(PurePosixPath(it.document).stem) for it, _ in documents), set(taken)
    for document, tables in sorted(documents, key=lambda it: it[0].document):
        stem = table_name(PurePosixPath(document.document).stem)
        stem = stem if times[stem] == 1 else table_name(document.document)
        names = []
        for table in tables:
            caption = identifier(table.caption)[:CAPTION_CHARS]
            names.append(free_name(f"{table_name(stem, '' if caption in stem else caption)}_table", used))
            used.add(names[-1])
        by_header: dict[tuple[str, ...], list[str]] = {}
        for name, table in zip(names, tables, strict=True):
            by_header.setdefault(tuple(table.header), []).append(name)
        for name, table in zip(names, tables, strict=True):
            yield DocumentTable(
                name, document, table, tuple(it for it in by_header[tuple(table.header)][:20] if it != name)
            )


def best_fitting(tables: Iterable[DocumentTable], words: Iterable[str], most: int) -> list[DocumentTable]:
    wanted = {stem for word in words for stem in stems(word)}
    fits = sorted(((it.fit(wanted), it) for it in tables), key=lambda it: -it[0])
    return [it for fit, it in fits[:most] if fit and fit > fits[0][0] / 2]
