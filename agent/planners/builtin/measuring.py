"""Pursues a measure: one query for each period, and a calculation for a difference."""

from typing import Any

from agent.language.wording.voice import written
from agent.planners.builtin.goals import Measure, NotUnderstood
from agent.planners.builtin.pursuit import Finding, Pursuit
from agent.results import Calculation, Call, Rows, Step


class Measuring(Pursuit):
    def pursue(self, goal: Measure) -> Finding:
        steps = self._queries(goal)
        found = self._difference(goal, steps) if goal.difference else Finding()
        for step in steps:
            if not isinstance(rows := step.result.data, Rows):
                found += self.shortfall(step)
            elif goal.top and (leaders := _leaders(rows, goal.top)):
                found += Finding((self.words.ranking(rows, leaders, step.n, combined=not goal.single_rows),))
            else:
                found += Finding((self.words.measure(rows, step.n, combined=not goal.single_rows),))
        return found

    def _difference(self, goal: Measure, steps: list[Step]) -> Finding:
        results = [(rows, rows.scope) for step in steps if isinstance(rows := step.result.data, Rows) and rows.scope]
        if len(goal.periods) == 2:
            results.sort(key=lambda it: str(it[1].period), reverse=True)
            figures = [(self.words.dates(scope), rows.rows[0][-1]) for rows, scope in results]
        else:
            asked = [value.casefold() for value in goal.filters[goal.group_by[0]]]
            found = [row for rows, _ in results for row in rows.rows if row[-1] is not None]
            found.sort(key=lambda row: str(row[0]).casefold() != asked[0])
            figures = [(self.words.label(row), row[-1]) for row in found]
        if len(figures) != 2:
            return Finding(unanswered=(self.say("cannot_compare"),))
        (first, one), (second, other) = figures
        step = self.look("calculate", expression=f"{one!r} - {other!r}")
        if not isinstance(step.result.data, Calculation):
            return self.shortfall(step)
        gap, style = step.result.data.value, results[0][1].style
        size = written(abs(gap), style)
        size = self.say("points", size.removesuffix("%")) if style.percent else size
        template = "above" if gap > 0 else "below" if gap < 0 else "level"
        return Finding((self.say(template, first=first, second=second, value=size, step=step.n),))

    def winners(self, goal: Measure) -> list[str]:
        rows = self._queries(goal)[0].result.data
        return [str(row[0]) for row in _leaders(rows, goal.top)] if isinstance(rows, Rows) else []

    def _queries(self, goal: Measure) -> list[Step]:
        arguments: dict[str, Any] = {"metric": goal.metric, "group_by": list(goal.group_by), "filters": goal.filters}
        arguments |= {"exclude": goal.exclude, "date_column": goal.date_column, "order": goal.order}
        each = [arguments | {"period": str(period)} for period in goal.periods] or [arguments]
        steps = self.observed(*(Call("query_metric", {k: v for k, v in it.items() if v}) for it in each))
        for rows in (step.result.data for step in steps if goal.single_rows):
            if isinstance(rows, Rows) and rows.scope and (rows.truncated or max(rows.scope.row_counts) > 1):
                raise NotUnderstood("cannot_combine", self.words.measure_name(rows.scope, combined=False))
        return steps


def _leaders(rows: Rows, top: int) -> list[list[Any]]:
    """The first `top` rows, and any that tie with the last of them."""
    ranked = [row for row in rows.rows if row[0] is not None and row[-1] is not None]
    return [row for n, row in enumerate(ranked) if n < top or row[-1] == ranked[top - 1][-1]]
