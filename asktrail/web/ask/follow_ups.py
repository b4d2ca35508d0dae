"""Questions to offer after an answer. Each is offered only if, in its conversation, it is read as it is meant."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from pydantic import ValidationError

from agent.language.calendars import Period, period_around
from agent.language.wording.voice import Voice, sentence
from agent.planners.builtin.conversation import understand
from agent.planners.builtin.goals import Explain, Measure, NotUnderstood, Unclear
from agent.query.dating import grain_of
from agent.query.plan import Constant, Grain, Query, Test, Value, fields_in
from agent.query.planning import plan
from agent.query.refusals import Absent, Closed, Invalid
from agent.query.values import Speller
from agent.run import Run
from agent.tools.metric import QueryMetric
from agent.tools.scan.subjects import dividers
from asktrail.web.ask.view import AnswerView

BREAKDOWNS = 2
GRAINS = (("month", 80), ("week", 27), ("day", 5))  # each with the fewest days that make a trend of it
_MEASURING = ("query_metric", "explain_change")


@dataclass(frozen=True)
class _Idea:
    """The same figure, of the same rows and dates, seen another way."""

    goal: type[Measure | Explain]
    groups: tuple[Value, ...]
    wordings: tuple[str, ...]  # the shortest first; the last can be read without the conversation


def follow_ups(answer: AnswerView, run: Run) -> list[str]:
    """`run` has the conversation's history, up to and with this answer."""
    steps = [it for it in answer.cited_steps if it.call.tool in _MEASURING]
    if not steps or not (query := _planned(steps[0].call.arguments, run)) or len(_figures(query)) != 1:
        return []

    def offered(ideas: Iterator[_Idea]) -> Iterator[str]:
        for idea in ideas:
            yield from islice((it for it in idea.wordings if _is_read_as(idea, it, query, run)), 1)

    ideas = _Ideas(query, run, Voice(run.language, "asktrail.web.ask"))
    causes = offered(ideas.causes()) if steps[0].call.tool == "query_metric" else ()
    return [*islice(offered(ideas.breakdowns()), BREAKDOWNS), *islice(offered(ideas.trends()), 1), *causes]


@dataclass(frozen=True)
class _Ideas:
    query: Query
    run: Run
    say: Voice

    def breakdowns(self) -> Iterator[_Idea]:
        source, catalog = self.query.sources[0], self.run.catalog
        used = fields_in(*source.groups, *source.where)
        for column in dividers(catalog.tables[source.table], catalog):
            if column not in used:
                name = self.run.words.name(column.column.name)
                yield _Idea(Measure, (column,), (self.say("follow_by", name), self._in_full("follow_by_in_full", name)))

    def trends(self) -> Iterator[_Idea]:
        source = self.query.sources[0]
        if self.query.grains or not (source.time and (dates := self.query.period or source.covers)):
            return
        units = {"day": ("month", "week", "day"), "month": ("month",)}.get(grain_of(source.time.column), ())
        for unit in (unit for unit, days in GRAINS if unit in units and dates.days >= days):
            name = self.say(unit)
            wordings = self.say("follow_trend", name), self._in_full("follow_trend_in_full", name)
            yield _Idea(Measure, (Grain(unit),), wordings)

    def causes(self) -> Iterator[_Idea]:
        """Only where the data holds the period before."""
        period, covers = self.query.period, self.query.sources[0].covers
        if period and covers and _unit_of(period) and (period.start - covers.start).days >= period.days:
            yield _Idea(Explain, (), (self.say("follow_why"), self._in_full("follow_why_in_full")))

    def _in_full(self, template: str, by: str = "") -> str:
        say, words, query = self.say, self.run.words.about(self.query), self.query
        values = say.join((words.label(it) for kept in query.listed().values() for it in kept), "and")
        return sentence(
            say(
                template,
                measure=words.value(_figures(query)[0]),
                by=by,
                of=say("follow_of", values) if values else "",
                when=self._when(query.period) if query.period else "",
            )
        )

    def _when(self, period: Period) -> str:
        start, months = period.start, self.say("months").split()
        names = {"year": start.year, "quarter": (start.month + 2) // 3, "month": months[start.month - 1]}
        return self.say(f"follow_in_{_unit_of(period) or 'dates'}", start=start, end=period.end, **names)


def _unit_of(period: Period) -> str:
    return next((it for it in ("month", "quarter", "year") if period_around(period.start, it) == period), "")


def _is_read_as(idea: _Idea, question: str, last: Query, run: Run) -> bool:
    try:
        goals = understand(replace(run, question=question))
    except (NotUnderstood, Unclear):
        return False
    if len(goals) != 1 or not isinstance(goal := goals[0], idea.goal) or not (query := _planned(goal.arguments, run)):
        return False
    adds_up = not any(it.single for source in query.sources for it in source.handlings)
    is_whole = adds_up and not (query.compare or query.having or query.limit)
    return is_whole and query.sources[0].groups == idea.groups and _subject(query) == _subject(last)


def _subject(query: Query) -> tuple[object, ...]:
    return _figures(query), query.period, [(it.table, it.time, set(it.where)) for it in query.sources]


def _figures(query: Query) -> list[Value]:
    return [it.formula for it in query.measures if it.role == "figure"]


def _planned(arguments: Mapping[str, Any], run: Run) -> Query | None:
    """Nothing is looked up, as it would be off the trail. So a rare value is taken as it is spelled."""

    def as_spelled(test: Test) -> list[object]:
        return [it.value for it in test.operands[:1] if isinstance(it, Constant)]

    try:
        asked = QueryMetric.model_validate(
            {name: it for name, it in arguments.items() if name in QueryMetric.model_fields}
        )
        return plan(asked, run.catalog, run.calendar, Speller(run.catalog.glossary, as_spelled))
    except (ValidationError, Invalid, Closed, Absent):
        return None
