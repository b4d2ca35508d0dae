"""Finds typed words in a run, whatever their order, case, thousands separators or Chinese script."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

from sqlalchemy import ColumnElement, func, or_

from audit.store.values import to_key

MIN_ID_CHARS = 6  # a shorter word would match some id by chance
SIFTED = 3  # how many Chinese characters of a word the database looks for
_WORD = re.compile(r'["“「]([^"”」]+)["”」]|(\S+)')
_SEPARATOR = re.compile(r"(?<=\d),(?=\d{3})")
_HAN = range(0x3400, 0xA000)


@lru_cache(64)
def words_of(typed: str) -> tuple[str, ...]:
    """Longest first. Quotation marks hold a phrase together."""
    return tuple(sorted({_evened(phrase or word) for phrase, word in _WORD.findall(typed)}, key=len, reverse=True))


def holds(typed: str, run_id: str, texts: Iterable[str]) -> bool:
    whole = _evened("\0".join(texts))
    return all(word in whole or (may_be_id(word) and run_id.startswith(word)) for word in words_of(typed))


def may_be_id(word: str) -> bool:
    return len(word) >= MIN_ID_CHARS and word.isascii() and word.isalnum()


def may_hold(data: ColumnElement[str], word: str) -> list[ColumnElement[bool]]:
    """Conditions that stored JSON meets if it holds the word. They spare reading most runs, and decide nothing."""
    stored = func.lower(data)
    if any(map(str.isdigit, word)):
        stored, word = func.replace(stored, ",", ""), word.replace(",", "")
    spellings = {} if word.isascii() else _spellings()
    # SQL lowers only ASCII, so any other letter with several forms stands for any character here.
    letters = ("_" if it in spellings or (not it.isascii() and it.upper() != it) else _for_like(it) for it in word)
    varied = [(it, *spellings[it]) for it in dict.fromkeys(word) if it in spellings][:SIFTED]
    return [
        *(or_(*(data.like(f"%{it}%") for it in forms)) for forms in varied),
        stored.like(f"%{''.join(letters)}%", escape="/"),
    ]


def _for_like(letter: str) -> str:
    return f"/{letter}" if letter in "/%_" else to_key(letter)


def _evened(text: str) -> str:
    text = _SEPARATOR.sub("", text.lower())
    return text if text.isascii() else text.translate(_simplified())


@cache
def _simplified() -> dict[int, str]:
    """Character by character, so that a word is spelled the same alone and in a sentence."""
    import opencc

    converted = opencc.OpenCC("t2s").convert("\n".join(map(chr, _HAN))).split("\n")
    return {code: it for code, it in zip(_HAN, converted, strict=True) if it != chr(code)}


@cache
def _spellings() -> dict[str, list[str]]:
    """The traditional forms of each simplified character that has any."""
    found = defaultdict(list)
    for code, simple in _simplified().items():
        found[simple].append(chr(code))
    return dict(found)
