"""Reduces a question to the terms that bear on its answer."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from agent.catalog.linker import Link, Span
from agent.language.tokens import Key, key, lowered, tidy

MAX_PHRASE_SPANS = 5
_IDLE_SIGNS = " \t\n.'\"“”「」"


@dataclass(frozen=True)
class Term:
    kind: Literal["period", "value", "name", "word"]
    same_as: str  # equal for terms that mean the same; a period's and a value's say only what sort it is
    span: Span

    @property
    def values(self) -> list[Link]:
        return [it for it in self.span.linked("value") if not it.partial]

    @property
    def is_structural(self) -> bool:
        return self.kind == "word" and not _is_a_name(self.span) and key(self.span.text) in _phrases("structural")


def terms_of(question: str, spans: Sequence[Span]) -> list[Term]:
    left = [it for it in _with_signs(tidy(question), spans) if not it.plays("break")]
    left = _without_idle(left)
    while size := _phrase_at(left, "openers"):
        left = left[size:]
    while size := next((n for n in range(MAX_PHRASE_SPANS, 0, -1) if _is_phrase(left[-n:], "closers")), 0):
        left = left[:-size]
    dating = {n for n, it in enumerate(left[:-1]) if left[n + 1].period and _is_phrase([it], "dating")}
    return [_term(it) for n, it in enumerate(left) if n not in dating]


def is_personal(terms: Sequence[Term]) -> bool:
    return any(_is_phrase([it.span], "personal") for it in terms)


def is_asking_again(term: Term) -> bool:
    return _is_phrase([term.span], "again")


def plain_words(terms: Sequence[Term]) -> list[str]:
    """Two questions that differ in these can't be the same."""
    return [it.same_as for it in terms if it.kind == "word" and not it.is_structural]


def cues_of(terms: Sequence[Term]) -> set[str]:
    """What a question is looked up by. They only propose candidates, so they may be loose."""
    cues = set()
    for it in (it for it in terms if not it.is_structural):
        cues |= {"period"} if it.kind == "period" else {" ".join(key(it.span.text))}
        cues |= {f"{link.kind} {link.name}" for link in it.span.links if not link.partial}
    return cues - {""}


def _term(span: Span) -> Term:
    if span.period:
        return Term("period", "period", span)
    links, word = [it for it in span.links if it.kind != "term"], " ".join(lowered(span.text).split())
    whole = [it for it in links if not it.partial]
    if whole and not span.is_grammar and span.number is None:
        if all(it.kind == "value" for it in whole):
            return Term("value", "value", span)
        named = [it for it in whole if it.kind == "metric"] or whole
        return Term("name", str(sorted((it.kind, it.table, it.name, it.value) for it in named)), span)
    if _is_a_name(span):  # "US" is not "us"
        return Term("word", span.text, span)
    if not (links or span.roles) and (entries := span.linked("term")):
        return Term("word", lowered(entries[0].name), span)
    return Term("word", _alike().get(word, word), span)  # not in the singular, since "savings" are no "saving"


def _with_signs(text: str, spans: Sequence[Span]) -> Iterator[Span]:
    """The linker passes over some signs, such as those of "-5", "1.5" and "€5"."""
    done = 0
    for span in [*spans, Span("", len(text), len(text))]:
        between = text[done : span.start]
        is_in_number = between in (".", ",") and span.text[:1].isdecimal()
        if sign := between if is_in_number else between.strip(_IDLE_SIGNS):
            yield Span(sign, done, span.start)
        if span.text:
            yield span
        done = span.end


def _without_idle(spans: list[Span]) -> list[Span]:
    kept, at = [], 0
    while at < len(spans):
        if not (size := _phrase_at(spans[at:], "idle")):
            kept.append(spans[at])
        at += size or 1
    return kept


def _phrase_at(spans: list[Span], name: str) -> int:
    """How many of the first spans make one of the list's phrases."""
    return next((n for n in range(min(MAX_PHRASE_SPANS, len(spans)), 0, -1) if _is_phrase(spans[:n], name)), 0)


def _is_phrase(spans: list[Span], name: str) -> bool:
    keys = [key(it.text) for it in spans]
    is_plain = all(keys) and not any(it.period or _is_a_name(it) for it in spans)
    return is_plain and tuple(word for it in keys for word in it) in _phrases(name)


def _is_a_name(span: Span) -> bool:
    """Whether an everyday word is written just as the data has it."""
    return any(it.value == span.text for it in span.linked("value") if not it.partial)


@cache
def _lists() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))


@cache
def _phrases(name: str) -> frozenset[Key]:
    return frozenset(map(key, _lists()[name]))


@cache
def _alike() -> dict[str, str]:
    return {lowered(word): group[0] for group in _lists()["alike"] for word in group}
