"""Checks "rose", "fell", "more than" and "under" against the figures that they compare."""

from collections.abc import Iterable
from datetime import date
from itertools import combinations
from typing import NamedTuple

from agent.answer.cells import Cell, Row
from agent.answer.checks.periods import period_of, period_of_row
from agent.answer.checks.statement import Mention, Statement
from agent.language.figures import figures_in
from agent.language.lexicon import lexicon
from agent.results import Calculation


class Way(NamedTuple):
    signs: set[int]  # that the cells allow: 1 for up or more
    is_certain: bool = False  # that these are the cells which the word is about


def check_directions(it: Statement) -> None:
    for word in it.claims("rose", "fell", "more", "fewer"):
        clause = it.clause(word)
        earlier = [m for m in it.of("claim", within=clause) if m.start < word.start]
        # Chinese puts the other side first: 比甲多.
        pivot = next((m for m in earlier if m.means("than")), word)
        if word.means("after_than") and pivot is word and not it.figures(clause):
            continue
        is_denied = any(m.means("not") and word.start - m.end < 8 for m in earlier)
        sign = 1 if word.means("rose", "more") != is_denied else -1
        readings = (_in_time, _by_change, _of_series) if word.means("rose", "fell") else (_of_bound, _by_change)
        found = (read(it, word, pivot) for read in (*readings, _of_rows, _of_figures, _by_difference))
        way = next(filter(None, found), Way(set()))
        if sign not in way.signs:
            it.deny("directions", f"The cited cells deny “{it.said(word)}”.", word, is_certain=way.is_certain)
        for figure, cell in it.figures(clause):
            figure.is_directed |= sign in way.signs and _is_difference(cell)


def _signs(values: Iterable[float]) -> set[int]:
    return {(value > 0) - (value < 0) for value in values}


def _in_time(it: Statement, word: Mention, _: Mention) -> Way | None:
    """Between the two figures nearest to the word, by their periods, or else by which of them follows "from"."""
    levels = [each for each in it.figures(it.sentence(word)) if not _is_difference(each[1])]
    levels.sort(key=lambda each: (each[0].start not in it.clause(word), abs(each[0].start - word.start)))
    if len(levels) < 2 or any(cell.heading.role == "change" for _, cell in it.figures(it.clause(word))):
        return None
    (one, first), (other, second) = levels[:2]
    starts = [lexicon().cued("starting", it.before(each, 8)) for each in (one, other)]
    times = [_time(cell, it) for cell in (first, second)]
    if times[0] and times[1] and times[0] != times[1]:
        is_first_earlier = times[0] < times[1]
        if starts == [not is_first_earlier, is_first_earlier]:  # it goes "from" the later one
            return Way(set(), True)
    elif starts[0] != starts[1]:
        is_first_earlier = starts[0]
    else:
        return None
    return Way(_signs([(second.value - first.value) * (1 if is_first_earlier else -1)]), True)


def _by_change(it: Statement, word: Mention, _: Mention) -> Way | None:
    """By the change that the query worked out."""
    near = sorted(it.of("figure", "name", "period", within=it.clause(word)), key=lambda m: abs(m.start - word.start))
    if stated := [m.cell.value for m in near if m.cell and m.cell.heading.role == "change" and m.kind == "figure"]:
        return Way(_signs(stated[:1]), True)
    rows = [m.rows[0] for m in near if len(m.rows) == 1] or it.used
    changes = [cell.value for row in rows[:1] for cell in row.cells if cell.is_figure and cell.heading.role == "change"]
    return Way(_signs(changes), True) if changes and word.means("rose", "fell") else None


def _of_series(it: Statement, word: Mention, _: Mention) -> Way | None:
    """Between two dated rows, or one and the row before it."""
    named = (m.rows[0] for m in it.of("period", "name", "figure", within=it.sentence(word)) if len(m.rows) == 1)
    dated = {row: period.start for row in named if (period := period_of_row(row, it.run.calendar))}
    series = sorted(dated, key=dated.__getitem__)
    if len(series) == 1 and not any(_is_difference(cell) for cell in series[0].cells if cell.is_figure):
        series[:0] = [row for row in it.rows if row.step is series[0].step and row.n == series[0].n - 1]
    return Way(_between(it, series[-1], series[0])) if len(series) > 1 else None


