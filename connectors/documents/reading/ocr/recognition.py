"""The words in a picture. Each line is read as English and as Chinese, and the two readings check each other."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import cv2
import numpy as np
from PIL import Image

from connectors.documents.reading.blocks import note_mark, raised
from connectors.documents.reading.layout.sheet import ILLEGIBLE, Box, Sheet, Word
from connectors.documents.reading.ocr.cleaning import EM, Pixels, Print, crop, print_of, stretches, strikes_through
from connectors.documents.reading.ocr.tesseract import Guess, read_lines
from connectors.documents.source import Tesseract
from connectors.text import HAN

SIZE = 10  # points, which is what the body's type is taken to be
PAD = 4  # pixels
LEGIBLE, SURE, SURE_ALONE = 45, 70, 90  # Tesseract's confidence: of a word, of a figure, and of one read only once
UPRIGHT = 65  # below this mean confidence the picture may be on its side
FIGURES = re.compile(r"\d+(?:[.,]\d+)*")
CHINESE_FIGURE = re.compile("[一二三四五六七八九十百千萬億兩零壹貳參肆伍陸柒捌玖拾佰仟]")
CHARACTER = re.compile(f"[{HAN}]")
WIDE = str.maketrans(",;:?!", "，；：？！")

cv2.setNumThreads(0)


def recognise(picture: Image.Image, page: int | None, tesseract: Tesseract) -> Sheet:
    grey = np.asarray(picture.convert("L"))
    best, most = Sheet(page, ocr=True), -1.0
    for turn in (0, 1, 3, 2):
        sheet, confidence = _read(print_of(np.ascontiguousarray(np.rot90(grey, turn))), page, tesseract)
        if confidence > most:
            best, most = sheet, confidence
        if confidence > UPRIGHT:
            break
    return best if most > LEGIBLE else Sheet(page, ocr=True)


def _read(found: Print, page: int | None, tesseract: Tesseract) -> tuple[Sheet, float]:
    """With the mean confidence."""
    marks = [list(_raised_marks(line, found.ink)) for line in found.lines]
    pictures = [_line_picture(found.grey, line, own) for line, own in zip(found.lines, marks, strict=True)]
    mark_pictures = [cv2.resize(crop(found.grey, mark.grown(1)), None, fx=1.5, fy=1.5) for own in marks for mark in own]
    english, chinese = (read_lines(pictures + mark_pictures, language, tesseract) for language in ("eng", "chi_tra"))
    labels = iter(english[len(pictures) :])
    is_chinese = sum(_is_chinese(*pair) for pair in zip(english, chinese, strict=True)) > 0.15 * len(pictures)
    lines, scores = [], []
    for line, own, latin, han in zip(found.lines, marks, english, chinese, strict=False):
        in_chinese = _is_chinese(latin, han, 0 if is_chinese else 15)
        guesses, others = (han, latin) if in_chinese else (latin, han)
        scores.append(_confidence(guesses))
        words = _words(_checked(guesses, others, SURE if is_chinese else LEGIBLE), line, found, in_chinese)
        for mark in own:
            label = "".join(guess.text for guess in next(labels) if guess.confidence > SURE)
            host = max((word for word in words if word.left < mark.left), key=lambda word: word.left, default=None)
            if host:
                host.text += raised(label) if label.isalnum() else note_mark("?")
        lines.append(words)
    sheet = Sheet(page, _in_points(lines), [Box(*(it * SIZE / EM for it in rule)) for rule in found.rules], ocr=True)
    return sheet, float(np.average(scores, weights=[line.width for line in found.lines])) if scores else 0


def _confidence(guesses: Sequence[Guess]) -> float:
    return sum(it.confidence * len(it.text) for it in guesses) / max(1, sum(len(it.text) for it in guesses))


def _is_chinese(latin: Sequence[Guess], han: Sequence[Guess], lead: float = 15) -> bool:
    return any(CHARACTER.search(guess.text) for guess in han) and _confidence(han) > _confidence(latin) + lead


def _blobs(line: Box, ink: Pixels) -> list[Box]:
    """Roughly its letters."""
    pixels, blobs = crop(ink, line), []
    for left, right in stretches(pixels.any(axis=0)):
        rows = np.flatnonzero(pixels[:, left:right].any(axis=1))
        blobs.append(Box(line.left + left, line.top + int(rows[0]), line.left + right, line.top + int(rows[-1]) + 1))
    return blobs


def _raised_marks(line: Box, ink: Pixels) -> Iterator[Box]:
    """Tesseract would read a footnote's mark as one more digit. Unlike a quotation mark, it is fairly tall."""
    blobs = _blobs(line, ink)
    baseline = median(blob.bottom for blob in blobs) if blobs else 0
    tall = max((baseline - blob.top for blob in blobs if blob.bottom > baseline - 3), default=0)
    marks: list[Box] = []
    for before, blob in pairwise(blobs):
        if blob.bottom < baseline - 0.28 * tall and blob.height > 0.52 * tall and blob.width < 1.6 * blob.height:
            if marks and marks[-1].right == before.right:
                marks[-1] = marks[-1]._replace(right=blob.right)
            else:
                marks.append(blob)
    return iter(marks)


