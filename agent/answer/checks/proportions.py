"""Checks amounts that are put in words, such as "two thirds", "one in ten" and "double"."""

from collections.abc import Iterator
from itertools import permutations

from agent.answer.checks.statement import Mention, Statement
from agent.language.lexicon import lexicon
from agent.language.numbers import proportions_in

ROUGHLY = 0.15  # how far from the truth a round proportion may be


def take_proportions(it: Statement) -> list[Mention]:
    found = proportions_in(it.rest) if any(row.data for row in it.rows) else ()
    words = [Mention("text", start, end, value=value) for start, end, value in found]
    words = [word for word in words if not lexicon().cued("ordinal", it.before(word, 8))]  # "the first half"
    for word in words:
        it.take(word)
    return words


def check_proportions(it: Statement, words: list[Mention]) -> None:
    """Nothing says which two cells are meant. So one that some pair fits is a reading, and any other is a fault."""
    for word in words:
        value, around = word.value, it.before(word, 12) + it.rest[word.end : word.end + 2]
        is_more, is_less = (lexicon().cued(cue, around) for cue in ("beyond", "short_of"))
        low = value * (1 - 3 * ROUGHLY if is_less else 1 if is_more else 1 - ROUGHLY)
        high = value * (1 if is_less else 2 if is_more else 1 + ROUGHLY)
        ratios = list(_ratios(it, word))
        message = f"“{it.said(word)}” is no ratio of the cited cells. Give the cell itself."
        it.deny("figures", message, is_certain=bool(ratios) and not any(low <= each <= high for each in ratios))


def _ratios(it: Statement, word: Mention) -> Iterator[float]:
    """Between the figures of its sentence; and with fewer than two of them, all that their rows could give."""
    stated = [cell for _, cell in it.figures(it.sentence(word)) if cell.value]
    yield from (abs(a.value / b.value) for a, b in permutations(stated, 2))
    cells = [cell for row in it.used[:4] for cell in row.cells if cell.is_figure and cell.value]
    yield from (abs(cell.value) for cell in cells if cell.heading.kind == "ratio" or cell.heading.style.percent)
    yield from (0.5 for cell in cells if "median" in cell.heading.name)
    for cell in stated or cells:
        column = [other for row in it.rows if (other := row.cell(cell.heading.name)) and other.is_figure]
        others = [other.value for other in (*cells, *column) if other != cell] if len(stated) < 2 else []
        others += [sum(other.value for other in column)] * (len(column) > 1)
        ratios = [abs(cell.value / other) for other in others if other]
        yield from (*ratios, *(abs(1 - each) for each in ratios if it.claims("rose", "fell", "more", "fewer")))
