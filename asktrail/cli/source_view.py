"""Tables, rows, search hits and projects in the terminal."""

from collections.abc import Sequence
from typing import Any

from rich.padding import Padding

from agent.catalog.catalog import Catalog
from agent.catalog.profiles.summary import cardinality, origin
from agent.language.wording.voice import Voice
from agent.results import Rows
from agent.run import Run
from asktrail.cli.terminal import grid, plain, show
from asktrail.web.data.tables import Described
from audit.trail.records import Part
from connectors.documents.model import Document
from connectors.tables.model import Column, Table
from connectors.tables.stored.derived import Derived


def show_tables(run: Run) -> None:
    catalog = run.catalog
    if not catalog.tables:
        show(plain("There are no tables here that you may read."))
    for table in catalog.tables.values():
        profile, file = catalog.profile(table), [table.file, table.sheet and f"sheet {table.sheet}"]
        where = ", ".join(filter(None, [table.source, *([origin(table)] if isinstance(table, Derived) else file)]))
        show(plain(table.name, "bold cyan") + plain(f"  {table.rows:,} rows  ") + plain(where, "dim"))
        rows = [[it.name, it.type, profile.roles[it.name], _contents(it), it.blanks or None] for it in table.columns]
        show(Padding(grid(["column", "type", "role", "holds", "blanks"], rows), (0, 2), expand=False))
        for line in filter(None, _sentences(Described(table, run, Voice("en", "asktrail.web.data")))):
            show(Padding(plain(line), (0, 2), expand=False))
        for note in table.notes:
            show(Padding(plain(note.text, "yellow" if note.is_warning else "dim"), (0, 2), expand=False))
        show()


def table_as_json(table: Table, catalog: Catalog) -> dict[str, Any]:
    profile = catalog.profile(table)
    return {
        "name": table.name,
        "source": table.source,
        "file": table.file,
        "sheet": table.sheet,
        "rows": table.rows,
        "columns": [{"name": it.name, "type": it.type} for it in table.columns],
        "notes": [note.text for note in table.notes],
        "key": profile.key,
        "roles": profile.roles,
        "time": profile.time and profile.time.name,
        "joins": [
            {"columns": it.columns, "table": it.other, "key": it.key, "cardinality": cardinality(it)}
            for it in catalog.profiler.relations(table)
        ],
        "made_of": [it.name for it in table.parts] if isinstance(table, Derived) else [],
    }


def show_rows(rows: Rows) -> None:
    show(grid(rows.columns, rows.rows))
    if rows.truncated:
        show(plain(f"The first {len(rows.rows):,} of {rows.total:,} rows.", "yellow"))


def show_hits(documents: Sequence[Document]) -> None:
    for document in documents:
        for passage in document.passages[:1]:
            where = [document.document, passage.section, passage.page and f"page {passage.page}", document.date]
            where.append("read by OCR" * passage.ocr)
            show(plain(document.title, "bold cyan") + plain("  " + ", ".join(map(str, filter(None, where))), "dim"))
            show(Padding(plain(passage.text), (0, 2, 1, 2), expand=False))


def show_projects(descriptions: Sequence[Sequence[Part]]) -> None:
    if len(descriptions) > 1:
        show(plain("Several projects fit.\n", "yellow"))
    for description in descriptions:
        show(plain("".join(f"{_unmarked(part)}\n" for part in description)))


def _sentences(table: Described) -> list[str]:
    """What the Data page says about the table's rows and joins."""
    joins = [f"{table.say('joins_to', headers)} {it.other}." for headers, it in table.relations]
    return [table.row, *table.handling, *joins]


def _unmarked(part: Part) -> str:
    """With one step, its marker says nothing."""
    said = ""
    for piece in part.pieces:
        said = said.rstrip() if piece.step and not piece.column else said + piece.text
    return said


def _contents(column: Column) -> str:
    if column.values:
        shown = ", ".join(value[:24] + "…" * (len(value) > 24) for value in column.values[:3])
        return shown + (f", … ({column.distinct:,} values)" if column.distinct > 3 else "")
    span = f"{column.low} to {column.high}" if column.low is not None else ""
    return " ".join(filter(None, [span, column.currency, column.unit, "(from %)" if column.percent else ""]))
