"""What every reader gives: headings and lines of plain text, in reading order."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from typing import NamedTuple

from connectors.documents.problems import Problem
from connectors.text import HAN

CHINESE = f"{HAN}\u3000-\u303f\uff00-\uff65"  # with its punctuation
BULLET = re.compile(r"[-*+–]\s+|[•◦▪●○■□◆‧·\uf0a7\uf0b7\x7f]\s*")
NUMBERED = re.compile(
    r"\(?\d{1,2}[.)]\s|\(?[a-z]\)\s|\d{1,2}(\.\d{1,2})+\.?\s+[A-Z]|（?[\d一二三四五六七八九十]{1,3}[、）．]"
    rf"|\([一二三四五六七八九十]+\)|\d{{1,2}}\.[{HAN}]|第\s*[\d一二三四五六七八九十百]+\s*[條条章節节]\s"
)
LABELLED = re.compile(rf"[A-Z][\w-]*( [\w-]+){{0,2}}:\s|[{HAN}]{{1,6}}[:：]")
SENTENCE_END = re.compile(r"(?:[.!?][\"”’)]?(?=\s|$)|[。！？][」』）]?)")
_BREAK_IN_CHINESE = re.compile(rf"(?<=[{CHINESE}])\n(?=[{CHINESE}\d])|(?<=\d)\n(?=[{CHINESE}])")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff]")
_VALUE = re.compile(r"^(?!(19|20)\d\d$)\W?\d[\d,.]*%?$|\w{4}\.$|[,。]$")
_PUNCTUATED = tuple(".,;:!。，；：！、")
_RAISED = str.maketrans("0123456789-−+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺")
_RAISED_DIGITS = re.compile(r"⁽[^⁾]{1,12}⁾|[⁰¹²³⁴-⁹⁻⁺]+")
_FOLDING = re.compile("[²³¹⁰-⁻¼-¾⅐-⅞①-⑳]")  # a quick test before the patterns
_LENGTH = re.compile(r"(?<![A-Za-z])([kcm]?m|ft|yd)$")
_FOLDS_TO_DIGITS = re.compile("(?<=[0-9])(?=[¼-¾⅐-⅞①-⑳])|(?<=[①-⑳])(?=[0-9])")


class Covered(str):
    """A merged cell's text, in one of the further places that the cell covers. A sum must not count it again."""

    __slots__ = ()


@dataclass(frozen=True, eq=False)
class Table:
    """A table as it is laid out. A merged cell's text stands in every place that it covers."""

    header: list[str]  # a name for each column, or empty
    rows: list[Sequence[str]]
    caption: str = ""


class Block(NamedTuple):
    text: str
    level: int | None = None  # of a heading; the outermost has the least
    page: int | None = None
    guessed: bool = False  # it only looks like a heading, so it is one only where there are no real ones
    ocr: bool = False
    table: Table | None = None  # of which this line is a row


@dataclass(frozen=True)
class Content:
    blocks: list[Block]
    title: str = ""  # where the format has a place for one
    fields: dict[str, str] = field(default_factory=dict)  # front matter
    unread: tuple[Problem, ...] = ()  # which parts could not be read, or may be garbled
    margins: list[str] = field(default_factory=list)  # the lines of its headers and footers, once each
    awaits_ocr: bool = False  # what is unread is a scan, which OCR may yet read


def on_page(blocks: Iterable[Block], page: int) -> list[Block]:
    return [block._replace(page=page) for block in blocks]


