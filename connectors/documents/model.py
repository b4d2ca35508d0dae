"""Search results and documents, as the rest of the product sees them."""

from dataclasses import dataclass
from datetime import date, datetime

from connectors.documents.problems import Problem
from connectors.outcomes import Gap


@dataclass(frozen=True)
class Passage:
    """Plain text. A paragraph, list item or table row is one line; a row reads `Header: cell | Header: cell`."""

    text: str
    section: str = ""  # its headings below the title, outermost first, joined by " > "
    page: int | None = None  # page or slide
    ocr: bool = False  # read from a picture, so a character may be wrong


@dataclass(frozen=True)
class RecordTable:
    """A table in a document, each of whose rows is one record."""

    header: list[str]
    rows: list[list[str]]
    merges: list[list[int]]  # top, left, bottom and right among the rows; the last two are just past the end
    caption: str  # its own, or else the heading that it stands under
    pages: list[int]  # its first, and its last if that is another
    ocr: bool
    notes: list[str]  # the footnotes that its cells refer to


@dataclass(frozen=True)
class Reading:
    title: str
    date: date | None
    passages: tuple[Passage, ...] = ()
    problems: tuple[Problem, ...] = ()  # why all or part of it could not be read
    awaits_ocr: bool = False  # what is unread is a scan, which OCR may yet read
    tables: tuple[RecordTable, ...] = ()


@dataclass(frozen=True)
class Document:
    document: str  # the path or URL
    source: str
    title: str
    date: date | None  # when it takes effect, or else the date that it gives itself; never a file's timestamp
    passages: tuple[Passage, ...]  # of a hit: the best few, best first. Of a whole document: all, in order
    retrieved_at: datetime


@dataclass(frozen=True)
class Found:
    hits: tuple[Document, ...]  # best first; empty when nothing relevant is held
    gaps: tuple[Gap, ...]  # sources and files that could not be searched
    may_be_hidden: bool = False  # of no hits: a source passes over what is hidden from us without saying so
