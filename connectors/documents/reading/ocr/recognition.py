"""The words in a picture. Each line is read as English and as Chinese, and the two readings check each other."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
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
MAYBE_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})*(?:\.\d{3})+(?!\d)")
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
    english, chinese = (
        read_lines(pictures + mark_pictures, "eng", tesseract),
        read_lines(pictures, "chi_tra", tesseract),
    )
    labels = iter(english[len(pictures) :])
    is_chinese = sum(_is_chinese(*pair) for pair in zip(english, chinese, strict=False)) > 0.15 * len(pictures)
    readings = zip(found.lines, english, chinese, strict=False)
    alone = _figures_alone([line for line, latin, han in readings if _is_chinese(latin, han, 0)], found, tesseract)
    lines, scores = [], []
    for line, own, latin, han in zip(found.lines, marks, english, chinese, strict=False):
        in_chinese = _is_chinese(latin, han, 0 if is_chinese else 15)
        guesses, others = (han, latin) if in_chinese else (latin, han)
        scores.append(_confidence(guesses))
        guesses = checked(guesses, others, alone.get(line, []), SURE if is_chinese else LEGIBLE)
        words = _beside_smudges(_words(guesses, line, found, in_chinese), line, found.smudges)
        for mark in own:
            label = "".join(guess.text for guess in next(labels) if guess.confidence > SURE)
            host = max((word for word in words if word.left < mark.left), key=lambda word: word.left, default=None)
            if host:
                host.text += raised(label) if label.isalnum() else note_mark("?")
        lines.append(words)
    sheet = Sheet(page, _in_points(lines), [Box(*(it * SIZE / EM for it in rule)) for rule in found.rules], ocr=True)
    return sheet, float(np.average(scores, weights=[line.width for line in found.lines])) if scores else 0


def _figures_alone(lines: Sequence[Box], found: Print, tesseract: Tesseract) -> dict[Box, list[Guess]]:
    """A line of Chinese is nonsense when read as English. So its figures, which are less tall, are cut out and read."""
    places = []
    for line in lines:
        blobs = _blobs(line, found.ink)
        for start, end in stretches(np.array([it.height < 0.85 * line.height for it in blobs])):
            if end - start > 1:
                places.append((line, line._replace(left=blobs[start].left, right=blobs[end - 1].right)))
    readings = read_lines([_line_picture(found.grey, box, []) for _, box in places], "eng", tesseract)
    alone: dict[Box, list[Guess]] = {}
    for (line, _), guesses in zip(places, readings, strict=True):
        alone.setdefault(line, []).extend(it for it in guesses if it.confidence > SURE)
    return alone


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


def _baseline_and_height(blobs: Sequence[Box]) -> tuple[float, float]:
    """The height is that of the tallest letter that stands on the baseline."""
    baseline = median(blob.bottom for blob in blobs)
    return baseline, max(baseline - blob.top for blob in blobs if blob.bottom > baseline - 3)


def _raised_marks(line: Box, ink: Pixels) -> Iterator[Box]:
    """Tesseract would read a footnote's mark as one more digit. Unlike a quotation mark, it is fairly tall."""
    blobs = _blobs(line, ink)
    baseline, tall = _baseline_and_height(blobs or [line])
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


def checked(guesses: Sequence[Guess], others: Sequence[Guess], alone: Sequence[Guess], for_latin: float) -> list[Guess]:
    """A doubtful word is not kept, since a quote would make it look sure."""
    second = " ".join(it.text for it in (*alone, *others))
    confirmed, certain = set(FIGURES.findall(second)), {figure for it in alone for figure in FIGURES.findall(it.text)}
    kept = []
    for guess in guesses:
        guess = guess._replace(text=MAYBE_THOUSANDS.sub(partial(_with_separator, second), guess.text))
        figures = FIGURES.findall(guess.text)
        least: float
        if figures:
            least = 0 if certain.issuperset(figures) else LEGIBLE if confirmed.issuperset(figures) else SURE_ALONE
        elif CHINESE_FIGURE.search(guess.text):
            least = SURE
        elif re.search("[A-Za-z]", guess.text):  # among Chinese, these are often a character misread
            least = for_latin
        else:
            least = LEGIBLE if any(map(str.isalnum, guess.text)) else 0
        kept.append(guess if guess.confidence >= least else guess._replace(text=ILLEGIBLE))
    return kept


def _with_separator(second: str, figure: re.Match[str]) -> str:
    """A comma is easily read as a point, which would make 3,500 into 3.5. Only the second reading can settle it."""
    return next((it for it in (figure[0].replace(".", ","), figure[0]) if it in second), ILLEGIBLE)


def _words(guesses: list[Guess], line: Box, found: Print, in_chinese: bool) -> list[Word]:
    """In pixels. Ink that gave no word is illegible, unless it is a mere speck."""
    baseline, tall = _baseline_and_height(_blobs(line, found.ink) or [line])
    baseline = line.bottom - 0.1 * line.height if in_chinese else baseline
    size = line.height / 0.92 if in_chinese else (baseline - line.top) / 0.7
    if not guesses or all(guess.text == ILLEGIBLE for guess in guesses):
        return [Word(ILLEGIBLE, line.left, line.right, baseline, EM)] if line.width > 0.3 * EM else []
    struck = list(strikes_through(line, found.ink, 1.6 * EM if in_chinese else max(1.25 * tall, 0.6 * EM)))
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


def _beside_smudges(words: list[Word], line: Box, smudges: Sequence[Box]) -> list[Word]:
    """A smudge is a hole in the line, and it may have taken digits from the figure next to it."""
    for smudge in (it for it in smudges if line.top < it.middle[1] < line.bottom):
        for word in words:
            if max(smudge.left - word.right, word.left - smudge.right) < EM:
                near_end = r"^[\d,.]*" if smudge.middle[0] < word.middle[0] else r"[\d,.]*$"
                word.text = re.sub(near_end, ILLEGIBLE, word.text, count=1)
    return words


def _in_points(lines: list[list[Word]]) -> list[Word]:
    """Sizes are only estimates, so all but the plainly larger ones count as the body's."""
    words = [word for line in lines for word in line]
    body = median(word.size for word in words for _ in range(len(word.text))) if words else EM
    for word in words:
        word.size = SIZE if word.size < 1.35 * body else round(SIZE * word.size / body / 4) * 4
        word.left, word.right, word.y = (float(it) * SIZE / EM for it in (word.left, word.right, word.y))
    return words
