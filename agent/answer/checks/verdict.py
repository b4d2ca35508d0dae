"""Checks what a model wrote against the results, and fills it in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from agent.answer.cells import Row, rows_of
from agent.answer.checks.binding import RowsOf, bind
from agent.answer.checks.directions import check_directions
from agent.answer.checks.evidence import is_constant, unfounded
from agent.answer.checks.labels import check_labels
from agent.answer.checks.periods import check_periods
from agent.answer.checks.rankings import check_rankings
from agent.answer.checks.statement import Mention, Statement
from agent.answer.checks.vouching import check_paraphrase, check_words
from agent.answer.draft import Block, Draft, Written
from agent.answer.gaps import failed_kinds
from agent.answer.wording import Wording
from agent.language.figures import PERCENT, unit_at, written
from agent.language.lexicon import lexicon
from agent.language.tokens import lowered
from agent.language.wording.voice import marker
from agent.results import Calculation, Rows, Step, documents_in
from agent.run import Run
from agent.tools.grounding import without_links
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
READING = "†"
QUOTE_CHARS = 450
_ENDING = re.compile(r"[.。!！:：]*\s*$")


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
    say, known = run.say, dict[int, list[Row]]()

    def rows(step: Step) -> list[Row]:
        return known[step.n] if step.n in known else known.setdefault(step.n, rows_of(step, say))

    parts = [piece for part in draft.written for piece in _apart(part)]
    statements = [bind(part, run, rows, " ".join(draft.assumptions)) for part in parts]
    shown = {part.show for part in parts}
    named = {row for it in statements for m in it.mentions for row in m.rows} | {
        row for n in known if n in shown for row in known[n]
    }
    faults: dict[str, list[str]] = {name: [] for name in CHECKS}
    faults["citations"] += filter(None, [draft.malformed])
    blocks: list[Block] = []
    for part, it in zip(parts, statements, strict=True):
        blocks += _checked(it, rows, named, draft) if part.text else _placed(it, part, run)
        for name, found in it.faults.items():
            faults[name] += [f"In “{part.text[:60]}”: {fault}" if part.text else fault for fault in found]
    checked = replace(draft, blocks=tuple(dict(zip(map(repr, blocks), blocks, strict=True)).values()))
    faults["versions"] += _superseded(statements, run)
    if (
        not checked.rests_on
        and any(step.is_evidence for step in run.steps)
        and not (draft.unanswered or draft.missing or failed_kinds(run.steps, ()))
    ):
        faults["citations"].append(
            "No part cites a result. Cite one, or say in `unconfirmed` what you could not answer."
        )
    return Verdict(replace(checked, blocks=(*checked.blocks, *_bases(checked, run))), faults)


def _apart(part: Written) -> Iterator[Written]:
    """A line is checked on its own, and so is a result to show."""
    yield from (Written(line, part.cites) for line in part.text.splitlines() if line.strip())
    if part.show or not part.text.strip():
        yield Written("", (str(part.show),) if part.show else part.cites, part.show)


def _placed(it: Statement, part: Written, run: Run) -> list[Block]:
    """A result to show, or a passage to quote."""
    wording = Wording(run)
    for step in it.steps:
        if why := unfounded(step, run, even_in_part=True):
            it.fault("figures", f"Step {step.n} can't be shown: {why}.")
    quotes = [
        wording.quotation(row.values[0][: 2 * QUOTE_CHARS], row) for row in it.rows if row.document and not part.show
    ]
    return [*quotes] or [block for step in it.steps for block in wording.of(step)]


def _checked(it: Statement, rows_of: RowsOf, named: set[Row], draft: Draft) -> list[Block]:
    run, rows = it.run, [row for step in it.steps for row in rows_of(step)]
    failed = failed_kinds(run.steps, draft.missing) | ({Kind.TABLES} if draft.gaps else set())
    if not it.steps and failed and not it.faults:
        return []  # only code speaks of what could not be checked
    for figure in it.of("figure"):
        assert figure.cell
        if why := unfounded(figure.cell.row.step, run) or (
            "the SQL put it there" if is_constant(figure.cell, run) else ""
        ):
            it.fault("figures", f"{it.said(figure)} is no evidence: {why}.")
    passages = [row for row in it.rows or rows if row.document]
    is_paraphrase = bool(passages) and all(row.document for row in it.rows_used) and not it.results
    quote = check_paraphrase(it, passages) if is_paraphrase else None
    check_periods(it, rows)
    if not is_paraphrase:
        check_labels(it)
        check_rankings(it, rows, named)
        check_directions(it, rows)
        check_words(it)
    if failed:
        _check_silence(it, failed, is_paraphrase)
    for figure in it.of("figure"):
        if (
            figure.cell
            and figure.cell.value < 0
            and not (
                figure.is_placeholder
                or figure.is_directed
                or re.search("[-−(]\\S{0,3}$", it.text[: figure.start])
                or lexicon().cued("negative", it.text)
            )
        ):
            it.fault("figures", f"{it.said(figure)} has lost its sign.")
    if not it.steps or (
        it.of("number")
        and not it.of("figure")
        and not any(m.piece or m.rows for m in it.of("number"))
        and not it.of("name", "claim")
    ):
        it.doubt(it.text)
    cited = {step.n: 0 for step in it.steps} | {
        row.step.n: row.n
        for row in [
            *it.rows,
            *(quote[:1] if quote else passages[:1] if len(it.steps) == 1 and len(passages) == 1 else []),
        ]
        if row.document
    }
    pieces = list(_filled(it))
    ending = _ENDING.search(pieces[-1].text) if not pieces[-1].step else None
    pieces[-1:] = [Piece(pieces[-1].text[: ending.start()])] if ending else pieces[-1:]
    pieces += [piece for n, row in sorted(cited.items()) for piece in (Piece(" "), marker(n, row))]
    pieces += [Piece(ending[0].strip() if ending else ""), Piece(READING * bool(it.doubts))]
    said: list[Block] = [Part([piece for piece in pieces if piece.text], reading=bool(it.doubts))]
    return said + (
        [Wording(run).quotation(quote[1][:QUOTE_CHARS] + "…" * (len(quote[1]) > QUOTE_CHARS), quote[0])]
        if quote
        else []
    )


def _check_silence(it: Statement, failed: set[Kind], is_paraphrase: bool) -> None:
    """Where a lookup came to nothing, a model may not say what there is or isn't. It would confuse absent with closed."""
    has_project = any(row.project for row in it.rows_used)
    speaks_of_absence = lexicon().cued("absence", it.text) and it.doubts and not (is_paraphrase or has_project)
    speaks_of_projects = (
        Kind.PROJECTS in failed and not (has_project or is_paraphrase) and lexicon().cued("project", it.rest)
    )
    if speaks_of_absence or speaks_of_projects:
        it.fault("gaps", "Say nothing of what could not be found or checked. Put that part in `unconfirmed`.")


