"""Checks that each figure goes by its own measure's name, and has its own unit and sign."""

import re

from agent.answer.cells import Cell
from agent.answer.checks.evidence import is_constant, unfounded
from agent.answer.checks.phrases import names_of
from agent.answer.checks.statement import TAKEN, Mention, Statement
from agent.language.figures import SCALE, SCALES, unit_at
from agent.language.lexicon import lexicon
from agent.language.tokens import key, lowered
from agent.query.plan import walk
from connectors.text import stems

_CURRENCY = re.compile(r"([A-Z]{1,3}\$|[£€¥]|(?:USD|EUR|GBP|HKD|JPY|RMB|CNY) ?)$")


def check_measures(it: Statement) -> None:
    filled = [cell for figure, cell in it.figures() if figure.form is not None]
    it.doubts += [it.text] * (len(set(filled)) < len(filled))  # one of the two may stand for another cell
    for figure, cell in it.figures():
        if why := unfounded(cell.row.step, it.run) or "the SQL put it there" * is_constant(cell, it.run):
            it.deny("figures", f"{it.said(figure)} is no evidence: {why}.")
        is_signed = figure.form is not None or figure.is_directed or re.search(r"[-−(]\S{0,3}$", it.before(figure))
        if cell.value < 0 and not (is_signed or it.claims("fell", "fewer") or lexicon().cued("negative", it.text)):
            it.deny("figures", f"{it.said(figure)} has lost its sign.")
        if cell.row.data or cell.row.project:
            _check_name(it, figure, cell)
            _check_words_around(it, figure, cell)
        _check_unit(it, figure, cell)


def _check_name(it: Statement, figure: Mention, cell: Cell) -> None:
    """A measure's name that touches a figure must be that figure's, and so must a word such as "average"."""
    clause = it.clause(figure)
    names = [word for word in it.of("measure", within=clause) if it.touches(word, figure)]
    others = [*(other for other in cell.row.cells if other.is_figure), *(other for _, other in it.figures())]
    is_swapped = any(_describes(m, cell) and it.touches(m, f) for m in it.of("measure") for f in it.of("figure"))
    for word in names if not any(_describes(word, cell) for word in names) else ():
        rivals = [other for other in others if _describes(word, other) and other.value != cell.value]
        is_spoken_for = any(_describes(word, other) and it.touches(word, m) for m, other in it.figures())
        # "Over budget was 5", "3 of 6 done": the word is not said of the figure.
        is_aside = _follows(it, word, "relating") if word.start < figure.start else _follows(it, figure, "out_of")
        is_share = "%" in (figure.form or "") and it.rest[figure.end :].startswith(" of ")  # "a was 5% of b"
        if rivals and not (is_spoken_for or is_aside):
            # A count of some of them may go by the name of them all: "5 people left, of 20".
            is_certain = is_swapped or bool(cell.row.project) or cell.heading.style.unit != rivals[0].heading.style.unit
            message = f"{it.said(figure)} is {cell.heading.name}, but is called {it.said(word)}."
            it.deny("labels", message, is_certain=is_certain and not is_share)
    kind, inner = cell.heading.kind, cell.heading.name.rpartition("(")[2]
    wrong = {"average": "total", "count": "average", "total": "" if lexicon().hinted("level", inner) else "average"}
    for word in it.claims(wrong.get(kind, ""), within=clause) if len(it.figures(clause)) == 1 else ():
        it.deny("labels", f"{it.said(figure)} is {cell.heading.title}, which is not the {it.said(word)}.", word)


