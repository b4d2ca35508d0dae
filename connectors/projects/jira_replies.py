"""The parts of Jira's replies that are read, and the work items that they stand for."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

import pydantic
from pydantic import AwareDatetime, ConfigDict

from connectors.atlassian import Reply, User
from connectors.projects.jira import EPIC_TYPES, Issue, standing
from connectors.projects.model import WorkItem
from connectors.projects.statuses import category_of, is_open, says_blocked
from connectors.text import fold

FIELDS = (
    *("summary", "description", "issuetype", "status", "resolution", "project", "parent", "assignee"),
    *("labels", "fixVersions", "created", "updated", "duedate"),
)
# Each site numbers these itself. They are known by their type, or failing that by name.
CUSTOM_FIELDS = {
    "Epic Link": ("gh-epic-link", "epic link"),
    "Parent Link": ("jpo-custom-field-parent", "parent link"),
    "Epic Name": ("gh-epic-label", "epic name"),
    "Flagged": ("flagged", "已标记", "已加上旗标"),
    "Start date": ("start date", "开始日期", "jpo-custom-field-baseline-start"),
}


class ServerInfo(Reply):
    deployment_type: str = ""
    base_url: str = ""


class Field(Reply):
    id: str
    name: str = ""
    kind: dict[str, Any] = pydantic.Field({}, alias="schema")

    @property
    def known_as(self) -> tuple[str, str]:
        return str(self.kind.get("custom", "")).rpartition(":")[2], fold(self.name)


class Named(Reply):
    id: str = ""
    key: str = ""
    name: str = ""


class IssueType(Named):
    untranslated_name: str = ""
    subtask: bool = False
    hierarchy_level: int = 0  # Cloud only

    @property
    def is_epic(self) -> bool:
        return self.hierarchy_level > 0 or fold(self.name) in EPIC_TYPES


class JiraProject(Named):
    key: str
    description: str | None = None
    lead: User | None = None

    def as_issue(self, site: str) -> Issue:
        lead = (self.lead and self.lead.display_name) or ""
        item = WorkItem(
            self.key, self.name, "Project", "", "in_progress", owner=lead, description=self.description or ""
        )
        return Issue(item, self.id, location=f"{site}/browse/{self.key}")


class _Status(Named):
    status_category: Named = Named()


class _Fields(Reply):
    model_config = ConfigDict(extra="allow")

    summary: str
    status: _Status
    description: str | None = None
    issuetype: IssueType = IssueType()
    resolution: Named | None = None
    project: Named = Named()
    parent: Named | None = None
    assignee: User | None = None
    labels: list[str] | None = None
    fix_versions: list[Named] | None = None
    created: AwareDatetime | None = None
    updated: AwareDatetime | None = None
    duedate: date | None = None


class JiraIssue(Reply):
    id: str
    key: str
    fields: _Fields

    def as_issue(self, site: str, custom: Mapping[str, list[Field]], zone: ZoneInfo) -> Issue:
        def value(name: str) -> Any:
            return next(filter(None, ((own.model_extra or {}).get(field.id) for field in custom[name])), None)

        own, stated = self.fields, self.fields.status.status_category
        resolution = own.resolution.name if own.resolution else ""
        status, category = standing(own.status.name, stated.key if category_of(stated.key) else stated.name, resolution)
        labels = tuple(own.labels or ())
        item = WorkItem(
            key=self.key,
            name=own.summary.strip(),
            type=own.issuetype.name,
            status=status,
            category=category,
            project=own.project.name,
            owner=(own.assignee and own.assignee.display_name) or "",
            description=own.description or "",
            labels=labels,
            versions=tuple(version.name for version in own.fix_versions or ()),
            blocked=is_open(category) and (bool(value("Flagged")) or says_blocked(status, *labels)),
            created=_day(own.created, zone),
            start=_start(value("Start date")),
            due=own.duedate,
            updated=_day(own.updated, zone),
            url=f"{site}/browse/{self.key}",
        )
        linked = next((key for key in (value("Epic Link"), value("Parent Link")) if isinstance(key, str)), "")
        return Issue(
            item,
            id=self.id,
            parent=own.parent.key if own.parent else linked,
            parent_id=own.parent.id if own.parent else "",
            alias=str(value("Epic Name") or ""),
            is_subtask=own.issuetype.subtask,
            is_epic=own.issuetype.is_epic or bool(value("Epic Name")),
            location=item.url,
        )


class Page(Reply):
    issues: list[JiraIssue]
    next_page_token: str | None = None  # Cloud
    is_last: bool | None = None
    total: int | None = None  # Data Center


class _Grant(Reply):
    permission: str
    issues: list[str] = []
    projects: list[str] = []


class Grants(Reply):
    project_permissions: list[_Grant]


def _day(moment: datetime | None, zone: ZoneInfo) -> date | None:
    return moment.astimezone(zone).date() if moment else None


def _start(value: Any) -> date | None:
    """Anyone can make a field of this name, of any type."""
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError:
        return None
