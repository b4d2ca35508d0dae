"""Creates Jira issues and comments, and finds them again by their marker."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Annotated, Any

from atlassian import Jira
from pydantic import Field
from requests import Response

from config.sources import JiraSettings
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.projects.model import WorkItem
from connectors.projects.writing import Sought, Write, Written
from connectors.sources.atlassian.client import Client
from connectors.sources.atlassian.conventions import Reply, all_of, any_text, quoted, raise_refusal
from connectors.sources.jira.api import ROOT, JiraApi
from connectors.sources.jira.markup import as_document, as_wiki
from connectors.sources.jira.meanings import KEY
from connectors.sources.jira.site import MAX_MATCHES, NEWEST_FIRST, STEADY_ORDER, JiraSite
from connectors.sources.single_write import write_once

MAX_OPEN = 300
KEYS_PAST_INDEX, KEYS_MISSING = 50, 3
COMMENTS_AT_ONCE, MAX_COMMENTS = 100, 5_000


class _NewIssue(Reply):
    key: Annotated[str, Field(pattern=r"^\w+-\d+$")]


class _Comment(Reply):
    id: Annotated[str, Field(pattern=r"^\d+$")]
    body: Any = None


class _Comments(Reply):
    comments: list[_Comment]
    total: int


class JiraWriter:
    def __init__(self, settings: JiraSettings, site: JiraSite) -> None:
        self._settings, self._site = settings, site

    def open_items(self, project: str, phrases: Sequence[str], deadline: Deadline) -> list[WorkItem]:
        unfinished = f"project = {quoted(project)} AND statusCategory != Done"
        found, is_whole = self._site.visible(unfinished, NEWEST_FIRST, MAX_OPEN, deadline)
        if not is_whole and (fitting := any_text("summary", phrases)):
            found += self._site.visible(all_of(unfinished, fitting), NEWEST_FIRST, MAX_MATCHES, deadline)[0]
        return [it.item for it in found]

    def item(self, key: str, deadline: Deadline) -> tuple[WorkItem, str] | None:
        issue = self._site.visible_issue(key.upper(), deadline) if KEY.fullmatch(key) else None
        return (issue.item, _project_of(issue.item.key)) if issue else None

    def prepare(self, write: Write, deadline: Deadline) -> Callable[[], Written]:
        api = self._site.api(deadline)
        if write.issue and not ((now := api.issue(write.issue)) and now.item.key == write.issue):
            # Jira answers to a moved issue's old key, and the comment would go to another project.
            raise SourceError(Outcome.NOT_FOUND, "the issue has been moved, deleted or hidden", may_be_hidden=True)
        root, body = ("rest/api/3/", as_document(write.body)) if api.facts.is_cloud else (ROOT, as_wiki(write.body))
        client = Client(Jira, self._settings, deadline, once=True)

        def comment() -> Written:
            post = partial(client.request, "POST", f"{root}issue/{write.issue}/comment", data={"body": body})
            return _comment_at(api, write, write_once(post, _refusal, _Comment))

        def create() -> Written:
            where = {"project": {"key": write.project}, "issuetype": {"name": write.filed_as}}
            fields = where | {"summary": write.title, "description": body}
            post = partial(client.request, "POST", f"{root}issue", data={"fields": fields})
            key = write_once(post, _refusal, _NewIssue).key
            return Written(key, f"{api.facts.address}/browse/{key}")

        return comment if write.issue else create

    def seek(self, write: Write, since: datetime, deadline: Deadline) -> Sought:
        api = self._site.api(deadline)
        if write.issue:
            return self._seek_comment(api, write, deadline)
        marked = (it for it in _candidates(api, write) if write.marker in it.description)
        return Sought(next((Written(it.key, it.url) for it in marked), None))

    def _seek_comment(self, api: JiraApi, write: Write, deadline: Deadline) -> Sought:
        client, path, seen = Client(Jira, self._settings, deadline), f"{ROOT}issue/{write.issue}/comment", 0
        totals = set()
        while seen < MAX_COMMENTS:
            page = client.call(_Comments, path, params={"startAt": seen, "maxResults": COMMENTS_AT_ONCE})
            if marked := [it for it in page.comments if write.marker in str(it.body)]:
                return Sought(_comment_at(api, write, marked[0]))
            seen += len(page.comments)
            totals.add(page.total)
            if seen >= page.total or not page.comments:  # had the total changed, the pages might have shifted
                return Sought(is_absent=totals == {seen})
        return Sought()


def _candidates(api: JiraApi, write: Write) -> Iterator[WorkItem]:
    """What the search knows, and then the keys after its newest, since reading an issue by its key doesn't lag."""
    project = f"project = {quoted(write.project)}"
    marked, _ = api.search(all_of(project, any_text("text", [write.marker])) + STEADY_ORDER, MAX_MATCHES)
    yield from (it.item for it in reversed(marked))  # a clone has the marker too, and is newer
    newest, _ = api.search(project + STEADY_ORDER, MAX_MATCHES)
    yield from (it.item for it in reversed(newest))
    last, missing = max((int(it.item.key.rpartition("-")[2]) for it in newest), default=0), 0
    for n in range(last + 1, last + 1 + KEYS_PAST_INDEX):
        if issue := api.issue(f"{write.project}-{n}"):
            yield issue.item
        if (missing := 0 if issue else missing + 1) == KEYS_MISSING:
            return


def _comment_at(api: JiraApi, write: Write, comment: _Comment) -> Written:
    return Written(write.issue, f"{api.facts.address}/browse/{write.issue}?focusedCommentId={comment.id}")


def _project_of(key: str) -> str:
    return key.rpartition("-")[0]


def _refusal(response: Response) -> SourceError:
    try:
        raise_refusal(response)
    except SourceError as error:
        if error.outcome is Outcome.PERMISSION_DENIED:
            return SourceError(error.outcome, "the account needs the permissions Create Issues and Add Comments")
        if error.outcome is not Outcome.INVALID_REQUEST:
            return error
    try:
        said = response.json()
        faults = [*said.get("errorMessages", ()), *(f"{name}: {it}" for name, it in said.get("errors", {}).items())]
    except (ValueError, AttributeError, TypeError):
        faults = []
    return SourceError(Outcome.INVALID_REQUEST, "; ".join(map(str, faults))[:300] or f"HTTP {response.status_code}")
