"""Finds the steps behind a draft that cites none, so that a true answer needn't be asked for twice."""

import re

from agent.answer.checks.cells import PROJECT, Ledger
from agent.answer.checks.labels import Tracer
from agent.answer.checks.statements import SENTENCE, Statement, read_statements, results_linker
from agent.results import projects_in

_ENDING = re.compile(r"[\s.。!?！？|]*$")


def with_citations(text: str, ledger: Ledger) -> str:
    """Each sentence gets the steps that hold its figures and its projects. It still has to pass every check."""
    statements = read_statements(text, ledger, results_linker(ledger))
    if len(statements) != len(SENTENCE.findall(text)):
        return text
    markers = iter(["".join(f" [{n}]" for n in _steps_behind(it, ledger)) for it in statements])
    return SENTENCE.sub(lambda it: _ENDING.sub(lambda end: next(markers) + end[0], it[0], count=1), text)


def _steps_behind(statement: Statement, ledger: Ledger) -> list[int]:
    steps = [step for step in ledger.run.steps if step.is_evidence]
    named = {name for it in statement.named(PROJECT) for name in it.values}
    tracked = {step.n for step in steps if any(project.name in named for project in projects_in(step))}
    # A small count may stand in several results. The latest is the likeliest, as the earlier ones led up to it.
    traced, faults = Tracer(statement, tracked, ledger).trace()
    for step in reversed(steps) if faults else ():
        traced = Tracer(statement, {step.n}, ledger).trace()[0] | traced
    return sorted(tracked | {cell.step for cell in traced.values()})
