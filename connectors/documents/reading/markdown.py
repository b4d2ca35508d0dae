"""Markdown, with tables and front matter."""

import html
import re
from dataclasses import replace

import pyromark

from connectors.deadline import Deadline
from connectors.documents.reading.blocks import Content
from connectors.documents.reading.html import from_html
from connectors.documents.reading.set_aside import Aside
from connectors.documents.reading.site_markup import is_plain, plain_markdown
from connectors.documents.reading.site_templates import Template
from connectors.documents.reading.text import read_decoded
from connectors.text import HAN, identifier

# markdown-it-py, which draws the review page, is some 80 times slower. Indexing could not keep its target with it.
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
CODE_SIGN, MARK_SIGN = "\ufdd0", "\ufdd1"  # Unicode keeps these for a program's own use
UNSPACED_HEADING = re.compile(rf"^(#{{1,6}})(?=[{HAN}\u3000])", re.M)


def read(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    return read_decoded(data, encoding, _from_markdown)


def _from_markdown(text: str) -> Content:
    text = "\n".join([*text.replace(CODE_SIGN, "").replace(MARK_SIGN, "").splitlines(), ""])
    fields = {}
    if front := FRONT_MATTER.match(text):
        fields = {identifier(name): "".join(values) for name, *values in FIELD.findall(front[1])}
        text = text[front.end() :]
    code, marks = Aside(CODE_SIGN), Aside(MARK_SIGN)
    # A mark has brackets and spaces, which would break a link if it stood in its address.
    template = Template(fields, lambda mark: marks.hold(code.put_back(mark)))
    if not is_plain(text):
        text = code.put_back(STRUCK.sub("", plain_markdown(template.fill(code.hold_code(text)))))
    if not text.isascii():
        text = UNSPACED_HEADING.sub(r"\1 ", text.replace("\xa0", " "))
    page = UNRENDERED_BOLD.sub(r"<b>\1</b>", pyromark.html(text, options=OPTIONS))
    content = from_html(f"<body>{marks.put_back(page, html.escape)}", typed_lines=True)
    return replace(content, title=fields.get("title", ""), fields=fields, unread=template.problems(content.blocks))
