"""Checks that a figure taken from a document leads with the version in force."""

from collections.abc import Iterator

from agent.builtin.quotes import is_version_of
from agent.checks.figures import figures_in
from agent.checks.labels import Traced
from agent.checks.statements import Statement
from agent.results import Passages
from agent.run import Run


def version_faults(statements: list[Statement], traced: Traced, run: Run) -> Iterator[str]:
    documents = [
        it for step in run.steps if isinstance(step.result.data, Passages) for it in step.result.data.documents
    ]
    quoted = [
        (it, x)
        for it in statements
        for x in it.figures
        if x in traced and traced[x].label in {d.document for d in documents}
    ]
    if not quoted or any(span.period for span in (*quoted[0][0].spans, *run.link(run.question))):
        return  # with a date in view, another version may be the very one meant
    figure = quoted[0][1]
    holders = [
        it
        for it in documents
        if any(figure.states(x.value) for p in it.passages for x in figures_in(p.text, run.calendar))
    ]
    rivals = [it for it in documents if it.date and it.date <= run.today and any(is_version_of(it, x) for x in holders)]
    current = max(rivals, key=lambda it: it.date or run.today, default=None)
    sections = {passage.section for it in holders for passage in it.passages}
    if (
        current
        and all(it.date and it.date != current.date for it in holders)
        and sections & {it.section for it in current.passages}
    ):
        yield f"{figure.text} is from {holders[0].document}, but {current.document} is in force. Lead with that one."
