"""Picks the sentences and rows of a search's hits that answer a question."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from agent.language.calendars import Calendar
from agent.language.figures import amounts_in
from agent.language.lexicon import lexicon
from agent.language.workplace.prose import prose
from agent.planners.builtin.goals import Define
from agent.planners.builtin.passages.fits import Fit, Place, is_short
from agent.planners.builtin.passages.scales import steps_for
from connectors.documents.model import Document, Passage
from connectors.documents.sentences import sentences
from connectors.documents.versions import in_force_instead
from connectors.text import mentions, stems

WHOLE = 450  # characters of a quotation that is cut and not chosen
_LINK = re.compile(r"\[([^][]+)\]\([^()]*\)")  # a site's template tags keep a Markdown link from being read as one
AS_GOOD = 0.35  # scores this close can't tell two sentences apart
OUTDONE = 1.2  # an answer this far behind a sentence that gives none is likely on another point
ON_SCALE = 1.0  # for a passage that has a step for the asker's own case


@dataclass(frozen=True)
class Quote:
    text: str
    document: Document
    passage: Passage
    score: float
    sentence: str = ""  # the best of the text


def lines_of(passage: Passage) -> Iterator[str]:
    """Without the parts that speak to a model: they are never an answer to a person."""
    for line in _LINK.sub(r"\1", passage.text).splitlines():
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
    read = _read(goal, documents)
    quotes = sorted(filter(None, (_quote(goal, *it) for it in read)), key=lambda it: -it.score)
    on_point = max((fit.score for *_, fits in read for fit in fits), default=0)
    return quotes if quotes and quotes[0].score > on_point - OUTDONE else []


def closest(goal: Define, documents: tuple[Document, ...], today: date) -> Quote | None:
    """The line in force that comes nearest, when none answers."""
    current = tuple(it for it in documents if not in_force_instead(it, documents, today))
    near = [
        Quote(excerpt(fits, [n]), document, passage, fit.nearness)
        for document, passage, fits in _read(goal, current)
        for n, fit in enumerate(fits)
        if fit.is_close
    ]
    return max(near, key=lambda it: it.score, default=None)


def query_for_the_rest(goal: Define, documents: tuple[Document, ...]) -> str:
    """The words that the best sentence lacks. One rare word can fill a search with documents on something else."""
    best = max((fit for *_, fits in _read(goal, documents) for fit in fits), key=lambda it: it.score, default=None)
    rest = [term.names[0] for term in best.lacking if not term.is_aspect] if best else []
    return " ".join(rest) if len(rest) > 1 else ""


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


def restates(one: Quote, other: Quote) -> bool:
    """Whether the two sentences are on the same point, whatever their figures."""
    first, second = ({word for word in stems(it.sentence) if not word.isdigit()} for it in (one, other))
    return 2 * len(first & second) > max(len(first), len(second))


def fits_in(goal: Define, document: Document, passage: Passage) -> list[Fit]:
    lines = list(lines_of(passage))
    parts = [(it, line) for line in lines for it in ([line] if " | " in line else sentences(line))]
    above, heading = f"{document.title}. {passage.section.rpartition(' > ')[0]}", heading_of(document, passage)
    fits, before, lead_in = [], "", ""
    for (sentence, line), (after, _) in pairwise([*parts, ("", "")]):
        if line.endswith(".") and len(sentences(line)) > 1:
            lead_in = ""  # a paragraph ends the list
        around = ("", "") if " | " in line else (before, after)
        fits.append(Fit(goal, Place(sentence, line, *around, lead_in, " ".join(lines), heading, above)))
        names_subject = any("subjects" in sense.kinds for _, sense in prose(sentence).phrases)
        before = sentence if names_subject else f"{before} {sentence}"
        if _leads_in(sentence):
            lead_in = sentence
        elif not line.endswith(sentence):
            lead_in = ""
    return fits


def _read(goal: Define, documents: tuple[Document, ...]) -> list[tuple[Document, Passage, list[Fit]]]:
    return [(it, passage, fits_in(goal, it, passage)) for it in documents for passage in it.passages]


def _quote(goal: Define, document: Document, passage: Passage, fits: list[Fit]) -> Quote | None:
    if not (answering := [n for n, it in enumerate(fits) if it.answers]):
        return None
    best = fits[max(answering, key=lambda n: fits[n].score)]
    shown = [n for n in answering if fits[n].score > best.score - AS_GOOD]
    shown += [n for n, it in enumerate(fits) if it.is_sibling_of(best)]
    steps = steps_for(goal.given, [it.place.sentence for it in fits]) if goal.given else []
    if is_on_scale := not set(steps).isdisjoint(answering):
        shown = steps
    elif best.is_titled and is_short(best.place.passage) and not (goal.only_by_name or " | " in best.place.passage):
        shown = list(range(len(fits)))
    return Quote(excerpt(fits, shown), document, passage, best.score + ON_SCALE * is_on_scale, best.place.sentence)


def excerpt(fits: list[Fit], chosen: list[int]) -> str:
    """The chosen sentences with those that they need or that may qualify them. An ellipsis marks what is left out."""
    places, shown = [it.place for it in fits], set(chosen)
    for n in chosen:
        place = places[n]
        is_brief = is_short(place.line) and len(sentences(place.line)) <= 4
        for other, it in enumerate(places):
            in_line = it.line is place.line and (is_brief or other == n + 1)
            is_needed = other < n and it.sentence in place.before and fits[n].leans_on(place.before)
            is_needed |= other == n + 1 and fits[n].leans_on(place.after)
            in_list = it.sentence is place.lead_in or it.lead_in is place.sentence
            shown |= {other} if in_line or is_needed or in_list else set()
    order = sorted(shown)
    rest = (_joint(places[one], places[two]) if two == one + 1 else " … " for one, two in pairwise(order))
    return "".join(places[n].sentence + joint for n, joint in zip(order, [*rest, ""], strict=True))


def _leads_in(sentence: str) -> bool:
    return sentence.rstrip().endswith((":", "："))


def _joint(one: Place, two: Place) -> str:
    if one.sentence.endswith(tuple("。：；！？")):
        return ""
    return " " if one.line is two.line or one.sentence.endswith(tuple(".:;!?")) else "; "