def _filled(it: Statement) -> Iterator[Piece]:
    known = " ".join([it.run.asked, *(str(value) for row in it.rows_used for value in row.values)])
    plain, done = partial(without_links, known=known), 0
    for mention in (m for m in it.mentions if m.piece or m.kind == "name"):
        before, after = it.text[done : mention.start], it.text[mention.end :]
        piece, done = mention.piece or Piece(it.said(mention)), mention.end
        if mention.is_placeholder and mention.cell:
            piece, before = _written(it, mention, before, after)
        yield from (Piece(plain(before)), piece)
    yield Piece(plain(it.text[done:]))


def _written(it: Statement, mention: Mention, before: str, after: str) -> tuple[Piece, str]:
    """The cell and the text before it. No unit is written twice."""
    cell, wording = mention.cell, Wording(it.run)
    assert cell and mention.piece
    if not cell.is_figure:
        piece = wording.cell(cell)
        return replace(piece, text=without_links(piece.text)) if cell.row.document else piece, before
    style, data = cell.heading.style, cell.row.step.result.data
    percent = re.match(rf"\s?(?:{PERCENT})", lowered(after))
    is_ratio = isinstance(data, Rows | Calculation) and (cell.heading.kind == "ratio" or isinstance(data, Calculation))
    is_fraction = is_ratio and not style.suffix and "100" not in getattr(data, "sql", getattr(data, "expression", ""))
    if ("%" in mention.piece.text and style.suffix != "%") or (percent and is_fraction):
        style = replace(style, percent=True, prefix="")
    if style.prefix:
        before = re.sub(r"(?:[A-Z]{2,3})?[$£€¥]\s?$", "", before)
    if style.suffix.strip() and (unit_at(after) or lowered(after).lstrip().startswith(lowered(style.suffix).strip())):
        style = replace(style, suffix="")
    text = written(abs(cell.value) if mention.is_directed or cell.heading.role == "change" else cell.value, style)
    if percent and text.endswith("%"):
        text = text.removesuffix("%")
    if cell.heading.role == "change" and not mention.is_directed and cell.value:
        text = it.run.say("up" if cell.value > 0 else "down", text)
    return cell.piece(text), before


def _superseded(statements: list[Statement], run: Run) -> Iterator[str]:
    """A figure from a document comes from the version in force, unless that one is cited too or a date is in view."""
    cited = [
        row.document
        for it in statements
        for row in (*it.rows, *(r for m in it.of("number") for r in m.rows))
        if row.document
    ]
    if cited and not any(span.period for span in run.link(run.question)):
        current = in_force_instead(cited[0], documents_in(*run.steps), run.today)
        if current and current.document not in {it.document for it in cited}:
            yield f"{cited[0].document} is not in force today; {current.document} is. Lead with that one."


def _bases(draft: Draft, run: Run) -> Iterator[Part]:
    """What each query measured, for those that are cited and not shown, unless the text has said it all."""
    shown = {it.step for it in draft.blocks if isinstance(it, Shown)}
    text = lowered(" ".join(it.text for it in draft.blocks if isinstance(it, Part)))
    for n in (n for n in draft.rests_on if n not in shown):
        if isinstance(data := run.steps[n - 1].result.data, Rows) and data.sql and lowered(data.meaning) not in text:
            yield Part([marker(n), Piece(f" {data.meaning}")], basis=True)
