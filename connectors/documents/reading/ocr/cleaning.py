"""Makes a scan or a photograph into level black print on white, and finds its ruled lines and its lines of text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np

from connectors.documents.reading.layout.sheet import Box, around

Pixels = Any  # a numpy array of shades
EM = 42  # pixels to a font size, as Tesseract likes it: 10 points at 300 dots an inch
MAX_PIXELS = 20_000_000
MAX_LINES = 3_000


class Print(NamedTuple):
    grey: Pixels  # without its ruled lines
    ink: Pixels
    lines: list[Box]  # each has no wide gap in it
    rules: list[Box]
    smudges: list[Box]  # where print may have been, too faint to count as ink


def print_of(grey: Pixels) -> Print:
    grey = _levelled(_on_white(grey))
    scale = min(EM / _font_size(_ink(grey)), 4, (MAX_PIXELS / grey.size) ** 0.5)
    if not 0.85 < scale < 1.2:
        size = max(1, round(grey.shape[1] * scale)), max(1, round(grey.shape[0] * scale))
        grey = cv2.resize(grey, size, interpolation=cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA)
    ink = _ink(grey)
    faint = ((grey < 215) * 255).astype(np.uint8)
    level, upright = _thin(_opened(faint, 2 * EM, 1), 1, EM // 4), _opened(faint, 1, int(1.25 * EM))
    upright = _touching(_thin(upright, EM // 4, 1), level)
    letters = ink & ~_grown(level | upright, 1, 5)
    strikes = [box for box in _boxes(level) if _is_strike(box, letters)]
    rules = [
        box for box in _boxes(level) if box not in strikes and box.width > 2.5 * EM and not _is_of_letters(box, ink)
    ]
    drawn = upright.copy()
    for box in rules:
        crop(drawn, box)[:] |= crop(level, box)
    drawn = _grown(drawn, 5, 5) > 0
    grey[drawn], ink[drawn] = 255, 0
    return Print(grey, ink, _lines(ink), rules + _boxes(upright), _smudges(grey, ink))


def strikes_through(line: Box, ink: Pixels, shortest: float) -> Iterator[Box]:
    """Lines that have letters both above and below them. `shortest` is in pixels."""
    pixels = np.pad(crop(ink, line), EM)
    level = _opened(_grown(pixels, 1, 2), int(shortest), 1)
    for box in _boxes(level):
        if (
            box.height < 0.2 * EM
            and 0.25 < (box.middle[1] - EM) / line.height < 0.75
            and _is_strike(box, pixels & ~level)
        ):
            yield Box(line.left + box.left - EM, line.top, line.left + box.right - EM, line.bottom)


def crop(pixels: Pixels, box: Box) -> Pixels:
    return pixels[max(0, int(box.top)) : max(0, int(box.bottom)), max(0, int(box.left)) : max(0, int(box.right))]


def stretches(flags: Pixels) -> list[tuple[int, int]]:
    """The start and end of each run of true values."""
    edges = np.flatnonzero(np.diff(np.concatenate(([0], flags.astype(np.int8), [0]))))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def _grown(mask: Pixels, width: int, height: int) -> Pixels:
    return cv2.dilate(mask, np.ones((height, width), np.uint8))


def _opened(mask: Pixels, width: int, height: int) -> Pixels:
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((height | 1, width | 1), np.uint8))


def _closed(mask: Pixels, width: int, height: int) -> Pixels:
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((height | 1, width | 1), np.uint8))


def _thin(mask: Pixels, width: int, height: int) -> Pixels:
    return mask & ~_opened(mask, width, height)


def _boxes(mask: Pixels) -> list[Box]:
    return [Box(x, y, x + w, y + h) for x, y, w, h, _ in cv2.connectedComponentsWithStats(mask)[2][1:].tolist()]


def _ink(grey: Pixels) -> Pixels:
    level = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)[0]
    return ((grey <= min(level, 200)) * 255).astype(np.uint8)


def _on_white(grey: Pixels) -> Pixels:
    """Evens out shadows and tints, and turns white on black, as in a table's header, the other way."""
    reach = max(15, max(grey.shape) // 80) | 1
    paper = np.percentile(grey[::8, ::8], 90)
    if paper < 110:
        return _on_white(255 - grey) if np.percentile(grey[::8, ::8], 10) < 100 else grey
    dark = _opened(_closed(((grey < 0.45 * paper) * 255).astype(np.uint8), 3, 3), reach, 3)
    grey = grey.copy()
    for outline in cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if cv2.contourArea(outline) > 4 * reach**2:
            band = cv2.drawContours(np.zeros_like(grey), [outline], 0, 255, -1)
            if cv2.mean(dark, band)[0] > 150:  # else it is a thick frame
                grey[band > 0] = 255 - grey[band > 0]
    return cv2.divide(grey, _closed(cv2.blur(grey, (3, 3)), reach, reach), scale=255)


def _levelled(grey: Pixels) -> Pixels:
    """Turned to the angle at which the ink falls most sharply into rows."""
    ys, xs = np.nonzero(_ink(grey)[::2, ::2])
    if not len(ys):
        return grey
    ys, xs = ys[:: len(ys) // 60_000 + 1], xs[:: len(ys) // 60_000 + 1]

    def sharpness(degrees: float) -> float:
        rows = np.rint(ys - xs * np.tan(np.radians(degrees))).astype(int)
        return float((np.bincount(rows - rows.min()).astype(float) ** 2).sum())

    rough = max(np.arange(-8, 8.1, 0.5), key=sharpness)
    angle = float(max(rough + np.arange(-0.5, 0.51, 0.05), key=sharpness))
    if sharpness(angle) < 1.01 * sharpness(0):
        return grey
    grey = np.pad(grey, int(max(grey.shape) * abs(np.sin(np.radians(angle))) / 2), constant_values=255)
    height, width = grey.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1)
    return cv2.warpAffine(grey, turn, (width, height), flags=cv2.INTER_CUBIC, borderValue=255)


def _font_size(ink: Pixels) -> float:
    """In pixels, from the height of the taller letters. A Chinese character fills more of it than a capital does."""
    heights = [box.height for box in _boxes(ink) if box.height > 4 and box.width < 4 * box.height]
    if not heights:
        return EM
    tall = float(np.percentile(heights, 80))
    words = [
        box
        for box in _boxes(_closed(ink, int(tall), 1))
        if 0.7 * tall < box.height < 3 * tall and box.width < 80 * tall
    ]
    return (
        float(np.median(np.repeat([it.height for it in words], [int(it.width // tall) + 1 for it in words]))) / 0.9
        if words
        else tall
    )


def _touching(upright: Pixels, level: Pixels) -> Pixels:
    """The upright lines that meet a level one or are long. The rest are the stems of large letters."""
    kept, near = np.zeros_like(upright), _grown(level, 9, 9)
    for box in _boxes(upright):
        if box.height > 4 * EM or (
            crop(near, box._replace(bottom=box.top + 5)).any() and crop(near, box._replace(top=box.bottom - 5)).any()
        ):
            crop(kept, box)[:] = crop(upright, box)
    return kept


def _share_inked(ink: Pixels, box: Box, start: float, end: float) -> float:
    """Of the box's width, between two distances below its middle, in font sizes."""
    y = box.middle[1]
    band = crop(ink, box._replace(top=y + start * EM, bottom=y + end * EM))
    return float(band.any(axis=0).mean()) if band.size else 0


def _is_strike(box: Box, ink: Pixels) -> bool:
    return min(_share_inked(ink, box, -0.2, 0), _share_inked(ink, box, 0, 0.2)) > 0.4


def _is_of_letters(box: Box, ink: Pixels) -> bool:
    """The feet of letters, or the strokes of Chinese ones, can blur into a short line."""
    return box.width < 6 * EM and max(_share_inked(ink, box, -0.16, -0.1), _share_inked(ink, box, 0.1, 0.16)) > 0.3


def _smudges(grey: Pixels, ink: Pixels) -> list[Box]:
    """Grey patches as tall as a line. One with letters in it is a highlight."""
    patches = _boxes(_opened(((grey < 230) * 255).astype(np.uint8), EM // 3, EM // 3))
    return [it for it in patches if it.height < 1.5 * EM and (crop(ink, it) > 0).mean() < 0.1]


def _lines(ink: Pixels) -> list[Box]:
    pieces = [part for box in _boxes(_closed(ink, int(0.62 * EM), 1)) for part in _unmerged(box, ink)]
    lines = sorted((it for it in pieces if 0.4 * EM < it.height < 6 * EM), key=lambda it: -it.width)[:MAX_LINES]
    kept: list[Box] = []
    # Dots, commas and the loose parts of Chinese characters join the line that they are in.
    for piece in lines + [it for it in pieces if it.height <= 0.4 * EM and it.width + it.height > 7][: 3 * MAX_LINES]:
        x, y = piece.middle
        reach = 0.5 * EM + piece.width / 2 if piece.height <= 0.4 * EM else 0
        for n, line in enumerate(kept):
            if line.top - 0.15 * EM < y < line.bottom + 0.15 * EM and line.left - reach <= x <= line.right + reach:
                kept[n] = around([line, piece])
                break
        else:
            kept += [piece] * (piece.height > 0.4 * EM and piece.width > 2)
    return sorted(kept, key=lambda it: (it.top, it.left))


def _unmerged(box: Box, ink: Pixels) -> Iterator[Box]:
    """Lines that touch are parted where there is least ink."""
    rows = crop(ink, box).sum(axis=1, dtype=np.int64)
    edge = int(0.6 * EM)
    if 1.7 * EM < box.height < 40 * EM and rows[(at := edge + int(rows[edge:-edge].argmin()))] < 0.06 * rows.max():
        for half in (box._replace(bottom=box.top + at), box._replace(top=box.top + at)):
            yield from _unmerged(half, ink)
    else:
        yield box
