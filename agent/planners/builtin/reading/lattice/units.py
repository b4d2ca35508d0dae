"""A clause as its smallest pieces, and as units: stretches of them that mean something."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from agent.catalog.linker import Span
from agent.language.calendars import Period
from agent.language.figures import Figure, figures_in
from agent.language.lexicon import lexicon
from agent.language.segments import word_extents
from agent.language.thesaurus import MAX_TERM_TOKENS, asked_term
from agent.language.tokens import Key, key
from agent.planners.builtin.reading.vocabulary.names import Gram
from agent.planners.builtin.reading.vocabulary.senses import Property, Sense
from connectors.text import TOKEN, has_han

Stretch = tuple[int, int]
STRANGE = 4.0  # the cost of a word that means nothing to us
SPLIT = 0.4  # and of cutting into a Chinese word
CHANGING = ("growth", "rose", "fell")
_OF_OTHER_QUESTIONS = frozenset(
    {
        "modal",
        "optional",
        "detail",
        "topic",
        "choice",
        "project",
        "greeting",
        "define",
        "status",
        "fixing",
        "how_long",
        "syllable",
    }
)
_SIGNS = {">": "above", "<": "below", "≥": "at_least", "≤": "at_most", "%": "share", "*": "times", "/": "per"}


@dataclass(frozen=True, eq=False)
class Unit:
    text: str
    first: int  # the place of its first piece
    after: int
    cost: float = 1
    roles: frozenset[str] = frozenset()
    sense: Sense | None = None
    period: Period | None = None
    amount: Figure | None = None
    concepts: frozenset[str] = frozenset()
    hops: int = 0  # joins from the table that the clause is about
    is_inferred: bool = False  # so the answer says how it was read

    @property
    def is_strange(self) -> bool:
        return not (self.roles or self.sense or self.period or self.amount)

    @property
    def stretch(self) -> Stretch:
        return self.first, self.after

    @property
    def is_date(self) -> bool:
        return isinstance(self.sense, Property) and self.sense.field.column.is_date

    def dearer(self, cost: float) -> "Unit":
        return replace(self, cost=self.cost + cost) if cost else self

    def plays(self, *roles: str) -> bool:
        return not self.roles.isdisjoint(roles)


@dataclass(frozen=True, eq=False)
class Pieces:
    """Words, Chinese characters and marks. It knows what they mean in the language, and nothing of any table."""

    spans: list[Span]
    text: str

    @cached_property
    def extents(self) -> list[tuple[int, int]]:
        inside = ([it.span() for it in TOKEN.finditer(self.text, span.start, span.end)] for span in self.spans)
        return [
            it for span, tokens in zip(self.spans, inside, strict=True) for it in tokens or [(span.start, span.end)]
        ]

    @cached_property
    def keys(self) -> list[Key]:
        return [key(self.text[start:end]) for start, end in self.extents]

    @cached_property
    def grams(self) -> list[Gram]:
        return [Gram(first, after, asked_term(self.words(first, after))) for first, after in self._stretches()]

    @cached_property
    def plain(self) -> list[Unit]:
        """The units that mean the same whatever the table."""
        periods = [
            self.unit(*self.places(it.start, it.end), period=it.period, cost=0.9) for it in self.spans if it.period
        ]
        amounts = [
            self.unit(*places, amount=it, cost=1.1)
            for it in _amounts(self.text)
            if (places := self.places(it.start, it.end)) != (-1, -1)
        ]
        return [*periods, *amounts, *self._roles(), *self._marks(), *self._closings(periods)]

    @cached_property
    def strange(self) -> list[Unit]:
        """Each word and each piece, for where nothing else covers it."""
        words = {self.places(*it) for it in word_extents(self.text)} - {(-1, -1)}
        pieces = {(n, n + 1) for n in range(len(self.extents))}
        return [self.unit(*it, cost=STRANGE) for it in sorted(words | pieces)]

    def unit(self, first: int, after: int, *, cost: float = 1, **meaning: Any) -> Unit:
        cost += SPLIT * ((first not in self._bounds) + (after not in self._bounds))
        concepts = asked_term(self.words(first, after)).concepts
        return Unit(self.written(first, after), first, after, cost, concepts=concepts, **meaning)

    @cached_property
    def unlinked(self) -> list[Stretch]:
        """The stretches that may be a part of some value: they hold a word that names nothing as it stands."""
        known = (it for it in self.spans if it.is_grammar or it.period or any(not each.partial for each in it.links))
        places = {n for it in known for n in range(*self.places(it.start, it.end))}
        stretches = ((it.first, it.after) for it in self.grams)
        return [it for it in stretches if not places.issuperset(range(*it)) and self.roles(*it) <= _OF_OTHER_QUESTIONS]

    def playing(self, *roles: str) -> list[Unit]:
        return [it for it in self.plain if it.plays(*roles)]

    def cuts_a_phrase(self, unit: Unit) -> bool:
        """The "year" of "this year" is no word of its own, nor is the "share" of "market share"."""
        return any(it.first < edge < it.after for it in self._unsplit for edge in unit.stretch)

    @cached_property
    def _unsplit(self) -> list[Unit]:
        longer = self.playing("year_back", "quarter_back", "month_back", "week_back")
        phrases = (
            it for it in self.plain if it.period or it.plays("unsplit", "before_it", "after_it", "or_more", "or_less")
        )
        return [it for it in phrases if not any(each.first < it.after and it.first < each.after for each in longer)]

    def written(self, first: int, after: int) -> str:
        return self.text[self.extents[first][0] : self.extents[after - 1][1]]

    def words(self, first: int, after: int) -> Key:
        return tuple(word for it in self.keys[first:after] for word in it)

    def roles(self, first: int, after: int) -> frozenset[str]:
        return frozenset(lexicon().roles.get(self.words(first, after), ()))

    def places(self, start: int, end: int) -> tuple[int, int]:
        """Of the pieces from one position in the text to another, or (-1, -1)."""
        inside = [n for n, (first, last) in enumerate(self.extents) if start <= first and last <= end]
        is_whole = inside and self.extents[inside[-1]][1] == end
        return (inside[0], inside[-1] + 1) if is_whole else (-1, -1)

    def is_word(self, first: int, after: int) -> bool:
        return first in self._bounds and after in self._bounds

    @cached_property
    def _bounds(self) -> set[int]:
        """The places where one word ends and another starts."""
        inner = {at for start, end in word_extents(self.text) for at in range(start + 1, end)}
        return {n for n, (start, _) in enumerate(self.extents) if start not in inner} | {len(self.extents)}

    def _stretches(self) -> Iterator[tuple[int, int]]:
        for first in (n for n, it in enumerate(self.keys) if it):
            for last in range(first, min(first + MAX_TERM_TOKENS, len(self.keys))):
                if self.keys[last]:
                    yield first, last + 1
                elif self.written(last, last + 1) not in "&/":
                    break

    def _roles(self) -> Iterator[Unit]:
        periods = {(it.start, it.end) for it in self.spans if it.period}
        compares = any(it.plays("compare", "than", "difference", "growth", "rose", "fell") for it in self.spans)
        for gram in self.grams:
            roles = self.roles(gram.first, gram.after)
            if (
                "syllable" in roles
                and not self.is_word(gram.first, gram.after)
                and not self._is_all_grammar(gram.first)
            ):
                roles -= {"glue", "filler", "verb", "yielding", "pronoun", "classifier"}  # the 中 of 中區 is no "in"
            if self.written(gram.first, gram.after).lower().endswith("ings"):  # takings are no taking
                roles -= {"verb", "yielding", "trading"}
            if not compares and (self.extents[gram.first][0], self.extents[gram.after - 1][1]) in periods:
                continue  # "and the year before?" compares nothing
            if roles - {"syllable"}:
                yield self.unit(
                    gram.first,
                    gram.after,
                    roles=roles,
                    cost=1 if roles - _OF_OTHER_QUESTIONS - {"party"} else STRANGE - 1,
                )

    def _closings(self, periods: list[Unit]) -> Iterator[Unit]:
        """The "end of" in "the end of 2025", which only a level such as a balance has a figure for."""
        for gram in self.grams:
            is_beside = any(gram.after == it.first or it.after == gram.first for it in periods)
            if is_beside and self.words(gram.first, gram.after) in lexicon().keys_of("closing"):
                yield self.unit(gram.first, gram.after, roles=frozenset({"closing"}))

    def _is_all_grammar(self, at: int) -> bool:
        """Whether the rest of the Chinese word around that character is grammar or a number."""
        first, after = max(it for it in self._bounds if it <= at), min(it for it in self._bounds if it > at)
        sides = [it for it in ((first, at), (at + 1, after)) if it[0] < it[1]]
        return all(self.roles(*it) - {"syllable"} or figures_in(self.written(*it)) for it in sides)

    def _marks(self) -> Iterator[Unit]:
        for span in (it for it in self.spans if it.text and not TOKEN.search(it.text) and not has_han(it.text)):
            roles = span.roles | ({_SIGNS[span.text]} if span.text in _SIGNS else set())
            roles |= {"or_more"} if span.text == "+" else set()
            yield self.unit(*self.places(span.start, span.end), roles=roles, cost=0.5 if roles else STRANGE)


def _amounts(text: str) -> list[Figure]:
    """Spoken Chinese leaves off the last power: 六萬五 is 65,000."""
    found = list[Figure]()
    for it in figures_in(text):
        last = found[-1] if found else None
        if last and last.end == it.start and last.scale >= 1e4 and has_han(text[last.end - 1]):
            rest = it.value * last.scale / 10 if it.value < 10 else it.value
            found[-1] = replace(last, end=it.end, number=last.number + rest / last.scale)
        else:
            found.append(it)
    return found
