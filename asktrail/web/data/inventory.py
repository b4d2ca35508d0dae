"""All that one person may ask about, and how fresh it is."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from agent.catalog.catalog import WORK_ITEMS
from agent.catalog.withheld import Withheld
from agent.language.wording.voice import Voice, sentence
from agent.query.words import Words
from agent.run import Run
from agent.tools.scan.subjects import main_tables
from agent.tools.shortfalls import gap_sentences
from asktrail.web.data.tables import Described
from config.settings import MetricSettings
from connectors.documents.model import Document, Found
from connectors.outcomes import Gap, Outcome
from connectors.text import fold


@dataclass(frozen=True)
class Metric:
    title: str
    settings: MetricSettings


@dataclass(frozen=True)
class Inventory:
    run: Run
    folder: Path
    say: Voice
    sought: str = ""

    @cached_property
    def tables(self) -> list[Described]:
        """Parts and old versions come after the tables that a question would use."""
        catalog = self.run.catalog
        ordered = {it.name: it for it in main_tables(catalog, self.run.today)} | catalog.tables
        described = (Described(it, self.run, self.say) for it in ordered.values())
        return [
            it
            for it in described
            if self._fits(it.title, it.table.name, it.table.file, *(column.header for column in it.table.columns))
        ]

    @cached_property
    def metrics(self) -> list[Metric]:
        catalog = self.run.catalog
        return [
            Metric(sentence(Words(self.say, catalog).name(name, *it.synonyms)), it)
            for name, it in catalog.metrics.items()
            if name not in catalog.out_of_reach and self._fits(name.replace("_", " "), it.description, *it.synonyms)
        ]

    @cached_property
    def documents(self) -> list[Document]:
        return [it for it in self._listing.hits if self._fits(it.title, it.document)]

    @cached_property
    def projects(self) -> list[str]:
        return [it for it in dict.fromkeys(self.run.catalog.projects) if self._fits(it)]

    @property
    def last_tracked(self) -> str:
        """The day of the latest change to any work item."""
        items = self.run.catalog.tables.get(WORK_ITEMS)
        updated = items.column("updated") if items else None
        return (updated.high or "")[:10] if updated else ""

    @property
    def unread(self) -> list[str]:
        """What is open to them and could not be listed."""
        gaps = [it for it in (*self.run.catalog.gaps, *self._listing.gaps) if it.outcome != Outcome.PERMISSION_DENIED]
        return self._sentences(gaps)

    @property
    def refused(self) -> list[str]:
        """Within sources that are open to them. A table says for itself that some of its rows are closed."""
        gaps = [it for it in (*self.run.catalog.gaps, *self._listing.gaps) if it.outcome == Outcome.PERMISSION_DENIED]
        return self._sentences([it for it in gaps if not isinstance(it, Withheld) or it.part == "tables"])

    def saved(self, source: str, location: str) -> datetime | None:
        """When a file was last saved. A live source doesn't tell."""
        settings = self.run.settings.sources.get(source)
        if not (location and settings and settings.type == "files"):
            return None
        try:
            return datetime.fromtimestamp((self.folder / location).stat().st_mtime, UTC)
        except OSError:
            return None

    @cached_property
    def _listing(self) -> Found:
        return self.run.sources.library.listing(self.run.deadline)

    def _fits(self, *names: str) -> bool:
        return not self.sought or any(fold(self.sought) in fold(it) for it in names)

    def _sentences(self, gaps: list[Gap]) -> list[str]:
        return gap_sentences(gaps, self.run.sources.listed, self.say.language)
