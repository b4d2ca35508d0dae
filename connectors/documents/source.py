"""What a source of documents has to offer. Everything past the fetch is shared."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from connectors.deadline import Deadline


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


class DocumentSource(Protocol):
    def entries(self, deadline: Deadline) -> list[Entry]:
        """Every document held now, or a SourceError. One that is left out counts as deleted."""
        ...
