"""The pieces of a message, and how they are packed into messages that Slack accepts.

Text goes where Slack reads no markup. Only a line with a link of ours is markup, and the rest of it is escaped."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NotRequired, TypedDict

from asktrail.slack.messages.markup import escape

Block = dict[str, Any]

PAGE_BYTES = 3_800  # chat.update takes 4,000 of `text`
PART_BYTES = 2_800  # a text object takes 3,000 characters
PAGE_BLOCKS = 45
PAGE_PICTURES = {"table": 1, "data_visualization": 2}
BUTTON_CHARS = 75
BASIC_TYPES = ("rich_text", "context", "actions")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class File(TypedDict):
    name: str
    content: str


@dataclass(frozen=True)
class Part:
    block: Block
    text: str = ""  # the same in plain words; at most PART_BYTES
    file: File | None = None  # that it says is attached
    is_title: bool = False  # of the next part, so they share a page


class Page(TypedDict):
    text: str  # escaped; all that the blocks say, so that it can stand in for them
    forms: list[list[Block]]  # each plainer than the last, for when Slack refuses one


class Message(TypedDict):
    pages: list[Page]
    files: NotRequired[list[File]]
    file: NotRequired[File]  # in a message that an older release stored and has yet to send
    language: NotRequired[str]


def clean(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def clip(text: str, chars: int) -> str:
    """One line, of at most that many characters as Slack counts them: an emoji is two."""
    text = " ".join(clean(text).split())
    units = text.encode("utf-16-le")
    return text if len(units) <= 2 * chars else units[: 2 * chars - 2].decode("utf-16-le", "ignore") + "…"


def size(text: str) -> int:
    return len(escape(text).encode())


def paragraphs(text: str, style: str | None = None, *, quoted: bool = False) -> list[Part]:
    def block(piece: str) -> Block:
        element: Block = {"type": "text", "text": piece} | ({"style": {style: True}} if style else {})
        kind = "rich_text_quote" if quoted else "rich_text_section"
        return {"type": "rich_text", "elements": [{"type": kind, "elements": [element]}]}

    return [Part(block(piece), piece) for piece in _pieces(clean(text))]


def small_print(text: str, links: dict[str, str] | None = None) -> list[Part]:
    """`links` gives the address for words in the text."""
    marked = {escape(words): f"<{escape(url)}|{escape(words)}>" for words, url in (links or {}).items()}
    linkable = re.compile("|".join(map(re.escape, sorted(marked, key=len, reverse=True))) or "(?!)")

    def block(piece: str) -> Block:
        linked = linkable.sub(lambda words: marked[words[0]], escape(piece))
        if linked != escape(piece) and len(linked) <= PART_BYTES:
            return {"type": "context", "elements": [{"type": "mrkdwn", "text": linked, "verbatim": True}]}
        return {"type": "context", "elements": [{"type": "plain_text", "text": piece, "emoji": False}]}

    # Nothing escapes `*` or `_` in markup, so the lines without a link are kept out of it.
    alike = groupby(clean(text).split("\n"), lambda line: bool(linkable.search(escape(line))))
    return [Part(block(piece), piece) for _, lines in alike for piece in _pieces("\n".join(lines))]


def buttons(value: str, labels: dict[str, str]) -> Part:
    """`labels` is by action id."""
    return row([button(id, label, value) for id, label in labels.items()])


def button(action: str, label: str, value: str) -> Block:
    text = {"type": "plain_text", "text": clip(label, BUTTON_CHARS)}
    return {"type": "button", "action_id": action, "value": value, "text": text}


def row(elements: list[Block]) -> Part:
    return Part({"type": "actions", "elements": elements})


def text_box(action: str, label: str, value: str, most: int) -> Part:
    """Enter sends what was typed. A box has no value of its own, so that goes in the id of its block."""
    box = {"type": "plain_text_input", "action_id": action, "max_length": most}
    named = {"block_id": value, "label": {"type": "plain_text", "text": label}}
    return Part({"type": "input", "dispatch_action": True, "element": box} | named)


def pack(parts: Iterable[Part]) -> Message:
    pages: list[list[Part]] = [[]]
    for part in parts:
        if not _fit([*(page := pages[-1]), part]):
            pages.append([page.pop()] if page[-1].is_title and _fit([page[-1], part]) else [])
        pages[-1].append(part)
    return {"pages": [_page(page) for page in pages]}


def notice(text: str) -> Message:
    return pack(paragraphs(text))


def _fit(parts: list[Part]) -> bool:
    types = [part.block["type"] for part in parts]
    has_room = len(parts) <= PAGE_BLOCKS and all(types.count(kind) <= most for kind, most in PAGE_PICTURES.items())
    return has_room and size(_text(parts)) <= PAGE_BYTES


def _page(parts: list[Part]) -> Page:
    full = [part.block for part in parts]
    basic = [it.block for part in parts for it in ([part] if _is_basic(part) else paragraphs(part.text))]
    return {"text": escape(_text(parts)), "forms": [full] if basic == full else [full, basic]}


def _is_basic(part: Part) -> bool:
    return part.block["type"] in BASIC_TYPES


def _text(parts: list[Part]) -> str:
    return "\n\n".join(part.text for part in parts if part.text)


def _pieces(text: str) -> Iterator[str]:
    """Cut at the end of a line where there is one, else of a sentence or word, so that a figure stays whole."""
    start = 0
    while start < len(text):
        piece = text[start : start + PART_BYTES]
        while size(piece) > PART_BYTES:
            piece = piece[: len(piece) * 9 // 10]
        if start + len(piece) < len(text):
            ends = (piece.rfind(mark, len(piece) // 2) + 1 for mark in ("\n", "。", ". ", "、", "，", " "))
            piece = piece[: next(filter(None, ends), len(piece))]
        start += len(piece)
        if piece.strip():
            yield piece.strip()
