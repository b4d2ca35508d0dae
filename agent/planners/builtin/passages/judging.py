"""Asks the local reranker about sentences that the question's words alone did not settle."""

from dataclasses import dataclass

from agent.planners.builtin.goals import Define, Term
from agent.planners.builtin.passages.fits import Fit
from agent.planners.builtin.passages.quotes import Quote, excerpt, fits_in
from agent.run import Run
from connectors.documents.model import Document

PASSAGES_READ = 3  # of each of the best few documents
DOCUMENTS_READ = 3
SENTENCES_JUDGED = 40
# As logarithms of the odds that a sentence answers.
SURE, LEAD, POSSIBLE = 1.4, 1.0, -3.0  # 80%; ahead of any other passage's; 5%


@dataclass(frozen=True)
class Judgement:
    quote: Quote
    in_other_words: tuple[Term, ...] | None  # if it answers: the words of the question that it doesn't use


def judged(goal: Define, documents: tuple[Document, ...], run: Run) -> Judgement | None:
    """The likeliest sentence. However likely, it answers only if it passes the tests of `Fit.unmatched` too."""
    found = [
        (document, passage, fits, n)
        for document in documents[:DOCUMENTS_READ]
        for passage in document.passages[:PASSAGES_READ]
        for fits in [fits_in(goal, document, passage)]
        for n in range(len(fits))
    ]
    found = sorted(found, key=lambda it: -it[2][it[3]].score)[:SENTENCES_JUDGED]
    odds = run.sources.library.judge(goal.question, [_shown(fits[n]) for _, _, fits, n in found], run.deadline)
    if not odds or max(odds) < POSSIBLE:
        return None
    document, passage, fits, n = found[odds.index(best := max(odds))]
    rivals = [each for each, it in zip(odds, found, strict=True) if it[1] is not passage]
    is_sure = best >= SURE and all(best - each >= LEAD for each in rivals)
    quote = Quote(excerpt(fits, [n]), document, passage, best, fits[n].place.sentence)
    return Judgement(quote, fits[n].unmatched if is_sure else None)


def _shown(fit: Fit) -> str:
    return "\n".join(filter(None, [fit.place.heading, fit.place.lead_in, fit.place.sentence]))
