"""Reads Excel 2003 XML, also called SpreadsheetML."""

import datetime as dt
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from xml.etree.ElementTree import ParseError, XMLParser

from connectors.outcomes import Outcome, SourceError
from connectors.tables.grid import Area, Grid, check_size
from connectors.tables.reading.formats import dated_by, shown_by
from connectors.tables.reading.formulas.syntax import Cell, Formula
from connectors.tables.reading.formulas.values import EPOCH
from connectors.tables.reading.raw_sheets import RawSheet
from connectors.tables.reading.settling import settled_grids

NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"
MAX_DEPTH = 50
NAMED_FORMATS = (
    {"Percent": "0%", "Euro Currency": "€0"}
    | {
        f"{length} {kind}": code
        for length in ("General", "Long", "Medium", "Short")
        for kind, code in (("Date", "ymd"), ("Time", "hms"), ("Number", "0"))
    }
    | dict.fromkeys(("Standard", "Fixed", "Currency", "Scientific", "Yes/No", "True/False"), "0")
)
_R1C1 = re.compile(r""""[^"]*"|'[^']*'|\bR(\[-?\d{1,7}\]|\d{0,7})C(\[-?\d{1,5}\]|\d{0,5})(?![\w(])""")


def read_xml(text: str) -> list[Grid]:
    parser, text = XMLParser(target=(book := _Book())), text.lstrip()
    try:
        for start in range(0, len(text), 100_000):  # in pieces, so that a refusal ends the work
            parser.feed(text[start : start + 100_000])
        parser.close()
    except (ParseError, ValueError):
        raise SourceError(Outcome.MALFORMED, "its XML is damaged; save it again as CSV or xlsx") from None
    return settled_grids(book.sheets)


class _Book:
    """Takes the parser's events, so that no tree is built."""

    def __init__(self) -> None:
        self.sheets: list[RawSheet] = []
        self.path: list[str] = []
        self.codes: dict[str, str] = {}  # by style
        self.struck: set[str] = set()
        self.style = self.row_style = self.kind = ""
        self.row = self.column = self.next_row = self.next_column = self.earlier = 0
        self.texts: list[str] | None = None

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.path.append(tag := tag.rpartition("}")[2])
        if len(self.path) > MAX_DEPTH:
            raise SourceError(Outcome.MALFORMED, f"its XML is nested more than {MAX_DEPTH} deep")
        about = {name.rpartition("}")[2]: value for name, value in attributes.items()}
        match self.path[1:]:
            case ["Styles", "Style"]:
                self.style = about.get("ID", "")
                self.codes[self.style] = self.codes.get(about.get("Parent", ""), "")
            case ["Styles", "Style", "NumberFormat"]:
                self.codes[self.style] = NAMED_FORMATS.get(code := about.get("Format", ""), code)
            case ["Styles", "Style", "Font"] if about.get("StrikeThrough") == "1":
                self.struck.add(self.style)
            case ["Worksheet"]:
                self.earlier += sum(len(it.rows) * it.width for it in self.sheets[-1:])
                self.sheets.append(RawSheet(about.get("Name", f"Sheet{len(self.sheets) + 1}")))
                self.next_row = 0
            case ["Worksheet", "Table", "Row"]:
                self.row, self.next_column = _place(about, self.next_row), 0
                self.next_row, self.row_style = (
                    self.row + 1 + max(0, int(about.get("Span", 0))),
                    about.get("StyleID", ""),
                )
            case ["Worksheet", "Table", "Row", "Cell"]:
                self._start_cell(about)
            case ["Worksheet", "Table", "Row", "Cell", "Data"] | ["Worksheet", "WorksheetOptions", "Visible"]:
                self.kind, self.texts = about.get("Type", ""), []

    def _start_cell(self, about: Mapping[str, str]) -> None:
        self.column, self.style = _place(about, self.next_column), about.get("StyleID", self.row_style)
        down, across = (max(0, int(about.get(name, 0))) for name in ("MergeDown", "MergeAcross"))
        self.next_column = self.column + 1 + across
        sheet, cell = self.sheets[-1], (self.row, self.column)
        if down or across:
            sheet.merges.append(Area(*cell, self.row + 1 + down, self.next_column))
        if formula := about.get("Formula"):
            self._put(None)
            sheet.formulas[cell] = Formula(_R1C1.sub(partial(_as_a1, cell), formula), cell)
            sheet.uncalculated.add(cell)

    def data(self, text: str) -> None:
        if self.texts is not None:
            self.texts.append(text)

    def end(self, _: str) -> None:
        if self.path.pop() not in ("Data", "Visible") or self.texts is None:
            return
        text, self.texts = "".join(self.texts), None
        sheet, cell = self.sheets[-1], (self.row, self.column)
        if self.path[-1] == "WorksheetOptions":
            sheet.hidden = "Hidden" in text
        elif text:
            self._put(value := _value(self.kind, text.strip()))
            sheet.uncalculated.discard(cell)
            if value == 0 and cell in sheet.formulas:
                sheet.zeros.add(cell)

    def _put(self, value: object) -> None:
        sheet, cell, code = self.sheets[-1], (self.row, self.column), self.codes.get(self.style, "")
        sheet.width = max(sheet.width, self.column + 1)
        check_size(1, sheet.width)
        check_size(self.earlier + (self.row + 1) * sheet.width, 1)
        sheet.put(cell, value)
        if code and (show := shown_by(code) or dated_by(code)):
            sheet.shows[cell] = show
        if self.style in self.struck:
            sheet.struck[cell] = True

    def doctype(self, *_: object) -> None:
        raise SourceError(Outcome.MALFORMED, "its XML declares a document type, which no spreadsheet does")


def _place(about: Mapping[str, str], following: int) -> int:
    """An index may skip ahead, and never back."""
    if (place := int(about.get("Index", following + 1)) - 1) < following:
        raise ValueError(place)
    return place


def _value(kind: str, text: str) -> object:
    with suppress(ValueError):
        if (
            kind == "Number"
            and re.fullmatch(r"[-+\d.]{1,25}(?:[eE][-+]?\d\d?)?", text)
            and not re.fullmatch(r"\d{16,}", text)
        ):
            return float(text)
        if kind == "DateTime" and not (moment := dt.datetime.fromisoformat(text)).tzinfo:
            if moment.year <= 1900:  # a time or a duration, counted from the last day of 1899
                return moment - EPOCH - dt.timedelta(1)
            return moment.date() if moment.time() == dt.time() else moment
    return text == "1" if kind == "Boolean" else text


def _as_a1(cell: Cell, found: re.Match[str]) -> str:
    if found[1] is None:
        return found[0]
    row, column = (
        int(written) if written.isdigit() else own + 1 + int(written.strip("[]") or 0)
        for written, own in zip(found.groups(), cell, strict=True)
    )
    letters = ""
    while column > 0:
        column, last = divmod(column - 1, 26)
        letters = chr(ord("A") + last) + letters
    return f"{letters}{row}" if letters and row > 0 else "#REF!"
