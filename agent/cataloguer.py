"""Loads one asker's catalog from their readable sources, without letting a slow source hold up the others."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from agent.catalog import WORK_ITEMS, Catalog
from config.settings import MetricSettings, Settings
from connectors.connect import Connection
from connectors.deadline import Deadline, start
from connectors.outcomes import Gap, Outcome, SourceError
from connectors.projects.tracker import Trackers
from connectors.tables.cache import TableCache
from connectors.tables.model import Table
from connectors.tables.naming import may_hold, name_apart
from connectors.text import Glossary, identifier

PATIENCE_SECONDS = 0.5  # for a live source, before it is known to be needed


@dataclass(frozen=True)
class _Loaded:
    tables: list[Table]
    gaps: list[Gap]
    projects: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Load:
    sources: list[str]
    live: bool
    future: Future[_Loaded]

    def so_far(self) -> _Loaded:
        try:
            return self.future.result(0)
        except TimeoutError:
            failure = SourceError(Outcome.TIMEOUT, "no reply within the time limit")
        except SourceError as error:
            failure = error
        return _Loaded([], [failure.gap(source) for source in self.sources])


class Cataloguer:
    def __init__(
        self,
        settings: Settings,
        readable: Mapping[str, Connection],
        closed: Mapping[Gap, Connection],
        trackers: Trackers,
        glossary: Glossary,
        cache: TableCache,
    ) -> None:
        self._settings, self._readable, self._closed = settings, readable, closed
        self._trackers, self._glossary, self._cache = trackers, glossary, cache
        self._table_settings = {identifier(name): about for name, about in settings.tables.items()}
        self._loads: list[_Load] = []
        self._catalog: Catalog | None = None
        self._lock = threading.Lock()

    def current(self, deadline: Deadline) -> Catalog:
        """Local sources, and the live ones that were quick. It doesn't change until `complete` is called."""
        with self._lock:
            if self._catalog is None:
                self._loads, patience = self._start(deadline), Deadline(PATIENCE_SECONDS)
                wait([it.future for it in self._loads if not it.live], deadline.remaining)
                wait([it.future for it in self._loads], min(patience.remaining, deadline.remaining))
                self._catalog = self._assemble()
            return self._catalog

    def complete(self, deadline: Deadline, *, projects: bool = True) -> Catalog:
        if self.current(deadline).pending:
            needed = [it for it in self._loads if projects or any(self._readable[name].tables for name in it.sources)]
            wait([it.future for it in needed], deadline.remaining)
            with self._lock:
                self._catalog = self._assemble()
        return self.current(deadline)

    def _start(self, deadline: Deadline) -> list[_Load]:
        loads = []
        if names := [name for name, it in self._readable.items() if it.projects]:
            live = any(self._readable[name].live for name in names)
            loads.append(_Load(names, live, start(partial(self._work_items, names, deadline))))
        # Of two tables with one name the earlier keeps it, so that the name means the same to all who can see both.
        ordered = sorted(self._readable.items(), key=lambda it: (it[1].live, it[1].settings.readers is not None))
        return loads + [
            _Load([name], it.live, start(partial(self._tables, name, deadline))) for name, it in ordered if it.tables
        ]

    def _tables(self, name: str, deadline: Deadline) -> _Loaded:
        source = self._readable[name].tables
        assert source
        return _Loaded(*self._cache.load(name, source, self._table_settings, deadline))

    def _work_items(self, names: list[str], deadline: Deadline) -> _Loaded:
        types, rows, gaps = self._trackers.table(deadline)
        if not rows:
            return _Loaded([], gaps)
        table = self._cache.store(WORK_ITEMS, ", ".join(names), "", types, rows)
        return _Loaded([table], gaps, tuple(self._trackers.names(deadline)))

    def _assemble(self) -> Catalog:
        pending = tuple(source for it in self._loads if not it.future.done() for source in it.sources)
        loaded = [it.so_far() for it in self._loads]
        gaps = tuple(dict.fromkeys(gap for it in loaded for gap in it.gaps))
        tables = {table.name: table for table in name_apart([table for it in loaded for table in it.tables])}
        metrics, out_of_reach = {}, {}
        for name, metric in self._settings.metrics.items():
            if (table := identifier(metric.table)) in tables:
                metrics[name] = metric.model_copy(update={"table": table})
            else:
                metrics[name] = MetricSettings(table="", sql="", synonyms=metric.synonyms)
                out_of_reach[name] = self._why_absent(table, gaps)
        projects = tuple(name for it in loaded for name in it.projects)
        return Catalog(tables, self._table_settings, metrics, out_of_reach, projects, self._glossary, gaps, pending)

    def _why_absent(self, table: str, gaps: tuple[Gap, ...]) -> tuple[Gap, ...]:
        """A file that would have this name explains it best; then any source that can't be seen into."""
        if table == WORK_ITEMS:
            failed = tuple(gap for gap in gaps if self._readable[gap.source].projects)
            return failed or tuple(gap for gap, it in self._closed.items() if it.projects)
        gaps = tuple(gap for gap in gaps if self._readable[gap.source].tables)
        closed = {gap: it for gap, it in self._closed.items() if it.tables and it.may_hold(table)}
        unread = tuple(gap for gap in gaps if gap.item and may_hold(PurePosixPath(gap.item).stem, table))
        unseen = tuple(gap for gap in gaps if not gap.item or self._readable[gap.source].live)
        return unread or tuple(gap for gap, it in closed.items() if not it.live) or (*unseen, *closed)
