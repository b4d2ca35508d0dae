"""Finds what each stretch of a statement stands for: a cell, a row's name, a period, a measure or a claim."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from agent.answer.cells import ROW_COUNT, Cell, Row, row_count
from agent.answer.checks.periods import find_dates
from agent.answer.checks.statement import TAKEN, Mention, Statement
from agent.answer.draft import Written
from agent.language.figures import Figure, figures_in
from agent.language.lexicon import lexicon
from agent.language.tokens import key, lowered
from agent.query.plan import Constant, Field
from agent.results import Rows, Step
from agent.run import Run
from audit.records import Piece
from connectors.text import has_han

RowsOf = Callable[[Step], list[Row]]
MAX_NAME_CHARS = 200
_PLACEHOLDER = re.compile(r"\{\{?\s*([^{}]+?)\s*\}?\}")
_ADDRESS = re.compile(r"(?:(\d+)\.)?(?:(\d+)\.)?(.+?)(?::([^:]*))?")
_CODE = re.compile(r"[a-z]+[-_#]?\d[a-z\d_-]*|\d+[a-z]{3,}[a-z\d]*")


def bind(part: Written, run: Run, rows_of: RowsOf, assumed: str) -> Statement:
    it = Statement(part.text, run, assumed=assumed)
    for cite in part.cites:
        step, _, row = cite.partition(".")
        it.rows += filter(None, [_row(it, step, row, rows_of)])
    # A part that cites nothing may still be plainly about one result.
    scope = it.steps[:] or [step for step in reversed(run.steps) if step.is_evidence]
    # A sum stands for the results that it was made from, whose names may stand beside it.
    for step in reversed(run.steps):
        if step.call.tool == "calculate" and step in scope:
            origins = [run.steps[n - 1] for n in step.derived_from if run.steps[n - 1] not in scope]
            scope += [origin for origin in origins if origin.is_evidence]
    rows = [row for step in scope for row in rows_of(step)]
    _placeholders(it, scope, rows, rows_of)
    _names(it, scope, rows)
    _measures(it, rows, numbered=True)
    find_dates(it, scope, rows)
    _figures(it, scope, rows)
    named = (row.step for mention in it.of("name") for row in mention.rows[:1])
    used = [*(mention.cell.row.step for mention in it.mentions if mention.cell), *named]
    it.steps += [step for step in {step.n: step for step in used}.values() if step not in it.steps]
    _measures(it, [row for row in rows if row.step in it.steps], numbered=False)
    for match in _claims()[0].finditer(it.rest):
        it.take(Mention("claim", *match.span(), keys={(name, None) for name in _claims()[1][match[0]]}))
    return it


def _row(it: Statement, step_text: str, row_text: str, rows_of: RowsOf) -> Row | None:
    """Adds the step to those that it rests on. A result of one row needs no row's number."""
    steps = it.run.steps
    step = steps[int(step_text) - 1] if step_text.isdecimal() and 0 < int(step_text[:9]) <= len(steps) else None
    if not step:
        it.fault("citations", f"There is no step {step_text[:20]} to cite.")
    if not step or not step.is_evidence:  # code says what came to nothing
        return None
    rows = rows_of(step)
    it.steps += [step] * (step not in it.steps)
    if row_text.isdecimal() and 0 < int(row_text[:9]) <= len(rows):
        return rows[int(row_text) - 1]
    if row_text and rows:
        it.fault("citations", f"Step {step.n} has no row {row_text[:20]}.")
    return rows[0] if len(rows) == 1 else None


def _placeholders(it: Statement, scope: list[Step], rows: list[Row], rows_of: RowsOf) -> None:
    for match in _PLACEHOLDER.finditer(it.text):
        address, home = _ADDRESS.fullmatch(match[1].replace("\n", " ")), it.steps[0] if it.steps else None
        assert address
        first, second, column, form = address.groups("")
        near = it.rows or (rows if len(rows) == 1 else [])
        if first and not any(row.cell(match[1]) for row in near):
            is_step = second or not home or column == ROW_COUNT or not _holds(rows_of(home), first, column)
            row = _row(it, *((first, second) if is_step else (str(home and home.n), first)), rows_of)
            near, home = [row] if row else [], it.run.steps[int(first) - 1] if is_step and not it.faults else home
        cells = [cell for row in near if (cell := row.cell(match[1]) or row.cell(column) or _alike(row, column))]
        count = row_count(home or scope[0]) if column == ROW_COUNT and scope else None
        if len({cell.value for cell in cells}) == 1:
            kind = "figure" if cells[0].is_figure else "name" if cells[0].is_label else "text"
            it.take(Mention(kind, *match.span(), cells[0], Piece(form), True, [cells[0].row], _keys(cells[0])))  # type: ignore[arg-type]
        elif count:
            it.steps += [step for step in scope if step.n == count.step and step not in it.steps]
            it.take(Mention("number", *match.span(), piece=count, is_placeholder=True, value=count.value or 0))
        elif not any(match[0] in value for row in rows for value in row.values if isinstance(value, str)):
            columns = ", ".join(dict.fromkeys(heading.name for row in (near or rows)[:50] for heading in row.headings))
            how = "{step.row.column}" if cells or not near else f"one of: {columns[:400]}"
            it.fault("cells", f"{match[0][:80]} names no single cell. Cite one row, or write {how}.")
            it.take(Mention("text", *match.span()))


