"""Traces each figure to a cell, and checks that it stands by that cell's own names."""

from collections.abc import Iterator
from functools import cache, partial

from agent.answer.checks.cells import PERIOD, PROJECT, Cell, Ledger
from agent.answer.checks.figures import Figure, scaled_by
from agent.answer.checks.statements import ITEM, MEASURE, Name, Statement
from agent.language.lexicon import lexicon
from agent.results import Passages, Projects, Rows
from connectors.text import has_han, mentions

Traced = dict[Figure, Cell]


class Tracer:
    """Of one statement. `cited` are the steps that the whole draft cites."""

    def __init__(self, statement: Statement, cited: set[int], ledger: Ledger) -> None:
        self.statement, self.cited, self.ledger = statement, cited, ledger
        self._in_step = cache(self._come_in_step)
        self.fitting = {figure: self._fitting(figure) for figure in statement.figures}
        self.candidates = {
            figure: [it for it in cells if it.step in statement.cites] or [it for it in cells if it.step in cited]
            for figure, cells in self.fitting.items()
        }

    def trace(self) -> tuple[Traced, list[str]]:
        traced, faults = Traced(), list(self._strangers())
        for figure, cells in self.candidates.items():
            if not cells:
                faults += self._unsourced(figure)
            elif all(it.value < 0 and it.measure for it in cells) and not self._reads_as_negative(figure):
                faults.append(f"{figure.text} is negative in the result.")
            elif all(self._is_a_part_told_as_the_whole(it) for it in cells):
                faults.append(f"{figure.text} is the figure for {cells[0].label}, and no total.")
            elif placed := [it for it in cells if not any(self._misplaced(it, figure))]:
                traced[figure] = max(placed, key=partial(self._fit, figure))
            else:
                wrong = next(self._misplaced(cells[0], figure))
                faults.append(f"{figure.text} is the figure for {cells[0].label}, but it stands by {wrong.span.text}.")
        return traced, faults

    def _unsourced(self, figure: Figure) -> Iterator[str]:
        if elsewhere := self.fitting[figure]:
            yield f"{figure.text} needs the number of the step that it comes from, like [{elsewhere[0].step}]."
        # The asker's own number may be repeated beside a real figure, but it can't be the finding.
        elif not (self._is_a_condition(figure) and any(self.candidates.values())):
            doubts = [f"Step {n} is no evidence: {why}." for n, why in self.ledger.doubts.items() if n in self.cited]
            advice = " ".join(doubts) or "Copy figures from results, and use calculate for arithmetic."
            yield f"{figure.text} is in no result. {advice}"

    def _reads_as_negative(self, figure: Figure) -> bool:
        statement = self.statement
        is_worded = statement.says("fell", "fewer", "below", "difference") or lexicon().cued("negative", statement.text)
        before = statement.text[: figure.start - statement.start].rstrip("$£€¥")
        return figure.sign == "-" or is_worded or before.endswith(("(", "-"))

    def _is_a_part_told_as_the_whole(self, cell: Cell) -> bool:
        groups = [name for name, values in self.ledger.listed.get(cell.step, {}).items() if len(values) > 1]
        is_unnamed = not any(it.named(name) for it in (self.statement, *self.statement.before) for name in groups)
        is_alone = len(self.statement.figures) == 1 and not self.statement.says("highest", "lowest", "pronoun")
        return bool(cell.measure and groups) and is_unnamed and is_alone and self.statement.says("sum")

    def _is_a_condition(self, figure: Figure) -> bool:
        results = [step.result.data for step in self.ledger.run.steps if step.n in self.cited]
        bounds = [it.value for rows in results if isinstance(rows, Rows) for it in rows.shape.conditions]
        before = self.statement.text[: figure.start - self.statement.start][-14:]
        return figure.value in self.ledger.asked or (f"{figure.value:g}" in bounds and lexicon().cued("bounds", before))

    def _fitting(self, figure: Figure) -> list[Cell]:
        return self.ledger.cells_stated_by({figure, scaled_by(figure, self.statement.heading_of(figure.start))})

    def _fit(self, figure: Figure, cell: Cell) -> tuple[bool, list[int], float]:
        """First a label; then how many names of the figure's clause, and of its sentence, are the cell's."""
        nearby = (self.statement.beside(figure), self.statement.names)
        shared = [sum(it.is_of(cell) for it in names) for names in nearby]
        return bool(cell.label), shared, -abs(abs(cell.value) - figure.value)

    def _misplaced(self, cell: Cell, figure: Figure) -> Iterator[Name]:
        """The names, if any, that claim this figure although the cell isn't theirs."""
        for dimension in cell.tags:
            yield from self._claimants(cell, figure, dimension)
        yield from self._unlimited(cell, figure)
        yield from self._another_measure(cell, figure)

    def _claimants(self, cell: Cell, figure: Figure, dimension: str) -> list[Name]:
        """Of one dimension. The first way of reading the sentence that applies decides."""
        statement, names = self.statement, self.statement.named(dimension)
        others = (it for it in names if not it.is_of(cell))
        if cell.derived:
            return [it for it in _compared(figure, statement, dimension) if not it.is_of(cell)]
        if not names and (in_heading := statement.names_above(figure.start, dimension)):
            return [] if any(it.is_of(cell) for it in in_heading) else in_heading
        if left_out := self._told_as_kept(cell, dimension):
            return left_out
        is_total_of_several = len(cell.tags[dimension]) > 1 and dimension != PERIOD
        if is_total_of_several and len(statement.figures) == 1 and not statement.says("not", "than", "compare"):
            return list(others)
        if self._is_shared(figure, dimension):
            return [it for it in names if not any(map(it.is_of, self.candidates[figure]))]
        if self._in_step(dimension) or self._is_another_rows(cell, figure, dimension):
            return []
        if self._is_paired(dimension):
            return list(others)
        owners = _owners(figure, statement, dimension)
        return [] if any(it.is_of(cell) for it in owners) else owners

    def _told_as_kept(self, cell: Cell, dimension: str) -> list[Name]:
        extent = self.ledger.extents.get(cell.step)
        if not extent or dimension in extent.kept or self.statement.says("not", "not_after", "contrast"):
            return []
        if not (left_out := extent.left_out.get(dimension, set()) & cell.tags[dimension]):
            return []
        is_aside = any(lexicon().cued(cue, self.statement.text) for cue in ("absence", "aside"))
        return [it for it in self.statement.named(dimension) if it.values & left_out and not is_aside]

    def _another_measure(self, cell: Cell, figure: Figure) -> Iterator[Name]:
        """A figure that stands by the name of another measure, while its own is named elsewhere."""
        statement, clause = self.statement, self.statement.clause_at(figure.start)
        here = statement.named(MEASURE, clause)
        is_named = any(cell.measure in it.values for it in statement.named(MEASURE))
        if is_named and len(statement.figures_in(clause)) == 1 and not any(cell.measure in it.values for it in here):
            quoted = {it.measure for cells in self.candidates.values() for it in cells}
            yield from (it for it in here if it.values & quoted and it.span.start < figure.start)

    def _is_another_rows(self, cell: Cell, figure: Figure, dimension: str) -> bool:
        """Whether the figure has a name of its own, and this dimension's were left behind with an earlier row."""
        if not cell.measure or self.statement.named(dimension):
            return False
        is_a_limit = dimension in (PERIOD, *self.ledger.extents[cell.step].kept)
        return not is_a_limit and any(it.is_of(cell) for it in self.statement.beside(figure))

    def _is_shared(self, figure: Figure, dimension: str) -> bool:
        """Whether one figure is said of every name, as in "A and B have 5 each"."""
        statement = self.statement
        is_last = all(it.span.start < figure.start for it in statement.named(dimension))
        says_each = statement.says("each") or lexicon().cued("ties", statement.text)
        return len(statement.figures) == 1 and is_last and says_each

    def _is_paired(self, dimension: str) -> bool:
        """Whether a list of names is followed by as many figures, which then go in that order."""
        names, figures = self._order(dimension), [it for it in self.candidates if self._holders(it, dimension)]
        is_list = self.statement.says("each") or not self.statement.says("than", "above", "below", "compare")
        return is_list and 1 < len(names) == len(figures) and names[-1].span.start < figures[0].start

    def _holders(self, figure: Figure, dimension: str) -> list[Cell]:
        return [it for it in self.candidates[figure] if dimension in it.tags and not it.derived]

    def _order(self, dimension: str) -> list[Name]:
        names = self.statement.named(dimension)
        return [it for n, it in enumerate(names) if not n or not it.values & names[n - 1].values]

    def _come_in_step(self, dimension: str) -> bool:
        """Whether the figures come in the order of the names, each name with at least one."""
        order, reachable = self._order(dimension), {-1}
        for figure in self.candidates:
            if holders := self._holders(figure, dimension):
                steps = {n + step for n in reachable for step in (0, 1) if 0 <= n + step < len(order)}
                reachable = {n for n in steps if any(map(order[n].is_of, holders))}
        return len(order) > 1 and len(order) - 1 in reachable

    def _unlimited(self, cell: Cell, figure: Figure) -> Iterator[Name]:
        """A figure for everything, told as one value's."""
        statement = self.statement
        if not cell.measure or len(statement.figures) != 1 or statement.says("sum", "by", "not"):
            return
        taken = [it.span for it in statement.names if it.dimension in cell.tags]
        for name in statement.beside(figure):
            is_value = name.dimension not in (ITEM, MEASURE, PROJECT, PERIOD) and _is_proper(name)
            is_alone = len(statement.named(name.dimension)) == 1
            if is_value and is_alone and name.span not in taken and not self._is_in_query(name, cell.step):
                yield name

    def _is_in_query(self, name: Name, n: int) -> bool:
        rows = self.ledger.run.steps[n - 1].result.data
        return isinstance(rows, Rows) and any(mentions(rows.sql, value) for value in name.values)

    def _strangers(self) -> Iterator[str]:
        """Names from a column that a cited result lists, which no result lists and the asker never gave."""
        run, statement = self.ledger.run, self.statement
        results = [it.result.data for it in run.steps if it.n in statement.cites]
        if any(isinstance(it, Passages | Projects) for it in results) or lexicon().cued("absence", statement.text):
            return
        listed = {name for n in statement.cites for name in self.ledger.listed.get(n, {})} - {PERIOD}
        limits = [it for x in self.ledger.extents.values() for it in (*x.kept.values(), *x.left_out.values())]
        known = set[str]().union(*limits, *(values for tags in self.ledger.listed.values() for values in tags.values()))
        for name in (it for it in statement.names if it.dimension in listed and _is_proper(it)):
            is_known = any(it.values & known for it in statement.names if it.span is name.span)
            if not is_known and not mentions(run.question, name.span.text):
                yield f"{name.span.text} is not in the cited result."


