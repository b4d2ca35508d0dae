"""Finds what each stretch of a statement stands for: a cell, a row's name, a date, a measure or a claim."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import permutations

from agent.answer.cells import ROW_COUNT, Cell, Row, row_count
from agent.answer.checks.periods import data_ranges, find_dates
from agent.answer.checks.phrases import find_claims, find_measures, find_names, schema_of
from agent.answer.checks.proportions import check_proportions, take_proportions
from agent.answer.checks.statement import Kind, Mention, Statement
from agent.answer.draft import Written
from agent.language.figures import Figure, amounts_in, figures_in
from agent.language.tokens import key, lowered
from agent.results import Rows, Step
from agent.run import Run
from audit.trail.records import Piece

MAX_OPERANDS = 8
ONE_ROW = "Cite one row, or write {step.row.column}."
RowsOf = Callable[[Step], list[Row]]
_PLACEHOLDER = re.compile(r"\{\{? ?((?:(\d{1,4})\.)?(?:(\d{1,4})\.)?([^{}]{1,300}?)(?::([^:{}]{0,9}))?) ?\}?\}")
_CODE = re.compile(r"(?<![a-z\d])(?!(?:top|bottom|nt|hk|us)-?\d)[a-z]+[-_]?\d[a-z\d_-]*")


def bind(part: Written, run: Run, rows_of: RowsOf, assumed: str) -> Statement:
    it = Statement(part.text, run, assumed)
    for cite in part.cites:
        it.cited += filter(None, [_row(it, *cite.partition(".")[::2], rows_of)])
    # A line that cites nothing may still be plainly about one result.
    scope = it.steps[:] or [step for step in reversed(run.steps) if step.is_evidence]
    _placeholders(it, scope, rows_of)
    # A sum stands for the results that it was made from, whose names may stand beside it.
    for step in reversed(run.steps):
        is_sum = step.call.tool == "calculate" and step in (*scope, *it.steps)
        scope += [run.steps[n - 1] for n in step.derived_from * is_sum if run.steps[n - 1].is_evidence]
    scope = list(dict.fromkeys([*scope, *it.steps]))
    it.rows = [row for step in scope for row in rows_of(step)]
    find_names(it, scope)
    find_dates(it, scope)
    _settle_rows(it)
    proportions = take_proportions(it)
    _typed_figures(it, scope)
    for mention in (each for each in it.mentions if each.kind != "period" or part.cites):
        for row in [mention.cell.row] if mention.cell else mention.rows[:1]:
            it.rest_on(row.step)
    it.rows = [row for row in it.rows if row.step in it.steps]
    find_measures(it)
    find_claims(it)
    check_proportions(it, proportions)
    return it


def _row(it: Statement, step_text: str, row_text: str, rows_of: RowsOf) -> Row | None:
    """A result of one row needs no row's number. A step that came to nothing is passed over: code speaks of those."""
    step = next((step for step in it.run.steps if str(step.n) == step_text), None)
    if not step:
        it.deny("citations", f"There is no step {step_text[:20]} to cite.")
    if not step or not step.is_evidence:
        return None
    it.rest_on(step)
    rows = rows_of(step)
    found = next((row for row in rows if str(row.n) == row_text), None)
    if row_text and rows and not found:
        it.deny("citations", f"Step {step.n} has no row {row_text[:20]}.")
    return found or (rows[0] if len(rows) == 1 else None)


def _placeholders(it: Statement, scope: list[Step], rows_of: RowsOf) -> None:
    everything = [row for step in scope for row in rows_of(step)]
    for match in _PLACEHOLDER.finditer(it.text):
        whole, first, second, column, form = match.groups("")
        rows, home = it.cited or (everything if it.steps or len(everything) == 1 else []), scope[0] if scope else None
        if first and not any(row.cell(whole) for row in rows):
            # {2.x} is the second row of the cited step if that has such a cell, and otherwise the second step.
            own = [row for row in everything if row.step is home and str(row.n) == first and _cell(row, column)]
            row = own[0] if own and not second else _row(it, first, second, rows_of)
            rows, home = [row] if row else [], next((step for step in it.steps if str(step.n) == first), None)
        cells = [cell for row in rows if (cell := row.cell(whole) or _cell(row, column))]
        if cells:
            it.take(
                replace(_of_cell(cells[0], match.start(), match.end(), form=form), rows=[cell.row for cell in cells])
            )
        elif column == ROW_COUNT and home and (count := row_count(home)):
            it.rest_on(home)
            it.take(Mention("number", *match.span(), piece=count, form="", value=count.value or 0))
        elif not any(match[0] in str(value) for row in everything for value in row.values):  # a label may have braces
            columns = ", ".join(dict.fromkeys(heading.name for row in rows for heading in row.headings))
            it.deny(
                "cells", f"{match[0][:80]} names no cell. " + (f"The row has: {columns[:400]}." if rows else ONE_ROW)
            )
            it.take(Mention("text", *match.span()))


