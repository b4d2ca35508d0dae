"""Finds a value by its name in columns that have too many values to list."""

import sqlite3
import unicodedata
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from connectors.tables.model import Column, Table

MAX_NAME_CHARS = 120


def unlisted(table: Table) -> list[Column]:
    return [it for it in table.columns if it.values and not it.is_transcript and len(it.values) < it.distinct]


def spelling(text: str) -> str:
    """Without case, spaces or punctuation. `build` gets the same from Arrow."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).lower()))


def build(table: Table, path: Path) -> None:
    import pyarrow.compute as pc

    from connectors.tables.stored.opening import cells_of

    with closing(sqlite3.connect(path)) as index, index:
        index.execute("PRAGMA journal_mode = OFF")
        index.execute("CREATE TABLE names (name, spelling, value, PRIMARY KEY (name, spelling, value)) WITHOUT ROWID")
        for name, cells in cells_of(table, (it.name for it in unlisted(table))).items():
            values = cells.unique()
            values = values.filter(pc.less_equal(pc.utf8_length(values), MAX_NAME_CHARS))
            keys = pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(values, "NFKC")), r"[^\pL\pN]+", "")
            order = pc.sort_indices(keys)
            for start in range(0, len(order), 100_000):
                rows = zip(*(it.take(order[start : start + 100_000]).to_pylist() for it in (keys, values)), strict=True)
                index.executemany("INSERT INTO names VALUES (?, ?, ?)", ((name, *row) for row in rows))


def look_up(table: Table, path: Path, spellings: Iterable[str]) -> list[tuple[str, str, str]]:
    """The column, spelling and value of each that is found."""
    wanted = [(it.name, each) for each in spellings for it in unlisted(table)]
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as index:
        sql = "SELECT name, spelling, value FROM names WHERE name = ? AND spelling = ? LIMIT 9"
        return [row for it in wanted for row in index.execute(sql, it)]
