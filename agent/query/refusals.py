"""Why arguments make no query. The three are kept apart, as their outcomes are."""

from dataclasses import dataclass
from typing import Literal

from connectors.outcomes import Gap


class Invalid(Exception):
    """The message tells the planner how to mend it."""


@dataclass
class Closed(Exception):
    """It needs something that the asker may not read, or that did not load."""

    gaps: tuple[Gap, ...]


@dataclass
class Absent(Exception):
    reason: Literal["metric", "value", "rows", "period"]
    what: str
    table: str = ""
    within: str = ""
    near: tuple[str, ...] = ()
