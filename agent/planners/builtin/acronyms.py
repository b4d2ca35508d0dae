"""Spots an acronym, and the words that have its initials."""

import re
from collections.abc import Iterator

from connectors.text import TOKEN

_SMALL_WORDS = ("and", "of", "for", "to", "on", "the", "in", "&")


def acronym_in(name: str) -> str | None:
    words = [word for word in TOKEN.findall(name) if word.isascii() and word.isalpha() and 2 <= len(word) <= 6]
    typed_small = [word for word in words if len(word) <= 4 and name.islower() and word not in _SMALL_WORDS]
    return next(iter([word for word in words if word.isupper()] or typed_small), None)


def with_initials(acronym: str, text: str) -> Iterator[str]:
    for phrase in re.split(r"[^A-Za-z&' -]+", text):
        words = phrase.split()
        for start in range(len(words)):
            for end in range(start + 2, min(len(words), start + len(acronym) + 2) + 1):
                run = words[start:end]
                is_whole = run[0].lower() not in _SMALL_WORDS and run[-1].lower() not in _SMALL_WORDS
                if is_whole and acronym in _initials(run) and acronym.upper() not in run:
                    yield " ".join(run)


def _initials(words: list[str]) -> set[str]:
    """With and without the small words, and with and without the second halves of hyphenated ones."""
    spellings = (words, [part for word in words for part in word.split("-") if part])
    return {
        "".join(word[0] for word in spelling if keep_small or word.lower() not in _SMALL_WORDS).lower()
        for spelling in spellings
        for keep_small in (True, False)
    }
