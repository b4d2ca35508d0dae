"""Cuts a text into the words of a request, each with its role in words.toml. Nothing is left out but punctuation."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from agent.language.numbers import COUNT
from agent.language.tokens import lowered

COMPARISONS = (">", "<", ">=", "<=", "passes", "reaches")
_MINUTES = r"[0-5]?\d|[二三四五]?十[一二三四五六七八九]?"
_SHAPES = {
    "clock": re.compile(
        r"(?:at )?\d\d?(?:[:.][0-5]\d)? ?[ap]\.?m\b|(?:at )?\d\d?:[0-5]\d(?!\d)"
        rf"|at \d\d?(?![\w%]|[.,]\d)|(?:{COUNT}|0\d?) ?点(?:半| ?(?:{_MINUTES}) ?分?)?"
    ),
    "month_day": re.compile(rf"\d\d?(?:st|nd|rd|th)\b|(?:{COUNT}) ?[号日]"),
}
_VALUE = re.compile(
    r"[-−]?(?:[a-z]{0,3}[$£€¥] ?)?(?:[-−]?\d(?:[\d,.]*\d)?|zero\b"
    r"|(?:百分之)?[零一二两三四五六七八九十][零一二两三四五六七八九十百千]*)"
    r"(?: ?(?:%|percent\b|per cent\b|成|百万|千万|[千万亿]|(?:thousand|million|billion|bn|k|m|b)\b))?"
)
_OTHER = re.compile(r"[a-z][a-z'_]*|\d+|.", re.DOTALL)
_GAP = re.compile(r"[\s,.!?;、。#]*")


@dataclass(frozen=True)
class Word:
    role: str  # empty if it is in no list
    text: str  # folded
    start: int
    end: int
    place: int = 0  # in its role's list


def words_of(text: str) -> list[Word]:
    return list(_cut(lowered(text)))


def listed(role: str) -> list[str]:
    return _lists()[role]


def _cut(text: str) -> Iterator[Word]:
    at, last = _after_gap(text, 0), ""
    while at < len(text):
        word = _word_at(text, at, last)
        yield word
        at, last = _after_gap(text, word.end), word.role


def _word_at(text: str, at: int, last: str) -> Word:
    # ".5" must not be read as 5.
    if last in COMPARISONS and text[at - 1] != "." and (found := _VALUE.match(text, at)):
        return Word("value", found[0], at, found.end())
    for role, shape in _SHAPES.items():
        if found := shape.match(text, at):
            return Word(role, found[0], at, found.end())
    if found := _phrases().match(text, at):
        role, place = _roles()["".join(found[0].split())]
        return Word(role, found[0], at, found.end(), place)
    found = _OTHER.match(text, at)
    assert found
    return Word("number" if found[0].isdecimal() else "", found[0], at, found.end())


def _after_gap(text: str, at: int) -> int:
    return gap.end() if (gap := _GAP.match(text, at)) else at


@cache
def _lists() -> dict[str, list[str]]:
    lists = tomllib.loads(files("asktrail.subscriptions").joinpath("words.toml").read_text("utf-8"))
    return {role: list(map(lowered, phrases)) for role, phrases in lists.items()}


@cache
def _roles() -> dict[str, tuple[str, int]]:
    return {
        it.replace(" ", ""): (role, n)
        for role, phrases in _lists().items()
        for n, it in enumerate(phrases)
        if role != "naming"
    }


@cache
def _phrases() -> re.Pattern[str]:
    def pattern(phrase: str) -> str:
        between = r"\s+" if phrase.isascii() else r"\s*"
        return between.join(map(re.escape, phrase.split())) + "(?![a-z'])" * ("a" <= phrase[-1] <= "z")

    phrases = sorted({it for role, its in _lists().items() for it in its if role != "naming"}, key=len, reverse=True)
    return re.compile("|".join(map(pattern, phrases)))
