"""Finds the separator of a CSV file, for tables and for trackers' exports alike, and cuts lines at it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from connectors.outcomes import Outcome, SourceError

DELIMITERS = "\t;|,"  # in a tie the first wins: a comma is the likeliest to be part of a value
SAMPLE_LINES = 300
SAMPLE_CHARACTERS = 1_000_000


def delimiter_of(text: str) -> str:
    """The one that cuts the most lines alike. Sniffers are misled by titles, footnotes and decimal commas."""
    lines = lines_of(text[:SAMPLE_CHARACTERS])[:SAMPLE_LINES]

    def fit(delimiter: str) -> tuple[float, bool]:
        rows = [row for row in records_of(lines, delimiter, []) if row]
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


def lines_of(text: str) -> list[str]:
    return list(io.StringIO(text, newline=""))


def records_of(lines: list[str], delimiter: str, unclosed: list[int], row: int = 0) -> Iterator[list[str]]:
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
