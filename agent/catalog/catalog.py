"""The names that one asker can use: tables, metrics, projects and glossary terms."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from agent.catalog.backlog import StillReading
from agent.catalog.profiles.naming import parted
from agent.catalog.profiles.profile import Profile
from agent.catalog.profiles.profiler import Profiler
from agent.catalog.taught import Taught
from agent.catalog.withheld import closed_part
from agent.language.tokens import key
from config.settings import MetricSettings
from connectors.outcomes import Gap
from connectors.tables.model import Column, Table
from connectors.tables.stored.derived import wide_form
from connectors.tables.stored.restriction import View
from connectors.text import Glossary, identifier

WORK_ITEMS = "work_items"


@dataclass(frozen=True)
class Catalog:
    tables: dict[str, Table]
    descriptions: dict[str, str]  # by table
    profiler: Profiler
    metrics: dict[str, MetricSettings]  # one whose table is out of reach keeps only its name and synonyms
    out_of_reach: dict[str, tuple[Gap, ...]]  # why, by metric
    projects: tuple[str, ...]
    glossary: Glossary
    gaps: tuple[Gap, ...]  # sources and files whose tables did not load, and parts that rules withhold
    pending: tuple[str, ...] = ()  # those of the sources that may yet answer
    closed: dict[str, Gap] = field(default_factory=dict)  # by the name that a rule gives the table; never listed
    taught: Taught = field(default_factory=Taught)

    @property
    def still_reading(self) -> tuple[StillReading, ...]:
        """While there are any, a name that the catalog lacks may yet turn up."""
        return tuple(it for it in self.gaps if isinstance(it, StillReading))

    @cached_property
    def spaced_names(self) -> dict[str, str]:
        """`unit price` for the column `unitprice`, if its header is UnitPrice."""
        headers = {(it.name, it.header) for table in self.tables.values() for it in table.columns}
        return {name: found for name, header in sorted(headers) if (found := parted(name, header)) != name}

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
        alike = (it for it in table.columns if key(it.name) in wanted)
        return table.column(identifier(name)) or next(alike, None)

    def foremost(self, names: Iterable[str]) -> list[str]:
        """Of tables that would all do: not a part beside its whole, an old version, or a long form beside its own."""
        tables = {name: self.tables[name] for name in names}
        return [name for name, it in tables.items() if it.successor not in tables and wide_form(it) not in tables]

    def profile(self, table: Table) -> Profile:
        return self.profiler.profile(table)

    def _keys(self, name: str) -> set[tuple[str, ...]]:
        return {key(other) for other in self.glossary.names_for(name)}


def names_in(sql: str) -> set[str]:
    """Every word outside its strings: more than the tables and columns that it uses, never fewer."""
    pieces = re.findall(r"""--.*|/\*[\s\S]*?\*/|"[^"]*"|'[^']*'|\w+""", sql)
    return {identifier(it) for it in pieces if not it.startswith(("'", "--", "/*"))}
