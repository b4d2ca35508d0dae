"""Checks a draft against the recorded results before it may leave, whichever planner wrote it."""

from dataclasses import dataclass, replace

from agent.answer.checks.absence import with_evidence_only
from agent.answer.checks.cells import Ledger, is_grounded
from agent.answer.checks.citing import with_citations
from agent.answer.checks.comparisons import comparison_faults
from agent.answer.checks.conditions import condition_faults
from agent.answer.checks.coverage import Coverage
from agent.answer.checks.dates import period_faults
from agent.answer.checks.figures import cited_steps
from agent.answer.checks.labels import Tracer
from agent.answer.checks.links import without_links
from agent.answer.checks.rankings import ranking_faults
from agent.answer.checks.series import Rankable
from agent.answer.checks.statements import read_statements, results_linker
from agent.answer.checks.statuses import status_faults
from agent.answer.checks.versions import version_faults
from agent.language.wording.voice import Voice
from agent.run import Draft, Run
from connectors.text import stems


@dataclass(frozen=True)
class Fact:
    label: str
    value: int | float
    step: int


@dataclass(frozen=True)
class Verdict:
    draft: Draft  # as it may be shown, if there are no faults
    faults: dict[str, list[str]]  # by check; each says to the planner what to mend
    facts: tuple[Fact, ...] = ()
    rests_on: tuple[int, ...] = ()

    @property
    def objections(self) -> list[str]:
        return list(dict.fromkeys(fault for faults in self.faults.values() for fault in faults))


def check(draft: Draft, run: Run) -> Verdict:
    draft = replace(draft, text=without_links(draft.text))
    if not (draft.text or draft.is_free_prose):
        return Verdict(draft, {})
    ledger = Ledger(run)
    return _cited_for_it(draft, ledger) or _verdict(draft, ledger)


def _cited_for_it(draft: Draft, ledger: Ledger) -> Verdict | None:
    """A model's draft that lacks nothing but its step numbers is given them. Any other goes back as it was."""
    if not draft.is_free_prose or cited_steps(draft.text):
        return None
    if not cited_steps(text := with_citations(draft.text, ledger)):
        return None
    verdict = _verdict(replace(draft, text=text), ledger)
    is_whole = verdict.draft.text == text and len(verdict.draft.unanswered) <= len(draft.unanswered)
    return verdict if is_whole and not verdict.objections else None


def _verdict(draft: Draft, ledger: Ledger) -> Verdict:
    run = ledger.run
    draft = with_evidence_only(draft, run) if draft.is_free_prose else draft
    markers, linker = cited_steps(draft.text), results_linker(ledger)
    cited = _with_origins({step.n for step in run.steps if step.is_evidence and step.n in markers}, run)
    statements = read_statements(draft.text, ledger, linker)
    traces = [Tracer(it, cited, ledger).trace() for it in statements]
    traced = {figure: cell for found, _ in traces for figure, cell in found.items()}
    rankable = Rankable(ledger, cited, traced)
    question = read_statements(run.question, ledger, linker) if rankable.cells else []
    faults = {
        "citations": [f"There is no step {n} to cite." for n in markers if not 0 < n <= len(run.steps)],
        "figures": [fault for _, found in traces for fault in found],
        "rankings": [*ranking_faults(statements, question, rankable), *comparison_faults(statements, rankable)],
        "periods": list(period_faults(statements, cited, ledger)),
        "statuses": list(status_faults(statements, run)),
    }
    cited -= ledger.doubts.keys()
    if draft.is_free_prose:
        coverage = Coverage(ledger, cited)
        unserved = coverage.unserved() if cited else []
        is_off_topic = unserved and len(unserved) == len(coverage.parts)
        faults["conditions"] = list(condition_faults(coverage, statements))
        faults["question"] = [f"No cited result measures what was asked: {unserved[0]}"] if is_off_topic else []
        faults["versions"] = list(version_faults(statements, traced, run))
        if not cited and _needs_citations(draft, run):
            faults["citations"].append("End each fact with the number of the step that shows it, like [1].")
        draft = _with_code_wording(draft, unserved, coverage, run)
    facts = (Fact(cell.label, cell.value, cell.step) for cell in traced.values() if cell.label)
    return Verdict(draft, faults, tuple(dict.fromkeys(facts)), tuple(sorted(cited)))


def _needs_citations(draft: Draft, run: Run) -> bool:
    admits_a_gap = draft.unanswered or draft.missing
    return bool(draft.text) and not admits_a_gap and any(step.is_evidence for step in run.steps)


def _with_origins(cited: set[int], run: Run) -> set[int]:
    """A calculation stands for the results that it was made from."""
    for step in reversed(run.steps):
        if step.n in cited and step.call.tool == "calculate":
            cited |= {n for n in step.derived_from if run.steps[n - 1].is_evidence}
    return cited


def _with_code_wording(draft: Draft, unserved: list[str], coverage: Coverage, run: Run) -> Draft:
    """A model may point at a part that it left open, in the asker's own words. It may not explain."""
    say, asked = Voice(run.language), set(stems(run.question))
    pointed = [part for part in draft.unanswered if set(stems(part)) <= asked]
    parts = unserved or pointed
    unanswered = [say("unconfirmed", without_links(part)) for part in parts]
    if draft.unanswered and not parts:
        unanswered.append(say("part_unconfirmed" if coverage.used else "nothing_confirmed"))
    assumptions = tuple(without_links(it) for it in draft.assumptions if is_grounded(it, run))
    return replace(
        draft, unanswered=tuple(unanswered), assumptions=assumptions, gaps=(*draft.gaps, *coverage.denials())
    )
