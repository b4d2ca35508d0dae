"""Checks "highest", "lowest" and "second" against the order of the figures."""

from collections.abc import Iterator

from agent.answer.checks.series import End, Rankable, Series
from agent.answer.checks.statements import MEASURE, Name, Statement
from agent.catalog.linker import Span, says
from agent.language.lexicon import lexicon

RANKS = ("highest", "lowest", "worst", "best", "slowest", "fastest", "placed")
COMPARATIVES = ("more", "fewer", "slower", "faster")
_PLACES = {"second": 1, "third": 2, "fourth": 3}


def ranking_faults(statements: list[Statement], question: list[Statement], rankable: Rankable) -> Iterator[str]:
    judge = _Judge(rankable, statements, for_each=any(it.says("by") for it in question))
    claimed = [(word, it) for it in statements for word in _rank_words(it)]
    for word, statement in claimed:
        yield from judge.faults(word, statement, judge.subjects(word, statement), _modifiers(word, statement))
    asked = [(word, it) for it in question for word in _rank_words(it) if word.plays(*RANKS)]
    if len(asked) == 1 and not claimed:
        # Asked for the highest, a bare name is a claim that it is.
        for statement, names in [(it, found) for it in statements if (found := judge.varying(it))][:1]:
            modifiers = _modifiers(*asked[0])
            yield from judge.faults(asked[0][0], statement, names if modifiers else names[:1], modifiers)


def _rank_words(statement: Statement) -> list[Span]:
    """With no "than" in sight, "the higher" ranks too."""
    spans = statement.spans
    compares = statement.says("than", "above", "below", "compare", "rose", "fell") or bool(statement.figures)

    def ranks(word: Span, after: list[Span]) -> bool:
        if word.plays("no_rank", "trend", "breakdown", "ascending"):
            return False
        if any(link.name != MEASURE for link in word.linked("value")):
            return False
        # "前" ranks only before a number; alone it means "before".
        if word.text in lexicon().phrases["leaders"] and not word.text.isascii() and not any(it.number for it in after):
            return False
        return word.plays(*RANKS) or (word.plays(*COMPARATIVES) and not compares and len(word.text) > 1)

    return [it for n, it in enumerate(spans) if ranks(it, spans[n + 1 : n + 2])]


def _modifiers(word: Span, statement: Statement) -> list[Span]:
    """The words that say which place, or how many places: "second", "top 3", "not the"."""
    n = statement.spans.index(word)
    before = [it for it in statement.spans[max(0, n - 2) : n] if it.plays(*_PLACES, "next", "not") or it.number]
    before += [it for it in statement.spans[max(0, n - 4) : max(0, n - 2)] if it.text.lower() == "not"]
    after = [it for it in statement.spans[n + 1 : n + 2] if it.number]
    return [*before, *after, *([word] if word.plays(*_PLACES) else [])]


class _Judge:
    def __init__(self, rankable: Rankable, statements: list[Statement], *, for_each: bool) -> None:
        self.rankable, self.statements, self.for_each = rankable, statements, for_each

    def varying(self, statement: Statement) -> list[Name]:
        return [it for it in statement.names if any(series.varies for series in self.rankable.series(it, statement))]

    def subjects(self, word: Span, statement: Statement) -> list[Name]:
        """The names that the word could be said of: those of the nearest clause that has one which varies."""
        clause, names = statement.clause_at(word.start), self.varying(statement)
        if here := [it for it in names if it in statement.in_clause(clause)]:
            return [here[0], *(it for it in here if it.dimension != here[0].dimension)]
        if any(statement.stands_for(it.dimension, clause) for it in names) and statement.figures_in(clause):
            return []  # "the smallest region had 5" names none
        earlier = [it for it in names if it.span.start < word.start]
        if names:
            following = [it for it in names if it in statement.in_clause(clause + 1)]
            return [*earlier[-1:], *earlier[:1], *following] or names[:1]
        position = self.statements.index(statement)
        introduces = statement.text.rstrip(" *").endswith(":")
        around = self.statements[position + 1 : position + 4] if introduces else statement.before[:1]
        return next(filter(None, map(self.varying, around)), statement.in_clause(clause))[:1]

    def faults(self, word: Span, statement: Statement, subjects: list[Name], modifiers: list[Span]) -> Iterator[str]:
        found = [series for name in subjects for series in self.rankable.series(name, statement)]
        found = [it for it in found if word.plays(*RANKS) or len(it.among) == 2]
        if not found:
            return
        places = _places(modifiers)
        ends = [(it, end) for it in found for end in self.rankable.ends(word, it.cell.measure, statement)]
        is_denied = says(modifiers, "not")
        if not any(self._holds(series, end, places) != is_denied for series, end in ends):
            said = " ".join(dict.fromkeys(it.text for it in sorted([word, *modifiers], key=lambda it: it.start)))
            yield f"The results don't show that {subjects[0].span.text} is {said}. Read their order again."
        elif not modifiers and (tied := self._unnamed_tie(found, statement)):
            yield f"{subjects[0].span.text} is tied with {tied}. Name every one that ties."

    def _holds(self, series: Series, end: End, places: range) -> bool:
        picks_extreme = series.cell.measure.startswith("max" if end == "highest" else "min")
        if picks_extreme and (self.for_each or len(series.among) == 1):
            return True  # the word is the measure's own name
        if series.is_cut:
            return series.sorted_by == end and series.ahead(end) in places  # the other end was never seen
        if len(series.among) == 1:
            # One figure ranks nothing, unless the query itself may have picked out the extreme.
            may_pick = not series.rows.scope and any(it in series.rows.sql.lower() for it in ("max", "min"))
            return may_pick or not series.is_filter
        return series.ahead(end) in places

    def _unnamed_tie(self, found: list[Series], statement: Statement) -> str:
        said = frozenset().union(*(name.values for it in self.statements for name in it.names))
        tied = [
            [it.label for it in series.among if it.value == series.cell.value and not it.tags[series.dimension] & said]
            for series in found
        ]
        return tied[0][0] if all(tied) and not lexicon().cued("ties", statement.text) else ""


def _places(modifiers: list[Span]) -> range:
    """How many rows may be ahead."""
    for role, ahead in _PLACES.items():
        if says(modifiers, role):
            return range(ahead, ahead + 1)
    if says(modifiers, "next"):
        return range(1, 3)
    return range(max((it.number for it in modifiers if it.number), default=1))
