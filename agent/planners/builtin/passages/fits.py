"""Judges whether a sentence, read in its place in a document, answers a question, and how well."""

import re
from dataclasses import dataclass
from functools import cached_property

from agent.language.workplace.prose import Prose, Wanted, prose
from agent.planners.builtin.goals import Define, Term
from agent.planners.builtin.passages.definitions import defines, is_field_for, is_heading_for, writes_out
from connectors.text import has_han, mentions

IN_SENTENCE, IN_HEADING, ABOVE, NEARBY = 1.0, 0.9, 0.8, 0.5  # a term's weight, by where it stands
BROADER = 0.7  # of the weight, for a rule on something that covers the term
OPTIONAL = 0.3
MAJOR, MINOR, SLIGHT = 0.5, 0.2, 0.1  # what else counts for a sentence, or against it
VALUE_WITHIN = 4  # words after its name
OPENING = 3  # words, within which a sentence names what it is about
SHORT = 450  # bytes, since a Chinese character says about as much as three letters
_COMMA = re.compile(r"，|, ")


def is_short(text: str) -> bool:
    return len(text.encode()) <= SHORT


@dataclass(frozen=True)
class Place:
    """A sentence or a row, with what a reader would take it to be about."""

    sentence: str
    line: str
    before: str  # back to the last sentence that named a subject
    after: str  # the next sentence
    lead_in: str  # the sentence that introduces its list
    passage: str
    heading: str
    above: str  # the title and the outer headings


