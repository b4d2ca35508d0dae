"""Markdown, with tables and front matter."""

import html
import re
from dataclasses import replace

import pyromark

from connectors.deadline import Deadline
from connectors.documents.reading.blocks import Content
from connectors.documents.reading.html import from_html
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
AS_TYPED = re.compile(
    r"^(?P<indent>[ \t]*)(?P<fence>`{3,}(?=[^`\n]*$)|~{3,}(?=[^~\n]*$)).*\n"
    r"(?P<block>(?:.*\n)*?)(?:[ \t]*(?P=fence)[`~]* *$|\Z)"
    r"|(?<![\\`])(?P<ticks>`{1,3})(?P<code>[^`\n]+)(?P=ticks)"
    r"|\{%-? *raw *-?%\}(?P<raw>(?:(?!\{%-? *raw).)*?)\{%-? *endraw *-?%\}",
    re.M,
)
STAND_IN = re.compile("\ue001([0-9]+)\ue002")
MOST_NAMED = 3


def read(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    return read_decoded(data, encoding, _from_markdown)


def _from_markdown(text: str) -> Content:
    text = "\n".join([*text.replace("\ue001", "").splitlines(), ""])
    fields = {}
    if front := FRONT_MATTER.match(text):
        fields = {identifier(name): "".join(values) for name, *values in FIELD.findall(front[1])}
        text = text[front.end() :]
    aside = _Aside()
    text = plain_markdown(Template(fields, aside.unknown).fill(AS_TYPED.sub(aside.code, text)))
    if not text.isascii():
        text = UNSPACED_HEADING.sub(r"\1 ", text.replace("\xa0", " "))
    page = UNRENDERED_BOLD.sub(r"<b>\1</b>", pyromark.html(STRUCK.sub("", text), options=OPTIONS))
    content = from_html(f"<body>{aside.put_back(page)}", typed_lines=True)
    return replace(content, title=fields.get("title", ""), fields=fields, unread=aside.gap(content))


class _Aside:
    """Holds what no rule for markup may touch, and leaves a stand-in for it."""

    def __init__(self) -> None:
        self._held: list[str] = []
        self._unknown: dict[str, str] = {}

    def code(self, typed: re.Match[str]) -> str:
        if typed["fence"]:
            return f"{typed['indent']}<pre>{self._hold(typed['block'])}</pre>"
        return self._hold(typed["code"] or typed["raw"] or "")

    def unknown(self, name: str) -> str:
        name = STAND_IN.sub("", name)[:60]
        self._unknown[name] = f"[{name}: ?]"
        return self._hold(self._unknown[name])

    def put_back(self, page: str) -> str:
        return STAND_IN.sub(lambda it: html.escape(self._held[int(it[1])]), page)

    def gap(self, content: Content) -> str:
        """Most are in the addresses of links, where they are not missed."""
        shown = {
            it for block in content.blocks if ": ?]" in block.text for it in re.findall(r"\[[^][]*: \?\]", block.text)
        }
        names = [name for name, mark in self._unknown.items() if mark in shown]
        listed = ", ".join(names[:MOST_NAMED]) + " and more" * (len(names) > MOST_NAMED)
        return f"its text was read, but not what its site fills in for {listed}" if names else ""

    def _hold(self, text: str) -> str:
        self._held.append(text)
        return f"\ue001{len(self._held) - 1}\ue002"
