"""Checks that each period a draft names is one that the cited results are about."""

from collections.abc import Iterator

from agent.answer.checks.cells import PERIOD, Ledger
from agent.answer.checks.statements import Statement, readings
from agent.catalog.linker import Span
from agent.language.calendars import Period
from agent.language.lexicon import lexicon
from agent.language.periods import find_periods
from agent.results import Passages, Projects, Rows, Step

ASIDE_DAYS = 62


def period_faults(statements: list[Statement], cited: set[int], ledger: Ledger) -> Iterator[str]:
    queries = _Queries(cited, ledger)
    mentions = [(span, it) for it in statements for span in it.spans if span.period and not span.linked("value")]
    exact = [meant for span, _ in mentions if any(map(queries.cover, meant := readings(span, ledger)))]
    for span, statement in mentions:
        meant = readings(span, ledger)
        if meant in exact or any(it.days == 1 and it.start in queries.edges for it in meant):
            continue
        # The year of a quarter that is named too, or the month of a date in a document, adds nothing untrue.
        steps = [step for step in ledger.run.steps if step.n in (statement.cites or cited)]
        inner = [*(it for found in exact for it in found), *(it for step in steps for it in _told(step, ledger))]
        if any(period.holds(it) for period in meant for it in inner):
            continue
        # Nor does an aside on where the data ends, or "the previous month" of a month that is named.
        is_aside = not _dates_a_figure(span, statement) and any(map(queries.end_within, meant))
        if not (exact and (is_aside or lexicon().cued("relative", span.text))):
            used = ", ".join(str(it) for extent in queries.extents for it in (extent.periods or [extent.covers])[:3])
            yield f"No cited result is about {span.text}." + (f" The results cover {used}." if used else "")


class _Queries:
    """The dates of the cited queries."""

    def __init__(self, cited: set[int], ledger: Ledger) -> None:
        steps = cited & ledger.extents.keys()
        self.extents = [ledger.extents[n] for n in steps]
        self._periods = [extent.clipped(it) for extent in self.extents for it in extent.periods or [extent.covers]]
        self._periods += [it for n in steps for it in ledger.periods_of(n)]
        bounds = [*self._periods, *(it for extent in self.extents for it in (*extent.periods, extent.covers))]
        self.edges = {ledger.run.today, *(it.start for it in bounds), *(it.end for it in bounds)}

    def cover(self, period: Period) -> bool:
        """Whether it is a queried period, or runs from the start of one to the end of another."""
        starts, ends = {it.start for it in self._periods}, {it.end for it in self._periods}
        return any(it.start in starts and it.end in ends for it in (extent.clipped(period) for extent in self.extents))

    def end_within(self, period: Period) -> bool:
        """Whether it is a short stretch, of what was queried, in which the data ends."""
        ends = [it.covers.end for it in self.extents if period.start <= it.covers.end <= period.end]
        is_queried = any(it.holds(Period(period.start, end)) for it in self._periods for end in ends)
        return period.days <= ASIDE_DAYS and is_queried


def _dates_a_figure(span: Span, statement: Statement) -> bool:
    clause = statement.clause_at(span.start)
    return bool(statement.figures_in(clause)) and all(it.span is span for it in statement.named(PERIOD, clause))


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
