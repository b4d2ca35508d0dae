"""A live Jira site. Projects are searched for when they are asked about; only a configured scope is listed whole."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from config.sources import JiraSettings
from connectors.deadline import Deadline
from connectors.outcomes import Gap, Outcome, SourceError
from connectors.projects.matching import spellings
from connectors.projects.model import WorkItem
from connectors.projects.source import Candidates, Entry
from connectors.sources.atlassian.conventions import CHINESE_DOUBT, all_of, any_text, one_of, quoted
from connectors.sources.jira import meanings as jira
from connectors.sources.jira.meanings import Issue
from connectors.text import Glossary, has_han

if TYPE_CHECKING:
    from connectors.sources.jira.api import Facts, JiraApi

MAX_ISSUES = 5_000  # of a scope, and below one project
MAX_EPICS = 200  # a site with no more than these needs no text search to find one
MAX_MATCHES = 100
PARENTS_AT_ONCE = 50
NEWEST_FIRST = " ORDER BY updated DESC"
STEADY_ORDER = " ORDER BY created DESC"  # an edit while the pages are read doesn't shift them
# A quoted string is matched first, so that these words inside one are left alone.
_ORDER_BY = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\border\s+by\b.*""", re.IGNORECASE | re.DOTALL)
_VERSION_WORDS = re.compile(r"(?i)\b(?:the|version|release)\b|版本")


@dataclass(frozen=True)
class _Scope:
    jql: str  # empty for the whole site
    projects: list[Issue]
    gaps: list[Gap]


