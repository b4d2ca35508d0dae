"""Checks that the status a draft gives a project is the tracker's."""

from collections.abc import Iterator

from agent.answer.checks.cells import PROJECT
from agent.answer.checks.statements import ITEM, Statement
from agent.catalog.linker import Span
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from agent.results import projects_in
from agent.run import Run
from connectors.projects.model import Project
from connectors.projects.statuses import category_of
from connectors.text import mentions

STATES = ("done", "active", "waiting", "blocked", "paused", "cancelled")
_CATEGORIES = {"to_do": "waiting", "in_progress": "active", "done": "done", "cancelled": "cancelled"}
_LINKING = ("glue", "filler", "pronoun", "project", "status", "now", "break", "topic", "and", "modal", "which")


def status_faults(statements: list[Statement], run: Run) -> Iterator[str]:
    tracked = {project.name: project for project in projects_in(*run.steps)}
    for statement in statements:
        cited = [it for n in statement.cites for step in run.steps if step.n == n for it in projects_in(step)]
        named = {name for it in statement.named(PROJECT) for name in it.values}
        if len(cited) == len(statement.cites) == 1 and named <= {cited[0].name}:
            yield from _count_faults(statement, cited[0])
        for n, span in enumerate(statement.spans):
            said = [state for state in STATES if span.plays(f"is_{state}")]
            is_denied = n > 0 and statement.spans[n - 1].plays("not")
            name = _subject(statement, n, cited, skip=is_denied) if said else None
            if name and name not in tracked:
                yield f"The status of {name} has not been looked up. Use get_project_status."
            elif name and _agrees(span, said, tracked[name]) == is_denied and not (is_denied and "blocked" in said):
                yield f"The tracker's status for {name} is {tracked[name].status or 'blank'}."


def _count_faults(statement: Statement, project: Project) -> Iterator[str]:
    """ "2 of 5 done", "1 overdue" and "nothing is blocked"."""
    for span in statement.spans:
        clause = statement.clause_at(span.start)
        said = sorted(it.value for it in statement.figures_in(clause) if not it.is_percent)
        near = [it for it in statement.spans if statement.clause_at(it.start) == clause and it.start < span.start]
        if not said and any(lexicon().cued("none", it.text) for it in near):
            said = [0]
        if span.plays("is_done") and len(said) == 2 and said != [project.done, project.total]:
            yield f"{project.name} has {project.done} of {project.total} items done."
        for is_meant, items, word in (
            (span.plays("is_blocked"), project.blocked, "blocked"),
            (lexicon().cued("overdue", span.text), project.overdue, "overdue"),
        ):
            if is_meant and len(said) == 1 and said != [len(items)] and not statement.named(ITEM, clause):
                yield f"{project.name} has {len(items)} {word}."


def _subject(statement: Statement, n: int, cited: list[Project], *, skip: bool) -> str | None:
    """The project of which the nth span is said; None if it is said of items or counted."""
    word, following = statement.spans[n], statement.spans[n + 1 : n + 3]
    clause = statement.clause_at(word.start)
    if any(it.start < word.end + 2 for it in statement.figures_in(clause)):
        return None
    if any(it.text == ":" or lexicon().cued("items", it.text) for it in following[:1]) or statement.named(ITEM, clause):
        return None
    for span in reversed(statement.spans[: n - skip]):
        if named := [it for it in statement.named(PROJECT) if it.span is span]:
            return min(named[0].values)
        is_linking = span.plays(*_LINKING) or lexicon().cued("states", span.text)
        if not is_linking or span.number or lexicon().cued("absence", span.text):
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
