"""Judges whether a sentence, read in its place in a document, answers a question, and how well."""

from dataclasses import dataclass
from functools import cached_property

from agent.language.workplace.prose import Prose, Wanted, prose
from agent.planners.builtin.definitions import defines, is_heading_for, writes_out
from agent.planners.builtin.goals import Define, Term
from connectors.text import has_han, mentions

IN_SENTENCE, IN_HEADING, ABOVE, IN_LINE, NEARBY = 1.0, 0.9, 0.6, 0.5, 0.3
BROADER = 0.7  # of the weight, for a rule on something that covers the term
OPTIONAL = 0.3
TITLED = 0.6
ASIDE = 0.2  # for each thing spoken of that was not asked about


@dataclass(frozen=True)
class Place:
    """A sentence or a row, with what a reader would take it to be about."""

    sentence: str
    line: str
    lead_in: str  # the line that introduces its list
    passage: str
    heading: str
    above: str  # the title and the outer headings


@dataclass(frozen=True)
class Fit:
    goal: Define
    place: Place

    @cached_property
    def score(self) -> float:
        goal, said = self.goal, self._said
        score = sum(self._weight(term) * (OPTIONAL if term.optional else 1) for term in goal.terms)
        score += TITLED * self._headed + (goal.definition and self._defines)
        score -= ASIDE * min(3, len(self._others(said, "subjects", "aspects")))
        score -= ASIDE * 2 * bool(self._others(prose(self.place.heading), "subjects"))
        score -= TITLED * bool(prose(self.place.line).shows("example"))
        if goal.wanted:
            score += OPTIONAL * bool(said.counts(goal.wanted.counted)) + ASIDE * self._is_beside_answer
            score += ASIDE * bool(said.shows("granting") and goal.wanted.kind in ("duration", "figure"))
        return score + 0.1 * bool(said.numbers)

    @cached_property
    def answers(self) -> bool:
        goal, weights = self.goal, [self._weight(term) for term in self.goal.required]
        if not all(weights) or self.place.sentence.rstrip().endswith(("?", "？")):
            return False
        if goal.definition:
            is_written_out = not goal.expansion or self.is_titled or writes_out(self.place.line, goal.wording)
            return (self.is_titled or self._defines) and is_written_out and (not goal.wanted or bool(self._answers))
        if goal.wanted and not self._answers:
            return False
        if not self._asked:  # only its surroundings name the subject
            is_led_in = all(self._holds(self.place.lead_in, term) for term in goal.required)
            return (self.is_titled or is_led_in) and not (goal.wanted and self._others(self._said, "subjects"))
        if len(weights) > 1 or self.is_titled:
            return True
        # One word is answered by a sentence about it, and not by one that mentions it.
        if goal.wanted:
            return self._is_beside_answer
        return self._defines or (bool(self._said.shows("ruling")) and not self._others(self._said, "subjects"))

    @property
    def is_close(self) -> bool:
        """Whether it is on the subject, though it may not answer."""
        subjects = [term for term in self.goal.required if not term.is_aspect]
        held = [term for term in subjects if self._weight(term) >= IN_HEADING * BROADER]
        return 2 * len(held) > len(subjects)

    @cached_property
    def is_titled(self) -> bool:
        return is_heading_for(self.goal.terms, self.place.heading)

    @property
    def leans_on_passage(self) -> bool:
        return any(self._weight(term) <= NEARBY for term in self.goal.required)

    @property
    def _said(self) -> Prose:
        return prose(self.place.sentence)

    @property
    def _defines(self) -> bool:
        return defines(self.place.sentence, self.goal.terms)

    @cached_property
    def _headed(self) -> float:
        """How much of the heading is what was asked about."""
        heading = prose(self.place.heading)
        named = {n for place in self._places(heading, self.goal.required) for n in place}
        return len(named) / len(heading.words) if named else 0

    @cached_property
    def _asked(self) -> list[range]:
        return self._places(self._said, self.goal.required)

    @cached_property
    def _answers(self) -> list[range]:
        ahead = any(prose(name).shows("ahead") for term in self.goal.terms for name in term.names)
        return self._said.answers(self.goal.wanted or Wanted("figure"), ahead=ahead)

    @property
    def _is_beside_answer(self) -> bool:
        """Whether a figure stands near a word of the question, with no other subject between them."""
        others = self._others(self._said, "subjects")
        gaps = (range(min(a.stop, b.stop), max(a.start, b.start)) for a in self._asked for b in self._answers)
        return any(len(gap) <= 15 and not any(it.start in gap for it in others) for gap in gaps)

    def _weight(self, term: Term) -> float:
        return self._weights[term]

    @cached_property
    def _weights(self) -> dict[Term, float]:
        place = self.place
        texts = [(place.sentence, IN_SENTENCE), (place.heading, IN_HEADING), (place.lead_in, IN_HEADING)]
        texts += [(place.above, ABOVE)]
        # A sentence with a subject of its own doesn't take one from its neighbours.
        if not self._others(self._said, "subjects"):
            texts += [(place.line, IN_LINE)]
            is_alone = self._said.is_row or self._others(prose(place.line), "subjects")
            texts += [] if is_alone else [(place.passage, NEARBY)]
        return {term: max(weight * self._holds(text, term) for text, weight in texts) for term in self.goal.terms}

    def _holds(self, text: str, term: Term) -> float:
        if prose(text).places(term.names) or _holds_in_pieces(text, term):
            return 1
        return BROADER * bool(prose(text).places(term.broader))

    def _places(self, said: Prose, terms: list[Term]) -> list[range]:
        return [place for term in terms for place in said.places((*term.names, *term.broader))]

    def _others(self, said: Prose, *kinds: str) -> list[range]:
        """Where it speaks of things of those kinds that the question doesn't."""
        asked = {n for place in self._places(said, list(self.goal.terms)) for n in place}
        return [place for place, sense in said.phrases if sense.kinds & {*kinds} and asked.isdisjoint(place)]


def _holds_in_pieces(text: str, term: Term) -> bool:
    """A long Chinese word may be two, which the text can hold apart."""
    word = term.names[0]
    return (
        len(term.names) == 1
        and len(word) > 3
        and has_han(word)
        and mentions(text, word[:2])
        and mentions(text, word[2:])
    )
