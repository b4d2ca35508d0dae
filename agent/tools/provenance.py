"""Works out which earlier results a call's arguments came from, the same way for either planner."""

from collections.abc import Sequence

from agent.results import Calculation, Passages, Projects, Rows, Schema, Step
from agent.tools.arguments import Tool
from connectors.text import stems


def derived_from(tool: Tool, question: str, steps: Sequence[Step]) -> tuple[int, ...]:
    """The fewest steps that explain the words which the question did not supply."""
    unexplained = set(stems(" ".join(tool.inputs()))) - set(stems(question))
    held = {step.n: set(stems(content_of(step))) for step in steps} if unexplained else {}
    found = {step.n for step in steps if step.is_evidence}  # these come before a miss that only named something near

    def merit(n: int) -> tuple[int, bool]:
        return len(held[n] & unexplained), n in found

    origins = []
    while held and (origin := max(held, key=merit)) and held[origin] & unexplained:
        origins.append(origin)
        unexplained -= held.pop(origin)
    return tuple(sorted(origins))


def content_of(step: Step) -> str:
    match step.result.data:
        case Rows(rows=rows):
            return " ".join(str(cell) for row in rows for cell in row)
        case Passages(documents=documents):
            return " ".join(f"{it.document} {p.section} {p.text}" for it in documents for p in it.passages)
        case Projects(projects=projects):
            return " ".join(f"{it.name} {it.key} {it.done} {it.total}" for it in projects)
        case Calculation(value=value):
            return str(value)
        case Schema(rows=count):
            return str(count)
    return " ".join(step.result.missing.near) if step.result.missing else ""
