"""Reads CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from connectors.outcomes import Outcome, SourceError
from connectors.sources.files.decoding import decode_or_guess
from connectors.tables.cells import Array
from connectors.tables.grid import Grid, batches, joined
from connectors.tables.notes import Note
from connectors.tables.parallel import each_stretch

DELIMITERS = "\t;|,"  # in a tie the first wins: a comma is the likeliest to be part of a value
SAMPLE_LINES = 300
CHUNK = 1_000_000  # characters


class _Chunk(NamedTuple):
    text: str
    is_closed: bool  # its quotation marks come in pairs


def read_delimited(data: bytes, encoding: str | None) -> Grid:
    text, guess = decode_or_guess(data, encoding)
    notes = [Note("encoding_guessed", {"encoding": guess})] if guess else []
    sample = _lines(text[:CHUNK])[:SAMPLE_LINES]
    if declared := re.match(r'"?sep=(.)"?[ \t]*(?=[\r\n])', text, re.I):
        text = text[declared.end() :]
    delimiter = declared[1] if declared else _delimiter(sample)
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
    *before, last = map(len, _records(_lines(text[-CHUNK // 10 :])[-5:] or [""], delimiter, []))
    return len(set(before)) == 1 and 1 < last < before[0]


def _delimiter(lines: list[str]) -> str:
    """The one that cuts the most lines alike. Sniffers are misled by titles, footnotes and decimal commas."""

    def fit(delimiter: str) -> tuple[float, bool]:
        rows = [row for row in _records(lines, delimiter, []) if row]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0, delimiter == ","
        width, alike = widths.most_common(1)[0]
        stray = sum(any(cell.count('"') % 2 or cell.endswith('"') for cell in row) for row in rows)
        if delimiter != "," and widths.total() * 3 < len(rows):
            return -1, False
        return alike + (widths.total() - alike) / 2 - stray / 2 + min(width, 9) / 100 * (delimiter != ","), False

    best = max(DELIMITERS, key=fit)
    # One column of numbers such as 1,234 or 1,5, saved without quotes.
    filled = [line.strip() for line in lines if line.strip()]
    spaced = [line.split() for line in filled[-20:]]
    is_aligned = len({*map(len, spaced)}) == 1 and re.fullmatch(r"[-+\d.eE]+( +[-+\d.eE]+)+", filled[-1])
    if is_aligned and fit(best)[0] <= 0:
        return " "
    lone = best == "," and len(filled) > 1 and "," not in filled[0]
    return ";" if lone and all(re.fullmatch(r"-?[\d.]+(,\d+)?", line) for line in filled[1:]) else best


def _lines(text: str) -> list[str]:
    return list(io.StringIO(text, newline=""))


def _runs(text: str, delimiter: str, unclosed: list[int]) -> Iterator[list[Array]]:
    """Arrow reads the regular stretches of a large file. The ragged ones take the slower, more forgiving way."""
    chunks, height = _chunks(text), 0
    is_large = len(text) > CHUNK
    tried = each_stretch(lambda it: _regular(it, delimiter), chunks) if is_large else ((it, None) for it in chunks)
    for chunk, regular in tried:
        for run in [regular] if regular else batches(_records(_lines(chunk.text), delimiter, unclosed, height)):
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


def _records(lines: list[str], delimiter: str, unclosed: list[int], row: int = 0) -> Iterator[list[str]]:
    """A stray quotation mark spoils its own line only; left to itself it would swallow those that follow."""
    start = 0
    while start < len(lines):
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        done = 0
        try:
            for record in reader:
                done = reader.line_num
                row += 1
                yield record
            return
        except csv.Error:
            line = lines[start + done]
            if len(line) > csv.field_size_limit():
                raise SourceError(Outcome.MALFORMED, f"row {row + 1} has a cell that is too long") from None
            if line.count('"') % 2:
                unclosed.append(row)
                yield line.split(delimiter)
            else:
                yield from islice(csv.reader([line], delimiter=delimiter, skipinitialspace=True), 1)
            start += done + 1
            row += 1
