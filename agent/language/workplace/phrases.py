"""Splits a question into the phrases of the workplace vocabulary and the words that it doesn't know."""

from collections.abc import Mapping
from dataclasses import dataclass

from agent.language.segments import word_extents
from agent.language.tokens import Key, key
from agent.language.workplace.vocabulary import Sense, vocabulary
from connectors.text import TOKEN

MAX_TOKENS = 9
# Two known phrases are likelier than one strange word, and that is likelier than a piece of a word.
KNOWN, WORD, PIECE = 2, 5, 7


@dataclass(frozen=True)
class Phrase:
    text: str
    start: int
    end: int
    sense: Sense

    def is_a(self, *kinds: str) -> bool:
        return not self.sense.kinds.isdisjoint(kinds)


def phrases_in(text: str, own: Mapping[Key, tuple[str, ...]] | None = None) -> list[Phrase]:
    """The cheapest cover of a tidy text. `own` holds a workspace's terms, each with its other names."""
    tokens, words = [it.span() for it in TOKEN.finditer(text)], set(word_extents(text))
    best: list[tuple[int, list[Phrase]]] = [(0, [])]
    for last, (_, end) in enumerate(tokens):
        covers = []
        for first in range(max(0, last - MAX_TOKENS + 1), last + 1):
            start = tokens[first][0]
            sense = _sense(text[start:end], own or {}, is_shouted=text.isupper())
            if sense or first == last or (start, end) in words:
                cost = KNOWN if sense else WORD if (start, end) in words else PIECE
                phrase = Phrase(text[start:end], start, end, sense or Sense())
                covers.append((best[first][0] + cost, [*best[first][1], phrase]))
        best.append(min(covers, key=lambda it: (it[0], -sum(bool(phrase.sense.names) for phrase in it[1]))))
    return best[-1][1]


def _sense(written: str, own: Mapping[Key, tuple[str, ...]], *, is_shouted: bool) -> Sense | None:
    if any(mark in written for mark in ",;?!.。、"):
        return None
    sense = vocabulary().sense_of(written)
    if names := own.get(key(written)):
        known = sense if sense and sense.names else Sense()
        policy = {"policy"} if any(it.is_a("policy") for it in phrases_in(written)[-1:]) else set()
        return Sense(known.kinds - {"loose"} | policy, names) | Sense(names=known.names, broader=known.broader)
    is_code = written.isascii() and written.isalpha() and written.isupper() and len(written) > 1 and written != "OK"
    return None if sense and not sense.names and is_code and not is_shouted else sense  # "IT" is no pronoun
