"""Loads one asker's catalog from their readable sources, without letting a slow source hold up the others."""

import re
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import PurePosixPath

from agent.catalog.backlog import Backlog, StillReading
from agent.catalog.catalog import WORK_ITEMS, Catalog, names_in
from agent.catalog.document_tables import IN_A_DOCUMENT, DocumentTable, named_tables
from agent.catalog.kept_catalogs import KeptCatalogs, StoredCatalog
from agent.catalog.linker import Linker, Span
from agent.catalog.narrowing import Narrowing
from agent.catalog.profiles.kinship import with_kin
from agent.catalog.profiles.profiler import Profiler
from agent.catalog.rare_values import rare_values
from agent.catalog.table_rules import TableRules
from agent.catalog.taught import Taught
from agent.catalog.withheld import Withheld, closed_tables
from agent.language.calendars import Calendar
from config.settings import MetricSettings, Settings
from config.sources import FilesSettings
from connectors.background import start
from connectors.connect import Connection
from connectors.deadline import Deadline
from connectors.documents.search.library import Library
from connectors.outcomes import Gap, Outcome, SourceError
from connectors.projects.tracker import Trackers
from connectors.projects.work_items_cache import load_work_items
from connectors.tables.model import Table
from connectors.tables.naming import may_hold, name_apart
from connectors.tables.source import TableSource
from connectors.tables.stored.derived import DerivedCache
from connectors.tables.stored.restriction import is_filtered
from connectors.tables.stored.workbook_set import MANY, Progress, WorkbookSet
from connectors.text import Glossary, identifier, mentions

