"""From a table's cells to lines. A table may hold rows of data, be a form, or only lay out the page."""

from collections.abc import Sequence
from typing import NamedTuple

from connectors.documents.reading.blocks import Block, Covered, table_blocks
from connectors.outcomes import Outcome, SourceError

MAX_COLUMNS = 200
MAX_CELLS = 1_000_000


class Cell(NamedTuple):
    blocks: list[Block]
    columns: int = 1
    rows: int = 1
    is_header: bool = False  # the format says so
    stands_out: bool = False  # bold or shaded

    @property
    def text(self) -> str:
        return " ".join([block.text for block in self.blocks if block.text])


def laid_out(rows: Sequence[Sequence[Cell]], caption: str = "") -> list[Block]:
    """Each row lists the cells that start in it."""
    inner = [block for row in rows for cell in row for block in cell.blocks]
    body = [block for row in rows[1:] for cell in row for block in cell.blocks] if len(rows) > 2 else inner
    is_box = all(len(row) < 2 for row in rows) or (len(rows) == 1 and len(inner) > 2 * len(rows[0]))
    if is_box or any(block.table for block in inner) or any(block.level and not block.guessed for block in body):
        return [Block(caption), *inner]
    grid = _grid(rows)
    if all(_is_labelled(row) for row in rows if len(row) > 1):
        return [Block(caption), *(Block(_form_line(row)) for row in grid)]
    return table_blocks(grid, _header_rows(rows, grid), caption=caption)


def _is_labelled(row: Sequence[Cell]) -> bool:
    """Whether names and values take turns, as in a form."""
    labels = [cell.is_header or cell.stands_out or cell.text.endswith((":", "：")) for cell in row]
    return labels == [True, False] * (len(row) // 2) and all(cell.rows == 1 and cell.text for cell in row[::2])


def _form_line(row: Sequence[str]) -> str:
    cells = [cell for n, cell in enumerate(row) if not n or cell != row[n - 1]]
    if len(cells) % 2:
        return " | ".join(filter(None, cells))
    pairs = zip(cells[::2], cells[1::2], strict=True)
    return " | ".join(f"{name.rstrip(':：')}: {value}" if value else name for name, value in pairs)


def _header_rows(rows: Sequence[Sequence[Cell]], grid: list[list[str]]) -> int | None:
    marked = next((n for n, row in enumerate(rows) if not all(cell.is_header for cell in row)), len(rows))
    top = next(n for n, row in enumerate(rows) if len(row) > 1)  # under any title
    named = [cell for cell in rows[top] if cell.text]
    if marked > top or all(cell.stands_out or cell.is_header for cell in named) or _has_two_tiers(rows[top]):
        depth = max(cell.rows for cell in rows[top]) if _has_two_tiers(rows[top]) else 1
        return sum(any(row) for row in grid[: max(marked, top + depth)])
    return None


def _has_two_tiers(row: Sequence[Cell]) -> bool:
    """Some names run down, and others run across the names below them."""
    has_figures = any(cell.text[:1].isdigit() for cell in row if cell.rows > 1)
    return any(cell.rows == 2 for cell in row) and any(it.columns > it.rows == 1 for it in row) and not has_figures


def _grid(rows: Sequence[Sequence[Cell]]) -> list[list[str]]:
    """A merged cell's text stands in every place that it covers."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    filled = 0
    for n, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[n]:
                column += 1
            spanned, below = range(column, column + min(cell.columns, MAX_COLUMNS)), grid[n : n + cell.rows]
            filled += len(spanned) * len(below)
            if filled > MAX_CELLS:
                raise SourceError(Outcome.MALFORMED, f"a table in it has more than {MAX_CELLS:,} cells")
            text = cell.text
            for places in below if cell.rows * cell.columns > 1 else ():
                places.update(dict.fromkeys(spanned, Covered(text)))
            grid[n][column] = text
    return [[places.get(column, "") for column in range(max(places, default=-1) + 1)] for places in grid]
