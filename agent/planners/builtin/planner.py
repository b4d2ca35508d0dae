"""The built-in planner: it understands the whole question or says that it doesn't."""

from collections.abc import Iterator

from agent.answer.answer import Account
from agent.answer.draft import Draft, once
from agent.catalog.catalog import WORK_ITEMS
from agent.language.lexicon import lexicon
from agent.planners.builtin.conversation import understand
from agent.planners.builtin.goals import Define, Explain, Goal, Measure, NotUnderstood, Unclear
from agent.planners.builtin.policy import pursue
from agent.planners.builtin.pursuit import Needs
from agent.planners.builtin.quoting import tables_out_of_sight
from agent.planners.planner import Planner
from agent.results import Call
from agent.run import Run, StopReason
from connectors.outcomes import Gap, Kind
from connectors.text import mentions


class BuiltinPlanner(Planner):
    def __init__(self) -> None:
        self.account = Account("builtin")
        self._goals: list[Goal] | None = None

    def decide(self, run: Run) -> list[Call] | Draft:
        try:
            if self._goals is None:
                self._goals = _understand(run)
            return _next(self._goals, run)
        except Unclear as doubt:
            return [Call("ask_user", {"question": doubt.question, "options": doubt.options[:10]})]
        except NotUnderstood as failure:
            return _decline(failure, run)


def _understand(run: Run) -> list[Goal]:
    """Waits for a slow source only if the question may be about its tables."""
    try:
        goals = understand(run)
    except NotUnderstood:
        if not run.await_sources(projects=False):
            raise
    else:
        if not any(_may_need_more_tables(goal, run) for goal in goals) or not run.await_sources(projects=False):
            return goals
    try:
        return understand(run)
    except NotUnderstood:
        run.await_sources()
        return understand(run)


def _may_need_more_tables(goal: Goal, run: Run) -> bool:
    if isinstance(goal, Measure):
        return any(gap.source in run.catalog.pending for gap in run.catalog.out_of_reach.get(goal.metric, ()))
    return isinstance(goal, Define) and not goal.definition


def _next(goals: list[Goal], run: Run) -> list[Call] | Draft:
    try:
        found = pursue(goals, run)
    except Needs as needs:  # a question to the asker ends the run, so it waits for everything else
        return [call for call in needs.calls if call.tool != "ask_user"] or list(needs.calls[:1])
    assumptions = [it for goal in goals if isinstance(goal, Measure | Explain) for it in goal.assumptions]
    return Draft(
        once(found.blocks), None, tuple(dict.fromkeys(assumptions)), found.missing, found.unanswered, found.gaps
    )


def _decline(failure: NotUnderstood, run: Run) -> Draft:
    say, catalog = run.say, run.catalog
    words = say.join(say("quoted", word[:60]) for word in list(dict.fromkeys(failure.words))[:6])
    said = [say(failure.template, words)]
    if examples := [say("quoted", example) for example in _examples(run)]:
        said.append(say("suggest", say.join(examples, "space")))
    unknown = failure.words if failure.template == "unknown_words" else ()
    gaps = tuple(dict.fromkeys(catalog.gaps + tables_out_of_sight(run) + _closed_to(unknown, run)))
    return Draft(unanswered=tuple(said), gaps=gaps, reason=StopReason.NOT_UNDERSTOOD, unknown_words=unknown)


def _closed_to(words: tuple[str, ...], run: Run) -> tuple[Gap, ...]:
    """Closed sources whose name or description, which everyone may see, holds one of the words."""
    about = {name: f"{name} {source.description}" for name, source in run.settings.sources.items()}
    denials = run.sources.denials(Kind.TABLES)
    return tuple(gap for gap in denials if any(mentions(about.get(gap.source, ""), word) for word in words))


def _examples(run: Run) -> Iterator[str]:
    words, catalog = run.words, run.catalog
    declared = [(name, metric.table) for name, metric in catalog.metrics.items() if metric.table]
    summable = [
        (column.name, table.name)
        for table in catalog.tables.values()
        for column in table.columns
        if column.is_number and not column.percent and not lexicon().hinted("level", column.name)
    ]
    if measures := declared or summable:
        name, table = measures[0]
        measure = words.name(name, *catalog.metrics[name].synonyms) if declared else words.name(name)
        yield words.say("example_total", measure=measure)
        most = min(50, catalog.tables[table].rows - 1)
        groups = [it for it in catalog.tables[table].columns if it.values and 1 < it.distinct <= most]
        yield from (words.say("example_rank", column=words.name(it.name), measure=measure) for it in groups[:1])
    else:
        tables = [name for name in catalog.tables if name != WORK_ITEMS]
        yield from (words.say("example_count", table=words.name(name)) for name in tables[:1])
    yield from (words.say("example_status", name) for name in catalog.projects[:1])