def _settle_rows(it: Statement) -> None:
    """A placeholder that several cited rows could fill is that of the row which its clause names."""
    for n, mention in enumerate(it.mentions):
        if not mention.cell or len(mention.rows) < 2:
            continue
        column, near = mention.cell.heading.name, (it.clause(mention), it.sentence(mention))
        cells = [cell for row in mention.rows if (cell := row.cell(column))]
        named = [{row for m in it.of("name", "period", within=each) if not m.cell for row in m.rows} for each in near]
        choices = [cells, *([cell for cell in cells if cell.row in rows] for rows in named)]
        if settled := next((each for each in choices if len({cell.value for cell in each}) == 1), None):
            it.mentions[n] = _of_cell(settled[0], mention.start, mention.end, form=mention.form)
        else:
            it.deny("cells", f"{it.said(mention)[:80]} names no single cell. {ONE_ROW}")


def _cell(row: Row, column: str) -> Cell | None:
    """By its name, in any spelling; or a formula by a part of it, as `sum` for `sum(t.a)`."""
    words = set(key(column))
    alike = [
        cell
        for cell in row.cells
        if words == set(key(cell.heading.name)) or ("(" in cell.heading.name and words < set(key(cell.heading.name)))
    ]
    return row.cell(column) or (alike[0] if len(alike) == 1 and words else None)


def _of_cell(
    cell: Cell, start: int, end: int, *, form: str | None = None, typed: str = "", value: float = 0
) -> Mention:
    kind: Kind = "figure" if cell.is_figure else "text" if cell.row.document else "name"
    keys: set[tuple[str, object]] = {(cell.heading.name, cell.value)} if kind == "name" else set()
    return Mention(kind, start, end, keys, [cell.row], cell, cell.piece(typed), form, value)


def _typed_figures(it: Statement, scope: list[Step]) -> None:
    """Each must stand in a cited row, in a row that the line names, in a query's conditions or in the question."""
    if not figures_in(it.rest) and not _CODE.search(it.rest):
        return
    named = [row for mention in it.of("name", "period") for row in mention.rows]
    cited_steps = {row.step for row in it.cited}
    rows = list(dict.fromkeys([*it.used, *named, *(row for row in it.rows if row.step not in cited_steps)]))
    shapes = [step.result.data.shape for step in scope if isinstance(step.result.data, Rows)]
    terms = [text for shape in shapes for text in (*(c.value for c in shape.conditions), *shape.operands, shape.limit)]
    names = [heading.name for row in {row.step: row for row in rows}.values() for heading in row.headings]
    given = " ; ".join(map(str, [it.run.asked, *filter(None, terms), *names, schema_of(scope, it)])).replace("_", " ")
    for code in _CODE.finditer(it.rest):
        places = (cited.location for step in scope for cited in step.result.citations)
        if code[0].replace("_", " ") not in lowered(
            f"{given} {[row.values for row in rows]} {[*places]}".replace("_", " ")
        ):
            it.deny("figures", f"{it.text[code.start() : code.end()]} is in no cited row.")
        it.take(Mention("text", *code.span()))
    allowed = {value for each in _amounts(given, it.run) for value in (each.value, each.number, each.number * 100)}
    for figure in figures_in(it.rest):
        # "One of" and "the two largest" count rows, which the words around them are checked for.
        counts_items = figure.value > 1 and any(row.project or row.document for row in it.cited)
        is_amount = not figure.is_spelled or figure.unit or figure.scale != 1 or figure.value > 12 or counts_items
        if figure.is_spelled and it.rest[: figure.start].endswith("第"):
            continue
        if is_amount:
            it.take(_typed(it, figure, rows, scope, allowed))
        elif figure.value not in {1, *allowed, *_small_counts(it)}:
            it.doubts.append(it.text[figure.start : figure.end])


def _small_counts(it: Statement) -> set[object]:
    """What "three" may be: the rows of a result, those that are cited or named, or a cell."""
    named = {row for mention in it.of("name", "period") for row in mention.rows}
    cells = (cell.value for row in (*it.used, *named) for cell in row.cells if cell.is_figure)
    return {len(it.cited), len(named), *(data.total for data in it.results), *cells}


