"""Checks that the status a draft gives a project is the tracker's."""

from collections.abc import Iterator

from agent.checks.cells import PROJECT
from agent.checks.statements import ITEM, Statement
from agent.language.lexicon import lexicon
from agent.language.linker import Span
from agent.language.tokens import key
from agent.results import Projects
from agent.run import Run
from connectors.projects.model import Project
from connectors.projects.statuses import category_of
from connectors.text import mentions

STATES = ("done", "active", "waiting", "blocked", "paused", "cancelled")
_CATEGORIES = {"to_do": "waiting", "in_progress": "active", "done": "done", "cancelled": "cancelled"}
_LINKING = ("glue", "filler", "pronoun", "project", "status", "now", "break", "topic", "and", "modal", "which")


def status_faults(statements: list[Statement], run: Run) -> Iterator[str]:
    found = {step.n: step.result.data.projects for step in run.steps if isinstance(step.result.data, Projects)}
    tracked = {project.name: project for projects in found.values() for project in projects}
    for statement in statements:
        for n, span in enumerate(statement.spans):
            said = [state for state in STATES if span.plays(f"is_{state}")]
            name = (
                _subject(statement, n, [it for step in statement.cites for it in found.get(step, ())]) if said else None
            )
            if name and name not in tracked:
                yield f"The status of {name} has not been looked up. Use get_project_status."
            elif name and not _agrees(span, said, tracked[name]):
                yield f"The tracker's status for {name} is {tracked[name].status or 'blank'}, not {span.text}."


def _subject(statement: Statement, n: int, cited: list[Project]) -> str | None:
    """The project of which the nth span is said; None if it is said of items, counted or denied."""
    word, following = statement.spans[n], statement.spans[n + 1 : n + 3]
    clause = statement.clause_at(word.start)
    if any(it.start < word.end + 2 for it in statement.figures_in(clause)):
        return None
    if any(it.text == ":" or lexicon().cued("items", it.text) for it in following[:1]) or statement.named(ITEM, clause):
        return None
    for span in reversed(statement.spans[:n]):
        if named := [it for it in statement.named(PROJECT) if it.span is span]:
            return min(named[0].values)
        if (
            lexicon().cued("absence", span.text)
            or span.number
            or not (span.plays(*_LINKING) or lexicon().cued("states", span.text))
        ):
            return None
    is_first = not any(it.start < word.start for it in statement.figures)
    return cited[0].name if len(cited) == 1 and is_first and n else None


def _agrees(span: Span, said: list[str], project: Project) -> bool:
    states = {
        state for state in STATES for phrase in lexicon().claims[f"is_{state}"] if key(phrase) == key(project.status)
    }
    if not states and (category := category_of(project.status)):
        states = {_CATEGORIES[category]}
    # A status of the team's own invention may well mean work in progress.
    return mentions(project.status, span.text) or bool(set(said) & (states or {"active"}))