def _holds(rows: list[Row], n: str, column: str) -> bool:
    return 0 < int(n[:9]) <= len(rows) and bool(rows[0].cell(column) or _alike(rows[0], column))


def _alike(row: Row, column: str) -> Cell | None:
    """By its words, or a formula by its function: `sum` for `sum(t.a)`."""
    wanted = set(key(column))
    fits = [
        it
        for it in row.cells
        if key(it.heading.name) == key(column) or ("(" in it.heading.name and wanted <= set(key(it.heading.name)))
    ]
    return fits[0] if len(fits) == 1 and wanted else None


def _keys(cell: Cell) -> set[tuple[str, object]]:
    return {(cell.heading.name, cell.value)} if cell.is_label else set()


def _names(it: Statement, scope: list[Step], rows: list[Row]) -> None:
    """The labels of the rows, the values of the queries' conditions, and the other values of those columns."""
    found: dict[str, Mention] = defaultdict(lambda: Mention("name", 0, 0))
    glossary = it.run.catalog.glossary
    labels = [(cell.heading.name, cell.value, row) for row in rows for cell in row.cells if not row.document]
    labels += [
        ("item", name, row)
        for row in rows
        if row.project
        for item in (*row.project.overdue, *row.project.blocked, *row.project.open)
        for name in (item.name, item.key, item.owner)
    ]
    labels += [("title", row.document.title, row) for row in rows if row.document]
    others = [(column, value, None) for step in scope for column, values in _columns(step, it.run) for value in values]
    for column, value, row in [*labels, *others]:
        if isinstance(value, str) and len(value) <= MAX_NAME_CHARS and any(map(str.isalpha, value)):
            for name in glossary.names_for(value) if row or len(others) < 500 else [value]:
                if (folded := lowered(name)) in it.rest:
                    found[name].keys.add((column, value))
                    found[name].rows += [row] if row and folded else []
    for name in sorted(found, key=len, reverse=True):
        is_word = key(name) in lexicon().roles or len(name) < 3 or lowered(name) in _claims()[1]
        for start, end in _places(it.rest, lowered(name)):
            # An everyday word is a name only as the data spells it, and not where any word would be capitalised.
            is_spelled_so = it.text[start:end] == name and (
                start or name.isupper() or has_han(name) or found[name].rows
            )
            if is_spelled_so or (not is_word and (found[name].rows or " " in name)):
                it.take(Mention("name", start, end, rows=found[name].rows, keys=found[name].keys))


def _columns(step: Step, run: Run) -> Iterator[tuple[str, Sequence[str]]]:
    data = step.result.data
    if isinstance(data, Rows):
        tested = {word for it in data.shape.conditions for word in it.subject.split()}
        columns = (column for name in data.tables for column in run.catalog.tables[name].columns)
        yield from ((it.name, it.values) for it in columns if it.name in tested or it.name in data.columns)
        for test in data.query.conditions if data.query else ():
            name = test.subject.column.name if isinstance(test.subject, Field) else ""
            yield name, [it.value for it in test.operands if isinstance(it, Constant) and isinstance(it.value, str)]


def _measures(it: Statement, rows: list[Row], *, numbered: bool) -> None:
    """The words for the columns. Those with digits or a month in them come before dates and figures are looked for."""
    found: dict[str, set[tuple[str, object]]] = defaultdict(set)
    catalog = it.run.catalog
    for row in {row.step.n: row for row in rows if not row.document}.values():
        for heading in row.headings:
            synonyms = catalog.metrics[heading.name].synonyms if heading.name in catalog.metrics else []
            synonyms = lexicon().claims.get(f"is_{heading.name}", []) if row.project else synonyms
            inner = re.findall(r"\.(\w+)\)$", heading.name)
            for name in (heading.name, heading.title, *inner, *synonyms, *catalog.glossary.names_for(heading.name)):
                found[lowered(name.replace("_", " "))].add((heading.name, row.step.n))
    for name in sorted(found, key=len, reverse=True):
        is_numbered = any(map(str.isalpha, name)) and (any(map(str.isdigit, name)) or (has_han(name) and len(name) > 2))
        if is_numbered if numbered else name not in _claims()[1] or rows[0].project:
            for start, end in _places(it.rest.replace("_", " "), name.removesuffix("s") or name, "(?:e?s)?"):
                it.take(Mention("measure", start, end, keys=found[name]))


def _places(text: str, name: str, ending: str = "") -> list[tuple[int, int]]:
    """As whole words, in scripts that have them."""
    if name not in text:
        return []
    before, after = (r"(?<![a-z\d])" * name[0].isascii(), r"(?![a-z\d])" * name[-1].isascii())
    return [it.span() for it in re.finditer(before + re.escape(name) + ending + after, text)]


