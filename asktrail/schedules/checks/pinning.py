"""Keeps the queries that a model chose for a question, so that later firings measure the same thing without it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any

from agent.answer.answer import Account, Answer
from agent.answer.draft import Draft
from agent.answer.wording import Wording
from agent.language.calendars import Calendar, Period
from agent.language.periods import find_periods
from agent.planners.planner import Planner
from agent.results import Call, Rows
from agent.run import Run
from agent.tools.metric import QueryMetric
from agent.tools.tables import QueryTables
from asktrail.schedules.checks.findings import steps_used
from asktrail.schedules.wording import voice

QUERIES = (QueryMetric.tool, QueryTables.tool)
PERIOD_ARGUMENTS = ("period", "compare")
CONDITIONS = ("sql", "metric", "where", "having", "filters", "exclude")
_YEAR = re.compile(r"(?<![\d.])(?:19|20)\d\d(?!\d)")
_NUMBER = re.compile(r"(?<![\w.])\d[\d.]*\d")
_CLOCK = re.compile(r"\bcurrent_date\b|\b(?:today|now)\(\)", re.IGNORECASE)


@dataclass(frozen=True)
class Choice:
    """A call that a model made, and that its answer rests on."""

    call: Call
    is_derived: bool  # from an earlier result
    saw_rows: bool  # the model had by then seen the rows of a query


@dataclass(frozen=True)
class Lookup:
    tool: str
    arguments: dict[str, Any]
    periods: dict[str, int]  # by argument: which of the question's periods it is, since those move


@dataclass(frozen=True)
class Pin:
    lookups: list[Lookup]
    since: date
    assumptions: list[str]
    open_sources: list[str]  # all that the model saw, any of which it may have repeated
    taught: list[str] = field(default_factory=list)  # digests of the memories that its question was read with

    def holds_for(self, run: Run) -> bool:
        named = len(_named(run))
        is_open = set(self.open_sources) <= set(run.sources.open_to_asker())
        return (
            is_open
            and self.taught == _taught(run)
            and all(n < named for it in self.lookups for n in it.periods.values())
        )


class PinnedPlanner(Planner):
    def __init__(self, pin: Pin, advice: str) -> None:
        """`advice` is given if a query no longer runs."""
        self.account, self._pin, self._advice = Account("builtin"), pin, advice

    def decide(self, run: Run) -> list[Call] | Draft:
        if not run.steps:
            periods = _named(run)
            return [
                Call(it.tool, it.arguments | {name: str(periods[n]) for name, n in it.periods.items()})
                for it in self._pin.lookups
            ]
        say = voice(run.language)
        self.account.notice = say("schedule_pinned", self._pin.since)
        refusals = [say("schedule_pin_refused", it.result.message) for it in run.steps if it.result.message]
        return Draft(
            tuple(block for step in run.steps if step.is_evidence for block in Wording(run).of(step)),
            assumptions=tuple(self._pin.assumptions),
            missing=tuple(dict.fromkeys(it.result.missing for it in run.steps if it.result.missing)),
            unanswered=(*refusals, self._advice) if refusals else (),
        )


def pin_of(answer: Answer, run: Run) -> Pin | None:
    """None unless the queries alone gave the answer, and would mean the same on another day."""
    if answer.account.planner != "model" or answer.status != "answered":
        return None
    with_rows = [it for it in answer.steps if isinstance(it.result.data, Rows) and it.result.data.sql]
    choices = [
        Choice(step.call, bool(step.derived_from), any(it.turn < step.turn for it in with_rows))
        for step in steps_used(answer)
    ]
    pin = pinned(choices, answer.assumptions, run, _questions(run), QUERIES)
    return pin and replace(pin, open_sources=list(answer.open_sources))


def pinned(
    choices: Sequence[Choice], assumptions: Sequence[str], run: Run, meant: Sequence[str], tools: Collection[str]
) -> Pin | None:
    """`run` has the day on which they were chosen. `meant` are those of its questions that the answer is to."""
    lookups = [
        it
        for choice in choices
        if choice.call.tool in tools and _stands_alone(choice, run) and (it := _lookup(choice.call, run))
    ]
    if not lookups or len(lookups) < len(choices):
        return None
    follows = any(
        it.periods or _CLOCK.search(str(it.arguments)) or any(moves(_text(it, name), run) for name in PERIOD_ARGUMENTS)
        for it in lookups
    )
    if any(moves(it, run) for it in meant) and not follows:
        return None
    lasting = [it for it in assumptions if not any(map(str.isdecimal, it)) and not _periods(it, run.calendar)]
    return Pin(lookups, run.today, lasting, list(run.sources.open_to_asker()), _taught(run))


def _taught(run: Run) -> list[str]:
    return sorted({it.digest for it in (*run.memories.named, *run.memories.earlier)})


def _stands_alone(choice: Choice, run: Run) -> bool:
    """Whether its conditions hold no year that was worked out that day, and nothing from an earlier result."""
    conditions = str([choice.call.as_object().get(name, "") for name in CONDITIONS])
    suspect, asked = _NUMBER if choice.saw_rows else _YEAR, "\n".join(_questions(run)).replace(",", "")
    return not choice.is_derived and set(suspect.findall(conditions)) <= set(suspect.findall(asked))


def _questions(run: Run) -> list[str]:
    """The latest first, since it overrides those before it."""
    return [run.question, *(it.question for it in reversed(run.earlier_turns))]


def _named(run: Run) -> list[Period]:
    return [period for question in _questions(run) for period in _periods(question, run.calendar)]


def _lookup(call: Call, run: Run) -> Lookup | None:
    """None if it names fixed dates that the question doesn't."""
    lookup, asked = Lookup(call.tool, call.as_object(), {}), _named(run)
    for name in PERIOD_ARGUMENTS:
        for period in _periods(text := _text(lookup, name), run.calendar):
            if period in asked:
                lookup.periods[name] = asked.index(period)
            elif not moves(text, run):
                return None
    return lookup


def _text(lookup: Lookup, argument: str) -> str:
    return str(lookup.arguments.get(argument) or "")


def moves(text: str, run: Run) -> bool:
    later = replace(run.calendar, today=run.today + timedelta(400))
    return _periods(text, run.calendar) != _periods(text, later)


def _periods(text: str, calendar: Calendar) -> list[Period]:
    return [it.period for it in find_periods(text, calendar)]
