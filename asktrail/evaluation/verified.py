"""Verified questions as cases. The planner must reach by itself what the verified queries give on today's data."""

from dataclasses import replace

from agent.planners.verified.question import Verified
from asktrail.evaluation.cases import Case, CasesError
from asktrail.memory.managing import LOADING_SECONDS
from asktrail.request import Request
from asktrail.stewards.figures import Figure, outcome_of
from asktrail.stewards.outdated import readable, still_holds
from asktrail.workspace import Workspace

TIER = "verified"


def verified_cases(workspace: Workspace, asker: str | None) -> tuple[list[Case], list[str]]:
    """The cases of those that the asker may read, and a sentence on each one that is out of date."""
    request = Request("", "eval", asker, personal=False)
    run = workspace.preview(request, LOADING_SECONDS)
    cases, outdated = [], []
    for memory in readable(run):
        day = Verified.of(memory).day
        asked = replace(request, question=memory.words, today=day)
        if not (still_holds(memory, run) and (outcome := outcome_of(memory, workspace, asked))):
            outdated.append(f"verified question {memory.id} is out of date")
            continue
        named = {"id": f"{TIER}-{memory.id}", "tier": TIER, "question": memory.words, "today": day}
        cases.append(Case.model_validate(named | _expected(outcome.figures)))
    if not cases:
        raise CasesError("There are no verified questions that you may read and that are up to date.")
    return cases, outdated


def _expected(figures: tuple[Figure, ...]) -> dict[str, object]:
    numbers = [f"{it.value:.6f}" if isinstance(it.value, float) else it.value for it in figures if it.value is not None]
    return {"figures": numbers, "includes": [it.text for it in figures if it.value is None]}
