"""Writes out a follow-up that only names another period or value, so that it can keep to a verified query."""

from dataclasses import replace

from agent.catalog.linker import Span
from agent.language.tokens import tidy
from agent.planners.verified.terms import Term, is_asking_again, terms_of
from agent.run import Run


def written_out(run: Run) -> Run:
    """After "sales in the east", "and in the west?" is "sales in the west". Anything else is left as it is."""
    if not (run.earlier_turns and (new := _lone_term(run))):
        return run
    *before, last = run.earlier_turns
    if last.status != "answered" or last.today != run.today:
        return run
    earlier = written_out(replace(run, question=last.question, earlier_turns=before))
    rivals = [it.span for it in terms_of(earlier.question, run.link(earlier.question)) if _is_of_a_kind(it, new)]
    if len(rivals) != 1 or _depends_on(rivals[0], run):
        return run
    text, old = tidy(earlier.question), rivals[0]
    return replace(earlier, question=f"{text[: old.start]} {new.span.text} {text[old.end :]}")


def _lone_term(run: Run) -> Term | None:
    terms = [it for it in terms_of(run.question, run.link(run.question)) if not is_asking_again(it)]
    return terms[0] if len(terms) == 1 and terms[0].kind in ("period", "value") else None


def _is_of_a_kind(old: Term, new: Term) -> bool:
    columns = [{(link.table, link.name) for link in it.values} for it in (old, new)]
    return old.kind == new.kind and (old.kind == "period" or not columns[0].isdisjoint(columns[1]))


def _depends_on(old: Span, run: Run) -> bool:
    """After "Q2 2021", "and Q3?" or "the previous month" may count from there, and not from today."""
    if not (period := old.period):
        return False
    year, is_fiscal = period.fiscal_year or period.start.year, bool(period.fiscal_year)
    from_there = replace(run.calendar, year=year, fiscal=is_fiscal, anchor=period.start)
    return [it.period for it in run.link(run.question)] != [it.period for it in run.link(run.question, from_there)]
