"""The word lists of every language, as one table. They know the language and nothing of any workspace."""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import Literal

from agent.language.tokens import Key, key
from connectors.text import has_han, mentions

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = ("en", "zh")
PLAIN = ("reporting", "linking", "glue", "pronoun", "and", "or", "by", "classifier", "rows", "compare", "now")


@dataclass(frozen=True)
class Lexicon:
    roles: dict[Key, set[str]]
    phrases: dict[str, list[str]]  # by role, hint or cue
    hints: dict[str, list[str]]
    claims: dict[str, list[str]]
    units: dict[str, list[str]]

    @cached_property
    def plain(self) -> set[Key]:
        """The words that only hold a sentence of an answer together."""
        phrases = [key(it) for name in PLAIN for it in self.phrases[name]]
        return {(word,) for phrase in phrases if len(phrase) == 1 or has_han(phrase[0]) for word in phrase}

    @cached_property
    def linking(self) -> set[Key]:
        return {(word,) for phrase in self.phrases["linking"] for word in key(phrase)}

    def hinted(self, hint: str, *names: str) -> bool:
        return any(_is_hinted(hint, name) for name in names)

    def keys_of(self, name: str) -> frozenset[Key]:
        """The phrases of a hint or a cue."""
        return _keys_of(name)

    def is_one_of(self, name: str, text: str) -> bool:
        return key(text) in _keys_of(name)

    def without(self, name: str, words: Key) -> tuple[Key, tuple[str, ...]]:
        """The words that are in none of its phrases, and the phrases that were found."""
        rest, found, start = list[str](), list[str](), 0
        while start < len(words):
            size = next((n for n in range(4, 0, -1) if words[start : start + n] in _keys_of(name)), 0)
            (found if size else rest).append(" ".join(words[start : start + (size or 1)]))
            start += size or 1
        return tuple(rest), tuple(found)

    def stripped(self, name: str, word: str) -> str:
        """A word, or a run of Chinese characters, as it is written but without the hint's phrases."""
        if not has_han(word):
            return "" if self.is_one_of(name, word) else word
        return re.sub("|".join(sorted(map(re.escape, self.hints[name]), key=len, reverse=True)), "", word)

    def cued(self, cue: str, text: str) -> bool:
        return bool(_any_of(cue).search(f" {' '.join(key(text))} "))


@cache
def lexicon() -> Lexicon:
    words = Lexicon(defaultdict(set), defaultdict(list), defaultdict(list), defaultdict(list), defaultdict(list))
    for language in LANGUAGES:
        lists = tomllib.loads(files("agent.language").joinpath(f"{language}.toml").read_text("utf-8"))
        for role, phrases in lists["roles"].items():
            for phrase in phrases:
                words.roles[key(phrase)].add(role)
        for name, phrases in (lists["roles"] | lists["cues"]).items():
            words.phrases[name] += phrases
        for section in ("hints", "claims", "units"):
            for name, phrases in lists[section].items():
                getattr(words, section)[name] += phrases
    return words


@lru_cache(maxsize=20_000)
def _is_hinted(hint: str, name: str) -> bool:
    # A stem may be shorter than the hint, but the name may not: "rated" is a rate, and a rate is no rating.
    fits = (word for word in lexicon().hints[hint] if mentions(name, word))
    return any(not word.endswith("ing") or word in name.lower() for word in fits)


@cache
def _keys_of(name: str) -> frozenset[Key]:
    return frozenset(map(key, lexicon().hints.get(name) or lexicon().phrases[name]))


@cache
def _any_of(cue: str) -> re.Pattern[str]:
    phrases = [re.escape(f" {' '.join(key(phrase))} ") for phrase in lexicon().phrases[cue]]
    return re.compile("|".join(phrases) or "(?!)")


@lru_cache(maxsize=256)
def language_of(text: str) -> Language | None:
    """By its grammar words, since names keep their own script in either language. None if it has no such words."""
    tokens = key(text)
    grams = [tokens[start : start + size] for size in (1, 2) for start in range(len(tokens) - size + 1)]
    known = ["".join(gram) for gram in grams if gram in lexicon().roles]
    chinese = sum(map(has_han, known))
    if not known:
        return "zh" if has_han(text) else None
    return "zh" if 2 * chinese >= len(known) else "en"
