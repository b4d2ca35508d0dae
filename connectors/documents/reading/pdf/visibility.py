"""Leaves out the letters that a reader can't see, and those that are struck out."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from PIL import Image, ImageChops

from connectors.documents.reading.layout.sheet import Box, around
from connectors.documents.reading.pdf.drawing import UPRIGHT, Drawing, Fill, Stroke, Text
from connectors.documents.reading.pdf.letters import Letter
from connectors.documents.reading.pdf.rendering import render, switched_off

SMALLEST = 1.5  # points
FAINT = 12  # the least change of shade that shows, out of 255
PALE = 200
BAND = 40  # points


def visible(letters: Sequence[Letter], page: Any, textpage: Any, drawing: Drawing) -> list[Letter]:
    """Where there is doubt, the page is drawn with the text and without it, and the two are compared."""
    paper = Box(*page.get_bbox())
    letters = [it for it in letters if it.style.is_inked and it.style.size >= SMALLEST and paper.holds(*it.box.middle)]
    fills = _Fills(drawing.fills, paper)
    doubts = {text: depth for text in {it.style for it in letters} if (depth := _doubt(text, fills)) is not None}
    hidden, layers = set[int](), defaultdict[int, list[Letter]](list)
    for letter in (it for it in letters if it.style in doubts):
        if letter.style.is_embedded or letter.text.isascii():
            layers[doubts[letter.style]].append(letter)
        elif _seems_hidden(letter, fills):  # this machine may have no font to draw it with
            hidden.add(letter.place)
    for layer in layers.values():
        hidden.update(_unseen(layer, page, textpage, paper))
    return _without(letters, hidden)


class _Fills:
    def __init__(self, fills: Sequence[Fill], paper: Box) -> None:
        self._bands = defaultdict[int, list[Fill]](list)
        self._paper = paper
        for fill in fills:
            for band in self._bands_of(fill.box):
                self._bands[band].append(fill)

    def meeting(self, box: Box) -> list[Fill]:
        """In the order that they are painted."""
        found = {fill for band in self._bands_of(box) for fill in self._bands.get(band, ()) if fill.box.meets(box)}
        return sorted(found, key=lambda fill: fill.order)

    def _bands_of(self, box: Box) -> range:
        return range(int(max(box.top, self._paper.top) // BAND), int(min(box.bottom, self._paper.bottom) // BAND) + 1)


def _doubt(text: Text, fills: _Fills) -> int | None:
    """How many things lie over the text, or None if it is plainly seen. Text typed over a patch has one fewer."""
    meeting = fills.meeting(text.box.grown(-0.1))
    covers = sum(fill.order > text.order for fill in meeting)
    blends = any(fill.shade is not None and abs(fill.shade - text.shade) < 4 * FAINT for fill in meeting)
    return min(covers, 3) if covers or blends or text.shade > PALE or text.may_be_masked else None


def _seems_hidden(letter: Letter, fills: _Fills) -> bool:
    meeting = [fill for fill in fills.meeting(letter.box) if fill.box.holds(*letter.box.middle)]
    ground = [255, *(fill.shade for fill in meeting if fill.order < letter.style.order)][-1]
    is_covered = any(fill.is_solid and fill.order > letter.style.order for fill in meeting)
    return is_covered or (ground is not None and abs(ground - letter.style.shade) < FAINT)


def _unseen(letters: list[Letter], page: Any, textpage: Any, paper: Box) -> Iterator[int]:
    area = around(it.box for it in letters).grown(2)
    shown, scale = render(page, area, 2)
    with switched_off({it.style for it in letters}):
        change: Image.Image = ImageChops.difference(shown, render(page, area, 2)[0]).convert("L")
    for letter in letters:
        left, bottom, right, top = textpage.get_charbox(letter.place)
        margin = 0.25 * (right - left)  # clear of its neighbours
        x, y = (left + margin - area.left) * scale, (area.bottom - top) * scale
        ends = (right - margin - area.left) * scale, (area.bottom - bottom) * scale
        patch = change.crop((math.floor(x), math.floor(y), math.floor(ends[0]) + 1, math.floor(ends[1]) + 1))
        if not any(patch.histogram()[FAINT:]):
            yield letter.place


def unstruck(letters: Sequence[Letter], strokes: Sequence[Stroke], struck: Sequence[Box], turn: int) -> list[Letter]:
    """A strike passes through the body of a letter. An underline or a table's rule passes below or above it."""
    upright = UPRIGHT[turn]
    boxes = (upright.box(stroke.box) for stroke in strokes if stroke.shade < PALE - 20)
    lines = sorted((box for box in boxes if box.width > box.height), key=lambda box: box.middle[1])
    if not lines and not struck:
        return list(letters)
    levels = [line.middle[1] for line in lines]

    def is_struck(letter: Letter) -> bool:
        if struck and any(box.holds(*letter.box.middle) for box in struck):
            return True
        size, y = letter.style.size, upright.point(letter.x, letter.y)[1]
        near = lines[bisect_left(levels, y - 0.56 * size) : bisect_right(levels, y - 0.12 * size)]
        if not near or abs((letter.style.angle - turn + 2) % 4 - 2) > 0.08:
            return False
        x = upright.point(*letter.box.middle)[0]
        return any(line.left <= x <= line.right and line.height < 1.3 * size for line in near)

    return _without(letters, {letter.place for letter in letters if is_struck(letter)}, closing_up=True)


def _without(letters: Sequence[Letter], places: set[int], closing_up: bool = False) -> list[Letter]:
    """The letter before a struck stretch is widened over it, so that the hole isn't taken for a gap between cells."""
    kept: list[Letter] = []
    is_spaced = False
    last = None
    for letter in letters if places else ():
        if letter.place not in places:
            kept.append(letter._replace(is_spaced=True) if is_spaced else letter)
            is_spaced, last = False, kept[-1]
            continue
        is_spaced = is_spaced or letter.is_spaced
        if (
            closing_up
            and last
            and last.box.grown(0.5 * letter.style.size).meets(letter.box)
            and abs(last.y - letter.y) < 1
        ):
            kept[-1] = last = last._replace(box=around([last.box, letter.box]))
    return kept if places else list(letters)