def _is_proper(name: Name) -> bool:
    """Whether the word is written as the value is, and so is no everyday use of it."""
    return has_han(name.span.text) or name.span.text in name.values


def _owners(figure: Figure, statement: Statement, dimension: str) -> list[Name]:
    """The names that a reader could take the figure to belong to."""
    clause, names = statement.clause_at(figure.start), statement.named(dimension)
    earlier = [it for it in names if it.span.start < figure.start]
    # The sentence's subject keeps a claim on the figure until it has one of its own: "A leads B with 5".
    has_its_own = earlier and any(earlier[0].span.end <= it.start < figure.start for it in statement.figures)
    subject = [] if has_its_own else earlier[:1]
    if here := statement.named(dimension, clause):
        later = [it for it in here if it not in earlier]
        is_free = later and not any(it.start > later[0].span.start for it in statement.figures_in(clause))
        own = [it for it in here if it in earlier][-1:]
        return [*own, *(later[:1] if is_free or not own else []), *(subject if own else [])]
    is_a_change = dimension == PERIOD and len(names) > 1 and statement.says("rose", "fell")
    if statement.stands_for(dimension, clause) or is_a_change:
        return []  # "the other region had 5", or "it rose from 4 to 5"
    inherited = next(filter(None, (it.named(dimension) for it in statement.before)), [])
    return [*earlier[-1:], *subject] or [*names[:1], *(inherited if not names or statement.says("pronoun") else [])]


def _compared(figure: Figure, statement: Statement, dimension: str) -> list[Name]:
    """The names of a difference's clause, and of the "than" that goes with it."""
    clause = statement.clause_at(figure.start)
    pivots = {statement.clause_at(it.start) for it in statement.spans if it.plays("than")}
    clauses = {clause, *(pivots & {clause + 1}), *([clause - 1] if clause in pivots else [])}
    return [name for it in sorted(clauses) for name in statement.named(dimension, it)]
