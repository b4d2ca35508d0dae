"""Picks out the tables that hold records, and so can be queried. A form or a table of prose can only be quoted."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from connectors.documents.model import RecordTable
from connectors.documents.reading.blocks import Block, Covered, Table, width
from connectors.documents.reading.symbols import BLANK

MOST_WIDTH = 40  # of a usual cell in a column of values; wider ones are prose
MARK = re.compile(r"⁽[^⁾]*⁾")
CAPTION = re.compile(r"(?:table|exhibit|schedule|附?表) ?[\dA-Z一二三四五六七八九十]{1,4}\b[-\d.:：、 ]*", re.I)
CONTINUED = re.compile(r"\W*(?:cont(?:inued|['’]?d)?\.?|[續续]|(?<=[(（])\d+(?: ?(?:/|of) ?\d+)?)\W*$", re.I)
FORM_HEADERS = re.compile(r"values?|details?|answers?|settings?|[內内]容|值", re.I)


@dataclass
class _Found:
    header: list[str]
    caption: str
    rows: list[Sequence[str]] = field(default_factory=list)
    lines: list[Block] = field(default_factory=list)


def record_tables(blocks: list[Block]) -> Iterator[RecordTable]:
    notes = {mark[0]: it.text for it in blocks if it.text[:1] == "⁽" and (mark := MARK.match(it.text))}
    for it in _tables(blocks):
        header = [_plain(name) for name in it.header]
        rows = [["" if isinstance(cell, Covered) else _plain(cell) for cell in row] for row in it.rows]
        if _holds_records(header, rows):
            pages = [line.page for line in it.lines if line.page]
            marks = dict.fromkeys(mark for row in (it.header, *it.rows) for mark in MARK.findall(" ".join(row)))
            yield RecordTable(
                header,
                rows,
                list(_merges(it.rows)),
                it.caption,
                sorted({*pages[:1], *pages[-1:]}),
                any(line.ocr for line in it.lines),
                [notes.get(mark, mark) for mark in marks],
            )


def _tables(blocks: list[Block]) -> list[_Found]:
    """One that goes on under the same caption and header on the next page or slide is a single table."""
    found: list[_Found] = []
    owners: dict[Table, _Found] = {}
    heading = above = ""
    for block in blocks:
        if (table := block.table) and table not in owners:
            caption = table.caption or (above if CAPTION.match(above) and width(above) < 120 else heading)
            own = _Found(table.header, _plain(CONTINUED.sub("", caption[:200])))
            last = found[-1] if found else None
            is_next_page = last and block.page and last.lines[-1].page == block.page - 1
            if not (last and is_next_page and last.header == own.header and own.caption in (last.caption, "")):
                found.append(own)
            owners[table] = found[-1]
            found[-1].rows += table.rows
        if table:
            owners[table].lines.append(block)
        heading, above = heading if block.level is None else block.text, block.text
    return found


def _plain(cell: str) -> str:
    return MARK.sub("", cell).replace(BLANK, "").strip()


def _holds_records(header: list[str], rows: list[list[str]]) -> bool:
    full = [row for row in rows if sum(map(bool, row)) > 1]
    if len(header) < 2 or not all(header[1:]) or len(full) < 2 or max(map(len, rows)) > len(header):
        return False
    columns = [[row[n] for row in full if n < len(row) and row[n]] for n in range(len(header))]
    if sum(it.endswith((":", "：")) for it in columns[0]) > len(full) / 2:
        return False
    values = [it for it in columns if it and sum(width(cell) <= MOST_WIDTH for cell in it) > len(it) / 2]
    if len(header) > 2:
        return len(values) > 1 + (not any(map(_is_alike, values)))
    # The values of a form are of many kinds: a name, a date and a sum.
    is_form = FORM_HEADERS.fullmatch(header[1]) and len(set(map(_shape, columns[1]))) > 1
    return _is_alike(columns[1]) and not is_form


def _is_alike(cells: list[str]) -> bool:
    """Whether they are mostly figures of one kind, or a few labels that come again and again."""
    [(shape, count)] = Counter(map(_shape, cells)).most_common(1)
    return ("0" in shape and count > 0.7 * len(cells)) or (len(cells) > 3 and len(set(cells)) <= 0.6 * len(cells))


def _shape(cell: str) -> str:
    return re.sub(r"^[-−(+]|s?\)?$", "", re.sub(r"\d[\d,.]*", "0", cell))


def _merges(rows: list[Sequence[str]]) -> Iterator[list[int]]:
    def covers(text: str, row: int, column: int) -> bool:
        cell = rows[row][column] if row < len(rows) and column < len(rows[row]) else ""
        return isinstance(cell, Covered) and cell == text

    for top, row in enumerate(rows):
        for left, text in ((n, it) for n, it in enumerate(row) if it and not isinstance(it, Covered)):
            bottom, right = top + 1, left + 1
            while covers(text, bottom, left):
                bottom += 1
            while covers(text, top, right):
                right += 1
            if (bottom, right) != (top + 1, left + 1):
                yield [top, left, bottom, right]
