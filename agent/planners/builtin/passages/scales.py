"""Finds the step of a scale, such as days of leave by years of service, on which a given case falls."""

import math
import re
from collections.abc import Sequence

from agent.language.workplace.prose import Quantity, prose


def steps_for(given: Quantity, lines: Sequence[str]) -> list[int]:
    """Their positions. A case on the edge of two steps gets both, and one that can't be placed gets none."""
    bounds = {n: found for n, line in enumerate(lines) if (found := _bounds(line, given.unit))}
    fitting = {n: (low, high) for n, (low, high) in bounds.items() if low <= given.number <= high}
    if len(bounds) < 2 or not fitting:
        return []
    highest = max(low for low, _ in fitting.values())
    return [n for n, (low, high) in fitting.items() if low == highest or high < math.inf]


def _bounds(line: str, unit: str) -> tuple[float, float] | None:
    said = prose(line.split(" | ")[0])
    margin = 0.5 * bool(said.shows("short_of") and not said.shows("up_to"))  # "under 3 years" leaves 3 out
    header, _, cell = said.text.partition(": ")
    numbers = [it.number for it in said.quantities() if it.unit == unit]
    if " | " in line and unit in prose(header).words and not any(said.quantities()):  # "Years of service: 3"
        numbers = [int(it) for it in re.findall(r"\d{1,9}(?!\d)", cell)] if "." not in cell else []
    match numbers:
        case [low, high, *_] if low < high:
            return low, high - margin
        case [number, *_]:
            return (0, number - margin) if margin or said.shows("up_to") else (number, math.inf)
    return None
