"""What calamine drops from an xlsx file: error cells, formulas never calculated, and formats that carry meaning."""

import io
import re
import zipfile
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from xml.etree import ElementTree

from connectors.outcomes import Outcome, SourceError
from connectors.tables.cells import CURRENCY_CODES
from connectors.tables.grid import as_text, check_size, column_index

Show = Callable[[object], object]

_ADDRESS = rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]{1,3})(\d{1,7})")'
_FILLED = re.compile(_ADDRESS + rb"[^>]*(?<!/)>(?!</)")
_ERROR = re.compile(_ADDRESS + rb'[^>]*?\bt="e"[^>]*>(?:<f[^>]*>(?:[^<]*</f>)?)?(?:<v>([^<]*))?')
_UNCALCULATED = re.compile(_ADDRESS + rb'(?![^>]*\bt="str")[^>]*><f[^>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>')
_CURRENCY = re.compile(rf"[A-Z]{{0,3}}\$|[£€¥₩₹]|\b(?:{CURRENCY_CODES})\b")


class Markup:
    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        links = {link.get("Id"): link.get("Target", "") for link in self._find("xl/_rels/workbook.xml.rels", "{*}*")}
        self._parts = {
            sheet.get("name"): "xl/" + links.get(value, "").removeprefix("/").removeprefix("xl/")
            for sheet in self._find("xl/workbook.xml", "{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }
        codes: dict[str | None, str] = {"9": "0%", "10": "0%"}
        for custom in self._find("xl/styles.xml", "{*}numFmts/{*}numFmt"):
            codes[custom.get("numFmtId")] = custom.get("formatCode", "")
        self._styles = {
            str(index).encode(): show
            for index, style in enumerate(self._find("xl/styles.xml", "{*}cellXfs/{*}xf"))
            if (show := shown_by(codes.get(style.get("numFmtId"), "")))
        }

    def marks(self, sheet: str) -> list[tuple[int, int, Show]]:
        """Row, column, and how to restore what the cell shows."""
        xml = self._read(self._parts.get(sheet, ""))
        # calamine sets aside the whole rectangle, so one far cell must be refused before it reads.
        height, letters = 0, set()
        for cell in _FILLED.finditer(xml):
            height = max(height, int(cell[2]))
            letters.add(cell[1])
        check_size(height, max((column_index(name.decode()) + 1 for name in letters), default=0))
        found: list[tuple[re.Match[bytes], Show]] = []
        if self._styles:
            styled = re.compile(_ADDRESS + rb'[^>]*?\bs="(' + b"|".join(self._styles) + rb')"[^>]*(?<!/)>')
            found += [(cell, self._styles[cell[3]]) for cell in styled.finditer(xml)]
        if b't="e"' in xml:
            found += [(cell, partial(_error, cell[3] or b"#ERROR")) for cell in _ERROR.finditer(xml)]
        if b"<f" in xml:
            found += [(cell, partial(_error, b"#UNCALCULATED!")) for cell in _UNCALCULATED.finditer(xml)]
        return [(int(cell[2]) - 1, column_index(cell[1].decode()), show) for cell, show in found]

    def _read(self, part: str) -> bytes:
        try:
            return self._archive.read(part)
        except KeyError:
            return b""

    def _find(self, part: str, path: str) -> list[ElementTree.Element]:
        try:
            return ElementTree.fromstring(xml).findall(path) if (xml := self._read(part)) else []
        except (ElementTree.ParseError, LookupError, ValueError):
            raise SourceError(Outcome.MALFORMED, "it is damaged, or not a spreadsheet") from None


def shown_by(code: str) -> Show | None:
    code = code.split(";")[0]
    if "%" in re.sub(r'"[^"]*"|[\\_].', "", code):
        return partial(_number, lambda text: f"{Decimal(text).scaleb(2):f}%")
    if re.fullmatch("0{2,}", code):
        return partial(_number, lambda text: text.zfill(len(code)))
    if currency := _CURRENCY.search(re.sub(r'\[\$([^-\]]*)[^\]]*\]|_.|["\\]', r"\1", code)):
        return partial(_number, lambda text: f"{currency[0]}{text}")
    return None


def _number(show: Callable[[str], str], value: object) -> object:
    return show(as_text(value)) if type(value) in (int, float) else value


def _error(text: bytes, value: object) -> object:
    return text.decode(errors="replace")