def _check_words_around(it: Statement, figure: Mention, cell: Cell) -> None:
    """Between a figure and its neighbours, another measure's words with none of its own are a doubt."""
    clause, stated = it.clause(figure), it.figures(it.clause(figure))
    start = max([clause.start, *(m.end for m, _ in stated if m.start < figure.start)])
    end = min([clause.stop, *(m.start for m, _ in stated if m.start > figure.start)])
    names = [range(m.start, m.end) for m in it.of("name", "period", "figure")]
    said = set(stems("".join(" " if any(n in name for name in names) else it.text[n] for n in range(start, end))))

    def words(*names: str) -> set[str]:
        return {word for name in names for word in stems(name.replace("_", " ")) if (word,) not in lexicon().linking}

    def fit(other: Cell) -> int:
        return len(said & words(*names_of(other.heading, other.row, it)))

    figures = [other for other in cell.row.cells if other.is_figure and other.value != cell.value]
    rivals = [other for other in figures if other not in (c for _, c in stated) and not _is_made_from(cell, other)]
    metrics = [(name, *metric.synonyms) for name, metric in it.run.catalog.metrics.items() if not cell.row.cell(name)]
    is_anothers = cell.heading.role == "figure" and any(words(name) <= said for names in metrics for name in names)
    if any(fit(other) > fit(cell) for other in rivals) or (is_anothers and not fit(cell) and not stated[1:]):
        it.doubts.append(it.text[start:end])


def _follows(it: Statement, mention: Mention, cue: str) -> bool:
    before = it.before(mention, 14)
    is_compared = any(0 <= mention.start - word.end < 2 for word in it.claims("more", "fewer"))
    return is_compared or before.endswith("/") or lexicon().cued(cue, " ".join(key(before.rpartition(TAKEN)[2])[-2:]))


def _describes(word: Mention, cell: Cell) -> bool:
    """A change, a share or a ratio may go by the name of a measure that it is worked out from."""
    named = (other for name, _ in word.keys if (other := cell.row.cell(name)))
    is_own = any(set(key(name)) <= set(key(cell.heading.name)) for name, _ in word.keys)
    return is_own or any(_is_made_from(cell, other) for other in named)


def _is_made_from(cell: Cell, other: Cell) -> bool:
    query = cell.row.data.query if cell.row.data else None
    formulas = {it.name: it.formula for it in query.measures} if query else {}
    return formulas.get(other.heading.name) in list(walk(formulas.get(cell.heading.name)))


def _check_unit(it: Statement, figure: Mention, cell: Cell) -> None:
    heading, said, sql = cell.heading, it.said(figure), cell.row.data.sql if cell.row.data else ""
    named = {unit for word in key(heading.name) if (unit := unit_at(word))} - {"time"}
    is_converted = heading.kind in ("count", "ratio") or "/" in sql or "per" in key(heading.name)
    own = unit_at(heading.style.suffix) or (named.pop() if len(named) == 1 and not is_converted else "")
    if own and (typed := unit_at(it.text, figure.end)) and typed != own:
        it.deny("figures", f"{said} is in {own}s, not {typed}s.")

    told = lowered(f"{heading.style.unit} {heading.name} {it.run.asked} {it.assumed} {sql}")
    after = lowered(said if figure.form is None else it.text[figure.end :])
    scale = re.search(f"({SCALE})$" if figure.form is None else f"^ ?({SCALE})", after)
    if scale and (figure.form is not None or figure.value > 2 * abs(cell.value)):
        size = SCALES[scale[1]]
        signs = [f"{size:.0f}", f"{size:.0e}".replace("+0", ""), *(word for word in SCALES if SCALES[word] == size)]
        if not any(sign in told if len(sign) > 1 or not sign.isascii() else sign in key(told) for sign in signs):
            it.deny("figures", f"Nothing says that {said} is in units of {scale[1]}. If you assume so, say that.")

    currencies = {heading.style.unit, *(metric.unit for metric in it.run.catalog.metrics.values())}
    currency = _CURRENCY.search(it.text[: figure.start])
    if currency and currency[1].strip() not in currencies and lowered(currency[1].strip()) not in told:
        is_certain = any(unit.endswith(tuple("$£€¥")) and unit != "$" for unit in currencies)
        it.deny("figures", f"Nothing says that {said} is in {currency[1]}.", is_certain=is_certain)
