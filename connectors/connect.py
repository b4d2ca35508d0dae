"""Turns one source's settings into its connectors. Nothing is read until a connector is asked."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NoReturn
from zoneinfo import ZoneInfo

from config.access import Asker
from config.settings import Settings
from config.sources import (
    ConfluenceSettings,
    FilesSettings,
    GoogleDriveSettings,
    GoogleSettings,
    GoogleSheetsSettings,
    JiraSettings,
    SourceSettings,
    TrelloSettings,
)
from connectors.deadline import Deadline
from connectors.documents.source import READERS, DocumentSource, SearchedSource
from connectors.outcomes import Kind, SourceError
from connectors.projects.source import ProjectSource
from connectors.projects.writing import TrackerWriter
from connectors.sources.files import tables as table_files
from connectors.sources.files.documents import DocumentFiles
from connectors.sources.files.listing import SourceFile, list_files
from connectors.sources.files.tracker_exports import ExportFiles
from connectors.sources.files.tracker_recognition import Form, form_of
from connectors.tables.naming import may_hold
from connectors.tables.source import TableSource


@dataclass(frozen=True)
class Connection:
    settings: SourceSettings
    tables: TableSource | None = None
    documents: DocumentSource | SearchedSource | None = None
    projects: ProjectSource | None = None
    may_hold: Callable[[str], bool] = lambda table: True  # judged without opening anything
    live: bool = False  # may be slow, so a question that doesn't need it doesn't wait for it
    files: tuple[SourceFile, ...] | None = None  # that its tables and projects are in, if they are local

    @property
    def kinds(self) -> list[Kind]:
        return [kind for kind in Kind if getattr(self, kind)]


@dataclass(frozen=True)
class Site:
    """What a connector may need besides its own settings."""

    settings: Settings
    workspace: Path
    home: Path  # all state; never indexed
    cache: Path  # this workspace's part of it, which can be rebuilt
    asker: Asker
    old_reports: frozenset[Path] = frozenset()  # that no schedule names any more

    @cached_property
    def roots(self) -> dict[str, Path]:
        """Where each `path` leads now."""
        paths = [it.path for it in self.settings.sources.values() if it.type == "files"]
        return {path: (self.workspace / path).resolve() for path in paths}

    @cached_property
    def never_read(self) -> set[Path]:
        keys = [it.credentials for it in self.settings.sources.values() if isinstance(it, GoogleSettings)]
        reports = [path for schedule in self.settings.schedules.values() for path in schedule.files(self.workspace)]
        return {self.home, *((self.workspace / key).resolve() for key in keys), *reports, *self.old_reports}


def connect(name: str, site: Site) -> Connection:
    source = site.settings.sources[name]
    if isinstance(source, GoogleSettings):
        return _google(source, site)
    if not isinstance(source, FilesSettings):
        return _atlassian(source, site)
    try:
        return _files(name, source, site)
    except SourceError as error:
        broken = _Broken(error)
        return Connection(source, broken, broken, broken)


def connect_writer(name: str, site: Site) -> TrackerWriter:
    """Apart from `connect`, so that nothing which a planner is handed can write."""
    source, zone = site.settings.sources[name], ZoneInfo(site.settings.timezone)
    if isinstance(source, JiraSettings):
        from connectors.sources.jira.site import JiraSite
        from connectors.sources.jira.writing import JiraWriter

        return JiraWriter(source, JiraSite(source, zone, site.cache, site.asker.email))
    from connectors.sources.trello.site import TrelloBoards
    from connectors.sources.trello.writing import TrelloWriter

    assert isinstance(source, TrelloSettings)
    return TrelloWriter(source, TrelloBoards(source, zone, site.cache), zone)


def _google(source: GoogleSheetsSettings | GoogleDriveSettings, site: Site) -> Connection:
    from connectors.sources.google.account import Account
    from connectors.sources.google.drive import GoogleDrive
    from connectors.sources.google.sheets import GoogleSheets

    account = Account(source, site.workspace, site.asker)
    if source.type == "google_drive":
        return Connection(source, documents=GoogleDrive(source, account), live=True)
    return Connection(source, GoogleSheets(source, account, site.cache / "google", site.settings.timezone), live=True)


def _atlassian(source: JiraSettings | ConfluenceSettings | TrelloSettings, site: Site) -> Connection:
    from connectors.sources.confluence.site import ConfluenceSite
    from connectors.sources.jira.site import JiraSite
    from connectors.sources.trello.site import TrelloBoards

    zone = ZoneInfo(site.settings.timezone)
    if source.type == "confluence":
        return Connection(source, documents=ConfluenceSite(source, zone, site.asker.email), live=True)
    if source.type == "jira":
        return Connection(source, projects=JiraSite(source, zone, site.cache, site.asker.email), live=True)
    return Connection(source, projects=TrelloBoards(source, zone, site.cache), live=True)


def _files(name: str, source: FilesSettings, site: Site) -> Connection:
    settings, workspace = site.settings, site.workspace
    root = site.roots[source.path]
    # A file under two sources belongs to the inner one.
    files = () if root in site.never_read else list_files(root, workspace, {*site.never_read, *site.roots.values()})
    forms = {file: form for file in files if (form := form_of(file))}
    tables = [it for it in files if it.suffix in table_files.SUFFIXES and forms.get(it) is not Form.JIRA_CSV]
    ruled = _ruled(name, tables, settings) if Form.JIRA_CSV_AND_TABLE in forms.values() else set()
    exports = [file for file in forms if file not in ruled]
    documents = [file for file in files if file.suffix in READERS]
    return Connection(
        source,
        table_files.TableFiles(tables, source) if tables else None,
        DocumentFiles(documents, source) if documents else None,
        ExportFiles(exports, source, ZoneInfo(settings.timezone), site.cache / "exports") if exports else None,
        lambda table: any(may_hold(file.path.stem, table) for file in tables),
        files=(*tables, *exports),
    )


def _ruled(source: str, tables: list[SourceFile], settings: Settings) -> set[SourceFile]:
    """The files under a table's access rule. Read as trackers too, they would show what it withholds."""
    rules = [name for name, it in settings.tables.items() if it.is_rule and it.source_among(settings.sources) == source]
    # A rule that fits no file may be meant for any of them, since renamed.
    return {file for name in rules for file in [it for it in tables if may_hold(it.path.stem, name)] or tables}


@dataclass(frozen=True)
class _Broken:
    """A folder that can't be listed may hold anything, so it fails as every kind of source."""

    error: SourceError

    def _fail(self, deadline: Deadline) -> NoReturn:
        raise self.error

    workbooks = entries = _fail
