"""Picks the lines of a search's hits that answer a question. A line counts only if it holds every word asked."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from agent.language.calendars import Calendar
from agent.language.figures import amounts_in
from agent.language.lexicon import lexicon
from agent.planners.builtin.acronyms import with_initials
from agent.planners.builtin.goals import Define, Term
from connectors.documents.model import Document, Passage
from connectors.documents.sentences import sentences
from connectors.documents.versions import in_force_instead
from connectors.text import fold, has_han, mentions, stems

WHOLE = 450  # characters: a line or passage up to this long is quoted in full
IN_LINE, IN_HEADING, IN_TITLE, NEARBY = 1.0, 0.9, 0.6, 0.3


@dataclass(frozen=True)
class Quote:
    text: str
    document: Document
    passage: Passage
    score: float


def lines_of(passage: Passage) -> Iterator[str]:
    """Without the parts that speak to a model: they are never an answer to a person."""
    for line in passage.text.splitlines():
        cues = lexicon().phrases["addresses_model"]
        planted = next((it for it in sentences(line) if any(mentions(it, cue) for cue in cues)), None)
        if kept := (line[: line.index(planted)] if planted else line).strip():
            yield kept


def heading_of(document: Document, passage: Passage) -> str:
    return passage.section.rpartition(" > ")[2] or document.title


def queries_for(goal: Define) -> list[str]:
    """The asker's words; then those without the ones, like "limit", that a document may put another way."""
    asked = [term.names[0] for term in goal.terms]
    firm = " ".join(
        term.names[0] for term in goal.terms if not term.optional and not lexicon().synonyms_of(term.names[0])
    )
    for word in (word for group in lexicon().synonyms for word in group if has_han(word)):
        firm = firm.replace(word, " ")
    return list(dict.fromkeys(filter(None, [" ".join(asked), " ".join(firm.split())])))


def best_quotes(goal: Define, documents: tuple[Document, ...]) -> list[Quote]:
    """Each document's best answer, best first."""
    found = []
    for document in documents:
        quotes = [it for passage in document.passages for it in _quotes(goal, document, passage)]
        quotes = [it for it in quotes if not goal.needs_figure or _has_figure(it.text)]
        found += [max(quotes, key=lambda it: (it.score, _has_figure(it.text)))] if quotes else []
    return sorted(found, key=lambda it: -it.score)


def titled_for(goal: Define, documents: tuple[Document, ...], calendar: Calendar) -> Document | None:
    """The document in force whose title is just what was asked about."""
    asked = {word for term in goal.terms for name in term.names for word in stems(name)}
    titled = [
        it
        for it in documents
        if all(_holds(it.title, term) for term in goal.terms)
        and 2 * len(asked & set(stems(it.title))) > len(stems(it.title))
    ]
    current = [it for it in titled if it.date and it.date <= calendar.today]
    if len(titled) > 1 and not all(it.date for it in titled):
        return None
    return max(current, key=lambda it: it.date or date.min) if current else next(iter(titled), None)


def in_force(quotes: list[Quote], documents: tuple[Document, ...], calendar: Calendar) -> Quote:
    """The best quote, or its counterpart in the latest version of that document that has taken effect."""
    best = quotes[0]
    if not (latest := in_force_instead(best.document, documents, calendar.today)):
        return best
    if quoted := next((it for it in quotes if it.document is latest), None):
        return quoted
    reworded = (it for it in latest.passages if it.section and it.section == best.passage.section)
    return next((Quote(" ".join(lines_of(it))[:WHOLE], latest, it, best.score) for it in reworded), best)


def disagree(one: Quote, other: Quote, calendar: Calendar) -> bool:
    first, second = ({figure.value for figure in amounts_in(it.text, calendar)} for it in (one, other))
    return bool(first and second) and not (first <= second or second <= first)


