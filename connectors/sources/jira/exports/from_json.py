"""Reads a reply of Jira's API that was saved as a file: a page of a search, or the issues alone."""

from zoneinfo import ZoneInfo

from pydantic import TypeAdapter, ValidationError

from connectors.outcomes import Outcome, SourceError
from connectors.sources.jira.fields import CustomFields, Field
from connectors.sources.jira.meanings import Issue
from connectors.sources.jira.replies import JiraIssue, Page

_SAVED = TypeAdapter[Page | list[JiraIssue] | JiraIssue](Page | list[JiraIssue] | JiraIssue)


def read_page(text: str) -> Page:
    try:
        saved = _SAVED.validate_json(text)
    except ValidationError:
        raise SourceError(Outcome.MALFORMED, "it is not a whole reply from Jira, with a summary and status") from None
    return saved if isinstance(saved, Page) else Page(issues=saved if isinstance(saved, list) else [saved], schema={})


def read_issues(page: Page, zone: ZoneInfo) -> tuple[list[Issue], list[str]]:
    """The issues, and what is in doubt about them."""
    fields = [Field(id=id, name=name, schema=page.kinds.get(id, {})) for id, name in page.names.items()]
    custom = CustomFields.among(fields)
    issues = [it.as_issue("", custom, zone) for it in page.issues]
    if any(id not in page.names for it in page.issues for id in it.filled_custom_fields):
        return issues, ["its custom fields have no names, so epics, flags and points may be missed; add expand=names"]
    return issues, []
