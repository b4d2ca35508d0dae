"""Pursues a measure: one query for each period, or one that compares two."""

from typing import Any

from agent.answer.cells import Row, rows_of
from agent.language.figures import written
from agent.planners.builtin.goals import Measure, NotUnderstood
from agent.planners.builtin.pursuit import Finding, Pursuit
from agent.results import Calculation, Call, Rows, Step
from audit.records import Part, Piece


class Measuring(Pursuit):
    def pursue(self, goal: Measure) -> Finding:
        found = Finding()
        for step in self._queries(goal):
            if not isinstance(data := step.result.data, Rows) or not data.query:
                found += self.shortfall(step)
            elif goal.top and (leaders := self._leaders(step, goal.top)):
                found += Finding(tuple(self.wording.ranking(step, data, leaders, combined=not goal.single_rows)))
            else:
                found += self._difference(goal, step, data) if goal.difference else Finding()
                meaning = self.run.words.query(data.query, combined=False) if goal.single_rows else ""
                found += Finding(tuple(self.wording.result(step, data, meaning)))
        return found

    def winners(self, goal: Measure) -> list[str]:
        return [str(row.values[0]) for row in self._leaders(self._queries(goal)[0], goal.top)]

    def _difference(self, goal: Measure, step: Step, data: Rows) -> Finding:
        rows, words = rows_of(step, self.say), self.run.words
        if data.query and data.query.period and data.query.compare and data.query.compare.period:
            names = [Piece(words.period(it)) for it in (data.query.period, data.query.compare.period)]
            change = rows[0].cell("change")
        else:
            asked = goal.filters[goal.group_by[0]][0].casefold()
            rows = sorted(
                (it for it in rows if it.cells[-1].is_figure), key=lambda it: str(it.values[0]).casefold() != asked
            )
            if len(rows) != 2:
                return Finding(unanswered=(self.say("cannot_compare"),))
            step = self.look("calculate", expression=f"{rows[0].values[-1]!r} - {rows[1].values[-1]!r}")
            if not isinstance(step.result.data, Calculation):
                return self.shortfall(step)
            names, change = [self.wording.cell(it.cells[0]) for it in rows], rows_of(step, self.say)[0].cells[0]
        if not change or not change.is_figure:
            return Finding(unanswered=(self.say("cannot_compare"),))
        style = data.headings[len(goal.group_by)].style
        size = written(abs(change.value), style)
        size = self.say("points", size.removesuffix("%")) if style.percent else size
        template = "above" if change.value > 0 else "below" if change.value < 0 else "level"
        said: Part = self.wording.line(template, step, first=names[0], second=names[1], value=change.piece(size))
        return Finding((said,))

    def _queries(self, goal: Measure) -> list[Step]:
        arguments: dict[str, Any] = {"metric": goal.metric, "group_by": list(goal.group_by), "filters": goal.filters}
        arguments |= {"exclude": goal.exclude, "date_column": goal.date_column, "order": goal.order}
        each = [arguments | {"period": str(period)} for period in goal.periods] or [arguments]
        if goal.difference and len(goal.periods) == 2:
            earlier, later = sorted(map(str, goal.periods))
            each = [arguments | {"period": later, "compare": earlier}]
        steps = self.observed(*(Call("query_metric", {k: v for k, v in it.items() if v}) for it in each))
        for rows in (step.result.data for step in steps if goal.single_rows):
            if (
                isinstance(rows, Rows)
                and rows.query
                and (rows.truncated or max(rows.behind) > 1 + bool(rows.query.compare))
            ):
                raise NotUnderstood(
                    "cannot_combine", self.run.words.value(rows.query.measures[0].formula, combined=False)
                )
        return steps

    def _leaders(self, step: Step, top: int) -> list[Row]:
        """The first `top` rows, and any that tie with the last of them."""
        ranked = [row for row in rows_of(step, self.say) if row.values[0] is not None and row.values[-1] is not None]
        return [row for n, row in enumerate(ranked) if n < top or row.values[-1] == ranked[top - 1].values[-1]]
