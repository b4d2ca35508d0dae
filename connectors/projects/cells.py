"""The values of fields that each site defines for itself."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from zoneinfo import ZoneInfo

from connectors.projects.model import Cell

LARGEST = 10**15  # a larger number is an id, and a float would round it
# By the decimal mark, with or without marks between thousands. A leading zero makes a code.
_NUMBERS = {
    name: re.compile(
        rf"-?(?:0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[{group} ][0-9]{{3}})+)(?:[{mark}][0-9]+(?:E[+-]?\d\d?)?)?"
    )
    for name, mark, group in (("point", ".", ","), ("comma", ",", "."))
}
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(T.+)?")


def number_in(text: str, decimal: str | None = None) -> float | None:
    """Trackers write a point, but a spreadsheet may have saved the file again. 1,234 needs the source's `decimal`."""
    text = unicodedata.normalize("NFKC", text)
    fitting = [name for name, number in _NUMBERS.items() if number.fullmatch(text)]
    if not fitting or (len(fitting) > 1 and "," in text and not decimal):
        return None
    if (decimal if decimal in fitting else fitting[0]) == "comma":
        text = text.replace(".", "").replace(",", ".")
    number = float(re.sub("[, ]", "", text))
    return number if abs(number) < LARGEST else None


def cell_of(field: str, values: Iterable[str], zone: ZoneInfo) -> Cell:
    """Of values as an API writes them."""
    text = ", ".join(values)
    return Cell(field, text, number_in(text, "point"), _day_in(text, zone))


def _day_in(text: str, zone: ZoneInfo) -> date | None:
    with suppress(ValueError, OverflowError):
        if _ISO_DAY.fullmatch(text):
            moment = datetime.fromisoformat(text)
            return (moment.astimezone(zone) if moment.tzinfo else moment).date()
    return None
