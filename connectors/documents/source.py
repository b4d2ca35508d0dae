"""What a source of documents has to offer. Everything past the fetch is shared."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from connectors.deadline import Deadline
from connectors.outcomes import SourceError
from connectors.text import Glossary

# Named, not imported: a search of an unchanged index needs no reader.
READERS = {
    ".md": "markdown:read",
    ".markdown": "markdown:read",
    ".txt": "text:read",
    ".html": "html:read",
    ".htm": "html:read",
    ".pdf": "pdf:read",
    ".docx": "office:read_docx",
    ".pptx": "office:read_pptx",
}


@dataclass(frozen=True)
class OcrTurn:
    """Leave to run OCR on one document for a while. It is slow, so a long scan takes several turns."""

    folder: Path  # keeps the pages that earlier turns have read
    deadline: Deadline  # no page is begun after it


@dataclass(frozen=True)
class Entry:
    location: str  # the path or URL, as it is cited; unique within its source
    name: str  # a file name, whose suffix picks the reader
    version: str  # changes whenever the content does
    fetch: Callable[[], bytes]  # called only for a new version; its SourceError is never cached
    title: str | None = None  # beats a title found in the text
    date: datetime.date | None = None  # used when the document gives none; never the time of the last edit
    encoding: str | None = None  # of text, Markdown and HTML
    date_order: str | None = None  # "dmy" or "mdy": settles 03/04/2026
    ocr: OcrTurn | None = None  # set by the index, never by a source


class DocumentSource(Protocol):
    """A source that is read as the asker names them in an attribute `viewer`, and gets an index for each."""

    def entries(self, deadline: Deadline) -> list[Entry]:
        """Every document held now, or a SourceError. One that is left out counts as deleted."""
        ...


@dataclass(frozen=True)
class Selection:
    entries: list[Entry]
    retrieved_at: datetime.datetime
    is_whole: bool  # else a document that is left out may still exist
    problem: SourceError | None = None  # of a part of the source
    doubt: str = ""  # why the search may have missed something, should nothing be found


@runtime_checkable
class SearchedSource(Protocol):
    """A source that may be too large to list, and that may hide documents from us without saying so."""

    def search(self, query: str, glossary: Glossary, deadline: Deadline) -> Selection:
        """The documents that might be relevant. The ranking is the caller's."""
        ...

    def locate(self, document: str, deadline: Deadline) -> Selection:
        """The documents that might have this location or title."""
        ...
