"""A workspace's sources as one asker may see them. Closed sources stop here: nothing past this reads them."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path, PurePosixPath

from agent.catalog import WORK_ITEMS, Catalog
from config.access import Asker
from config.settings import MetricSettings, Settings
from connectors.connect import Connection
from connectors.deadline import Deadline, ask_each
from connectors.documents.library import Library
from connectors.outcomes import Gap, Kind, Outcome
from connectors.projects.tracker import Trackers
from connectors.tables.cache import TableCache
from connectors.tables.model import Table
from connectors.tables.naming import may_hold, name_apart
from connectors.tables.sandbox import Sandbox
from connectors.text import Glossary, identifier


@dataclass(frozen=True)
class Source:
    """All that anyone may learn of a source, readable or not."""

    name: str
    description: str
    contact: str
    kinds: list[Kind]
    readable: bool


class Sources:
    def __init__(
        self,
        settings: Settings,
        connections: Mapping[str, Connection],
        asker: Asker,
        today: date,
        cache: Path,
        sandbox: Sandbox,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.listed = {
            name: Source(name, it.settings.description, it.settings.contact, it.kinds, asker.may_read(it.settings))
            for name, it in connections.items()
        }
        # Open sources come first, so that a table's name means the same to everyone who can see it.
        ordered = sorted(connections.items(), key=lambda entry: entry[1].settings.readers is not None)
        readable = {name: it for name, it in ordered if self.listed[name].readable}
        self.glossary = Glossary(settings.glossary)
        self.sandbox = sandbox
        documents = {name: it.documents for name, it in readable.items() if it.documents}
        self.library = Library(cache / "index", documents, self.glossary, settings.embeddings, progress)
        projects = {name: it.projects for name, it in readable.items() if it.projects}
        self.trackers = Trackers(projects, self.glossary, today)
        self._settings = settings
        self._tables = {name: it.tables for name, it in readable.items() if it.tables}
        self._may_hold = {name: it.may_hold for name, it in connections.items()}
        self._cache = TableCache(cache / "tables", settings.timezone)
        self._catalog: Catalog | None = None
        self._loading = threading.Lock()

    def readable(self, kind: Kind) -> list[str]:
        return [source.name for source in self.listed.values() if source.readable and kind in source.kinds]

    def open_to_asker(self) -> list[str]:
        return [source.name for source in self.listed.values() if source.readable]

    def denials(self, kind: Kind) -> tuple[Gap, ...]:
        closed = [source for source in self.listed.values() if not source.readable and kind in source.kinds]
        return tuple(Gap(source.name, Outcome.PERMISSION_DENIED) for source in closed)

    def behind(self, table: Table) -> list[str]:
        """The sources whose data the table holds."""
        return [table.source] if table.file else self.readable(Kind.PROJECTS)

    def catalog(self, deadline: Deadline) -> Catalog:
        with self._loading:
            if self._catalog is None:
                self._catalog = self._load(deadline)
            return self._catalog

    def _load(self, deadline: Deadline) -> Catalog:
        table_settings = {identifier(name): about for name, about in self._settings.tables.items()}
        loads = {
            name: partial(self._cache.load, name, source, table_settings, deadline)
            for name, source in self._tables.items()
        }
        loaded, gaps = ask_each(loads, deadline)
        tables = [table for found, _ in loaded.values() for table in found]
        gaps += [gap for _, unread in loaded.values() for gap in unread]
        if trackers := self.readable(Kind.PROJECTS):
            types, rows, unread = self.trackers.table(deadline)
            gaps += unread
            if rows:
                tables.insert(0, self._cache.store(WORK_ITEMS, ", ".join(trackers), "", types, rows))
        named = {table.name: table for table in name_apart(tables)}
        metrics, out_of_reach = {}, {}
        for name, metric in self._settings.metrics.items():
            if (table := identifier(metric.table)) in named:
                metrics[name] = metric.model_copy(update={"table": table})
            else:
                metrics[name] = MetricSettings(table="", sql="", synonyms=metric.synonyms)
                out_of_reach[name] = self._why_absent(table, gaps)
        projects = tuple(self.trackers.names(deadline))
        return Catalog(named, table_settings, metrics, out_of_reach, projects, self.glossary, tuple(gaps))

    def _why_absent(self, table: str, gaps: list[Gap]) -> tuple[Gap, ...]:
        if table == WORK_ITEMS:
            failed = tuple(gap for gap in gaps if gap.source in self.readable(Kind.PROJECTS))
            return failed or self.denials(Kind.PROJECTS)
        unread = tuple(gap for gap in gaps if gap.item and may_hold(PurePosixPath(gap.item).stem, table))
        closed = tuple(gap for gap in self.denials(Kind.TABLES) if self._may_hold[gap.source](table))
        down = tuple(gap for gap in gaps if not gap.item and gap.source in self._tables)
        return unread or closed or down
