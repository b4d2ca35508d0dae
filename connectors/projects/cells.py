"""The values of fields that each site defines for itself."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from zoneinfo import ZoneInfo

from connectors.projects.model import Cell

MAX_DIGITS = 15  # a longer number is an id, and a float would round it
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+(?:E-?[0-9]{1,2})?)?")
_GROUPED = {"point": re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?"), "comma": re.compile(r"-?\d{1,3}(\.\d{3})+(,\d+)?")}
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(T.+)?")


def number_in(text: str, decimal: str | None = None) -> float | None:
    """Trackers write a point, but a spreadsheet may have saved the file again. 1,234 needs the source's `decimal`."""
    if decimal and _GROUPED[decimal].fullmatch(text):
        text = text.replace("," if decimal == "point" else ".", "")
    if decimal == "comma" or not _GROUPED["point"].fullmatch(text):
        text = text.replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) and len(text.partition(".")[0]) <= MAX_DIGITS else None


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
