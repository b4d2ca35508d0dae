"""Reads a "why": what is left without the words for it and for a direction is a measure."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from agent.catalog.linker import Span, says
from agent.planners.builtin.clause import WEAK
from agent.planners.builtin.goals import Explain, Goal, Measure, NotUnderstood

_WAYS = {"up": ("went_up", "more", "above"), "down": ("went_down", "fewer", "below")}
_CHANGING = ("why", "markedly", "than", "difference", "rose", "fell", "growth", "went_up", "went_down", "more", "fewer")
_EXPLAINED = {"metric", "filters", "exclude", "where", "period", "compare", "date_column"}


def read_why(spans: list[Span], last: Goal | None, read: Callable[[list[Span]], Sequence[Goal]]) -> Explain:
    """`read` makes goals of the rest. With no subject of its own, it is about the last change that was shown."""
    periods = [it.period for it in spans if it.period]
    has_two = len(periods) > 1 or says(spans, "year_back", "quarter_back", "month_back", "week_back")
    words = [it for it in spans if it.plays(*_CHANGING) and all(link.partial for link in it.links)]
    comparing = ((it, after) for it, after in pairwise(spans) if it.plays("above", "below") and has_two)
    words += [it for it, after in comparing if after.period or not after.text[-1:].isdecimal()]
    ways, has_than = [way for way in _WAYS if says(words, *_WAYS[way])], says(words, "than", "above", "below")
    names_a_change = not all(it.plays("why") for it in words)
    if len(ways) > 1 or (has_than and not has_two):
        raise NotUnderstood("cannot_explain")
    if isinstance(last, Measure) and all(it in words or it.plays(*WEAK, "and", "what") for it in spans):
        if not (names_a_change or "compare" in last.arguments):
            raise NotUnderstood("cannot_explain")
        return _explaining([last], ways)
    if not names_a_change:
        raise NotUnderstood("cannot_explain")
    if ways and has_than and periods[1:] and periods[0].start < periods[1].start:
        ways = [way for way in _WAYS if way not in ways]  # "lower in May than in June" is a rise
    # With two periods, one of the words stays, to set them against each other.
    kept = [replace(words[-1], roles=frozenset({"difference"}), links=())] * has_two
    return _explaining(read(sorted([*(it for it in spans if it not in words), *kept], key=lambda it: it.start)), ways)


def _explaining(goals: Sequence[Goal], ways: list[str]) -> Explain:
    goal, *more = goals
    assert isinstance(goal, Measure)
    is_plain = isinstance(goal.arguments.get("metric"), str) and goal.arguments.keys() <= _EXPLAINED
    if more or goal.of or goal.single_rows or not is_plain:
        raise NotUnderstood("cannot_explain")
    return Explain(goal.arguments | ({"expected": ways[0]} if ways else {}), goal.table, goal.assumptions)
