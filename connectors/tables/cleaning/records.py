"""Turns one block of a sheet into typed columns and notes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from config.settings import TableSettings
from connectors.tables.cells import BLANK, DATE, NUMBER, TEXT, Array, is_empty, positions
from connectors.tables.cleaning.columns.durations import seconds_by_column
from connectors.tables.cleaning.columns.inference import Style, Typed, decimal_mark
from connectors.tables.cleaning.columns.numbers import Numbers, judge_columns, mark_for
from connectors.tables.cleaning.columns.together import Surroundings, typed_columns
from connectors.tables.cleaning.labels import BALANCE, IDENTIFIER, RESULT
from connectors.tables.cleaning.layout.blocks import Block
from connectors.tables.cleaning.layout.body import Body, label, read_body
from connectors.tables.cleaning.layout.continued import join_continued
from connectors.tables.cleaning.layout.headers import filled, header_texts
from connectors.tables.cleaning.layout.outline import fill_groups, fill_merges, sections
from connectors.tables.cleaning.layout.struck import find_struck
from connectors.tables.cleaning.totals.candidates import SMALL, Totals
from connectors.tables.cleaning.totals.search import find_totals
from connectors.tables.naming import column_names
from connectors.tables.notes import Note
from connectors.tables.reading.marks import UNWORKED, Marks
from connectors.tables.source import ReadOptions
from connectors.text import identifier

MAX_FOOTNOTES = 20


@dataclass(frozen=True)
class Records:
    columns: list[Typed]
    notes: list[Note]


def read_records(block: Block, options: ReadOptions, settings: TableSettings, timezone: str) -> Records:
    block = join_continued(block, settings.continued)
    body, headers = read_body(block), header_texts(block.grid, block.header)
    notes = [*block.grid.notes, *block.notes]
    usual = body.usual or BLANK * len(headers)
    judged = judge_columns({column: body.columns[column] for column, kind in enumerate(usual) if kind == NUMBER})
    figures = _figures(judged, usual, headers, options) | seconds_by_column(body.columns, headers, usual)
    struck, struck_notes = find_struck(body, settings.struck)
    totals = Totals() if settings.totals == "keep" else _totals(body, figures, headers, struck)
    out = totals.left_out() | struck | (totals.doubtful if settings.totals == "drop" else set())
    guesses = {} if totals.confirmed or settings.totals == "keep" else body.guesses
    notes += [replace(note, key=guesses.get(note.key, note.key)) for note in body.notes]
    notes += struck_notes + _total_notes(body, totals, struck, settled=settings.totals == "drop")
    kept = [place for place in range(len(body.rows)) if place not in out] if out else range(len(body.rows))

    cells = dict(enumerate(body.columns))
    merged = fill_merges(body, usual) if kept else {}
    grouped = {c: values for c, values in fill_groups(body, totals, kept).items() if c not in merged} if kept else {}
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
            notes.append(Note("header_twice", {"header": [headers[column]], "name": name}))
        if column in grouped:
            notes.append(Note("group_names", column=name))
        if (marks := block.grid.marks.get(column)) and marks.formulas:
            cells[column], about = _without_unworked(body, marks, cells[column], kept, name)
            notes += about
    notes += _spills(body, headers)
    if unknown := sorted(settings.types.keys() - names.values()):
        notes.append(Note("types_without_column", {"names": ", ".join(unknown)}))
    raw = [Typed(names[column], headers[column], values) for column, values in cells.items()]
    seen = set(map(body.patterns.__getitem__, kept) if out else body.seen)
    kinds = [
        {NUMBER, DATE} if column in grouped else {pattern[column : column + 1] for pattern in seen} for column in cells
    ]
    unchanged = {names[c]: numbers for c, numbers in judged.items() if cells.get(c) is body.columns[c]}
    style = Style(delimiter=block.grid.delimiter, timezone=timezone)
    columns = typed_columns(raw, kinds, unchanged, options, settings, style, _surroundings(block, body, names))
    return Records(columns, notes + [note for column in columns for note in column.notes])


def _without_unworked(
    body: Body, marks: Marks, values: Array, kept: Sequence[int], name: str
) -> tuple[Array, list[Note]]:
    """A column with its formulas that have no result left blank, and notes on them and on those that we worked out."""
    notes = []
    if marks.worked and any(body.rows[place] in marks.worked for place in kept):
        notes.append(Note("formulas_worked", column=name))
    unworked = pc.equal(values, UNWORKED)
    if places := [kept[place] for place in positions(unworked)]:
        notes.append(body.note("formulas_unworked", places, name))
        values = pc.if_else(unworked, "", values)
    return values, notes


def _surroundings(block: Block, body: Body, names: dict[int, str]) -> Surroundings:
    grid, rows = block.grid, [block.grid.row(row) for row in (*block.header, *block.glosses)]
    below = [*body.footnotes, *grid.rows_where(block.below, filled)]
    header_rows = {name: [row[column] for row in rows if column < len(row)] for column, name in names.items()}
    return Surroundings(block.title, [*map(grid.text, below[:MAX_FOOTNOTES])], header_rows)


def _figures(judged: dict[int, Numbers], usual: str, headers: Sequence[str], options: ReadOptions) -> dict[int, Array]:
    """The columns that a total would add up."""
    judged = {
        c: each for c, each in judged.items() if TEXT not in usual[c:] or not IDENTIFIER.search(identifier(headers[c]))
    }
    mark = decimal_mark(judged.values(), options)
    figures = {column: numbers.doubles(mark_for(numbers, mark)) for column, numbers in judged.items()}
    return {column: pc.if_else(pc.less(pc.abs(values), 1e100), values, None) for column, values in figures.items()}


def _totals(body: Body, figures: dict[int, Array], headers: Sequence[str], struck: set[int]) -> Totals:
    """A sheet's totals may count its struck-out rows or not."""
    counting = find_totals(body, figures, headers)
    if not struck or not (counting.likely or counting.doubtful):
        return counting
    is_struck = pa.array([place in struck for place in range(len(body.rows))])
    without = find_totals(body, {c: pc.if_else(is_struck, None, it) for c, it in figures.items()}, headers)
    return without if len(without.confirmed) > len(counting.confirmed) else counting


