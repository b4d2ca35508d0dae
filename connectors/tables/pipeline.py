"""From a workbook's raw grids to named, typed tables."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass

from config.settings import TableSettings
from connectors.outcomes import Outcome, SourceError
from connectors.tables.cleaning.columns.inference import Typed
from connectors.tables.cleaning.layout.blocks import Block, chosen_block, find_blocks
from connectors.tables.cleaning.records import read_records
from connectors.tables.grid import Grid
from connectors.tables.naming import free_name, renamed, table_name
from connectors.tables.notes import Note
from connectors.tables.source import ReadOptions


@dataclass(frozen=True)
class Loaded:
    name: str
    sheet: str | None
    columns: list[Typed]
    notes: list[Note]
    title: str = ""
    hidden_sheet: bool = False
    scope: str = ""  # a column within whose values an id may start again


def read_tables(
    book: str,
    sheets: Iterable[Grid],
    options: ReadOptions,
    settings: Mapping[str, TableSettings],
    taken: Set[str] = frozenset(),
    timezone: str = "UTC",
) -> list[Loaded]:
    """`taken` holds names that belong to other workbooks."""
    grids = [grid for grid in sheets if grid.columns]
    wanted = [table_name(book, grid.sheet or "" if len(grids) > 1 else "") for grid in grids]
    used, tables, prose = set(taken), list[Loaded](), []
    for grid, base in zip(grids, wanted, strict=True):
        first = free_name(base, used | set(wanted)) if base in used else base
        found = []
        for name, block in _blocks(grid, first, settings, used | set(wanted)):
            records = read_records(block, options, settings.get(name, TableSettings()), timezone)
            if records.columns:
                notes = [Note("hidden_sheet", {"sheet": [grid.sheet or name]})] * grid.hidden + records.notes
                found.append(Loaded(name, grid.sheet, records.columns, notes, block.title, grid.hidden))
                used.add(name)
        if not found:
            prose.append(grid.sheet)
        elif first != base:
            found[0].notes.append(renamed(base, first))
        _relate(found)
        tables += found
    if not tables:
        raise SourceError(Outcome.MALFORMED, "it holds no table")
    tables[0].notes.extend(Note("sheet_without_table", {"sheet": sheet or book}) for sheet in prose)
    return tables


def _blocks(
    grid: Grid, first: str, settings: Mapping[str, TableSettings], used: set[str]
) -> Iterator[tuple[str, Block]]:
    def placed(name: str) -> bool:
        return name in settings and bool(settings[name].range or settings[name].header_row)

    blocks = iter([] if placed(first) else find_blocks(grid))
    name = first
    while (block := next(blocks, None)) or placed(name):
        yield name, block if block and not placed(name) else chosen_block(grid, settings[name])
        used = used | {name}
        name = free_name(first, used)


def _relate(tables: list[Loaded]) -> None:
    """Tables of one sheet name each other. With the same columns, a question may well mean them all."""
    for table in tables if len(tables) > 1 else []:
        others = [other for other in tables if other is not table]
        headers = [column.header for column in table.columns if column.header != "section"]
        alike = [o.name for o in others if [c.header for c in o.columns if c.header != "section"] == headers]
        names = alike or [other.name for other in others]
        table.notes.append(Note("same_headers" if alike else "same_sheet", {"tables": names}))
