"""What a source of documents has to offer. Everything past the fetch is shared."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from connectors.deadline import Deadline
from connectors.outcomes import SourceError
from connectors.text import Glossary

PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp")
# Named, not imported: a search of an unchanged index needs no reader.
READERS = {
    ".md": "markdown:read",
    ".markdown": "markdown:read",
    ".txt": "text:read",
    ".html": "html:read",
    ".htm": "html:read",
    ".pdf": "pdf.document:read",
    **dict.fromkeys(PICTURES, "ocr.picture:read"),
    ".docx": "office.word:read",
    ".docm": "office.word:read",
    ".pptx": "office.slides:read",
    ".pptm": "office.slides:read",
    ".ppsx": "office.slides:read",
    ".mdx": "markdown:read",
    **dict.fromkeys([".doc", ".odt", ".rtf", ".ppt", ".odp", ".pages", ".eml", ".msg"], "other_kinds:read"),
}


@dataclass(frozen=True)
class Tesseract:
    program: str
    languages: str  # their folder


@dataclass(frozen=True)
class OcrTurn:
    """Leave to run OCR on one document for a while. It is slow, so a long scan takes several turns."""

    tesseract: Tesseract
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

    @property
    def is_picture(self) -> bool:
        return self.name.lower().endswith(PICTURES)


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
