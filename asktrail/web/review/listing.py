"""A page of the list of runs, from the filters in its address."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from asktrail.web.review.access import Visible
from asktrail.web.review.charts import in_order
from audit.queries.filters import TERMS
from audit.queries.runs import DAMAGED, FilterError, RunFilter, RunSummary
from audit.queries.stats import Stats
from audit.trail.events import Look

PAGE_SIZE = 25
COUNTED = 500  # counting reads every run, so it stops here unless it is asked to go on
IN_FORM = ("text", "asker", "since", "until", "source", "front_door", "status", "outcome", "feedback")
FROM_LINKS = ("thread", "id", "left_out", "seen_by", "planner", "slower_than", *TERMS)
FOR_AUDITORS = ("asker", "seen_by")
CLOSED = ("permission_denied", "left_out")
NO_ASKER = "nobody"  # in a filter, where an empty box means anyone


@dataclass(frozen=True)
class Listing:
    runs: list[RunSummary]
    has_more: bool
    count: int  # on all pages
    is_counted: bool  # if not, there are more than `count`
    doubtful: int  # damaged runs that are listed besides, since they may match


def typed_in(address: Mapping[str, str], *, is_auditor: bool) -> dict[str, str]:
    typed = {name: address.get(name, "").strip() for name in (*IN_FORM, *FROM_LINKS)}
    return typed | dict.fromkeys(() if is_auditor else FOR_AUDITORS, "")


def filter_of(typed: Mapping[str, str], zone: ZoneInfo) -> RunFilter:
    given: dict[str, Any] = {name: value for name, value in typed.items() if value}
    given |= {name: "" for name in FOR_AUDITORS if typed[name].lower() == NO_ASKER}
    if slower := typed["slower_than"]:
        if not (slower.isdecimal() and len(slower) < 16):
            raise FilterError("That is no number of milliseconds.", "number", slower)
        given["slower_than"] = int(slower)
    return RunFilter.parse(zone, **given)


def ended(totals: Stats, outcome: str) -> dict[str, str]:
    """The filters for the runs that fared so at a source."""
    if outcome not in CLOSED or not any("left_out" in it for it in totals.runs_by_source.values()):
        return {"outcome": outcome}
    return {"outcome": "permission_denied", "left_out": "yes" if outcome == "left_out" else "no"}


def listing(visible: Visible, filter: RunFilter, before: str, *, count_all: bool) -> Listing:
    first: list[RunSummary] = []
    count = doubtful = 0
    for run in islice(visible.runs(filter), None if count_all else COUNTED + 1):
        first += [run.summary] * (len(first) <= PAGE_SIZE)
        is_doubtful = run.summary.status == DAMAGED and not run.meets(filter)
        count, doubtful = count + (not is_doubtful), doubtful + is_doubtful
    later = visible.runs(replace(filter, before=before), batch=PAGE_SIZE + 1)
    found = [it.summary for it in islice(later, PAGE_SIZE + 1)] if before else first
    is_counted = count_all or count + doubtful <= COUNTED
    return Listing(found[:PAGE_SIZE], len(found) > PAGE_SIZE, count if is_counted else count - 1, is_counted, doubtful)


def notable(run: RunSummary) -> list[Look]:
    """How it fared at each source. A refusal is always among them, and then "not found" would mislead."""
    found = []
    for source in sorted({it.source for it in run.endings} - {""}):
        outcomes = in_order(it.outcome for it in run.endings if it.source == source)
        closed = [it for it in outcomes if it in CLOSED]
        others = [it for it in outcomes if it not in closed and not (closed and it == "not_found")]
        found += [Look(source, it) for it in (*others[:1], *closed)]
    return found
