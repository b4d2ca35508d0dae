"""Why a figure changed, as a tool: it checks that it did, and finds the segments that account for it."""

from dataclasses import dataclass, replace
from math import isclose
from typing import Any, Literal

from pydantic import Field

from agent.language.calendars import Period
from agent.language.figures import is_number
from agent.query.changes.search import Found, Search
from agent.query.changes.standing import is_slight
from agent.query.changes.terms import Indivisible, fraction_of
from agent.query.dating import grain_of, last_whole_period, shared_part
from agent.query.kinds import ADDITIVE
from agent.query.plan import Query
from agent.query.refusals import Invalid
from agent.results import Explanation, Result, Rows
from agent.run import Run
from agent.tools.arguments import Text, Texts, Tool
from agent.tools.contributions import with_contributions
from agent.tools.metric import QueryMetric
from agent.tools.tables import select
from connectors.outcomes import Kind

MAX_SUMS = 100_000
ROUNDING = 0.02  # how far a declared metric that rounds itself may be from its parts
UNEVEN_DAYS = 1.05


class ExplainChange(Tool):
    """Why a figure rose or fell: checks that it did, and finds the segments that account for it. Arguments as in
    query_metric. It shows no cause."""

    tool = "explain_change"
    kind = Kind.TABLES
    metric: Text
    filters: dict[Text, Texts] = {}
    exclude: dict[Text, Texts] = {}
    where: Texts = Field([], max_length=20)
    period: Text | None = None
    compare: Text | None = None
    date_column: Text | None = None
    expected: Literal["up", "down"] | None = None

    def run(self, run: Run) -> Result:
        try:
            return _explained(self._premise(run), run)
        except Invalid as error:
            return Result.invalid(str(error))
        except _Failed as error:
            return error.result

    def inputs(self) -> list[str]:
        return self._as_query().inputs()

    def _premise(self, run: Run) -> "_Premise":
        """With nothing named to compare with, the asker may have had the year before in mind."""
        period, notes = self.period, []
        if not period:
            whole = last_whole_period(self._measured(run).query.sources[0], run.today)
            period, notes = str(whole), [run.say("change_period_chosen", run.words.period(whole))]
        found = self._compared(run, period, self.compare or "previous")
        if found.is_denied and not self.compare:
            try:
                yearly = self._compared(run, period, "year_before")
            except (_Failed, Invalid):
                yearly = found
            if not yearly.is_denied and yearly.amount:
                notes.append(run.say(f"change_yearly_{self.expected}", run.words.period(found.periods[0])))
                found = yearly
        return replace(found, notes=(*notes, *found.notes))

    def _compared(self, run: Run, period: str, compare: str) -> "_Premise":
        found = self._measured(run, period=period, compare=compare)
        earlier, later = found.periods
        if later.end < earlier.start:
            return self._compared(run, str(earlier), str(later))
        if later.start <= earlier.end:
            raise Invalid("The two periods overlap. Give `period` and an earlier one as `compare`.")
        if (shared := shared_part(found.query)) != found.periods:
            found = self._measured(run, period=str(shared[1]), compare=str(shared[0]))
            found = replace(found, notes=(run.say("change_cut"),))
        return replace(found, notes=(*found.notes, *_on_lengths(found, run)))

    def _measured(self, run: Run, **dates: str) -> "_Premise":
        result = self._as_query(**dates).run(run)
        if not (isinstance(result.data, Rows) and result.data.query):
            raise _Failed(result)
        return _Premise(result, result.data, result.data.query, self.expected)

    def _as_query(self, **dates: str) -> QueryMetric:
        return QueryMetric.model_validate(self.model_dump(exclude={"period", "compare", "expected"}) | dates)


@dataclass
class _Failed(Exception):
    result: Result


@dataclass(frozen=True)
class _Premise:
    """The whole figure in both periods."""

    result: Result
    rows: Rows
    query: Query
    expected: Literal["up", "down"] | None
    notes: tuple[str, ...] = ()

    @property
    def periods(self) -> tuple[Period, Period]:
        query = self.query
        assert query.period and query.compare and query.compare.period
        return query.compare.period, query.period

    @property
    def figures(self) -> tuple[float, float]:
        now, before = self.rows.rows[0][:2]
        if not (is_number(now) and is_number(before)):
            raise Invalid("One of the two periods has no figure, so there is no change to explain.")
        return before, now

    @property
    def amount(self) -> float:
        before, now = self.figures
        return 0 if isclose(before, now) else now - before

    @property
    def is_denied(self) -> bool:
        return self.expected is not None and self.amount * (1 if self.expected == "up" else -1) <= 0


def _on_lengths(premise: _Premise, run: Run) -> list[str]:
    """A total grows with its days, unless it is a level or has one row a month."""
    source, (before, now) = premise.query.sources[0], (it.days for it in premise.periods)
    ratio = max(before, now) / min(before, now)
    if premise.query.measures[0].kind not in (*ADDITIVE, "distinct") or any(it.closing for it in source.handlings):
        return []
    if ratio > 1.5:
        raise Invalid("A total can only be compared with that of a period of about the same length.")
    is_daily = source.time and grain_of(source.time.column) == "day"
    return [run.say("change_days", now=now, before=before)] if is_daily and ratio > UNEVEN_DAYS else []


def _explained(premise: _Premise, run: Run) -> Result:
    def unsplit(explanation: Explanation, note: str) -> Result:
        notes = (*premise.rows.notes, *premise.notes, note)
        return replace(
            premise.result, data=replace(premise.rows, notes=notes, explanation=replace(explanation, said=note))
        )

    if premise.is_denied:
        return unsplit(Explanation("denied"), run.say(f"change_not_{premise.expected}"))
    if not premise.amount:
        return unsplit(Explanation("denied"), run.say("change_none"))

    def fetch(sql: str) -> list[list[Any]]:
        result = select(run, sql, MAX_SUMS)
        if not isinstance(result.data, Rows):
            raise _Failed(result)
        return result.data.rows

    try:
        query = premise.query
        if len(query.sources) > 1:
            raise Indivisible
        search = Search(query, fraction_of(query.measures[0].formula, query.sources[0]), run.catalog, fetch)
        found = search.found()
        _verify(found, premise)
    except Indivisible:
        return unsplit(Explanation("unsplit"), run.say("change_indivisible"))
    if not found.split:
        return unsplit(Explanation("unsplit"), run.say("change_no_dimension"))
    slight = [run.say("change_slight")] if is_slight(found.change) and not search.is_summary else []
    notes = (*premise.rows.notes, *premise.notes, *slight)
    return with_contributions(
        premise.result, replace(premise.rows, notes=notes, sql=";\n".join(search.statements)), found, run
    )


def _verify(found: Found, premise: _Premise) -> None:
    """That the sums give the figure which the query gave, and the same direction."""
    change = found.change
    own = (change.figure(it) or 0 for it in (change.whole.before, change.whole.now))
    are_close = all(isclose(*it, rel_tol=ROUNDING, abs_tol=1e-9) for it in zip(own, premise.figures, strict=True))
    if not are_close or change.amount * premise.amount <= 0:
        raise Indivisible
