"""Reads a clause as questions for the documents, from its text and the workplace vocabulary."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import get_args

from agent.catalog.linker import Span, says
from agent.language.lexicon import lexicon
from agent.language.tokens import Key, key
from agent.language.workplace.phrases import Phrase, phrases_in
from agent.language.workplace.prose import Want, Wanted, prose
from agent.planners.builtin.clause import QUANTITIES, RANKS
from agent.planners.builtin.goals import Define, NotUnderstood, Term
from connectors.documents.search.provisions import mentioned
from connectors.text import Glossary, has_han

WANTS: tuple[Want, ...] = get_args(Want)
_ASKING = (*WANTS, "asking", "choosing")
_FUNCTION_WORDS = (*_ASKING, "ignored", "auxiliary", "modal", "personal", "pronoun", "past", "defining")
# The asker's own sum, which the rule that covers it won't repeat.
_SUM = re.compile(r"(?:\b[A-Z]{2})?[$£€¥] ?\d[\d,.]*k?|\d[\d,.]* ?(?:dollars|euros|pounds|[元塊])")
_PAUSES = frozenset(",;?!.。\n")


def read_inquiries(
    spans: list[Span], text: str, last: Define | None, glossary: Glossary, failure: NotUnderstood, *, definition: bool
) -> Define:
    """Raises `failure` if the clause is no question, or is one for the tables."""
    spans = [span for span in spans if span.text]
    start, end = spans[0].start, spans[-1].end
    if last and last.asked and last.asked in text and text[start:end].strip(",;?!.。 ") in last.asked:
        return last  # the story that led up to it was read with it
    phrases = [it for it in phrases_in(text, _own_names(spans, glossary)) if it.start >= start]
    own = [it for it in phrases if it.start < end]
    if not own:
        raise failure
    inquiries = [_Inquiry(own, text, spans)] if definition else _inquiries(phrases, end, text, spans)
    goals: list[Define] = []
    for inquiry in inquiries:
        is_same_breath = bool(goals) or bool(last and last.asked and last.asked in text)
        definition = definition and not inquiry.is_about_a_case
        goal = inquiry.goal(definition=definition)
        if last and (is_same_breath or inquiry.says("pronoun") or not inquiry.says("personal")):
            goal = _leaning_on(last, goal)
        if not inquiry.may_be_documented(goal):
            if not inquiry.may_be_named(goal):
                raise failure
            goal = replace(goal, only_by_name=True, overview=False, wording=inquiry.name)
        is_for_tables = goal.only_by_name or (not definition and inquiry.is_more_likely_for_tables(failure))
        strange = failure.words if failure.template == "unknown_words" and inquiry.may_ask_for_a_figure else ()
        goals.append(last := replace(goal, strange_to_tables=strange, otherwise=failure if is_for_tables else None))
    asked = text[own[0].start : inquiries[-1].phrases[-1].end]
    return replace(goals[0], further=tuple(goals[1:]), asked=asked)


def read_citation(spans: list[Span], text: str, glossary: Glossary, failure: NotUnderstood) -> Define | None:
    """For a clause that asks after a numbered provision. Its other words name the document, or the point."""
    start, end = spans[0].start, spans[-1].end
    if not (cited := mentioned(text[start:end])):
        return None
    first, last = start + cited.start, start + cited.end
    rest = " " * start + text[start:first] + ";" * (last - first) + text[last:end]
    phrases = [it for it in phrases_in(rest, _own_names(spans, glossary)) if _is_content(it)]
    in_tables = any(link.table for it in spans for link in it.links if not first <= it.start < last)
    terms = tuple(_term(it, definition=False) for it in phrases)
    wording = text[
        min([first, *(it.start for it in phrases)]) : max([last, *(it.end for it in phrases if _is_telling(it))])
    ]
    return Define(terms, wording, provision=cited, citation=text[first:last], otherwise=failure if in_tables else None)


@dataclass(frozen=True)
class _Inquiry:
    """One question, with whatever was told before it."""

    phrases: list[Phrase]
    text: str
    spans: list[Span]

    def says(self, *kinds: str) -> bool:
        return any(it.is_a(*kinds) for it in self.phrases)

    @property
    def is_about_a_case(self) -> bool:
        """Whether it asks for a rule in the words of a definition, as "does it count as leave?" does."""
        is_calculation = self.says("figure") and self.says("subjects") and not self._in_tables
        return self.says("subjects") and (is_calculation or self.says("personal") or self.phrases[0].is_a("auxiliary"))

    @property
    def name(self) -> str:
        """What it asks about, as typed."""
        return self._stretch([it for it in self.phrases if _is_content(it)])

    def goal(self, *, definition: bool) -> Define:
        given = next(prose(self._stretch(self.phrases)).quantities(), None)
        sums = {n for it in _SUM.finditer(self.text) for n in range(*it.span())}
        content = [it for it in self.phrases if _is_content(it) and it.start not in sums]
        content = [it for it in content if not (given and _is_quantity(it))]
        terms = [replace(_term(it, definition=definition), is_sought=self._is_sought(it)) for it in content]
        terms = [
            replace(term, optional=False) if self._ends_a_name(it) else term
            for it, term in zip(content, terms, strict=True)
        ]
        if definition and all(term.optional for term in terms):  # "what is a period?" has nothing more telling
            terms = [replace(term, optional=False) for term in terms]
        named = [it for it, term in zip(content, terms, strict=True) if not term.optional or it.is_a("policy")]
        wanted = None if definition else self._wanted()
        return Define(
            tuple(dict.fromkeys(terms)),
            self._stretch(named),
            definition,
            wanted,
            given,
            compounds=tuple(self._stretch([*it]) for it in pairwise(content) if self._is_compound(*it)),
            overview=self.says("policy") and not (wanted or definition),
            expansion=lexicon().cued("expands", self.text),
            question=self._stretch(self.phrases) + "?",
            sounds_like_a_rule=self._sounds_like_a_rule,
        )

    def may_be_documented(self, goal: Define) -> bool:
        if all(term.names[0].isdigit() for term in goal.required):
            return False
        if goal.definition:  # "what's overdue?" only looks like "what's churn?"
            return self.says("defining") or not self.says("records")
        if all(term.is_aspect for term in goal.required):  # "who owns it?" doesn't say what it is about
            is_bare = len(goal.required) == 1 and self.says("bounds", "choosing")
            if is_bare or self.says("pronoun"):
                return False
        if self._is_all_in_tables and not self._speaks_of_rules:
            return False
        if self.says("modal", "policy") and not (self.says("past") and self._in_tables):
            return True
        if self.says("records") or (
            self.says("past") and (self._in_tables or self.says("subjects") or not self.says("personal"))
        ):
            return False
        if self.says("choosing") and not self.says("personal", "aspects"):  # "who is on sick leave?"
            return not (self._in_tables or self.says("subjects", "details"))
        if self._in_tables and any(span.period and not span.number for span in self.spans):
            return self.says("personal", "subjects") and not self._is_all_in_tables
        if self.says("bounds", "personal"):
            return True
        counts = goal.wanted and goal.wanted.kind in ("count", "figure", "money")
        asks = self.says(*_ASKING, "auxiliary") or (self.says("subjects") and not self._in_tables)
        return asks and not (counts and self._is_all_in_tables)

    def may_be_named(self, goal: Define) -> bool:
        """As "who is the supplier?" and "what is the call-out fee?" may be, unlike "who is on leave?"."""
        is_plain = not (self._in_tables or self.says("records", "pronoun", "personal"))
        has_preposition = any(it.text.lower() in ("on", "in", "at", "在") for it in self.phrases[:3])
        asks_for_a_value = goal.definition or (self.says(*_ASKING) and not self.says("count", "past"))
        return asks_for_a_value and bool(goal.terms) and is_plain and not has_preposition

    def is_more_likely_for_tables(self, failure: NotUnderstood) -> bool:
        if self.says("records", "past"):
            return not self.says("modal", "policy")
        if self.says("modal", "policy", "personal"):
            return (self._in_tables or self.says("tallied")) and not self._speaks_of_rules
        if self._in_tables or self.says("count", "choosing", "tallied"):
            return True
        return bool(failure.words) and not self._speaks_of_rules

    @property
    def may_ask_for_a_figure(self) -> bool:
        return says(self.spans, *RANKS, *QUANTITIES, "sum", "avg") and not self.says("modal", "policy", "personal")

    @property
    def _speaks_of_rules(self) -> bool:
        return self.says("policy", "subjects", "aspects", "bounds", "duration", "time", "frequency")

    @property
    def _sounds_like_a_rule(self) -> bool:
        is_about_a_subject = self.says("subjects") and not self.says("count", "figure", "money")
        asks = is_about_a_subject or self.says("modal", "policy", "needing", "bounds", "duration", "time")
        return asks and not self.says("records", "past", "tallied")

    @property
    def _in_tables(self) -> bool:
        return any(self._is_linked(it) for it in self.phrases if _is_telling(it))

    @property
    def _is_all_in_tables(self) -> bool:
        telling = [it for it in self.phrases if _is_telling(it) and not it.text.isdigit()]
        return bool(telling) and all(map(self._is_linked, telling))

    def _is_linked(self, phrase: Phrase) -> bool:
        covering = (span for span in self.spans if span.start <= phrase.start and phrase.end <= span.end)
        return any(link.table or link.kind == "metric" for span in covering for link in span.links)

    def _wanted(self) -> Wanted | None:
        asking = [(n, kind) for n, it in enumerate(self.phrases) for kind in WANTS if it.is_a(kind)]
        asking = [(n, kind) for n, kind in asking if self._asks_for(n, kind)]
        if not asking:
            # "Can I spend my budget on books?" asks for no figure.
            return Wanted("bound") if self.says("bounds") and not self.phrases[0].is_a("modal") else None
        n, kind = asking[0]
        if kind == "time" and any(prose(it.text).shows("identifier") for it in self.phrases):
            return Wanted("figure")  # 幾號 asks for a day of the month, or for a number
        if kind != "count":
            units = prose(self.phrases[n].text)
            unit = tuple(" ".join(units.words[it.start : it.stop]) for it in units.shows("unit"))
            topics = [it for it in self.phrases if _is_telling(it) or it.text == "time"]
            is_timed = any(prose(name).shows("timed") for it in topics for name in (it.text, *it.sense.names))
            return Wanted(kind, unit, is_timed)
        counted = [name for it in self.phrases[n + 1 : n + 4] if _is_content(it) for name in (it.text, *it.sense.names)]
        if any(prose(name).shows("unit") for name in counted):  # "how many sick days"
            return Wanted("duration")
        return Wanted(kind, tuple(counted))

    def _asks_for(self, n: int, kind: Want) -> bool:
        """A word that could ask for that kind of answer may have another job in the sentence."""
        word, earlier = key(self.phrases[n].text), self.phrases[:n]
        if word == ("when",):  # "can I claim it when I travel?"
            return self._opens(n)
        if kind == "person":  # "who is eligible?" asks for a condition
            return not any("eligible" in it.sense.names for it in self.phrases)
        return kind not in ("figure", "money") or not any(key(it.text) == ("which",) for it in earlier)

    def _is_sought(self, phrase: Phrase) -> bool:
        n = self.phrases.index(phrase)
        return n > 0 and key(self.phrases[n - 1].text) in (("what",), ("which",))

    def _is_compound(self, first: Phrase, second: Phrase) -> bool:
        """The vocabulary has its own names whole, so one of the two is a word that it doesn't know."""
        return self.text[first.end : second.start] == " " and not (first.sense.kinds and second.sense.kinds)

    def _ends_a_name(self, phrase: Phrase) -> bool:
        """As "hours" does in "how many credit hours", where it is more than the unit of the answer."""
        n = self.phrases.index(phrase)
        return n > 1 and self.phrases[n - 2].is_a("count") and not self.phrases[n - 1].sense.kinds

    def _opens(self, n: int) -> bool:
        following = self.phrases[n + 1 : n + 2]
        return not following or following[0].is_a("auxiliary", "modal", "past") or following[0].text in ("s", "will")

    def _stretch(self, phrases: list[Phrase]) -> str:
        return self.text[phrases[0].start : phrases[-1].end] if phrases else ""


