"""Works out which earlier results a call's arguments came from, the same way for either planner."""

from agent.results import Calculation, Passages, Projects, Rows, Step
from agent.tools.arguments import Tool
from connectors.text import stems


def derived_from(tool: Tool, question: str, steps: list[Step]) -> tuple[int, ...]:
    """The fewest steps that explain the words which the question did not supply."""
    unexplained = set(stems(" ".join(tool.inputs()))) - set(stems(question))
    held = {step.n: set(stems(_content(step))) for step in steps} if unexplained else {}
    origins = []
    while held and (origin := max(held, key=lambda n: len(held[n] & unexplained))) and held[origin] & unexplained:
        origins.append(origin)
        unexplained -= held.pop(origin)
    return tuple(sorted(origins))


def _content(step: Step) -> str:
    match step.result.data:
        case Rows(rows=rows):
            return " ".join(str(cell) for row in rows for cell in row)
        case Passages(documents=documents):
            return " ".join(f"{it.document} {p.section} {p.text}" for it in documents for p in it.passages)
        case Projects(projects=projects):
            return " ".join(f"{it.name} {it.key} {it.done} {it.total}" for it in projects)
        case Calculation(value=value):
            return str(value)
    return " ".join(step.result.missing.near) if step.result.missing else ""
