"""Findings that were kept before a query could compare periods. An upgrade alone must not look like a change."""

from dataclasses import replace
from typing import Any

from agent.answer.answer import Answer
from agent.results import Rows, Step
from asktrail.schedules.checks.findings import CALCULATION, Finding, findings_of, is_ranked

RANKED_ROWS = 60  # all that a planner was then given


def is_old(kept: list[dict[str, Any]]) -> bool:
    return any("styles" not in it for it in kept)


def in_common(before: list[Finding], answer: Answer) -> tuple[list[Finding], list[Finding]]:
    """Both, less what only one form holds. The change between two periods was a calculation, and follows from them."""
    now = findings_of(replace(answer, steps=tuple(map(_as_cut_then, answer.steps))))
    if not any(it.is_derived for it in now):
        return before, now
    return [it for it in before if it.columns != [CALCULATION]], [it for it in now if not it.is_derived]


def _as_cut_then(step: Step) -> Step:
    if not (is_ranked(step) and isinstance(data := step.result.data, Rows)):
        return step
    return replace(step, result=replace(step.result, data=replace(data, rows=data.rows[:RANKED_ROWS])))