class JiraSite:
    """Lives for one question, and so for one asker."""

    def __init__(self, settings: JiraSettings, zone: ZoneInfo, cache: Path, asker: str) -> None:
        self.is_listed = bool(settings.projects or settings.jql)
        self._settings, self._zone, self._cache, self._asker = settings, zone, cache, asker
        self._facts: Facts | None = None
        self._known_scope: _Scope | None = None
        self._account = ""
        self._offered: dict[str, Issue] = {}

    def entries(self, deadline: Deadline) -> tuple[list[Entry], list[Gap]]:
        if not self.is_listed:
            return [], []
        from connectors.projects.live_cache import Kept, recall

        def fetch() -> tuple[list[Issue], list[Gap]]:
            api = self.api(deadline)
            scope = self._scope(api)
            issues, whole = api.search(scope.jql + STEADY_ORDER, MAX_ISSUES, every_field=True)
            cut = f"its scope holds more than {MAX_ISSUES:,} issues and only the newest were read; narrow the scope"
            return issues, [*scope.gaps, *([] if whole else [Gap("", Outcome.UNAVAILABLE, cut)])]

        # The cache holds what the account sees. What the asker may see of it is checked anew for each question.
        api = self._for_asker(deadline) if self._settings.asker_permissions else None
        kind = Kept[tuple[list[Issue], list[Gap]]]
        (issues, gaps), began = recall(self._cache, self._settings, self._zone.key, kind, fetch, deadline)
        return jira.link(self._permitted(api, issues) if api else issues, began), gaps

    def candidates(self, name: str, about: str, glossary: Glossary, deadline: Deadline) -> Candidates:
        began, api = datetime.now(UTC), self._for_asker(deadline)
        scope = self._scope(api)
        names, topics = spellings(name, glossary), spellings(about, glossary)
        gaps, doubt = list(scope.gaps), ""
        epics = all_of(scope.jql, one_of("issuetype", api.facts.epic_types))
        issues, has_every_epic = api.search(epics + NEWEST_FIRST, MAX_EPICS) if api.facts.epic_types else ([], True)
        if not has_every_epic and (fitting := _fitting(names, topics, bool(api.facts.custom.roles["Epic Name"]))):
            found, whole = api.search(all_of(epics, fitting) + NEWEST_FIRST, MAX_EPICS)
            issues += found
            if not whole:
                gaps.append(Gap("", Outcome.UNAVAILABLE, f"more than {MAX_EPICS} epics have those words; add more"))
            if has_han(name + about):
                doubt = CHINESE_DOUBT
            if len(words := names[0].split() if names else []) > 1:  # for near names
                issues += api.search(all_of(epics, any_text("summary", words[:8])) + NEWEST_FIRST, MAX_MATCHES)[0]
        if names:
            found, whole = api.search(all_of(scope.jql, any_text("summary", names[:1])) + NEWEST_FIRST, MAX_MATCHES)
            issues += found
            if not whole:
                doubt = f"only the latest {MAX_MATCHES} of the issues with those words were read; try its key"
        for key in re.findall(rf"(?<![\w-]){jira.KEY.pattern}", name, re.ASCII)[:3]:
            issues += _if_it_exists(api, all_of(scope.jql, f"key = {quoted(key.upper())}"))
        in_version = [it for version in _versions(name) for it in self._of_version(api, scope, version)]
        issues, in_version = self._permitted(api, issues), self._permitted(api, in_version)
        groups = [*self._projects(api, scope, issues), *_named_versions(in_version, name, api.facts.address)]
        self._offered |= {it.item.key: it for it in (*issues, *groups)}
        entries = [it for it in jira.link(issues, began) if it.members is None]
        entries += [Entry(it.item, it.location, began, is_project=True, members=()) for it in groups]
        return Candidates(entries, gaps, doubt)

    def contents(self, chosen: Sequence[Entry], deadline: Deadline) -> tuple[list[Entry], list[Gap]]:
        api = self._for_asker(deadline)
        entries, gaps = [], []
        for entry in chosen:
            try:
                below, outside = self._below(api, entry)
            except _TooMany:
                detail = f"{entry.item.name} has more than {MAX_ISSUES:,} issues, too many to count; ask about an epic"
                gaps.append(Gap("", Outcome.UNAVAILABLE, detail))
                continue
            if outside:
                detail = f"{entry.item.name} has issues outside this source's scope, which are not counted"
                gaps.append(Gap("", Outcome.PERMISSION_DENIED, detail))
            entries += [it for it in jira.link(below, entry.retrieved_at) if it.members is None]
            keys = tuple(it.item.key for it in below)
            entries.append(entry if entry.members is None else replace(entry, members=keys))
        return entries, gaps

    def check(self, deadline: Deadline) -> str:
        api = self.api(deadline)
        scope = self._scope(api)
        for gap in scope.gaps:
            raise SourceError(gap.outcome, gap.detail, may_be_hidden=True)
        if not (projects := scope.projects or api.projects(None)):
            raise SourceError(Outcome.PERMISSION_DENIED, "the account sees no project; give it Browse Projects")
        if self._settings.asker_permissions:
            self._account = api.account_of(self._asker or (self._settings.user or "").lower())
        self.candidates(projects[0].item.name, "", Glossary({}), deadline)
        edition = "Cloud" if api.facts.is_cloud else "Data Center"
        note = "" if self.is_listed else "; set `projects` or `jql` to fill work_items"
        return f"Jira {edition} as {api.facts.account}, projects in reach: {len(projects):,}{note}"

    def visible(self, jql: str, order: str, limit: int, deadline: Deadline) -> tuple[list[Issue], bool]:
        """Those in the scope that the asker may see, and whether they are all that match."""
        api = self._for_asker(deadline)
        issues, is_whole = api.search(all_of(self._scope(api).jql, jql) + order, limit)
        return self._permitted(api, issues), is_whole

    def visible_issue(self, key: str, deadline: Deadline) -> Issue | None:
        api = self._for_asker(deadline)
        if self._settings.jql:  # only a search can tell whether it is in the scope
            found = _if_it_exists(api, all_of(self._scope(api).jql, f"key = {quoted(key)}"))
        else:
            found = [it] if (it := api.issue(key)) else []
        return next(iter(self._permitted(api, found)), None)

    def api(self, deadline: Deadline) -> "JiraApi":
        from connectors.sources.jira.api import JiraApi

        api = JiraApi(self._settings, self._zone, deadline, self._facts)
        self._facts = api.facts
        return api

    def _for_asker(self, deadline: Deadline) -> "JiraApi":
        api = self.api(deadline)
        if self._settings.asker_permissions and not self._account:
            self._account = api.account_of(self._asker)
        return api

    def _scope(self, api: "JiraApi") -> _Scope:
        """One unknown key would fail the whole query, or on Cloud silently match nothing."""
        if self._known_scope is None:
            keys = self._settings.projects or []
            projects = api.projects(keys)
            seen = [it.item.key for it in projects]
            detail = f"project {', '.join(it for it in keys if it not in seen)} is absent, or hidden from the account"
            absent = SourceError(Outcome.NOT_FOUND, f"{detail}; check `projects`", may_be_hidden=True)
            if keys and not projects:
                raise absent
            given = _ORDER_BY.sub(r"\1", self._settings.jql or "").strip()
            jql = " AND ".join(filter(None, [one_of("project", seen) if seen else "", given and f"({given})"]))
            self._known_scope = _Scope(jql, projects, [absent.gap("")] if len(projects) < len(keys) else [])
        return self._known_scope

    def _permitted(self, api: "JiraApi", issues: list[Issue]) -> list[Issue]:
        if not self._settings.asker_permissions:
            return issues
        ids = api.browsable(self._account, "issues", {id for it in issues for id in (it.id, it.parent_id)})
        return [it if it.parent_id in ids else replace(it, parent="") for it in issues if it.id in ids]

    def _projects(self, api: "JiraApi", scope: _Scope, found: list[Issue]) -> list[Issue]:
        projects = scope.projects or api.projects(None)
        if scope.jql and not scope.projects:
            projects = [it for it in projects if any(_project_key(issue) == it.item.key for issue in found)]
        if not self._settings.asker_permissions:
            return projects
        ids = api.browsable(self._account, "projects", [it.id for it in projects])
        return [it for it in projects if it.id in ids]

    def _of_version(self, api: "JiraApi", scope: _Scope, version: str) -> list[Issue]:
        return _if_it_exists(api, all_of(scope.jql, f"fixVersion = {quoted(version)}"))

    def _below(self, api: "JiraApi", entry: Entry) -> tuple[list[Issue], bool]:
        """Everything under the entry that is in scope, and whether the scope leaves out some of its own children."""
        scope, root = self._scope(api).jql, self._offered[entry.item.key]

        def matching(jql: str) -> list[Issue]:
            found, whole = api.search(jql + STEADY_ORDER, MAX_ISSUES)
            if not whole:
                raise _TooMany
            return self._permitted(api, found)

        if entry.members is None:
            direct = api.children_of([root])
        else:
            direct = f"project = {quoted(entry.item.key.partition(' ')[0])}"
            direct += f" AND fixVersion = {quoted(entry.item.name)}" if entry.item.type == "Version" else ""
        below = {it.item.key: it for it in matching(all_of(scope, direct))}
        may_leave_out = self._settings.jql or (scope and entry.members is None)
        outside = bool(may_leave_out) and any(it.item.key not in below for it in matching(direct))
        waiting = list(below.values()) if entry.members is None else []
        while waiting := [it for it in waiting if not it.is_subtask]:
            parents, waiting = waiting[:PARENTS_AT_ONCE], waiting[PARENTS_AT_ONCE:]
            found = [it for it in matching(all_of(scope, api.children_of(parents))) if it.item.key not in below]
            below |= {it.item.key: it for it in found}
            waiting += found
            if len(below) > MAX_ISSUES:
                raise _TooMany
        return list(below.values()), outside


