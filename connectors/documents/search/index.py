"""One source's passages in SQLite. Sources never share a file, so a closed one can't sway another's results."""

import json
import secrets
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date
from functools import wraps
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, ParamSpec, TypeVar

from connectors.documents.model import Passage, Reading, RecordTable
from connectors.documents.problems import Problem
from connectors.documents.search.provisions import terms_of
from connectors.documents.search.terms import Term, by_sentence, indexed
from connectors.documents.source import Entry
from connectors.outcomes import Outcome, SourceError

FORMAT = 11  # raise it when the same file would be stored differently
LAYOUT = 3  # raise it when the tables change; an index with another is made again
SHIFT = 24  # a passage's id is its document's, shifted, plus its place there
SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT, location TEXT UNIQUE, version TEXT, title TEXT, date TEXT, problem TEXT,
    passages INTEGER, length INTEGER
);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY, heading_terms TEXT, terms TEXT, text TEXT, section TEXT, page INTEGER, ocr INTEGER,
    checksum INTEGER
);
CREATE VIRTUAL TABLE IF NOT EXISTS postings USING fts5(
    heading_terms, terms, content = passages, content_rowid = id, tokenize = ascii, columnsize = 0
);
CREATE TABLE IF NOT EXISTS tables (document INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE IF NOT EXISTS vectors (id INTEGER PRIMARY KEY, model TEXT, vector BLOB);
PRAGMA application_id = {layout};
PRAGMA user_version = {made};
COMMIT;
"""

P = ParamSpec("P")
T = TypeVar("T")


class Stored(NamedTuple):
    id: int
    location: str
    version: str
    title: str
    iso_date: str | None
    problem: str  # `problems` as JSON, or empty
    passages: int
    length: int  # of all its passages' terms, in characters

    @property
    def day(self) -> date | None:
        return date.fromisoformat(self.iso_date) if self.iso_date else None

    @property
    def problems(self) -> tuple[Problem, ...]:
        return tuple(Problem(key, tuple(names), times) for key, names, times in json.loads(self.problem or "[]"))

    @property
    def is_readable(self) -> bool:
        return bool(self.passages) or not self.problem


class Size(NamedTuple):
    """Of the documents that have any text."""

    documents: int
    passages: int
    length: int

    @staticmethod
    def of(documents: Iterable[Stored]) -> "Size":
        held = [it for it in documents if it.passages]
        return Size(len(held), sum(it.passages for it in held), sum(it.length for it in held))


class Prepared(NamedTuple):
    """A document ready to be written, so that the write lock is held briefly."""

    entry: Entry
    reading: Reading
    terms: list[tuple[str, str]]  # of each passage's headings and text


def prepare(entry: Entry, reading: Reading) -> Prepared:
    title, name = indexed(reading.title), indexed(PurePosixPath(entry.name).stem)
    titles = " ".join([title, *(stem for stem in name.split() if stem not in title.split())])
    terms = [
        (" ".join(["", titles, indexed(each.section), *provisions, ""]), by_sentence(each.text))
        for each, provisions in zip(reading.passages, terms_of(reading.title, reading.passages), strict=True)
    ]
    return Prepared(entry, reading, terms)


def version_of(entry: Entry) -> str:
    """Everything that decides how the entry is read."""
    return ascii((FORMAT, entry.version, entry.name, entry.title, entry.date, entry.encoding, entry.date_order))


class IndexDiscarded(SourceError):
    """It was damaged, and is gone. The next sync builds another."""

    def __init__(self) -> None:
        super().__init__(Outcome.UNAVAILABLE, "its search index was damaged; ask again to rebuild it")


class Index:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._db = connection
        self.path = path

    def stamp(self) -> tuple[int, ...]:
        """Changes whenever the documents do."""
        parts = ("PRAGMA user_version", "SELECT max(id) FROM documents", "SELECT count(*) FROM documents")
        return tuple(self._rows(sql)[0][0] for sql in parts)

    def documents(self) -> list[Stored]:
        return [Stored(*row) for row in self._rows("SELECT * FROM documents")]

    def remove(self, location: str) -> None:
        for (document,) in self._db.execute("SELECT id FROM documents WHERE location = ?", (location,)).fetchall():
            self._db.execute(
                "INSERT INTO postings (postings, rowid, heading_terms, terms)"
                " SELECT 'delete', id, heading_terms, terms FROM passages WHERE id BETWEEN ? AND ?",
                _span(document),
            )
            self._db.execute("DELETE FROM passages WHERE id BETWEEN ? AND ?", _span(document))
            self._db.execute("DELETE FROM vectors WHERE id BETWEEN ? AND ?", _span(document))
            self._db.execute("DELETE FROM tables WHERE document = ?", (document,))
            self._db.execute("DELETE FROM documents WHERE id = ?", (document,))

    def add(self, documents: Collection[Prepared]) -> None:
        rows = []
        for entry, reading, terms in documents:
            self.remove(entry.location)
            day = reading.date and reading.date.isoformat()
            length = sum(len(text) for _, text in terms)
            problem = json.dumps(reading.problems) if reading.problems else ""
            added = self._db.execute(
                "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (entry.location, version_of(entry), reading.title, day, problem, len(terms), length),
            )
            if reading.tables:
                tables = json.dumps([vars(it) for it in reading.tables])
                self._db.execute("INSERT INTO tables VALUES (?, ?)", (added.lastrowid, tables))
            first = (added.lastrowid or 0) << SHIFT
            rows += [
                (first + n, *terms[n], p.text, p.section, p.page, p.ocr, _checksum(p))
                for n, p in enumerate(reading.passages)
            ]
        self._db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self._db.executemany(
            "INSERT INTO postings (rowid, heading_terms, terms) VALUES (?, ?, ?)", (row[:3] for row in rows)
        )

    def holding(self, term: Term) -> list[int]:
        """The passages that hold the term, in order. Stems are letters and digits, so quoted they are no operators."""
        match = " OR ".join(f'"{spelling}"' for spelling in term)
        [[found]] = self._rows("SELECT json_group_array(rowid) FROM postings WHERE postings MATCH ?", match)
        return sorted(json.loads(found))

    def terms(self, document: int) -> dict[int, tuple[str, str]]:
        """The terms of each passage's headings and text."""
        rows = self._rows("SELECT id, heading_terms, terms FROM passages WHERE id BETWEEN ? AND ?", *_span(document))
        return {passage: (headings, text) for passage, headings, text in rows}

    def passage(self, passage: int) -> Passage:
        return self._passages(passage, passage)[0]

    def passages(self, document: int) -> tuple[Passage, ...]:
        return self._passages(*_span(document))

    def tables(self) -> dict[int, tuple[RecordTable, ...]]:
        rows = self._rows("SELECT document, json FROM tables")
        return {document: tuple(RecordTable(**it) for it in json.loads(tables)) for document, tables in rows}

    def without_vectors(self, model: str) -> list[int]:
        rows = self._rows("SELECT id FROM passages EXCEPT SELECT id FROM vectors WHERE model = ?", model)
        return [passage for (passage,) in rows]

    def add_vectors(self, model: str, vectors: Iterable[tuple[int, bytes]]) -> None:
        self._db.executemany(
            "REPLACE INTO vectors SELECT id, ?, ? FROM passages WHERE id = ?",
            ((model, vector, passage) for passage, vector in vectors),
        )

    def vectors(self, model: str) -> Iterator[list[tuple[int, bytes]]]:
        rows = self._db.execute("SELECT id, vector FROM vectors WHERE model = ?", (model,))
        return iter(lambda: rows.fetchmany(10_000), [])

    def _passages(self, first: int, last: int) -> tuple[Passage, ...]:
        """SQLite notices damage to its own structure, but not a changed figure in a text that will be quoted."""
        rows = self._rows(
            "SELECT text, section, page, ocr, checksum FROM passages WHERE id BETWEEN ? AND ?", first, last
        )
        passages = tuple(Passage(text, section, page, bool(ocr)) for text, section, page, ocr, _ in rows)
        if [*map(_checksum, passages)] != [row[-1] for row in rows]:
            raise _discard(self.path)
        return passages

    def _rows(self, sql: str, *values: object) -> list[Any]:
        """A search has several indexes open, so a fault is put down to this one here."""
        try:
            return self._db.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise _fault(self.path, error) from None


@contextmanager
def open_index(path: Path, *, write: bool = False) -> Iterator[Index]:
    """One transaction: a reader sees a single state of the index, whoever else is writing."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db:
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                _create(db)
            if db.execute("PRAGMA application_id").fetchone()[0] != LAYOUT:
                raise _discard(path)
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield Index(db, path)
            db.execute("COMMIT")
    except (sqlite3.DatabaseError, OSError) as error:
        raise _fault(path, error) from None


def _fault(path: Path, error: sqlite3.DatabaseError | OSError) -> SourceError:
    is_garbled = str(error).startswith("Could not decode")
    if is_garbled or getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return _discard(path)
    return SourceError(Outcome.UNAVAILABLE, f"its search index can't be used: {getattr(error, 'strerror', error)}")


def _discard(path: Path) -> IndexDiscarded:
    for suffix in ("-wal", "-shm", ""):
        with suppress(OSError):
            Path(f"{path}{suffix}").unlink()
    return IndexDiscarded()


def _checksum(passage: Passage) -> int:
    return zlib.crc32(f"{passage.page} {passage.ocr} {passage.section} {passage.text}".encode())


def rebuilding(work: Callable[P, T]) -> Callable[P, T]:
    """For work that begins with a sync: if it meets a damaged index, it runs once more and so builds a new one."""

    @wraps(work)
    def once_more(*args: P.args, **kwargs: P.kwargs) -> T:
        with suppress(IndexDiscarded):
            return work(*args, **kwargs)
        return work(*args, **kwargs)

    return once_more


def _create(db: sqlite3.Connection) -> None:
    # This fails at once, without waiting, when another process is making the same change.
    with suppress(sqlite3.OperationalError):
        db.execute("PRAGMA journal_mode = WAL")
    made = secrets.randbelow(2**30) + 1  # tells a rebuilt index from the old one
    db.executescript(SCHEMA.format(layout=LAYOUT, made=made))


def _span(document: int) -> tuple[int, int]:
    return document << SHIFT, ((document + 1) << SHIFT) - 1
