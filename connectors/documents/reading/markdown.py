"""Markdown, with tables and front matter."""

import re
from dataclasses import replace

import pyromark

from connectors.deadline import Deadline
from connectors.documents.reading.blocks import Content
from connectors.documents.reading.html import from_html
from connectors.documents.reading.text import read_decoded
from connectors.text import HAN, identifier

OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_GFM
FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(\w[\w -]*[:：].*\n(?:.*\n){0,100}?)(?:---|\.\.\.)[ \t]*(?:\n|$)")
FIELD = re.compile(r"^(\w[\w -]*)[:：][ \t]*(\S.*)$", re.M)
# CommonMark leaves these as typed, because it expects spaces around words.
UNRENDERED_BOLD = re.compile(rf"\*\*([^*\n]*[{HAN}][^*\n]*)\*\*")
STRUCK = re.compile(r"~~[^~\s<][^~<\n]*~~")  # the parser's own rule also strikes between single tildes: ~5 to 7~
UNSPACED_HEADING = re.compile(rf"^(#{{1,6}})(?=[{HAN}\u3000])", re.M)


def read(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    return read_decoded(data, encoding, _from_markdown)


def _from_markdown(text: str) -> Content:
    text = "\n".join(text.splitlines())
    fields = {}
    if front := FRONT_MATTER.match(text):
        fields = {identifier(name): value.strip(" \"'") for name, value in FIELD.findall(front[1])}
        text = text[front.end() :]
    if not text.isascii():
        text = UNSPACED_HEADING.sub(r"\1 ", text.replace("\xa0", " "))
    html = UNRENDERED_BOLD.sub(r"<b>\1</b>", pyromark.html(STRUCK.sub("", text), options=OPTIONS))
    return replace(from_html(f"<body>{html}", typed_lines=True), title=fields.get("title", ""), fields=fields)
