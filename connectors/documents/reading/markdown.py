"""Markdown, with tables and front matter."""

import re
from dataclasses import replace

import pyromark

from connectors.deadline import Deadline
from connectors.documents.reading.blocks import Content
from connectors.documents.reading.html import from_html
from connectors.documents.reading.set_aside import Aside
from connectors.documents.reading.site_markup import plain_markdown
from connectors.documents.reading.site_templates import Template
from connectors.documents.reading.text import read_decoded
from connectors.text import HAN, identifier

OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_GFM
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_TASKLISTS
)
FRONT_MATTER = re.compile(
    r"\s*(?:---|\+\+\+)[ \t]*\n((?:#.*\n|\n){0,9}(?:\w[\w -]*[:：=].*\n(?:.*\n){0,300}?)??)"
    r"(?:---|\.\.\.|\+\+\+)[ \t]*(?:\n|$)"
)
FIELD = re.compile(r"""^(\w[\w -]*?) *[:：=][ \t]*(?:"(.*)"|'(.*)'|([^\s>|].*?))(?: +#.*)? *$""", re.M)
# CommonMark leaves these as typed, because it expects spaces around words.
UNRENDERED_BOLD = re.compile(rf"\*\*([^*\n]*[{HAN}][^*\n]*)\*\*")
# The parser's own rule also strikes between single tildes: ~5 to 7~
STRUCK = re.compile(r"~~[^~\s](?:[^~\n|]|~(?!~)|\n(?!\n)){0,5000}?~~")
UNSPACED_HEADING = re.compile(rf"^(#{{1,6}})(?=[{HAN}\u3000])", re.M)


def read(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    return read_decoded(data, encoding, _from_markdown)


def _from_markdown(text: str) -> Content:
    text = "\n".join([*text.splitlines(), ""])
    fields = {}
    if front := FRONT_MATTER.match(text):
        fields = {identifier(name): "".join(values) for name, *values in FIELD.findall(front[1])}
        text = text[front.end() :]
    aside = Aside()
    text = plain_markdown(Template(fields, aside).fill(aside.without_code(text)))
    if not text.isascii():
        text = UNSPACED_HEADING.sub(r"\1 ", text.replace("\xa0", " "))
    page = UNRENDERED_BOLD.sub(r"<b>\1</b>", pyromark.html(STRUCK.sub("", text), options=OPTIONS))
    content = from_html(f"<body>{aside.put_back(page)}", typed_lines=True)
    return replace(content, title=fields.get("title", ""), fields=fields, unread=aside.gap(content))
