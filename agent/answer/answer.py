"""Puts an answer together. Its status and everything it says about gaps come from code, whoever drafted the rest."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from agent.answer.checks.cells import Ledger
from agent.answer.checks.verdict import Fact, Verdict, check
from agent.answer.gaps import gaps_of, still_missing
from agent.answer.shortfalls import gap_sentences, missing_sentence
from agent.answer.wording import Evidence
from agent.language.lexicon import Language
from agent.language.wording.voice import Voice
from agent.results import Citation, Passages, Question, Rows, Step
from agent.run import Draft, Run, Stop, StopReason, Usage
from connectors.outcomes import Gap, Outcome

Status = Literal["answered", "partial", "needs_input", "unanswered"]


@dataclass(frozen=True)
class Answer:
    run_id: str
    planner: str
    language: Language
    status: Status
    stop_reason: StopReason
    findings: str
    remarks: tuple[str, ...]  # assumptions and notes
    shortfalls: tuple[str, ...]  # gaps, in words
    question: Question | None
    facts: tuple[Fact, ...]
    assumptions: tuple[str, ...]
    gaps: tuple[Gap, ...]
    sources: tuple[tuple[int, Citation], ...]
    steps: tuple[Step, ...]
    usage: Usage
    model_failed: bool
    left_open: bool  # a part of the question went unanswered for a reason other than a gap

    @property
    def options(self) -> tuple[str, ...]:
        return self.question.options if self.question else ()

    @property
    def asking(self) -> str:
        choices = [f"{n}. {option}" for n, option in enumerate(self.options, 1)]
        return "\n".join([self.question.question, *choices]) if self.question else ""

    @property
    def listings(self) -> list[Rows]:
        """The cited results that have several rows, and so are worth a table or a chart."""
        cited = {n for n, _ in self.sources}
        results = [step.result.data for step in self.steps if step.n in cited]
        return [rows for rows in results if isinstance(rows, Rows) and len(rows.rows) > 1]

    @property
    def text(self) -> str:
        blocks = [self.findings, "\n".join(self.remarks), "\n".join(self.shortfalls), self.asking]
        return "\n\n".join(filter(None, blocks))

    def as_json(self) -> dict[str, Any]:
        gaps = list({str(it): it for it in (gap.as_json() for gap in self.gaps)}.values())  # some differ only in words
        steps = [
            {"n": step.n, "tool": step.call.tool, "arguments": step.call.as_object(), "outcome": step.result.outcome}
            | {"derived_from": step.derived_from, "ms": step.ms}
            for step in self.steps
        ]
        plain = ("run_id", "planner", "status", "stop_reason", "text", "options", "facts", "assumptions")
        fields = {name: getattr(self, name) for name in plain} | {"gaps": gaps, "steps": steps, "usage": self.usage}
        sources = [{"step": n} | asdict(citation) for n, citation in self.sources]
        return dict(to_jsonable_python(fields | {"sources": sources}))


def interrupted(run: Run, stop: Stop) -> Verdict:
    """What a run that did not finish can still say: the results so far, worded by code."""
    say, asked = Voice(run.language), stop.reason is StopReason.ASKED_USER
    ledger = Ledger(run)
    shown = [step for step in run.steps if step.is_evidence and step.n not in {*ledger.doubts, *ledger.padded}]
    shown = [step for step in shown if not (asked and isinstance(step.result.data, Passages))]
    found = list(filter(None, map(Evidence(run).of, {str(step.call): step for step in shown}.values())))
    unanswered = [] if asked else [say(f"stop_{stop.reason}") + say.aside(stop.detail)]
    refused = [step.call.tool[:40] for step in run.steps if step.result.outcome is Outcome.INVALID_REQUEST]
    if refused and not asked:
        unanswered.append(say("tried", say.join(dict.fromkeys(refused))))
    text = "\n".join([say("so_far"), *found] if found and not asked else found)
    return check(Draft(text, missing=still_missing(run.steps), unanswered=tuple(unanswered), reason=stop.reason), run)


def conclude(run: Run, verdict: Verdict, planner: str) -> Answer:
    say, draft = Voice(run.language), verdict.draft
    used = [run.steps[n - 1] for n in verdict.rests_on]
    gaps = list(dict.fromkeys([*gaps_of(run.steps, draft.missing, run.sources), *draft.gaps]))
    asked = [step.result.data for step in run.steps if isinstance(step.result.data, Question)]
    question = asked[-1] if draft.reason is StopReason.ASKED_USER else None

    remarks = [say("assumed", say.join(draft.assumptions, "semicolon"))] if draft.assumptions else []
    remarks += [say("note", note) for step in used for note in Evidence(run).notes(step)]
    remarks += [say("note", note) for step in used for note in _dates_used(step, run) if draft.is_free_prose]
    shortfalls = [missing_sentence(missing, run.language) for missing in draft.missing]
    shortfalls += [*gap_sentences(gaps, run.sources.listed, run.language), *draft.unanswered]
    if not (used or shortfalls or question):
        shortfalls.append(say("nothing_confirmed"))

    status: Status = (
        "needs_input" if question else "unanswered" if not used else "partial" if shortfalls else "answered"
    )
    return Answer(
        run_id=run.id,
        planner=planner,
        language=run.language,
        status=status,
        stop_reason=draft.reason,
        findings=draft.text if used else "",  # prose that rests on nothing is never shown
        remarks=tuple(dict.fromkeys([*run.notices, *remarks])),
        shortfalls=tuple(dict.fromkeys(shortfalls)),
        question=question,
        facts=verdict.facts,
        assumptions=draft.assumptions,
        gaps=tuple(gaps),
        sources=tuple((step.n, citation) for step in used for citation in _citations(step, draft.text)),
        steps=tuple(run.steps),
        usage=run.usage,
        model_failed=bool(run.model_failure),
        left_open=bool(draft.unanswered),
    )


def _dates_used(step: Step, run: Run) -> list[str]:
    """A model may well write just "last quarter"; the answer still has to say which dates that was."""
    scope, words = getattr(step.result.data, "scope", None), Evidence(run)
    return [words.say("dates_used", step=step.n, dates=words.dates(scope))] if scope and scope.period else []


def _citations(step: Step, text: str) -> list[Citation]:
    """Of a search's hits, those that the text names; all of them if it names none."""
    data, citations = step.result.data, step.result.citations
    titled = [it for it in data.documents if it.title in text] if isinstance(data, Passages) else []
    # Versions of a document share its title, and differ by date.
    dated = {it.title for it in titled if str(it.date) in text}
    named = {it.document for it in titled if it.title not in dated or str(it.date) in text}
    return [citation for citation in citations if not named or citation.location in named]
