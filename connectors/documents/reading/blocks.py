"""What every reader gives: headings and lines of plain text, in reading order."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from typing import NamedTuple

from connectors.text import HAN

CHINESE = f"{HAN}\u3000-\u303f\uff00-\uff65"  # with its punctuation
BULLET = re.compile(r"[-*+–]\s+|[•◦▪●○■□◆‧·\uf0a7\uf0b7\x7f]\s*")
NUMBERED = re.compile(
    r"\(?\d{1,2}[.)]\s|\(?[a-z]\)\s|\d{1,2}(\.\d{1,2})+\.?\s+[A-Z]|（?[\d一二三四五六七八九十]{1,3}[、）．]"
    rf"|\([一二三四五六七八九十]+\)|\d{{1,2}}\.[{HAN}]|第\s*[\d一二三四五六七八九十百]+\s*[條条章節节]\s"
)
LABELLED = re.compile(rf"[A-Z][\w-]*( [\w-]+){{0,2}}:\s|[{HAN}]{{1,6}}[:：]")
SENTENCE_END = re.compile(r"(?:[.!?][\"”’)]?(?=\s|$)|[。！？][」』）]?)")
_BREAK_IN_CHINESE = re.compile(rf"(?<=[{CHINESE}])\n(?=[{CHINESE}])")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff]")
_VALUE = re.compile(r"^(?!(19|20)\d\d$)\W?\d[\d,.]*%?$|\w{4}\.$|[,。]$")
_PUNCTUATED = tuple(".,;:!。，；：！、")


class Block(NamedTuple):
    text: str
    level: int | None = None  # of a heading; the outermost has the least
    page: int | None = None
    guessed: bool = False  # it only looks like a heading, so it is one only where there are no real ones
    ocr: bool = False


@dataclass(frozen=True)
class Content:
    blocks: list[Block]
    title: str = ""  # where the format has a place for one
    fields: dict[str, str] = field(default_factory=dict)  # front matter
    unread: str = ""  # says which part could not be read, or may be garbled


def tidy(text: str) -> str:
    """One line with single spaces. A line break inside Chinese stands for no space."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", text)
        if not text.isascii():
            text = _BREAK_IN_CHINESE.sub("", "\n".join(line.strip() for line in text.split("\n")))
    return " ".join(text.split())


def starts_item(line: str) -> bool:
    """Whether the line is one of its own, however long the line before it was."""
    return bool(BULLET.match(line) or NUMBERED.match(line) or LABELLED.match(line))


def unwrap(lines: Iterable[str]) -> list[str]:
    """Joins the lines of a hard-wrapped paragraph."""
    groups: list[list[str]] = []
    for line in lines:
        if not groups or starts_item(line.lstrip()):
            groups.append([])
        groups[-1].append(line)
    return [text for group in groups if (text := tidy("\n".join(group)))]


def without_bullet(line: str) -> str:
    bullet = BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def width(text: str) -> int:
    """Roughly the columns that the text fills: a Chinese character takes two."""
    return (len(text) + len(text.encode(errors="replace"))) // 2


def looks_like_heading(line: str) -> bool:
    return (
        width(line) <= 60
        and any(letter.isalpha() for letter in line)
        and not (line[0].islower() or line.endswith(_PUNCTUATED) or "|" in line)
        and not (BULLET.match(line) or LABELLED.match(line) or re.search(r"[a-z]{3}\. |[。，]", line))
    )


def table_lines(rows: Sequence[Sequence[str]], header_rows: int | None = None) -> list[str]:
    """A line for each row. `header_rows` is None where the format doesn't say."""
    rows = [row for row in rows if any(row)]
    lines = []
    while len(rows) > 1 and len(rows[0]) > 1 and len(set(rows[0])) == 1:  # a title across the table
        lines.append(rows[0][0])
        rows, header_rows = rows[1:], (header_rows or 1) - 1 or None
    if header_rows is None or header_rows >= len(rows):
        header_rows = int(len(rows) > 1 and _could_be_header(rows[0]))
    headers = [" ".join(dict.fromkeys(filter(None, names))) for names in zip_longest(*rows[:header_rows])]
    for row in rows[header_rows:]:
        if len(set(row)) == 1 and len(row) > 1 and not row[0][0].isdigit():
            lines.append(row[0])
        elif not headers and len(row) == 2 and all(row):
            lines.append(f"{row[0].rstrip(':：')}: {row[1]}")
        else:
            cells = (f"{name}: {cell}" if name else cell for name, cell in zip_longest(headers, row) if cell)
            lines.append(" | ".join(cell for cell, _ in groupby(cells)) if headers else " | ".join(filter(None, row)))
    return lines


def _could_be_header(row: Sequence[str]) -> bool:
    """Names head columns; amounts and sentences don't. Two columns are often just names and values."""
    if len(row) < 2 or any(_VALUE.search(cell) for cell in row):
        return False
    name, value = row[:2]
    return len(row) > 2 or not (name.endswith((":", "：")) or re.search(r"^[a-z]|\d", value) or width(value) > 40)
