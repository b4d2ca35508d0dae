"""Knows a tracker's export by how it starts, so that a damaged one is reported and not passed over."""

import codecs
import csv
import re
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from itertools import islice

from connectors.documents.limits import MAX_MARKUP_BYTES
from connectors.outcomes import SourceError
from connectors.sources.files.listing import SourceFile
from connectors.sources.files.separators import delimiter_of
from connectors.sources.jira.exports.layout import CORE, HEADER_WITHIN, find_layout, read_records
from connectors.sources.jira.exports.shape import WRITTEN_KEY, has_jiras_shape

HEAD_BYTES = 256_000  # an export of all fields can have thousands of columns
SAMPLE_ROWS = 100
LEGACY_ENCODINGS = ("cp950", "gb18030", "cp1252", "cp932", "cp949")
_TRELLO = re.compile(
    r'"(?:idBoard|idList|idOrganization|labelNames)"\s*:|"(?:shortUrl|url)"\s*:\s*"[^"]*trello\.com/b/'
)
_JIRA_ISSUE = re.compile(rf'"key"\s*:\s*"{WRITTEN_KEY.pattern}"')
_CORE_SUMMARY = re.compile("summary|摘要|概要", re.IGNORECASE)


class Form(Enum):
    TRELLO = auto()
    JIRA_JSON = auto()
    JIRA_CSV = auto()
    JIRA_CSV_AND_TABLE = auto()  # known less surely, so it doesn't stop being a table


def form_of(file: SourceFile) -> Form | None:
    """None for a file that is no export."""
    if file.suffix not in (".csv", ".tsv", ".json"):
        return None
    try:
        return _form_of(file)
    except (OSError, SourceError):
        return Form.TRELLO if file.suffix == ".json" else None  # an unreadable CSV is reported as a table


@lru_cache(maxsize=10_000)  # every run asks it of every file; the version is part of the key
def _form_of(file: SourceFile) -> Form | None:
    with file.path.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    # Saving over a file empties it first, and an export caught so must not seem absent.
    texts = readings_of(head or file.read(MAX_MARKUP_BYTES)[:HEAD_BYTES])
    if file.suffix == ".json":
        return next(filter(None, map(_json_form, texts)), None)
    if any(map(_has_core_header, texts)):
        return Form.JIRA_CSV
    return Form.JIRA_CSV_AND_TABLE if any(_looks_like_jira(file.path.stem, text) for text in texts) else None


def readings_of(head: bytes) -> list[str]:
    """The head may end inside a character, and its encoding matters here only for spotting the header."""
    with suppress(UnicodeError):
        if "\0" not in (text := codecs.getincrementaldecoder("utf-8-sig")().decode(head)):
            return [text]
    return [head.decode(encoding, errors="replace") for encoding in ("utf-8-sig", "utf-16", *LEGACY_ENCODINGS)]


def _json_form(text: str) -> Form | None:
    if _TRELLO.search(text) or ('"lists"' in text and '"cards"' in text):
        return Form.TRELLO
    return Form.JIRA_JSON if '"fields"' in text and "/rest/" in text and _JIRA_ISSUE.search(text) else None


def _has_core_header(text: str) -> bool:
    layout = find_layout(text, CORE) if _CORE_SUMMARY.search(text) else None
    return layout is not None and layout.has_own_name("key", "id", "type")


def _looks_like_jira(file_stem: str, text: str) -> bool:
    if not WRITTEN_KEY.search(text):
        return False
    if (layout := find_layout(text)) and layout.has_own_name("key", "id"):
        return True
    return has_jiras_shape(file_stem, *_grid(text))


def _grid(text: str) -> tuple[list[str], list[list[str]]]:
    """A header and the rows under it. The header is the record above the first key."""
    records: list[list[str]] = []
    with suppress(csv.Error):
        filled = (it for it in read_records(text, delimiter_of(text)) if sum(map(bool, it)) > 2)
        records.extend(islice(filled, SAMPLE_ROWS))
    has_key = [any(WRITTEN_KEY.fullmatch(cell.strip()) for cell in it) for it in records[:HEADER_WITHIN]]
    if True not in has_key or not (first := has_key.index(True)):
        return [], []
    header = records[first - 1]
    # The last row may be cut short, and joined exports repeat the header.
    return header, [it for it in records[first:] if len(it) == len(header) and it != header]
