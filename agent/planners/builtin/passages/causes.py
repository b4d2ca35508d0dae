"""Picks the passages of a search's hits that speak of a change: they are on its time, and about its subject."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from agent.language.calendars import Calendar, Period
from agent.language.periods import find_periods
from agent.planners.builtin.passages.quotes import WHOLE, heading_of, lines_of
from connectors.documents.model import Document, Passage
from connectors.text import mentions

WRITTEN_WITHIN = timedelta(45)  # of the period's end
MAX_ACCOUNTS = 2
Names = tuple[str, ...]  # all that one thing is called


@dataclass(frozen=True)
class Account:
    text: str
    document: Document
    passage: Passage
    score: int


@dataclass(frozen=True)
class Limit:
    """What a question's filter on one column keeps, and what it leaves out."""

    kept: Names
    left_out: Names

    def rules_out(self, account: Account) -> bool:
        heading = heading_of(account.document, account.passage)
        for text in (account.text, heading, account.document.title):  # the nearest that names any of them decides
            if _holds(text, self.kept):
                return False
            if _holds(text, self.left_out):
                return True
        return False


def accounts_of(
    subjects: Sequence[Names],
    measure: Names,
    period: Period,
    documents: Sequence[Document],
    calendar: Calendar,
    limits: Sequence[Limit],
) -> list[Account]:
    """The best, each from another document."""

    def best_in(document: Document) -> Account | None:
        accounts = _accounts(subjects, measure, period, document, calendar)
        within = (it for it in accounts if not any(limit.rules_out(it) for limit in limits))
        return max(within, key=lambda it: it.score, default=None)

    best = map(best_in, documents)
    found = sorted(filter(None, best), key=lambda it: -it.score)
    return [it for it in found if it.score == found[0].score][:MAX_ACCOUNTS]


def _accounts(
    subjects: Sequence[Names], measure: Names, period: Period, document: Document, calendar: Calendar
) -> Iterator[Account]:
    """One word in common proves little. So it takes two of the subjects, the measure and the period's name."""
    is_written_then = document.date and period.start <= document.date <= period.end + WRITTEN_WITHIN
    calendar = replace(calendar, today=document.date or calendar.today)
    for passage in document.passages:
        lines, above = list(lines_of(passage)), f"{document.title}. {heading_of(document, passage)}"
        for text in [" ".join(lines)] if sum(map(len, lines)) <= WHOLE else lines:
            placed = f"{above}. {text}"
            named = _periods_in(text, document, calendar) or _periods_in(above, document, calendar)
            is_named = any(_is_about(it, period) for it in named)
            if not (is_named or (is_written_then and not named)):
                continue
            held, is_measured = sum(_holds(placed, it) for it in subjects), _holds(placed, measure)
            is_headed = any(_holds(above, it) for it in subjects)
            if (held or not subjects) and held + is_measured + (is_named or is_headed) > 1:
                shown = text if len(text) <= 2 * WHOLE else text[: 2 * WHOLE] + "…"
                yield Account(shown, document, passage, 2 * held + is_measured + is_named)


def _periods_in(text: str, document: Document, calendar: Calendar) -> list[Period]:
    """With no date on the document, a month that has no year could be any year's. Its own date is no subject, and
    "for a month" is no date, as shows when it is read on another day."""
    later = find_periods(text, replace(calendar, today=calendar.today + timedelta(32)))
    found = (it for it in find_periods(text, calendar) if it in later)
    found = (it for it in found if not it.period.start == it.period.end == document.date)
    return [it.period for it in found if document.date or str(it.period.start.year) in text[it.start : it.end]]


def _is_about(named: Period, period: Period) -> bool:
    """A quarter's review is about its months, and a year's is not."""
    return named.start <= period.end and period.start <= named.end and named.days <= max(92, 1.5 * period.days)


def _holds(text: str, names: Names) -> bool:
    return any(mentions(text, it) for it in names)