def _total_notes(body: Body, totals: Totals, struck: set[int], *, settled: bool) -> list[Note]:
    def ordered(places: set[int]) -> list[int]:
        """Results and balances come first: they get asked about, and a long list must not crowd them out."""
        rows = [body.rows[place] for place in sorted(places)]
        names = {row: label(body.grid, row) for row in [*rows[:SMALL], *rows[-SMALL:]]}
        results = {row for row, name in names.items() if RESULT.search(name) or BALANCE.search(name)}
        return sorted(rows, key=lambda row: row not in results)

    unproven = set() if settled else totals.unproven
    found = {
        "totals": totals.confirmed.keys() - unproven,
        "results": totals.derived - unproven,
        "fillers": totals.fillers,
        "totals_unproven": unproven,
        "totals_layered": totals.layered,
    }
    if settled:
        found |= {"totals_dropped": totals.likely | totals.doubtful}
    else:
        found |= {"totals_unequal": totals.likely, "totals_kept": totals.doubtful, "beyond_total": totals.beyond}
    return [
        body.grid.note(key, ordered(places - struck), partial(label, body.grid))
        for key, places in found.items()
        if places - struck
    ]


def _spills(body: Body, headers: Sequence[str]) -> list[Note]:
    """Cells past the header's end, in a few rows: the mark of a separator inside a value that has no quotes."""
    end = max((column + 1 for column, header in enumerate(headers[: len(body.columns)]) if header), default=0)
    if not body.grid.delimiter or not 0 < end < len(body.columns):
        return []
    places = body.grid.places(body.rows, lambda pattern: pattern[end:].strip(BLANK))
    return [body.note("shifted", places)] if places else []