def _typed(it: Statement, figure: Figure, rows: list[Row], scope: list[Step], allowed: set[float]) -> Mention:
    mention = Mention("number", figure.start, figure.end, value=figure.value)
    said, is_given = it.said(mention), figure.value in allowed or figure.number in allowed
    cells = [cell for row in rows for cell in row.cells if _states(figure, cell)]
    if cells and not (is_given and figure.value not in (abs(cell.value) for cell in cells)):
        cell = min(cells, key=lambda cell: _distance(it, mention, cell))
        is_named = cell.row in (*it.cited, *(row for other in it.mentions for row in other.rows))
        if not is_named and cell.row.data and len(cell.row.data.rows) > 1:
            it.doubts.append(said)  # nothing says which row it is of
        return _of_cell(cell, figure.start, figure.end, typed=said, value=figure.value)
    counts = [step for step in scope if (count := row_count(step)) and count.value == figure.value]
    if holder := next((row for row in rows if _holds(row, figure, it.run)), None):
        mention.rows = [holder]
        mention.piece = Piece(said, holder.step.n, holder.n, "text", figure.value) if holder.document else None
    elif counts and not is_given:
        it.rest_on(counts[0])
        mention.piece = Piece(said, counts[0].n, 0, ROW_COUNT, figure.value)
    elif not (is_given or _follows_from(figure, it)):
        message = (
            f"{said} is not in the cited row, its conditions or the question. Cite its cell, or work it out by a tool."
        )
        is_tally = figure.is_spelled and figure.value <= 12 and figure.scale == 1 and figure.unit != "time"
        it.deny("figures", message, is_certain=not (is_tally and it.results))
    return mention


def _follows_from(figure: Figure, it: Statement) -> bool:
    """Whether it is the difference or the ratio of two cells that the line rests on, or a day of a query's period."""
    stated = [cell for _, cell in it.figures()]
    if figure.unit == "time" or figure.scale < 1:
        cells = [cell for row in it.used[:2] for cell in row.cells if cell.is_figure][:MAX_OPERANDS]
        pairs = ((a.value, b.value) for a, b in permutations(cells, 2) if b.value and (a in stated or not stated))
        is_ratio = any(figure.states(a / b, loosely=figure.is_spelled) for a, b in pairs)
        is_ratio &= figure.scale == 1 or not any(
            cell.heading.style.percent for cell in cells
        )  # or it would be that one
        it.doubts += [it.text[figure.start : figure.end]] * is_ratio  # nothing says that those two are meant
        return is_ratio
    periods = [
        period for data in it.results for period in (data.query and data.query.period, *data_ranges(data, it.run))
    ]
    is_day = figure.unit == "day" and any(figure.value in (each.start.day, each.end.day) for each in periods if each)
    return is_day or any(figure.states(a.value - b.value) for a, b in permutations(stated, 2) if a.heading == b.heading)


def _states(figure: Figure, cell: Cell) -> bool:
    if not cell.is_figure:
        return figure.value == cell.value and not isinstance(cell.value, bool)
    is_in_own_scale = figure.scale > 1 and figure.number == abs(cell.value)  # the unit's check looks into that
    style = cell.heading.style
    is_amount = cell.heading.kind in ("count", "distinct") or (style.unit not in ("", "%"))
    in_percent = not (style.percent or is_amount)
    return is_in_own_scale or figure.states(cell.value, in_percent=in_percent, loosely=figure.is_spelled)


def _holds(row: Row, figure: Figure, run: Run) -> bool:
    """In a text of the row, and not with another unit."""
    texts = [it for it in row.values if isinstance(it, str)]
    if row.project:
        texts = [row.project.description, *(item.name for item in row.project.open)]
    return any(
        (figure.states(it.value) or figure.number == it.number)
        and (figure.unit == it.unit or not (figure.unit and it.unit))
        for text in texts
        for it in _amounts(text, run)
    )


def _amounts(text: str, run: Run) -> list[Figure]:
    return [*amounts_in(text, run.calendar), *(it for it in figures_in(text) if it.is_spelled)]


def _distance(it: Statement, mention: Mention, cell: Cell) -> tuple[bool, int, int]:
    """Of cells with one value, the likeliest is that whose row, and then whose column, is named nearest."""
    names = [other for other in it.of("name", "period") if cell.row in other.rows]
    words = (at.start() for word in key(cell.heading.title) for at in re.finditer(re.escape(word), it.rest))
    nearest = [
        min((abs(at - mention.start) for at in places), default=999) for places in ((n.start for n in names), words)
    ]
    return not any(name.start in it.clause(mention) for name in names), nearest[0], nearest[1]
