"""Reads every source in full for whoever sets the workspace up. They hold the files, so `readers` doesn't apply."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Protocol, runtime_checkable
from zoneinfo import ZoneInfo

from agent.catalog.catalog import WORK_ITEMS
from agent.catalog.document_tables import IN_A_DOCUMENT, named_tables
from agent.catalog.profiles.kinship import with_kin
from agent.catalog.profiles.profiler import Profiler
from config.settings import TableSettings
from config.sources import FilesSettings
from connectors.connect import Connection, Site, connect
from connectors.deadline import Deadline, ask_each
from connectors.documents.search.library import Library
from connectors.outcomes import Gap, Kind, SourceError
from connectors.projects.source import ProjectSource
from connectors.projects.tracker import Trackers
from connectors.sources.files.documents import DocumentFiles
from connectors.tables.model import Table
from connectors.tables.naming import name_apart
from connectors.tables.stored.derived import Derived, DerivedCache
from connectors.text import Glossary, identifier

LOADING_SECONDS = 3_600  # a first index of local files may be large


@runtime_checkable
class Live(Protocol):
    def check(self, deadline: Deadline) -> str:
        """A line on what it reached, or a `SourceError` whose detail says what to do."""
        ...


@dataclass
class Holdings:
    kinds: list[Kind]
    reached: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    work_items: int = 0


@dataclass(frozen=True)
class Survey:
    sources: dict[str, Holdings]
    tables: dict[str, Table]  # named as a question would find them
    profiler: Profiler


def survey(site: Site, progress: Callable[[int, int], None] | None = None) -> Survey:
    connections = {name: connect(name, site) for name in site.settings.sources}
    sources = {name: Holdings(it.kinds) for name, it in connections.items()}
    looks = {name: partial(_look, name, it, site, sources[name], progress) for name, it in connections.items()}
    for gap in ask_each(looks, Deadline(LOADING_SECONDS))[1]:
        sources[gap.source].gaps.append(gap)
    order = sorted(
        connections, key=lambda name: (connections[name].live, connections[name].settings.readers is not None)
    )
    tables = [table for name in order for table in sources[name].tables]
    about, cache = _table_settings(site), _cache(site)
    trackers = {name: it.projects for name, it in connections.items() if it.projects and sources[name].work_items}
    types, rows, _ = _trackers(trackers, site).table(Deadline(site.settings.limits.seconds))
    shared = [cache.store(WORK_ITEMS, ", ".join(trackers), types, rows)] if rows else []
    loaded = {it.name: it for it in name_apart([*shared, *tables])}
    found = with_kin(loaded, about, cache, (), {})
    found |= {it.name: it for it in _declared_in_documents(site, connections, found)}
    for table in (it for it in found.values() if isinstance(it, Derived) or it.in_document):
        sources[table.source].tables.append(table)
    return Survey(sources, found, Profiler(found, about, Glossary(site.settings.glossary), cache))


def _declared_in_documents(site: Site, connections: dict[str, Connection], found: dict[str, Table]) -> Iterator[Table]:
    """A rule can't protect a table whose rows can be quoted, so one that has a rule is reported as absent."""
    about = _table_settings(site)
    declared = {*about, *(identifier(it.table) for it in site.settings.metrics.values())} - found.keys()
    wanted = {
        name for name in declared if IN_A_DOCUMENT.fullmatch(name) and not (name in about and about[name].is_rule)
    }
    local = {name: it.documents for name, it in connections.items() if isinstance(it.documents, DocumentFiles)}
    library = Library(site.cache / "index", local, Glossary({}))
    for it in named_tables(library.tables(local, Deadline(LOADING_SECONDS)), found) if wanted else ():
        if it.name in wanted and isinstance(source := site.settings.sources[it.document.source], FilesSettings):
            yield it.load(_cache(site), source, about)


def _table_settings(site: Site) -> dict[str, TableSettings]:
    return {identifier(table): about for table, about in site.settings.tables.items()}


def _trackers(sources: dict[str, ProjectSource], site: Site) -> Trackers:
    return Trackers(sources, Glossary({}), datetime.now(ZoneInfo(site.settings.timezone)).date())


def _cache(site: Site) -> DerivedCache:
    return DerivedCache(site.cache / "tables", site.settings.timezone)


def _look(
    name: str, connection: Connection, site: Site, held: Holdings, progress: Callable[[int, int], None] | None
) -> None:
    settings, cache = site.settings, _cache(site)
    seconds = settings.limits.seconds if connection.live else LOADING_SECONDS
    for part in {id(it): it for it in (connection.tables, connection.documents, connection.projects)}.values():
        if isinstance(part, Live):
            try:
                held.reached.append(part.check(Deadline(seconds)))
            except SourceError as error:
                held.gaps.append(error.gap(name))
                return
    if connection.tables:
        held.tables, gaps = cache.load(name, connection.tables, _table_settings(site), Deadline(seconds))
        held.gaps += gaps
        held.reached.append(f"tables: {len(held.tables):,}")
    if isinstance(connection.documents, DocumentFiles):
        library = Library(site.cache / "index", {name: connection.documents}, Glossary({}), None, progress)
        held.gaps += library.search("", 1, Deadline(seconds)).gaps
        held.reached.append(f"documents: {len(connection.documents.entries(Deadline(seconds))):,}")
    if connection.projects:
        _, rows, gaps = _trackers({name: connection.projects}, site).table(Deadline(seconds))
        held.gaps += gaps
        held.work_items = len(rows)
        held.reached.append(f"work items: {len(rows):,}")
