"""Marks an answer as right. Only one whose queries would mean the same to anyone, on any day, can be marked."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta

from agent.catalog.catalog import names_in
from agent.catalog.linker import Link
from agent.direct import Lookups
from agent.memory.mentions import mentions_in, mentions_of
from agent.planners.builtin.grammar import leans_back
from agent.planners.verified.filling import PERIOD_ARGUMENTS
from agent.planners.verified.meanings import fingerprint
from agent.planners.verified.question import Lookup, Verified
from agent.planners.verified.terms import cues_of, is_personal, plain_words, terms_of
from agent.query.plan import fields_in
from agent.results import Call, Rows
from agent.run import Run
from agent.tools.metric import QueryMetric
from asktrail.clearance import Withheld, cleared
from asktrail.comparison import paired
from asktrail.review.story import Step, Story, story_of
from asktrail.schedules.checks.pinning import QUERIES, Choice, pinned
from asktrail.stewards.queue import note_verified
from asktrail.stewards.steward import Steward
from audit.state.memories import Memory, Mention
from audit.trail.records import Stopped
from audit.trail.writer import AmbiguousRunError

MAX_QUESTION_CHARS = 300
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Verifiable:
    story: Story
    steps: list[Step]  # that the answer rests on
    earlier: list[str]  # the questions before it in its conversation, on which its own words may lean


def whole_id(steward: Steward, start: str) -> str:
    with suppress(AmbiguousRunError):
        return steward.workspace.trail.whole_id(start) or ""
    return ""


def verifiable(steward: Steward, run_id: str) -> Verifiable:
    """Raises `Refused`, saying why it is not."""
    try:
        story = cleared(steward.workspace, run_id, steward.person)
    except Withheld:
        raise steward.refusal("no_such_answer") from None
    if not (stop := story.stop) or stop.status != "answered":
        raise steward.refusal("not_answered")
    if not (steps := steps_behind(story)):
        raise steward.refusal("not_from_tables")
    if any(it.scope != "shared" for it in stop.memories):
        raise steward.refusal("used_personal_memory")
    asked = story.asked
    turns = steward.workspace.threads.history(asked.asker, asked.thread) if asked.thread else []
    place = next((n for n, it in enumerate(turns) if it.run_id == run_id), len(turns))
    return Verifiable(story, steps, [it.question for it in turns[:place]])


def steps_behind(story: Story) -> list[Step]:
    """None unless they are all queries."""
    stop = story.stop or Stopped()
    cited = {it.step for it in stop.sources} | {it.step for it in stop.facts}
    steps = [it for n, it in story.steps.items() if n in cited]
    return steps if all(it.call.tool in QUERIES for it in steps) else []


def verify(steward: Steward, run_id: str, question: str = "") -> Memory:
    """`question` words it so that it stands alone. It takes the place of an earlier one in the same words."""
    found = verifiable(steward, run_id)
    if found.earlier and not question.strip():
        raise steward.refusal("needs_wording")
    if len(question := " ".join((question.strip() or found.story.asked.question).split())) > MAX_QUESTION_CHARS:
        raise steward.refusal("question_too_long", MAX_QUESTION_CHARS)
    workspace, request = steward.workspace, steward.request(question, found.story.asked.today)
    with workspace.run(request, "none", workspace.settings.limits.seconds) as run:
        lookups = Lookups(run.with_memories())
        try:
            memory = _tried(found, lookups, steward)
        finally:
            lookups.finish()
    kept = steward.memories.keep(replace(memory, words=question))
    note_verified(steward, question)
    return kept


def _tried(found: Verifiable, lookups: Lookups, steward: Steward) -> Memory:
    for step in found.steps:
        lookups.call(Call(step.call.tool, step.call.arguments), after_loading=True)
    run = lookups.run
    again = story_of(steward.workspace.trail.events(run.id)).steps.values()
    if not all(map(_gives_the_same, found.steps, again)):
        raise steward.refusal("figures_differ")
    if fault := _fault(found, run):
        raise steward.refusal(fault)
    is_reworded = (
        found.earlier or run.memories.as_typed(run.question, run.earlier_turns)[0] != found.story.asked.question
    )
    if is_reworded and (unheld := _unheld(run)):
        raise steward.refusal("not_in_query", unheld)
    return _memory(found, run, _swappable(lookups))


def _swappable(lookups: Lookups) -> tuple[str, ...]:
    """Not a column whose value settles another condition, as a market may settle the currency."""
    run = lookups.run
    queries = [it.query for step in run.steps if isinstance(it := step.result.data, Rows) and it.query]
    tested = {(it.table, it.column.name) for query in queries for it in fields_in(*query.conditions)}
    values = [link for it in terms_of(run.question, run.link(run.question)) if it.kind == "value" for link in it.values]
    named = [it for it in values if (it.table, it.name) in tested]
    unnamed = sorted(tested - {(it.table, it.name) for it in named})

    def settles(value: Link, table: str, column: str) -> bool:
        arguments = {
            "metric": f'count_distinct("{table}"."{column}")',
            "filters": {f"{value.table}.{value.name}": [value.value]},
            "with_leavers": True,
        }
        data = lookups.call(Call(QueryMetric.tool, arguments)).data
        return not isinstance(data, Rows) or data.rows[0][0] < 2

    settling = {it.name for it in named if any(settles(it, *other) for other in unnamed)}
    return tuple(sorted({it.name for it in named} - settling))


def _gives_the_same(then: Step, now: Step) -> bool:
    old, new = then.seen.result, now.seen.result
    before, after = (it.rows if isinstance(it.rows, list) else [] for it in (old, new))
    is_alike = now.seen.outcome == "ok" and (old.columns, old.total_rows) == (new.columns, new.total_rows)
    return is_alike and all(it.state == "same" for it in paired(before, after, range(then.labels or 0)))


def _fault(found: Verifiable, run: Run) -> str:
    spans = run.link(run.question)
    terms = terms_of(run.question, spans)
    tables = {name for step in run.steps if isinstance(it := step.result.data, Rows) for name in it.tables}
    conditions = [it for it in terms if it.kind == "value" and any(link.table in tables for link in it.values)]
    if leans_back(spans) or all(
        it in conditions or it.span.period or it.span.number or it.is_structural for it in terms
    ):
        return "needs_wording"
    if is_personal(terms):
        return "personal_wording"
    queried = {n for n, it in found.story.steps.items() if it.call.tool != "describe_table"}
    choices = [
        Choice(
            Call(it.call.tool, it.call.arguments),
            is_derived=not queried.isdisjoint(it.call.derived_from),
            saw_rows=bool(found.story.model_calls) and any(n < it.n for n in queried),
        )
        for it in found.steps
    ]
    if any(it.is_derived for it in choices):
        return "chained"
    if not pinned(choices, (), run, [run.question], QUERIES) or _has_own_days(found.steps, run):
        return "own_dates"
    return ""


def _unheld(run: Run) -> str:
    """A period or a value of the steward's wording that has no say in the queries, which is likely a slip."""
    results = [it.result.data for it in run.steps if isinstance(it.result.data, Rows)]
    tables, sql = {name for it in results for name in it.tables}, " ".join(it.sql for it in results)
    for term in terms_of(run.question, run.link(run.question)):
        values = [it.value for it in term.values if it.table in tables and term.kind == "value"]
        wanted = [str(term.span.period.start.year)] if term.span.period else values
        if wanted and not any(it.casefold() in sql.casefold() for it in wanted):
            return term.span.text
    return ""


