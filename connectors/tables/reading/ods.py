"""An ods file can say "repeat this row and this cell", and calamine fills in every repeat before it returns any."""

import io
import re
import zipfile
from contextlib import suppress

from connectors.tables.grid import check_size

_REPEATED_ROW = re.compile(rb'number-rows-repeated="(\d{1,18})"([^>]*+)(?<!/)>')
_FILLED_CELL = re.compile(rb"<table:table-cell\b[^>]*?office:value-type=[^>]*")
_REPEATS = re.compile(rb'number-columns-repeated="(\d{1,18})"')


def check_repeats(data: bytes) -> None:
    """Counts filled cells only, since every sheet ends in repeated blanks. What it misses meets the memory limit."""
    xml, cells = b"", 0
    with zipfile.ZipFile(io.BytesIO(data)) as archive, suppress(KeyError):
        xml = archive.read("content.xml")
    for row in _REPEATED_ROW.finditer(xml):
        for cell in _FILLED_CELL.findall(xml, row.end(), xml.find(b"</table:table-row>", row.end())):
            cells += int(row[1]) * (int(across[1]) if (across := _REPEATS.search(cell)) else 1)
            check_size(cells, 1)
