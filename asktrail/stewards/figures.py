"""What a verified question's queries give now."""

from dataclasses import dataclass

from agent.answer.cells import row_count, rows_of
from agent.direct import Lookups
from agent.language.figures import written
from agent.planners.verified.question import Lookup, Verified
from agent.results import Rows, Step
from agent.run import Run
from asktrail.request import Request
from asktrail.workspace import Workspace
from audit.state.memories import Memory


@dataclass(frozen=True)
class Figure:
    """The first that the verified answer stated of one result."""

    label: str  # of its row
    text: str
    value: int | float | None  # none if the result holds only words


@dataclass(frozen=True)
class Outcome:
    figures: tuple[Figure, ...]
    rows: list[list[list[object]]]  # all of each result


def outcome_of(memory: Memory, workspace: Workspace, request: Request) -> Outcome | None:
    """None if a query no longer runs. It is a run on the trail."""
    verified = Verified.of(memory)
    with workspace.run(request, "none", workspace.settings.limits.seconds) as run:
        lookups = Lookups(run.with_memories())
        results = [lookups.call(it, after_loading=True).data for it in verified.calls]
        lookups.finish()
    if len(rows := [it.rows for it in results if isinstance(it, Rows)]) < len(results):
        return None
    return Outcome(tuple(_figure(*it, run) for it in zip(verified.lookups, lookups.run.steps, strict=True)), rows)


def _figure(lookup: Lookup, step: Step, run: Run) -> Figure:
    rows = rows_of(step, run.say)
    if 0 < lookup.row <= len(rows) and (cell := rows[lookup.row - 1].cell(lookup.column)) and cell.is_figure:
        label = run.say.join(str(it.value) for it in cell.row.cells if it.is_label and it.value is not None)
        return Figure(label, written(cell.value, cell.heading.style), cell.value)
    if (lookup.column or not rows) and (count := row_count(step)):
        return Figure("", count.text, count.value)
    return Figure("", str(rows[0].values[0]), None)