def _has_own_days(steps: list[Step], run: Run) -> bool:
    """A day that is no end of a period in the question was worked out from the day on which it was asked."""
    periods = [it.period for it in run.link(run.question) if it.period]
    ends: list[date] = [day for it in periods for day in (it.start, it.end)]
    named = {str(day + timedelta(shift)) for day in ends for shift in (-1, 0, 1)}
    conditions = [value for it in steps for name, value in it.call.arguments.items() if name not in PERIOD_ARGUMENTS]
    return not named.issuperset(_DAY.findall(str(conditions)))


def _memory(found: Verifiable, run: Run, swappable: tuple[str, ...]) -> Memory:
    results = [it.result.data for it in run.steps if isinstance(it.result.data, Rows)]
    lookups = []
    for step in found.steps:
        fact = next((it for it in found.story.stop.facts if it.step == step.n), None) if found.story.stop else None
        lookups.append(Lookup(step.call.tool, step.call.arguments, *((fact.row, fact.column) if fact else ())))
    tables = tuple(dict.fromkeys(name for it in results for name in it.tables))
    terms = terms_of(run.question, run.link(run.question))
    cues, words = tuple(sorted(cues_of(terms))), tuple(plain_words(terms))
    verified = Verified(run.question, tuple(lookups), run.today, found.story.run_id, tables, swappable, cues, words)
    verified = replace(verified, fingerprint=fingerprint(verified, run))
    meaning = run.say.join((it.meaning for it in results), "semicolon")
    return Memory("verified", run.question, meaning, _mentions(results, tables, run), verified.body, scope="shared")


def _mentions(results: list[Rows], tables: tuple[str, ...], run: Run) -> tuple[Mention, ...]:
    """Those of its queries, and the values that the question itself names."""
    catalog = run.catalog
    found = [it for rows in results if rows.query for it in mentions_of(rows.query, catalog)]
    words = {word for rows in results if not rows.query for word in names_in(rows.sql)}
    values = [it for span in run.link(run.question) if not span.is_grammar for it in span.linked("value")]
    for table in map(catalog.tables.__getitem__, tables):
        named = [("", ""), *((it.name, "") for it in table.columns if it.name in words)]
        named += [(it.name, it.value) for it in values if it.table == table.name]
        found += [it for column, value in named for it in mentions_in(table, column, value)]
    return tuple(dict.fromkeys(found))
