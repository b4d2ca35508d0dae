"""What calamine drops from an xlsx file: error cells, formulas, struck-out text, and formats that carry meaning."""

import html
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from xml.etree.ElementTree import Element, ParseError, fromstring

from connectors.outcomes import Outcome, SourceError
from connectors.tables.grid import check_size, column_index
from connectors.tables.reading.formats import dated_by, shown_by
from connectors.tables.reading.formulas.syntax import Cell, Formula, NamedTable, Names, reference
from connectors.tables.reading.formulas.values import Unknown
from connectors.tables.reading.raw_sheets import RawSheet

_ADDRESS = rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]{1,3})(\d{1,7})")'
_FILLED = re.compile(_ADDRESS + rb"[^>]*(?<!/)>(?!</)")
_FAR = re.compile(rb'r="(?:[A-Z]{3}|[A-Z]++\d{5})')  # without such a cell, a sheet is well within the limits
_STORED = rb"\s*(?:<(?:\w+:)?v(?: [^>/]*)?>(?P<value>[^<]*))?"
_FORMULA = rb"\s*<(?:\w+:)?f\b(?P<about>[^>]*?)(?:/>|>(?P<text>[^<]*)</(?:\w+:)?f>)"
_ERROR = re.compile(_ADDRESS + rb'[^>]*?\bt="e"[^>]*>(?:' + _FORMULA + rb")?" + _STORED)
_COMPUTED = re.compile(_ADDRESS + rb"(?P<cell>[^>]*)>" + _FORMULA + _STORED + rb"(?P<inline><(?:\w+:)?is>)?")
_SHARED_TEXT = re.compile(_ADDRESS + rb'[^>]*?\bt="s"[^>]*>' + _STORED)
_INLINE_RUNS = re.compile(_ADDRESS + rb"[^>]*>\s*(<is>\s*<r>(?:(?!</?is>).)*</is>)", re.S)
_BUILT_IN = {"9": "0%", "10": "0%"}
_BUILT_IN |= dict.fromkeys(map(str, [*range(14, 18), 22, *range(27, 32), 36, *range(50, 59)]), "ymd")
_BUILT_IN |= dict.fromkeys(map(str, [*range(18, 22), 32, 33, 45, 46, 47]), "hms")
SPILL_WEIGHT = 30  # a formula takes the memory of about this many cells
_YES = ("1", "true")


