"""Checks "rose", "fell", "more than" and "under" against the figures that they compare."""

from datetime import date
from itertools import combinations

from agent.answer.cells import Cell, Row
from agent.answer.checks.periods import period_of, period_of_row
from agent.answer.checks.statement import Mention, Statement
from agent.language.lexicon import lexicon
from agent.results import Calculation, Rows

Verdict = tuple[bool, bool]  # whether the cells bear the word out, and whether that is certain


def check_directions(it: Statement, rows: list[Row]) -> None:
    for word in it.of("claim") if not any(row.document for row in it.rows_used) else ():
        before = [m for m in it.of("claim", within=it.clause(word)) if m.start < word.start]
        pivot = next((m for m in before if m.means("than")), word)
        if not word.means("rose", "fell", "more", "fewer") or (
            word.means("after_than") and pivot is word and not it.of("figure", within=it.clause(word))
        ):
            continue
        sign = (1 if word.means("rose", "more") else -1) * (
            -1 if any(m.means("not") and word.start - m.end < 8 for m in before) else 1
        )
        checks = (
            _of_bound,
            _of_change,
            _of_trend if word.means("rose", "fell") else _of_rows,
            _of_rows,
            _of_figures,
            _of_difference,
        )
        agrees, is_certain = next(
            filter(None, (check(it, word, pivot, sign, rows) for check in checks)), (False, False)
        )
        if agrees:
            for figure in it.of("figure", within=it.clause(word)):
                figure.is_directed = bool(figure.cell and _is_difference(figure.cell))
        elif is_certain:
            it.fault("directions", f"The cited cells deny “{it.said(word)}”.")
        else:
            it.doubt(word)


def _sign(value: float) -> int:
    return (value > 0) - (value < 0)


def _of_bound(it: Statement, word: Mention, _: Mention, sign: int, __: list[Row]) -> Verdict | None:
    """ "Over 500", of a rounded figure, a condition or a number of the question."""
    near = (
        m
        for m in it.of("number", "figure")
        if not m.is_placeholder and len(it.between(word, m).replace("than", "").strip(" $nt")) < 3
    )
    bound = next((m for m in near if m.start > word.start or word.means("trailing")), None)
    if not bound or word.means("rose", "fell") or (bound.cell and abs(bound.value) == round(abs(bound.cell.value), 2)):
        return None
    if bound.cell:
        return (_sign(abs(bound.cell.value) - bound.value) == sign, False) if not bound.value % 10 else None
    tests = [test for rows in it.results for test in rows.shape.conditions if test.operator[0] in "<>"]
    signs = {
        1 if test.operator[0] == ">" else -1
        for test in tests
        if _number(test.value) in (bound.value, bound.value * 100)
    }
    figures = [m.cell.value for m in it.of("figure", within=it.sentence(word)) if m.cell] or [
        cell.value for row in it.rows for cell in row.cells if cell.is_figure
    ]
    return (sign in signs if signs else any(_sign(value - bound.value) == sign for value in figures)), False


def _of_change(it: Statement, word: Mention, _: Mention, sign: int, __: list[Row]) -> Verdict | None:
    """By the change that the query worked out."""
    figures = sorted(it.of("figure", within=it.clause(word)), key=lambda m: abs(m.start - word.start))
    changes = [m.cell for m in figures if m.cell and m.cell.heading.role == "change"]
    if not changes and word.means("rose", "fell"):
        named = [m for m in it.of("name", "period", within=it.clause(word)) if len(m.rows) == 1]
        subjects = [m.rows[0] for m in (*figures[:1], *named[-1:])] or it.rows_used
        measure = (
            figures[0].cell.heading.name.removesuffix("previous").rstrip("_") if figures and figures[0].cell else ""
        )
        changes = [
            cell
            for row in subjects[:1]
            for name in (f"{measure}_change", "change")
            if (cell := row.cell(name)) and cell.heading.role == "change" and cell.is_figure
        ]
        if changes and (trend := _of_trend(it, word, word, sign, [])):
            return trend
    return (_sign(changes[0].value) == sign, True) if changes else None


def _of_trend(it: Statement, word: Mention, _: Mention, sign: int, rows: list[Row]) -> Verdict | None:
    """Between two figures, or two rows of a series, in the order of time."""
    for stretch in (it.clause(word), it.sentence(word)):
        figures = [m for m in it.of("figure", within=stretch) if m.cell and not _is_difference(m.cell)]
        if (
            len(pair := sorted(sorted(figures, key=lambda m: abs(m.start - word.start))[:2], key=lambda m: m.start))
            == 2
        ):
            break
    if len(pair) == 2 and pair[0].cell and pair[1].cell:
        starts = [lexicon().cued("starting", it.rest[max(0, m.start - 8) : m.start]) for m in pair]
        times = [_time(m.cell, it) for m in pair if m.cell]
        if None not in times and times[0] != times[1]:
            first = int(str(times[1]) < str(times[0]))
            is_in_order = starts[first] or not starts[1 - first]
        elif starts[0] != starts[1]:
            first, is_in_order = starts.index(True), True
        else:
            return None
        values = [m.cell.value for m in pair if m.cell]
        return is_in_order and _sign(values[1 - first] - values[first]) == sign, True
    named = [m.rows[0] for m in it.of("period", "figure", within=it.sentence(word)) if len(m.rows) == 1]
    series = sorted(
        (row for row in dict.fromkeys(named) if period_of_row(row, it.run.calendar)),
        key=lambda row: str(period_of_row(row, it.run.calendar)),
    )
    if len(series) == 1 and series[0].n > 1:
        series = [row for row in rows if row.step is series[0].step and row.n == series[0].n - 1] + series
    return (sign in _signs(it, series[1], series[0]), False) if len(series) == 2 else None


