"""What a model's answer may have left out of the question. It is only suspected, so it is told and not sent back."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from agent.answer.cells import rows_of
from agent.answer.checks.periods import data_ranges, is_covered, periods_of
from agent.answer.draft import Draft
from agent.catalog.catalog import WORK_ITEMS
from agent.catalog.linker import Span, says
from agent.language.calendars import Period
from agent.language.lexicon import lexicon
from agent.language.tokens import lowered, tidy
from agent.planners.builtin.grammar import split_clauses
from agent.planners.builtin.lookups import asks_definition
from agent.results import Missing, Projects, Rows, Step
from agent.run import Run
from connectors.outcomes import Gap, Kind
from connectors.text import has_han, mentions


def denials_of(run: Run) -> tuple[Gap, ...]:
    """A metric that is out of reach is a gap whether or not the model tried it."""
    if not run.catalog.out_of_reach:
        return ()
    clauses = [it for it in split_clauses(run.link(run.question)) if not asks_definition(it, averages=False)]
    clauses = [
        it
        for it in clauses
        if not says(it, "project", "status", "optional", "modal") or says(it, "how_much", "quantity")
    ]
    named = [link.name for clause in clauses for span in clause for link in span.linked("metric")]
    return tuple(gap for name in named for gap in run.catalog.out_of_reach.get(name, ()))


def with_oversights(draft: Draft, run: Run) -> Draft:
    used, clauses = [run.steps[n - 1] for n in draft.rests_on], split_clauses(run.link(run.question))
    if not used:
        return draft
    is_whole = not draft.unanswered and len(used) >= len(clauses)
    missing = tuple(it for it in draft.missing if not (is_whole and _is_answered_elsewhere(it, used)))
    left_out = [] if draft.unanswered else list(_left_out(clauses, used, " ".join(draft.assumptions), run))
    return replace(draft, missing=missing, unanswered=(*draft.unanswered, *left_out))


def _is_answered_elsewhere(missing: Missing, used: list[Step]) -> bool:
    """A search for a name came to nothing, and the model found the answer another way."""
    if missing.kind is Kind.PROJECTS:
        return any(_reads_tracker(step) for step in used)
    return missing.reason in ("passage", "document", "table", "metric")


def _reads_tracker(step: Step) -> bool:
    data = step.result.data
    return isinstance(data, Projects) or (isinstance(data, Rows) and WORK_ITEMS in data.tables)


def _left_out(clauses: list[list[Span]], used: list[Step], assumed: str, run: Run) -> Iterator[str]:
    results = [step.result.data for step in used if isinstance(step.result.data, Rows) and step.result.data.sql]
    has_looked = any(step.call.tool == "get_project_status" or _reads_tracker(step) for step in run.steps)
    for clause in clauses:
        asks_of_projects = says(clause, "fixing") or (says(clause, "project") and says(clause, "status", "topic"))
        if len(clauses) > 1 and asks_of_projects and not has_looked:
            words = [span for span in clause if not span.plays("break", "and")] or clause
            yield run.say("unconfirmed", tidy(run.question)[words[0].start : words[-1].end])
        elif len(results) == len(used) and not any(step.result.missing for step in run.steps):
            unheld = [it for it in clause if _is_unheld(it, used, results, run) and not mentions(assumed, it.text)]
            yield from (run.say("condition_unheld", run.say("quoted", it.text)) for it in unheld)


def _tests_dates(results: list[Rows], run: Run) -> bool:
    dates = {
        column.name
        for it in results
        for name in it.tables
        for column in run.catalog.tables[name].columns
        if column.is_date
    }
    return any(dates & {*test.subject.split()} for it in results for test in it.shape.conditions)


def _is_unheld(span: Span, used: list[Step], results: list[Rows], run: Run) -> bool:
    """Whether it is a period, an average or a value that had no say in any cited query."""
    is_typed = all(it.query for it in results)
    if span.period and not span.links:
        data = [period for it in results for period in data_ranges(it, run)]
        held = [period for step in used for period in periods_of(step, rows_of(step, run.say), run)]
        # "Before May" and "mid May" only touch it. Free SQL can narrow its dates in more ways than are read here.
        near = Period(span.period.start - timedelta(1), span.period.end + timedelta(1))
        touches = any(near.holds(Period(day, day)) for it in held if it not in data for day in (it.start, it.end))
        is_within = any(it.holds(span.period) and it not in data for it in held) and not is_typed
        is_named = any(str(span.period.start.year) in it.sql for it in results if not it.query or not it.query.period)
        is_within |= not is_typed and _tests_dates(results, run)
        return bool(data) and not (touches or is_within or is_named or is_covered(span.period, held, data, run.today))
    if span.plays("avg") and is_typed and not span.links:
        headings = [heading for it in results for heading in it.headings if heading.role != "label"]
        return all(
            it.kind in ("count", "total", "extreme") and not lexicon().hinted("level", it.name) for it in headings
        )
    tables, told = (
        {name for it in results for name in it.tables},
        lowered(" ".join(f"{it.sql} {it.rows}" for it in results)),
    )
    links = [it for it in span.linked("value") if not it.partial and it.table in tables]
    is_plain = not (span.roles or span.number) and all(it.kind in ("value", "term") for it in span.links)
    is_proper = has_han(span.text) or any(it.value == span.text and not it.value.islower() for it in links)
    is_held = any(lowered(it.value) in told or (it.name in told and not is_typed) for it in links)
    return bool(links) and len(span.text) > 1 and is_plain and is_proper and not is_held
