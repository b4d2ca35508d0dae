"""Finds the few memories that a text calls for, however many there are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agent.language.tokens import Key, key
from audit.state.memories import Memory
from connectors.text import TOKEN


class Place(NamedTuple):
    start: int
    end: int
    memories: list[Memory]  # that give these words a meaning


class MemoryIndex:
    """It holds everyone's, so whatever it gives must still be checked against the asker. It never changes."""

    def __init__(self, memories: Iterable[Memory] = ()) -> None:
        self._by_words: dict[Key, list[Memory]] = defaultdict(list)
        self._defaults: dict[str | None, list[Memory]] = defaultdict(list)  # by owner; None for the shared ones
        verified = []
        for it in memories:
            if it.kind == "verified":
                verified += [it] * (it.scope == "shared")
            elif it.kind in ("default", "date"):
                self._defaults[None if it.scope == "shared" else it.owner].append(it)
            else:
                self._by_words[key(it.words)].append(it)
        self.verified = tuple(verified)
        self._longest = max(map(len, self._by_words), default=0)

    def defaults(self, owner: str | None) -> list[Memory]:
        """The shared ones, and that person's own."""
        return [it for whose in dict.fromkeys([None, owner]) for it in self._defaults.get(whose, ())]

    def places(self, text: str, owner: str | None) -> Iterator[Place]:
        """From left to right, and the longest first of those that start together."""
        tokens = list(TOKEN.finditer(text)) if self._longest else []
        keys = tuple("".join(key(it[0])) for it in tokens)
        for first in range(len(tokens)):
            for last in reversed(range(first, min(first + self._longest, len(tokens)))):
                found = self._by_words.get(keys[first : last + 1], ())
                if theirs := [it for it in found if it.scope == "shared" or it.owner == owner]:
                    yield Place(tokens[first].start(), tokens[last].end(), theirs)