def _of_rows(it: Statement, word: Mention, pivot: Mention, sign: int, _: list[Row]) -> Verdict | None:
    """ "A had more than B"."""
    named = [m for m in it.of("name", "period", within=it.sentence(word)) if m.rows]
    rights = [m for m in named if m.start > pivot.start and m.start in it.clause(word)][:1]
    lefts = [
        m
        for m in named
        if m.start < pivot.start
        and rights
        and m.rows != rights[0].rows
        and {c for c, _ in m.keys} & {c for c, _ in rights[0].keys}
    ]
    in_clause = [m for m in lefts if m.start in it.clause(word)]
    left = (in_clause[-1] if in_clause else lefts[0]).rows if lefts else it.rows[:1]
    left, right = (
        [row for row in side if row in it.rows_used] or side for side in (left, rights[0].rows if rights else [])
    )
    if len(left) != 1 or len(right) != 1 or left == right or not (signs := _signs(it, left[0], right[0])):
        return None
    is_plain = not word.means("racing") and not any(lexicon().hinted("standing", h.name) for h in left[0].headings)
    return sign in signs, is_plain and bool(lefts)


def _of_figures(it: Statement, word: Mention, pivot: Mention, sign: int, _: list[Row]) -> Verdict | None:
    """ "It spent 120, above its budget of 100", with either side given by its figure or by its column's name."""
    figures = [m for m in it.of("figure", within=it.sentence(word)) if m.cell and not _is_difference(m.cell)]
    row = figures[0].cell.row if figures and figures[0].cell else next(iter(it.rows_used), None)
    own = [cell for cell in row.cells if cell.is_figure and not _is_difference(cell)] if row else []
    for after in (m for m in it.of("figure", "measure", within=it.clause(word)) if m.start > pivot.start):
        right = (
            after.cell
            if after in figures
            else next((cell for cell in own if any(name == cell.heading.name for name, _ in after.keys)), None)
        )
        lefts = [
            cell
            for cell in (*(m.cell for m in figures if m.start < pivot.start), *own)
            if cell and right and cell != right and cell.heading.style.percent == right.heading.style.percent
        ]
        if right and lefts:
            return _sign(lefts[0].value - right.value) == sign, False
    return None


def _of_difference(it: Statement, word: Mention, _: Mention, sign: int, __: list[Row]) -> Verdict | None:
    """By the sign of a difference, of which only the planner knows which way round it is."""
    cells = [m.cell for m in it.of("figure", within=it.clause(word)) if m.cell] or [
        cell for row in it.rows for cell in row.cells
    ]
    differences = [cell for cell in cells if cell.is_figure and _is_difference(cell)]
    return (_sign(differences[0].value) == sign, False) if differences else None


def _signs(it: Statement, one: Row, other: Row) -> set[int]:
    stated = {m.cell.heading.name for m in it.of("figure") if m.cell and m.cell.row in (one, other)}
    pairs = [
        (cell, twin)
        for cell in one.cells
        if cell.is_figure and cell.heading.role != "rank" and (twin := other.cell(cell.heading.name)) and twin.is_figure
    ]
    return {_sign(cell.value - twin.value) for cell, twin in pairs if cell.heading.name in stated or not stated}


def _is_difference(cell: Cell) -> bool:
    data = cell.row.step.result.data
    if isinstance(data, Calculation):
        return "-" in data.expression
    others = [it.value for it in cell.row.cells if it.is_figure and it.heading != cell.heading][:8]
    is_gap = (
        cell.value < max(others, default=0)
        and any(abs(abs(a - b) - abs(cell.value)) < 0.006 for a, b in combinations(others, 2))
        and cell.heading == [it for it in cell.row.cells if it.is_figure][-1].heading
    )
    return isinstance(data, Rows) and (
        cell.heading.role == "change"
        or lexicon().hinted("difference", cell.heading.name)
        or (is_gap and cell.heading.role in ("figure", "field"))
    )


def _time(cell: Cell, it: Statement) -> date | None:
    if any(heading.role == "previous" for heading in cell.row.headings):
        return date.min if cell.heading.role == "previous" else date.max
    period = period_of(cell, it.run.calendar)
    return period.start if period else None


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
