"""Splits questions and catalog names into comparable tokens."""

import re
import unicodedata
from functools import lru_cache

from connectors.text import TOKEN, fold

Key = tuple[str, ...]


def tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("’", "'")


def lowered(text: str) -> str:
    """Folded character by character, so that positions in it are positions in the text."""
    return text.lower() if text.isascii() else "".join(map(_lowered, text))


@lru_cache(maxsize=200_000)
def key(phrase: str) -> Key:
    """Equal for the singular and the plural, but no looser: a stemmer would make `hardly` into `hard`."""
    return tuple(_singular(token) for token in TOKEN.findall(lowered(tidy(phrase))))


@lru_cache(maxsize=20_000)
def _lowered(character: str) -> str:
    return folded if len(folded := fold(character)) == 1 else character


def _singular(word: str) -> str:
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    return re.sub(r"(?<=..)ie$", "y", re.sub(r"(?<=..[sxzh])e$", "", word)) if word.endswith("e") else word
