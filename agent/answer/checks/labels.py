"""Checks that each cell stands by its own row's name and period, and by its own measure and unit."""

import re
from itertools import groupby

from agent.answer.cells import Cell
from agent.answer.checks.periods import data_ranges, is_covered, is_same, meant_by, period_of
from agent.answer.checks.statement import PERIOD, TAKEN, Mention, Statement
from agent.language.calendars import Period
from agent.language.figures import SCALE, SCALES, unit_at
from agent.language.lexicon import lexicon
from agent.language.tokens import key, lowered
from agent.query.plan import walk
from connectors.text import mentions

Tags = dict[str, set[object]]


def check_labels(it: Statement) -> None:
    tagged = {mention: _tags(mention.cell, it) for mention in it.mentions if mention.cell}
    for column in {column for tags in tagged.values() for column in tags}:
        _check_column(it, column, {mention: tags for mention, tags in tagged.items() if column in tags})
    for figure, cell in it.figures():
        _check_measure(it, figure, cell)
        _check_unit(it, figure, cell)
    tests = [test for rows in it.results for test in rows.shape.conditions]
    for name in (name for name in it.of("name") if not name.cell):
        signs = {
            test.operator == "!=" for test in tests for _, value in name.keys if _same(value, test.value.strip("%"))
        }
        is_left_out = bool(it.claims("not", "leaving_out", within=it.clause(name)))
        stands_in = (
            len(it.cited) == 1 and not it.of("figure", "claim") and not any(it.cited[0] in m.rows for m in it.mentions)
        )
        if stands_in if name.rows else is_left_out not in signs:
            it.doubts.append(it.said(name))


def _tags(cell: Cell, it: Statement) -> Tags:
    """By column, the names that the cell may stand beside."""
    row = cell.row
    tags: Tags = {other.heading.name: {other.value} for other in row.cells if other.is_label and not row.document}
    for test in row.data.shape.conditions if row.data else ():
        for column in test.subject.split():
            if test.operator == "=" and not row.cell(column):
                tags.setdefault(column, set()).add(test.value)
    return tags | ({PERIOD: {period}} if cell.is_figure and (period := period_of(cell, it.run.calendar)) else {})


def _check_column(it: Statement, column: str, tagged: dict[Mention, Tags]) -> None:
    """In a clause, names and cells pair off in order. In a clause with no name, one of its sentence will do."""
    ranges = [period for rows in it.results for period in data_ranges(rows, it.run)]

    def fits(name: Mention, own: set[object]) -> bool:
        periods = [value for value in own if isinstance(value, Period)]
        if any(
            is_covered(said, periods, ranges, it.run.today) or any(is_same(said, p) for p in periods)
            for said in meant_by(name)
        ):
            return True
        return any(_same(value, each) for _, value in name.keys for each in own)

    def holds(name: Mention, cell: Mention) -> bool:
        return fits(name, {value for values in tagged[cell].values() for value in values})

    # A date is a name only if some result's figures are of it. So a year beside its months is none.
    periods: set[object] = {period_of(cell, it.run.calendar) for row in it.used for cell in row.cells}
    names = [m for m in it.of("name", "period") if m.means(column) and (m.kind == "name" or m.rows or fits(m, periods))]
    taken = {it.clause(cell) for cell in tagged if cell not in names}
    for clause, group in groupby((cell for cell in tagged if cell not in names), it.clause):
        cells, near = list(group), [name for name in names if name.start in clause]
        # "More than the other" names a row that the figure needn't be of.
        near = [name for name in near if not _is_compared_with(it, name) or any(holds(name, cell) for cell in cells)]
        if len(near) == len(cells):
            strays = [(name, cell) for name, cell in zip(near, cells, strict=True) if not holds(name, cell)]
        elif len(cells) == 1 < len(near) and it.claims("tie", within=clause):  # "one and the other had 8 each"
            figure = cells[0].cell
            twins = ((name, row.cell(figure.heading.name)) for name in near for row in name.rows[:1] if figure)
            strays = [(name, cells[0]) for name, twin in twins if twin and figure and twin.value != figure.value]
        elif 0 < len(near) < len(cells):
            strays = [(name, cells[0]) for name in near if not any(holds(name, cell) for cell in cells)]
        else:
            wider = near or [name for name in names if name.start in it.sentence(cells[0])]
            loose = near or [
                n
                for n in wider
                if n.start < clause.start and it.clause(n) not in taken and not _is_compared_with(it, n)
            ]
            strays = [(loose[-1], cell) for cell in cells if loose and not any(holds(name, cell) for name in wider)]
        for name, cell in strays:
            own = ", ".join(map(str, tagged[cell][column]))
            it.deny("labels", f"{it.said(cell)} belongs to {own}, but stands beside {it.said(name)}.")


