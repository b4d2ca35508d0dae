"""Rules on single tables: who may read one, and which of its columns and rows."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import StringConstraints

from config.sections import Section
from config.sources import AnySource

ALL_ROWS = "all"
Condition = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


class TableAccess(Section):
    source: str | None = None  # the one that holds the table
    readers: list[str] | None = None  # groups or emails; absent means the source's
    column_readers: dict[str, list[str]] = {}  # each column is hidden from everyone else
    row_readers: dict[str, Condition] | None = None  # group or email: a SQL condition, or `all`

    @property
    def is_rule(self) -> bool:
        return any(getattr(self, key) != field.default for key, field in TableAccess.model_fields.items())

    def source_among(self, sources: Mapping[str, AnySource]) -> str:
        """Empty unless it is named and may hold tables, or is the only one that may."""
        able = [name for name, it in sources.items() if it.type in ("files", "google_sheets")]
        fitting = [name for name in able if self.source in (None, name)]
        return fitting[0] if len(fitting) == 1 else ""


@dataclass(frozen=True)
class Rule:
    """What one table's settings come to for one asker."""

    source: str
    closed: bool = False
    hidden: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()  # a row may be read if it meets any; with none, every row may

    @property
    def restricts(self) -> bool:
        return bool(self.closed or self.hidden or self.conditions)


def check_rule(
    table: str, rule: TableAccess, time: str | None, sources: Mapping[str, AnySource], groups: Collection[str]
) -> None:
    place = f"tables.{table}"
    for name in (table, *rule.column_readers):
        if not name or name != _as_listed(name):
            raise ValueError(f"{place}: access rules take names as `asktrail tables` lists them; {name!r} is not one")
    if table == "work_items":
        raise ValueError(
            f"{place} can't have access rules, since a project's status shows the same items."
            " Give each tracker source its own `readers`"
        )
    if not rule.source_among(sources):
        raise ValueError(f"{place}.source must name the `files` or `google_sheets` source that holds the table")
    if time and _as_listed(time) in rule.column_readers:
        raise ValueError(f"{place}.column_readers can't hide the `time` column, which dates every answer")
    named = {"readers": rule.readers or [], "row_readers": list(rule.row_readers or {})}
    named["column_readers"] = [reader for readers in rule.column_readers.values() for reader in readers]
    for key, readers in named.items():
        check_readers(f"{place}.{key}", readers, groups)


def check_readers(place: str, readers: Collection[str], groups: Collection[str]) -> None:
    for reader in readers:
        if "@" not in reader and reader not in groups:
            raise ValueError(f"{place} names {reader!r}, which is not under `groups`")


def _as_listed(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.lower()))
