"""What became of each value of a step that was run again."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from asktrail.comparison import Pair, key_of, paired
from asktrail.review.cells import NUMBER, Cell, named_in, numbers_in
from asktrail.review.story import Fact, Step

State = Literal["same", "changed", "gone", "new", "could_not_check"]
Line = dict[tuple[str, int], Cell]  # by column, and by its turn among the columns of that name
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
        (old, new), known = (
            map(_lines, (self.old, self.new)),
            {it.owner for it in self.old.cells if it.kind == "passage"},
        )
        return [
            Finding(self.old.n, self._label(cell, line), "new", new=cell.value)
            for it in self._pairs
            if it.new is not None
            for line in [new[it.new]]
            for cell in (self._held(line) if it.old is None else [line[at] for at in line if at not in old[it.old]])
            if cell.owner not in known
        ]

    def formulas(self) -> list[Finding]:
        """The metrics that the settings now define otherwise."""
        then, now = self.old.seen.result.formulas, self.new.seen.result.formulas
        changed = [name for name in then if now.get(name, then[name]) != then[name]]
        return [Finding(self.old.n, f"the formula of {name}", "changed", then[name], now[name]) for name in changed]

    @cached_property
    def _columns(self) -> list[tuple[str, int]]:
        lines = [line for line in _lines(self.old) or _lines(self.new) if line]
        return list(lines[0]) if lines else []

    @cached_property
    def _is_table(self) -> bool:
        return all(it.kind == "row" for it in self.old.cells or self.new.cells)

    @cached_property
    def _rows(self) -> list[list[list[Any]]]:
        """Then and now, under the recorded columns. A field or a passage is a row, named by its owner and itself."""
        if not self._is_table:
            return [
                [["", "", it.value] if it.kind == "calculation" else [it.owner, it.name, it.value] for it in step.cells]
                for step in (self.old, self.new)
            ]
        return [
            [[line[at].value if at in line else None for at in self._columns] for line in _lines(step)]
            for step in (self.old, self.new)
        ]

    @cached_property
    def _key(self) -> list[int]:
        if not self._is_table:
            return [0, 1]
        placed = [(it.label, it.cell) for it in self.facts if it.cell]
        codes = {it.index for label, cell in placed for it in named_in(label, cell, self.old.groups[cell.group]) or ()}
        labels = self.old.labels if self.old.cells else self.new.labels
        return key_of(self._rows, labels and min(labels, len(self._columns)), codes)

    @cached_property
    def _pairs(self) -> list[Pair]:
        return paired(self._rows[0], self._rows[1], self._key)

    @cached_property
    def _findings(self) -> dict[str, Finding]:
        """By the recorded cell's id."""
        old, new, found = _lines(self.old), _lines(self.new), {}
        for pair in self._pairs:
            line, now = {} if pair.old is None else old[pair.old], {} if pair.new is None else new[pair.new]
            for at, cell in line.items():
                it = Finding(cell.step, self._label(cell, line), "could_not_check", cell.value)
                if at in now and not self.blocked:
                    is_changed = cell.index in pair.changed if self._is_table else pair.changed
                    it = replace(it, state="changed" if is_changed else "same", new=now[at].value)
                elif reason := self.blocked or (SHARED_LABEL if pair.state == "unclear" else self.incomplete):
                    it = replace(it, reason=reason)
                else:
                    it = replace(it, state="gone")
                found[cell.id] = it
        return found

    def _names(self, line: Line) -> list[Cell]:
        key = [self._columns[n] for n in self._key] if self._is_table else []
        return [line[at] for at in key if at in line]

    def _held(self, line: Line) -> list[Cell]:
        names = self._names(line)
        return [it for it in line.values() if it not in names] or names[-1:]

    def _label(self, cell: Cell, line: Line) -> str:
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


def _lines(step: Step) -> list[Line]:
    lines = []
    for group in step.groups:
        if group and group[0].kind != "row":
            lines += [{("", 0): cell} for cell in group]
            continue
        turns: Counter[str] = Counter()
        lines.append(line := Line())
        for cell in group:
            line[cell.name, turns[cell.name]] = cell
            turns[cell.name] += 1
    return lines


def _wording(sentence: str) -> str:
    return NUMBER.sub(lambda match: "\0%" if match[3] else "\0", sentence)