def asks_for_a_rule(clause: str) -> bool:
    """Whether it plainly asks what one may or must do, whatever else its words could mean."""
    phrases = phrases_in(clause)
    is_pointed = any(it.is_a("subjects", "duration", "time") for it in phrases)
    return is_pointed and any(it.is_a("modal", "policy", "needing") for it in phrases)


def _inquiries(phrases: list[Phrase], end: int, text: str, spans: list[Span]) -> list[_Inquiry]:
    """Those that begin before `end`. A story belongs to the question after it, or else to the one before."""
    groups: list[list[Phrase]] = []
    story: list[Phrase] = []
    for piece in _pieces(phrases, text):
        if piece[0].start >= end and (groups or not story):
            break
        story += piece
        if _asks(piece, text):
            groups, story = [*groups, story], []
    groups = [*groups[:-1], groups[-1] + story] if groups else [story]
    return [_Inquiry(it, text, spans) for it in groups]


def _pieces(phrases: list[Phrase], text: str) -> Iterator[list[Phrase]]:
    piece = phrases[:1]
    for before, phrase in pairwise(phrases):
        is_pause = not _PAUSES.isdisjoint(text[before.end : phrase.start]) and not phrase.text.isdigit()
        asks_again = before.text.lower() == "and" and phrase.is_a(*_ASKING, "auxiliary", "modal")
        if is_pause or asks_again:
            yield piece
            piece = []
        piece.append(phrase)
    yield piece


