"""The colours, sizes and fonts of a drawn chart."""

import re
import unicodedata
from dataclasses import dataclass

from connectors.text import has_han

FONT_SIZE = 13
# These are all as wide as Liberation Sans, by which the library measures text.
LATIN_FONTS = "Helvetica, Arial, Liberation Sans, Inter, Roboto"
HAN_FONTS = "PingFang TC, Microsoft JhengHei, Noto Sans TC, Noto Sans CJK TC, WenQuanYi Micro Hei"
_UNDRAWABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Palette:
    text: str
    muted: str
    grid: str
    card: str
    earlier: str
    series: tuple[str, ...]  # a rise takes the first and a fall the second, since neither need be good or bad


LIGHT = Palette(
    "#171b26", "#5b6475", "#e2e5eb", "#ffffff", "#a6adba",
    ("#5850dd", "#e08a1e", "#12a08c", "#d6457f", "#3a9be0", "#6b7487"),
)  # fmt: skip
DARK = Palette(
    "#e7e9ef", "#9ca5b6", "#2a303e", "#171b24", "#667085",
    ("#969dff", "#f3b455", "#43cdb6", "#f283ae", "#6cc3f7", "#b6bdca"),
)  # fmt: skip


@dataclass(frozen=True)
class Look:
    palette: Palette
    width: int

    @property
    def is_narrow(self) -> bool:
        return self.width < 500


def fonts_for(text: str) -> str:
    """A PNG is drawn in the first font that is installed, and Chinese should get its Traditional forms."""
    return ", ".join([HAN_FONTS, LATIN_FONTS, "sans-serif"] if has_han(text) else [LATIN_FONTS, "sans-serif"])


def width_of(text: str, size: int = FONT_SIZE) -> int:
    """An estimate that holds in the reader's fonts too, which the server may not have."""
    return round(
        size * sum(1 if unicodedata.east_asian_width(it) in "WF" else 0.7 if it.isupper() else 0.55 for it in text)
    )


def on_one_line(text: str) -> str:
    """Without the characters that XML refuses, or that would reorder the text around them."""
    return " ".join(_UNDRAWABLE.sub(" ", text).split())


def clipped(text: str, width: int) -> str:
    """On one line. The middle goes, since labels that start alike differ at the end."""
    text = on_one_line(text)
    keep = min(len(text) // 2, width // 6)
    shorter = (f"{text[:n]}…{text[-n:]}" for n in range(keep, 0, -1))
    return next((it for it in (text, *shorter) if width_of(it) <= width), "…")


def wrapped(text: str, width: int, size: int) -> list[str]:
    """Lines break at a space, or anywhere in Chinese."""
    lines, line = [], ""
    for character in on_one_line(text):
        if width_of(line + character, size) > width:
            head, space, tail = line.rpartition(" ")
            is_in_word = bool(space) and character.isascii() and character != " " and tail.isascii()
            lines.append(head if is_in_word else line)
            line = tail if is_in_word else ""
        line = (line + character).lstrip()
    return [*lines, line]
