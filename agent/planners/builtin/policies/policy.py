"""From a goal and the steps so far to either a finding or the next calls. Pure: it is run afresh on every turn."""

from collections.abc import Iterable
from dataclasses import replace

from agent.planners.builtin.goals import Define, Explain, Goal, Measure, Scan, Status, Term, Tour
from agent.planners.builtin.policies.explaining import Explaining
from agent.planners.builtin.policies.measuring import Measuring
from agent.planners.builtin.policies.pursuit import MAX_LEADS, Finding, Needs
from agent.planners.builtin.policies.quoting import Quoting
from agent.planners.builtin.policies.scanning import Scanning
from agent.planners.builtin.policies.touring import Touring
from agent.planners.builtin.policies.tracking import Tracking
from agent.results import Call
from agent.run import Run


def pursue(goals: Iterable[Goal], run: Run) -> Finding:
    """Raises `Needs` with the next calls of every goal, so that independent ones run together."""
    found, calls = Finding(), list[Call]()
    for goal in goals:
        try:
            found += _pursue(goal, run)
        except Needs as needs:
            calls += [call for call in needs.calls if call not in calls]
    if calls:
        raise Needs(*calls)
    return found


def _pursue(goal: Goal, run: Run) -> Finding:
    if isinstance(goal, Explain):
        return Explaining(run).pursue(goal)
    if isinstance(goal, Scan):
        return Scanning(run).pursue(goal)
    if isinstance(goal, Tour):
        return Touring(run).pursue()
    if goal.of:
        if len(winners := Measuring(run).winners(goal.of)) > MAX_LEADS:
            return Finding(unanswered=(run.say("too_many_to_follow"),))
        return pursue([_about(goal, goal.of, winner, run) for winner in winners], run)
    if isinstance(goal, Measure):
        return Measuring(run).pursue(goal)
    return Quoting(run).pursue(goal) if isinstance(goal, Define) else Tracking(run).pursue(goal)


def _about(goal: Goal, ranked: Measure, labels: list[str], run: Run) -> Goal:
    if isinstance(goal, Measure):
        filters = goal.filters | {name: [it] for name, it in zip(ranked.group_by, labels, strict=True)}
        return replace(goal, arguments=goal.arguments | {"filters": filters}, of=None)
    winner = labels[0]
    if isinstance(goal, Define):
        return replace(goal, terms=(Term(tuple(run.catalog.glossary.names_for(winner))),), wording=winner, of=None)
    return Status(about=winner)
