"""The gap that a table's access rule leaves: a part of a source that is otherwise open."""

from dataclasses import dataclass
from typing import Literal

from connectors.outcomes import Gap, Outcome

Part = Literal["tables", "columns", "rows"]
Fault = Literal["unmatched", "clash", "filter", "column", "shifted"]


@dataclass(frozen=True)
class Withheld(Gap):
    part: Part = "tables"
    fault: Fault | None = None  # why a rule closes more than it says


def closed_tables(source: str, fault: Fault | None = None) -> Withheld:
    return Withheld(source, Outcome.PERMISSION_DENIED, "some of its tables are closed to this person", fault=fault)


def closed_part(source: str, table: str, part: Part) -> Withheld:
    detail = f"some {part} of {table} are closed to this person"
    return Withheld(source, Outcome.PERMISSION_DENIED, detail, table, part=part)


def are_rows(gap: Gap) -> bool:
    return isinstance(gap, Withheld) and gap.part == "rows"