@dataclass(frozen=True)
class Fit:
    goal: Define
    place: Place

    @cached_property
    def score(self) -> float:
        goal, said, heading = self.goal, self._said, prose(self.place.heading)
        score = 0.0
        for term in goal.terms:
            is_whole_topic = self._holds(self.place.above, term)  # then it tells no section from another
            weight = self._weights[term] + MINOR * (is_whole_topic or self._holds(heading.text, term))
            score += (weight + SLIGHT * bool(said.places(term.names[:1]))) * _importance(term)
        score += MAJOR * sum(any(prose(text).places([it]) for text in self._own_texts) for it in goal.compounds)
        score += MAJOR * self._headed + (goal.definition and self._defines)
        score += MINOR * any(it.start == 0 for it in self._asked) + MAJOR * self._is_a_case_of_subject
        score -= MINOR * min(2, len(self._others(said, "subjects", "aspects")))
        score -= MAJOR * (bool(self._others(heading, "subjects")) + self._begins_on_another_subject)
        score -= 2 * MAJOR * self._is_aside
        score -= MINOR * self._opens_with(said, "condition")
        if not goal.wanted:
            has_figure = bool(said.answers(Wanted("figure", is_timed=True)))
            return score + MINOR * bool(said.shows("ruling")) + MINOR * has_figure
        score += MINOR * bool(said.counts(goal.wanted.counted)) + MINOR * self._is_beside_answer
        if goal.wanted.kind in ("duration", "figure") and not any(term.is_aspect for term in goal.terms):
            score += MAJOR * self._grants - MINOR * all(said.is_marked(it, "within") for it in self._answers)
        return score

    @cached_property
    def answers(self) -> bool:
        goal, place = self.goal, self.place
        if self.lacking or place.sentence.rstrip().endswith(("?", "？")):
            return False
        if goal.only_by_name:
            return is_field_for(goal.terms, place.line) or self._gives_value_by_name
        if goal.definition:
            is_written_out = not goal.expansion or self.is_titled or writes_out(place.line, goal.wording)
            return (self.is_titled or self._defines) and is_written_out
        if goal.wanted and not self._answers:
            return False
        if self._misses_the_point:
            return False
        if not self._asked:
            return self._refers_to_subject or self._is_placed_under_subject
        if len(goal.required) > 1 or self.is_titled:
            return True
        # One word is answered by a sentence about it, and not by one that mentions it.
        if goal.wanted:
            return self._is_beside_answer
        said = self._said
        if self._defines or self._places(said, [term for term in goal.terms if term.optional]):
            return True
        return bool(said.shows("ruling")) and not (goal.required[0].is_detail or self._others(said, "subjects"))

    @property
    def unmatched(self) -> tuple[Term, ...] | None:
        """The question's words that it lacks, if it may be saying them another way.

        A word that the vocabulary knows was looked for under all its names, so it is really absent. And a sentence
        on another subject is not this one in other words, however alike the two are.
        """
        goal, said, lacking = self.goal, self._said, self.lacking
        is_of_the_kind = not goal.definition and (not goal.wanted or self._answers) and not self._is_aside
        is_plain = all(len(term.names) == 1 and not term.broader and not _is_a_name(term) for term in lacking)
        holds_enough = bool(self._asked) and 2 * len(lacking) <= len(goal.required)
        is_elsewhere = (lacking and self._others(said, "subjects")) or said.text.rstrip().endswith(("?", "？"))
        return lacking if is_of_the_kind and is_plain and holds_enough and not is_elsewhere else None

    @property
    def _misses_the_point(self) -> bool:
        """In "do I have to come back to work after sick leave?", the point is all in words that are optional."""
        goal = self.goal
        loose = [term for term in goal.terms if term.optional and len(term.names[0]) > 1]
        is_all_there_is = len(goal.required) == 1 and len(loose) > 1 and not (goal.wanted or goal.overview)
        rules_on_it = any(it.start <= OPENING for it in self._asked) and bool(self._said.shows("ruling"))
        return is_all_there_is and not (rules_on_it or any(self._weights[term] for term in loose))

    @property
    def _gives_value_by_name(self) -> bool:
        """As "the call-out fee is $85" does. One word alone, such as "fee", could be anything's."""
        named = self._said.places([self.goal.wording]) if len(self.goal.terms) > 1 and not self._is_aside else []
        return any(0 <= value.start - name.stop <= VALUE_WITHIN for name in named for value in self._answers)

    @property
    def _refers_to_subject(self) -> bool:
        """As "It is limited to 7 days" does, when what was asked about is all that "it" could be."""
        said, clause = self._said, prose(_COMMA.split(self.place.before)[-1])
        refers = self._opens_with(said, "reference") and not self._opens_with(said, "remainder")
        is_named = all(clause.places(term.names) for term in self.goal.required)
        is_alone = not (self._others(clause, "subjects", "aspects") or self._others(said, "subjects", "aspects"))
        is_a_limit = bool(said.shows("ceiling"))  # and not a deadline or a wait
        return bool(self.goal.wanted) and refers and is_named and is_alone and is_a_limit

    @property
    def _is_placed_under_subject(self) -> bool:
        """For a sentence that holds none of the question's words, so that only its place says what it is about."""
        place = self.place
        if all(self._holds(place.lead_in, term) for term in self.goal.required):
            others = (self._said.words[it.start : it.stop] for it in self._others(self._said, "subjects"))
            return self._is_a_case_of_subject or all(mentions(place.lead_in, " ".join(it)) for it in others)
        if self._others(prose(place.heading), "subjects", "aspects") and not self.is_titled:
            return False
        if not self.goal.wanted:
            return self.is_titled
        if self._grants and (self.is_titled or is_heading_for(self.goal.terms, place.above)):
            return True
        first = min(it.start for it in self._answers)
        is_plain = not self._others(self._said, "aspects") and all(
            it.start > first for it in self._others(self._said, "subjects")
        )
        return self.is_titled and (self._said.is_row or (is_plain and is_short(place.passage)))

    @property
    def is_close(self) -> bool:
        """Whether it is on the subject, though it may not answer."""
        subjects = [term for term in self.goal.required if not term.is_aspect]
        held = [term for term in subjects if self._weights[term] >= IN_HEADING * BROADER]
        return 2 * len(held) > len(subjects) or 2 * len(held) == len(subjects) > 2

    @property
    def nearness(self) -> float:
        return self.score + MAJOR * (bool(self.goal.wanted and self._answers) - len(self.lacking))

    @property
    def lacking(self) -> tuple[Term, ...]:
        return tuple(term for term in self.goal.required if not self._weights[term])

    @cached_property
    def is_titled(self) -> bool:
        """Whether its heading is what was asked about, apart from the document that the question names."""
        terms, heading = self.goal.terms, self.place.heading
        own = [it for it in terms if self._holds(self.place.above, it) < 1]
        names_part = any(not it.optional for it in own) and is_heading_for(own, heading)
        return is_heading_for(terms, heading) or (names_part and not self._others(prose(heading), "subjects"))

    def is_sibling_of(self, other: "Fit") -> bool:
        """Whether they are cases of one table or list that the question doesn't choose between."""
        in_one_list = bool(self.place.lead_in) and self.place.lead_in is other.place.lead_in
        are_rows = self._said.is_row and other._said.is_row
        is_a_case = (in_one_list and bool(self.goal.wanted and self._answers)) or self.answers
        holds_as_much = all(self._weights[it] >= min(other._weights[it], IN_HEADING) for it in self.goal.terms)
        return (in_one_list or are_rows) and is_a_case and holds_as_much

    def leans_on(self, neighbour: str) -> bool:
        return any(self._weights[term] <= NEARBY and self._holds(neighbour, term) for term in self.goal.required)

    @property
    def _is_a_case_of_subject(self) -> bool:
        """Whether its list is introduced as "... may take sick leave:", and not as "besides sick leave, you get:"."""
        lead_in = prose(self.place.lead_in)
        return any(it.stop == len(lead_in.words) for term in self.goal.required for it in lead_in.places(term.names))

    @property
    def _begins_on_another_subject(self) -> bool:
        """Then it is a rule on that one, which only mentions what was asked about."""
        asked = self._places(self._said, [term for term in self.goal.required if not term.is_aspect])
        first = min((it.start for it in asked), default=0)
        return any(it.start < first for it in self._others(self._said, "subjects")) and not self._is_a_case_of_subject

    @property
    def _is_aside(self) -> bool:
        in_itself = self._said.shows("aside") or prose(self.place.heading).shows("aside")
        return bool(in_itself) or self._opens_with(prose(self.place.line), "aside")

    @property
    def _grants(self) -> bool:
        """Whether its figure follows a word such as "entitled"."""
        return any(0 <= b.start - a.stop <= 8 for a in self._said.shows("granting") for b in self._answers)

    def _opens_with(self, said: Prose, kind: str) -> bool:
        return any(it.start == 0 for it in said.shows(kind))

    @property
    def _said(self) -> Prose:
        return prose(self.place.sentence)

    @property
    def _own_texts(self) -> tuple[str, ...]:
        return self.place.sentence, self.place.lead_in, self.place.heading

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
        places = self._places(self._said, self.goal.required)
        return [it for it in places if not (self.goal.wanted and self._said.is_charged(it))]

    @cached_property
    def _answers(self) -> list[range]:
        ahead = any(prose(name).shows("ahead") for term in self.goal.terms for name in term.names)
        wanted, said = self.goal.wanted or Wanted("figure"), self._said
        found = said.answers(wanted, ahead=ahead)
        if wanted.kind in ("bound", "duration", "count", "figure"):
            # "No salary limit" says nothing about a limit on hours.
            others = [it.start for it in self._others(said, "subjects", "aspects")]
            found = found + [it for it in said.denied_limits if not any(n in it for n in others)]
        return found

    @property
    def _is_beside_answer(self) -> bool:
        """Whether a figure stands near a word of the question, with no other subject between them."""
        others = self._others(self._said, "subjects")
        gaps = (range(min(a.stop, b.stop), max(a.start, b.start)) for a in self._asked for b in self._answers)
        return any(len(gap) <= 15 and not any(it.start in gap for it in others) for gap in gaps)

    @cached_property
    def _weights(self) -> dict[Term, float]:
        place, has_own_subject = self.place, bool(self._others(self._said, "subjects"))
        texts = [
            (place.sentence, IN_SENTENCE),
            (place.heading, IN_HEADING),
            (place.lead_in, IN_HEADING),
            (place.above, ABOVE),
        ]
        if not has_own_subject:  # otherwise it takes none from its neighbours
            texts += [(place.before, NEARBY)]
            texts += [] if self._others(prose(place.after), "subjects") else [(place.after, NEARBY)]
        weights = {term: max(weight * self._holds(text, term) for text, weight in texts) for term in self.goal.terms}
        if has_own_subject and not self._grants:  # under "Equipment", a rule on laptops is none on phones
            exact = [text for text, _ in texts]
            weights |= {
                term: 0
                for term in weights
                if not (self._holds(place.sentence, term) or any(self._holds(it, term) == 1 for it in exact))
            }
        return weights

    def _holds(self, text: str, term: Term) -> float:
        if prose(text).places(term.names) or _holds_in_pieces(text, term):
            return 1
        if term.is_aspect and prose(term.names[0]).shows("deadline") and prose(text).deadlines:
            return 1
        return BROADER * bool(prose(text).places(term.broader))

    def _places(self, said: Prose, terms: list[Term]) -> list[range]:
        return [place for term in terms for place in said.places((*term.names, *term.broader))]

    def _others(self, said: Prose, *kinds: str) -> list[range]:
        """Where it speaks of things of those kinds that the question doesn't."""
        asked = {n for place in self._places(said, list(self.goal.terms)) for n in place}
        found = (place for place, sense in said.phrases if sense.kinds & {*kinds})
        return [place for place in found if asked.isdisjoint(place) and not said.is_charged(place)]


def _importance(term: Term) -> float:
    return OPTIONAL if term.optional and not term.is_sought else 1


def _is_a_name(term: Term) -> bool:
    """Or a number. Neither has another way to be said."""
    return term.names[0][0].isupper() or any(map(str.isdigit, term.names[0]))


def _holds_in_pieces(text: str, term: Term) -> bool:
    """A long Chinese word may be two, which the text can hold apart, and a short one may be a particle and a verb."""
    word = term.names[0]
    if len(term.names) > 1 or not has_han(word):
        return False
    if len(word) > 3:
        return mentions(text, word[:2]) and mentions(text, word[2:])
    return len(word) > 1 and bool(prose(word[0]).shows("passive")) and mentions(text, word[1:])
