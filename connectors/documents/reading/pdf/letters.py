"""A page's letters, and the words that they make."""

import ctypes
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2.raw as raw

from connectors.documents.reading.blocks import raised
from connectors.documents.reading.layout.sheet import ILLEGIBLE, IS_CHINESE, SPACE, Box, Word
from connectors.documents.reading.pdf.drawing import UPRIGHT, Drawing, Text, address
from connectors.documents.reading.symbols import as_drawn

UNKNOWN = "\ufffd"
HYPHENS = (0x02, 0xFFFE)  # how PDFium marks a word broken over two lines
# Fonts often map to look-alikes: `ﬁ` for `fi`, and a radical for the Chinese character of the same shape.
LOOK_ALIKES = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5\uf900-\ufaff\ufe10-\ufe19\ufe35-\ufe44]")
RADICALS = str.maketrans("⺠⻑⻄⻝⻤⺟⻣⻘\x7f□", "民長西食鬼母骨青•☐")
OLD_LIGATURES = {0x1B: "ff", 0x1C: "fi", 0x1D: "fl", 0x1E: "ffi", 0x1F: "ffl"}  # where TeX's fonts have them
SLANTED = re.compile("ital|obli|cmti|cmmi")
ENGLISH = re.compile(r"the|and|ing|tion")


class Letter(NamedTuple):
    text: str
    place: int  # among the characters of the page
    box: Box  # in the PDF's own space
    x: float  # where it stands on its baseline
    y: float
    style: Text
    is_spaced: bool  # a space comes before it


def letters_of(textpage: Any, drawing: Drawing) -> list[Letter]:
    letters, unmapped = list[Letter](), []
    rect, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    is_spaced = is_guess = False
    for n in range(raw.FPDFText_CountChars(textpage)):
        code = raw.FPDFText_GetUnicode(textpage, n)
        text = "-" if code in HYPHENS else chr(min(code, 0x10FFFF))
        if code in OLD_LIGATURES and raw.FPDFText_HasUnicodeMapError(textpage, n):
            text = OLD_LIGATURES[code]
        elif text.isspace():
            is_guess = raw.FPDFText_IsGenerated(textpage, n) and (is_guess or not is_spaced)
            is_spaced = True
            continue
        if (style := drawing.texts.get(address(raw.FPDFText_GetTextObject(textpage, n)))) is None:
            continue
        raw.FPDFText_GetLooseCharBox(textpage, n, rect)
        raw.FPDFText_GetCharOrigin(textpage, n, x, y)
        if raw.FPDFText_HasUnicodeMapError(textpage, n):
            unmapped.append(len(letters))
        box = Box(rect.left, rect.bottom, rect.right, rect.top)
        if "0" <= text <= "9" and letters and _is_raised_shape(textpage, n, style, y.value):
            text = raised(text)
        if is_spaced and is_guess and letters:
            is_spaced = _is_space(letters[-1], box)
        letters.append(Letter(text, n, box, x.value, y.value, style, is_spaced))
        is_spaced = False
    # Without a map to Unicode, PDFium gives the font's own codes. In old fonts those are ASCII.
    if len(ENGLISH.findall("".join(letters[n].text for n in unmapped))) <= len(unmapped) / 200:
        for n in unmapped:
            if not _symbol_font(letters[n].style.font):
                letters[n] = letters[n]._replace(text=UNKNOWN)
    return letters


def _is_raised_shape(textpage: Any, n: int, style: Text, baseline: float) -> bool:
    """A font may have small raised digits of its own, which stand on the baseline and map to plain ones."""
    raw.FPDFText_GetCharBox(textpage, n, other := ctypes.c_double(), other, bottom := ctypes.c_double(), other)
    return style.angle == 0 and style.is_embedded and 0.2 < (bottom.value - baseline) / (style.size or 1) < 0.6


def _is_space(before: Letter, box: Box) -> bool:
    """PDFium guesses at spaces. It sees them in kerned figures, and between the characters of justified Chinese."""
    gap = max(
        box.left - before.box.right,
        before.box.left - box.right,
        box.top - before.box.bottom,
        before.box.top - box.bottom,
    )
    overhangs = before.text == "f" or (before.text.isalpha() and bool(SLANTED.search(before.style.font)))
    return not IS_CHINESE(before.text) and (overhangs or gap > SPACE * before.style.size)


