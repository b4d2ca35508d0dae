"""The figures among which a named row can be ranked, and which end of them a word points to."""

from dataclasses import dataclass
from typing import Literal

from agent.answer.checks.cells import PERIOD, Cell, Ledger
from agent.answer.checks.labels import Traced
from agent.answer.checks.statements import MEASURE, Name, Statement
from agent.catalog.linker import Span
from agent.language.lexicon import lexicon
from agent.results import Rows

End = Literal["highest", "lowest"]


@dataclass(frozen=True)
class Series:
    cell: Cell
    among: list[Cell]  # the cell included
    dimension: str
    rows: Rows  # that the cell is from
    is_filter: bool  # the query was limited to this name, and did not find it

    @property
    def is_cut(self) -> bool:
        return self.rows.truncated or self.rows.total == self.rows.shape.limit

    @property
    def varies(self) -> bool:
        return len({it.tags[self.dimension] for it in self.among}) > 1 or (self.is_cut and not self.is_filter)

    @property
    def sorted_by(self) -> str:
        return self.rows.scope.order if self.rows.scope else self.rows.shape.order

    def ahead(self, end: End) -> int:
        return sum(it.value > self.cell.value if end == "highest" else it.value < self.cell.value for it in self.among)


class Rankable:
    def __init__(self, ledger: Ledger, cited: set[int], traced: Traced) -> None:
        self.ledger, self._traced = ledger, traced
        self.cells = [it for it in ledger.cells if it.measure and it.step in cited]

    def quoted(self, statement: Statement) -> list[Cell]:
        return [cell for figure in statement.figures if (cell := self._traced.get(figure)) and cell.measure]

    def series(self, name: Name, statement: Statement) -> list[Series]:
        """One for each cell that the name may be about here: the quoted ones, or else any of the cited steps."""
        own = [it for it in self.cells if name.is_of(it)]
        quoted = [it for it in own if it in self.quoted(statement)]
        own = quoted or [it for it in own if it.step in statement.cites] or own
        is_pinned = any(it.dimension not in (name.dimension, MEASURE) for it in statement.names) or statement.says("by")
        found = []
        for cell in own:
            alike = [it for it in self.cells if it.measure == cell.measure and it.tags.keys() == cell.tags.keys()]
            beside = [it for it in alike if all(it.tags[d] == cell.tags[d] for d in it.tags if d != name.dimension)]
            same_step = [it for it in alike if it.step == cell.step]
            among = beside if len(beside) > 1 and (is_pinned or len(same_step) == 1) else same_step
            rows, extent = self.ledger.run.steps[cell.step - 1].result.data, self.ledger.extents[cell.step]
            assert isinstance(rows, Rows)
            periods = {str(extent.clipped(it)) for it in extent.periods}
            is_filter = name.values <= periods if name.dimension == PERIOD else name.dimension in extent.kept
            found.append(Series(cell, among, name.dimension, rows, is_filter))
        return found

    def ends(self, word: Span, measure: str, statement: Statement) -> tuple[End, ...]:
        """Both, if the word's direction depends on something that nobody has declared."""
        if word.plays("placed"):
            return ("highest", "lowest")
        if word.plays("slowest", "slower", "fastest", "faster"):
            is_duration = lexicon().hinted("duration", measure) and not statement.says("rose")
            return ("highest",) if is_duration == word.plays("slowest", "slower") else ("lowest",)
        if not word.plays("worst", "best"):
            return ("highest",) if word.plays("highest", "more", "above", "rose") else ("lowest",)
        metric = self.ledger.run.catalog.metrics.get(measure)
        bad, good = (lexicon().hinted(hint, measure) for hint in ("bad", "good"))
        if not (metric and metric.worse) and bad == good:
            return ("highest", "lowest")
        high_is_bad = metric.worse == "higher" if metric and metric.worse else bad
        return ("highest",) if high_is_bad == word.plays("worst") else ("lowest",)
