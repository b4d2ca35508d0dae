"""Picks the sentences and rows of a search's hits that answer a question."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from agent.language.calendars import Calendar
from agent.language.figures import amounts_in
from agent.language.lexicon import lexicon
from agent.language.workplace.prose import prose
from agent.planners.builtin.fits import Fit, Place
from agent.planners.builtin.goals import Define
from agent.planners.builtin.scales import steps_for
from connectors.documents.model import Document, Passage
from connectors.documents.sentences import sentences
from connectors.documents.versions import in_force_instead
from connectors.text import mentions, stems

WHOLE = 450  # characters: a line or passage up to this long is quoted in full
AS_GOOD = 0.35  # scores this close can't tell two sentences apart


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
    """The asker's words; then only those that a passage has to hold; then only their subjects."""
    subjects = [term for term in goal.required if not term.is_aspect]
    queries = (" ".join(term.names[0] for term in terms) for terms in (goal.terms, goal.required, subjects))
    return list(dict.fromkeys(filter(None, queries)))


def best_quotes(goal: Define, documents: tuple[Document, ...]) -> list[Quote]:
    """Each passage's answer, best first."""
    found = (_quote(goal, document, passage) for document in documents for passage in document.passages)
    return sorted(filter(None, found), key=lambda it: -it.score)


def closest(goal: Define, documents: tuple[Document, ...]) -> Quote | None:
    """The line that comes nearest, when none answers."""
    near = (
        Quote(_shown(fit), document, passage, fit.score)
        for document in documents
        for passage in document.passages
        for fit in _fits(goal, document, passage)
        if fit.is_close
    )
    return max(near, key=lambda it: it.score, default=None)


def titled_for(goal: Define, documents: tuple[Document, ...], calendar: Calendar) -> Document | None:
    """The document in force whose title is just what was asked about."""
    asked = {word for term in goal.terms for name in term.names for word in stems(name)}
    titled = [
        it
        for it in documents
        if all(prose(it.title).places(term.names) for term in goal.terms)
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


def _fits(goal: Define, document: Document, passage: Passage) -> Iterator[Fit]:
    lines, lead_in = list(lines_of(passage)), ""
    above, heading = f"{document.title}. {passage.section.rpartition(' > ')[0]}", heading_of(document, passage)
    for line in lines:
        for sentence in [line] if " | " in line else sentences(line):
            yield Fit(goal, Place(sentence, line, lead_in, " ".join(lines), heading, above))
        if _leads_in(line):
            lead_in = sentences(line)[-1]
        elif len(sentences(line)) > 1 and not line.rstrip().endswith("。"):
            lead_in = ""  # a paragraph ends the list


def _quote(goal: Define, document: Document, passage: Passage) -> Quote | None:
    if not (fits := [it for it in _fits(goal, document, passage) if it.answers]):
        return None
    best, lines = max(fits, key=lambda it: it.score), list(lines_of(passage))
    has_rows = any(" | " in line for line in lines)
    shown = {
        lines.index(it.place.line): _shown(it)
        for it in sorted(fits, key=lambda it: it.score)
        if it.score > best.score - AS_GOOD
    }
    steps = steps_for(goal.given, lines) if goal.given else []
    if steps and any(it.place.line == lines[n] for it in fits for n in steps):
        shown = {n: lines[n] for n in steps}
    elif best.leans_on_passage or (best.is_titled and not has_rows and len(best.place.passage) <= WHOLE):
        shown = dict(enumerate(lines))
    elif _leads_in(best.place.line):
        shown |= dict(list(enumerate(lines))[lines.index(best.place.line) + 1 :])
    shown |= {n: line for n, line in enumerate(lines) if best.place.lead_in and line.endswith(best.place.lead_in)}
    order = sorted(shown)
    rest = (_joint(lines[one], is_next=two == one + 1) + shown[two] for one, two in pairwise(order))
    return Quote(shown[order[0]] + "".join(rest), document, passage, best.score)


def _shown(fit: Fit) -> str:
    """Its line or, if that is long, the sentence between its neighbours, which may qualify it."""
    line, parts = fit.place.line, sentences(fit.place.line)
    if len(line) <= WHOLE or fit.place.sentence not in parts:
        return line
    n = parts.index(fit.place.sentence)
    return " ".join(parts[max(0, n - 1) : n + 2])


def _leads_in(line: str) -> bool:
    return line.rstrip().endswith((":", "："))


def _joint(line: str, *, is_next: bool) -> str:
    return " … " if not is_next else " " if line.rstrip()[-1] in ".:;!?。：；！？" else "; "
