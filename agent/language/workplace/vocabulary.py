"""The workplace word lists of every language, as one table of what each phrase means."""

import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from agent.language.lexicon import LANGUAGES, lexicon
from agent.language.tokens import Key, key
from connectors.text import stems

_GROUPED = ("subjects", "details", "aspects", "bounds", "loose")


@dataclass(frozen=True)
class Sense:
    kinds: frozenset[str] = frozenset()  # the lists that hold the phrase
    names: tuple[str, ...] = ()
    broader: tuple[str, ...] = ()

    def __or__(self, other: "Sense") -> "Sense":
        names, broader = dict.fromkeys(self.names + other.names), dict.fromkeys(self.broader + other.broader)
        return Sense(self.kinds | other.kinds, tuple(names), tuple(broader))


@dataclass(frozen=True)
class Vocabulary:
    as_typed: dict[Key, Sense]
    by_stem: dict[Key, Sense]  # no function words: "doing" is not "do"
    shows: dict[str, set[Key]]
    people: set[Key]  # as typed, since "approver" and "officer" have the stems of "approved" and "office"

    def sense_of(self, phrase: str) -> Sense | None:
        return self.as_typed.get(key(phrase)) or self.by_stem.get(stems(phrase))


@cache
def vocabulary() -> Vocabulary:
    as_typed, by_stem = defaultdict[Key, Sense](Sense), defaultdict[Key, Sense](Sense)
    shows, people = defaultdict[str, set[Key]](set), set[Key]()
    for phrase in lexicon().phrases["define"]:
        as_typed[key(phrase)] |= Sense(frozenset({"defining"}))
    for language in LANGUAGES:
        lists = tomllib.loads(files("agent.language.workplace").joinpath(f"{language}.toml").read_text("utf-8"))
        senses = [(names, Sense(frozenset({kind}), names)) for kind in _GROUPED for names in map(_listed, lists[kind])]
        senses += [(_listed(narrow), Sense(broader=_listed(broad))) for narrow, broad in lists["broader"].items()]
        senses += [(_listed(it), Sense(frozenset({kind}))) for kind, it in (lists["words"] | lists["wants"]).items()]
        for phrase, sense in ((phrase, sense) for phrases, sense in senses for phrase in phrases):
            as_typed[key(phrase)] |= sense
            if sense.names or sense.broader or "indivisible" in sense.kinds:
                by_stem[stems(phrase)] |= sense
        people |= set(map(key, _listed(lists["shows"].pop("person"))))
        for kind, phrases in lists["shows"].items():
            shows[kind] |= set(map(stems, _listed(phrases)))
    return Vocabulary(dict(as_typed), dict(by_stem), dict(shows), people)


def _listed(phrases: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, phrases.split(","))))