class Markup:
    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        book, links = self._tree("xl/workbook.xml"), self._links("xl/workbook.xml")
        self._parts = {
            sheet.get("name", ""): links.get(value, "")
            for sheet in book.findall("{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }
        self.recalculate = any(
            it.get(flag) in _YES for it in book.findall("{*}calcPr") for flag in ("fullCalcOnLoad", "forceFullCalc")
        )
        self.names = Names(_defined_names(book), dict(self._tables()))

        styles = self._tree("xl/styles.xml")
        custom = {it.get("numFmtId", ""): it.get("formatCode", "") for it in styles.findall("{*}numFmts/{*}numFmt")}
        fonts = {str(n) for n, font in enumerate(styles.findall("{*}fonts/{*}font")) if _is_struck(font)}
        used = {str(n).encode(): style for n, style in enumerate(styles.findall("{*}cellXfs/{*}xf"))}
        formats = _BUILT_IN | custom
        codes = {n: formats.get(style.get("numFmtId", ""), "") for n, style in used.items()}
        self._shows = {n: show for n, code in codes.items() if (show := shown_by(code))}
        self._dates = {n: show for n, code in codes.items() if (show := dated_by(code))}
        self._struck = {n for n, style in used.items() if style.get("fontId") in fonts}
        texts = self._read("xl/sharedStrings.xml")
        rich = _parsed(texts).findall("{*}si") if re.search(rb"[<:]strike\b", texts) else []
        self._struck_texts = {
            str(n).encode(): it for n, text in enumerate(rich) if (it := _struck_runs(text)) is not None
        }

    def sheet(self, name: str) -> tuple[RawSheet, dict[Cell, str]]:
        """The sheet without its values, and the errors that its cells show."""
        xml, sheet = self._read(self._parts.get(name, "")), RawSheet(name)
        # calamine sets aside the whole rectangle, so one far cell must be refused before it reads.
        height, width = _extent(xml) if _FAR.search(xml) or b't="array"' in xml else (0, 0)
        check_size(height, width)
        sheet.rows, sheet.width = [[] for _ in range(height)], width
        wanted = b"|".join(sorted(self._shows.keys() | self._struck))
        if wanted and re.search(style := b's="(' + wanted + b')"', xml):
            for found in re.finditer(_ADDRESS + rb"[^>]*?\b" + style + rb"[^>]*(?<!/)>", xml):
                if found[3] in self._shows:
                    sheet.shows[_cell(found)] = self._shows[found[3]]
                if found[3] in self._struck:
                    sheet.struck[_cell(found)] = True
        if self._struck_texts:
            texts = self._struck_texts
            sheet.struck |= {_cell(it): texts[it["value"]] for it in _SHARED_TEXT.finditer(xml) if it["value"] in texts}
        for found in _INLINE_RUNS.finditer(xml) if b"<strike" in xml else ():
            if (is_whole := _struck_runs(_parsed(found[3]))) is not None:
                sheet.struck[_cell(found)] = is_whole
        if re.search(rb"f(?<=[<:]f)[ >]", xml):
            self._add_formulas(sheet, xml)
        errors = _ERROR.finditer(xml) if b't="e"' in xml else ()
        return sheet, {_cell(it): (it["value"] or b"#ERROR").decode(errors="replace") for it in errors}

    def _add_formulas(self, sheet: RawSheet, xml: bytes) -> None:
        shared: dict[str, Formula] = {}
        spilled = 0
        for found in _COMPUTED.finditer(xml):
            cell, about = _cell(found), found["about"]
            formula = Formula(html.unescape((found["text"] or b"").decode(errors="replace")), cell)
            if about and (index := _attribute(about, b"si")):
                formula = shared.setdefault(index, formula) if formula.text else shared.get(index, formula)
            sheet.formulas[cell] = formula
            value = (found["value"] or b"").strip()
            if found["inline"] or value not in (b"", b"0", b"0.0"):
                continue
            unsure = sheet.zeros if value or b't="str"' in found["cell"] else sheet.uncalculated
            unsure.add(cell)
            if show := self._dates.get(_attribute(found["cell"], b"s").encode()):
                sheet.shows[cell] = show
            if b't="array"' in about:  # its other cells hold no formula, and no result either
                with suppress(Unknown):
                    top, left, bottom, right = reference(_attribute(about, b"ref")).written
                    rows, columns = (
                        range(max(0, top), min(bottom, len(sheet.rows))),
                        range(left, min(right, sheet.width)),
                    )
                    check_size(spilled := spilled + SPILL_WEIGHT * len(rows) * len(columns), 1)
                    for other in product(rows, columns) if len(rows) * len(columns) > 1 else ():
                        sheet.formulas[other] = Formula("", other)
                        unsure.add(other)

    def _tables(self) -> Iterator[tuple[str, NamedTable]]:
        for name, part in self._parts.items():
            for target in set(self._links(part).values()):
                table = self._tree(target) if "/tables/" in target else Element("none")
                with suppress(Unknown, ValueError):
                    area = reference(table.get("ref", "")).written
                    top = area.top + int(table.get("headerRowCount", "1"))
                    records = area._replace(top=top, bottom=area.bottom - int(table.get("totalsRowCount", "0")))
                    columns = [it.get("name", "").lower() for it in table.findall("{*}tableColumns/{*}*")]
                    yield table.get("displayName", "").lower(), NamedTable(name.lower(), records, columns)

    def _links(self, part: str) -> dict[str, str]:
        folder, name = posixpath.split(part)
        targets = {it.get("Id", ""): it.get("Target", "") for it in self._tree(f"{folder}/_rels/{name}.rels")}
        return {
            key: posixpath.normpath(target if target.startswith("xl/") else posixpath.join(folder, target)).lstrip("/")
            for key, target in targets.items()
        }

    def _read(self, part: str) -> bytes:
        try:
            return self._archive.read(part)
        except KeyError:
            return b""

    def _tree(self, part: str) -> Element:
        return _parsed(self._read(part) or b"<none/>")


def _extent(xml: bytes) -> tuple[int, int]:
    height, letters = 0, set()
    for found in _FILLED.finditer(xml):
        height = max(height, int(found[2]))
        letters.add(found[1])
    return height, max((column_index(it.decode()) + 1 for it in letters), default=0)


def _parsed(xml: bytes) -> Element:
    try:
        return fromstring(xml)
    except (ParseError, LookupError, ValueError):
        raise SourceError(Outcome.MALFORMED, "it is damaged, or not a spreadsheet") from None


def _defined_names(book: Element) -> Mapping[str, str]:
    """Those with one meaning, that don't depend on where they are used."""
    found: dict[str, str] = {}
    for it in book.findall("{*}definedNames/{*}definedName"):
        name, text = it.get("name", "").lower(), it.text or ""
        found[name] = "" if name in found or re.search(r"[!:](?:[A-Z]|\$[A-Z]+\d)", text) else text
    return found


def _is_struck(font: Element) -> bool:
    return any(it.get("val", "1") in _YES for it in font.findall("{*}strike"))


def _struck_runs(text: Element) -> bool | None:
    """Whether all of a rich text is struck out, or only some; None if none is."""
    runs = [run for run in text.findall("{*}r") if run.findtext("{*}t", "").strip()]
    struck = [any(map(_is_struck, run.findall("{*}rPr"))) for run in runs]
    return all(struck) if any(struck) else None


def _attribute(tag: bytes, name: bytes) -> str:
    return found[1].decode(errors="replace") if (found := re.search(rb"\b" + name + rb'="([^"]*)"', tag)) else ""


def _cell(found: re.Match[bytes]) -> Cell:
    return max(0, int(found[2]) - 1), column_index(found[1].decode())
