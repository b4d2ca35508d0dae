"""Applies one asker's table rules to what a source loaded. A rule that no longer fits closes what it may have meant."""

import hashlib
import re
from collections.abc import Hashable
from dataclasses import replace
from datetime import date
from pathlib import PurePosixPath

from agent.catalog.withheld import closed_part, closed_tables
from config.access import Asker
from config.settings import Settings
from config.table_access import ALL_ROWS, Rule, TableAccess
from connectors.deadline import Deadline
from connectors.outcomes import Gap, SourceError
from connectors.sandbox.runner import Sandbox
from connectors.tables.model import Table
from connectors.tables.naming import may_hold
from connectors.tables.stored.restriction import BrokenRule, ViewCache, without_details


class TableRules:
    def __init__(self, settings: Settings, asker: Asker, today: date, cache: ViewCache, sandbox: Sandbox) -> None:
        self._today, self._cache, self._sandbox = today, cache, sandbox
        self._all = {
            name: rule_for(asker, it, it.source_among(settings.sources))
            for name, it in settings.tables.items()
            if it.is_rule
        }
        self.binding = {name: rule for name, rule in self._all.items() if rule.restricts}

    @property
    def mark(self) -> str:
        """Changes with what the asker may read. Empty if no rule binds them."""
        digest = hashlib.sha256(ascii(sorted(self.binding.items())).encode()).hexdigest()
        return f"#{digest[:16]}" if self.binding else ""

    @property
    def key(self) -> Hashable:
        """Equal for two askers only if `apply` gives them the same."""
        return tuple(self.binding.items()), self._today

    def apply(
        self, source: str, tables: list[Table], unread: list[Gap], deadline: Deadline
    ) -> tuple[list[Table], list[Gap]]:
        """What the asker may have of a source's tables and of its unreadable files, and what is withheld."""
        own = {name: rule for name, rule in self.binding.items() if rule.source == source}
        absent = own.keys() - {table.name for table in tables}
        if any(not any(_may_hold(gap, name) for gap in unread) for name in absent):
            return [], [closed_tables(source, "unmatched")]  # any table here may be that one, renamed
        gaps: list[Gap] = [closed_tables(source)] if any(rule.closed for rule in own.values()) else []
        for gap in unread:
            rules = [rule for name, rule in own.items() if _may_hold(gap, name)]
            if not (rules and all(rule.closed for rule in rules)):
                gaps.append(replace(gap, detail="") if rules else gap)
        unruled = {_family(it.name) for it in tables if it.name not in self._all or self._all[it.name].source != source}
        sheets = {(table.file, table.sheet) for table in tables if table.name in own}
        allowed = []
        for table in tables:
            kin = [rule for name, rule in self.binding.items() if _family(name) == _family(table.name)]
            if kin and _family(table.name) in unruled:  # which of them is called what depends on their order
                gaps.append(closed_tables(source, None if all(rule.closed for rule in kin) else "clash"))
            elif table.name not in own:
                shares = (table.file, table.sheet) in sheets
                allowed.append(replace(table, notes=without_details(table.notes, table.columns)) if shares else table)
            elif not (rule := own[table.name]).closed:
                try:
                    allowed.append(self._cache.restrict(table, rule, self._sandbox, self._today, deadline))
                except BrokenRule as broken:
                    gaps.append(closed_tables(source, broken.fault))
                except SourceError as error:
                    gaps.append(error.gap(source, table.file))
                else:
                    gaps += [closed_part(source, table.name, "rows")] if rule.conditions else []
                    gaps += [closed_part(source, table.name, "columns")] if rule.hidden else []
        return allowed, gaps


def rule_for(asker: Asker, access: TableAccess, source: str) -> Rule:
    def is_among(readers: list[str] | None) -> bool:
        return readers is None or asker.is_among(readers)

    conditions = {condition for reader, condition in (access.row_readers or {}).items() if is_among([reader])}
    if not is_among(access.readers) or (access.row_readers is not None and not conditions):
        return Rule(source, closed=True)
    hidden = sorted(column for column, readers in access.column_readers.items() if not is_among(readers))
    return Rule(source, False, tuple(hidden), () if ALL_ROWS in map(str.lower, conditions) else (*sorted(conditions),))


def _family(table: str) -> str:
    """The name without the suffix that a clash adds."""
    return re.sub(r"(_\d{1,3})+$", "", table)


def _may_hold(unread: Gap, table: str) -> bool:
    return may_hold(PurePosixPath(unread.item).stem, table)