def _asks(phrases: list[Phrase], text: str) -> bool:
    opens = not has_han(phrases[0].text) and phrases[0].is_a("auxiliary", "modal")
    asking = [it for it in phrases if it.is_a(*_ASKING) and (it.text.lower() != "when" or it is phrases[0])]
    is_either_or = any(it.is_a("modal") and "不" in it.text for it in phrases)
    return opens or is_either_or or bool(asking) or text[phrases[-1].end :].lstrip().startswith("?")


def _leaning_on(last: Define, goal: Define) -> Define:
    """A question that names no subject, as "is it paid?" doesn't, is about the last one."""
    if not all(term.is_aspect for term in goal.required) or not (goal.required or goal.wanted):
        return goal
    subjects = tuple(term for term in last.required if not term.is_aspect)
    wording = " ".join(filter(None, [*(term.names[0] for term in subjects), goal.wording]))
    return replace(goal, terms=subjects + goal.terms, wording=wording, question=f"{last.wording}: {goal.question}")


def _is_content(phrase: Phrase) -> bool:
    return phrase.is_a("loose", "subjects", "aspects", "bounds") or not phrase.is_a(*_FUNCTION_WORDS)


def _is_telling(phrase: Phrase) -> bool:
    names_a_kind = phrase.is_a("policy") and not phrase.sense.names
    return _is_content(phrase) and not (phrase.is_a("loose") or names_a_kind)


def _is_quantity(phrase: Phrase) -> bool:
    said = prose(phrase.text)
    return (
        bool(said.numbers)
        and not phrase.is_a("loose")
        and (len(said.words) == len(said.numbers[0]) or any(said.quantities()))
    )


def _term(phrase: Phrase, *, definition: bool) -> Term:
    names = tuple(dict.fromkeys((phrase.text, *phrase.sense.names)))
    is_aspect = phrase.is_a("aspects", "bounds") and not (definition or phrase.is_a("subjects"))
    return Term(
        names, () if definition else phrase.sense.broader, not _is_telling(phrase), is_aspect, phrase.is_a("details")
    )


def _own_names(spans: list[Span], glossary: Glossary) -> dict[Key, tuple[str, ...]]:
    """The workspace's other names for the clause's words."""
    own = {}
    for span in spans:
        linked = [it.value or it.name for it in span.links if it.kind in ("metric", "value", "term") and not it.partial]
        names = [name.replace("_", " ") for it in (span.text, *linked) for name in glossary.names_for(it)]
        if len(set(map(key, names))) > 1:
            own[key(span.text)] = tuple(dict.fromkeys(names))
    return own
