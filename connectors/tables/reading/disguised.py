"""Exports named .xls that hold a web page, a web archive or Excel 2003 XML."""

import codecs
import email
import html
import re
from dataclasses import replace

from connectors.outcomes import Outcome, SourceError
from connectors.sources.files.decoding import decode_or_guess
from connectors.tables.grid import Grid, check_size
from connectors.tables.notes import Note

MAX_NESTED = 20
_MARKUP = re.compile(
    r"(?is)\s*<(?:(?:!doctype|html|\?xml|table|meta|head|style|div|(?:\w+:)?workbook)\b|[!a-z].*<table\b)"
)
_ARCHIVE = re.compile(r"(?is)\s*(?=[\w-]+:)(?=.*^mime-version:).*^content-type:\s*multipart/related", re.M)
_CHARSET = re.compile(
    r"""(?i)(?:charset|encoding)\s*=\s*["']?(windows-\d+|iso-8859-\d+|big5|gb\w+|shift.jis|euc-\w+|koi8-\w)"""
)
# What browsers take these names to mean.
_SUPERSETS = {"iso-8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932"}


def read_disguised(data: bytes, encoding: str | None) -> list[Grid] | None:
    """None if the file is none of them."""
    head = _head(data)
    if _ARCHIVE.match(head[:2_000]):
        return _archive(data, encoding)
    return _markup(data, encoding, head) if _MARKUP.match(head) else None


def _head(data: bytes) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data[:20_000].decode("utf-16" if is_wide else "utf-8-sig", errors="replace")


def _markup(data: bytes, encoding: str | None, head: str) -> list[Grid]:
    from connectors.tables.reading.html_tables import read_html
    from connectors.tables.reading.xml_2003 import NAMESPACE, read_xml

    declared = found[1].lower() if (found := _CHARSET.search(head)) else ""
    text, guess = decode_or_guess(data, encoding, _SUPERSETS.get(declared, declared))
    is_xml = NAMESPACE in head and not re.search(r"(?i)<html\b", head)
    notes = [Note("encoding_guessed", {"encoding": guess})] if guess else []
    return [replace(grid, notes=notes) for grid in (read_xml(text) if is_xml else [read_html(text)])]


def _archive(data: bytes, encoding: str | None) -> list[Grid]:
    """Excel saves each sheet as a page, beside one page that lists them and one that draws their tabs."""
    grids: list[Grid] = []
    names: list[str] = []
    if len(re.findall(rb"(?i)content-type:\s*(?:multipart|message)/", data)) > MAX_NESTED:
        raise SourceError(Outcome.MALFORMED, f"it nests more than {MAX_NESTED} web archives")
    for part in email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip()).walk():
        page = part.get_payload(decode=True)
        if part.get_content_type() != "text/html" or not isinstance(page, bytes):
            continue
        head = f"{_head(page)} charset={part.get_content_charset()}"
        if b"<x:ExcelWorksheet>" in page and not names:
            text = decode_or_guess(page, encoding, part.get_content_charset() if _CHARSET.search(head) else None)[0]
            names = re.findall(r"<x:ExcelWorksheet>\s*<x:Name>([^<]*)", text)
        if "tabstrip" not in str(part.get("Content-Location", "")) and b"<frameset" not in page:
            grids += _markup(page, encoding, head)
            check_size(sum(grid.height * len(grid.columns) for grid in grids), 1)
    if len(names) != len(grids):
        names = [f"Sheet{n}" for n in range(1, len(grids) + 1)]
    return [replace(grid, sheet=html.unescape(name)) for grid, name in zip(grids, names, strict=True)]
