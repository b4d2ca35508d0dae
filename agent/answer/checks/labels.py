"""Checks that each figure stands by its own row's name and period, and by its own measure and unit."""

import re
from itertools import groupby

from agent.answer.cells import Cell
from agent.answer.checks.periods import meant_by, period_of
from agent.answer.checks.statement import PERIOD, TAKEN, Mention, Statement
from agent.language.figures import SCALE, SCALES, unit_at
from agent.language.lexicon import lexicon
from agent.language.tokens import key, lowered
from agent.query.plan import Aggregate, Declared, walk
from agent.results import Rows

Tags = dict[str, set[object]]


def check_labels(it: Statement) -> None:
    tagged = {mention: _tags(mention.cell, it) for mention in it.mentions if mention.cell}
    for column in {column for tags in tagged.values() for column in tags}:
        _check_column(it, column, {mention: tags for mention, tags in tagged.items() if column in tags})
    for figure in it.of("figure"):
        _check_measure(it, figure)
        _check_unit(it, figure)
    own = {
        value for row in it.rows_used for cell in row.cells for values in _tags(cell, it).values() for value in values
    }
    conditions = {test.value.lower() for rows in it.results for test in rows.shape.conditions}
    for name in it.of("name"):
        is_placed = name.rows or any(value in own or str(value).lower() in conditions for _, value in name.keys)
        stands_in = (
            len(it.rows) == 1
            and not it.of("figure", "claim")
            and not any(it.rows[0] in other.rows for other in it.of("name"))
        )
        if not is_placed or (stands_in and name.rows and not it.rows[0].document):
            it.doubt(name)


def _tags(cell: Cell, it: Statement) -> Tags:
    """By column, the names that the cell may stand beside."""
    tags: Tags = {
        other.heading.name: {other.value} for other in cell.row.cells if other.is_label and other.value is not None
    }
    data = cell.row.step.result.data
    for test in data.shape.conditions if isinstance(data, Rows) else ():
        for column in test.subject.split():
            if column not in (heading.name for heading in cell.row.headings) and test.operator == "=":
                tags.setdefault(column, set()).add(test.value)
    if cell.is_figure and (period := period_of(cell, it.run.calendar)):
        tags[PERIOD] = {period}
    return {} if cell.row.document else tags


def _check_column(it: Statement, column: str, tagged: dict[Mention, Tags]) -> None:
    """Names and cells take turns, singly or in lists. Each cell's own name must be in the turn before it or after it."""
    periods = {period for tags in tagged.values() for period in tags.get(PERIOD, ())}
    compared = [rows.query.compare.period for rows in it.results if rows.query and rows.query.compare]

    def names(mention: Mention) -> bool:
        if column == PERIOD:
            return mention.kind == "period" and bool(mention.rows or {*periods, *compared} & set(meant_by(mention)))
        return mention.kind == "name" and any(name == column for name, _ in mention.keys)

    def fits(name: Mention, cell: Mention) -> bool:
        own = {_folded(value) for values in tagged[cell].values() for value in values}
        return any(_folded(value) in own for _, value in name.keys)

    for _, sentence in groupby((m for m in it.mentions if names(m) or m in tagged), it.sentence):
        turns = [list(turn) for _, turn in groupby(sentence, names)]
        for n, cells in ((n, turn) for n, turn in enumerate(turns) if not names(turn[0])):
            before, after = turns[n - 1] if n else [], [name for turn in turns[n + 1 : n + 2] for name in turn]
            in_pairs = len(before) == len(cells) > 1 and all(any(fits(name, cell) for name in before) for cell in cells)
            for place, cell in enumerate(cells):
                if any(fits(name, cell) for name in ([before[place]] if in_pairs else before + after)):
                    continue
                later = turns[n + 2] if n + 2 < len(turns) else []
                trailing = [
                    name
                    for name in after[:1]
                    if name.start in it.clause(cell) and not any(fits(name, each) for each in later)
                ]
                is_spoken_for = (
                    n > 1
                    and before
                    and before[-1].start not in it.clause(cell)
                    and any(fits(before[-1], each) for each in turns[n - 2])
                )
                rivals = [*([] if is_spoken_for else before[-1:]), *trailing]
                is_compared = rivals and any(
                    claim.start in range(*sorted((rivals[0].start, cell.start))) or claim.start in it.clause(rivals[0])
                    for claim in it.of("claim")
                    if claim.means("more", "fewer", "rose", "fell", "than", "qualified")
                )
                if (
                    rivals
                    and is_compared
                    and not in_pairs
                    and cell.cell
                    and cell.cell.row in it.rows
                    and len(tagged) == 1
                ):
                    continue  # "it had 300, more than the other": the cited row is the subject
                if rivals and cell.cell:
                    own = ", ".join(map(str, tagged[cell][column]))
                    it.fault("labels", f"{it.said(cell)} belongs to {own}, but stands beside {it.said(rivals[0])}.")