def _line_picture(grey: Pixels, line: Box, marks: Sequence[Box]) -> Pixels:
    picture = np.pad(crop(grey, line.grown(2)), PAD - 2, constant_values=255)
    for mark in marks:
        picture[:, int(mark.left - line.left) + PAD - 1 : int(mark.right - line.left) + PAD + 1] = 255
    return picture


def _checked(guesses: Sequence[Guess], others: Sequence[Guess], for_latin: float) -> list[Guess]:
    """A doubtful word is not kept, since a quote would make it look sure."""
    confirmed = set(FIGURES.findall(" ".join(it.text for it in others)))
    checked = []
    for guess in guesses:
        figures = FIGURES.findall(guess.text)
        least: float
        if figures:
            least = LEGIBLE if confirmed.issuperset(figures) else SURE_ALONE
        elif CHINESE_FIGURE.search(guess.text):
            least = SURE
        elif re.search("[A-Za-z]", guess.text):  # among Chinese, these are often a character misread
            least = for_latin
        else:
            least = LEGIBLE if any(map(str.isalnum, guess.text)) else 0
        checked.append(guess if guess.confidence >= least else guess._replace(text=ILLEGIBLE))
    return checked


def _words(guesses: list[Guess], line: Box, found: Print, in_chinese: bool) -> list[Word]:
    """In pixels. Ink that gave no word is illegible, unless it is a mere speck."""
    baseline = (
        line.bottom - 0.1 * line.height if in_chinese else median(it.bottom for it in _blobs(line, found.ink) or [line])
    )
    size = line.height / 0.92 if in_chinese else (baseline - line.top) / 0.7
    if not guesses or all(guess.text == ILLEGIBLE for guess in guesses):
        return [Word(ILLEGIBLE, line.left, line.right, baseline, EM)] if line.width > 0.3 * EM else []
    struck = list(strikes_through(line, found.ink, 1.6 if in_chinese else 0.9))
    words: list[Word] = []
    for guess in guesses:
        left, right = (min(max(line.left + x - PAD, line.left), line.right) for x in (guess.left, guess.right))
        text = ILLEGIBLE if any(it.left < (left + right) / 2 < it.right for it in struck) else guess.text
        if words and text == ILLEGIBLE and words[-1].text.endswith(ILLEGIBLE):
            words[-1].right = right
        elif words and in_chinese:  # Tesseract's Chinese words have no true places, nor spaces between them
            is_latin = (words[-1].text[-1] + text[0]).isascii() and (words[-1].text[-1] + text[0]).isalpha()
            words[-1].text += " " * is_latin + text
        else:
            if words:
                left = max(left, words[-1].left + 0.3 * size + 1)
                words[-1].right = left - 0.3 * size
            words.append(Word(text, left, max(left, right), baseline, size))
    words[0].left, words[-1].right = line.left, max(line.right, words[-1].left)
    if in_chinese:
        words[0].text = re.sub(r"(?<!\d)[,;:?!]|[,;:?!](?!\d)", lambda mark: mark[0].translate(WIDE), words[0].text)
    return words


def _in_points(lines: list[list[Word]]) -> list[Word]:
    """Sizes are only estimates, so all but the plainly larger ones count as the body's."""
    words = [word for line in lines for word in line]
    body = median(word.size for word in words for _ in range(len(word.text))) if words else EM
    for word in words:
        word.size = SIZE if word.size < 1.35 * body else round(SIZE * word.size / body / 4) * 4
        word.left, word.right, word.y = (float(it) * SIZE / EM for it in (word.left, word.right, word.y))
    return words
