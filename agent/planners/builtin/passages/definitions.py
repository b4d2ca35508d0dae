"""Tells a passage that says what a term is from one that only uses it."""

import re
from collections.abc import Sequence

from agent.language.lexicon import lexicon
from agent.language.workplace.prose import prose
from agent.planners.builtin.acronyms import with_initials
from agent.planners.builtin.goals import Term
from connectors.documents.sentences import sentences
from connectors.text import fold, has_han, stems

# The value is a name or a figure, and no sentence.
_FIELD = re.compile(r"([^:：|]{1,40})[:：] ?[^\sa-z_][^|。]{0,50}(?<![a-z]{4}\.)")


def is_heading_for(terms: Sequence[Term], heading: str) -> bool:
    """Whether it holds the terms, and they are a good part of it."""
    said = prose(heading)
    places = [said.places((*term.names, *term.broader)) for term in terms]
    covered = {n for found in places for place in found for n in place}
    is_whole = all(found or term.optional for found, term in zip(places, terms, strict=True))
    return is_whole and 3 * len(covered) >= len(said.words) > 0


def is_field_for(terms: Sequence[Term], line: str) -> bool:
    """Whether it is a form's field, such as "Supplier: Alder Foods", whose label is the terms and nothing else."""
    if not (field := _FIELD.fullmatch(line)):
        return False
    label = prose(field[1])
    covered = {n for term in terms for place in label.places(term.names) for n in place}
    return len(covered) == len(label.words) > 0


def defines(sentence: str, terms: Sequence[Term]) -> bool:
    """Whether the sentence opens with the term and goes on to say what it is."""
    if " | " in sentence:
        return all(term.optional or prose(sentence.split(" | ")[0]).places(term.names) for term in terms)
    plain = fold(sentence)
    # "Turnover is high" defines nothing; "turnover is leavers divided by staff" does.
    phrases = [
        *lexicon().phrases["defines"],
        *(lexicon().phrases["copula"] if lexicon().cued("formula", plain) else ()),
    ]
    cues = [cue if has_han(cue) else f" {cue} " for cue in map(fold, phrases)]
    starts = [at for cue in (*cues, ":", "(", " - ", " – ", " — ", "=") if (at := plain.find(cue)) > 0]
    longest = sum(max(len(stems(name)) for name in term.names) for term in terms)
    return any(is_heading_for(terms, plain[:at]) and len(stems(plain[:at])) <= longest + 2 for at in starts)


def writes_out(text: str, acronym: str) -> bool:
    says_so = (
        lexicon().cued("expands", text)
        or any(mark in text for mark in ("|", ":", "：", "（"))
        or any(with_initials(acronym.lower(), text))
    )
    return says_so and not lexicon().cued("negation", sentences(text)[0])
