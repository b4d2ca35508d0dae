"""Puts labels that are dates in order, with the periods that are missing between them."""

import re
from collections.abc import Callable, Collection
from datetime import date
from math import gcd

MAX_PERIODS = 2_000
_DAY, _MONTH = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII), re.compile(r"\d{4}-(0[1-9]|1[0-2])", re.ASCII)
_QUARTER, _YEAR = re.compile(r"\d{4}-Q[1-4]", re.ASCII), re.compile(r"\d{4}", re.ASCII)


def timeline(labels: Collection[str], *, are_periods: bool) -> list[str]:
    """Empty unless they are all days, months or quarters. Years count only if they are known to be periods."""

    def are(pattern: re.Pattern[str]) -> bool:
        return all(map(pattern.fullmatch, labels))

    if len(set(labels)) < 2:
        return []
    if are(_MONTH):
        return _filled([_month(it) for it in labels], 1, _month_label)
    if are(_QUARTER):
        return _filled([int(it[:4]) * 4 + int(it[6]) - 1 for it in labels], 1, lambda n: f"{n // 4:04}-Q{n % 4 + 1}")
    if are(_YEAR) and are_periods:
        return _filled([int(it) for it in labels], 1, lambda n: f"{n:04}")
    return _of_days(labels) if are(_DAY) else []


def _of_days(labels: Collection[str]) -> list[str]:
    """A week, a month, a quarter or a year may go by its first day."""
    try:
        days = [date.fromisoformat(it).toordinal() for it in labels]
    except ValueError:
        return []
    if all(it.endswith("-01") for it in labels):
        months = [_month(it) for it in labels]
        return _filled(months, _step(months, 12, 3), lambda n: f"{_month_label(n)}-01")
    return _filled(days, _step(days, 7), lambda n: str(date.fromordinal(n)))


def _step(places: list[int], *sizes: int) -> int:
    common = gcd(*(it - places[0] for it in places))
    return next((it for it in sizes if common % it == 0), 1)


def _filled(places: list[int], step: int, label: Callable[[int], str]) -> list[str]:
    span = range(min(places), max(places) + 1, step)
    return list(map(label, span)) if len(span) <= MAX_PERIODS else []


def _month(label: str) -> int:
    return int(label[:4]) * 12 + int(label[5:7]) - 1


def _month_label(n: int) -> str:
    return f"{n // 12:04}-{n % 12 + 1:02}"
