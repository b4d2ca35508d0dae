"""Reads large folders ahead of the first question."""

from collections.abc import Mapping
from functools import partial

from agent.catalog.profiles.kinship import with_kin
from config.settings import TableSettings
from connectors.connect import Site, connect
from connectors.deadline import Deadline
from connectors.tables.stored.derived import DerivedCache
from connectors.tables.stored.workbook_set import BACKGROUND_SECONDS, MANY, WorkbookSet
from connectors.text import identifier


def warm_up(site: Site) -> None:
    """Only fills the cache, which is the same for every asker. Each run still decides who may read what."""
    settings = {identifier(name): about for name, about in site.settings.tables.items()}
    cache = DerivedCache(site.cache / "tables", site.settings.timezone)
    for name in (name for name, it in site.settings.sources.items() if it.type == "files"):
        if (connection := connect(name, site)).tables and len(connection.files or ()) > MANY:
            workbooks = cache.workbooks(name, connection.tables, settings, Deadline(BACKGROUND_SECONDS))
            workbooks.load_in_background(partial(_put_parts_together, workbooks, settings, cache))


def _put_parts_together(workbooks: WorkbookSet, settings: Mapping[str, TableSettings], cache: DerivedCache) -> None:
    tables, gaps = workbooks.load_all(Deadline(BACKGROUND_SECONDS))
    with_kin({it.name: it for it in tables}, settings, cache, gaps, {})
