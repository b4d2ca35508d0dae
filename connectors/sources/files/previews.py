"""Takes the text at the top of a file's sheets, in about a hundredth of the time that reading it would take.

It runs in the main process, so it reads a bounded number of bytes and parses no XML.
"""

import html
import re
import zipfile
import zlib
from pathlib import Path

from connectors.sources.files.listing import SourceFile
from connectors.sources.files.tracker_recognition import readings_of
from connectors.tables.source import Preview

TOP_ROWS = 20
TOP_BYTES, MOST_TOP_BYTES = 8_000, 128_000  # of each sheet; the second is for one with wide rows
MOST_TEXT_BYTES = 8_000_000
MOST_SHEETS = 100
_SHEET_PART = re.compile(r"xl/worksheets/[^/]+\.xml")
_SHEET_NAME = re.compile(r'<sheet [^<>]{0,200}?name="([^"<]*)"')
_SHARED = re.compile(rb't="s"[^<>]{0,80}>\s*<v>(\d{1,9})<')
_OWN_TEXT = re.compile(rb't="str"[^<>]{0,80}>(?:<f[^<>]*>[^<]*(?:</f>)?)?<v>([^<]*)|<is>(.{0,2000}?)</is>', re.S)
_TAG = re.compile(rb"<[^<>]*>")


def preview_of(file: SourceFile, encoding: str | None) -> Preview | None:
    """None if only reading the whole file can tell, as with xls, xlsb and ods."""
    try:
        if file.suffix in (".xlsx", ".xlsm"):
            return _of_workbook(file.path)
        return _of_text(file.path, encoding) if file.suffix in (".csv", ".tsv") else None
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, RuntimeError):
        return None


def _of_text(path: Path, encoding: str | None) -> Preview | None:
    with path.open("rb") as stream:
        head = stream.read(MOST_TOP_BYTES // 4)
    if not head or head.lstrip(b"\xef\xbb\xbf \r\n").startswith((b"<", b"PK\x03\x04", b"\xd0\xcf", b"MIME-")):
        return None
    texts = [*readings_of(head), *([head.decode(encoding, errors="replace")] if encoding else [])]
    return Preview([], ["\n".join(line for text in texts for line in text.splitlines()[:TOP_ROWS])])


def _of_workbook(path: Path) -> Preview | None:
    with zipfile.ZipFile(path) as archive:
        parts = list(filter(_SHEET_PART.fullmatch, archive.namelist()))
        names = _SHEET_NAME.findall(_head(archive, "xl/workbook.xml", MOST_TOP_BYTES).decode())
        if not names or not 0 < len(parts) <= MOST_SHEETS:
            return None
        tops = [_top(archive, part) for part in parts]
        places = [set(map(int, _SHARED.findall(top))) for top in tops]
        shared = _head(archive, "xl/sharedStrings.xml", MOST_TEXT_BYTES) if any(places) else b""
    if b"<si/>" in shared:
        return None
    texts = shared.split(b"</si>")[:-1]  # a text past these raises IndexError
    cells = (
        [*map(texts.__getitem__, sorted(own)), *map(b"".join, _OWN_TEXT.findall(top))]
        for top, own in zip(tops, places, strict=True)
    )
    return Preview(
        list(map(html.unescape, names)), [html.unescape(_TAG.sub(b"", b"\n".join(it)).decode()) for it in cells]
    )


def _top(archive: zipfile.ZipFile, part: str) -> bytes:
    with archive.open(part) as stream:
        xml = stream.read(TOP_BYTES)
        while xml.count(b"</row>") < TOP_ROWS and len(xml) < MOST_TOP_BYTES and (more := stream.read(len(xml))):
            xml += more
    if b"<sheetData" not in xml:
        raise ValueError("written in an unusual way")
    return b"".join(xml.split(b"</row>", TOP_ROWS)[:TOP_ROWS])


def _head(archive: zipfile.ZipFile, part: str, size: int) -> bytes:
    with archive.open(part) as stream:
        return stream.read(size)
