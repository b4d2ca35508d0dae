"""Older and rarer kinds of document, told apart by their first bytes, since their names often mislead."""

import re

from connectors.deadline import Deadline
from connectors.documents.reading import html, opendocument
from connectors.documents.reading.blocks import Content
from connectors.documents.reading.office import word
from connectors.outcomes import Outcome, SourceError

UNREADABLE = "files of its kind can't be read; save it as .docx, .pptx or .pdf"


def read(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    if data.startswith(b"PK") and b"word/_rels/" in data:
        return word.read(data, encoding, deadline)
    if data.startswith(b"PK") and b"opendocument.text" in data[:200]:
        return opendocument.read(data, encoding, deadline)
    if re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", data, re.I):
        return html.read(data, encoding, deadline)
    raise SourceError(Outcome.MALFORMED, UNREADABLE)
