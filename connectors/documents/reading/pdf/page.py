"""One page as a reader sees it: its words and rules, and the pictures that may hold more words."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from PIL import Image

from connectors.documents.reading.layout.sheet import Box, Sheet, around
from connectors.documents.reading.pdf.annotations import annotations_of, with_entries
from connectors.documents.reading.pdf.check_boxes import drawn_check_boxes
from connectors.documents.reading.pdf.drawing import UPRIGHT, Drawing, Text, drawing_of
from connectors.documents.reading.pdf.letters import UNKNOWN, Letter, letters_of, main_turn, words_of
from connectors.documents.reading.pdf.rendering import render, switched_off
from connectors.documents.reading.pdf.visibility import unstruck, visible

STAMP_LETTERS = 100  # a scanner or a fax may add this many to its picture of a page
OUTLINES = 30  # with as many small shapes and next to no letters, the text may have been turned into shapes
SMALLEST_PICTURE = 0.02  # of the page
UNSEEN_RULE = 250  # a shade


class Page(NamedTuple):
    sheet: Sheet
    characters: int
    pictures: list[Box]  # that have no words of ours, in the PDF's own space
    is_picture: bool  # all of it
    turn: int  # that sets it upright
    handle: Any
    texts: set[Text]  # that are read already

    def picture(self, area: Box, side: int) -> Image.Image:
        scale = side / math.sqrt(self.handle.get_width() * self.handle.get_height())
        with switched_off(self.texts):
            return render(self.handle, area, scale)[0].convert("L").rotate(-90 * self.turn, expand=True)

    def place(self, area: Box) -> Box:
        return UPRIGHT[self.turn].box(area)


def page_of(page: Any, number: int) -> Page:
    shown_turn = page.get_rotation() // 90
    page.set_rotation(0)
    paper, drawing = Box(*page.get_bbox()), drawing_of(page.raw)
    added = annotations_of(page, drawing)
    with closing(page.get_textpage()) as textpage:
        letters = letters_of(textpage.raw, drawing)
        seen = visible(letters, page, textpage, drawing)
    pictures = list(_bare_pictures(drawing, paper, seen))
    layer = _ocr_layer(letters, seen, pictures)
    pictures = [box for box in pictures if not any(box.holds(*letter.box.middle) for letter in layer)]
    seen = sorted(seen + layer, key=lambda letter: letter.place) if layer else seen
    turn = main_turn(seen)
    squares = [it for it in drawing.squares if not any(box.meets(it) for box, _ in added.entries)]
    ticks = drawn_check_boxes(page, squares, seen)
    kept = [it for it in seen if not any(box.holds(*it.box.middle) for box, _ in ticks)] if ticks else seen
    strokes = [it for it in drawing.strokes if not any(box.grown(1).holds(*it.box.middle) for box, _ in ticks)]
    rules = [UPRIGHT[turn].box(it.box) for it in strokes if not it.is_slanted and it.shade < UNSEEN_RULE]
    words, asides = words_of(unstruck(kept, strokes, added.struck, turn), turn, rules)
    sheet = Sheet(number, with_entries(words, added.entries + ticks, turn), rules, asides, ocr=bool(layer))
    is_scan = sum(box.width * box.height for box in pictures) > paper.width * paper.height / 2
    is_outlined = drawing.curves >= OUTLINES
    is_garbled = sum(letter.text == UNKNOWN for letter in seen) > max(5, len(seen) / 5)
    if is_garbled:
        return Page(Sheet(number), len(letters), [paper], True, shown_turn, page, set())
    is_picture = len(seen) <= STAMP_LETTERS and (is_scan or is_outlined) and not layer
    turn = turn if seen and not is_picture else shown_turn
    texts = {letter.style for letter in seen}
    return Page(sheet, len(letters), [paper] if is_picture else pictures, is_picture, turn, page, texts)


def _bare_pictures(drawing: Drawing, paper: Box, seen: Sequence[Letter]) -> Iterator[Box]:
    """Those that aren't a mere background to the text. A scan may be stored as strips."""
    joined: list[Box] = []
    for box in drawing.pictures:
        if joined and joined[-1].grown(1).meets(box) and abs(joined[-1].width - box.width) < 2:
            joined[-1] = around([joined[-1], box])
        else:
            joined.append(box)
    large: list[Box] = []
    for box in sorted((it for it in joined if it.meets(paper)), key=lambda it: -it.width * it.height):
        box = Box(
            max(box.left, paper.left),
            max(box.top, paper.top),
            min(box.right, paper.right),
            min(box.bottom, paper.bottom),
        )
        if box.width * box.height > SMALLEST_PICTURE * paper.width * paper.height and not any(
            it.holds(*box.middle) for it in large
        ):
            large.append(box)
    return (box for box in large if sum(box.holds(*letter.box.middle) for letter in seen) <= STAMP_LETTERS)


def _ocr_layer(letters: Sequence[Letter], seen: Sequence[Letter], pictures: Sequence[Box]) -> list[Letter]:
    """The unseen text that a scanner's own OCR lays over its picture, or under it."""
    shown = {letter.place for letter in seen} if pictures else set()
    layer = []
    for box in pictures:
        within = [letter for letter in letters if box.holds(*letter.box.middle)]
        unseen = [letter for letter in within if letter.place not in shown]
        if len(unseen) > len(within) / 2:
            layer += unseen
    return layer