def _quotes(goal: Define, document: Document, passage: Passage) -> Iterator[Quote]:
    lines = list(lines_of(passage))
    whole = " ".join(lines)
    is_prose = len(whole) <= WHOLE and not any(" | " in line for line in lines)
    titled = _is_heading_for(goal.terms, heading_of(document, passage))
    for text in (it for line in lines for it in _stretches(line)):
        places = [(text, IN_LINE), (passage.section, IN_HEADING), (document.title, IN_TITLE)]
        places += [(whole, NEARBY)] if is_prose else []
        weights = [next((weight for place, weight in places if _holds(place, it)), 0) for it in goal.terms]
        required = [weight for weight, term in zip(weights, goal.terms, strict=True) if not term.optional]
        if not all(required) or (max(required) < IN_HEADING and not (titled and is_prose)):
            continue
        defines = any(_defines(it, goal.terms) for it in sentences(text))
        # One bare word, like a definition, is answered by a passage about it and not by one that mentions it.
        if (goal.definition or goal.is_bare) and not (titled or defines):
            continue
        if goal.expansion and not (titled or _writes_out(text, goal.wording)):
            continue
        shown = whole if is_prose and (titled or NEARBY in required or IN_LINE not in required) else text
        yield Quote(shown, document, passage, sum(weights) + titled + (defines and goal.definition))


def _stretches(line: str) -> list[str]:
    """The line or, if it is long, each sentence with the next."""
    parts = sentences(line)
    return [line] if len(line) <= WHOLE else [" ".join(parts[n : n + 2])[: 2 * WHOLE] for n in range(len(parts))]


def _writes_out(text: str, acronym: str) -> bool:
    says_so = (
        lexicon().cued("expands", text)
        or any(mark in text for mark in ("|", ":", "：", "（"))
        or any(with_initials(acronym.lower(), text))
    )
    return says_so and not lexicon().cued("negation", sentences(text)[0])


def _holds(text: str, term: Term) -> bool:
    return any(mentions(text, name) or (has_han(name) and _holds_in_pieces(fold(text), name)) for name in term.names)


def _holds_in_pieces(text: str, phrase: str) -> bool:
    """A run of Chinese may be several words, which the text can hold in another order or under other names."""
    phrase = fold(phrase)
    covered = {n + step for n in range(len(phrase) - 1) if phrase[n : n + 2] in text for step in (0, 1)}
    for group in lexicon().synonyms:
        words = [fold(word) for word in group]
        if any(word in text for word in words):
            covered |= {at + n for word in words if (at := phrase.find(word)) >= 0 for n in range(len(word))}
    left = [character for n, character in enumerate(phrase) if n not in covered]
    return bool(covered) and len(left) <= 1 and all(character in text for character in left)


def _is_heading_for(terms: tuple[Term, ...], heading: str) -> bool:
    required = [term for term in terms if not term.optional]
    named = {word for term in terms for name in term.names for word in stems(name)}
    words = stems(heading)
    return all(_holds(heading, term) for term in required) and 3 * sum(word in named for word in words) >= len(words)


def _defines(sentence: str, terms: tuple[Term, ...]) -> bool:
    """Whether the sentence opens with the term and goes on to say what it is."""
    if " | " in sentence:
        return all(_holds(sentence.split(" | ")[0], term) for term in terms if not term.optional)
    plain = fold(sentence)
    # "Turnover is high" defines nothing; "turnover is leavers divided by staff" does.
    phrases = [
        *lexicon().phrases["defines"],
        *(lexicon().phrases["copula"] if lexicon().cued("formula", plain) else ()),
    ]
    cues = [cue if has_han(cue) else f" {cue} " for cue in map(fold, phrases)]
    starts = [at for cue in (*cues, ":", "(", " - ", " – ", " — ", "=") if (at := plain.find(cue)) > 0]
    return any(_is_heading_for(terms, plain[:at]) and len(stems(plain[:at])) <= _length(terms) + 2 for at in starts)


def _length(terms: tuple[Term, ...]) -> int:
    return sum(max(len(stems(name)) for name in term.names) for term in terms)


def _has_figure(text: str) -> bool:
    return any(map(str.isdigit, text)) or any(mentions(text, word) for word in lexicon().phrases["amounts"])
