"""Tells figures that came out of a source from those that a planner put into its own SQL or sum."""

import re
from functools import lru_cache

from agent.answer.cells import Cell, rows_of
from agent.language.figures import figures_in, is_number
from agent.results import Calculation, Rows, Step
from agent.run import Run

# They change a figure's unit, where any other number would bring in a figure of its own.
CONVERSIONS = {*range(13), 0.5, 24, 30, 52, 60, 365, 365.25, 3_600, 86_400, *(10**n for n in range(2, 10))}
OPERAND = re.compile(r"\d*\.?\d+(?:e[-+]?\d+)?")


def unfounded(step: Step, run: Run, *, even_in_part: bool = False) -> str:
    """Why the step's figures are no evidence, if they aren't. `even_in_part`: one constant in a result is enough."""
    match step.result.data:
        case Calculation(expression):
            operands, known = [float(it) for it in OPERAND.findall(expression)], _known(step, run)
            given = known | _sizes_in(run.asked)
            if foreign := [it for it in operands if it not in CONVERSIONS and not _is_among(it, given)]:
                return f"{foreign[0]:g} came from no result"
            return "" if any(_is_among(it, known) for it in operands) else "none of its numbers came from a result"
        case Rows(query=None) as rows if rows.sql:
            if not rows.tables:
                return "it reads no table"
            worked_in = {abs(float(it)) for it in rows.shape.operands if OPERAND.fullmatch(it.removeprefix("-"))}
            if foreign := [
                it for it in worked_in - CONVERSIONS - _sizes_in(run.asked) if not _is_among(it, _known(step, run))
            ]:
                return f"its SQL works in {foreign[0]:g}, which is in no result and not in the question"
            is_padded = even_in_part and any(is_constant(it, run) for row in rows_of(step, run.say) for it in row.cells)
            return "it holds constants" * is_padded
    return ""


def is_constant(cell: Cell, run: Run) -> bool:
    """Whether the SQL itself put this figure in the result."""
    data = cell.row.step.result.data
    if not isinstance(data, Rows) or data.query or not data.shape.constants:
        return False
    made_up = (
        {it.value for text in data.shape.constants for it in figures_in(text) if not it.is_spelled}
        - {0, 1}
        - _sizes_in(run.asked)
    )
    if is_number(cell.value):
        return (
            cell.is_figure and abs(cell.value) in made_up and not _is_among(abs(cell.value), _known(cell.row.step, run))
        )
    return False


def _known(step: Step, run: Run) -> set[float]:
    """The sizes in the sound results before this one."""
    known: set[float] = set()
    for earlier in run.steps[: step.n - 1]:
        data = earlier.result.data
        if not earlier.is_evidence or (
            isinstance(data, Calculation) and not _is_sound(data, known | _sizes_in(run.asked))
        ):
            continue
        known |= {data.total} if isinstance(data, Rows) else set()
        for value in (value for row in rows_of(earlier, run.say) for value in row.values):
            if is_number(value):
                known |= set() if isinstance(data, Rows) and str(value) in data.shape.constants else {abs(value)}
            elif isinstance(value, str) and any(map(str.isdigit, value)):
                known |= _sizes_in(value)
    return known


@lru_cache(maxsize=256)
def _sizes_in(text: str) -> frozenset[float]:
    return frozenset(size for it in figures_in(text) for size in (it.value, it.number))


def _is_sound(it: Calculation, known: set[float]) -> bool:
    return all(float(text) in CONVERSIONS or _is_among(float(text), known) for text in OPERAND.findall(it.expression))


def _is_among(operand: float, known: set[float]) -> bool:
    """It may have been rounded, and a fraction may be worked with as its percentage."""
    if operand in known:
        return True
    places = len(f"{operand:.12f}".rstrip("0").partition(".")[2])
    return any(
        operand and round(it * scale, places) == operand and it % 1
        for it in known
        for scale in (1, 100)[: 1 + (it < 1)]
    )