def _figures(it: Statement, scope: list[Step], rows: list[Row]) -> None:
    """A typed figure must stand in a cited row, in a row that the text names, in a condition or in the question."""
    if not any(map(str.isdigit, it.rest)) and not figures_in(it.rest):
        return
    named = [row for mention in it.of("name", "period") for row in mention.rows]
    lone = [row for row in rows if row.document or sum(other.step is row.step for other in rows[:400]) == 1]
    near = list(
        dict.fromkeys([*it.rows_used, *named, *(lone if not it.rows else (row for row in lone if not row.document))])
    )
    texts = [
        str(value) for row in near for value in (*row.values, *(h.name for h in row.headings)) if isinstance(value, str)
    ]
    given = " ".join(
        [it.run.asked, *(str(step.call.arguments) for step in scope if isinstance(step.result.data, Rows))]
    )
    for code in _CODE.finditer(it.rest):
        if code[0] in lowered(
            " ".join(
                [given, *texts, *(row.step.result.citations[0].location for row in near if row.step.result.citations)]
            )
        ):
            it.take(Mention("text", *code.span()))
        elif not re.fullmatch(r"(?:top|bottom|nt|us|hk|usd|twd)-?\d+|\d+(?:day|hour|week|month|year)s?", code[0]):
            it.fault("figures", f"{it.text[code.start() : code.end()]} is in no cited row.")
            it.take(Mention("text", *code.span()))
    for figure in figures_in(it.rest):
        mention = Mention("number", figure.start, figure.end, value=figure.value)
        said, cells = it.said(mention), [cell for row in near for cell in row.cells if _states(figure, cell)]
        counts = [count for step in scope if (count := row_count(step)) and count.value == figure.value]
        if figure.is_spelled and (
            figure.value == 1
            or not (
                figure.unit or figure.scale != 1 or figure.value > 12 or (it.rows_used[:1] and it.rows_used[0].project)
            )
        ):
            continue  # "one of", "the two largest"
        if cells:
            cell = _likeliest(it, mention, cells)
            mention = Mention(
                "figure" if cell.is_figure else "name",
                figure.start,
                figure.end,
                cell,
                cell.piece(said),
                rows=[cell.row],
                keys=_keys(cell),
                value=figure.value,
            )
        elif holder := next((row for row in near if _in_text(figure, row)), None):
            mention.rows, mention.piece = (
                [holder],
                Piece(said, holder.step.n, holder.n, "text", figure.value) if holder.document else None,
            )
            it.steps += [holder.step] * (holder.step not in it.steps)
        elif counts:
            mention.piece = Piece(said, counts[0].step, 0, ROW_COUNT, counts[0].value)
            it.steps += [step for step in scope if step.n == counts[0].step and step not in it.steps]
        elif not any(
            figure.value in (other.value, other.number) or figure.number == other.value
            for other in figures_in(given.replace("_", " "))
        ):
            elsewhere = [
                f"{row.step.n}.{row.n}"
                for row in rows
                if any(_states(figure, cell) for cell in row.cells) or _in_text(figure, row)
            ]
            advice = (
                f"It is in {elsewhere[0]}, whose name isn't beside it."
                if elsewhere
                else "Use a placeholder, or have a tool work it out."
            )
            it.fault("figures", f"{said} is not in the cited row or passage, its conditions or the question. {advice}")
        it.take(mention)


def _states(figure: Figure, cell: Cell) -> bool:
    if not isinstance(cell.value, int | float) or isinstance(cell.value, bool):
        return False
    if cell.is_label:
        return figure.value == cell.value
    style = cell.heading.style
    return figure.states(cell.value, in_percent=not style.percent) or (
        figure.number == abs(cell.value) and figure.scale > 1
    )


def _in_text(figure: Figure, row: Row) -> bool:
    held = (it for value in row.values if isinstance(value, str) for it in figures_in(value.replace("_", " ")))
    return any(
        (figure.states(it.value) or figure.number == it.number)
        and (figure.unit == it.unit or not (figure.unit and it.unit))
        for it in held
    )


def _likeliest(it: Statement, mention: Mention, cells: list[Cell]) -> Cell:
    """Of cells with one value, that whose row and column are named nearest to it."""

    def distance(cell: Cell) -> tuple[int, int]:
        names = [abs(other.start - mention.start) for other in it.of("name", "period") if cell.row in other.rows]
        words = [
            abs(at.start() - mention.start)
            for word in key(cell.heading.title)[:1]
            for at in re.finditer(re.escape(word), it.rest)
        ]
        return min(names, default=999), min(words, default=999)

    return min(cells, key=distance)


@cache
def _claims() -> tuple[re.Pattern[str], dict[str, set[str]]]:
    meanings = defaultdict(set)
    for claim, phrases in lexicon().claims.items():
        for phrase in phrases:
            meanings[lowered(phrase)].add(claim)
    ordered = sorted(meanings, key=len, reverse=True)
    latin, others = (
        "|".join(re.escape(it) for it in ordered if it.isascii() == is_ascii) for is_ascii in (True, False)
    )
    return re.compile(rf"(?<![a-z{TAKEN}])(?:{latin})(?![a-z])|{others}"), dict(meanings)