def _is_compared_with(it: Statement, name: Mention) -> bool:
    words = it.claims(
        "more", "fewer", "rose", "fell", "than", "qualified", "leaving_out", "next", "not", within=it.clause(name)
    )
    return any(word.start < name.start for word in words) or lexicon().cued("comparing", it.before(name, 16))


def _same(one: object, other: object) -> bool:
    return one == other or (isinstance(one, str) and isinstance(other, str) and one.lower() == other.lower())


def _check_measure(it: Statement, figure: Mention, cell: Cell) -> None:
    """A measure's name that touches a figure must be that figure's, and so must a word such as "average"."""
    clause = it.clause(figure)
    names = [word for word in it.of("measure", within=clause) if it.touches(word, figure)]
    others = [*(other for other in cell.row.cells if other.is_figure), *(other for _, other in it.figures())]
    for word in names if not any(_describes(word, cell) for word in names) else ():
        rivals = [other for other in others if _describes(word, other) and other.value != cell.value]
        is_spoken_for = any(_describes(word, other) and it.touches(word, m) for m, other in it.figures())
        # "Over budget was 5", "3 of 6 done": the word is not said of the figure.
        is_object = word.start < figure.start and (
            _follows(it, word, "relating") or any(0 <= word.start - m.end < 2 for m in it.claims("more", "fewer"))
        )
        is_whole = word.start > figure.start and _follows(it, figure, "out_of")
        if not rivals or is_spoken_for or is_object or is_whole or not (cell.row.data or cell.row.project):
            continue
        # A count of some of them may go by the name of them all: "5 people left, of 20".
        is_swapped = any(_describes(m, cell) and it.touches(m, f) for m in it.of("measure") for f in it.of("figure"))
        is_part = word.start > figure.start and cell.value < rivals[0].value and not cell.row.project
        if is_swapped or not is_part or cell.heading.style.prefix != rivals[0].heading.style.prefix:
            it.deny("labels", f"{it.said(figure)} is {cell.heading.name}, but is called {it.said(word)}.")
        elif not mentions(it.run.asked, it.said(word)):
            it.doubts.append(it.said(word))
    kind, inner = cell.heading.kind, cell.heading.name.partition("(")[2] or cell.heading.name
    wrong = (
        "total"
        if kind == "average"
        else "average"
        if kind in ("count", "total") and not lexicon().hinted("level", inner)
        else ""
    )
    for word in it.claims(wrong, within=clause) if len(it.figures(clause)) == 1 else ():
        it.deny("labels", f"{it.said(figure)} is {cell.heading.title}, which is not the {it.said(word)}.")


def _follows(it: Statement, mention: Mention, cue: str) -> bool:
    before = it.before(mention, 14)
    return before.endswith("/") or lexicon().cued(cue, " ".join(key(before.rpartition(TAKEN)[2])[-2:]))


def _describes(word: Mention, cell: Cell) -> bool:
    """A change, a share or a ratio may go by the name of a measure that it is worked out from."""
    query = cell.row.data.query if cell.row.data else None
    formulas = {it.name: it.formula for it in query.measures} if query else {}
    inner = list(walk(formulas.get(cell.heading.name)))
    return any(set(key(name)) <= set(key(cell.heading.name)) or formulas.get(name) in inner for name, _ in word.keys)


def _check_unit(it: Statement, figure: Mention, cell: Cell) -> None:
    heading, said, sql = cell.heading, it.said(figure), cell.row.data.sql if cell.row.data else ""
    named = {unit for word in key(heading.name) if (unit := unit_at(word))}
    is_plain = (
        len(named) == 1 and heading.kind not in ("count", "ratio") and "/" not in sql and "per" not in key(heading.name)
    )
    own, typed = unit_at(heading.style.suffix) or (named.pop() if is_plain else ""), unit_at(it.text, figure.end)
    if own and typed and typed != own:
        it.deny("figures", f"{said} is in {own}s, not {typed}s.")
    is_typed = figure.form is None
    scale = (
        re.search(f"({SCALE})$", lowered(said))
        if is_typed
        else re.match(f" ?({SCALE})", lowered(it.text[figure.end :]))
    )
    if scale and (not is_typed or figure.value > 2 * abs(cell.value)):
        size, told = SCALES[scale[1]], lowered(f"{heading.style.unit} {heading.name} {it.run.asked} {it.assumed} {sql}")
        signs = [
            f"{size:.0f}",
            f"{size:.0e}".replace("+0", ""),
            *(w for w in SCALES if SCALES[w] == size and w not in "kmb"),
        ]
        if not any(sign in told for sign in signs) and scale[1] not in key(heading.name):
            it.deny(
                "figures", f"Nothing says that {said} is in units of {scale[1]}. If you assume so, say it in `assumed`."
            )
