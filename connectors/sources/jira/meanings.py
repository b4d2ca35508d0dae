"""Jira's meanings, however the issues were fetched: categories, parents, epics, projects and versions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

from connectors.projects.model import Category, WorkItem
from connectors.projects.source import Entry
from connectors.projects.statuses import category_of, is_open
from connectors.projects.vocabulary import means, plain

KEY = re.compile(r"[A-Za-z][A-Za-z0-9_]*-\d+")


@dataclass(frozen=True)
class Issue:
    item: WorkItem  # its `parent` is not yet set
    id: str = ""
    parent: str = ""  # a key, an id or an epic's name
    parent_id: str = ""
    parent_name: str = ""
    is_epic: bool = False  # where the site says so, whatever the type is called
    is_subtask: bool = False
    alias: str = ""
    project_lead: str = ""
    project_description: str = ""
    updated: datetime = datetime.min
    location: str = ""


@lru_cache(maxsize=1024)
def is_epic_type(name: str) -> bool:
    return means(name, "types", "epic")


@lru_cache(maxsize=1024)
def _is_standard_type(name: str) -> bool:
    return means(name, "types", "standard") or is_epic_type(name)


@lru_cache(maxsize=1024)
def categorise(status: str, status_category: str, resolution: str, resolved: bool = False) -> Category | None:
    """Jira's own category decides, except that it files dropped work under done. None when nothing says."""
    named, stated = category_of(status), category_of(status_category)
    if stated and is_open(stated):
        # Work rejected in review goes on; cancelled work doesn't, wherever the workflow files it.
        return "cancelled" if named == "cancelled" and "cancel" in status.lower() else stated
    has_resolution = resolved or bool(plain(resolution) and not means(resolution, "blanks", "resolution"))
    category = named if not stated and named else "done" if stated or has_resolution else None
    return "cancelled" if category == "done" and "cancelled" in (named, category_of(resolution)) else category


def standing(status: str, status_category: str, resolution: str, resolved: bool = False) -> tuple[str, Category]:
    """The status as it is shown, and its category."""
    category = categorise(status, status_category, resolution, resolved) or "in_progress"
    if category == "cancelled" and categorise(status, "", "") != "cancelled":
        return f"{status} ({resolution})", category  # "Done" alone would say that the work was carried out
    return status, category


def link(issues: Sequence[Issue], retrieved_at: datetime) -> list[Entry]:
    """Of several copies of an issue, the last updated is kept, and of equals the last given."""
    latest = {issue.item.key: issue for issue in issues}
    for issue in issues:
        if issue.updated >= latest[issue.item.key].updated:
            latest[issue.item.key] = issue
    epics = [issue for issue in issues if is_epic_type(issue.item.type)]
    ids = {issue.id: issue.item.key for issue in issues if issue.id}
    names = defaultdict(set)
    for epic in epics:
        for name in filter(None, (epic.item.name, epic.alias)):
            names[name].add(epic.item.key)

    def parent_key(issue: Issue) -> str:
        if KEY.fullmatch(issue.parent) and issue.parent not in names:
            return issue.parent.upper()
        if issue.parent in ids:
            return ids[issue.parent]
        named = names.get(issue.parent) or names.get(issue.parent_name, set())
        # An epic of the same name but with another id is another epic.
        fitting = [key for key in named if not (issue.parent.isdecimal() and latest[key].id.isdecimal())]
        return fitting[0] if len(fitting) == 1 else issue.parent

    linked = [replace(issue, item=replace(issue.item, parent=parent_key(issue))) for issue in latest.values()]
    # Sites rename the epic type, but only an epic or something above it is the parent of a story.
    parents = {issue.item.parent for issue in linked if _is_standard_type(issue.item.type)}
    projects = parents | {it.item.key for it in linked if it.is_epic or is_epic_type(it.item.type)}
    entries = [Entry(it.item, it.location, retrieved_at, it.item.key in projects, it.alias) for it in linked]
    groups: dict[str, list[tuple[WorkItem, Issue]]] = defaultdict(list)
    for issue in linked:
        for group in _groups(issue, parent_is_absent=issue.item.parent in parents and issue.item.parent not in latest):
            groups[group.key].append((group, issue))
    for found in groups.values():
        group, first = found[0]
        members = tuple(issue.item.key for _, issue in found)
        entries.append(Entry(group, first.location, retrieved_at, is_project=True, members=members))
    return entries


def _groups(issue: Issue, parent_is_absent: bool) -> Iterator[WorkItem]:
    item = issue.item
    key = item.key.rpartition("-")[0]
    project = WorkItem(key, item.project or key, "Project", "", "in_progress")
    yield replace(project, owner=issue.project_lead, description=issue.project_description)
    for version in item.versions:
        yield replace(project, key=f"{key} {version}", name=version, type="Version")
    if parent_is_absent and issue.parent_name:
        yield replace(project, key=item.parent, name=issue.parent_name, type="Epic")
