"""Jira's REST API v2, as Cloud or as Data Center, and the writes of Cloud's v3."""

import threading
from dataclasses import dataclass, field

from tests.fakes.atlassian import TOKEN, USER, BadQuery, Query, has_words, is_logged_in, users_matching
from tests.fakes.server import FakeServer, Reply

CATEGORIES = {"To Do": "new", "Done": "done"}
EPIC_LINK, FLAGGED, START = "customfield_10014", "customfield_10021", "customfield_10015"
SPRINT, POINTS, RANK = "customfield_10020", "customfield_10016", "customfield_10019"
AGILE = "com.pyxis.greenhopper.jira"
FIELDS = [
    {"id": "summary", "name": "Summary", "clauseNames": ["summary"]},
    {"id": EPIC_LINK, "name": "Epic Link", "schema": {"custom": "com.pyxis.greenhopper.jira:gh-epic-link"}},
    {"id": FLAGGED, "name": "Flagged", "schema": {"type": "array"}},
    {"id": START, "name": "Start date", "schema": {"type": "date"}},
    {"id": SPRINT, "name": "Itération", "schema": {"type": "array", "custom": f"{AGILE}:gh-sprint"}},
    {"id": POINTS, "name": "Story Points", "schema": {"type": "number"}},
    {"id": RANK, "name": "Rank", "schema": {"type": "any", "custom": f"{AGILE}:gh-lexo-rank"}},
]


@dataclass
class Issue:
    key: str
    summary: str
    type: str = "Story"
    status: str = "To Do"
    parent: str = ""
    category: str = ""  # follows from the status unless given
    resolution: str = ""
    description: str = ""
    assignee: str = ""
    labels: tuple[str, ...] = ()
    versions: tuple[str, ...] = ()
    flagged: bool = False
    start: str | None = None
    due: str | None = None
    created: str = "2026-01-05T09:30:00.000+0800"
    updated: str = "2026-05-01T23:30:00.000+0000"
    resolved: str | None = None
    priority: str = ""
    reporter: str = ""
    components: tuple[str, ...] = ()
    sprints: tuple[tuple[str, str, str | None], ...] = ()  # name, state, and when it was completed
    points: float | None = None
    custom: dict = field(default_factory=dict)  # by field id, as the API gives them
    viewers: tuple[str, ...] | None = None  # account ids; our own account sees everything
    comments: list[str] = field(default_factory=list)
    is_indexed: bool = True  # the search knows of it
    old_keys: tuple[str, ...] = ()  # from before it was moved

    @property
    def project(self):
        return self.key.rpartition("-")[0]


