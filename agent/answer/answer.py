"""Puts an answer together. Its status and everything it says about gaps come from code, whoever drafted the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from agent.answer.cells import facts_of, rows_of
from agent.answer.checks.evidence import unfounded
from agent.answer.draft import Draft
from agent.answer.gaps import gaps_of, still_missing
from agent.answer.remembered import memories_used, remarks_on
from agent.answer.wording import Wording
from agent.catalog.grounds import Grounds
from agent.language.lexicon import Language
from agent.language.wording.voice import marker, sentence
from agent.results import Citation, Passages, Question, Rows, Step
from agent.run import Run, Stop, StopReason
from agent.tools.shortfalls import gap_sentences, missing_sentence, unread_sentence
from audit.state.memories import Memory
from audit.trail.records import Cited, Fact, Part, Piece, Proposal, ShortfallKind, Shown, Stopped
from connectors.documents.problems import is_partly_read
from connectors.outcomes import Gap, Outcome

Status = Literal["answered", "partial", "needs_input", "unanswered"]
MAX_TERMS, MAX_TERM_CHARS = 10, 100
_NOT_NAMES = ("rows", "period", "history", "whole_period", "dates")


@dataclass
class Account:
    """What a planner has to report of itself."""

    planner: str
    usage: dict[str, int] = field(default_factory=lambda: {"model_calls": 0, "input_tokens": 0, "output_tokens": 0})
    notice: str = ""  # said with the answer, whatever it is
    model_failed: bool = False


@dataclass(frozen=True)
class Answer:
    run_id: str
    account: Account
    language: Language
    status: Status
    stop_reason: StopReason
    parts: tuple[Part, ...]
    results: tuple[Shown, ...]  # one for each part that shows one, in order
    remarks: tuple[str, ...]  # assumptions and notes
    shortfalls: tuple[str, ...]  # gaps, in words
    question: Question | None
    facts: tuple[Fact, ...]
    assumptions: tuple[str, ...]
    gaps: tuple[Gap, ...]
    sources: tuple[tuple[int, Citation], ...]
    steps: tuple[Step, ...]
    left_open: bool  # a part of the question went unanswered for a reason other than a gap
    open_sources: tuple[str, ...]  # all that the planner could see, as `Sources.open_to_asker` gives them
    grounds: Grounds  # those of them that its words may come from
    memories: tuple[Memory, ...] = ()  # that shaped it
    proposal: Proposal | None = None
    on_memories: tuple[str, ...] = ()  # those of the remarks

    @property
    def options(self) -> tuple[str, ...]:
        return self.question.options if self.question else ()

    @property
    def asking(self) -> str:
        choices = [f"{n}. {option}" for n, option in enumerate(self.options, 1)]
        return "\n".join([self.question.question, *choices]) if self.question else ""

    @property
    def findings(self) -> str:
        return "\n".join(
            line for part, shown in laid_out(self.parts, self.results) for line in (part.text, *_lines(shown))
        )

    @property
    def text(self) -> str:
        ending = self.proposal.text if self.proposal else self.asking
        return "\n\n".join(filter(None, [self.findings, "\n".join(self.remarks), "\n".join(self.shortfalls), ending]))

    def as_record(self) -> Stopped:
        gaps = list({str(it): it for it in (gap.as_json() for gap in self.gaps)}.values())  # some differ only in words
        sources = [Cited(n, it.source, it.location, it.retrieved_at) for n, it in self.sources]
        return Stopped(
            self.run_id, self.account.planner, self.status, str(self.stop_reason), self.text, self.parts, self.results,
            self.remarks, self.shortfalls, self.asking, self.options, self.facts, self.assumptions, gaps, sources,
            self.account.usage, memories=[it.as_record() for it in self.memories], proposal=self.proposal,
            on_memories=self.on_memories,
        )  # fmt: skip

    def as_json(self) -> dict[str, Any]:
        steps = [
            {
                "n": step.n,
                "tool": step.call.tool,
                "arguments": step.call.as_object(),
                "outcome": str(step.result.outcome),
            }
            | {"derived_from": list(step.derived_from), "ms": step.ms}
            for step in self.steps
        ]
        return self.as_record().as_json() | {"steps": steps}


def laid_out(parts: Sequence[Part], results: Sequence[Shown]) -> list[tuple[Part, Shown | None]]:
    """Each line, with the result that is drawn under it."""
    tables = iter(results)
    return [(part, next(tables, None) if part.show else None) for part in parts]


def interrupted(run: Run, stop: Stop, cited: Sequence[int] = ()) -> Draft:
    """What a run that did not finish can still say: its results, worded by code. `cited` narrows them."""
    say, asked = run.say, stop.reason is StopReason.ASKED_USER
    good = [step for step in run.steps if step.is_evidence and not unfounded(step, run, even_in_part=True)]
    good = [step for step in good if not (asked and isinstance(step.result.data, Passages))]
    good = [step for step in good if step.n in cited] or good
    blocks = [block for step in {str(step.call): step for step in good}.values() for block in Wording(run).of(step)]
    unanswered = [] if asked else [say(f"stop_{stop.reason}") + say.aside(stop.detail)]
    refused = [step.call.tool[:40] for step in run.steps if step.result.outcome is Outcome.INVALID_REQUEST]
    if refused and not (asked or blocks):
        unanswered.append(say("tried", say.join(dict.fromkeys(refused))))
    return Draft(tuple(blocks), missing=still_missing(run.steps), unanswered=tuple(unanswered), reason=stop.reason)


def conclude(run: Run, draft: Draft, account: Account) -> Answer:
    """Records the stop as well."""
    say, used = run.say, [run.steps[n - 1] for n in draft.rests_on]
    blocks = draft.blocks if used else ()  # words that rest on nothing are never shown
    gaps = list(dict.fromkeys([*gaps_of(run.steps, draft.missing, run.sources), *draft.gaps]))
    asked = [step.result.data for step in run.steps if isinstance(step.result.data, Question)]
    is_asking = draft.reason is StopReason.ASKED_USER
    question = draft.offer or (asked[-1] if is_asking else None)

    remarks = [account.notice, say("reading") if any(isinstance(it, Part) and it.reading for it in blocks) else ""]
    remarks += [say("assumed", say.join(draft.assumptions, "semicolon"))] if draft.assumptions else []
    said = " ".join(it.text for it in blocks if isinstance(it, Part) and not it.reading)
    remarks += [say("note", note) for step in used for note in _notes(step, run) if sentence(note) not in said]
    pieces = [it for block in blocks for it in (block.pieces if isinstance(block, Part) else _figures(block, run))]
    remarks += [say("note", note) for step in used for note in _passage_notes(step, pieces, run)]
    remarks += [say("note", note) for note in _on_unread_files(used, gaps, run)]
    # A search that found nothing is no step that the answer rests on, but it matters most there how well it searched.
    searches = [it for it in run.steps if it.call.tool == "search_documents"]
    remarks += [say("note", note) for it in searches[-1:] for note in it.result.warnings]
    memories = (*memories_used(run, by_model=account.planner == "model"), *draft.remembered)
    remarks += (on_memories := list(remarks_on(memories, used, run)))
    shortfalls = dict(_shortfalls(run, draft, gaps))
    has_result = used or draft.proposal
    if not (has_result or shortfalls or question):
        shortfalls[say("nothing_confirmed")] = "unconfirmed"

    status: Status = (
        "needs_input" if is_asking else "unanswered" if not has_result else "partial" if shortfalls else "answered"
    )
    answer = Answer(
        run_id=run.id,
        account=account,
        language=run.language,
        status=status,
        stop_reason=draft.reason,
        parts=tuple(it if isinstance(it, Part) else _title(it, run) for it in blocks),
        results=tuple(it for it in blocks if isinstance(it, Shown)),
        remarks=tuple(dict.fromkeys(filter(None, remarks))),
        shortfalls=tuple(shortfalls),
        question=question,
        facts=tuple(dict.fromkeys(facts_of(pieces, run.steps, say))),
        assumptions=draft.assumptions,
        gaps=tuple(gaps),
        sources=tuple((step.n, citation) for step in used for citation in _citations(step, pieces, run)),
        steps=run.steps,
        left_open=bool(draft.unanswered),
        open_sources=tuple(run.sources.open_to_asker()),
        grounds=run.sources.grounds() if memories or on_memories else _grounds(run, draft, account, status),
        memories=memories,
        proposal=draft.proposal,
        on_memories=tuple(on_memories),
    )
    stop = replace(
        answer.as_record(), shortfall_kinds=list(shortfalls.values()), prompt=question.question if question else ""
    )
    run.record(_with_unmatched_terms(stop, draft, run.steps))
    return answer


def _shortfalls(run: Run, draft: Draft, gaps: Sequence[Gap]) -> Iterator[tuple[str, ShortfallKind]]:
    sources = run.sources.listed
    yield from ((missing_sentence(it, run.language), "absent") for it in draft.missing)
    for gap in gaps:
        is_kept = gap.source in sources and sources[gap.source].kept_from_model
        kind: ShortfallKind = "refused" if gap.outcome is Outcome.PERMISSION_DENIED and not is_kept else "failed"
        yield from ((it, kind) for it in gap_sentences([gap], sources, run.language))
    yield from ((it, "unconfirmed") for it in draft.unanswered)
    yield from draft.declined


def _grounds(run: Run, draft: Draft, account: Account, status: Status) -> Grounds:
    """A model may repeat anything in its prompt, and a decline or an assumption may name anything in the catalog."""
    grounds = run.sources.grounds()
    if status != "answered" or account.usage["model_calls"] or draft.assumptions or draft.proposal:
        return grounds
    read = {name for step in run.steps for name in (*step.result.reached, *(it.source for it in step.result.citations))}
    return {name: it for name, it in grounds.items() if name in read}


def _title(shown: Shown, run: Run) -> Part:
    return Part(run.say.pieces("table_title", meaning=shown.meaning, step=marker(shown.step)), show=shown.step)


def _lines(shown: Shown | None) -> list[str]:
    if not shown:
        return []
    are_figures = shown.layout and shown.layout.columns[1:] and shown.layout.columns[0].kind
    is_labelled = len(shown.headers) <= 2 and not are_figures
    rows = shown.cells if is_labelled else [shown.headers, *shown.cells]
    return [*((": " if is_labelled else " | ").join(row) for row in rows), *filter(None, [shown.more])]


def _figures(shown: Shown, run: Run) -> list[Piece]:
    rows = rows_of(run.steps[shown.step - 1], run.say)[: len(shown.rows)]
    return [it.piece("") for row in rows for it in row.cells if it.is_figure and it.heading.name in shown.columns]


def _notes(step: Step, run: Run) -> Iterator[str]:
    """What limits a result: doubts from loading, files left unread, dates that the data doesn't reach."""
    yield from () if isinstance(step.result.data, Passages) else step.result.warnings
    yield from (run.say("filtered", table) for table in step.result.filtered)
    yield from [unread_sentence(gap, run.say) for gap in step.result.unread if not is_partly_read(gap)][:3]
    yield from step.result.data.notes if isinstance(step.result.data, Rows) else ()


