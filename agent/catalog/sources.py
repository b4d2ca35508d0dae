"""A workspace's sources as one asker may see them. Closed sources stop here: nothing past this reads them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import date
from functools import lru_cache, partial
from pathlib import Path

from agent.catalog.cataloguer import Cataloguer
from agent.catalog.grounds import Grounds, sight_of
from agent.catalog.kept_catalogs import KeptCatalogs
from agent.catalog.table_rules import TableRules
from config.access import Asker
from config.settings import Settings
from connectors.connect import Connection
from connectors.documents.search.library import Library
from connectors.outcomes import Gap, Kind, Outcome
from connectors.projects.tracker import Trackers
from connectors.sandbox.runner import Sandbox
from connectors.tables.model import Table
from connectors.tables.stored.derived import DerivedCache
from connectors.text import Glossary


@dataclass(frozen=True)
class Source:
    """All that anyone may learn of a source, readable or not."""

    name: str
    description: str
    contact: str
    kinds: list[Kind]
    readable: bool
    kept_from_model: bool = False  # the asker may read it, but this run's planner may not
    decides_access: bool = False  # the service itself shows each asker only their part


class Sources:
    def __init__(
        self,
        settings: Settings,
        connections: Mapping[str, Connection],
        asker: Asker,
        today: date,
        cache: Path,
        sandbox: Sandbox,
        catalogs: KeptCatalogs,
        progress: Callable[[int, int], None] | None = None,
        *,
        only: Collection[str] | None = None,  # what everyone who will see the answer may read
        for_model: bool = False,
    ) -> None:
        self.for_model: Callable[[], Sources] = partial(
            Sources, settings, connections, asker, today, cache, sandbox, catalogs, progress, only=only, for_model=True
        )
        showable = {name: it.settings for name, it in connections.items() if only is None or name in only}
        allowed = {name: source for name, source in showable.items() if asker.may_read(source)}
        self.kept_from_model = [name for name, it in allowed.items() if not it.send_to_model]
        kept = self.kept_from_model if for_model else []
        self.listed = {
            name: Source(
                name,
                it.settings.description,
                it.settings.contact,
                it.kinds,
                name in allowed and name not in kept,
                name in kept,
                getattr(it.settings, "asker_permissions", False),
            )
            for name, it in connections.items()
        }
        readable = {name: it for name, it in connections.items() if self.listed[name].readable}
        closed = {Gap(name, Outcome.PERMISSION_DENIED): it for name, it in connections.items() if name not in readable}
        self.glossary = _glossary(tuple((term, *others) for term, others in settings.glossary.items()))
        self.sandbox = sandbox
        self._sight_of = partial(sight_of, person=asker, settings=settings)
        documents = {name: it.documents for name, it in readable.items() if it.documents}
        # Embedding a document sends it to an endpoint too.
        embeddings = None if documents.keys() & self.kept_from_model else settings.embeddings
        self.library = Library(cache / "index", documents, self.glossary, embeddings, progress, settings.local_search)
        projects = {name: it.projects for name, it in readable.items() if it.projects}
        self.trackers = Trackers(projects, self.glossary, today)
        tables = DerivedCache(cache / "tables", settings.timezone)
        self._rules = TableRules(settings, asker, today, tables, sandbox)
        self.cataloguer = Cataloguer(
            settings,
            readable,
            closed,
            self.trackers,
            self.glossary,
            tables,
            self._rules,
            catalogs,
            self.library,
            progress,
        )

    def readable(self, kind: Kind) -> list[str]:
        return [source.name for source in self.listed.values() if source.readable and kind in source.kinds]

    def open_to_asker(self) -> list[str]:
        """Each readable source, marked with the table rules that bind the asker, so that a change in either shows."""
        return [source.name + self._rules.mark for source in self.listed.values() if source.readable]

    def grounds(self) -> Grounds:
        return {source.name: self._sight_of(source.name) for source in self.listed.values() if source.readable}

    def denials(self, kind: Kind) -> tuple[Gap, ...]:
        closed = [source for source in self.listed.values() if not source.readable and kind in source.kinds]
        return tuple(Gap(source.name, Outcome.PERMISSION_DENIED) for source in closed)

    def bare(self) -> tuple[Gap, ...]:
        """Open sources with nothing in them, which best explain a table that isn't there."""
        empty = [source for source in self.listed.values() if source.readable and not source.kinds]
        return tuple(Gap(source.name, Outcome.NOT_FOUND, "its files are gone, or none can be read") for source in empty)

    def behind(self, table: Table) -> list[str]:
        """The sources whose data the table holds."""
        return [table.source] if table.file else self.readable(Kind.PROJECTS)


@lru_cache(maxsize=8)
def _glossary(groups: tuple[tuple[str, ...], ...]) -> Glossary:
    """The same one from run to run, so that what is made from it can be kept too."""
    return Glossary({term: others for term, *others in groups})
