"""Pursues a measure: one query, whose result is told in the form that the question asked for."""

from agent.answer.cells import Cell, Row, rows_of
from agent.answer.draft import Block
from agent.language.figures import written
from agent.language.wording.voice import sentence
from agent.planners.builtin.goals import Measure, NotUnderstood
from agent.planners.builtin.policies.pursuit import Finding, Pursuit
from agent.query.plan import Aggregate, Constant, Query, Test
from agent.query.plan import Measure as Figure
from agent.results import Rows, Step
from audit.trail.records import Part, Piece

LISTED_ROWS = 50


class Measuring(Pursuit):
    def pursue(self, goal: Measure) -> Finding:
        step = self._query(goal)
        if not isinstance(data := step.result.data, Rows) or not (query := data.query):
            return self.shortfall(step)
        rows = rows_of(step, self.say)
        combined = not (goal.single_rows or (goal.is_typical and _is_one_row_each(data)))
        meaning = self.run.words.query(query, combined=combined)
        if goal.top and (leaders := self._leaders(step, goal)):
            return Finding(tuple(self.wording.ranking(step, data, leaders, goal.labels, combined=combined)))
        if goal.form == "listing" and query.measures and not (query.having or any(data.behind)):
            return Finding((self.wording.line("no_rows", step, meaning=meaning),))  # its groups all count nothing
        if goal.form == "listing" and rows:
            count = self.wording.line("matching" if data.total > 1 else "matching_one", step, written(data.total))
            return Finding((count, self.wording.table(step, data, LISTED_ROWS)))
        if goal.form in ("share", "ratio") and rows and all(it.is_figure for it in rows[0].cells):
            return Finding((self._quotient(goal, rows[0], query),))
        if goal.form == "difference":  # the other columns are worked out from these two
            words = self.run.words.about(query)
            meaning = sentence(
                self.say("against", *(words.value(it.formula) for it in query.measures[:2]))
            ) + words.scope(query)
        blocks: list[Block] = self.wording.result(step, data, meaning)
        if goal.form in ("change", "difference") and rows:
            if not (said := self._difference(goal, rows[0], query)):
                return Finding(tuple(blocks), unanswered=(self.say("cannot_compare"),))
            blocks.insert(0, said)
        return Finding(tuple(blocks))

    def winners(self, goal: Measure) -> list[list[str]]:
        """The labels of each."""
        return [list(map(str, row.values[: goal.labels])) for row in self._leaders(self._query(goal), goal)]

    def _quotient(self, goal: Measure, row: Row, query: Query) -> Part:
        words, (part, whole, quotient) = self.run.words.about(query), row.cells
        first, second = (it.formula for it in query.measures[:2])
        figures = {"part": part.piece(), "whole": whole.piece(), "value": quotient.piece(), "scope": words.scope(query)}
        if goal.form == "share" and isinstance(first, Aggregate) and isinstance(second, Aggregate):
            marked = self.say.join(map(words.condition, first.where[len(second.where) :]), "and")
            return self.wording.line("share", row.step, marked=marked, measure=words.value(second), **figures)
        return self.wording.line("ratio", row.step, first=words.value(first), second=words.value(second), **figures)

    def _difference(self, goal: Measure, row: Row, query: Query) -> Part | None:
        percent: Cell | None
        if query.period and query.compare and query.compare.period:
            names = [Piece(self.run.words.period(it)) for it in (query.period, query.compare.period)]
            change, percent = row.cell("change"), row.cell("change_pct")
        else:
            sides = zip(query.measures, row.cells[:2], strict=False)
            names, change, percent = (
                [Piece(self._side(it, query) or cell.heading.title) for it, cell in sides],
                row.cells[2],
                None,
            )
        if not change or not change.is_figure:
            return None
        style = change.heading.style
        size = written(abs(change.value), style)
        value = [change.piece(self.say("points", size.removesuffix("%")) if style.percent else size)]
        if percent and percent.is_figure and not style.percent:
            value += self.say.pieces("aside", percent.piece(written(abs(percent.value), percent.heading.style)))
        template = "above" if change.value > 0 else "below" if change.value < 0 else "level"
        return self.wording.line(template, row.step, first=names[0], second=names[1], value=value)

    def _side(self, measure: Figure, query: Query) -> str:
        """The values that set it apart from the query's other side, if that is all that does."""
        match measure.formula, query.measures[0].formula, query.measures[1].formula:
            case Aggregate(where=[*_, Test(_, "in", values, False)]), Aggregate(of=first), Aggregate(of=second) if (
                first == second and not measure.name.isidentifier()
            ):
                return self.say.join(self.run.words.label(str(it.value)) for it in values if isinstance(it, Constant))
        return ""

    def _query(self, goal: Measure) -> Step:
        step = self.look("query_metric", **goal.arguments)
        data = step.result.data
        if goal.single_rows and isinstance(data, Rows) and data.query and not _is_one_row_each(data):
            figure = self.run.words.value(data.query.measures[0].formula, combined=False)
            raise NotUnderstood("cannot_combine", figure)
        return step

    def _leaders(self, step: Step, goal: Measure) -> list[Row]:
        """The first `top` rows, and any that tie with the last of them."""
        data = step.result.data
        if not isinstance(data, Rows) or not data.query or (at := data.query.sort) is None:
            return []
        ranked = [row for row in rows_of(step, self.say) if row.values[0] is not None and row.values[at] is not None]
        return [
            row for n, row in enumerate(ranked) if n < goal.top or row.values[at] == ranked[goal.top - 1].values[at]
        ]


def _is_one_row_each(data: Rows) -> bool:
    return not data.truncated and max(data.behind, default=0) <= 1 + bool(data.query and data.query.compare)
