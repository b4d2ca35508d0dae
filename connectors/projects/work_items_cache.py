"""Keeps all that a catalog needs of the trackers, so that a question on something else opens no export."""

from dataclasses import replace
from typing import NamedTuple

from pydantic import BaseModel

from connectors.caches.folder import entry_name
from connectors.deadline import Deadline
from connectors.outcomes import Gap, will_last
from connectors.projects.tracker import Trackers
from connectors.tables.model import Table
from connectors.tables.stored.cache import TableCache


class WorkItems(NamedTuple):
    table: Table | None
    gaps: list[Gap]
    projects: tuple[str, ...] = ()


class _Summary(BaseModel):
    has_rows: bool
    gaps: list[Gap]
    projects: tuple[str, ...]


def load_work_items(name: str, source: str, trackers: Trackers, tables: TableCache, deadline: Deadline) -> WorkItems:
    version = trackers.version
    entry = entry_name((source, name, "summary"), version)
    if version and (kept := tables.folder.read(entry)):
        summary, table = _Summary.model_validate_json(kept), tables.stored(name, source, version)
        if table or not summary.has_rows:
            return WorkItems(table, summary.gaps, summary.projects)
    types, rows, gaps = trackers.table(deadline)
    version = version if will_last(gaps) else ""
    found = WorkItems(None, gaps)
    if rows:
        table = tables.store(name, source, types, rows, version)
        table = replace(table, retrieved_at=trackers.retrieved_at(deadline) or table.retrieved_at)
        found = WorkItems(table, gaps, tuple(trackers.names(deadline)))
    if version:
        summary = _Summary(has_rows=bool(rows), gaps=gaps, projects=found.projects)
        tables.folder.sweep_slot(entry)
        tables.folder.write(entry, summary.model_dump_json().encode())
    return found
