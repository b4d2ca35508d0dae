"""Finds the text of a numbered clause or article among a search's hits."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from agent.language.workplace.prose import prose
from agent.planners.builtin.goals import Define, Term
from agent.planners.builtin.passages.quotes import Quote, lines_of
from agent.results import fitting
from connectors.documents.model import Document
from connectors.documents.search.provisions import Provision, opened_by, over
from connectors.documents.search.ranking import PASSAGES_SCORED
from connectors.text import fold, has_han

QUOTED_CHARS = 1_500
BARE_LINE, BARE_HEADING, NAMED = 1, 2, 3  # how surely a number is the one that a reader would cite


def provisions_for(goal: Define, documents: tuple[Document, ...]) -> list[list[Quote]]:
    """For each document that may be meant, the provision's part of each of its passages."""
    assert goal.provision
    found = [_in_document(goal.provision, it) for it in documents]
    found = [it for it in found if it and all(_is_about(it, term) for term in goal.required)]
    standing = [_standing(goal, it[0]) for it in found]
    return [it for it, own in zip(found, standing, strict=True) if own == max(standing)]


def _standing(goal: Define, first: Quote) -> tuple[int, bool, float]:
    named = sum(_names(first.document, term) for term in goal.terms)
    return named, has_han(first.text) == has_han(goal.wording), first.score


def _in_document(wanted: Provision, document: Document) -> list[Quote]:
    parts = list(_parts(wanted, document))
    parts = [it for it in parts if it.score == max(each.score for each in parts)]
    shown = parts[: len(fitting([it.text for it in parts], QUOTED_CHARS)) or 1]
    goes_on = len(shown) < len(parts) or len(parts) == PASSAGES_SCORED
    return [*shown[:-1], replace(shown[-1], text=f"{shown[-1].text} …")] if goes_on else shown


def _parts(wanted: Provision, document: Document) -> Iterator[Quote]:
    """A provision is a section, or else runs from the line that opens it to the line that opens the next."""
    opening, section = None, ""
    for passage in document.passages:
        if heading := next(filter(wanted.covers, over(document.title, passage)), None):
            yield Quote(_joined(lines_of(passage)), document, passage, NAMED if heading.is_named else BARE_HEADING)
            continue
        opening, section = opening if passage.section == section else None, passage.section
        lines, standing = list[str](), 0
        for line in lines_of(passage):
            own = next(iter(opened_by(line)), None)
            if own and (not opening or own.is_named >= opening.is_named):
                opening = (opening or own) if wanted.covers(own) else None
            if opening:
                lines, standing = [*lines, line], max(standing, NAMED if opening.is_named else BARE_LINE)
        if lines:
            yield Quote(_joined(lines), document, passage, standing)


def _joined(lines: Iterable[str]) -> str:
    return " ".join(f"{it};" if " | " in it else it for it in lines).removesuffix(";")


def _is_about(parts: list[Quote], term: Term) -> bool:
    said = prose(" ".join(f"{it.passage.section} {it.text}" for it in parts))
    return _names(parts[0].document, term) or bool(said.places((*term.names, *term.broader)))


def _names(document: Document, term: Term) -> bool:
    """Chinese shortens a title by leaving characters out, as 勞基法 does 勞動基準法."""
    name, title = term.names[0], f"{document.title} {document.document}"
    rest = iter(fold(title))
    return bool(prose(title).places(term.names)) or (has_han(name) and all(it in rest for it in fold(name)))
