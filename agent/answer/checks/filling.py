"""Writes a checked statement out: each cell with its unit, then the steps that it rests on."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agent.answer.cells import Cell, Row
from agent.answer.checks.statement import Mention, Statement
from agent.answer.wording import Wording
from agent.language.figures import PERCENT, unit_at, written
from agent.language.lexicon import lexicon
from agent.language.tokens import lowered
from agent.language.wording.voice import marker
from agent.results import Calculation
from agent.tools.grounding import without_links
from audit.trail.records import Part, Piece

READING = "†"
_ENDING = re.compile(r"[.。!！:：]?\s*$")
_RAW = re.compile(r"\d+\.\d{7,}")  # copied from the result, and not written for a reader
_CURRENCY = re.compile(r"(?:[A-Z]{2,3})?[$£€¥] ?$")


def filled(it: Statement, passage: Row | None) -> Part:
    """`passage` is the one that it was found to be about."""
    *pieces, last = _pieces(it)
    ending = next(_ENDING.finditer(last.text))
    rows = {step.n: 0 for step in it.steps} | {
        row.step.n: row.n for row in (*it.cited, passage) if row and row.document
    }
    markers = [piece for n in sorted(rows) for piece in (Piece(" "), marker(n, rows[n]))]
    pieces += [Piece(last.text[: ending.start()]), *markers, Piece(ending[0].strip() + READING * bool(it.doubts))]
    return Part([piece for piece in pieces if piece.text], reading=bool(it.doubts))


def _pieces(it: Statement) -> Iterator[Piece]:
    """A name from the data stays whole. In the model's own words, only code may add a link."""
    known, done = f"{it.run.asked} {[row.values for row in it.used]}", 0
    for mention in (each for each in it.mentions if each.piece or each.kind == "name"):
        before, piece = it.text[done : mention.start], mention.piece or Piece(it.said(mention))
        if (cell := mention.cell) and mention.form is not None:
            before = _CURRENCY.sub("", before) if cell.is_figure and cell.heading.style.prefix else before
            piece = cell.piece(_figure(it, mention, cell)) if cell.is_figure else Wording(it.run).cell(cell)
            piece = replace(piece, text=without_links(piece.text)) if cell.row.document else piece
        elif cell and cell.is_figure and _RAW.fullmatch(piece.text):
            piece = cell.piece(written(abs(cell.value), cell.heading.style))
        yield from (Piece(without_links(before, known)), piece)
        done = mention.end
    yield Piece(without_links(it.text[done:], known))


def _figure(it: Statement, mention: Mention, cell: Cell) -> str:
    """No unit is written twice, and a change is given its direction."""
    style, data, after = cell.heading.style, cell.row.step.result.data, lowered(it.text[mention.end :]).lstrip()
    has_percent = bool(re.match(PERCENT, after))
    is_ratio = "/" in data.expression if isinstance(data, Calculation) else cell.heading.kind == "ratio"
    is_scaled = style.suffix or "100" in (
        data.expression if isinstance(data, Calculation) else getattr(data, "sql", "")
    )
    if ("%" in (mention.form or "") and style.suffix != "%") or (has_percent and is_ratio and not is_scaled):
        style = replace(style, percent=True, prefix="")
    if style.suffix and (unit_at(after) or after.startswith(lowered(style.suffix).strip())):
        style = replace(style, suffix="")
    is_change = cell.heading.role == "change"
    text = written(abs(cell.value) if mention.is_directed or is_change else cell.value, style)
    text = text.removesuffix("%") if has_percent else text
    if is_change and cell.value and not mention.is_directed:
        if lexicon().cued("naming_change", it.before(mention, 12)):  # "a change of", "the growth was"
            return f"{'+' if cell.value > 0 else '-'}{text}"
        return it.run.say("up" if cell.value > 0 else "down", text)
    return text
