"""Types a table that was found in a document, as one on a sheet is typed."""

from config.settings import TableSettings
from connectors.documents.model import RecordTable
from connectors.outcomes import Outcome, SourceError
from connectors.tables.cleaning.layout.blocks import Block
from connectors.tables.cleaning.records import read_records
from connectors.tables.grid import Area, grid_of_values
from connectors.tables.pipeline import Loaded
from connectors.tables.source import ReadOptions


def typed_table(name: str, table: RecordTable, options: ReadOptions, settings: TableSettings, timezone: str) -> Loaded:
    merges = [Area(top + 1, left, bottom + 1, right) for top, left, bottom, right in table.merges]
    grid = grid_of_values(None, [table.header, *table.rows, *([note] for note in table.notes)], merges)
    end = len(table.rows) + 1
    block = Block(grid, range(1), range(1, end), title=table.caption, below=range(end, grid.height))
    records = read_records(block, options, settings, timezone)
    if not records.columns:
        raise SourceError(Outcome.MALFORMED, "it holds no table")
    return Loaded(name, None, records.columns, records.notes, table.caption)
