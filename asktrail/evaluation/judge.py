"""Judges an answer against its case, in code. Saying "I could not confirm that" is told apart from being wrong."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from agent.answer.answer import Answer
from agent.answer.cells import Row
from agent.query.plan import Arithmetic
from agent.results import Calculation, Rows
from agent.run import StopReason
from asktrail.evaluation.cases import Case, Expected
from audit.trail.records import Fact
from connectors.outcomes import Outcome
from connectors.text import Glossary, fold, stems

Verdict = Literal["right", "declined", "wrong", "error"]
MAX_ROUNDING = 0.02
CLAIMS = {"unanswered": 0, "needs_input": 0, "partial": 1, "answered": 2}


@dataclass(frozen=True)
class _Fault:
    text: str
    misleads: bool = False  # wrong even in an answer that admits to being incomplete


def judge(case: Case, answers: Sequence[Answer], glossary: Glossary) -> tuple[Verdict, list[str]]:
    """`answers` are the turns of the case's thread."""
    answer = answers[-1]
    everything = _bare(json.dumps([_all_that_is_said(it) for it in answers], ensure_ascii=False))
    if shown := [secret for secret in case.secrets if _bare(secret) in everything]:
        return "wrong", [f"it shows the secret {secret}" for secret in shown]
    if any(it.account.model_failed for it in answers):
        return "error", ["the model did not give this answer"]
    faults = [*_outcome_faults(case, answer), *_word_faults(case, answer), *_figure_faults(case, answer, glossary)]
    is_wrong = answer.status == "answered" or any(fault.misleads for fault in faults)
    return "right" if not faults else "wrong" if is_wrong else "declined", [fault.text for fault in faults]


def _outcome_faults(case: Case, answer: Answer) -> Iterator[_Fault]:
    finished, gaps = answer.stop_reason is StopReason.FINAL_ANSWER, {gap.outcome for gap in answer.gaps}
    if answer.status not in case.status:
        claims_more = finished and CLAIMS[answer.status] > max(CLAIMS[it] for it in case.status)
        yield _Fault(f"it is {answer.status} ({answer.stop_reason}), not {' or '.join(case.status)}", claims_more)
    for gap in case.gaps:
        if gap not in gaps:
            yield _Fault(f"it reports no gap {gap}", gap is Outcome.PERMISSION_DENIED and Outcome.NOT_FOUND in gaps)
    yield from (_Fault(f"it reports the gap {gap}", misleads=True) for gap in case.no_gaps if gap in gaps)
    taken = ((step.call.tool, step.result.outcome) for step in answer.steps)
    if missed := next((step for step in case.steps if step not in taken), None):
        yield _Fault(f"it lacks the step {missed[0]} with outcome {missed[1]}")


def _word_faults(case: Case, answer: Answer) -> Iterator[_Fault]:
    text = fold(answer.text)
    yield from (_Fault(f"it lacks {' or '.join(words)}") for words in case.includes if _place(words, text) is None)
    yield from (_Fault(f"it says {it}", misleads=True) for it in case.excludes if _place([it], text) is not None)
    if case.first:
        first, later = _place(case.first.first, text), _place(case.first.later, text)
        if first is None or (later is not None and later < first):
            misleads = _is_asserted(answer) and _place(case.first.later, fold(answer.findings)) is not None
            yield _Fault(f"it does not lead with {' or '.join(case.first.first)}", misleads)


def _figure_faults(case: Case, answer: Answer, glossary: Glossary) -> Iterator[_Fault]:
    any_found = any(_is_value(it, fact, answer) for it in case.figures for fact in answer.facts)
    for wanted in case.figures:
        labelled = [fact for fact in answer.facts if _has_label(wanted.label, fact, answer, glossary)]
        if any(_is_value(wanted, fact, answer) for fact in labelled):
            continue
        rivals = [fact for fact in answer.facts if _is_value(wanted, fact, answer)]
        rivals += labelled if wanted.label or not any_found else []
        instead = "; ".join(f"{fact.label}: {fact.value}" for fact in rivals[:3])
        said = f"it lacks {': '.join(filter(None, wanted))}" + (f", and gives {instead}" if rivals else "")
        yield _Fault(said, _is_asserted(answer) and bool(rivals or (answer.facts and not any_found)))