class _TooMany(Exception):
    """A count of part would be a wrong count."""


def _fitting(names: list[str], topics: list[str], has_epic_names: bool) -> str:
    labels = dict.fromkeys(joint.join(topic.split()) for topic in topics for joint in ("-", "_", ""))
    clauses = [any_text("summary", names), any_text("text", topics), one_of("labels", labels) if labels else ""]
    clauses += [any_text("text", names)] if has_epic_names else []
    return " OR ".join(filter(None, clauses))


def _if_it_exists(api: "JiraApi", jql: str) -> list[Issue]:
    """Jira calls a query invalid when it names a key or version that the account can't see."""
    try:
        return api.search(jql, MAX_MATCHES)[0]
    except SourceError as error:
        if error.outcome is not Outcome.INVALID_REQUEST:
            raise
        return []


def _versions(name: str) -> list[str]:
    typed = (" ".join(text.split()) for text in (name, _VERSION_WORDS.sub(" ", name)))
    return [it for it in dict.fromkeys(typed) if it and it.isprintable()]


def _named_versions(issues: list[Issue], name: str, site: str) -> list[Issue]:
    wanted = [version.casefold() for version in _versions(name)]
    found = {(_project_key(it), version) for it in issues for version in it.item.versions}
    return [
        Issue(WorkItem(f"{key} {version}", version, "Version", "", "in_progress"), location=f"{site}/browse/{key}")
        for key, version in sorted(found)
        if version.casefold() in wanted
    ]


def _project_key(issue: Issue) -> str:
    return issue.item.key.rpartition("-")[0]