def _folded(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _check_measure(it: Statement, figure: Mention) -> None:
    """A measure's name, or "average", that touches a figure must be that figure's."""
    cell = figure.cell
    assert cell
    beside = [word for word in it.of("measure", "claim", within=it.clause(figure)) if _touches(it, word, figure)]
    names = [word for word in beside if word.kind == "measure"]
    if not any(_describes(word, cell) for word in names):
        for word in names:
            is_anothers = any(
                other.cell and _describes(word, other.cell) and _touches(it, word, other) for other in it.of("figure")
            )
            rival = next((other for other in cell.row.cells if other.is_figure and _describes(word, other)), None)
            rival = rival or next((m.cell for m in it.of("figure") if m.cell and _describes(word, m.cell)), None)
            is_object = lexicon().cued(
                "relating", it.rest[max(0, word.start - 14) : word.start].replace(TAKEN, " x ")[-10:]
            )
            is_whole = (
                lexicon().cued("out_of", it.rest[max(0, figure.start - 8) : figure.start]) and word.start > figure.start
            )
            if (
                rival
                and rival.value != cell.value
                and not (
                    is_anothers
                    or is_object
                    or is_whole
                    or any(m.start < word.start and m.end + 2 > word.start for m in it.of("claim"))
                )
            ):
                it.fault("labels", f"{it.said(figure)} is {cell.heading.name}, but is called {it.said(word)}.")
    kind, own = cell.heading.kind, cell.heading.name + cell.heading.title
    for word in it.of("claim", within=it.clause(figure)) if cell.heading.role == "figure" else ():
        is_alone = len(it.of("figure", within=it.clause(figure))) == 1 and not lexicon().hinted(
            "level", own.replace("avg", "").replace("average", "")
        )
        if is_alone and (
            (word.means("average") and kind in ("count", "total", "extreme"))
            or (word.means("total") and kind == "average")
        ):
            it.fault("labels", f"{it.said(figure)} is {cell.heading.title}, which is not {it.said(word)}.")


def _touches(it: Statement, word: Mention, figure: Mention) -> bool:
    gap = it.between(word, figure)
    return TAKEN not in gap and len(gap) < 20 and all((each,) in _linking() for each in key(gap))


def _linking() -> set[tuple[str, ...]]:
    return {key(it) for it in lexicon().phrases["linking"]}


def _describes(word: Mention, cell: Cell) -> bool:
    """A change or a share may go by the name of the measure that it is worked out from."""
    data, names = cell.row.step.result.data, {name for name, _ in word.keys}
    if cell.heading.name in names or any(set(key(name)) <= set(key(cell.heading.name)) for name in names):
        return True
    formulas = {it.name: it.formula for it in data.query.measures} if isinstance(data, Rows) and data.query else {}
    inner = list(walk(formulas.get(cell.heading.name)))
    is_derived = cell.heading.role != "figure" or not isinstance(formulas.get(cell.heading.name), Aggregate | Declared)
    return is_derived and any(formulas.get(name) in inner for name in names)


def _check_unit(it: Statement, figure: Mention) -> None:
    cell = figure.cell
    assert cell
    style, said, data = cell.heading.style, it.said(figure), cell.row.step.result.data
    own = unit_at(style.suffix) or next(
        filter(None, (unit_at(word) for word in key(cell.heading.name) if cell.heading.kind != "count")), ""
    )
    is_converted = isinstance(data, Rows) and not data.query and not style.suffix and "/" in data.sql
    typed = unit_at(it.text, figure.end)
    if (
        typed
        and own
        and typed != own
        and not is_converted
        and "per" not in cell.heading.name
        and cell.heading.kind != "ratio"
    ):
        it.fault("figures", f"{said} is in {own}s, not {typed}s.")
    scale = (
        re.match(rf"\s?({SCALE})", lowered(it.text[figure.end :]))
        if figure.is_placeholder
        else re.search(rf"({SCALE})$", lowered(said))
    )
    if scale and (figure.is_placeholder or abs(figure.value) > 2 * abs(cell.value)) and scale[1] != "m":
        context = lowered(f"{style.unit} {cell.heading.name} {it.run.asked} {it.assumed} {getattr(data, 'sql', '')}")
        size = SCALES[scale[1]]
        if (
            not any(
                word in context
                for word, worth in SCALES.items()
                if worth == size and (len(word) > 1 or not word.isascii())
            )
            and f"{size:.0f}" not in context
            and f"1e{len(f'{size:.0f}') - 1}" not in context
        ):
            it.fault(
                "figures", f"Nothing says that {said} is in units of {scale[1]}. If you assume so, say it in `assumed`."
            )
