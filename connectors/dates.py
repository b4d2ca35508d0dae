"""Reads a written day or time of day, for tables, trackers and documents alike.

Each of those finds the text itself, and decides what to do when the order of day and month is open: a column says what
it assumed, an export is refused, and a document goes undated.
"""

import datetime as dt
import re

MONTHS = (
    "jan january januar januari janvier enero ene gennaio janeiro",
    "feb february februar februari février febrero febbraio fevereiro",
    "mar march märz mars maart marzo março",
    "apr april avril abril abr aprile",
    "may mai maj mei mayo maggio maio",
    "jun june juni juin junio giugno junho",
    "jul july juli juillet julio luglio julho",
    "aug august augusti augustus août agosto ago",
    "sep sept september septembre septiembre settembre setembro",
    "oct october okt oktober octobre octubre ottobre outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember des desember décembre diciembre dic dicembre dezembro",
)
ORDERS = ("dmy", "mdy", "ymd")
ROC_OFFSET = 1911
_MONTH_NUMBERS = {name: number for number, names in enumerate(MONTHS, 1) for name in names.split()}


def read_day(text: str, order: str, roc: bool = False) -> dt.date | None:
    parts = re.findall(r"\d+", text)
    named = [_MONTH_NUMBERS[word] for word in re.findall(r"[^\W\d]+", text.lower()) if word in _MONTH_NUMBERS]
    if named:
        year_first = len(parts[0]) == 4 or len(parts) == 1
        year, month, day = parts[0 if year_first else 1], str(named[0]), [*parts, "1"][1 if year_first else 0]
    elif len(parts) == 2:
        year, month, day = *(parts[::-1] if len(parts[1]) == 4 else parts), "1"
        if not re.fullmatch(r"(19|20|21)\d\d|1[01]\d", year) and "年" not in text:
            return None  # a part number, such as 4512-03
    elif len(parts[0]) > 2 or "年" in text or "民國" in text or (order == "ymd" and len(parts[2]) < 3):
        year, month, day = parts
    elif order == "ymd":
        return None
    else:
        day, month, year = parts if order == "dmy" else (parts[1], parts[0], parts[2])
    number = int(year)
    if len(year) == 1 or (len(year) == 3 and number > 199) or (len(year) == 4 and number < 1000):
        return None
    if len(year) < 4:
        is_roc = roc or len(year) == 3 or ("年" in text and number >= 50)
        number += ROC_OFFSET if is_roc else 2000 if number < 50 else 1900
    try:
        return dt.date(number, int(month), int(day))
    except ValueError:
        return None


def read_seconds(text: str) -> int | None:
    hour, minute, second = [*map(int, re.findall(r"\d+", text)), 0, 0, 0][:3]
    if half := re.search("[ap上下]", text.lower()):
        hour = hour % 12 + 12 * (half[0] in "p下")
    return hour * 3600 + minute * 60 + second if hour <= 24 and minute < 60 and second <= 60 else None
