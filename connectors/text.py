"""One way to compare words, for names, cell values, questions and search alike."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# A Chinese character is a token of its own, since Chinese has no spaces between words.
TOKEN = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
_HAS_HAN = re.compile(f"[{HAN}]")


def has_han(text: str) -> bool:
    return bool(_HAS_HAN.search(text))


def fold(text: str) -> str:
    """Evens out letter case, character width, and Traditional against Simplified Chinese."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKC", text).casefold()
    return str(_simplifier().convert(text)) if has_han(text) else text


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    import snowballstemmer

    # A stemmer holds its word as state, so threads can't share one.
    return str(snowballstemmer.stemmer("english").stemWord(word)) if word.isascii() else word


def stems(text: str) -> tuple[str, ...]:
    return tuple([stem(token) if token.isascii() else token for token in TOKEN.findall(fold(text))])


def mentions(text: str, phrase: str) -> bool:
    """Whether the phrase stands in the text as whole words, in any inflection."""
    wanted = _spaced_name(phrase)
    return not wanted.isspace() and wanted in (_spaced_name if len(text) < 100 else _spaced)(text)


def _spaced(text: str) -> str:
    return f" {' '.join(stems(text))} "


_spaced_name = lru_cache(maxsize=10_000)(_spaced)  # the same few names are compared again and again


def identifier(name: str) -> str:
    """A table's or column's name: `Amount (TWD)` is `amount_twd`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", name).lower()).strip("_")


def near_matches(wanted: str, choices: Iterable[str], limit: int = 5) -> list[str]:
    from rapidfuzz import fuzz, process

    found = process.extract(wanted, list(choices), scorer=fuzz.WRatio, processor=fold, limit=limit, score_cutoff=70)
    return [choice for choice, _, _ in found]


class Glossary:
    """Groups of terms that mean the same, whichever of them is used."""

    def __init__(self, entries: Mapping[str, list[str]]) -> None:
        self.groups = [(term, *others) for term, others in entries.items()]
        self._by_term: dict[tuple[str, ...], list[str]] = {}
        for group in self.groups:
            for term in group:
                self._by_term.setdefault(_spelling(term), []).extend(group)

    def names_for(self, term: str) -> list[str]:
        """The term, then its other names."""
        others = self._by_term and self._by_term.get(_spelling(term))
        return list(dict.fromkeys([term, *others])) if others else [term]

    def with_groups(self, entries: Mapping[str, list[str]]) -> "Glossary":
        own = {term: others for term, *others in self.groups}
        return Glossary(own | {term: [*own.get(term, ()), *others] for term, others in entries.items()})

    def groups_in(self, text: str) -> list[tuple[str, ...]]:
        return [group for group in self.groups if any(mentions(text, term) for term in group)]


def _spelling(term: str) -> tuple[str, ...]:
    return tuple(TOKEN.findall(fold(term)))


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
