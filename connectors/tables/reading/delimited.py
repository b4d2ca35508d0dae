"""Reads CSV and its relatives."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from connectors.sources.files.decoding import decode_or_guess
from connectors.sources.files.separators import DELIMITERS, delimiter_of, lines_of, records_of
from connectors.tables.cells import Array
from connectors.tables.grid import Grid, batches, joined
from connectors.tables.notes import Note
from connectors.tables.parallel import each_stretch

CHUNK = 1_000_000  # characters


class _Chunk(NamedTuple):
    text: str
    is_closed: bool  # its quotation marks come in pairs


def read_delimited(data: bytes, encoding: str | None) -> Grid:
    text, guess = decode_or_guess(data, encoding)
    notes = [Note("encoding_guessed", {"encoding": guess})] if guess else []
    if declared := re.match(r'"?sep=(.)"?[ \t]*(?=[\r\n])', text, re.I):
        text = text[declared.end() :]
    delimiter = declared[1] if declared else delimiter_of(text)
    unclosed: list[int] = []
    columns = joined(_runs(text, delimiter, unclosed))
    # ="007" is how exports stop Excel from dropping zeros. One character is far quicker to look for than two.
    if "=" in text and '="' in text:
        columns = [pc.replace_substring_regex(column, '^="([^"]*)"$', r"\1") for column in columns]
    grid = Grid(None, columns, notes=notes, delimiter=delimiter)
    if unclosed:
        notes.append(grid.note("quote_unclosed", unclosed, lambda row: grid.text(row).replace('"', "")))
    if _ends_mid_row(text, delimiter):
        notes.append(Note("cut_off"))
    return grid


def _ends_mid_row(text: str, delimiter: str) -> bool:
    """A last line of one cell is more likely a footnote."""
    if text.endswith(("\n", "\r")):
        return False
    *before, last = map(len, records_of(lines_of(text[-CHUNK // 10 :])[-5:] or [""], delimiter, []))
    return len(set(before)) == 1 and 1 < last < before[0]


def _runs(text: str, delimiter: str, unclosed: list[int]) -> Iterator[list[Array]]:
    """Arrow reads the regular stretches of a large file. The ragged ones take the slower, more forgiving way."""
    chunks, height = _chunks(text), 0
    is_large = len(text) > CHUNK
    tried = each_stretch(lambda it: _regular(it, delimiter), chunks) if is_large else ((it, None) for it in chunks)
    for chunk, regular in tried:
        for run in [regular] if regular else batches(records_of(lines_of(chunk.text), delimiter, unclosed, height)):
            height += len(run[0])
            yield run


def _chunks(text: str) -> Iterator[_Chunk]:
    start = 0
    while start < len(text):
        end = text.find("\n", start + CHUNK) + 1 or len(text)
        quotes = text.count('"', start, end)
        while quotes % 2 and end < min(len(text), start + 2 * CHUNK):  # not inside a cell of several lines
            line_end = text.find("\n", end) + 1 or len(text)
            quotes, end = quotes + text.count('"', end, line_end), line_end
        yield _Chunk(text[start:end], quotes % 2 == 0)
        start = end


def _regular(chunk: _Chunk, delimiter: str) -> list[Array] | None:
    text = chunk.text
    if not chunk.is_closed or f'{delimiter} "' in text or delimiter not in DELIMITERS:
        return None
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(text.encode()),
            arrow_csv.ReadOptions(autogenerate_column_names=True, use_threads=False, block_size=16 * CHUNK),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(default_column_type=pa.string()),
        )
    except pa.ArrowInvalid:
        return None
    one_row_a_line = table.num_rows == text.count("\n") + (not text.endswith("\n"))
    return [column.chunk(0) for column in table.combine_chunks().columns] if one_row_a_line else None
