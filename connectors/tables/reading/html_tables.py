"""Reads the tables of a web page on to one sheet, one under another, with the page's text between them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from lxml import etree

from connectors.outcomes import Outcome, SourceError
from connectors.tables.grid import Area, Grid, check_size
from connectors.tables.reading.formats import as_date, shown_by
from connectors.tables.reading.raw_sheets import RawSheet
from connectors.tables.reading.settling import settled_grids

MAX_DEPTH = 200
MAX_PARTS = 3_000_000  # a cell of a page takes ten times the memory of a workbook's
UNSEEN = frozenset("script style title select xml template noscript rt".split())
LINES = frozenset("br p div li h1 h2 h3 h4 h5 h6 caption center section header footer".split())
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(slots=True)
class _Cell:
    parts: list["str | _Table"] = field(default_factory=list)
    down: int = 1
    across: int = 1
    number: str = ""  # the full figure, where the text is rounded
    struck: bool = False
    unstruck: bool = False


@dataclass(slots=True)
class _Table:
    rows: list[list[_Cell]] = field(default_factory=list)

    def wide_rows(self) -> int:
        return sum(sum(bool(_own_text(cell)) for cell in row) > 1 for row in self.rows)


def read_html(text: str) -> Grid:
    parser = etree.HTMLParser(target=(page := _Page()), encoding="utf-8", huge_tree=True)
    data = text.encode()
    for start in range(0, len(data), 100_000):  # in pieces, so that a refusal ends the work
        parser.feed(data[start : start + 100_000])
    parser.close()
    sheet, starts = RawSheet(None), set()
    for piece in _pieces(page.cells[0]):
        if isinstance(piece, _Table):
            sheet.rows += [[]] * bool(sheet.rows)
            starts.add(len(sheet.rows))
            _place(piece, sheet)
            sheet.rows.append([])
        else:
            sheet.rows.append([piece])
    if not starts:
        raise SourceError(Outcome.MALFORMED, "it holds HTML or XML with no table; save it again as CSV or xlsx")
    # Figures that are only text may have a decimal comma, as those of a CSV file may.
    return replace(settled_grids([sheet])[0], table_starts=starts, delimiter="" if page.has_numbers else "\t")


class _Page:
    """Takes the parser's events. No tree is built, and the page itself counts as a cell."""

    def __init__(self) -> None:
        self.cells = [_Cell()]
        self.tables: list[_Table] = []
        self.open: list[tuple[str, bool, bool, bool]] = [("", False, False, False)]  # tag, unseen, struck, raised
        self.count = 0
        self.has_numbers = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self.open) > MAX_DEPTH:
            raise SourceError(Outcome.MALFORMED, f"its HTML is nested more than {MAX_DEPTH} deep")
        self.count += tag in ("table", "tr", "td", "th")
        if self.count > MAX_PARTS:
            raise SourceError(Outcome.MALFORMED, f"its HTML has more than {MAX_PARTS:,} rows and cells")
        _, unseen, struck, raised = self.open[-1]
        struck = struck or tag in ("s", "strike", "del") or "line-through" in attributes.get("style", "")
        if tag == "table":
            self.tables.append(_Table())
            self.cells[-1].parts.append(self.tables[-1])
        elif tag in ("tr", "td", "th") and self.tables:
            rows = self.tables[-1].rows
            if tag == "tr" or not rows:
                rows.append([])
            if tag != "tr":
                number = attributes.get("x:num") or attributes.get("sdval") or ""
                self.has_numbers |= bool(number)
                cell = _Cell([], _span(attributes.get("rowspan")), _span(attributes.get("colspan")), number)
                rows[-1].append(cell)
                self.cells.append(cell)
                tag = "<cell>"
        elif tag in LINES:
            self._add("\n")
        self.open.append((tag, unseen or tag in UNSEEN, struck, raised or tag == "sup"))

    def end(self, _: str) -> None:
        tag = self.open.pop()[0]
        if tag == "table":
            self.tables.pop()
        elif tag == "<cell>":
            self.cells.pop()
        elif tag in LINES:
            self._add("\n")

    def data(self, text: str) -> None:
        _, unseen, struck, raised = self.open[-1]
        if not unseen:
            # A raised footnote mark must not become one more digit.
            self._add((text.translate(RAISED) if raised else text).replace("\n", " "))
            if text.strip():
                self.cells[-1].struck |= struck
                self.cells[-1].unstruck |= not struck

    def close(self) -> None:
        pass

    def _add(self, text: str) -> None:
        """A caption goes before its table."""
        parts = self.cells[-1].parts
        parts.insert(len(parts) - bool(parts and self.tables and parts[-1] is self.tables[-1]), text)