def tidy(text: str) -> str:
    """One line with single spaces. A line break inside Chinese stands for no space."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", text)
        if not text.isascii():
            text = _BREAK_IN_CHINESE.sub("", "\n".join(line.strip() for line in text.split("\n")))
    if not text.isascii() and _FOLDING.search(text):
        text = _FOLDS_TO_DIGITS.sub(" ", _RAISED_DIGITS.sub(_bracketed, text))
    return " ".join(text.split())


def raised(text: str) -> str:
    """Superscript text, to be joined to what it follows and then tidied: `$640` and `1` become `$640⁽¹⁾`."""
    mark = text.strip()
    if re.fullmatch(r"[-−+]?[0-9]+", mark):
        return text.translate(_RAISED)
    if re.fullmatch(r"[(\[]?([0-9][0-9a-z,*† –-]{0,9}|[a-z]|[ivx]{2,4})[)\]]?", mark):
        return text.replace(mark, note_mark(mark.strip("()[]")))
    return f" {text}" if mark[:1].isdigit() else text  # the rest are such as an asterisk, or the end of 1st


def note_mark(label: str) -> str:
    """A footnote's mark. Search and the checks fold `¹` to `1`, and the brackets keep it apart even then."""
    return f"⁽{label.translate(_RAISED)}⁾"


def _bracketed(digits: re.Match[str]) -> str:
    is_unit = digits[0] in "²³" and _LENGTH.search(digits.string[max(0, digits.start() - 3) : digits.start()])
    return digits[0] if is_unit or digits[0][0] == "⁽" else note_mark(digits[0])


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
    is_check_box = line.startswith("□") or (line.startswith("■") and "□" in line)
    return line[bullet.end() :] if bullet and not is_check_box else line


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


def table_blocks(
    rows: Sequence[Sequence[str]],
    header_rows: int | None = None,
    *,
    caption: str = "",
    pages: Sequence[int] = (),
    ocr: bool = False,
) -> list[Block]:
    """A line for the caption and for each row. `header_rows` is None where the format doesn't say.

    `pages` gives each row's page, if the format has pages.
    """
    placed = [(row, page) for row, page in zip_longest(rows, pages[: len(rows)]) if any(row)]
    first_page = placed[0][1] if placed else None
    titles = [caption] if caption else []
    while len(placed) > 1 and len(top := placed[0][0]) > 1 and len(set(top)) == 1:  # a title across the table
        titles.append(top[0])
        placed, header_rows = placed[1:], (header_rows or 1) - 1 or None
    if header_rows is None or header_rows >= len(placed):
        header_rows = int(
            len(placed) > 1 and could_be_header(placed[0][0]) and not _is_form([row for row, _ in placed])
        )
    head, body = [row for row, _ in placed[:header_rows]], placed[header_rows:]
    header = [" ".join(dict.fromkeys(filter(None, names))) for names in zip_longest(*head)]
    table = Table(header, [row for row, _ in body], " ".join(titles))
    return [
        *(Block(title, page=first_page, ocr=ocr) for title in titles),
        *(Block(_row_line(header, row), page=page, ocr=ocr, table=table) for row, page in body),
    ]


def _row_line(header: Sequence[str], row: Sequence[str]) -> str:
    if len(set(row)) == 1 and len(row) > 1 and not row[0][0].isdigit():
        return row[0]
    if not header:
        is_pair = len(row) == 2 and all(row) and not LABELLED.match(row[1])
        return f"{row[0].rstrip(':：')}: {row[1]}" if is_pair else " | ".join(filter(None, row))
    cells = (f"{name}: {cell}" if name else cell for name, cell in zip_longest(header, row) if cell)
    return " | ".join(cell for cell, _ in groupby(cells))


def _is_form(rows: Sequence[Sequence[str]]) -> bool:
    """Two columns whose values are of mixed kinds. The first row is then one more name and its value."""
    values = [row[1] for row in rows[1:] if len(row) == 2 and row[1]]
    figures = sum(any(map(str.isdigit, value)) for value in values)
    is_short = all(width(value) <= 40 for value in values)
    return is_short and 0 < figures <= len(values) / 2


def could_be_header(row: Sequence[str]) -> bool:
    """Names head columns; amounts and sentences don't. Two columns are often just names and values."""
    if len(row) < 2 or any(_VALUE.search(cell) for cell in row):
        return False
    name, value = row[:2]
    return len(row) > 2 or not (name.endswith((":", "：")) or re.search(r"^[a-z]|\d", value) or width(value) > 40)
