"""Compares a step's recorded result with what the same call gives now. A value follows its label, not its position."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from audit.story import Fact, Step
from audit.story_cells import METRIC_TOOL, NUMBER, Cell, named_in, numbers_in

State = Literal["same", "changed", "gone", "new", "could_not_check"]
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
class Comparison:
    old: Step
    new: Step
    blocked: str = ""  # why nothing can be compared
    incomplete: str = ""  # why a value that is absent now may still exist

    def fact(self, fact: Fact) -> Finding:
        if not (cell := fact.cell):
            is_same = not (self.blocked or self.incomplete) and self.old.groups == self.new.groups and self.old.groups
            reason = self.blocked or self.incomplete or "its result changed, and no single cell is known to hold it"
            if is_same and self.old.seen.result.total_rows == self.new.seen.result.total_rows:
                return Finding(fact.step, fact.label, "same", fact.value, fact.value)
            return Finding(fact.step, fact.label, "could_not_check", fact.value, reason=reason)
        if cell.kind == "passage":
            return replace(self._figure_in_passage(cell, fact.value), label=fact.label, old=fact.value)
        named = named_in(fact.label, cell, self.old.groups[cell.group]) if cell.kind == "row" else None
        return replace(self.cell(cell, {it.index for it in named or ()}), label=fact.label)

    def values(self) -> list[tuple[Cell, Finding]]:
        """Of each recorded value. The names in a row are its label, and no values of their own."""
        keys = self._key_columns() if self.old.cells and self.old.cells[0].kind == "row" else set()
        cells = [it for row in self.old.groups for it in [it for it in row if it.index not in keys] or row[-1:]]
        return [(cell, self.cell(cell)) for cell in cells]

    def additions(self) -> list[Finding]:
        """The rows, fields and documents that the result did not have."""
        if self.blocked or self.old.seen.result.truncated:
            return []
        backwards = Comparison(self.new, self.old)
        known = {it.owner for it in self.old.cells if it.kind == "passage"}
        added = [it for cell, it in backwards.values() if it.state == "gone" and cell.owner not in known]
        return [Finding(it.step, it.label, "new", new=it.old) for it in added]

    def cell(self, cell: Cell, named: frozenset[int] | set[int] = frozenset()) -> Finding:
        keys = self._key_columns() | named if cell.kind == "row" else set()
        row = self.old.groups[cell.group]
        names = [str(it.value) for it in row if it.index in keys and it is not cell and it.value is not None]
        label = ", ".join([*names, cell.name]) if names else cell.label
        unknown = Finding(cell.step, label, "could_not_check", cell.value, reason=self.blocked)
        if self.blocked:
            return unknown
        found = self._counterparts(cell, keys, self.new)
        if not found:
            return replace(unknown, state="could_not_check" if self.incomplete else "gone", reason=self.incomplete)
        if cell.kind == "passage":  # a section may be split into several
            found = [it for it in found if it.value == cell.value][:1] or found[:1]
        elif len(found) > 1 or len(self._counterparts(cell, keys, self.old)) > 1:
            whole = [it.value for it in row]
            found = [it for it in found if [other.value for other in self.new.groups[it.group]] == whole]
            if not found:
                return replace(unknown, reason="several rows have this label")
        state: State = "same" if _equal(cell.value, found[0].value) else "changed"
        return Finding(cell.step, label, state, cell.value, found[0].value)

    def _counterparts(self, cell: Cell, keys: set[int], step: Step) -> list[Cell]:
        if cell.kind == "calculation":
            return [it for it in step.cells if it.kind == "calculation"]
        if cell.kind != "row":
            return [it for it in step.cells if (it.kind, it.owner, it.name) == (cell.kind, cell.owner, cell.name)]
        columns = _columns(self.old.groups[cell.group])
        own = next(name for name, it in columns.items() if it is cell)
        wanted = {name: it.value for name, it in columns.items() if it.index in keys}
        return [
            row[own]
            for row in map(_columns, step.groups)
            if own in row and all(name in row and row[name].value == value for name, value in wanted.items())
        ]

    def _key_columns(self) -> set[int]:
        """Those that tell the rows apart: the names, and then as many of the first numbers as it takes."""
        rows, last = self.old.groups, max(map(len, self.old.groups)) - 1
        if self.old.call.tool == METRIC_TOOL:
            return set(range(last))
        keys = {it.index for it in self.old.cells if isinstance(it.value, str)}
        for index in range(last):
            if len({repr([it.value for it in row if it.index in keys]) for row in rows}) < len(rows):
                keys.add(index)
        return keys

    def _figure_in_passage(self, cell: Cell, value: float | None) -> Finding:
        """It is followed by its sentence, since the same digits elsewhere may count something else."""
        whole = self.cell(cell)
        if whole.state == "same":
            return replace(whole, new=value)
        now = [it for other in self.new.cells if other.label == cell.label for it in _SENTENCE_END.split(other.value)]
        if whole.state != "changed":
            return whole
        found = set()
        for sentence in _SENTENCE_END.split(cell.value):
            alike = [sentence] if sentence in now else [it for it in now if _wording(it) == _wording(sentence)]
            for n, (_, values) in enumerate(numbers_in(sentence)):
                if value in values:
                    found.add(list(numbers_in(alike[0]))[n][1][values.index(value)] if len(alike) == 1 else None)
        if len(found) != 1 or (new := found.pop()) is None:
            return replace(whole, state="could_not_check", new=None, reason="its passage was reworded")
        return replace(whole, state="same" if new == value else "changed", new=int(new) if new.is_integer() else new)


def _columns(row: list[Cell]) -> dict[tuple[str, int], Cell]:
    """By name, and by turn among columns of one name."""
    columns: dict[tuple[str, int], Cell] = {}
    for cell in row:
        columns[cell.name, next(n for n in range(len(row)) if (cell.name, n) not in columns)] = cell
    return columns


def _wording(sentence: str) -> str:
    return NUMBER.sub(lambda match: "\0%" if match[3] else "\0", sentence)


def _equal(old: Any, new: Any) -> bool:
    """A sum of floats can differ in its last digits with the order of the rows."""
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=1e-13)
    return bool(old == new)
