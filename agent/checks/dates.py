"""Checks that each period a draft names is one that the cited results are about."""

from collections.abc import Iterator

from agent.checks.cells import PERIOD, Ledger
from agent.checks.statements import Statement, readings
from agent.language.calendars import Period
from agent.language.lexicon import lexicon
from agent.language.periods import find_periods
from agent.results import Passages, Projects, Rows, Step

ASIDE_DAYS = 62


def period_faults(statements: list[Statement], cited: set[int], ledger: Ledger) -> Iterator[str]:
    mentions = [
        (span, readings(span, ledger), it)
        for it in statements
        for span in it.spans
        if span.period and not span.linked("value")
    ]
    queried = {n: _queried(n, ledger) for n in cited & ledger.extents.keys()}
    exact = [meant for _, meant, _ in mentions if any(_is_queried(it, queried, ledger) for it in meant)]
    extents = [ledger.extents[n] for n in queried]
    queried_periods = [it for periods in queried.values() for it in periods]
    bounds = [
        *queried_periods,
        *(it for x in extents for it in (*x.periods, x.covers)),
    ]
    edges = {ledger.run.today, *(it.start for it in bounds), *(it.end for it in bounds)}
    for span, meant, statement in mentions:
        if meant in exact or any(it.days == 1 and it.start in edges for it in meant):
            continue
        # The year of a quarter that is named too, or the month of a date in a document, adds nothing untrue.
        steps = [step for step in ledger.run.steps if step.n in (statement.cites or cited)]
        frames = [*(it for found in exact for it in found), *(it for step in steps for it in _told(step, ledger))]
        is_frame = any(it.start <= inner.start and inner.end <= it.end for it in meant for inner in frames)
        # Nor does an aside on where the data ends, or "the previous month" of a month that is named.
        clause = statement.clause_at(span.start)
        is_labelled = any(it.span is not span for it in statement.named(PERIOD, clause))
        is_aside = (is_labelled or not statement.figures_in(clause)) and any(
            it.days <= ASIDE_DAYS
            and it.start <= x.covers.end <= it.end
            and any(q.start <= it.start and x.covers.end <= q.end for q in queried_periods)
            for it in meant
            for x in extents
        )
        if not is_frame and not (exact and (is_aside or lexicon().cued("relative", span.text))):
            used = ", ".join(str(it) for x in extents for it in (x.periods or [x.covers])[:3])
            yield f"No cited result is about {span.text}." + (f" The results cover {used}." if used else "")


def _queried(n: int, ledger: Ledger) -> list[Period]:
    extent = ledger.extents[n]
    labelled = {value for cell in ledger.cells if cell.step == n for value in cell.tags.get(PERIOD, ())}
    return [*map(extent.clipped, extent.periods or [extent.covers]), *map(Period.parse, labelled)]


def _is_queried(period: Period, queried: dict[int, list[Period]], ledger: Ledger) -> bool:
    """Whether it is a queried period, or runs from the start of one to the end of another."""
    starts, ends = ({getattr(it, edge) for found in queried.values() for it in found} for edge in ("start", "end"))
    return any((it := ledger.extents[n].clipped(period)).start in starts and it.end in ends for n in queried)


def _told(step: Step, ledger: Ledger) -> list[Period]:
    """The dates that a result holds as facts of its own."""
    texts: list[object] = []
    match step.result.data:
        case Passages(documents=documents):
            texts = [text for it in documents for p in it.passages for text in (it.title, it.date, p.section, p.text)]
        case Projects(projects=projects):
            texts = [text for it in projects for text in (it.name, it.start, it.due, it.updated, it.description)]
            texts += [item.due for it in projects for item in (*it.overdue, *it.blocked)]
        case Rows(scope=None) as rows if not any(cell.step == step.n and PERIOD in cell.tags for cell in ledger.cells):
            texts = [cell for row in rows.rows for cell in row if isinstance(cell, str)]
    return [it.period for text in dict.fromkeys(texts) if text for it in find_periods(str(text), ledger.run.calendar)]
