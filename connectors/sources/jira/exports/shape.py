"""What marks a CSV as Jira's export when its headers say nothing."""

import re
from collections.abc import Sequence

from connectors.projects.vocabulary import plain

# Stricter than a key that is typed: Jira writes capitals, and never pads the number.
WRITTEN_KEY = re.compile(r"[A-Z][A-Z0-9_]*-[1-9][0-9]*")
ID = re.compile(r"[1-9][0-9]{4,8}")  # Jira counts from 10000
_DEFAULT_DATE = re.compile(r"\d\d/(?!\d+/)[^/]{1,12}/\d\d (?:\S+ )?\d{1,2}:\d\d")  # 14/Aug/26 9:30 AM
_UNTRANSLATED = re.compile(r"sprint$|.*(?:storypoint|epiclink|epicname|parentsummary|statuscategory)")
_DOWNLOAD_NAME = re.compile(r"jira[\W\d_]*", re.IGNORECASE)


def columns_of(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each column's filled cells."""
    return [[cell for row in rows if i < len(row) and (cell := row[i].strip())] for i in range(len(header))]


def holds_own(pattern: re.Pattern[str], cells: list[str], rows: int) -> bool:
    """Whether every row has a key or an id of its own there."""
    return 0 < rows == len(set(cells)) and all(map(pattern.fullmatch, cells))


def has_jiras_shape(file_stem: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Invoices and orders have codes like keys too, so a column of them takes two more signs."""
    columns = columns_of(header, rows)
    keys = [i for i, cells in enumerate(columns) if holds_own(WRITTEN_KEY, cells, len(rows))]
    if not keys:
        return False
    # Jira writes the id straight after the key. An amount may stand there too, but not under such a header.
    ids = {
        id
        for i in keys
        if i + 1 < len(header) and holds_own(ID, columns[i + 1], len(rows)) and _names_an_id(header[i + 1], header[i])
        for id in columns[i + 1]
    }
    signs = [
        bool(ids),
        any(cells and len(set(cells)) < len(ids) and ids.issuperset(cells) for cells in columns),  # parents
        any(cells and all(map(_DEFAULT_DATE.match, cells)) for cells in columns),
        any(_UNTRANSLATED.match(plain(name)) for name in header),
        any("Epic" in cells for cells in columns),
        "jira" in file_stem.lower(),
        bool(_DOWNLOAD_NAME.fullmatch(file_stem)),
    ]
    return sum(signs) >= 2


def _names_an_id(name: str, key_name: str) -> bool:
    words = set(re.findall(r"\w+", name.lower()))
    return bool(words & {"id", *re.findall(r"\w+", key_name.lower())})
