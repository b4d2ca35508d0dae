"""Reads made-up PDFs beside PDFium's plain text of the same pages, and times OCR of a scanned page.

    python -m benchmarks.pdf_pages [PAGES]

Plain text has no columns, tables or visibility, so the ratio is the price of those. Times are CPU seconds, with
Tesseract's included.
"""

import io
import os
import random
import statistics
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import pypdfium2
from reportlab.lib.utils import simpleSplit
from reportlab.pdfgen.canvas import Canvas

from connectors.deadline import Deadline
from connectors.documents.reading.reader import read_document
from connectors.documents.scanning import installed_tesseract
from connectors.documents.source import Entry, OcrTurn

RANDOM = random.Random(1)
WORDS = (
    "the staff may claim a refund of travel costs within thirty days and each manager approves every request".split()
)
LINES = 50
ROUNDS = 3


def sentence() -> str:
    return f"{' '.join(RANDOM.choices(WORDS, k=14)).capitalize()} up to {RANDOM.randint(10, 900)} dollars."


def prose(canvas: Canvas, columns: int) -> None:
    for column in range(columns):
        lines = simpleSplit(" ".join(sentence() for _ in range(LINES)), "Helvetica", 10, 500 / columns - 20)
        for n, line in enumerate(lines[:LINES]):
            canvas.drawString(55 + column * 500 / columns, 780 - 14 * n, line)


def table(canvas: Canvas) -> None:
    rows = [["Item", "Team", "Units", "Price", "Total"]]
    rows += [
        [*RANDOM.choices(WORDS, k=2), *(str(RANDOM.randint(1, 9_999)) for _ in range(3))] for _ in range(LINES - 1)
    ]
    canvas.grid([50 + 100 * n for n in range(6)], [790 - 14 * n for n in range(LINES + 1)])
    for n, row in enumerate(rows):
        for column, cell in enumerate(row):
            canvas.drawString(55 + 100 * column, 780 - 14 * n, cell)


KINDS: dict[str, Callable[[Canvas], None]] = {
    "One column of prose": partial(prose, columns=1),
    "Two columns of prose": partial(prose, columns=2),
    "A ruled table": table,
}


def pdf_of(draw: Callable[[Canvas], None], pages: int) -> bytes:
    canvas = Canvas(buffer := io.BytesIO())
    for _ in range(pages):
        canvas.setFont("Helvetica", 10)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def scanned(data: bytes) -> bytes:
    with closing(pypdfium2.PdfDocument(data)) as document:
        document[0].render(300 / 72).to_pil().convert("L").save(buffer := io.BytesIO(), "pdf", resolution=300)
    return buffer.getvalue()


def plain_text(data: bytes) -> None:
    with closing(pypdfium2.PdfDocument(data)) as document:
        for page in document:
            page.get_textpage().get_text_range()


def read(data: bytes, ocr: OcrTurn | None = None) -> None:
    reading = read_document(Entry("a.pdf", "a.pdf", "1", bytes, ocr=ocr), data, Deadline(3_600))
    assert reading.passages, reading.problems


def cpu_seconds(work: Callable[[], None]) -> float:
    started = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - started


def main(pages: int) -> None:
    for kind, draw in KINDS.items():
        data = pdf_of(draw, pages)
        ours, plain = (
            statistics.median(cpu_seconds(partial(work, data)) for _ in range(ROUNDS)) for work in (read, plain_text)
        )
        print(f"{kind:<24}{pages / ours:>6.0f} pages a second beside {pages / plain:>6,.0f}{ours / plain:>8.1f}")
    if not (tesseract := installed_tesseract()):
        print("OCR is not installed, so it was not timed.")
        return
    for kind, draw in KINDS.items():
        with tempfile.TemporaryDirectory() as folder:
            turn = OcrTurn(tesseract, Path(folder), Deadline(3_600))
            print(f"{kind:<24}{cpu_seconds(partial(read, scanned(pdf_of(draw, 1)), turn)):>6.1f} seconds a page by OCR")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
