"""Everyday words that stand for one another, and how alike two words are."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from importlib.resources import files

from agent.language.segments import words_in
from agent.language.tokens import Key, key
from connectors.text import has_han, stem

MAX_TERM_TOKENS = 6
SAME_STEM, SAME_CONCEPT = 0.3, 0.7  # how far such a word is from the very same one


@dataclass(frozen=True)
class Term:
    """A word, or a phrase that the thesaurus lists."""

    text: str  # its tokens run together
    root: str
    concepts: frozenset[str]
    kinds: frozenset[str]

    @cached_property
    def tags(self) -> tuple[str, ...]:
        """Two terms can only be alike if they share one."""
        return self.text, self.root, *(f"#{it}" for it in self.concepts)

    def means(self, *concepts: str) -> bool:
        return not self.concepts.isdisjoint(concepts)

    def distance(self, other: "Term") -> float | None:
        if self.text == other.text:
            return 0
        is_shared = not self.concepts.isdisjoint(other.concepts)
        # A rating is no rate, though they have one stem.
        is_known = (self.concepts or self.kinds) and (other.concepts or other.kinds)
        if self.root == other.root and (is_shared or not is_known):
            return SAME_STEM
        return SAME_CONCEPT if is_shared else None


@lru_cache(maxsize=50_000)
def term(words: Key) -> Term:
    concepts, kinds = _listed("concepts").get(words, set()), _listed("kinds").get(words, set())
    return Term("".join(words), "".join(map(stem, words)), frozenset(concepts), frozenset(kinds))


@lru_cache(maxsize=50_000)
def asked_term(words: Key) -> Term:
    """In a question, where words are used more loosely."""
    return replace(term(words), concepts=term(words).concepts | _listed("loosely").get(words, set()))


def concept(name: str) -> Term:
    """Stands for any of the concept's words."""
    return Term(f"#{name}", f"#{name}", frozenset({name}), frozenset())


@lru_cache(maxsize=50_000)
def terms_of(name: str) -> tuple[Term, ...]:
    """With the longest listed phrases kept whole."""
    return tuple(map(term, _phrases(key(name))))


@lru_cache(maxsize=50_000)
def splits_of(name: str) -> tuple[tuple[Term, ...], ...]:
    """As `terms_of` splits it, word by word, and with words that were run together parted."""
    words = [key(it) for it in words_in(name)]
    parted = tuple(term(it) for word in words for it in _parted(word))
    return tuple(dict.fromkeys([terms_of(name), tuple(map(term, words)), parted]))


def is_about(name: str, *concepts: str) -> bool:
    return not _concepts_in(name).isdisjoint(concepts)


@lru_cache(maxsize=50_000)
def _concepts_in(name: str) -> frozenset[str]:
    return frozenset(concept for terms in splits_of(name) for it in terms for concept in it.concepts)


def _parted(word: Key) -> tuple[Key, ...]:
    """`shipcountry` as two words, and 車種 too."""
    text = "".join(word)
    if _is_listed(word, len(word)):
        return (word,)
    if has_han(text):
        return (word[:-1], word[-1:]) if word[1:] and "ending" in term(word[-1:]).kinds else (word,)
    ends = (it for it in _lists()["kinds"]["ending"].split(", ") if text.endswith(it) and len(text) > len(it) + 2)
    return next((((text.removesuffix(it),), key(it)) for it in ends), (word,))


def _phrases(words: Key) -> Iterator[Key]:
    start, unlisted = 0, list[str]()
    while start < len(words):
        size = next((n for n in range(MAX_TERM_TOKENS, 0, -1) if _is_listed(words[start : start + n], n)), 0)
        if size:
            yield from _words(unlisted)
            yield words[start : start + size]
        start, unlisted = start + (size or 1), [] if size else [*unlisted, words[start]]
    yield from _words(unlisted)


def _is_listed(words: Key, size: int) -> bool:
    """One Chinese character is as likely to be a piece of a word, so the dictionary decides on those."""
    is_character = size == 1 and has_han(words[0])
    return len(words) == size and not is_character and (words in _listed("concepts") or words in _listed("kinds"))


def _words(tokens: list[str]) -> Iterator[Key]:
    text = "".join(it if has_han(it) else f" {it} " for it in tokens)
    return map(key, words_in(text)) if has_han(text) else ((it,) for it in tokens)


@cache
def _listed(section: str) -> dict[Key, set[str]]:
    listed = defaultdict(set)
    for name, words in _lists()[section].items():
        for word in re.split(r",\s*", words):
            listed[key(word)].add(name)
    return dict(listed)


@cache
def _lists() -> dict[str, dict[str, str]]:
    return tomllib.loads(files("agent.language").joinpath("thesaurus.toml").read_text("utf-8"))


@cache
def other_names_of_countries() -> dict[Key, str]:
    """The Chinese name for an English one, and the other way round."""
    from babel import Locale

    english, chinese = (Locale.parse(it).territories for it in ("en", "zh_Hant"))
    pairs = [(english[code], chinese[code]) for code in english if str(code).isalpha() and code in chinese]
    return {key(one): other for pair in pairs for one, other in (pair, pair[::-1])}