class FakeJira(FakeServer):
    def __init__(self, issues=(), cloud=True):
        super().__init__()
        self.issues = list(issues)  # the oldest first
        self.cloud = cloud
        self.fields = list(FIELDS)
        self.project_names = {}
        self.project_viewers = {}
        self.people = {}  # email: account id
        self.hidden_emails = set()
        self.page_size = 100  # a page may be shorter than was asked for
        self.is_admin = self.tells_of_bad_login = True
        self.indexes_chinese = False
        self.search_lags = False  # a new issue is not found until `catch_up`
        self.may_write = True
        self.required_field = ""
        self.written = []  # each description and comment, as it was sent
        self._writing = threading.Lock()

    def catch_up(self):
        for issue in self.issues:
            issue.is_indexed = True

    def settings(self, **others):
        return {"type": "jira", "url": self.url, "token": TOKEN} | ({"user": USER} if self.cloud else {}) | others

    @property
    def queries(self):
        return [request.query["jql"] for request in self.requests if "jql" in request.query]

    def answer(self, request):
        if len(request.query.get("fields", "")) > 7_000:
            return Reply("<html>Request header is too large</html>", 400)
        is_v3 = self.cloud and request.method == "POST" and request.path.startswith("/rest/api/3/issue")
        if not (is_v3 or request.path.startswith("/rest/api/2/")):
            return Reply("<html>Oops, you've found a dead link.</html>", 404)
        known = is_logged_in(request, self.cloud)
        try:
            reply = self._route(request.path.split("/", 4)[4], request, self.issues if known else [], known)
        except BadQuery as error:
            reply = _error(400, str(error))
        if not known and self.tells_of_bad_login:
            reply.headers["X-Seraph-LoginReason"] = "AUTHENTICATED_FAILED"
        return reply

    def _route(self, path, request, issues, known):
        projects = {key: self._project(key) for key in dict.fromkeys(it.project for it in issues)}
        match path.split("/"):
            case ["serverInfo"]:
                kind = "Cloud" if self.cloud else "Server"
                return Reply({"baseUrl": self.url, "versionNumbers": [10, 3, 0], "deploymentType": kind})
            case ["myself"]:
                return Reply({"displayName": "Bot"}) if known else Reply("Client must be authenticated.", 401)
            case ["field"]:
                return Reply(self.fields)
            case ["issuetype"]:
                return Reply([self._type(name) for name in ("Epic", "Story", "Sub-task")])
            case ["project"] if self.cloud:  # deprecated there, so it is treated as gone
                return _error(410, "The requested API has been removed.")
            case ["project", "search"] if self.cloud:
                start = int(request.query.get("startAt", 0))
                end = start + min(int(request.query.get("maxResults", 50)), self.page_size)
                page = {"startAt": start, "total": len(projects), "isLast": end >= len(projects)}
                return Reply(page | {"values": list(projects.values())[start:end]})
            case ["project"]:
                return Reply(list(projects.values()))
            case ["project", key] if key in projects:
                return Reply(projects[key])
            case ["search"] if self.cloud:
                return _error(410, "The requested API has been removed.")
            case ["search"] | ["search", "jql"] if self.cloud == path.endswith("jql"):
                return self._search(request.query, issues)
            case ["issue"] if request.method == "POST":
                with self._writing:
                    return self._create(request, projects) if known else _error(401, "You are not logged in.")
            case ["issue", key, *rest] if found := [it for it in issues if key in (it.key, *it.old_keys)]:
                if rest == ["comment"]:
                    return self._comments(request, found[0])
                if not rest:
                    return Reply(self._issue(found[0], request.query.get("fields", "").split(","), self._ids()))
            case ["user", "search"]:
                return Reply(users_matching(self.people, request.query["query"], self.hidden_emails))
            case ["permissions", "check"] if self.cloud:
                return self._check(request.json()) if self.is_admin else _error(403, "Administer Jira is needed.")
        return _error(404, "It does not exist or you do not have permission to see it.")

    def _create(self, request, projects):
        fields = request.json()["fields"]
        project, summary, text = fields["project"]["key"], fields["summary"], _text(request, fields["description"])
        faults = {
            "project": project not in projects and "valid project is required",
            "issuetype": fields["issuetype"]["name"] not in ("Task", "Story") and "Specify a valid issue type",
            "summary": (not 0 < len(summary) <= 255 or "\n" in summary) and "The summary is invalid.",
            "description": text is None and "Operation value must be an Atlassian Document",
            self.required_field: self.required_field and "This field is required.",
        }
        if not self.may_write:
            return _error(403, "You do not have permission to create issues in this project.")
        if errors := {name: it for name, it in faults.items() if it}:
            return Reply({"errorMessages": [], "errors": errors}, 400)
        key = f"{project}-{max(int(it.key.rpartition('-')[2]) for it in self.issues if it.project == project) + 1}"
        kind = fields["issuetype"]["name"]
        self.issues.append(Issue(key, summary, kind, description=text, is_indexed=not self.search_lags))
        self.written.append(fields["description"])
        id = str(self._ids()[key])
        return Reply({"id": id, "key": key, "self": f"{self.url}/rest/api/2/issue/{id}"}, 201)

    def _comments(self, request, issue):
        if request.method == "GET":
            start = int(request.query.get("startAt", 0))
            size = min(int(request.query.get("maxResults", 50)), self.page_size)
            page = [{"id": str(n), "body": it} for n, it in enumerate(issue.comments, 10_000)][start : start + size]
            return Reply({"startAt": start, "maxResults": size, "total": len(issue.comments), "comments": page})
        if not self.may_write:
            return _error(400, "You do not have the permission to comment on this issue.")
        if not (text := _text(request, body := request.json()["body"])):
            return Reply({"errorMessages": [], "errors": {"comment": "Comment body is not valid!"}}, 400)
        issue.comments.append(text)
        self.written.append(body)
        return Reply({"id": str(9_999 + len(issue.comments)), "body": body}, 201)

    def _search(self, query, issues):
        matches = Query(query["jql"], lambda *clause: self._test(issues, *clause)).matches
        found = [it for it in reversed(issues) if it.is_indexed and matches(it)]
        start = int(query.get("nextPageToken", "at0")[2:] if self.cloud else query.get("startAt", 0))
        end = start + min(int(query.get("maxResults", 50)), self.page_size)
        ids = self._ids()
        page = {"issues": [self._issue(it, query.get("fields", "").split(","), ids) for it in found[start:end]]}
        if not self.cloud:
            return Reply(page | {"startAt": start, "total": len(found)})
        return Reply(page | ({"isLast": True} if end >= len(found) else {"isLast": False, "nextPageToken": f"at{end}"}))

    def _test(self, issues, field, operator, values):
        if operator == "~" and field in ("summary", "text"):
            has_words("", values[0], True)
            body = field == "text"
            return lambda it: has_words(f"{it.summary} {it.description * body}", values[0], self.indexes_chinese)
        readers = {
            "project": lambda it: [it.project],
            "key": lambda it: [it.key],
            "issuetype": lambda it: [it.type],
            "statusCategory": lambda it: [it.category or CATEGORIES.get(it.status, "indeterminate")],
            "labels": lambda it: it.labels,
            "fixVersion": lambda it: it.versions,
            "parent": lambda it: [] if self._by_epic_link(it) else [it.parent],
        } | ({} if self.cloud else {"Epic Link": lambda it: [it.parent] if self._by_epic_link(it) else []})
        if field not in readers or operator == "~":
            raise BadQuery(f"Field '{field}' does not exist or you do not have permission to view it.")
        wanted = {value.lower() for value in values}
        must_exist = not self.cloud and field in ("project", "key", "fixVersion")
        if must_exist and wanted - {value.lower() for it in issues for value in readers[field](it)}:
            raise BadQuery(f"The value does not exist for the field '{field}'.")
        return lambda it: any(value.lower() in wanted for value in readers[field](it))

    def _check(self, asked):
        account, ids = asked.get("accountId"), self._ids()

        def sees(viewers):
            return not account or viewers is None or account in viewers

        projects = {it.project for it in self.issues if sees(self.project_viewers.get(it.project))}
        allowed = {
            "issues": {ids[it.key] for it in self.issues if it.project in projects and sees(it.viewers)},
            "projects": {int(self._project(key)["id"]) for key in projects},
        }
        grants = []
        for part in asked.get("projectPermissions", []):
            if any(len(part.get(kind, ())) > 1000 for kind in allowed):
                return _error(400, "Too many ids.")
            granted = {kind: [id for id in part.get(kind, ()) if id in own] for kind, own in allowed.items()}
            grants += [{"permission": permission, **granted} for permission in part["permissions"]]
        return Reply({"projectPermissions": grants, "globalPermissions": []})

    def _ids(self):
        return {it.key: number for number, it in enumerate(self.issues, 10_001)}

    def _by_epic_link(self, issue):
        return not self.cloud and issue.type != "Sub-task"

    def _type(self, name):
        level = {"hierarchyLevel": {"Epic": 1, "Sub-task": -1}.get(name, 0)} if self.cloud else {}
        return {"id": "1", "name": name, "subtask": name == "Sub-task", **level}

    def _project(self, key):
        return {"id": str(int(key, 36)), "key": key, "name": self.project_names.get(key, f"Team {key}")}

    def _sprint(self, name, state, completed):
        if self.cloud:
            return {"id": 7, "name": name, "state": state, "boardId": 1} | (
                {"completeDate": completed} if completed else {}
            )
        parts = f"id=7,rapidViewId=1,state={state.upper()},name={name},startDate=<null>"
        return f"com.atlassian.greenhopper.service.sprint.Sprint@1f[{parts},completeDate={completed or '<null>'},goal=]"

    def _issue(self, it, wanted, ids):
        category = it.category or CATEGORIES.get(it.status, "indeterminate")
        fields = {
            "summary": it.summary,
            "description": it.description or None,
            "issuetype": self._type(it.type),
            "status": {"name": it.status, "statusCategory": {"id": 2, "key": category, "name": "Catégorie"}},
            "resolution": {"name": it.resolution} if it.resolution else None,
            "project": self._project(it.project),
            "assignee": {"displayName": it.assignee} if it.assignee else None,
            "labels": it.labels,
            "fixVersions": [{"name": name} for name in it.versions],
            "created": it.created,
            "updated": it.updated,
            "duedate": it.due,
            FLAGGED: [{"value": "Impediment"}] if it.flagged else None,
            START: it.start,
            EPIC_LINK: it.parent if it.parent and self._by_epic_link(it) else None,
            "resolutiondate": it.resolved,
            "priority": {"id": "3", "name": it.priority} if it.priority else None,
            "reporter": {"displayName": it.reporter} if it.reporter else None,
            "components": [{"id": "1", "name": name} for name in it.components],
            SPRINT: [self._sprint(*sprint) for sprint in it.sprints] or None,
            POINTS: it.points,
            RANK: "0|i0001b:",
        } | it.custom
        if it.parent and not self._by_epic_link(it):
            fields["parent"] = {"id": str(ids[it.parent]), "key": it.parent}
        given = {name: value for name, value in fields.items() if name in wanted or "*navigable" in wanted}
        return {"id": str(ids[it.key]), "key": it.key, "fields": given}


def _text(request, value):
    """Version 2 takes text and version 3 a document, in which no text node may be empty. None for anything else."""
    if request.path.startswith("/rest/api/2/"):
        return value if isinstance(value, str) else None
    if not (isinstance(value, dict) and value.get("type") == "doc" and value.get("version") == 1):
        return None
    lines = [[node["text"] for node in paragraph["content"]] for paragraph in value["content"]]
    return "\n".join(map("".join, lines)) if all(map(all, lines)) else None


def _error(status, message):
    return Reply({"errorMessages": [message], "errors": {}}, status)
