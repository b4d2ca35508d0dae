"""Checks a draft against the recorded results before it may leave."""

from dataclasses import dataclass

from agent.checks.cells import Cell, cells_of
from agent.checks.figures import MARKER, Figure, cited_steps, figures_in
from agent.language.tokens import lowered
from agent.run import Run


@dataclass(frozen=True)
class Fact:
    label: str
    value: int | float
    step: int


@dataclass(frozen=True)
class Verdict:
    faults: tuple[str, ...]  # each says to the planner how to mend it
    facts: tuple[Fact, ...]
    rests_on: tuple[int, ...]


def check(text: str, run: Run) -> Verdict:
    evidence = {step.n: step for step in run.steps if step.is_evidence}
    cells = [cell for step in evidence.values() for cell in cells_of(step, run.calendar)]
    asked = {figure.value for figure in figures_in(run.question, run.calendar)}
    faults, facts = [], []
    for figure in figures_in(text, run.calendar):
        if fitting := [cell for cell in cells if figure.states(cell.value)]:
            cell = max(fitting, key=lambda cell: _fit(cell, figure, text))
            facts += [Fact(cell.label, cell.value, cell.step)] if cell.label else []
        elif figure.value not in asked:
            faults.append(
                f"{figure.text} is in no result. Copy figures from results, and use calculate for arithmetic."
            )
    cited = cited_steps(text)
    faults += [f"There is no step {n} to cite." for n in cited if not 0 < n <= len(run.steps)]
    rests_on = tuple(sorted({*(n for n in cited if n in evidence), *(fact.step for fact in facts)}))
    return Verdict(tuple(dict.fromkeys(faults)), tuple(dict.fromkeys(facts)), rests_on)


def _fit(cell: Cell, figure: Figure, text: str) -> tuple[bool, int, bool, float]:
    """Of cells with the same value, prefers the step cited next, then the row named last."""
    marker = MARKER.search(text, figure.end)
    before = lowered(text[: figure.start])
    named_at = max((before.rfind(lowered(name)) for name in cell.row), default=-1)
    cited = bool(marker and cell.step in cited_steps(marker[0]))
    return cited, named_at, bool(cell.label), -abs(abs(cell.value) - figure.value)
