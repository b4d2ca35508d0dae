"""What each column is for, and which one dates a row."""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise

from agent.catalog.profiles.naming import (
    called,
    ends_in,
    is_called,
    is_named,
    is_named_for,
    says_only,
    subject_of,
    subjects,
)
from agent.catalog.profiles.stamps import read_stamp
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from config.settings import Role
from connectors.dates import ROC_OFFSET
from connectors.tables.model import Column, Table
from connectors.text import has_han

TEXT_CHARS = 60  # values that are longer on average are sentences and not names
FULL_GRID = 0.7
PHONE_DIGITS = 7
FIRST_DOOR = 100
WESTERN_YEARS, ROC_YEARS = range(1801, 2200), range(60, 131)
_STATED_RATE = re.compile(r"(?<![A-Za-z\d])\d\d?(?:\.\d+)?%")  # Tax 5% is an amount


def role_of(column: Column, table: Table) -> Role:
    """A level is given as an amount here: only its table's dates can make it one."""
    if column.is_transcript:
        return "text"
    if column.is_date or is_year(column):
        return "time"
    is_serial = ends_in(column, "number_word") and table.is_key(column) and _is_dense(column)
    if is_serial or _numbers_doors(column, table) or (is_code(column) and not _is_among_figures(column, table)):
        return "id"
    if column.is_number:
        return "rate" if _is_rate(column) else "amount"
    shown = column.values[:20]
    return "text" if sum(map(len, shown)) > TEXT_CHARS * len(shown) else "label"


def holds_years(column: Column) -> bool:
    return _lies_in(column, WESTERN_YEARS) or bool(year_offset(column))


def is_year(column: Column) -> bool:
    return holds_years(column) and _is_called_year(column)


def year_offset(column: Column) -> int:
    """What turns its years into Western ones: under 年度, 112 is 2023."""
    return ROC_OFFSET * (_lies_in(column, ROC_YEARS) and has_han(column.header) and _is_called_year(column))


def _lies_in(column: Column, years: range) -> bool:
    return column.is_number and all(it and it.isdecimal() and int(it) in years for it in (column.low, column.high))


def _is_called_year(column: Column) -> bool:
    return any(
        "year" in lexicon().roles.get(lexicon().without("fiscal", key(it))[0] or ("year",), ()) for it in called(column)
    )


def is_code(column: Column) -> bool:
    """Whether its name says that it identifies things."""
    if column.type not in ("BIGINT", "INTEGER", "VARCHAR") or column.currency or column.unit:
        return False
    is_run_together = any(
        len(key(it)) == 1 and it.lower().endswith("id") and key(it) not in subjects(column) for it in called(column)
    )
    # An invoice number names an invoice, and a visitor number may count visitors.
    is_numbered = ends_in(column, "number_word") and (not column.is_number or is_called(column, "document", "holder"))
    return ends_in(column, "code_word") or is_run_together or is_numbered or _is_serial(column)


def has_readings(table: Table, time: Column | None, roles: Mapping[str, Role]) -> bool:
    """Whether each date has a row for much the same things, or the table has just one row a date."""
    if not time or time.distinct < 2:
        return False
    if table.is_key(time):
        others = (it for it in table.columns if it != time)
        names_others = any(roles[it.name] in ("id", "label") and it.distinct > 1 > it.blanks for it in others)
        return bool(table.structure.running) or not names_others
    if time.name not in (names := table.structure.key) or any(roles[it] not in ("id", "label", "time") for it in names):
        return False
    widest = max(it.distinct for it in table.columns if it.name in names and it != time)
    return table.rows >= FULL_GRID * widest * time.distinct


def is_level(column: Column, table: Table, time: Column | None, roles: Mapping[str, Role]) -> bool:
    """One stock or balance, recorded again and again. The balances of different accounts add up like any amounts."""
    if not is_called(column, "snapshot") or is_called(column, "movement") or ends_in(column, "way"):
        return False
    if column.name in table.structure.running or has_readings(table, time, roles):
        return True
    names = [it for it in table.columns if roles[it.name] in ("id", "label")]
    if not time or time.distinct < 2 or any(map(table.is_key, names)):
        return False
    return time.name in table.structure.key or not table.structure.key


