"""The numbered parts of a document. `Article 8`, `clause 8`, `§ 8`, `第八條` and `第 8 條` are one provision."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from connectors.documents.model import Passage

OPENING_CHARS = 30
_DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"〇": 0}
_POWERS = {"十": 10, "百": 100, "千": 1_000}
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}
_HAN = rf"[{''.join([*_DIGITS, *_POWERS])}]{{1,8}}"
_ARABIC = r"\d{1,4}(?:[.-]\d{1,3}){0,4}"
_NAMED = (
    rf"(?:(?<![a-z])(?P<label>article|art\.|clause|section|rule|paragraph|chapter)|§) ?"
    rf"(?P<number>{_ARABIC}|(?<= )(?-i:[IVXL]{{1,7}}))(?![a-z\d%:]|[.,-]\d)"
    rf"|第 ?(?P<ordinal>{_ARABIC}|{_HAN}) ?(?P<unit>[條条點点章])(?!件)(?:之 ?(?P<sub>\d{{1,3}}|{_HAN}))?"
)
_MENTION = re.compile(_NAMED, re.IGNORECASE)
_BARE = rf"(?P<bare>\d{{1,3}}(?:\.\d{{1,3}}){{1,4}}(?=\.? +(?-i:[^a-z\d%]))|\d{{1,3}}(?=\. |[)、])|{_HAN}(?=、))"
_OPENING = re.compile(f"{_NAMED}|{_BARE}", re.IGNORECASE)


class Provision(NamedTuple):
    number: tuple[str, ...]  # 4.2 is part of 4, but 4-1 was put in after it
    is_chapter: bool
    is_named: bool  # else it is only a number, as any list may have
    start: int
    end: int

    @property
    def terms(self) -> tuple[str, ...]:
        """As the index holds it, after those that it is part of. No word of any language is spelt so."""
        kind = "0chapter" if self.is_chapter else "0provision"
        return tuple(kind + "x".join(self.number[: n + 1]) for n in range(len(self.number)))

    def covers(self, other: "Provision") -> bool:
        return self.terms[-1] in other.terms


def mentioned(text: str) -> Provision | None:
    return _provision(found) if (found := _MENTION.search(text)) else None


def opened_by(text: str) -> list[Provision]:
    """Those that begin one of its lines."""
    starts = (unicodedata.normalize("NFKC", line[:OPENING_CHARS]) for line in text.split("\n"))
    return [_provision(it) for it in map(_OPENING.match, starts) if it]


def over(title: str, passage: Passage) -> list[Provision]:
    """Those that its headings open, outermost first. A document's first heading may have become its title."""
    return opened_by(passage.section.replace(" > ", "\n") or title)


def terms_of(title: str, passages: Sequence[Passage]) -> Iterator[list[str]]:
    """For each passage, those of the provisions that it holds a part of."""
    for _, section in groupby(passages, lambda it: it.section):
        running: list[Provision] = []
        for passage in section:
            opened = opened_by(passage.text)
            yield list(dict.fromkeys(term for it in (*over(title, passage), *running, *opened) for term in it.terms))
            for new in opened:
                running = [*(it for it in running if it.is_named > new.is_named), new]


def _provision(found: re.Match[str]) -> Provision:
    parts = found.groupdict()
    written = parts["number"] or parts["ordinal"] or parts["bare"]
    written += f"-{parts['sub']}" if parts["sub"] else ""
    number = tuple("i".join(str(_value(it)) for it in part.split("-")) for part in written.split("."))
    is_chapter = (parts["label"] or parts["unit"] or "").lower() in ("chapter", "章")
    return Provision(number, is_chapter, not parts.get("bare"), *found.span())


def _value(numeral: str) -> int:
    if numeral.isdecimal():
        return int(numeral)
    if numeral[0] in _ROMAN:
        values = [_ROMAN[it] for it in numeral]
        return sum(-it if it < following else it for it, following in zip(values, [*values[1:], 0], strict=True))
    total = digits = 0
    for character in numeral:
        if character in _POWERS:
            total, digits = total + (digits or 1) * _POWERS[character], 0
        else:
            digits = 10 * digits + _DIGITS[character]
    return total + digits