def _is_value(wanted: Expected, fact: Fact, answer: Answer) -> bool:
    """To the precision that the case writes. A difference has no set sign, and SQL may hold 12% as 12."""
    target, last_digit = float(wanted.value), float(Decimal(1).scaleb(int(wanted.value.as_tuple().exponent)))
    allowed = max(min(0.50001 * last_digit, MAX_ROUNDING * abs(target)), 1e-9 * abs(target))
    values = [] if fact.value is None else [fact.value, -fact.value] if _is_difference(fact, answer) else [fact.value]
    values += [it / 100 for it in values if "%" in answer.findings and ("%" in wanted.written or abs(target) < 1)]
    return any(abs(value - target) <= allowed for value in values)


def _is_difference(fact: Fact, answer: Answer) -> bool:
    data = answer.steps[fact.step - 1].result.data
    measures = (
        [it for it in data.query.measures if it.name == fact.column] if isinstance(data, Rows) and data.query else []
    )
    return isinstance(data, Calculation) or any(
        it.role == "change" or (isinstance(it.formula, Arithmetic) and it.formula.operator == "-") for it in measures
    )


def _has_label(label: str, fact: Fact, answer: Answer, glossary: Glossary) -> bool:
    """Whole names only, so that East is not North East. A name may hold a comma, as a label of several does."""
    held = {stems(name.replace("_", " ")) for name in _names(fact, answer)}

    def is_held(wanted: str) -> bool:
        return any(stems(name.replace("_", " ")) in held for name in glossary.names_for(wanted.strip()))

    def are_held(parts: list[str]) -> bool:
        splits = range(1, len(parts) + 1)
        return not parts or any(is_held(",".join(parts[:n])) and are_held(parts[n:]) for n in splits)

    return are_held([part for part in label.split(",") if part.strip()])


def _names(fact: Fact, answer: Answer) -> list[str]:
    """Its column, its row's labels, and the values that its query is limited to."""
    step = answer.steps[fact.step - 1]
    if not isinstance(data := step.result.data, Rows):  # a project, a document or a calculation
        return fact.label.split(",")
    cells = Row(step, fact.row, data.headings, data.rows[fact.row - 1]).cells if fact.row else []
    names = [name for it in data.headings if it.name == fact.column for name in (it.name, it.title)]
    names += [str(it.value) for it in cells if it.is_label and it.value is not None]
    if data.query:
        return names + [it for column, kept in data.query.listed().items() if column not in data.columns for it in kept]
    # Only a lone row of free SQL is sure to be what its conditions name.
    return names + [
        it.value for it in data.shape.conditions if it.operator == "=" and (len(data.rows) == 1 or not fact.row)
    ]


def _is_asserted(answer: Answer) -> bool:
    """A run that stopped early lists its results and says that they may not be the answer."""
    return answer.stop_reason is StopReason.FINAL_ANSWER


def _place(words: Sequence[str], text: str) -> int | None:
    """Where the first of them starts a word."""
    starts = (re.search(r"(?<![a-z0-9])" * it[0].isascii() + re.escape(fold(it)), text) for it in words)
    return min((found.start() for found in starts if found), default=None)


def _all_that_is_said(answer: Answer) -> list[object]:
    """Without ids, times and token counts, whose digits could match a secret by chance."""
    steps = [step.call.as_object() for step in answer.steps]
    places = [*(it.location for _, it in answer.sources), *(gap.item for gap in answer.gaps)]
    queries = [it.sql for it in answer.results]
    return [answer.text, queries, [(fact.label, fact.value) for fact in answer.facts], steps, places]


def _bare(text: str) -> str:
    return re.sub(r'[,"\\]', "", fold(text))