def _on_unread_files(used: Sequence[Step], gaps: Sequence[Gap], run: Run) -> Iterator[str]:
    if any(isinstance(step.result.data, Rows) for step in used):
        for it in (it for it in run.sources.cataloguer.still_reading if it not in gaps):
            yield run.say("read_first", source=it.source, read=f"{it.read:,}", files=f"{it.files:,}")


def _passage_notes(step: Step, pieces: Sequence[Piece], run: Run) -> Iterator[str]:
    """What limits the passages that were cited. Words that cite a whole step may rest on any of them."""
    if not isinstance(step.result.data, Passages):
        return
    cited = {it.row for it in pieces if it.step == step.n}
    for row in (it for it in rows_of(step, run.say) if cited & {0, it.n}):
        assert row.document and row.passage
        if row.passage.ocr:
            yield run.say("ocr_doubt", document=run.say("quoted", row.document.title))
        for gap in step.result.unread:
            if gap.item == row.document.document and is_partly_read(gap):
                yield unread_sentence(gap, run.say)


def _citations(step: Step, pieces: Sequence[Piece], run: Run) -> list[Citation]:
    """Of a search's hits, those that the answer points to; all of them if it points to none."""
    rows = rows_of(step, run.say) if isinstance(step.result.data, Passages) else []
    named = {
        it.document
        for piece in pieces
        if rows and piece.step == step.n and piece.row
        if (it := rows[piece.row - 1].document)
    }
    return [citation for citation in step.result.citations if not named or citation.location in named]


def _with_unmatched_terms(stop: Stopped, draft: Draft, steps: Sequence[Step]) -> Stopped:
    """The trail keeps the words that matched nothing, since they are what the glossary lacks."""
    # A name that the planner had to guess again counts, even if a later step found what was meant.
    guessed = [it for step in steps if (it := step.result.missing) and it.reason in ("metric", "table", "value")]
    not_found = [it.what for it in (*guessed, *draft.missing) if it.reason not in _NOT_NAMES]
    unknown, unfound = (
        list(dict.fromkeys(it[:MAX_TERM_CHARS] for it in terms))[:MAX_TERMS]
        for terms in (draft.unknown_words, not_found)
    )
    return replace(stop, not_understood=unknown, not_found=unfound)
