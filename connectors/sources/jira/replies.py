"""The parts of Jira's replies that are read, and the work items that they stand for."""

from datetime import date, datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import pydantic
from pydantic import AwareDatetime, BeforeValidator, ConfigDict

from connectors.projects.cells import cell_of
from connectors.projects.model import WorkItem
from connectors.projects.statuses import category_of, is_open, says_blocked
from connectors.sources.atlassian.conventions import Reply, User
from connectors.sources.jira import sprints
from connectors.sources.jira.fields import PREFIX, CustomFields, texts_of
from connectors.sources.jira.meanings import Issue, is_epic_type, standing

FIELDS = (
    *("summary", "description", "issuetype", "status", "resolution", "project", "parent", "assignee"),
    *("labels", "fixVersions", "created", "updated", "duedate", "priority", "resolutiondate", "reporter", "components"),
)


class ServerInfo(Reply):
    deployment_type: str = ""
    base_url: str = ""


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
        return self.hierarchy_level > 0 or is_epic_type(self.name)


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
    description: Annotated[str | None, BeforeValidator(lambda value: _prose(value))] = None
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
    priority: Named | None = None
    resolutiondate: AwareDatetime | None = None
    reporter: User | None = None
    components: list[Named] | None = None


class JiraIssue(Reply):
    id: str
    key: str
    fields: _Fields

    @property
    def filled_custom_fields(self) -> dict[str, Any]:
        found = (self.fields.model_extra or {}).items()
        return {id: value for id, value in found if id.startswith(PREFIX) and value not in (None, "", [])}

    def as_issue(self, site: str, custom: CustomFields, zone: ZoneInfo) -> Issue:
        """`site` is empty where there is nothing to link to."""

        def value(role: str) -> Any:
            return next((filled[field.id] for field in custom.roles[role] if field.id in filled), None)

        own, stated, filled = self.fields, self.fields.status.status_category, self.filled_custom_fields
        others = ((field.name, texts_of(filled[field.id])) for field in custom.others if field.id in filled)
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
            url=site and f"{site}/browse/{self.key}",
            tracker="jira",
            priority=own.priority.name if own.priority else "",
            sprints=sprints.from_reply(value("Sprint")),
            points=cell_of("", texts_of(value("Story Points")), zone).number,
            resolved=_day(own.resolutiondate, zone),
            reporter=(own.reporter and own.reporter.display_name) or "",
            components=tuple(it.name for it in own.components or ()),
            custom=tuple(cell_of(name, texts, zone) for name, texts in others if texts),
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
            updated=own.updated.astimezone(zone).replace(tzinfo=None) if own.updated else datetime.min,
            location=item.url,
        )


class Projects(Reply):
    values: list[JiraProject]
    is_last: bool = False


class Page(Reply):
    issues: list[JiraIssue]
    next_page_token: str | None = None  # Cloud
    is_last: bool | None = None
    total: int | None = None  # Data Center
    # Of the fields, where the search asked for them.
    names: dict[str, str] = {}
    kinds: dict[str, dict[str, Any]] = pydantic.Field({}, alias="schema")

    @property
    def promises_more(self) -> bool:
        """On Cloud."""
        return not self.is_last and (self.is_last is False or bool(self.next_page_token))


class _Grant(Reply):
    permission: str
    issues: list[str] = []
    projects: list[str] = []


class Grants(Reply):
    project_permissions: list[_Grant]


def _prose(value: Any) -> Any:
    """Version 3 of the API gives a tree of paragraphs where version 2 gives text."""
    if not isinstance(value, dict):
        return value
    parts = value.get("content")
    return " ".join(str(_prose(it)) for it in parts) if isinstance(parts, list) else value.get("text", "")


def _day(moment: datetime | None, zone: ZoneInfo) -> date | None:
    return moment.astimezone(zone).date() if moment else None


def _start(value: Any) -> date | None:
    """Anyone can make a field of this name, of any type."""
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError:
        return None
