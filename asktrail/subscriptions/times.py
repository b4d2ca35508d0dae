"""Reads a timing from the words of a request."""

import re
from collections.abc import Sequence
from typing import Any, get_args

from agent.language.numbers import COUNT, whole_number
from asktrail.schedules.timing import LAST_DAY, Every, Timing
from asktrail.subscriptions.words import Word

UNITS = get_args(Every)
USUAL_HOURS = {"morning": 9, "noon": 12, "afternoon": 14, "evening": 18}
WEEKDAYS = ("weekday", "every_weekday", "further_weekday")
RECURRING = ("every", "every_weekday", *(f"every_{it}" for it in UNITS))
TIME_ROLES = {*RECURRING, *UNITS, *WEEKDAYS, *USUAL_HOURS, "clock", "month_day", "first_day", "last_day"}


def timing_of(words: Sequence[Word]) -> Timing | None:
    """None if they name no time. Raises ValueError unless they all fit one timing that comes round."""
    if not (words := [it for it in words if it.role in TIME_ROLES]):
        return None
    roles = [it.role for it in words]
    units: set[Any] = {unit for it in roles if (unit := it.removeprefix("every_")) in UNITS}
    weekdays = sorted({it.place % 7 + 1 for it in words if it.role in WEEKDAYS})
    days = [_day(it) for it in words if it.role in ("month_day", "first_day", "last_day")]
    parts, clocks = [it for it in roles if it in USUAL_HOURS], [it.text for it in words if it.role == "clock"]
    units |= {"week"} if weekdays else set()
    units = units or ({"day"} if parts else set())
    is_stray = any(
        it == "further_weekday" and before not in WEEKDAYS for before, it in zip(["", *roles], roles, strict=False)
    )
    if is_stray or len(units) != 1 or not set(roles) & set(RECURRING) or max(len(days), len(parts), len(clocks)) > 1:
        raise ValueError
    every = units.pop()
    if (days and every not in ("month", "quarter")) or (every == "hour" and (parts or clocks)):
        raise ValueError
    given: dict[str, Any] = {"weekdays": weekdays, "day": days and days[0]}
    hour, minute = _time(clocks[0], "".join(parts)) if clocks else (USUAL_HOURS[parts[0] if parts else "morning"], 0)
    return Timing(every=every, hour=hour, minute=minute, **{name: it for name, it in given.items() if it})


def _day(word: Word) -> int:
    if word.role != "month_day":
        return 1 if word.role == "first_day" else LAST_DAY
    if not (day := _numbers(word.text)[0]):
        raise ValueError
    return day


def _time(clock: str, part: str) -> tuple[int, int]:
    hour, minute, *_ = *_numbers(clock), 30 * ("半" in clock)
    if half := re.search(r"([ap])\.?m", clock):
        if not 1 <= hour <= 12 or (part and (part == "morning") != (half[1] == "a")):
            raise ValueError
        return hour % 12 + 12 * (half[1] == "p"), minute
    if part:
        hours = {"morning": range(12), "noon": range(11, 14), "afternoon": range(12, 19), "evening": range(17, 24)}[
            part
        ]
        (hour,) = (it for it in (hour, hour + 12) if it in hours)
        return hour, minute
    # Nobody means the small hours by "at 5".
    return hour + 12 * (1 <= hour <= 6 and not clock.removeprefix("at ").startswith("0")), minute


def _numbers(text: str) -> list[int]:
    return [whole_number(it) for it in re.findall(rf"\d+|{COUNT}", text)]
