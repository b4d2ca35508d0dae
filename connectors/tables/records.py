"""Turns one block of a sheet into typed columns and notes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from config.settings import TableSettings
from connectors.tables.body import Body, read_body, usual_kinds
from connectors.tables.cells import (
    BLANK,
    DATE,
    NUMBER,
    TEXT,
    Array,
    is_empty,
    numbered,
    quoted,
)
from connectors.tables.column_types import Surroundings, typed_columns
from connectors.tables.columns import (
    Style,
    Typed,
    decimal_mark,
)
from connectors.tables.durations import seconds_by_column
from connectors.tables.headers import header_texts
from connectors.tables.labels import BALANCE, IDENTIFIER, RESULT
from connectors.tables.layout import Block
from connectors.tables.naming import column_names
from connectors.tables.notes import Note
from connectors.tables.numbers import Numbers, judge_columns, mark_for
from connectors.tables.outline import fill_groups, fill_merges, sections
from connectors.tables.source import ReadOptions
from connectors.tables.suspects import SMALL, Totals
from connectors.tables.totals import find_totals
from connectors.text import identifier

NAMED_ROWS = 20


@dataclass(frozen=True)
class Records:
    columns: list[Typed]
    notes: list[Note]


def read_records(block: Block, options: ReadOptions, settings: TableSettings, timezone: str) -> Records:
    body, headers = read_body(block), header_texts(block.grid, block.header)
    notes = [*block.grid.notes, *block.notes]
    usual = usual_kinds(body.patterns) or BLANK * len(headers)
    judged = judge_columns({column: body.columns[column] for column, kind in enumerate(usual) if kind == NUMBER})
    figures = _figures(judged, usual, headers, options) | seconds_by_column(body.columns, headers, usual)
    totals = Totals() if settings.totals == "keep" else find_totals(body, figures)
    out = totals.left_out()
    out |= totals.doubtful if settings.totals == "drop" else set()
    guesses = [] if totals.confirmed or settings.totals == "keep" else body.guesses
    advice = "if they are records, fill in another of their cells"
    notes += [Note(f"warning: {note.text}", legacy_advice=advice) if note in guesses else note for note in body.notes]
    notes += _total_notes(body, totals, settled=settings.totals == "drop")
    kept = [place for place in range(len(body.rows)) if place not in out] if out else range(len(body.rows))

    cells = dict(enumerate(body.columns))
    merged = fill_merges(body, usual) if kept else {}
    grouped = (
        {c: values for c, values in fill_groups(body, totals, list(kept)).items() if c not in merged} if kept else {}
    )
    cells |= merged | grouped
    if (section := sections(body, totals)) is not None:
        cells[len(headers)] = section
        headers.append("section")
    if out:
        chosen = pa.array(kept, pa.int64())
        cells = {column: values.take(chosen) for column, values in cells.items()}
    own = [*header_texts(block.grid, block.header, spread=False), ""]
    cells = {c: values for c, values in cells.items() if own[c] or not is_empty(values)}
    names = dict(zip(cells, column_names([headers[column] for column in cells]), strict=True))

    for column, name in names.items():
        if identifier(headers[column]) not in ("", name) and name[-1].isdigit():
            notes.append(Note(f'the header "{headers[column]}" is repeated, so one column is called {name}'))
        if column in grouped:
            notes.append(Note(f"blank cells of {name} take the name of the group above them", column=name))
    notes += _spills(block, body, headers)
    if unknown := sorted(settings.types.keys() - names.values()):
        notes.append(Note(f"warning: the table's `types` names {', '.join(unknown)}, which it has no column for"))
    raw = [Typed(names[column], headers[column], values) for column, values in cells.items()]
    seen = set(map(body.patterns.__getitem__, kept) if out else body.patterns)
    kinds = [
        {NUMBER, DATE} if column in grouped else {pattern[column : column + 1] for pattern in seen} for column in cells
    ]
    unchanged = {names[c]: numbers for c, numbers in judged.items() if cells.get(c) is body.columns[c]}
    style = Style(delimiter=block.grid.delimiter, timezone=timezone)
    columns = typed_columns(raw, kinds, unchanged, options, settings, style, _surroundings(block, body, names))
    return Records(columns, notes + [note for column in columns for note in column.notes])


def _surroundings(block: Block, body: Body, names: dict[int, str]) -> Surroundings:
    grid, rows = block.grid, [block.grid.row(row) for row in (*block.header, *block.glosses)]
    below = range(body.rows[-1] + 1 if body.rows else block.body.start, block.body.stop)
    header_rows = {name: [row[column] for row in rows if column < len(row)] for column, name in names.items()}
    return Surroundings(block.title, [text for row in below[:NAMED_ROWS] if (text := grid.text(row))], header_rows)


def _figures(judged: dict[int, Numbers], usual: str, headers: Sequence[str], options: ReadOptions) -> dict[int, Array]:
    """The columns that a total would add up."""
    judged = {
        c: each for c, each in judged.items() if TEXT not in usual[c:] or not IDENTIFIER.search(identifier(headers[c]))
    }
    mark = decimal_mark(judged.values(), options)
    figures = {column: numbers.doubles(mark_for(numbers, mark)) for column, numbers in judged.items()}
    return {column: pc.if_else(pc.less(pc.abs(values), 1e100), values, None) for column, values in figures.items()}


def _total_notes(body: Body, totals: Totals, *, settled: bool) -> list[Note]:
    def listed(places: Collection[int]) -> str:
        ordered = sorted(places)
        labels = dict.fromkeys(filter(None, map(body.label, [*ordered[:-SMALL][:SMALL], *ordered[-SMALL:]])))
        # Results and balances come first: they get asked about, and a long list must not crowd them out.
        results = [label for label in labels if RESULT.search(label) or BALANCE.search(label)]
        named = f" ({quoted([*results, *labels], NAMED_ROWS)})" if labels else ""
        return numbered([body.rows[place] for place in ordered]) + named

    def note(finding: str, advice: str = "") -> None:
        notes.append(Note(finding, legacy_advice=advice))

    notes: list[Note] = []
    unproven = set() if settled else totals.unproven
    if confirmed := totals.confirmed.keys() - unproven:
        note(f"left out {listed(confirmed)}: totals of other rows")
    if derived := totals.derived - unproven:
        note(f"left out {listed(derived)}: balances or results worked out from other rows")
    if totals.fillers:
        note(f"left out {listed(totals.fillers)}: no label, and only zeros")
    settle = "set the table's `totals` to keep or drop"
    if settled and (totals.likely or totals.doubtful):
        note(f"left out {listed(totals.likely | totals.doubtful)}, as `totals` says")
    if unproven:
        note(f"warning: left out {listed(unproven)} as totals, though they may add up by chance", settle)
    if totals.layered:
        note(
            f"warning: the other rows add up to {listed(totals.layered)} several times over, so the table seems to hold"
            " totals as well as their parts",
            "set the table's `range`, or `totals` to keep",
        )
    if totals.likely and not settled:
        note(f"warning: left out {listed(totals.likely)} as totals, though they don't add up", settle)
    if totals.doubtful and not settled:
        note(f"warning: kept {listed(totals.doubtful)}, which may be totals and so be counted twice", settle)
    if totals.beyond and not settled:
        note(
            f"warning: the sheet's total does not count {listed(totals.beyond)}, so adding up all rows may count"
            " things twice",
            "set the table's `range`",
        )
    return notes


def _spills(block: Block, body: Body, headers: Sequence[str]) -> list[Note]:
    """Cells past the header's end, in a few rows: the mark of a separator inside a value that has no quotes."""
    end = max((column + 1 for column, header in enumerate(headers[: len(body.columns)]) if header), default=0)
    if not block.grid.delimiter or not 0 < end < len(body.columns):
        return []
    rows = [row for row, pattern in zip(body.rows, body.patterns, strict=True) if pattern[end:].strip(BLANK)]
    if not rows:
        return []
    return [Note("shifted", {"rows": numbered(rows)})]
