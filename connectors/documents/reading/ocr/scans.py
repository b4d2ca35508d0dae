"""The pictures of one document: those that OCR has read, and those that wait for it."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple

from PIL import Image

from connectors.documents.problems import Problem
from connectors.documents.reading.layout.sheet import ILLEGIBLE, Box, Sheet, Word
from connectors.documents.reading.ocr.print import shows_print
from connectors.documents.source import OcrTurn

PAGES_NAMED = 10
SCANS_CHECKED = 3  # after so many scanned pages, the next picture of a page is taken for another
CHARS_TO_A_HOLE = 200
CHECKED_SIDE, READ_SIDE = 1_200, 2_900  # pixels, if the page were square; 300 dots an inch on A4 is the larger

Draw = Callable[[int], Image.Image]


class Scans:
    def __init__(self, turn: OcrTurn | None) -> None:
        self._turn = turn
        self._has_begun = False
        self._waiting: dict[int | None, bool] = {}  # by page: whether it is the whole of it

    @property
    def are_waiting(self) -> bool:
        return bool(self._waiting)

    def read(self, page: int | None, place: int, draw: Draw, *, is_whole: bool, is_bare: bool) -> Sheet | None:
        """The words of a picture, if it has any and OCR has reached it. A bare page is taken for a scan unseen."""
        sheet = self._kept(page, place)
        if sheet is None:
            # Each turn reads at least one picture, so that even short turns come to an end.
            turn = self._turn if self._turn and (self._turn.deadline.remaining or not self._has_begun) else None
            is_scan = is_bare or (is_whole and sum(self._waiting.values()) >= SCANS_CHECKED)
            if turn is None:
                if is_scan or shows_print(draw(CHECKED_SIDE), is_whole and page is not None):
                    self._waiting[page] = is_whole
                return None
            self._keep(page, place, sheet := self._recognised(page, draw(READ_SIDE), is_whole, is_bare, turn))
        return sheet if sheet.words else None

    def _recognised(
        self, page: int | None, picture: Image.Image, is_whole: bool, is_bare: bool, turn: OcrTurn
    ) -> Sheet:
        has_print = shows_print(picture, is_whole and page is not None)
        if not (has_print or is_bare):
            return Sheet(page, ocr=True)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each thread's buffer counts towards a reader's memory
        from connectors.documents.reading.ocr.recognition import recognise

        self._has_begun = True
        sheet = recognise(picture, page, turn.tesseract)
        if has_print and not sheet.words and is_whole:
            sheet.words.append(Word(ILLEGIBLE, 0, 1, 0, 10))
        return sheet

    def unread(self, sheets: Sequence[Sheet]) -> tuple[Problem, ...]:
        shown = [it for sheet in sheets for it in (sheet, *(picture for _, picture in sheet.pictures))]
        illegible = [sheet.page for sheet in shown if _has_holes(sheet)]
        whole = [page for page, is_whole in self._waiting.items() if is_whole]
        holes = {
            "illegible": list(dict.fromkeys(illegible)),
            "text_in_picture": [page for page in self._waiting if page not in whole],
            "scanned": [None] if len(whole) == len(sheets) else whole,
        }
        return tuple(_on_pages(key, pages) for key, pages in holes.items() if pages)

    def _kept(self, page: int | None, place: int) -> Sheet | None:
        if self._turn is None:
            return None
        try:
            words, rules = json.loads((self._turn.folder / f"{page}-{place}.json").read_bytes())
            return Sheet(page, [Word(*word) for word in words], [Box(*rule) for rule in rules], ocr=True)
        except (OSError, ValueError, TypeError):  # not there, or cut short
            return None

    def _keep(self, page: int | None, place: int, sheet: Sheet) -> None:
        assert self._turn
        self._turn.folder.mkdir(parents=True, exist_ok=True)
        (self._turn.folder / f"{page}-{place}.json").write_text(
            json.dumps([list(map(astuple, sheet.words)), sheet.rules])
        )


def _has_holes(sheet: Sheet) -> bool:
    """Most scans have an illegible speck or signature. That is marked where it stands, and is no gap of its own."""
    holes = sum(word.text.count(ILLEGIBLE) for word in sheet.words)
    return holes > (sum(len(word.text) for word in sheet.words) / CHARS_TO_A_HOLE if sheet.ocr else 0)


def _on_pages(key: str, pages: Iterable[int | None]) -> Problem:
    numbers = tuple(str(page) for page in pages if page)
    return Problem(f"{key}_page", numbers[:PAGES_NAMED], len(numbers)) if numbers else Problem(key)
