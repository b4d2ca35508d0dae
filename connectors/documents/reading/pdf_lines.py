"""A PDF's printed lines, with their places and type."""

import ctypes
import math
import re
import threading
import unicodedata
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from connectors.deadline import Deadline
from connectors.documents import limits
from connectors.documents.reading.blocks import BULLET, NUMBERED, tidy
from connectors.files import check_size
from connectors.outcomes import Outcome, SourceError

_PDFIUM = threading.Lock()  # it can't be used by two threads at once
COLUMN_GAP = 1.0  # in font sizes; a space is about a quarter
STAMP_CHARS = 40  # a scanner may add this much text to its picture of a page
HYPHENS = "\x02\ufffe"  # how PDFium marks a word broken over two lines


@dataclass
class Cell:
    text: str
    left: float
    right: float


@dataclass
class Line:
    cells: list[Cell]  # runs of text with wide gaps between them
    page: int
    y: float
    size: float
    bold: bool

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells)


def printed_lines(data: bytes, deadline: Deadline) -> list[list[Line] | None]:
    """Each page's lines, or None for a scanned page."""
    with _PDFIUM:
        try:
            document = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise SourceError(Outcome.MALFORMED, "it is protected by a password") from None
            raise
        with closing(document):
            limits.check_pages(len(document))
            pages = []
            characters = 0
            for number in range(len(document)):
                deadline.check()
                with closing(document[number]) as page, closing(page.get_textpage()) as text:
                    characters += text.count_chars()
                    check_size(characters, limits.MAX_MARKUP_BYTES, "its text")
                    scanned = text.count_chars() <= STAMP_CHARS and _is_picture(page)
                    pages.append(None if scanned else _lines(text, number + 1))
            return pages


def _is_picture(page: Any) -> bool:
    boxes = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > page.get_width() * page.get_height() / 2)


def _lines(text: Any, page: int) -> list[Line]:
    # One character for each of PDFium's, so that positions in the string are its indexes.
    letters = "".join(chr(raw.FPDFText_GetUnicode(text.raw, n)) for n in range(text.count_chars()))
    lines: list[Line] = []
    for word in re.finditer(rf"[^\s{HYPHENS}]+[{HYPHENS}]?", letters):
        left, bottom, _, _ = text.get_charbox(word.start(), loose=True)
        right = text.get_charbox(word.end() - 1, loose=True)[2]
        line = lines[-1] if lines else None
        if line is None or abs(bottom - line.y) > 0.6 * line.size or left < line.cells[-1].right - line.size:
            size, bold = _type(text, word.start())
            lines.append(Line([Cell(word[0], left, right)], page, bottom, size, bold))
            continue
        cell = line.cells[-1]
        marker = len(line.cells) == 1 and (BULLET.fullmatch(f"{cell.text} ") or NUMBERED.fullmatch(f"{cell.text} "))
        if marker:  # bullets have a type of their own
            line.size, line.bold = _type(text, word.start())
        if left - cell.right > COLUMN_GAP * line.size and not marker:
            line.cells.append(Cell(word[0], left, right))
        else:
            cell.text += word[0] if left - cell.right < 0.05 * line.size else f" {word[0]}"
            cell.right = right
        line.bold = line.bold and _type(text, word.end() - 1)[1]
    for line in lines:
        for cell in line.cells:
            spelled = re.sub(f"[{HYPHENS}]", "-", _plain_letters(cell.text))
            cell.text = tidy(spelled.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\x7f", "•"))
    return [line for line in lines if line.text.strip()]


def _plain_letters(text: str) -> str:
    """Fonts often map to look-alikes: `ﬁ` for `fi`, and a radical for the Chinese character of the same shape."""
    return re.sub("[\ufb00-\ufb06\u2f00-\u2fd5]", lambda odd: unicodedata.normalize("NFKC", odd[0]), text)


def _type(text: Any, index: int) -> tuple[float, bool]:
    """A character's size as printed, and whether it is bold."""
    matrix, name = raw.FS_MATRIX(), ctypes.create_string_buffer(128)
    raw.FPDFText_GetMatrix(text.raw, index, matrix)
    raw.FPDFText_GetFontInfo(text.raw, index, name, len(name), None)
    size = raw.FPDFText_GetFontSize(text.raw, index) * math.hypot(matrix.c, matrix.d)
    return max(1, round(size * 2) / 2), b"bold" in name.value.lower()
