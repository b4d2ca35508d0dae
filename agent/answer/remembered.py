"""Which memories an answer used, and what it says of them."""

from collections.abc import Iterator, Sequence

from agent.catalog.catalog import names_in
from agent.catalog.taught import TaughtMetric
from agent.language.tokens import key
from agent.language.wording.voice import Voice
from agent.memory.lessons import fingerprint, lesson_in, picked
from agent.memory.mentions import lost, mentions_of
from agent.memory.precedence import is_choice, names_rows
from agent.memory.recall import taught_rows
from agent.memory.wording import described
from agent.query.defaults import conditions_of, governs
from agent.query.joins import Joinable
from agent.query.plan import Aggregate, Constant, Declared, Field, Query, walk
from agent.query.planning import formula_of
from agent.results import Rows, Step
from agent.run import Run
from audit.state.memories import Memory


def memories_used(run: Run, *, by_model: bool) -> list[Memory]:
    recall = run.memories
    if not (recall.named or recall.earlier or recall.defaults):
        return []
    queries, applied = recall.queries, {id for it in recall.queries for id in it.defaults}
    mentioned = {it for query in queries for it in mentions_of(query, run.catalog)}

    def is_used(it: Memory) -> bool:
        if is_choice(it):
            return it in recall.chosen or (by_model and it in recall.named)
        if it.kind == "metric":
            return _is_measured(it, queries, run)
        if names_rows(it) and any(isinstance(step.result.data, Rows) for step in run.steps):
            return _is_tested(it, run)
        # A follow-up may have moved on from what an earlier question named.
        return it in recall.named or (bool(it.mentions) and mentioned.issuperset(it.mentions[-1:]))

    named = {it.id: it for it in (*recall.named, *recall.earlier) if is_used(it)}
    dated = {it.time.table for query in queries for it in query.sources if it.time}
    defaults = (it for it in recall.defaults if it.id in applied and (it.id or it.body["table"] in dated))
    return [*named.values(), *defaults]


def remarks_on(used: Sequence[Memory], cited: Sequence[Step], run: Run) -> Iterator[str]:
    recall, say = run.memories, Voice(run.language, "agent.memory")
    just_kept = _just_kept(run)
    yield from [say("kept", id=just_kept.id, what=described(just_kept, say))] if just_kept else []
    for it in (it for it in used if it != just_kept and it.kind != "verified"):
        yield say(
            "used_shared" if it.scope == "shared" else "used_own" if it.id else "used_here",
            id=it.id,
            what=described(it, say),
        )
    for rival in (it for it in recall.rivals if it.memory in used):
        if rival.setting:
            yield say("differs_from_setting", id=rival.memory.id, setting=rival.setting)
        if rival.shared:
            yield say(
                "differs_from_shared", id=rival.memory.id, other=rival.shared.id, what=described(rival.shared, say)
            )
    results = [it.result.data for it in cited if isinstance(it.result.data, Rows) and it.result.data.sql]
    for it in recall.stale:
        if it.kind not in ("default", "date") or any(_bears_on(it, each, run) for each in results):
            yield say("stale", id=it.id, words=it.words, lost=say.join(lost(it, run.sources, run.catalog)))
    for it in (it for it in (*recall.named, *recall.defaults) if results and it not in used):
        is_passed_over = it.kind == "default" and any(_is_passed_over(it, each, run) for each in results)
        if it.kind == "metric" or names_rows(it) or is_passed_over:
            yield say("not_applied", id=it.id, what=described(it, say))
    if cited and not just_kept and _may_offer(run):
        yield say("offer")


def _is_measured(memory: Memory, queries: Sequence[Query], run: Run) -> bool:
    """Whether every column and figure of its formula is in one query. A model might have used its own idea instead."""

    def parts(nodes: Iterator[object]) -> set[object]:
        kinds = (Field, Constant, Declared, Aggregate)
        return {it.table if isinstance(it, Aggregate) else it for it in nodes if isinstance(it, kinds)}

    formula = formula_of(TaughtMetric(memory.words, "", memory.body["formula"]), run.catalog, run.today)
    held = (parts(walk(*(it.formula for it in query.measures), *query.conditions)) for query in queries)
    return bool(formula) and any(parts(walk(formula)) <= it for it in held)


def _is_tested(memory: Memory, run: Run) -> bool:
    """Whether one query holds each column and value of its conditions. A model's SQL shows only the columns."""
    where = conditions_of(taught_rows(memory), run.catalog, run.today)
    parts = {it for it in walk(*where) if isinstance(it, Field | Constant)}
    held = (set(walk(*(it.formula for it in query.measures), *query.conditions)) for query in run.memories.queries)
    written = (it.sql for step in run.steps if isinstance(it := step.result.data, Rows) and not it.query)
    columns = {it.column.name for it in parts if isinstance(it, Field)}
    return bool(parts) and (any(parts <= it for it in held) or any(columns <= set(names_in(it)) for it in written))


def _bears_on(default: Memory, rows: Rows, run: Run) -> bool:
    tables = (run.catalog.tables[it] for it in rows.tables if it in run.catalog.tables)
    return any(governs(default.body["table"], Joinable(it, run.catalog)) for it in tables)


def _is_passed_over(default: Memory, rows: Rows, run: Run) -> bool:
    """The question overruled it, or a model wrote SQL without it. Code can't add a condition to that."""
    columns = {it.column for it in default.mentions if it.column}
    return _bears_on(default, rows, run) and bool(rows.query or columns.isdisjoint(names_in(rows.sql)))


def _just_kept(run: Run) -> Memory | None:
    """The one that this very message taught, before it went on to be answered."""
    recall = run.memories
    lesson = lesson_in(recall.typed[0]) if recall.typed else None
    if not (recall.typed and lesson and lesson.keeps):
        return None
    named = [
        it for place in recall.available.index.places(lesson.words, recall.available.owner) for it in place.memories
    ]
    own = (it for it in (*named, *recall.defaults) if it.owner == recall.available.owner and recall.usable(it))
    return next((it for it in own if it.body.get("said") == fingerprint(recall.typed[0])), None)


def _may_offer(run: Run) -> bool:
    if not (run.memories.available.can_keep and run.memories.typed):
        return False
    message, turns = run.memories.typed
    if lesson := lesson_in(message):
        is_applied = lesson.form in ("only", "without") or key(run.question) != key(message)
        return lesson.can_be_kept and not lesson.keeps and is_applied
    return bool(turns) and picked(message, turns[-1]) is not None
