"""The verified questions that a model is shown, as examples of how this company's questions become queries."""

import json

from agent.planners.verified.candidates import candidates
from agent.planners.verified.meanings import is_current
from agent.planners.verified.question import Verified
from agent.run import Run
from audit.state.memories import Memory
from connectors.tables.stored.restriction import is_filtered

EXAMPLES = 3
EXAMPLE_BYTES = 700  # of them all
HEADING = "Verified queries of similar questions. Follow their definitions, but mind how this question differs."


def examples(run: Run) -> str:
    """A follow-up has few words of its own, so those of the question before it count too."""
    questions = [run.question, *(it.question for it in run.history[-1:])]
    near = {it.id: it for question in questions for it in candidates(question, run)}
    lines, room = list[str](), EXAMPLE_BYTES
    for memory in near.values():
        verified = Verified.of(memory)
        calls = "; ".join(f"{it.tool} {_compact(it.arguments)}" for it in verified.lookups)
        line = f"- {_compact(memory.words)} on {verified.day}: {calls}"
        if len(lines) < EXAMPLES and len(line.encode()) <= room and _may_be_shown(memory, verified, run):
            lines.append(line)
            room -= len(line.encode())
    return "\n".join([HEADING, *lines]) if lines else ""


def _may_be_shown(memory: Memory, verified: Verified, run: Run) -> bool:
    """Not to someone who reads only some rows, since its words may come from any row."""
    tables = [run.catalog.tables.get(it) for it in verified.tables]
    is_whole = all(it and not is_filtered(it) for it in tables)
    return is_whole and run.memories.usable(memory) and is_current(memory, run)


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
