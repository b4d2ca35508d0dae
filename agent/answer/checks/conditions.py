"""Checks that each value and period in the question shaped a cited query, and that no other condition did."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

from agent.answer.checks.coverage import Coverage
from agent.answer.checks.extent import Extent
from agent.answer.checks.statements import Statement
from agent.catalog.catalog import WORK_ITEMS
from agent.catalog.linker import Span
from agent.language.calendars import Period
from agent.language.lexicon import lexicon
from agent.results import Passages, Projects, Rows, Step
from connectors.text import has_han, mentions

ONE_DAY = timedelta(1)


def condition_faults(coverage: Coverage, statements: list[Statement]) -> Iterator[str]:
    for part in coverage.queried_parts():
        for n, span in enumerate(part):
            period = None if span.links or _is_threshold(part, n) else span.period
            if period and not _period_is_met(period, coverage, loosely=_is_qualified(part)):
                yield f"The question says {span.text}, but no cited query was limited to {period}."
            if _is_condition(span, coverage) and not _value_is_met(span, coverage, negated=_is_negated(part, n)):
                how = "left out" if _is_negated(part, n) else "was limited to or grouped by"
                yield f"The question says {span.text}, but no cited query {how} it."
    yield from _untold_filters(coverage, statements)


def _untold_filters(coverage: Coverage, statements: list[Statement]) -> Iterator[str]:
    run = coverage.run
    said = " ".join([run.question, *(it.question for it in run.history), *(it.text for it in statements)])
    for rows in coverage.queries.values():
        for column, values in rows.scope.filters.items() if rows.scope else ():
            names = [name for value in values for name in run.catalog.glossary.names_for(value)]
            if not any(mentions(said, name) for name in (*names, column)):
                yield f"The query was limited to {column} {values[0]}, which the answer doesn't say."


def _is_condition(span: Span, coverage: Coverage) -> bool:
    if span.is_grammar or span.plays("project") or span.number or len(span.text) < 2:
        return False
    if any(it.kind in ("metric", "column", "table", "project") for it in span.links):
        return False
    links = [it for it in span.linked("value") if not it.partial]
    tables = {name for rows in coverage.queries.values() for name in rows.tables}
    is_proper = has_han(span.text) or any(it.value == span.text for it in links)
    return any(it.table in tables or (is_proper and it.table != WORK_ITEMS) for it in links)


def _value_is_met(span: Span, coverage: Coverage, *, negated: bool) -> bool:
    names = (span.text, *(link.value for link in span.linked("value")))
    lookups = [str(step.call.arguments) for step in coverage.run.steps if _is_other_lookup(step)]
    return any(mentions(arguments, name) for arguments in lookups for name in names) or any(
        _shaped(span, rows, coverage.ledger.extents[n], negated=negated, is_alone=len(coverage.used) == 1)
        for n, rows in coverage.queries.items()
    )


def _is_other_lookup(step: Step) -> bool:
    """Whether the step, which gave no rows, may be what a value in the question was for."""
    result = step.result
    came_to_nothing = bool(result.missing or result.gaps) and not isinstance(result.data, Rows)
    return step.turn > 0 and (came_to_nothing or isinstance(result.data, Passages | Projects))


def _shaped(span: Span, rows: Rows, extent: Extent, *, negated: bool, is_alone: bool) -> bool:
    """Whether the value had its say in the query. `is_alone`: the draft cites no other step."""
    values, columns = {it.value for it in span.linked("value")}, {it.name for it in span.linked("value")}
    kept, left_out = (values & set().union(*it.values()) for it in (extent.kept, extent.left_out))
    is_filtered = bool(columns & extent.kept.keys())
    is_in_metric = rows.scope and any(mentions(rows.scope.definition, it) for it in values)
    is_listed = values & {str(cell) for row in rows.rows for cell in row}
    is_grouped = columns & set(rows.columns) and not rows.truncated and not is_filtered
    if is_in_metric or is_listed or is_grouped:
        return True
    if not negated:
        return bool(kept)
    # A value is also left out by keeping only others, or by taking its figure from a total.
    may_be_subtracted = kept and not (is_alone and rows.scope)
    return bool(left_out or (is_filtered and not kept) or may_be_subtracted)


def _period_is_met(period: Period, coverage: Coverage, *, loosely: bool) -> bool:
    if any(step.result.missing and step.result.missing.reason == "period" for step in coverage.failed):
        return True
    ledger = coverage.ledger
    limits = [it for n in coverage.queries for it in ledger.extents[n].periods]
    for n in coverage.queries:
        wanted = ledger.extents[n].clipped(period)
        queried = [*ledger.periods_of(n), *map(ledger.extents[n].clipped, limits)]
        if loosely and any(it.start <= wanted.end + ONE_DAY and wanted.start - ONE_DAY <= it.end for it in queried):
            return True
        inside = [it for it in queried if wanted.holds(it)]
        # To date is as good as the whole, and so are its parts one by one.
        ends = {wanted.end, min(wanted.end, coverage.run.today)}
        if any(it.start == wanted.start for it in inside) and any(it.end in ends for it in inside):
            return True
    return False


def _is_negated(part: list[Span], n: int) -> bool:
    def reaches(spans: list[Span], role: str) -> bool:
        for it in spans:
            if not (it.plays("glue", "and", "or", "break") or it.linked("value") or it.linked("column")):
                return it.plays(role)
        return False

    return reaches(part[:n][::-1], "not") or reaches(part[n + 1 :], "not_after")


def _is_qualified(part: list[Span]) -> bool:
    """Whether a word cuts some period down, as in "mid May" or "the first week of May": then touching it will do."""
    for first, second in pairwise(it for it in part if not it.plays("glue")):
        if second.period and (lexicon().cued("parts", first.text) or first.plays("not")):
            return True
        if first.period and has_han(second.text) and lexicon().cued("parts", second.text):
            return True
    return False


def _is_threshold(part: list[Span], n: int) -> bool:
    """Whether a number that looks like a year is an amount, or a date is only a bound: "over 2000", "before May"."""
    return n > 0 and not part[n - 1].plays("glue") and lexicon().cued("bounds", part[n - 1].text)