def _of_bound(it: Statement, word: Mention, _: Mention) -> Way | None:
    """ "Over 500", of a rounded figure, a condition or a number of the question."""
    typed = (
        m for m in it.of("number", "figure") if m.form is None and (m.start > word.start or word.means("trailing"))
    )
    bound = next((m for m in typed if len(it.between(word, m).replace("than", "").strip(" nt$")) < 2), None)
    if not bound or bound.cell:
        is_round = bound and bound.cell and not bound.value % 10 and bound.value != abs(bound.cell.value)
        return Way(_signs([abs(bound.cell.value) - bound.value])) if is_round and bound and bound.cell else None
    tests = [test for rows in it.results for test in rows.shape.conditions if test.operator[0] in "<>"]
    own = [test for test in tests if any(f.value in (bound.value, bound.value * 100) for f in figures_in(test.value))]
    values = [cell.value for _, cell in it.figures(it.sentence(word))]
    values = values or [cell.value for row in it.cited for cell in row.cells if cell.is_figure]
    return Way({1 if test.operator[0] == ">" else -1 for test in own} or _signs(v - bound.value for v in values))


def _of_rows(it: Statement, word: Mention, pivot: Mention) -> Way | None:
    """ "One had more than the other"."""
    clause, named = it.clause(word), [m for m in it.of("name", "period", within=it.sentence(word)) if m.rows]
    if not (right := next((m for m in named if m.start > pivot.start and m.start in clause), None)):
        return None
    lefts = [m for m in named if m.start < pivot.start and m.rows != right.rows and m.kind == right.kind]
    left = [m for m in lefts if m.start in clause][-1:] or lefts[:1]
    sides = [left[0].rows if left else it.cited[:1], right.rows]
    one, other = ([row for row in side if row in it.used] or side for side in sides)
    if len(one) != 1 or len(other) != 1 or one == other or not (signs := _between(it, one[0], other[0])):
        return None
    is_race = word.means("racing") or any(lexicon().hinted("standing", each.name) for each in one[0].headings)
    return Way(signs, bool(left) and not is_race)


def _of_figures(it: Statement, word: Mention, pivot: Mention) -> Way | None:
    """ "It spent 120, above its budget of 100", with either side given by its figure or by its column's name."""
    stated = [(m, cell) for m, cell in it.figures(it.sentence(word)) if not _is_difference(cell)]
    rows = [cell.row for _, cell in stated] or it.used
    own = [cell for row in rows[:1] for cell in row.cells if cell.is_figure and not _is_difference(cell)]
    rights = [(m, cell) for m in it.of("measure") for cell in own if m.means(cell.heading.name)] + stated
    for mention, right in sorted(rights, key=lambda each: each[0].start):
        lefts = [cell for cell in (*(cell for m, cell in stated if m.start < pivot.start), *own) if cell != right]
        if lefts and mention.start > pivot.start and mention.start in it.clause(word):
            return Way(_signs([lefts[0].value - right.value]))
    is_pair = len(stated) == 2 and stated[0][1].heading.name == stated[1][1].heading.name  # "it had more: 5, against 3"
    return Way(_signs([stated[0][1].value - stated[1][1].value])) if is_pair else None


def _by_difference(it: Statement, word: Mention, _: Mention) -> Way | None:
    """By the sign of a difference, of which only the planner knows which way round it is."""
    cells = [cell for _, cell in it.figures(it.clause(word))] + [cell for row in it.used for cell in row.cells]
    differences = [cell.value for cell in cells if cell.is_figure and _is_difference(cell)]
    return Way(_signs(differences[:1])) if differences else None


def _between(it: Statement, one: Row, other: Row) -> set[int]:
    """By the columns that the statement gives figures from, or else by any."""
    stated = {cell.heading.name for _, cell in it.figures() if cell.row in (one, other)}
    pairs = [(a, b) for a in one.cells if a.is_figure and (b := other.cell(a.heading.name)) and b.is_figure]
    return _signs(a.value - b.value for a, b in pairs if a.heading.name in stated or not stated)


def _is_difference(cell: Cell) -> bool:
    if isinstance(data := cell.row.step.result.data, Calculation):
        return "-" in data.expression
    figures = [it for it in cell.row.cells if it.is_figure]
    earlier = (
        [it.value for it in figures[: figures.index(cell)]][:8] if cell.heading.role in ("figure", "field") else []
    )
    is_gap = any(a and b and abs(abs(a - b) - abs(cell.value)) < 0.006 for a, b in combinations(earlier, 2))
    return cell.heading.role == "change" or is_gap or lexicon().hinted("difference", cell.heading.name)


def _time(cell: Cell, it: Statement) -> date | None:
    if any(heading.role == "previous" for heading in cell.row.headings):
        return date.min if cell.heading.role == "previous" else date.max
    period = period_of(cell, it.run.calendar)
    return period.start if period else None
