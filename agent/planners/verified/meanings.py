"""What calls and words mean under a run's definitions, in a form that can be compared. Nothing here reads rows."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from agent.catalog.catalog import names_in
from agent.planners.verified.question import Verified
from agent.query.plan import Condition, Constant, Declared, Field, Query, Value, walk
from agent.query.planning import plan
from agent.query.refusals import Absent, Closed, Invalid
from agent.query.values import Speller
from agent.results import Call
from agent.run import Run
from agent.tools.metric import QueryMetric
from agent.tools.toolbox import validate
from audit.state.memories import Memory
from connectors.text import mentions


def as_asked(verified: Verified, run: Run) -> Run:
    """The run as if it were of that question, alone and on its own day."""
    return replace(run, question=verified.reads, today=verified.day, earlier_turns=[])


def meaning_of(calls: Sequence[Call], run: Run) -> list[str] | None:
    """Equal for calls that are spelled differently and ask the same. None if one of them can't be made."""
    try:
        return [_meaning(it, run) for it in calls]
    except (Invalid, Absent, Closed):
        return None


def is_current(memory: Memory, run: Run) -> bool:
    """Whether it still means, to this asker, what it meant when it was verified."""
    verified = Verified.of(memory)
    return fingerprint(verified, as_asked(verified, run)) == verified.fingerprint


def fingerprint(verified: Verified, asked: Run) -> str:
    """It changes when a definition changes the question's queries, or gives one of its words another meaning."""
    if not asked.catalog.tables.keys() >= set(verified.tables) or not (meant := meaning_of(verified.calls, asked)):
        return ""
    links = (it for span in asked.link(asked.question) for it in span.links if not (it.partial or span.is_grammar))
    names = {(it.kind, it.table, it.name, it.value) for it in links if it.table in verified.tables}
    taught = {it.digest for it in asked.memories.named if "reads" not in it.body and mentions(asked.question, it.words)}
    return hashlib.sha256(ascii([meant, sorted(names), sorted(taught)]).encode()).hexdigest()[:16]


def _meaning(call: Call, run: Run) -> str:
    catalog = run.catalog
    if not isinstance(tool := validate(call), QueryMetric):
        words = names_in(sql := str(call.as_object().get("sql")))
        tables = (catalog.tables[name] for name in sorted(words) if name in catalog.tables)
        return str([sql, [(table.name, it.name) for table in tables for it in table.columns if it.name in words]])
    given = Speller(catalog.glossary, lambda test: [it.value for it in test.operands if isinstance(it, Constant)])
    return _outline(plan(tool, catalog, run.calendar, given))


def _outline(query: Query) -> str:
    """All that was asked for, and nothing that follows from the rows, which change from day to day."""
    is_dated = bool(query.period or query.grains)
    sources = [
        (it.table, _parts(*it.groups), sorted(map(_parts, it.where)), _parts(it.current, it.time if is_dated else None))
        for it in query.sources
    ]
    compare = query.compare and (str(query.compare.period), query.compare.months, query.compare.days)
    measures = [_parts(it.formula) for it in query.measures]
    order = query.sort, query.order, query.limit, query.within
    return str([sources, measures, _parts(*query.having), str(query.period), compare, order])


def _parts(*nodes: Value | Condition | None) -> str:
    def described(node: Value | Condition) -> list[object]:
        if isinstance(node, Field | Declared):
            return [node.table, node.column.name if isinstance(node, Field) else node.sql]
        return [str(it) for it in vars(node).values() if it and isinstance(it, str | int | float | date)]

    return str([(type(it).__name__, *described(it)) for it in walk(*nodes)])
