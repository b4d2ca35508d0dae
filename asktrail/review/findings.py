"""What became of each value of a step that was run again."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

from asktrail.comparison import Pair, key_of, paired
from asktrail.review.cells import NUMBER, Cell, named_in, numbers_in
from asktrail.review.story import Fact, Step

State = Literal["same", "changed", "gone", "new", "could_not_check"]
ROW_COUNT = "rows in the result"  # the label of that fact
SHARED_LABEL = "several rows have this label"
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


@dataclass(frozen=True)
class Finding:
    step: int
    label: str
    state: State
    old: Any = None
    new: Any = None
    reason: str = ""


@dataclass(frozen=True)
class Recheck:
    old: Step
    new: Step
    facts: list[Fact]  # those that the answer took from it
    blocked: str = ""  # why nothing can be compared
    incomplete: str = ""  # why a value that is absent now may still exist

    @property
    def is_unchanged(self) -> bool:
        then, now = (
            ([(it.label, it.value) for it in step.cells], step.seen.result.total_rows, step.seen.outcome)
            for step in (self.old, self.new)
        )
        return then == now

    @property
    def shortfall(self) -> str:
        """Why some or all of the result could not be compared."""
        cut = "the trail holds only the first part of its result" if self.old.seen.result.truncated else ""
        return self.blocked or self.incomplete or cut

    @property
    def values(self) -> list[tuple[Cell, Finding]]:
        """Of each recorded value. The names in a row are its label, and no values of their own."""
        return [(cell, self._findings[cell.id]) for line in _lines(self.old) for cell in self._held(line)]

    def fact(self, fact: Fact) -> Finding:
        if not (cell := fact.cell):
            return self._fact_of_no_cell(fact)
        if cell.kind == "passage":
            return replace(self._figure_in_passage(cell, fact.value), label=fact.label, old=fact.value)
        return replace(self._findings[cell.id], label=fact.label)

    def additions(self) -> list[Finding]:
        """The rows, columns, fields and documents that the result did not have."""
        if self.blocked:
            return []
        if (then := self.old.seen.result).truncated:  # a row that looks new may have been past the cut
            count = self._fact_of_no_cell(Fact(ROW_COUNT, then.total_rows, self.old.n, None))
            return [count] if count.state == "changed" else []
        lines, known = _lines(self.new), {it.owner for it in self.old.cells if it.kind == "passage"}
        added = {it.new for it in self._pairs if it.state == "new"}
        return [
            Finding(self.old.n, self._label(cell, line), "new", new=cell.value)
            for n, line in enumerate(lines)
            for cell in self._held(line)
            if cell.name != "open_items"  # a project's counts tell of them, and older runs don't list them
            if (n in added and cell.owner not in known) or (cell.kind == "row" and cell.name not in self._columns)
        ]

    def formulas(self) -> list[Finding]:
        """The metrics that the settings now define otherwise."""
        then, now = self.old.seen.result.formulas, self.new.seen.result.formulas
        changed = [name for name in then if now.get(name, then[name]) != then[name]]
        return [Finding(self.old.n, f"the formula of {name}", "changed", then[name], now[name]) for name in changed]

    @cached_property
    def _columns(self) -> list[str]:
        """The recorded ones, if the result is a table."""
        return [it.name for it in max(self.old.groups or self.new.groups, key=len, default=[]) if it.kind == "row"]

    @cached_property
    def _rows(self) -> list[list[list[Any]]]:
        """Then and now. A field or a passage is a row of its own, named by its owner and itself."""

        def row(line: list[Cell]) -> list[Any]:
            if self._columns:
                return [(it := _under(line, *column)) and it.value for column in enumerate(self._columns)]
            return [line[0].owner, "" if line[0].kind == "calculation" else line[0].name, line[0].value]

        return [list(map(row, _lines(step))) for step in (self.old, self.new)]

    @cached_property
    def _key(self) -> list[int]:
        if not self._columns:
            return [0, 1]
        placed = [(it.label, it.cell) for it in self.facts if it.cell]
        codes = {it.index for label, cell in placed for it in named_in(label, cell, self.old.groups[cell.group]) or ()}
        labels = (self.old if self.old.groups else self.new).labels
        return key_of(self._rows, labels and min(labels, len(self._columns)), codes)

    @cached_property
    def _pairs(self) -> list[Pair]:
        return paired(self._rows[0], self._rows[1], self._key)

    @cached_property
    def _findings(self) -> dict[str, Finding]:
        """By the recorded cell's id."""
        old, new, found = _lines(self.old), _lines(self.new), {}
        for pair in self._pairs:
            line, now = [] if pair.old is None else old[pair.old], [] if pair.new is None else new[pair.new]
            reason = self.blocked or (SHARED_LABEL if pair.state == "unclear" else self.incomplete)
            for cell in line:
                it = partial(Finding, cell.step, self._label(cell, line), old=cell.value)
                same = _under(now, cell.index, cell.name) if self._columns else next(iter(now), None)
                if same and not self.blocked:
                    is_changed = cell.index in pair.changed if self._columns else pair.changed
                    found[cell.id] = it("changed" if is_changed else "same", new=same.value)
                else:
                    found[cell.id] = it("could_not_check" if reason else "gone", reason=reason)
        return found

    def _names(self, line: list[Cell]) -> list[Cell]:
        return [it for n in self._key if self._columns and (it := _under(line, n, self._columns[n]))]

    def _held(self, line: list[Cell]) -> list[Cell]:
        names = self._names(line)
        return [it for it in line if it not in names] or line[-1:]

    def _label(self, cell: Cell, line: list[Cell]) -> str:
        names = [str(it.value) for it in self._names(line) if it != cell and it.value is not None]
        return ", ".join([*names, cell.name]) if names else cell.label

    def _fact_of_no_cell(self, fact: Fact) -> Finding:
        unknown = Finding(fact.step, fact.label, "could_not_check", fact.value, reason=self.blocked)
        if self.blocked:
            return unknown
        if fact.label == ROW_COUNT and self.new.seen.result.columns:
            count = self.new.row_count
            return replace(unknown, state="same" if count == fact.value else "changed", new=count)
        if self.is_unchanged and not (self.incomplete or self.old.seen.result.truncated):
            return replace(unknown, state="same", new=fact.value)
        return replace(unknown, reason=self.incomplete or "no single recorded cell is known to hold it")

    def _figure_in_passage(self, cell: Cell, value: float | None) -> Finding:
        """It is followed by its sentence, since the same digits elsewhere may count something else."""
        whole = self._findings[cell.id]
        if whole.state == "same":
            return replace(whole, new=value)
        if whole.state != "changed" and whole.reason != SHARED_LABEL:  # a long section is several passages
            return whole
        now = [it for other in self.new.cells if other.label == cell.label for it in _SENTENCE_END.split(other.value)]
        found = set()
        for sentence in _SENTENCE_END.split(cell.value):
            alike = [sentence] if sentence in now else [it for it in now if _wording(it) == _wording(sentence)]
            for n, (_, values) in enumerate(numbers_in(sentence)):
                if value in values:
                    found.add(list(numbers_in(alike[0]))[n][1][values.index(value)] if len(alike) == 1 else None)
        if len(found) != 1 or (new := found.pop()) is None:
            return replace(whole, state="could_not_check", new=None, reason="its passage was reworded")
        new = int(new) if new.is_integer() else new
        return replace(whole, state="same" if new == value else "changed", new=new, reason="")


def _lines(step: Step) -> list[list[Cell]]:
    cells = step.cells
    return step.groups if cells and cells[0].kind == "row" else [[it] for it in cells]


def _under(line: list[Cell], place: int, column: str) -> Cell | None:
    """A column may have moved, and free SQL may use a name twice."""
    return min((it for it in line if it.name == column), key=lambda it: abs(it.index - place), default=None)


def _wording(sentence: str) -> str:
    return NUMBER.sub(lambda match: "\0%" if match[3] else "\0", sentence)
