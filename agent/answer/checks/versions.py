"""Checks that a figure taken from a document leads with the version in force."""

from collections.abc import Iterator

from agent.answer.checks.figures import Figure, figures_in
from agent.answer.checks.labels import Traced
from agent.answer.checks.statements import Statement
from agent.planners.builtin.quotes import is_version_of
from agent.results import documents_in
from agent.run import Run
from connectors.documents.model import Document


def version_faults(statements: list[Statement], traced: Traced, run: Run) -> Iterator[str]:
    documents = documents_in(*run.steps)
    locations = {it.document for it in documents}
    quoted = [(it, x) for it in statements for x in it.figures if x in traced and traced[x].label in locations]
    if not quoted:
        return
    statement, figure = quoted[0]
    if any(span.period for span in (*statement.spans, *run.link(run.question))):
        return  # with a date in view, another version may be the very one meant
    holders = [it for it in documents if _holds(it, figure, run)]
    rivals = [it for it in documents if it.date and it.date <= run.today and any(is_version_of(it, x) for x in holders)]
    if not (current := max(rivals, key=lambda it: it.date or run.today, default=None)):
        return
    is_superseded = all(it.date and it.date != current.date for it in holders)
    sections = {passage.section for it in holders for passage in it.passages}
    if is_superseded and any(passage.section in sections for passage in current.passages):
        yield f"{figure.text} is from {holders[0].document}, but {current.document} is in force. Lead with that one."


def _holds(document: Document, figure: Figure, run: Run) -> bool:
    return any(figure.states(it.value) for part in document.passages for it in figures_in(part.text, run.calendar))
