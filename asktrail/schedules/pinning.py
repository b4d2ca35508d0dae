"""Keeps the queries that a model chose for a question, so that later firings measure the same thing without it."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from agent.answer.answer import Account, Answer
from agent.answer.draft import Draft
from agent.answer.wording import Wording
from agent.language.calendars import Calendar, Period
from agent.language.periods import find_periods
from agent.planners.planner import Planner
from agent.results import Call, Rows, Step
from agent.run import Run
from agent.tools.metric import QueryMetric
from agent.tools.tables import QueryTables
from asktrail.schedules.findings import steps_used
from asktrail.schedules.wording import voice

PERIOD_ARGUMENTS = ("period", "compare")
CONDITIONS = ("sql", "metric", "where", "having", "filters", "exclude")
_YEAR = re.compile(r"(?<![\d.])(?:19|20)\d\d(?!\d)")
_NUMBER = re.compile(r"(?<![\w.])\d[\d.]*\d")
_CLOCK = re.compile(r"\bcurrent_date\b|\b(?:today|now)\(\)", re.IGNORECASE)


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

    def holds_for(self, run: Run) -> bool:
        named = len(_periods(run.question, run.calendar))
        is_open = set(self.open_sources) <= set(run.sources.open_to_asker())
        return is_open and all(n < named for it in self.lookups for n in it.periods.values())


class PinnedPlanner(Planner):
    def __init__(self, pin: Pin, advice: str) -> None:
        """`advice` is given if a query no longer runs."""
        self.account, self._pin, self._advice = Account("builtin"), pin, advice

    def decide(self, run: Run) -> list[Call] | Draft:
        if not run.steps:
            periods = _periods(run.question, run.calendar)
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
    steps = steps_used(answer)
    lookups = [it for step in steps if _stands_alone(step, answer, run) and (it := _lookup(step.call, run))]
    if not lookups or len(lookups) < len(steps):
        return None
    moves = any(
        it.periods or _CLOCK.search(str(it.arguments)) or any(_moves(_text(it, name), run) for name in PERIOD_ARGUMENTS)
        for it in lookups
    )
    if _moves(run.question, run) and not moves:
        return None
    lasting = [it for it in answer.assumptions if not any(map(str.isdecimal, it)) and not _periods(it, run.calendar)]
    return Pin(lookups, run.today, lasting, list(answer.open_sources))


def _stands_alone(step: Step, answer: Answer, run: Run) -> bool:
    """Whether its conditions hold no year that was worked out that day, and nothing from an earlier result."""
    if step.call.tool not in (QueryMetric.tool, QueryTables.tool) or step.derived_from:
        return False
    conditions = str([step.call.as_object().get(name, "") for name in CONDITIONS])
    saw_rows = any(
        it.turn < step.turn and isinstance(it.result.data, Rows) and it.result.data.sql for it in answer.steps
    )
    suspect = _NUMBER if saw_rows else _YEAR
    return set(suspect.findall(conditions)) <= set(suspect.findall(run.question.replace(",", "")))


def _lookup(call: Call, run: Run) -> Lookup | None:
    """None if it names fixed dates that the question doesn't."""
    lookup, asked = Lookup(call.tool, call.as_object(), {}), _periods(run.question, run.calendar)
    for name in PERIOD_ARGUMENTS:
        for period in _periods(text := _text(lookup, name), run.calendar):
            if period in asked:
                lookup.periods[name] = asked.index(period)
            elif not _moves(text, run):
                return None
    return lookup


def _text(lookup: Lookup, argument: str) -> str:
    return str(lookup.arguments.get(argument) or "")


def _moves(text: str, run: Run) -> bool:
    later = replace(run.calendar, today=run.today + timedelta(400))
    return _periods(text, run.calendar) != _periods(text, later)


def _periods(text: str, calendar: Calendar) -> list[Period]:
    return [it.period for it in find_periods(text, calendar)]
