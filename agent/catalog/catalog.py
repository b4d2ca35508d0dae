"""The names that one asker can use: tables, metrics, projects and glossary terms."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from agent.catalog.withheld import closed_part
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from config.settings import MetricSettings, TableSettings
from connectors.outcomes import Gap
from connectors.tables.model import Column, Table
from connectors.tables.restriction import View
from connectors.text import Glossary, identifier

_UNDECLARED = TableSettings()
WORK_ITEMS = "work_items"


@dataclass(frozen=True)
class Catalog:
    tables: dict[str, Table]
    table_settings: dict[str, TableSettings]
    metrics: dict[str, MetricSettings]  # one whose table is out of reach keeps only its name and synonyms
    out_of_reach: dict[str, tuple[Gap, ...]]  # why, by metric
    projects: tuple[str, ...]
    glossary: Glossary
    gaps: tuple[Gap, ...]  # sources and files whose tables did not load, and parts that rules withhold
    pending: tuple[str, ...] = ()  # those of the sources that may yet answer
    closed: dict[str, Gap] = field(default_factory=dict)  # by the name that a rule gives the table; never listed

    def denials(self, names: Iterable[str], tables: Iterable[Table]) -> tuple[Gap, ...]:
        """For names of closed tables, and of hidden columns of these tables."""
        views = [it for it in tables if isinstance(it, View)]
        if not (views or self.closed):
            return ()
        wanted = {identifier(other) for name in names for other in self.glossary.names_for(name)}
        hiding = [it for it in views if any(map(it.hides, wanted))]
        gaps = [gap for name, gap in self.closed.items() if name in wanted]
        return tuple(dict.fromkeys([*gaps, *(closed_part(it.source, it.name, "columns") for it in hiding)]))

    def metric_named(self, name: str) -> str | None:
        wanted = self._keys(name)
        exact = [metric for metric in self.metrics if key(metric) == key(name)]
        alike = [metric for metric, about in self.metrics.items() if wanted & set(map(key, [metric, *about.synonyms]))]
        return next(iter(exact or alike), None)

    def table_named(self, name: str) -> Table | None:
        wanted = self._keys(name)
        return self.tables.get(name) or next((t for t in self.tables.values() if key(t.name) in wanted), None)

    def column_named(self, table: Table, name: str) -> Column | None:
        wanted = self._keys(name)
        return table.column(identifier(name)) or next((c for c in table.columns if key(c.name) in wanted), None)

    def settings_of(self, table: Table) -> TableSettings:
        return self.table_settings.get(table.name, _UNDECLARED)

    def time_column(self, table: Table) -> Column | None:
        """The column that dates a row: the declared one, or else the only one that could."""
        if declared := self.settings_of(table).time:
            return self.column_named(table, declared)
        dates = [column for column in table.columns if column.is_date]
        dates = dates or [c for c in table.columns if holds_years(c) and "year" in lexicon().roles.get(key(c.name), ())]
        return dates[0] if len(dates) == 1 else None

    def _keys(self, name: str) -> set[tuple[str, ...]]:
        return {key(other) for other in self.glossary.names_for(name)}


def names_in(sql: str) -> set[str]:
    """Every word outside its strings: more than the tables and columns that it uses, never fewer."""
    pieces = re.findall(r"""--.*|/\*[\s\S]*?\*/|"[^"]*"|'[^']*'|\w+""", sql)
    return {identifier(it) for it in pieces if not it.startswith(("'", "--", "/*"))}


def holds_years(column: Column) -> bool:
    bounds = (column.low or "", column.high or "")
    return column.is_number and all(bound.isdecimal() and 1800 < int(bound) < 2200 for bound in bounds)
