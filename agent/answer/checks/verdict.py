"""Checks what a model wrote against the results, and makes the answer's parts of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from agent.answer.cells import Row, rows_of
from agent.answer.checks.binding import bind
from agent.answer.checks.directions import check_directions
from agent.answer.checks.evidence import unfounded
from agent.answer.checks.filling import filled
from agent.answer.checks.labels import check_labels
from agent.answer.checks.measures import check_measures
from agent.answer.checks.periods import check_periods
from agent.answer.checks.rankings import check_rankings
from agent.answer.checks.statement import Statement
from agent.answer.checks.vouching import check_states, check_words, source_of
from agent.answer.draft import Block, Draft, Written, once
from agent.answer.gaps import failed_kinds, in_vain
from agent.answer.wording import Wording
from agent.language.lexicon import lexicon
from agent.language.wording.voice import marker
from agent.results import Rows, documents_in
from agent.run import Run
from audit.trail.records import Part, Piece, Shown
from connectors.documents.versions import in_force_instead
from connectors.outcomes import Kind

CHECKS = "citations cells figures labels periods rankings directions statuses versions gaps".split()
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
    if all(isinstance(it, Part) and it.reading and not any(piece.column for piece in it.pieces) for it in blocks):
        # Readings alone would leave the reader nothing that was checked.
        steps = (step for it in statements for step in it.steps if it.results)
        blocks += [it for step in steps if not unfounded(step, run, even_in_part=True) for it in Wording(run).of(step)]
    searches = (in_vain(step) for it in statements if _denies_existence(it) for step in it.steps)
    checked = replace(draft, blocks=once(blocks), missing=tuple(dict.fromkeys([*draft.missing, *searches])))
    says_something = checked.rests_on or draft.unanswered or failed or checked.missing
    is_uncited = not says_something and any(step.is_evidence for step in run.steps)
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
    if it.rows and all(row.document for row in it.rows):
        return _paraphrased(it)
    # Only code speaks of what may be behind a closed door, or of a project that wasn't found.
    is_closed = (
        Kind.PROJECTS in failed or any(map(it.run.sources.denials, failed)) or any(s.result.gaps for s in it.run.steps)
    )
    if is_closed and not (it.steps or it.faults):
        return []
    check_words(it)
    check_states(it)
    check_periods(it)
    check_labels(it)
    check_rankings(it, named)
    check_directions(it)
    check_measures(it)
    # A number of the question proves nothing by being repeated.
    is_echo = it.of("number") and not any(m.piece or m.rows or m.kind == "claim" for m in it.mentions)
    if is_echo or not (it.steps or it.rest.endswith(":") or lexicon().cued("pointing", it.text)):
        it.doubts.append(it.text)
    speaks_of_absence = it.doubts and lexicon().cued("absence", it.text)
    speaks_of_projects = Kind.PROJECTS in failed and lexicon().cued("project", it.rest)
    if is_closed and (speaks_of_absence or speaks_of_projects) and not any(row.project for row in it.rows):
        it.deny("gaps", "Say nothing of what could not be found or checked. Put that part in `unconfirmed`.")
    return [filled(it, None)]


def _paraphrased(it: Statement) -> list[Block]:
    """Code can't tell whether a paraphrase is fair. So it is marked, and the source's own words follow."""
    passages = it.cited or it.rows
    source = source_of(it, passages)
    it.doubts += [it.text] if source else []
    check_periods(it)
    if _denies_existence(it):
        return []
    return [filled(it, source[0]), _quote(it, *source)] if source else [filled(it, passages[0] if it.cited else None)]


def _denies_existence(it: Statement) -> bool:
    """ "There is no such policy", of a search that found other things."""
    if not (it.rows and it.doubts and all(row.document for row in it.rows)):
        return False
    is_documented = any(len(it.rows) > 1 or lexicon().cued("negation", row.values[0]) for row in it.cited)
    return not is_documented and lexicon().cued("nonexistence", it.text)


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


def _bases(draft: Draft, run: Run) -> Iterator[Part]:
    """What each query measured, for those that are cited and not shown. A plain list of rows needs no word."""
    said = " ".join(it.text for it in draft.blocks if isinstance(it, Part))
    shown = {it.step for it in draft.blocks if isinstance(it, Shown)}
    for step in (run.steps[n - 1] for n in draft.rests_on if n not in shown):
        if isinstance(data := step.result.data, Rows) and data.sql and data.meaning not in said:
            query = data.query
            if not query or query.measures or query.conditions or query.period:
                yield Part([marker(step.n), Piece(f" {data.meaning}")], basis=True)
