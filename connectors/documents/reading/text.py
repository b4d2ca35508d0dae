"""Plain text, where only the shape of the lines shows headings and paragraphs."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from connectors.deadline import Deadline
from connectors.documents import limits
from connectors.documents.problems import Problem
from connectors.documents.reading.blocks import (
    NUMBERED,
    SENTENCE_END,
    Block,
    Content,
    looks_like_heading,
    table_blocks,
    tidy,
    unwrap,
    width,
    without_bullet,
)
from connectors.sources.files.decoding import decode_or_guess
from connectors.sources.files.listing import check_size

WIDEST_WRAP = 140
RULE = re.compile(r"\s*([-=_*~])\1{2,}\s*")


def read(data: bytes, encoding: str | None, deadline: Deadline) -> Content:
    return read_decoded(data, encoding, _from_text)


def read_decoded(data: bytes, encoding: str | None, parse: Callable[[str], Content]) -> Content:
    """A guessed encoding is reported, since garbled words would seem absent."""
    check_size(len(data), limits.MAX_MARKUP_BYTES)
    text, guess = decode_or_guess(data, encoding)
    content = parse(text)
    return replace(content, unread=(*content.unread, Problem("guessed_encoding", (guess,)))) if guess else content


def _from_text(text: str) -> Content:
    text = "\n".join(line.rstrip() for line in text.splitlines())
    return Content([block for chunk in re.split(r"\n{2,}", text) for block in _blocks(chunk.strip("\n").split("\n"))])


def _blocks(lines: list[str]) -> list[Block]:
    first = tidy(lines[0])
    if len(lines) > 1 and RULE.fullmatch(lines[1]) and looks_like_heading(first):
        return [Block(first, 1 if "=" in lines[1] else 2), *_paragraphs(lines[2:])]
    if len(lines) > 1 and len({line.count("\t") for line in lines}) == 1 and "\t" in lines[0].strip():
        return table_blocks([[tidy(cell) for cell in line.split("\t")] for line in lines])
    blocks = _paragraphs(lines)
    # Short lines one under another are a list, and have no heading.
    if blocks and looks_like_heading(first) and blocks[0].text == first:
        listed = len(blocks) > 1 and (looks_like_heading(blocks[1].text) and NUMBERED.match(first))
        if not listed:
            blocks[0] = Block(first, 3, guessed=True)
    return blocks


def _paragraphs(lines: list[str]) -> list[Block]:
    lines = [line for line in lines if line and not RULE.fullmatch(line)]
    margin = max(map(width, lines), default=0)
    groups = [lines[:1]]
    for above, line in pairwise(lines):
        full = 40 <= margin <= WIDEST_WRAP and width(above) + min(len(line.split()[0]), 20) >= 0.85 * margin
        runs_on = line.lstrip()[0].islower() and not SENTENCE_END.search(above[-2:])
        if not (full or runs_on or above.endswith((",", "，", "、"))):
            groups.append([])
        groups[-1].append(line)
    return [Block(without_bullet(text)) for group in groups for text in unwrap(group)]
