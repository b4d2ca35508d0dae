"""Checks that each cell stands by its own row's name and period."""

from itertools import groupby

from agent.answer.cells import Cell, Row
from agent.answer.checks.periods import data_ranges, is_covered, is_same, meant_by, period_of
from agent.answer.checks.statement import PERIOD, Mention, Statement
from agent.language.calendars import Period
from agent.language.lexicon import lexicon
from connectors.text import mentions

Tags = dict[str, set[object]]


def check_labels(it: Statement) -> None:
    tagged = {mention: _tags(mention.cell, it) for mention in it.mentions if mention.cell}
    for column in {column for tags in tagged.values() for column in tags}:
        _check_column(it, column, {mention: tags for mention, tags in tagged.items() if column in tags})
    tests = [test for rows in it.results for test in rows.shape.conditions]
    for name in (name for name in it.of("name") if not name.cell):
        signs = {
            test.operator == "!=" for test in tests for _, value in name.keys if _same(value, test.value.strip("%"))
        }
        is_left_out = bool(it.claims("not", "leaving_out", within=it.clause(name)))
        is_told = not signs and any(
            str(value).lower() in data.sql.lower() for data in it.results for _, value in name.keys
        )
        stands_in = (
            len(it.cited) == 1 and not it.of("figure", "claim") and not any(it.cited[0] in m.rows for m in it.mentions)
        )
        stated = {cell.row for _, cell in it.figures(it.sentence(name))}
        # Beside another row's figure, with nothing said of it, it seems to own that figure.
        stands_in |= bool(stated) and stated.isdisjoint(name.rows) and not it.of("claim") and _is_rival(name, stated)
        if stands_in if name.rows else is_left_out not in signs and not is_told:
            it.doubts.append(it.said(name))


def _is_rival(name: Mention, stated: set[Row]) -> bool:
    return any(row.data and row.step is other.step for row in name.rows for other in stated)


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
        pairs = [(value, each) for _, value in name.keys for each in own]
        return any(_same(value, each) or (not name.rows and _matches(value, each, it)) for value, each in pairs)

    def holds(name: Mention, cell: Mention) -> bool:
        own = cell.cell if cell.kind == "figure" else None
        twins = (row.cell(own.heading.name) for row in name.rows if own and len(name.rows) == 1)
        is_shared = any(own and twin and twin.value == own.value for twin in twins)
        return is_shared or fits(name, {value for values in tagged[cell].values() for value in values})

    # A date is a name only if some result's figures are of it. So a year beside its months is none.
    periods: set[object] = {period_of(cell, it.run.calendar) for row in it.used for cell in row.cells}
    names = [m for m in it.of("name", "period") if m.means(column) and (m.kind == "name" or m.rows or fits(m, periods))]
    names = [m for m in names if m.kind == "name" or not lexicon().cued("relative", it.said(m))]  # before what?
    taken = {it.clause(cell) for cell in tagged if cell not in names}
    for clause, group in groupby((cell for cell in tagged if cell not in names), it.clause):
        cells, near = list(group), [name for name in names if name.start in clause]
        # "More than the other" names a row that the figure needn't be of.
        near = [name for name in near if not _is_compared_with(it, name) or any(holds(name, cell) for cell in cells)]
        if len(near) == len(cells):
            strays = [(name, cell) for name, cell in zip(near, cells, strict=True) if not holds(name, cell)]
            # A date may head the clause, with the other right beside its figure: "May rose from April's 5 to 7".
            is_crossed = len(strays) == 2 and column == PERIOD and it.touches(strays[1][0], strays[0][1])
            if is_crossed and holds(strays[1][0], strays[0][1]) and not it.touches(strays[0][0], strays[1][0]):
                strays = []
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
            message = f"{it.said(cell)} belongs to {own}, but stands beside {it.said(name)}."
            # With no known name in its clause, an unknown word there may be the row's name, translated.
            it.deny("labels", message, None if near else cell, is_certain=column != PERIOD or len(near) == len(cells))


def _is_compared_with(it: Statement, name: Mention) -> bool:
    words = it.claims(
        "more", "fewer", "rose", "fell", "than", "qualified", "leaving_out", "next", "not", within=it.clause(name)
    )
    return any(word.start < name.start for word in words) or lexicon().cued("comparing", it.before(name, 16))


def _matches(said: object, held: object, it: Statement) -> bool:
    """Whether a query looked for one of them inside the other."""
    sought = {test.value.strip("%").lower() for rows in it.results for test in rows.shape.conditions}
    is_part = str(said).strip("%").lower() in sought and mentions(str(held), str(said))
    return is_part or ("%" in str(held) and mentions(str(said), str(held)))


def _same(one: object, other: object) -> bool:
    return one == other or (isinstance(one, str) and isinstance(other, str) and one.lower() == other.lower())
