"""The ways to call a thing by a part of its name, or by other words for it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

from agent.language.thesaurus import Term, concept, splits_of
from agent.planners.builtin.reading.vocabulary.senses import Sense
from agent.planners.builtin.reading.vocabulary.sheet import DOCUMENTS, PARTIES, PLACES, TRADES
from connectors.text import has_han

_THINGS = (*PARTIES, *DOCUMENTS, *PLACES, *TRADES, "staff", "product", "supplier", "department", "ticket", "payment")
GENERIC, MODIFIER = 0.1, 0.5  # the cost of leaving out such a word


@dataclass(frozen=True, eq=False)
class Name:
    sense: Sense
    terms: tuple[Term, ...]
    omitting: tuple[float, ...]  # the cost of leaving out each term
    context: tuple[Term, ...] = ()  # may be said with it, as a table's name is with a column's
    cost: float = 0
    is_inferred: bool = False  # the data doesn't call it so, so an answer says how it was read

    @staticmethod
    def exactly(sense: Sense, terms: tuple[Term, ...]) -> "Name":
        return Name(sense, terms, (inf,) * len(terms))

    @cached_property
    def tags(self) -> frozenset[str]:
        """A match begins with a word that has one of these."""
        return frozenset(tag for it in (*self.terms, *self.context) for tag in it.tags)

    @cached_property
    def needed_tags(self) -> list[tuple[str, ...]]:
        """Of each term that can't be left out."""
        return [it.tags for it, cost in zip(self.terms, self.omitting, strict=True) if cost == inf]

    def omitting_at(self, cost: float, fits: Callable[[Term], bool]) -> "Name":
        costs = (cost if fits(it) else old for it, old in zip(self.terms, self.omitting, strict=True))
        return replace(self, omitting=tuple(costs))

    def literally(self) -> "Name":
        """No other word stands for one of its own."""
        return self.without(*(name for it in self.terms for name in it.concepts))

    def without(self, *concepts: str) -> "Name":
        """Its words lose those meanings."""
        return replace(self, terms=tuple(replace(it, concepts=it.concepts.difference(concepts)) for it in self.terms))


@dataclass(frozen=True)
class Gram:
    """A stretch of a question's pieces, by their places."""

    first: int
    after: int
    term: Term


@dataclass(frozen=True)
class Match:
    first: int
    after: int
    sense: Sense
    cost: float
    is_inferred: bool
    has_context: bool


def named(
    sense: Sense, text: str, *, context: Sequence[Term] = (), cost: float = 0, is_figure: bool = False
) -> Iterator[Name]:
    """It may be called by its main word with or without the others: "country" for a shipping country."""
    for terms in filter(None, splits_of(text)):
        costs = [inf if "altering" in it.kinds else GENERIC if _is_generic(it) else MODIFIER for it in terms]
        *leading, main = [n for n, it in enumerate(terms) if not (_is_generic(it) or it.text.isdecimal())] or [-1]
        word = terms[main]
        if not (is_figure and leading):
            costs[main] = inf
        elif word.kinds.isdisjoint(("implied", "altering")) and not word.text.endswith("ed"):
            # A word of the trade can stand for the figure that it leads, but "customer" is no customer rating.
            costs[main] = inf if any(terms[n].means(*_THINGS) for n in leading) else 2 * MODIFIER
        yield Name(sense, terms, tuple(costs), tuple(context), cost)


def _is_generic(term: Term) -> bool:
    return not term.kinds.isdisjoint(("generic", "unit")) or (len(term.text) == 1 and term.text.isascii())


def implied(sense: Sense, *concepts: str, cost: float = 0.3) -> Iterator[Name]:
    return (Name(sense, (concept(it),), (inf,), cost=cost, is_inferred=True) for it in concepts)


class Names:
    """One table's, looked up by their terms."""

    def __init__(self, names: Iterable[Name]) -> None:
        self._by_tag: dict[str, list[Name]] = defaultdict(list)
        for name in names:
            for tag in {tag for it in name.terms for tag in it.tags}:
                self._by_tag[tag].append(name)

    def matches(self, grams: Sequence[Gram]) -> Iterator[Match]:
        starting: dict[int, list[Gram]] = defaultdict(list)
        for gram in grams:
            starting[gram.first].append(gram)
        said = dict.fromkeys(tag for gram in grams for tag in gram.term.tags)
        for name in dict.fromkeys(it for tag in said for it in self._by_tag.get(tag, ())):
            if any(said.keys().isdisjoint(it) for it in name.needed_tags):
                continue
            for first in dict.fromkeys(it.first for it in grams if not name.tags.isdisjoint(it.term.tags)):
                for after, cost, used in _runs(name, starting, first, frozenset()):
                    missing = sum(it for n, it in enumerate(name.omitting) if n not in used)
                    if missing < inf and min(used) < len(name.terms):
                        is_inferred = name.is_inferred or cost + missing >= MODIFIER
                        yield Match(
                            first,
                            after,
                            name.sense,
                            name.cost + cost + missing,
                            is_inferred,
                            max(used) >= len(name.terms),
                        )


def _runs(
    name: Name, starting: dict[int, list[Gram]], at: int, used: frozenset[int], *, is_linked: bool = False
) -> Iterator[tuple[int, float, frozenset[int]]]:
    """The stretches from here on whose words each stand for another of the name's terms."""
    own = [n for n in used if n < len(name.terms)]
    # What it belongs to is said before a name, or after a word such as "of".
    terms = (*name.terms, *name.context) if is_linked or not own else name.terms
    for gram in starting.get(at, ()):
        first = max(own) + 1 if own and has_han(gram.term.text) else 0  # Chinese keeps a name's words in their order
        fits = ((gram.term.distance(it), n) for n, it in enumerate(terms) if n >= first and n not in used)
        if near := [(far, n) for far, n in fits if far is not None]:
            far, n = min(near)
            far /= 1 + bool(used)  # a second word that fits is less likely to do so by chance
            yield gram.after, far, used | {n}
            onward = _runs(name, starting, gram.after, used | {n})
        elif gram.after - at == 1 and _links(gram.term, has_own=bool(own), is_linked=is_linked) and used:
            is_of = bool(own) and not has_han(gram.term.text)  # Chinese says the owner first, and never after the name
            far, onward = 0.2, _runs(name, starting, gram.after, used, is_linked=is_of)
        else:
            continue
        yield from ((after, far + cost, every) for after, cost, every in onward)


def _links(term: Term, *, has_own: bool, is_linked: bool) -> bool:
    """As "per" does in "price per unit", and doesn't in "orders per channel"."""
    return "owning" in term.kinds or (has_own and "linking" in term.kinds) or (is_linked and "article" in term.kinds)
