"""Copies of a table that hold only the rows and columns which one rule allows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING, Literal

from config.table_access import Rule
from connectors.caches.folder import entry_name
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.sandbox.runner import Sandbox
from connectors.tables.model import Column, Table
from connectors.tables.notes import Note
from connectors.tables.stored.cache import TableCache

if TYPE_CHECKING:
    from connectors.tables.cells import Array
    from connectors.tables.pipeline import Loaded

ROWS_PER_WORD = 64
MAX_PLACES = 14


@dataclass(frozen=True)
class View(Table):
    """A table as a rule leaves it. Its file and its descriptions hold nothing of the rest."""

    filtered: bool = False
    hidden: tuple[str, ...] = ()  # as the settings name them

    def hides(self, name: str) -> bool:
        """Judged from the settings and the visible columns, so that a guess learns nothing about the file."""
        return not self.column(name) and any(f"{name}_".startswith(f"{hidden}_") for hidden in self.hidden)


class BrokenRule(Exception):
    """The rule no longer fits the table, which therefore stays closed."""

    def __init__(self, fault: Literal["filter", "column", "shifted"]) -> None:
        self.fault = fault


def is_filtered(table: Table) -> bool:
    return isinstance(table, View) and table.filtered


def without_details(notes: Sequence[Note], columns: Sequence[Column]) -> tuple[Note, ...]:
    """Notes quote and count cells from anywhere in the sheet. Of those, only the fact of a doubt is passed on."""
    names = (None, *(column.name for column in columns))
    plain = [it for it in notes if it.is_told and all(isinstance(value, str) for value in it.values.values())]
    doubted = {it.column for it in notes if (it.is_warning or it.is_told) and it not in plain}
    doubts = (Note("doubt_of_column" if name else "doubt_of_file", column=name) for name in names if name in doubted)
    return *(it for it in plain if it.column in names), *doubts


class ViewCache(TableCache):
    def restrict(self, table: Table, rule: Rule, sandbox: Sandbox, today: date, deadline: Deadline) -> View:
        """Cached by the table's version and the rule, and by the day, since a condition may use `current_date`."""
        columns = _visible(table, rule.hidden)

        def copy() -> "Loaded":
            chosen = _chosen(table, rule.conditions, sandbox, today, deadline) if rule.conditions else None
            return _copy(table, columns, chosen)

        entry = entry_name((table.source, table.file, table.name, rule), (table.data.name, today))
        kept = self._made(entry, table.source, table.file, copy, table.retrieved_at)
        passed_on = without_details([*table.notes, *_torn_apart(table, rule, columns)], columns)
        notes = (*([Note("filtered")] if rule.conditions else []), *passed_on)
        return View(
            **vars(replace(kept, notes=notes, book=table.book)), filtered=bool(rule.conditions), hidden=rule.hidden
        )


def _torn_apart(table: Table, rule: Rule, columns: Sequence[Column]) -> Iterator[Note]:
    """Doubts where the rule takes away what ties an order's lines together: its key, or its first line."""
    shown = {it.name: it for it in columns}
    for it in table.structure.groupings:
        is_keyless = not shown.keys() >= set(it.key)
        if len(it.on_every_first) + it.leads > 1 and (rule.conditions or is_keyless):
            yield Note("doubt_of_file")
        repeated = (name for name in it.shared if name in it.summed or name not in it.by_chance)
        yield from (
            Note("doubt_of_column", column=name)
            for name in repeated
            if is_keyless and name in shown and shown[name].is_number
        )


def _visible(table: Table, hidden: Sequence[str]) -> list[Column]:
    named = [column for name in hidden if (column := table.column(name))]
    kept = [column for column in table.columns if not any(_comes_from(column, it) for it in named)]
    if len(named) < len(hidden) or not kept:
        raise BrokenRule("column")
    if any(note.key == "shifted" for note in table.notes) and hidden:
        raise BrokenRule("shifted")
    return kept


def _comes_from(column: Column, hidden: Column) -> bool:
    """The column itself, a repeat of its header, its cells as written, or the part of it that is in one currency."""
    is_part = column.name.startswith(f"{hidden.name}_") and column.header == f"{hidden.header} ({column.currency})"
    as_written = r"(_text(_\d+)?)?" if column.is_transcript else ""
    return is_part or bool(re.fullmatch(rf"{re.escape(hidden.name)}(_\d{{1,2}})?{as_written}", column.name))


def _chosen(table: Table, conditions: Sequence[str], sandbox: Sandbox, today: date, deadline: Deadline) -> bytes:
    """One bit for each row. A condition must be a truth value: a number would otherwise pass for true."""
    tests = [f"CASE WHEN typeof(({it}\n)) = 'BOOLEAN' THEN ({it}\n) ELSE error('') END" for it in conditions]
    sql = f"""
        SELECT "row number" // {ROWS_PER_WORD}, bit_or(1::HUGEINT << ("row number" % {ROWS_PER_WORD}))
        FROM (SELECT *, row_number() OVER () - 1 AS "row number" FROM "{table.name}") AS "{table.name}"
        WHERE {" OR ".join(tests)} GROUP BY 1"""
    count = table.rows // ROWS_PER_WORD + 1
    try:
        words = dict(sandbox.query(sql, [table], deadline, count, today).rows)
    except SourceError as error:
        if error.outcome is Outcome.INVALID_REQUEST:
            raise BrokenRule("filter") from None  # the engine's message may quote any cell
        raise
    return b"".join(words.get(n, 0).to_bytes(ROWS_PER_WORD // 8, "little") for n in range(count))


def _copy(table: Table, columns: Sequence[Column], chosen: bytes | None) -> "Loaded":
    import pyarrow as pa

    from connectors.tables.cleaning.columns.inference import Typed
    from connectors.tables.pipeline import Loaded
    from connectors.tables.stored.opening import cells_of

    cells, typed = cells_of(table, (it.name for it in columns)), []
    for it in columns:
        values = cells[it.name]
        if chosen is not None:
            values = _retyped(
                values.filter(pa.Array.from_buffers(pa.bool_(), table.rows, [None, pa.py_buffer(chosen)]))
            )
        typed.append(replace(Typed.like(it, values), grain=it.grain if chosen is None else "day"))
    return Loaded(table.name, table.sheet, typed, [], table.title, table.hidden_sheet)


def _retyped(values: "Array") -> "Array":
    """The narrowest type for these values. The whole column's tells how long or how precise the others are."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_timestamp(values.type):
        days = values.cast(pa.date32())
        return values if pc.not_equal(days.cast(values.type), values).true_count else days
    if not (pa.types.is_decimal(values.type) or pa.types.is_floating(values.type)):
        return values
    text = values.cast(pa.string())
    doubles = text.cast(pa.float64())
    size = pc.max(pc.abs(doubles)).as_py() or 0
    for places in range(MAX_PLACES + 1) if size < 1e24 else ():
        with suppress(pa.ArrowInvalid):  # it would lose digits
            exact = text.cast(pa.decimal128(18 if size < 10 ** (MAX_PLACES - places) else 38, places))
            if exact.cast(pa.string()).cast(pa.float64()).equals(doubles):
                return exact.cast(pa.int64()) if not places and size < 1e18 else exact
    return doubles
