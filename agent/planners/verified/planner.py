"""Answers a verified question with its own queries, and leaves every other to the run's planner."""

from collections.abc import Sequence
from dataclasses import replace

from agent.answer.draft import Block, Draft
from agent.answer.wording import Wording
from agent.planners.builtin.goals import Measure
from agent.planners.builtin.planner import BuiltinPlanner
from agent.planners.builtin.policies.measuring import Measuring
from agent.planners.planner import Planner
from agent.planners.verified.matching import Match, match
from agent.results import Call, Rows, Step
from agent.run import Run
from connectors.outcomes import Outcome


class VerifiedFirst(Planner):
    def __init__(self, otherwise: Planner) -> None:
        self.account, self._otherwise = otherwise.account, otherwise
        self._has_looked = False
        self._match: Match | None = None

    def narrowed(self, run: Run) -> Run:
        return run if self._matched(run) else self._otherwise.narrowed(run)

    def decide(self, run: Run) -> list[Call] | Draft:
        if not (found := self._matched(run)):
            return self._otherwise.decide(run)
        if found.goals:
            decision = BuiltinPlanner(found.goals).decide(run)
        else:
            decision = _worded(run) if run.steps else found.calls
        if not isinstance(decision, Draft):
            return decision
        self.account.planner = "builtin"
        if not decision.blocks or decision.unanswered or not all(it.is_evidence for it in run.steps):
            return decision
        self.account.notice = run.say("verified_adapted" if found.changes else "verified", found.memory.words)
        return replace(decision, remembered=(*decision.remembered, found.memory))

    def reviewed(self, draft: Draft, run: Run) -> Draft:
        return draft if self._match else self._otherwise.reviewed(draft, run)

    def _matched(self, run: Run) -> Match | None:
        if not self._has_looked:
            self._has_looked, found = True, match(run)
            if found and found.is_current:
                self._match = found
            elif found:
                self.account.notice = run.say("verified_outdated", found.memory.id)
        return self._match


def _worded(run: Run) -> Draft:
    refused = (it.result.message for it in run.steps if it.result.outcome is Outcome.INVALID_REQUEST)
    return Draft(
        tuple(block for step in run.steps if step.is_evidence for block in _blocks(step, run)),
        missing=tuple(dict.fromkeys(it.result.missing for it in run.steps if it.result.missing)),
        unanswered=tuple(run.say("cannot_query", it) for it in refused),
    )


def _blocks(step: Step, run: Run) -> Sequence[Block]:
    """A query that asks for an order says which rows lead, unless it ranks within groups."""
    if not (isinstance(data := step.result.data, Rows) and (query := data.query)):
        return Wording(run).of(step)
    goal = Measure(step.call.as_object(), form="figures" if query.measures else "listing")
    if "order" in goal.arguments and query.by and not query.within and (query.sort or 0) >= len(query.by):
        goal = replace(goal, form="ranking", top=query.limit or 1, labels=len(query.by))
    return Measuring(run).pursue(goal).blocks
