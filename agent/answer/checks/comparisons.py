"""Checks "more than", "rose" and "from lowest to highest" against the figures."""

from collections import defaultdict
from collections.abc import Iterator

from agent.answer.checks.cells import PERIOD
from agent.answer.checks.figures import LIST_NUMBER
from agent.answer.checks.rankings import COMPARATIVES
from agent.answer.checks.series import Rankable
from agent.answer.checks.statements import Name, Statement
from agent.catalog.linker import Span
from agent.language.lexicon import lexicon


def comparison_faults(statements: list[Statement], rankable: Rankable) -> Iterator[str]:
    for statement in statements:
        for pivot in (it for it in statement.spans if it.plays("than", "above", "below")):
            yield from _against(pivot, statement, rankable)
        yield from _trend(statement, rankable)
    yield from _sorted(statements, rankable)


def _against(pivot: Span, statement: Statement, rankable: Rankable) -> Iterator[str]:
    clause = statement.clause_at(pivot.start)
    near = [it for it in statement.spans if clause - 1 <= statement.clause_at(it.start) <= clause]
    words = [it for it in near if it.plays(*COMPARATIVES, "worst", "best")] if pivot.plays("than") else [pivot]
    others = [it for it in statement.in_clause(clause) if it.span.start > pivot.start]
    if len(words) != 1 or not others or any(lexicon().cued("absence", it.text) for it in near if not it.links):
        return
    verdicts = [
        (series.cell.value > rival.value if end == "highest" else series.cell.value < rival.value)
        for other in others
        for name in _subjects(pivot, other, statement)
        for series in rankable.series(name, statement)
        for rival in series.among
        if rival is not series.cell and rival.tags[name.dimension] & other.values
        for end in rankable.ends(words[0], series.cell.measure, statement)
    ]
    if verdicts and not any(verdicts):
        yield f"The results don't bear out '{words[0].text}' against {others[0].span.text}."


def _subjects(pivot: Span, other: Name, statement: Statement) -> list[Name]:
    earlier = [it for it in statement.named(other.dimension) if it.span.start < pivot.start]
    return [it for it in (*earlier[-1:], *earlier[:1]) if not it.values & other.values]


def _trend(statement: Statement, rankable: Rankable) -> Iterator[str]:
    words = [it for it in statement.spans if it.plays("rose", "fell", "trend")]
    dated = [it for it in rankable.cells if PERIOD in it.tags]
    quoted = [it for it in rankable.quoted(statement) if it in dated]
    is_one_series = len({frozenset((it.tags | {PERIOD: frozenset()}).items()) for it in quoted}) == 1
    is_one_change = len(quoted) > 2 and is_one_series and len(words) == 1 and statement.says("by")
    pair = [quoted[0], quoted[-1]] if len(quoted) == 2 or is_one_change else dated
    if not words or len(pair) != 2:
        return
    earlier, later = sorted(pair, key=lambda it: min(it.tags[PERIOD]))
    if earlier.measure != later.measure or earlier.tags[PERIOD] == later.tags[PERIOD]:
        return
    went = "highest" if later.value > earlier.value else "lowest"
    if not any(went in rankable.ends(word, later.measure, statement) for word in words):
        yield f"The figure went from {earlier.value} to {later.value}, so '{words[0].text}' is wrong."


def _sorted(statements: list[Statement], rankable: Rankable) -> Iterator[str]:
    """A list that is given as a ranking has to be in order."""
    words = [it for statement in statements for it in statement.spans if it.plays("ascending", "descending", "next")]
    listed = [it for it in statements if LIST_NUMBER.match(it.text)] or (statements if words else [])
    cells = list({id(it): it for statement in listed for it in rankable.quoted(statement)}.values())
    is_by_date = len({it.tags.get(PERIOD) for it in cells}) > 1 and not words
    if not cells or is_by_date:
        return
    by_measure = defaultdict(list)
    for cell in cells:
        by_measure[cell.step, cell.measure].append(cell.value)
    allowed = {it.plays("ascending") for it in words if not it.plays("next")} or {True, False}
    if not any(values == sorted(values, reverse=not up) for values in by_measure.values() for up in allowed):
        yield "The figures are not listed in the order that the answer gives them."