def main_turn(letters: Sequence[Letter]) -> int:
    """The way that most of the text runs. Chinese that is set from top to bottom reads as if turned to the right."""
    turns = Counter(round(letter.style.angle) % 4 for letter in letters[::3])
    turn = turns.most_common(1)[0][0] if turns else 0
    return 3 if turn == 0 and _is_vertical(letters) else turn


def _is_vertical(letters: Sequence[Letter]) -> bool:
    pairs = [(a, b) for a, b in pairwise(letters[:600]) if IS_CHINESE(a.text)]
    down = sum(abs(a.x - b.x) < 0.3 * a.style.size and 0.8 < (a.y - b.y) / a.style.size < 1.3 for a, b in pairs)
    return down > max(10, 0.7 * len(pairs))


def words_of(letters: Sequence[Letter], turn: int, rules: Sequence[Box]) -> tuple[list[Word], list[Word]]:
    """The words that run the main way, and the lines that don't."""
    upright = UPRIGHT[turn]
    is_vertical = turn == 3 and _is_vertical(letters)
    words: list[Word] = []
    others: list[Letter] = []
    word, style = None, None
    borders = [rule for rule in rules if rule.height > rule.width]
    for letter in letters:
        size = letter.style.size
        if letter.style is not style:
            is_same_font = style is not None and style.font == letter.style.font and abs(style.size - size) < 0.1
            style, word = letter.style, word if is_same_font else None
            is_aside = not is_vertical and abs((style.angle - turn + 2) % 4 - 2) > 0.08
            symbols = _symbol_font(style.font)
        if is_aside:
            others.append(letter)
            continue
        if turn:
            box = upright.box(letter.box)
            left, right = box.left, box.right
            y = box.middle[1] + 0.3 * size if is_vertical else upright.point(letter.x, letter.y)[1]
        else:
            left, right, y = letter.box.left, letter.box.right, -letter.y
        text = _symbol(letter.text, symbols) if symbols else letter.text
        if (
            word
            and not letter.is_spaced
            and abs(y - word.y) < 0.1 * size
            and word.left - 0.1 * size <= left < word.right + 0.45 * size
            and (left - word.right < 0.5 or not any(_parts(it, word, left) for it in borders))
        ):
            word.text += text
            word.right = max(word.right, right)
        else:
            if word and letter.is_spaced and 0 <= left - word.right + 0.2 * size < 0.45 * size:
                word.right = left - 0.25 * size  # slanted letters can reach across a space
            words.append(word := Word(text, left, right, y, size, letter.style.bold))
    return _spelled(words), _spelled(list(_asides(others, turn)))


def _parts(border: Box, word: Word, left: float) -> bool:
    """The text of two full cells may be closer than two words are."""
    return word.right < border.middle[0] < left and border.top < word.middle[1] < border.bottom


def _asides(letters: Sequence[Letter], turn: int) -> Iterator[Word]:
    lines: list[list[Letter]] = []
    for letter in letters:
        last = lines[-1][-1] if lines else None
        if last is None or abs(complex(letter.x - last.x, letter.y - last.y)) > 2 * letter.style.size:
            lines.append([])
        lines[-1].append(letter)
    for line in lines:
        x, y = UPRIGHT[turn].point(*line[len(line) // 2].box.middle)
        yield Word("".join(" " * it.is_spaced + it.text for it in line), x, x, y, 1, line[0].style.bold)


def _symbol_font(name: str) -> str:
    found = re.match(r"(wingdings)[ -]?([23])?|(webdings|symbol|zapfdingbats)", name)
    return " ".join(filter(None, found.groups())) if found else ""


def _symbol(text: str, font: str) -> str:
    """PDFium has already mapped the letters of the standard symbol fonts."""
    is_code = "\uf000" <= text <= "\uf0ff" or font.startswith("w")
    return (as_drawn(text, font).strip() or "•") if is_code else text


def _spelled(words: list[Word]) -> list[Word]:
    for n, word in enumerate(words):
        if not (word.text.isascii() and word.text.isprintable()):
            text = word.text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").translate(RADICALS)
            text = LOOK_ALIKES.sub(lambda odd: unicodedata.normalize("NFKC", odd[0]), text)
            text = re.sub("(.\u0336)+|[\x00-\x1f\u200b\ufeff]", "", text)  # U+0336 strikes the letter before it
            is_bullet = text == UNKNOWN and (n == 0 or abs(words[n - 1].y - word.y) > word.size / 2)
            word.text = "•" if is_bullet else re.sub(f"{UNKNOWN}+", ILLEGIBLE, text)
        word.text = word.text.strip()
    return [word for word in words if word.text]
