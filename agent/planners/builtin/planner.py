"""The built-in planner: it understands the whole question or says that it doesn't."""

from dataclasses import replace
from itertools import islice

from agent.answer.answer import Account
from agent.answer.draft import Draft, once
from agent.planners.builtin.conversation import understand
from agent.planners.builtin.document_tables import goals_in_documents
from agent.planners.builtin.goals import Define, Explain, Goal, Measure, NotUnderstood, Unclear
from agent.planners.builtin.policies.policy import pursue
from agent.planners.builtin.policies.pursuit import Needs
from agent.planners.builtin.policies.quoting import tables_out_of_sight
from agent.planners.builtin.samples import samples
from agent.planners.planner import Planner
from agent.results import Call, Question
from agent.run import Run, StopReason
from connectors.outcomes import Gap, Kind
from connectors.text import mentions

SAMPLES = 3
TEACHABLE = 2  # unknown words


class BuiltinPlanner(Planner):
    def __init__(self, goals: list[Goal] | None = None) -> None:
        """`goals` are given where the question has been read already."""
        self.account = Account("builtin")
        self._goals = goals
        self._gaps: tuple[Gap, ...] = ()

    def decide(self, run: Run) -> list[Call] | Draft:
        try:
            decision = self._decide(run)
            is_lookup = all(isinstance(it, Define) for it in self._goals or ())
            if isinstance(decision, Draft) and is_lookup and (goals := goals_in_documents(decision, run)):
                # The spreadsheet that was meant may be one that didn't load.
                self._goals, self._gaps = goals, tuple(it for it in decision.gaps if it in run.catalog.gaps and it.item)
                return self._decide(run)
            return decision
        except Unclear as doubt:
            if any(step.call.tool == "ask_user" for step in run.steps):  # it takes no option with a figure in it
                return Draft(reason=StopReason.ASKED_USER, offer=Question(doubt.question, tuple(doubt.options[:10])))
            return [Call("ask_user", {"question": doubt.question, "options": doubt.options[:10]})]

    def _decide(self, run: Run) -> list[Call] | Draft:
        try:
            if self._goals is None:
                self._goals = _understand(run)
            decision = _next(self._goals, run)
            return replace(decision, gaps=decision.gaps + self._gaps) if isinstance(decision, Draft) else decision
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
    assumptions += found.assumptions
    return Draft(
        once(found.blocks), None, tuple(dict.fromkeys(assumptions)), found.missing, found.unanswered, found.gaps
    )


def _decline(failure: NotUnderstood, run: Run) -> Draft:
    say, catalog = run.say, run.catalog
    if catalog.still_reading:  # its words may well be in the files that are left
        return Draft(gaps=catalog.still_reading, reason=StopReason.TIME_LIMIT)
    if all(it.readable and not it.kinds for it in run.sources.listed.values()):  # so the words are not at fault
        return Draft(unanswered=(say("empty_workspace"),), reason=StopReason.NOT_UNDERSTOOD)
    words = [word[:60] for word in dict.fromkeys(failure.words)][:6]
    is_plural = len(words) > 1 and failure.template in ("unknown_words", "unplaced_words")
    unknown = failure.words if failure.template == "unknown_words" else ()
    gaps = tuple(dict.fromkeys(catalog.gaps + tables_out_of_sight(run) + _closed_to(unknown, run)))
    said = [say(f"{failure.template}_several" if is_plural else failure.template, say.quoted(words))]
    # Many strange words are seldom jargon, and one may well be in what could not be read.
    if run.memories.available.can_teach and 0 < len(unknown) <= TEACHABLE and not gaps:
        said.append(say("how_to_teach", unknown[0][:60]))
    nearest = tuple(failure.nearest())
    if examples := [say("quoted", example) for example in islice(samples(run), 0 if nearest else SAMPLES)]:
        said.append(say("suggest", say.join(examples, "space")))
    offer = Question(say("nearest"), nearest) if nearest else None
    strange = failure.words if failure.template in ("unknown_words", "unplaced_words", "only_in_glossary") else ()
    return Draft(
        unanswered=tuple(said), gaps=gaps, reason=StopReason.NOT_UNDERSTOOD, unknown_words=strange, offer=offer
    )


def _closed_to(words: tuple[str, ...], run: Run) -> tuple[Gap, ...]:
    """Closed sources whose name or description, which everyone may see, holds one of the words."""
    about = {name: f"{name} {source.description}" for name, source in run.settings.sources.items()}
    denials = run.sources.denials(Kind.TABLES)
    return tuple(gap for gap in denials if any(mentions(about.get(gap.source, ""), word) for word in words))
