"""Whether what someone called a project is its name. Nothing here guesses: initials and typos don't match."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise

from connectors.projects.source import Entry
from connectors.text import HAN, Glossary, fold, has_han, mentions, stem, stems

Words = tuple[str, ...]

# As `text.TOKEN`, but 2.1 and C++ stay whole: in any order, 2.1 would be 1.2.
_WORD = re.compile(rf"[{HAN}]|[^\W_{HAN}]+(?:(?:\.\d+)+|[+#]+(?!\w))?")
_GENERIC = re.compile(
    r"(?<![a-z0-9])(?:the|our|of|for|and|projects?|epics?|initiatives?)(?![a-z0-9])"
    r"|['’]s\b|[专專]案|[项項]目|[计計][画划畫劃]|的"
)
_ACRONYM = re.compile(r"[A-Z]{1,3}")
# Not after "non-", "not", "without" or "not yet". After a compass point, 非 is Africa.
_NOT_NEGATED = "(?<![不无未] )(?:(?<!非 )|(?<=[东南西北中] 非 ))"
_LONGEST_PHRASE = 12  # words or Chinese characters
_MAX_SPELLINGS = 8
_KIND_WORDS = {"Version": ("version", "release"), "Board": ("board",), "Card": ("card",)}


@lru_cache(maxsize=100_000)
def words(text: str) -> Words:
    return tuple(_WORD.findall(fold(text)))


def telling(text: str) -> str:
    """The text without words such as "the" and "project", which tell no project from another."""
    return " ".join(_GENERIC.sub(" ", fold(text)).split())


def spellings(text: str, glossary: Glossary) -> list[str]:
    """What to give a site's own search: the telling words in the script as typed, then with other glossary names."""
    found = [unicodedata.normalize("NFKC", text).lower()]
    for group in glossary.groups_in(text):
        names = sorted((re.escape(name.lower()) for name in group), key=len, reverse=True)
        term = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(names)})(?![a-z0-9])")
        found += [f" {name.lower()} ".join(term.split(it)) for it in found[:_MAX_SPELLINGS] for name in group]
    plain = (" ".join(_GENERIC.sub(" ", it).split()) for it in found)
    return [it for it in dict.fromkeys(plain) if words(it)][:_MAX_SPELLINGS]


class Name:
    """A name as it was asked for."""

    def __init__(self, text: str, glossary: Glossary) -> None:
        self._text = fold(text).strip()
        self._glossary = glossary
        self._words = words(telling(text))
        self._in_full = words(text)
        others = glossary.names_for(text) + glossary.names_for(telling(text))
        self._spellings = {words(telling(other)) for other in others} - {()}
        self._other_names = {
            (start, end): names
            for start in range(len(self._words))
            for end in range(start + 1, min(start + _LONGEST_PHRASE, len(self._words)) + 1)
            if (names := glossary.names_for(" ".join(self._words[start:end]))[1:])
        }

    def is_key_of(self, entry: Entry) -> bool:
        """The key alone, or beside the name, as in `Name (KEY-1)`."""
        key, name = words(entry.item.key), words(entry.item.name)
        return self._text == fold(entry.item.key) or (
            bool(key) and (self._in_full in (key + name, name + key) or (len(key) > 1 and self._words == key))
        )

    def is_name_of(self, entry: Entry) -> bool:
        return bool(self._in_full) and self._in_full in (words(entry.item.name), words(entry.alias))

    def means(self, entry: Entry) -> bool:
        """The whole name or key, but for generic words or by way of the glossary."""
        return any(words(telling(name)) in self._spellings for name in (entry.item.name, entry.alias, entry.item.key))

    def is_part_of(self, entry: Entry) -> bool:
        kind = _KIND_WORDS.get(entry.item.type, ())
        return any(self._covered_by(name, kind) for name in (entry.item.name, entry.alias) if name)

    def _covered_by(self, name: str, kind: Collection[str]) -> bool:
        """Whether the words can be cut into pieces that each stand in the name."""
        wanted = self._words
        own = words(telling(name))
        held = set(map(stem, own))
        # "e-mail" for "email", and the other way round.
        held |= {stem(first + second) for first, second in pairwise(own) if second.isalpha()}
        reached = {0}
        for start in range(len(wanted)):
            if start not in reached:
                continue
            for end in range(start + 1, min(start + _LONGEST_PHRASE, len(wanted)) + 1):
                piece = wanted[start:end]
                if all(map(has_han, piece)):
                    # One character out of a longer word would fit almost any name.
                    alone = not has_han("".join(wanted[max(start - 1, 0) : start] + wanted[end : end + 1]))
                    fits = _affirms(own, piece) and (len(piece) > 1 or (alone and len(wanted) > 1))
                else:
                    joined = "".join(piece)
                    fits = (len(piece) == 1 or joined.isalpha()) and stem(joined) in held
                    fits = fits or (joined in kind and len(wanted) > 1)
                if fits or any(_stands_in(name, other) for other in self._other_names.get((start, end), ())):
                    reached.add(end)
        return bool(wanted) and len(wanted) in reached


def is_about(entry: Entry, topic: str, glossary: Glossary) -> bool:
    item = entry.item
    names = [*glossary.names_for(topic), *glossary.names_for(telling(topic))[1:]]
    if telling(topic) != fold(topic).strip():
        names.append(telling(topic))
    return any(_stands_in(text, name) for text in (item.name, entry.alias, item.description) for name in names) or any(
        _mentions(label, name) or "".join(words(label)) == "".join(words(name))
        for label in item.labels
        for name in names
    )


def _stands_in(text: str, phrase: str) -> bool:
    if _ACRONYM.fullmatch(phrase):  # "US" is not in "tell us"
        return bool(re.search(rf"(?<![A-Za-z0-9]){phrase}(?![A-Za-z0-9])", unicodedata.normalize("NFKC", text)))
    return _mentions(text, phrase)


def _mentions(text: str, phrase: str) -> bool:
    return mentions(text, phrase) and (not has_han(phrase[0]) or _affirms(stems(text), stems(phrase)))


def _affirms(text: Words, phrase: Words) -> bool:
    """Whether a phrase that starts in Chinese stands there without a prefix that turns it into its opposite."""
    spaced, wanted = " ".join(text) + " ", " ".join(phrase) + " "
    return wanted in spaced and bool(re.search(_NOT_NEGATED + re.escape(wanted), spaced))
