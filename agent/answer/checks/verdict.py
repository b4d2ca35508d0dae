"""Checks what a model wrote against the results, and makes the answer's parts of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from agent.answer.cells import Row, rows_of
from agent.answer.checks.binding import bind
from agent.answer.checks.directions import check_directions
from agent.answer.checks.evidence import is_constant, unfounded
from agent.answer.checks.filling import filled
from agent.answer.checks.labels import check_labels
from agent.answer.checks.periods import check_periods
from agent.answer.checks.rankings import check_rankings
from agent.answer.checks.statement import Statement
from agent.answer.checks.vouching import check_paraphrase, check_words
from agent.answer.draft import Block, Draft, Written, once
from agent.answer.gaps import failed_kinds
from agent.answer.wording import Wording
from agent.language.lexicon import lexicon
from agent.language.wording.voice import marker
from agent.results import Rows, documents_in
from agent.run import Run
from audit.records import Part, Piece, Shown
from connectors.documents.versions import in_force_instead
from connectors.outcomes import Kind

CHECKS = (
    "citations",
    "cells",
    "figures",
    "labels",
    "periods",
    "rankings",
    "directions",
    "statuses",
    "versions",
    "gaps",
)
QUOTE_CHARS = 600
UNCITED = "No part cites a result. Cite one, or say in `unconfirmed` what you could not answer."


@dataclass(frozen=True)
class Verdict:
    draft: Draft  # as it may be shown, if there are no faults
    faults: dict[str, list[str]]  # by check; each says to the planner what to mend

    @property
    def objections(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(fault for faults in self.faults.values() for fault in faults))


def check(draft: Draft, run: Run) -> Verdict:
    """What code wrote has its addresses from birth, and needs no check."""
    if draft.written is None:
        return Verdict(draft, {})
    rows, lines = cache(partial(rows_of, say=run.say)), [line for part in draft.written for line in _lines(part)]
    statements = [bind(line, run, rows, " ".join(draft.assumptions)) for line in lines]
    named = {row for it in statements for row in (it.rows if not it.text else (r for m in it.mentions for r in m.rows))}
    failed = failed_kinds(run.steps, draft.missing) | ({Kind.TABLES} if draft.gaps else set())
    faults: dict[str, list[str]] = {name: [] for name in CHECKS}
    blocks: list[Block] = []
    for line, it in zip(lines, statements, strict=True):
        blocks += _checked(it, named, failed) if it.text else _placed(it, is_shown=bool(line.show))
        for name, fault in it.faults:
            faults[name].append(f"In “{it.text[:60]}”: {fault}" if it.text else fault)
    checked = replace(draft, blocks=once(blocks))
    is_uncited = not (checked.rests_on or draft.unanswered or failed) and any(step.is_evidence for step in run.steps)
    faults["citations"] += filter(None, [draft.malformed or UNCITED * is_uncited])
    faults["versions"] += _superseded(statements, run)
    return Verdict(replace(checked, blocks=(*checked.blocks, *_bases(checked, run))), faults)


def _lines(part: Written) -> Iterator[Written]:
    yield from (Written(line.rstrip(), part.cites) for line in part.text.splitlines() if line.strip())
    if part.show or not part.text.strip():
        yield Written("", (str(part.show),) if part.show else part.cites, part.show)


def _placed(it: Statement, *, is_shown: bool) -> list[Block]:
    """A result to show, or a passage to quote."""
    for step in it.steps:
        if why := unfounded(step, it.run, even_in_part=True):
            it.deny("figures", f"Step {step.n} can't be shown: {why}.")
    quotes: list[Block] = [_quote(it, row, row.values[0]) for row in it.cited if row.document and not is_shown]
    return quotes or [block for step in it.steps for block in Wording(it.run).of(step)]


def _checked(it: Statement, named: set[Row], failed: set[Kind]) -> list[Block]:
    if not it.steps and failed and not it.faults:
        return []  # only code speaks of what could not be checked
    passages = [row for row in it.cited or it.rows if row.document]
    is_paraphrase = bool(passages) and all(row.document for row in it.rows)
    quote = check_paraphrase(it, passages) if is_paraphrase else None
    check_periods(it)
    if not is_paraphrase:
        check_labels(it)
        check_rankings(it, named)
        check_directions(it)
        check_words(it)
        _check_figures(it)
    # A number of the question proves nothing by being repeated.
    is_echo = it.of("number") and not any(m.piece or m.rows or m.kind == "claim" for m in it.mentions)
    it.doubts += [it.text] if is_echo or not (it.steps or it.rest.endswith(":")) else []
    if failed and not (is_paraphrase or any(row.project for row in it.rows)):
        _check_silence(it, failed)
    said: list[Block] = [filled(it, quote[0] if quote else passages[0] if len(passages) == 1 else None)]
    return [*said, _quote(it, *quote)] if quote else said


def _check_figures(it: Statement) -> None:
    for figure, cell in it.figures():
        if why := unfounded(cell.row.step, it.run) or "the SQL put it there" * is_constant(cell, it.run):
            it.deny("figures", f"{it.said(figure)} is no evidence: {why}.")
        is_signed = figure.form is not None or figure.is_directed or re.search(r"[-−(]\S{0,3}$", it.before(figure))
        if cell.value < 0 and not (is_signed or it.claims("fell", "fewer") or lexicon().cued("negative", it.text)):
            it.deny("figures", f"{it.said(figure)} has lost its sign.")


def _check_silence(it: Statement, failed: set[Kind]) -> None:
    """Where a lookup came to nothing, a model may not say what there is or isn't: it would take closed for absent."""
    speaks_of_absence = it.doubts and lexicon().cued("absence", it.text)
    if speaks_of_absence or (Kind.PROJECTS in failed and lexicon().cued("project", it.rest)):
        it.deny("gaps", "Say nothing of what could not be found or checked. Put that part in `unconfirmed`.")


def _quote(it: Statement, row: Row, text: str) -> Part:
    return Wording(it.run).quotation(" ".join(text[:QUOTE_CHARS].split()) + "…" * (len(text) > QUOTE_CHARS), row)


def _superseded(statements: list[Statement], run: Run) -> Iterator[str]:
    """An answer leads with the version in force, unless it cites that one too or the question has a date in view."""
    rows = (row for it in statements for row in (*it.cited, *(row for m in it.of("number") for row in m.rows)))
    cited = [row.document for row in rows if row.document]
    if cited and not any(span.period for span in run.link(run.question)):
        current = in_force_instead(cited[0], documents_in(*run.steps), run.today)
        if current and current.document not in {it.document for it in cited}:
            yield f"{cited[0].document} is not in force today; {current.document} is. Lead with that one."


def _is_whole_table(data: Rows) -> bool:
    return bool(data.query and not (data.query.measures or data.query.conditions or data.query.period))


def _bases(draft: Draft, run: Run) -> Iterator[Part]:
    """What each query measured, for those that are cited and not shown."""
    said = " ".join(it.text for it in draft.blocks if isinstance(it, Part))
    shown = {it.step for it in draft.blocks if isinstance(it, Shown)}
    for n in (n for n in draft.rests_on if n not in shown):
        if (
            isinstance(data := run.steps[n - 1].result.data, Rows)
            and data.sql
            and data.meaning not in said
            and not _is_whole_table(data)
        ):
            yield Part([marker(n), Piece(f" {data.meaning}")], basis=True)
