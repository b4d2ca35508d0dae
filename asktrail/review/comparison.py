"""Compares a step's recorded result with what the same call gives now. A value follows its label, not its position."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from asktrail.review.cells import METRIC_TOOL, NUMBER, Cell, named_in, numbers_in
from asktrail.review.story import Fact, Step

State = Literal["same", "changed", "gone", "new", "could_not_check"]
Column = tuple[str, int]  # its name, and its turn among columns of that name
Row = dict[Column, Cell]
ROW_COUNT = "rows in the result"  # the label that the checks give it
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
class Comparison:
    old: Step
    new: Step
    blocked: str = ""  # why nothing can be compared
    incomplete: str = ""  # why a value that is absent now may still exist
    _rows: dict[Hashable, dict[Hashable, list[Row]]] = field(default_factory=dict)  # by step and key columns, then key

    @property
    def is_unchanged(self) -> bool:
        then, now = (
            (
                [[(it.label, it.value) for it in row] for row in step.groups],
                step.seen.result.total_rows,
                step.seen.outcome,
            )
            for step in (self.old, self.new)
        )
        return then == now

    @property
    def shortfall(self) -> str:
        """Why some or all of the result could not be compared."""
        cut = "the trail holds only the first part of its result" if self.old.seen.result.truncated else ""
        return self.blocked or self.incomplete or cut

    def fact(self, fact: Fact) -> Finding:
        if not (cell := fact.cell):
            return self._fact_of_no_cell(fact)
        if cell.kind == "passage":
            return replace(self._figure_in_passage(cell, fact.value), label=fact.label, old=fact.value)
        named = named_in(fact.label, cell, self.old.groups[cell.group]) if cell.kind == "row" else None
        return replace(self._cell(cell, named or ()), label=fact.label)

    def values(self) -> list[tuple[Cell, Finding]]:
        """Of each recorded value. The names in a row are its label, and no values of their own."""
        keys = self._key_columns
        cells = [it for row in self.old.groups for it in [it for it in row if it.index not in keys] or row[-1:]]
        return [(cell, self._cell(cell)) for cell in cells]

    def additions(self) -> list[Finding]:
        """The rows, fields and documents that the result did not have."""
        if self.blocked:
            return []
        if (then := self.old.seen.result).truncated:  # a row that looks new may have been past the cut
            count = self._fact_of_no_cell(Fact(ROW_COUNT, then.total_rows, self.old.n, None))
            return [count] if count.state == "changed" else []
        backwards = Comparison(self.new, self.old)
        known = {it.owner for it in self.old.cells if it.kind == "passage"}
        unknown = [it for cell, it in backwards.values() if cell.owner not in known]
        added = [it for it in unknown if it.state == "gone" or it.reason == SHARED_LABEL]
        return [Finding(it.step, it.label, "new", new=it.old) for it in added]

    def _cell(self, cell: Cell, named: Iterable[Cell] = ()) -> Finding:
        keys, row = self._key_columns | {it.index for it in named}, self.old.groups[cell.group]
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
        elif len(alike := self._counterparts(cell, keys, self.old)) > 1 or len(found) > 1:
            # Only an equal row will do, and each stands for one recorded row.
            whole = _values(row)
            taken = sum(it.group < cell.group and _values(self.old.groups[it.group]) == whole for it in alike)
            found = [it for it in found if _values(self.new.groups[it.group]) == whole][taken:]
            if not found:
                return replace(unknown, reason=SHARED_LABEL)
        state: State = "same" if _equal(cell.value, found[0].value) else "changed"
        return Finding(cell.step, label, state, cell.value, found[0].value)

    def _counterparts(self, cell: Cell, keys: set[int], step: Step) -> list[Cell]:
        if cell.kind == "calculation":
            return [it for it in step.cells if it.kind == "calculation"]
        if cell.kind != "row":
            return [it for it in step.cells if (it.kind, it.owner, it.name) == (cell.kind, cell.owner, cell.name)]
        own = _columns(self.old.groups[cell.group])
        names = tuple(name for name, it in own.items() if it.index in keys)
        if (id(step), names) not in self._rows:
            by_key = self._rows[id(step), names] = defaultdict(list)
            for row in (row for row in map(_columns, step.groups) if row.keys() >= set(names)):
                by_key[_key(row, names)].append(row)
        column = list(own)[cell.index]
        return [row[column] for row in self._rows[id(step), names][_key(own, names)] if column in row]

    @cached_property
    def _key_columns(self) -> set[int]:
        """Those that tell the rows apart: the names, and then as many of the first numbers as it takes."""
        rows = [row for row in self.old.groups if row and row[0].kind == "row"]
        last = max(map(len, rows), default=0) - 1
        if self.old.call.tool == METRIC_TOOL:
            return set(range(last))
        keys = {it.index for row in rows for it in row if isinstance(it.value, str)}
        for index in range(last):
            if len({repr([it.value for it in row if it.index in keys]) for row in rows}) < len(rows):
                keys.add(index)
        return keys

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
        whole = self._cell(cell)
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


def _columns(row: list[Cell]) -> Row:
    columns = Row()
    for cell in row:
        columns[cell.name, next(n for n in range(len(row)) if (cell.name, n) not in columns)] = cell
    return columns


def _values(row: list[Cell]) -> list[Any]:
    return [it.value for it in row]


def _key(row: Row, names: tuple[Column, ...]) -> Hashable:
    return tuple(repr(it) if isinstance(it := row[name].value, list | dict) else it for name in names)


def _wording(sentence: str) -> str:
    return NUMBER.sub(lambda match: "\0%" if match[3] else "\0", sentence)


def _equal(old: Any, new: Any) -> bool:
    """A sum of floats can differ in its last digits with the order of the rows."""
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=1e-13)
    return bool(old == new)