def main_date(table: Table) -> Column | None:
    """None if nothing sets one date apart from the others."""
    dates = [it for it in table.columns if it.is_date and not is_called(it, "birth")]
    if len(dates := dates or [it for it in table.columns if is_year(it)]) < 2:
        return next(iter(dates), None)
    own = subject_of(table)[-1:]
    plain = [it for it in dates if not is_called(it, "later_date")]
    tests: list[tuple[list[Column], Callable[[Column], bool]]] = [
        (dates, lambda it: any(is_named_for(table, each) or _share_root(each[-1:], own) for each in subjects(it))),
        (plain, lambda it: () in subjects(it) or any(lexicon().is_one_of("bare_date", name) for name in called(it))),
        (plain, lambda it: is_called(it, "hiring") and is_named(table, "staff")),
        (plain, lambda it: is_called(it, "first_date", "document")),
        (plain, lambda it: is_called(it, "hiring")),
        (plain, lambda it: True),
    ]
    fitting = next((found for among, test in tests if (found := list(filter(test, among)))), [])
    return fitting[0] if len(fitting) == 1 else None


def period_label(table: Table) -> Column | None:
    """Periods that the calendar can't place, such as Jan and Feb or P1 and P2."""

    def holds_periods(column: Column) -> bool:
        if any(lexicon().is_one_of("bare_date", it) for it in called(column)):
            return True
        read = (read_stamp(it) for it in column.values[:12])
        return bool(column.values) and all(it.stamp and not it.rest.strip() for it in read)

    return next((it for it in table.columns if it.distinct > 1 and not it.is_date and holds_periods(it)), None)


def _share_root(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """As `shipped` and `shipment` do."""
    return bool(one and other) and len(one[0]) > 3 and one[0][:4] == other[0][:4]


def _is_rate(column: Column) -> bool:
    largest = max(abs(float(it or 0)) for it in (column.low, column.high))
    may_be_one = is_called(column, "maybe_rate") and not ends_in(column, "moved")  # Discount, but not Discount Amount
    most = 1 if may_be_one else 100 if is_called(column, "fraction") else -1
    if column.percent or "%" in _STATED_RATE.sub("", column.header):
        return True
    if ends_in(column, "money") and not is_called(column, "per_one"):  # as Flat Rate Fees does
        return False
    return is_called(column, "rate") or (largest <= most and not column.currency)


def _is_among_figures(column: Column, table: Table) -> bool:
    """Mobile after Desktop, No after Yes and Store after Online count something. Phone numbers are longer."""
    if not column.is_number:
        return False
    if says_only(column, "phone"):
        return len(column.high or "") < PHONE_DIGITS
    before = next((one for one, other in pairwise(table.columns) if other is column), None)
    if not (before and before.is_number and says_only(column, "also_counted")):
        return False
    return not (is_year(before) or is_code(before) or is_called(before, "money", "moved", "price"))


def _is_serial(column: Column) -> bool:
    """A column that is just called Voucher, of long numbers that all have as many digits."""
    is_bare = any(lexicon().is_one_of("numbered", it) and not it.lower().endswith("s") for it in called(column))
    return is_bare and column.is_number and len(column.low or "") == len(column.high or "") > 2


def _numbers_doors(column: Column, table: Table) -> bool:
    """Under Unit, 1204 and 310 are flats. Numbers of things sold start low and repeat."""
    is_bare = any(lexicon().is_one_of("dwelling", it) and not it.lower().endswith("s") for it in called(column))
    if not is_bare or column.type != "BIGINT" or column.currency:
        return False
    return int(column.low or 0) > FIRST_DOOR or (table.is_key(column) and table.rows > 4)


def _is_dense(column: Column) -> bool:
    return column.distinct > 4 and float(column.high or 0) - float(column.low or 0) < 2 * column.distinct