def _span(written: str | None) -> int:
    return max(1, int(found[1])) if written and (found := re.match(r"\s*(\d{1,6})", written)) else 1


def _own_text(cell: _Cell) -> str:
    return " ".join("".join(part for part in cell.parts if isinstance(part, str)).split())


def _pieces(cell: _Cell) -> Iterator["str | _Table"]:
    """Lines of text and tables of data, in order. Tables that only lay out the page are opened up."""
    line: list[str] = []
    for part in [*cell.parts, "\n"]:
        if isinstance(part, str) and part != "\n":
            line.append(part)
            continue
        if text := " ".join("".join(line).split()):
            yield text
        line = []
        if isinstance(part, _Table):
            nests = [cell for row in part.rows for cell in row if any(isinstance(it, _Table) for it in cell.parts)]
            if nests and part.wide_rows() < 2:
                yield from (piece for row in part.rows for cell in row for piece in _pieces(cell))
                continue
            inner = [table for cell in nests for table in _lift(cell)]
            yield part
            yield from inner


def _lift(cell: _Cell) -> list[_Table]:
    """Takes the tables of data out of a cell. Those that only arrange its text become that text."""
    pieces = [*_pieces(cell)]
    tables = [it for it in pieces if isinstance(it, _Table) and it.wide_rows() > 1]
    texts = [
        it if isinstance(it, str) else " ".join(_own_text(inner) for row in it.rows for inner in row)
        for it in pieces
        if isinstance(it, str) or it.wide_rows() < 2
    ]
    cell.parts = [" ".join(texts)]
    return tables


def _place(table: _Table, sheet: RawSheet) -> None:
    top, busy = len(sheet.rows), list[int]()  # the row from which each column is free again
    for row, cells in enumerate(table.rows, top):
        sheet.rows.append([])
        column = 0
        for cell in cells:
            while column < len(busy) and busy[column] > row:
                column += 1
            area = Area(row, column, min(row + cell.down, top + len(table.rows)), column + min(cell.across, 1_000))
            sheet.width = max(sheet.width, area.right)
            check_size(row + 1, sheet.width)
            busy[column : area.right] = [area.bottom] * (area.right - column)
            if (value := _value(cell)) != "":
                sheet.put((row, column), value)
                if cell.down > 1 or cell.across > 1:
                    sheet.merges.append(area)
                if cell.struck:
                    sheet.struck[row, column] = not cell.unstruck
            column = area.right


def _value(cell: _Cell) -> object:
    text = _own_text(cell)
    if text.startswith('="') and text.endswith('"'):  # how exports stop Excel from dropping zeros
        return text[2:-1]
    if not cell.number or not re.fullmatch(r"-?\d*\.?\d+(?:[eE][-+]?\d\d?)?", cell.number):
        return text
    if re.search(r"\d:\d|^0\d+$|^TRUE$|^FALSE$", text) and not re.search(r"\d[-/]\d", text):
        return text
    if re.search(
        r"\d[-/年月]\d|\d\.\d+\.\d{4}$|^\d\d?[- ][A-Za-z]{3}[- ]\d|^[A-Za-z]{3,9}[- ]\d\d?(?:, \d{4})?$", text
    ):
        return as_date(float(cell.number)) if float(cell.number) > 10_000 else text
    show = shown_by(re.sub(r"[\d.,]+", "#", text))
    return show(float(cell.number)) if show else float(cell.number)