LISTED_FROM_DOCUMENTS = 30
READING_SHARE = 0.5  # of a run's time, that it may wait for a large folder to be read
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
    tables_of: str = ""  # the source, unless it is a load of work items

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
        tables: DerivedCache,
        rules: TableRules,
        kept: KeptCatalogs,
        library: Library,
        progress: Progress | None = None,
    ) -> None:
        self._settings, self._readable, self._closed = settings, readable, closed
        self._trackers, self._glossary, self._cache, self._rules = trackers, glossary, tables, rules
        self._table_settings = {identifier(name): about for name, about in settings.tables.items()}
        self._kept, self._library = kept, library
        self._in_documents: list[DocumentTable] | None = None
        self._brought: dict[str, Table] = {}  # those of them that this run has asked for
        self._loads: list[_Load] = []
        self._large: dict[str, WorkbookSet] = {}  # by source
        self._backlog: Backlog | None = None
        self._question = ""
        self._progress = progress
        self._catalog: Catalog | None = None
        self._taught = Taught()
        self._linked: tuple[Catalog, Callable[[str, Calendar], list[Span]]] | None = None
        self._lock = threading.Lock()

    def expect(self, question: str) -> None:
        """In a large folder that is not read yet, the question decides which files come first."""
        self._question = question

    @property
    def still_reading(self) -> tuple[StillReading, ...]:
        """Empty until something has asked for the catalog."""
        return self._catalog.still_reading if self._catalog else ()

    def current(self, deadline: Deadline) -> Catalog:
        """Local sources, and the live ones that were quick. Only `complete`, `bring` and `teach` change it."""
        with self._lock:
            if self._catalog is None:
                key = self._key()
                self._catalog = self._kept.get(key) if key else None
                if self._catalog is None:
                    self._catalog = (self._stored and self._stored.get()) or self._store(self._load(deadline))
                    if key:
                        self._kept.put(key, self._catalog)
                declared = [identifier(it.table) for it in self._settings.metrics.values()]
                self._bring(self._called(declared, self._catalog, deadline), self._catalog)
            if self._catalog.taught != self._taught:
                self._catalog = replace(self._catalog, taught=self._taught)
            return self._catalog

    def teach(self, taught: Taught) -> None:
        """For this run alone: it is laid over the kept catalog, and so is in no key."""
        self._taught = taught

    def in_documents(self, deadline: Deadline) -> list[DocumentTable]:
        """The tables that `bring` can add. Finding them brings the search index up to date."""
        return self._find_in_documents(self.current(deadline), deadline)

    def bring(self, tables: Iterable[DocumentTable], deadline: Deadline) -> None:
        """Adds tables of documents to this run's catalog."""
        before = self.current(deadline)
        with self._lock:
            self._bring(tables, self._catalog or before)

    def bring_largest(self, deadline: Deadline) -> int:
        """For a list of the tables. Gives how many are left out."""
        tables = sorted(self.in_documents(deadline), key=lambda it: -len(it.table.rows))
        self.bring(tables[:LISTED_FROM_DOCUMENTS], deadline)
        return len(tables[LISTED_FROM_DOCUMENTS:])

    def bring_named_in(self, query: str, deadline: Deadline) -> None:
        names = map(identifier, re.findall(r"\w+", query))
        self.bring(self._called(names, self.current(deadline), deadline), deadline)

    def complete(self, deadline: Deadline, *, projects: bool = True) -> Catalog:
        if self._catalog is None:
            self._question = ""  # all is wanted, so nothing need come first
        if self.current(deadline).still_reading:
            with self._lock:
                if self._backlog and self._backlog.load_all():
                    self._catalog = self._with_brought(self._store(self._with_more_files(deadline)))
        if set((catalog := self.current(deadline)).pending) - {it.source for it in catalog.still_reading}:
            needed = [it for it in self._loads if projects or any(self._readable[name].tables for name in it.sources)]
            wait([it.future for it in needed], deadline.remaining)
            with self._lock:
                self._catalog = self._with_brought(self._assemble())
        return self.current(deadline)

    def link(self, text: str, calendar: Calendar, deadline: Deadline) -> list[Span]:
        """The text's spans, by the catalog as it now stands."""
        catalog = self.current(deadline)
        if self._linked is None or self._linked[0] is not catalog:
            self._linked = catalog, cache(partial(self._link, catalog, Narrowing(catalog)))
        return list(self._linked[1](text, calendar))

    def _link(self, catalog: Catalog, names: Narrowing, text: str, calendar: Calendar) -> list[Span]:
        linker = names.linker_for(text)
        with suppress(SourceError):  # then such a name is an unknown word
            if rare := list(rare_values(text, catalog, self._cache)):
                linker = Linker(rare, self._glossary, linker)
        return linker.link(text, calendar)

    def _called(self, names: Iterable[str], catalog: Catalog, deadline: Deadline) -> list[DocumentTable]:
        wanted = {name for name in names if IN_A_DOCUMENT.fullmatch(name) and name not in catalog.tables}
        return [it for it in self._find_in_documents(catalog, deadline) if it.name in wanted] if wanted else []

    def _find_in_documents(self, catalog: Catalog, deadline: Deadline) -> list[DocumentTable]:
        if self._in_documents is None:
            # A rule that fits no spreadsheet may be meant for one of these, so it closes them all.
            closed = {rule.source for name, rule in self._rules.binding.items() if IN_A_DOCUMENT.fullmatch(name)}
            closed |= {it.source for it in catalog.gaps if isinstance(it, Withheld) and it.fault == "unmatched"}
            local = [name for name, it in self._readable.items() if it.documents and not it.live and name not in closed]
            found = self._library.tables(local, deadline) if local else []
            self._in_documents = list(named_tables(found, catalog.tables))
        return self._in_documents

    def _bring(self, tables: Iterable[DocumentTable], catalog: Catalog) -> None:
        for it in (it for it in tables if it.name not in self._brought):
            source = self._readable[it.document.source].settings
            assert isinstance(source, FilesSettings)
            with suppress(SourceError):  # it can still be quoted
                self._brought[it.name] = it.load(self._cache, source, self._table_settings)
        self._catalog = self._with_brought(catalog)

    def _with_brought(self, catalog: Catalog) -> Catalog:
        if not (added := {name: it for name, it in self._brought.items() if name not in catalog.tables}):
            return catalog
        tables = catalog.tables | added
        descriptions = {name: self._description(table) for name, table in tables.items()}
        profiler = Profiler(tables, self._table_settings, self._glossary, self._cache)
        return self._with_metrics(replace(catalog, tables=tables, descriptions=descriptions, profiler=profiler))

    def _key(self) -> Hashable | None:
        """All that the catalog depends on besides the settings. None if that takes in more than local files."""
        if any(it.files is None for it in self._readable.values() if it.tables or it.projects):
            return None
        readable = tuple((name, it.files) for name, it in self._readable.items())
        return readable, tuple(it.files for it in self._closed.values()), self._rules.key

    @cached_property
    def _large_folders(self) -> dict[str, TableSource]:
        return {name: it.tables for name, it in self._readable.items() if it.tables and len(it.files or ()) > MANY}

    @cached_property
    def _stored(self) -> StoredCatalog | None:
        if not (self._large_folders and (key := self._key())):
            return None
        return StoredCatalog(self._cache.folder, ([*self._readable], self._rules.mark), key, self._settings)

    def _store(self, catalog: Catalog) -> Catalog:
        if self._stored:
            self._stored.put(catalog)
        return catalog

    def _load(self, deadline: Deadline) -> Catalog:
        self._large = {
            name: self._cache.workbooks(name, it, self._table_settings, deadline)
            for name, it in self._large_folders.items()
        }
        if backlog := self._find_backlog(deadline):
            backlog.load_asked_about()
        self._backlog = backlog
        self._loads, patience = self._start(deadline), Deadline(PATIENCE_SECONDS)
        wait([it.future for it in self._loads if not it.live], deadline.remaining)
        wait([it.future for it in self._loads], min(patience.remaining, deadline.remaining))
        catalog = self._assemble()
        if backlog:
            while backlog.load_wanted():
                catalog = self._with_more_files(deadline)
            backlog.carry_on()
        return catalog

    def _find_backlog(self, deadline: Deadline) -> Backlog | None:
        if not (behind := {name: it for name, it in self._large.items() if len(it.unread()) > MANY}):
            return None
        question, metrics = self._question, self._settings.metrics
        named = [
            it.table for name, it in metrics.items() if any(mentions(question, as_) for as_ in (name, *it.synonyms))
        ]
        words = " ".join([question, *named, *chain(*self._glossary.groups_in(question))])
        kin = (
            ((name, *it.parts, *it.versions) if it.parts or it.versions else ())
            for name, it in self._table_settings.items()
        )
        declared = [*self._rules.binding, *chain(*kin)]
        return Backlog(behind, self._cache.previews, words, declared, deadline.share(READING_SHARE), self._progress)

    def _with_more_files(self, deadline: Deadline) -> Catalog:
        assert self._backlog
        for n, it in enumerate(self._loads):
            if (name := it.tables_of) in self._backlog.sources:
                self._loads[n] = replace(it, future=start(partial(self._tables, name, deadline)))
        wait([it.future for it in self._loads if not it.live], deadline.remaining)
        return self._assemble()

    def _start(self, deadline: Deadline) -> list[_Load]:
        loads = []
        if names := [name for name, it in self._readable.items() if it.projects]:
            live = any(self._readable[name].live for name in names)
            loads.append(_Load(names, live, start(partial(self._work_items, names, deadline))))
        # Of two tables with one name the earlier keeps it, so that the name means the same to all who can see both.
        ordered = sorted(self._readable.items(), key=lambda it: (it[1].live, it[1].settings.readers is not None))
        for name, it in ordered:
            if it.tables:
                loads.append(_Load([name], it.live, start(partial(self._tables, name, deadline)), name))
        return loads

    def _tables(self, name: str, deadline: Deadline) -> _Loaded:
        source = self._readable[name].tables
        assert source
        if self._backlog and name in self._backlog.sources:
            loaded = self._backlog.loaded(name)
        elif name in self._large:
            loaded = self._large[name].load_all(deadline, self._progress)
        else:
            loaded = self._cache.load(name, source, self._table_settings, deadline)
        return _Loaded(*self._rules.apply(name, *loaded, deadline)) if loaded else _Loaded([], [])

    def _work_items(self, names: list[str], deadline: Deadline) -> _Loaded:
        table, gaps, projects = load_work_items(WORK_ITEMS, ", ".join(names), self._trackers, self._cache, deadline)
        return _Loaded([table] if table else [], gaps, projects)

    def _assemble(self) -> Catalog:
        pending = tuple(source for it in self._loads if not it.future.done() for source in it.sources)
        loaded = [it.so_far() for it in self._loads]
        gaps = tuple(dict.fromkeys(gap for it in loaded for gap in it.gaps))
        tables = {table.name: table for table in name_apart([table for it in loaded for table in it.tables])}
        projects = tuple(name for it in loaded for name in it.projects)
        closed = self._closed_tables(tables, gaps)
        tables = with_kin(tables, self._table_settings, self._cache, gaps, closed)
        if self._backlog:
            tables, reading = self._backlog.complete_among(tables), self._backlog.gaps
            gaps, pending = gaps + reading, pending + tuple(it.source for it in reading)
        descriptions = {name: self._description(table) for name, table in tables.items()}
        profiler = Profiler(tables, self._table_settings, self._glossary, self._cache)
        catalog = Catalog(tables, descriptions, profiler, {}, {}, projects, self._glossary, gaps, pending, closed)
        return self._with_metrics(catalog)

    def _with_metrics(self, catalog: Catalog) -> Catalog:
        metrics, out_of_reach = {}, {}
        for name, metric in self._settings.metrics.items():
            table, used = identifier(metric.table), names_in(metric.sql)
            read = [catalog.tables[it] for it in sorted({table, *used}) if it in catalog.tables]
            others = (it for it in used if not any(each.column(it) for each in read))
            denials = catalog.denials(chain([table], others), ()) or catalog.denials(used, read)
            if table in catalog.tables and not denials:
                metrics[name] = metric if metric.table == table else metric.model_copy(update={"table": table})
            else:
                metrics[name] = MetricSettings(table="", sql="", synonyms=metric.synonyms)
                out_of_reach[name] = denials or self._why_absent(table, catalog.gaps)
        return replace(catalog, metrics=metrics, out_of_reach=out_of_reach)

    def _closed_tables(self, tables: Mapping[str, Table], gaps: tuple[Gap, ...]) -> dict[str, Gap]:
        """Rules in a closed source are left out: not even a right guess of a name is confirmed there."""
        broken = {gap.source: gap for gap in gaps if isinstance(gap, Withheld) and gap.fault}
        return {
            name: closed_tables(rule.source) if rule.closed else broken[rule.source]
            for name, rule in self._rules.binding.items()
            if name not in tables and rule.source in self._readable and (rule.closed or rule.source in broken)
        }

    def _description(self, table: Table) -> str:
        declared = self._table_settings[table.name].description if table.name in self._table_settings else ""
        return "; ".join(filter(None, [declared, "only the rows that this person may read" * is_filtered(table)]))

    def _why_absent(self, table: str, gaps: tuple[Gap, ...]) -> tuple[Gap, ...]:
        """A file that would have this name explains it best; then any source that can't be seen into."""
        if table == WORK_ITEMS:
            failed = tuple(gap for gap in gaps if self._readable[gap.source].projects)
            return failed or tuple(gap for gap, it in self._closed.items() if it.projects)
        gaps = tuple(gap for gap in gaps if self._readable[gap.source].tables)
        gaps = tuple(gap for gap in gaps if not isinstance(gap, Withheld) or gap.part == "tables")
        closed = {gap: it for gap, it in self._closed.items() if it.tables and it.may_hold(table)}
        unread = tuple(gap for gap in gaps if gap.item and may_hold(PurePosixPath(gap.item).stem, table))
        unseen = tuple(gap for gap in gaps if not gap.item or self._readable[gap.source].live)
        return unread or tuple(gap for gap, it in closed.items() if not it.live) or (*unseen, *closed)
