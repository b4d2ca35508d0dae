"""Confluence's REST API, as Data Center or as Cloud behind Atlassian's gateway, where parts of v1 are gone."""

import re
from dataclasses import dataclass
from urllib.parse import quote_plus, urlencode

from tests.fakes.atlassian import TOKEN, USER, BadQuery, Query, has_words, is_logged_in, users_matching
from tests.fakes.server import FakeServer, Reply

GONE = Reply({"statusCode": 410, "message": "GoneException: This deprecated endpoint has been removed."}, 410)


@dataclass
class Page:
    id: str
    title: str
    html: str = ""  # as rendered
    storage: str | None = None  # the same, unless given
    space: str = "OPS"
    type: str = "page"  # a folder has no text, and isn't found by a search for pages
    parent: str = ""
    version: int = 1
    viewers: tuple[str, ...] = ()  # its own view restriction; our account sees everything


class FakeConfluence(FakeServer):
    def __init__(self, pages=(), cloud=True):
        super().__init__()
        self.pages = list(pages)
        self.cloud = cloud
        self.root = "/wiki" if cloud else ""
        self.people = {}  # email: account id
        self.hidden_emails = set()
        self.page_size = 100
        self.is_admin = self.expands_restrictions = True
        self.indexes_chinese = False
        self.searches_bodies = True
        self.unrenderable = set()  # ids of pages that fail any request for their text

    def settings(self, **others):
        login = {"user": USER} if self.cloud else {}
        return {"type": "confluence", "url": self.url + self.root, "token": TOKEN} | login | others

    @property
    def queries(self):
        return [request.query["cql"] for request in self.requests if "cql" in request.query]

    def answer(self, request):
        known = is_logged_in(request, self.cloud)
        if self.cloud and request.path == "/rest/api/2/user/search":
            return Reply(users_matching(self.people, request.query["query"], self.hidden_emails))
        is_v2 = self.cloud and request.path.startswith("/wiki/api/v2/")
        if not (is_v2 or request.path.startswith(f"{self.root}/rest/api/")):
            return Reply("<html>Page not found</html>", 404)
        if self.cloud and not known:
            return _error(403, "Current user not permitted to use Confluence")
        pages = {page.id: page for page in self.pages} if known else {}
        if is_v2:
            return self._v2(request, pages)
        expand = request.query.get("expand", "").replace("content.", "").split(",")
        match request.path.removeprefix(f"{self.root}/rest/api/").split("/"):
            case ["user", "current"]:
                name = {"accountId": "bot"} if self.cloud else {"username": "bot"}
                return Reply({"type": "known", "displayName": "Bot", **name} if known else {"type": "anonymous"})
            case ["search"]:
                try:
                    return self._search(request.query, pages, expand)
                except BadQuery as error:
                    return _error(400, f"Could not parse cql: {error}")
            case ["space" | "content", _] if self.cloud:
                return GONE
            case ["space", key] if any(page.space == key for page in pages.values()):
                return Reply({"key": key})
            case ["content", id] if id in pages:
                return self._failure([pages[id]], expand) or Reply(self._content(pages[id], pages, expand))
            case ["content", id, "restriction", "byOperation", "read"] if id in pages:
                return Reply(_rule(pages[id]))
            case ["content", id, "permission", "check"] if id in pages and self.cloud:
                if not self.is_admin:
                    return _error(403, "Not permitted to check permissions of another user")
                account, chain = request.json()["subject"]["identifier"], [pages[id], *_ancestors(pages[id], pages)]
                return Reply({"hasPermission": all(not it.viewers or account in it.viewers for it in chain)})
        return _error(404, "No content found with that id")

    def _v2(self, request, pages):
        match request.path.removeprefix("/wiki/api/v2/").split("/"):
            case ["spaces"]:
                keys = {page.space for page in pages.values()} & set(request.query["keys"].split(","))
                return Reply({"results": [{"id": "98305", "key": key} for key in keys], "_links": {}})
            case [kind, id] if id in pages and kind == f"{pages[id].type}s":
                expand = [f"body.{request.query.get('body-format')}"]  # one form at a time
                body = self._content(pages[id], pages, expand).get("body", {})
                page = {"id": id, "title": pages[id].title, "version": {"number": pages[id].version}, "body": body}
                return self._failure([pages[id]], expand) or Reply(page)
        return Reply({"errors": [{"status": 404, "code": "NOT_FOUND", "title": "Not Found"}]}, 404)

    def _search(self, query, pages, expand):
        expand = [it for it in expand if self.searches_bodies or not it.startswith("body.")]
        found = list(filter(Query(query["cql"], self._test).matches, pages.values()))
        start = int(query.get("cursor", "at0")[2:] if self.cloud else query.get("start", 0))  # Cloud ignores `start`
        end = start + min(int(query.get("limit", 25)), 25 if "body.export_view" in expand else self.page_size)
        links = {"base": self.url + self.root, "context": self.root}
        if end < len(found):
            links["next"] = "/rest/api/search?" + urlencode(query | {"start": end} | {"cursor": f"at{end}"})
        results = [{"content": self._content(page, pages, expand), "title": page.title} for page in found[start:end]]
        hits = {"results": results, "size": len(results), "totalSize": len(found), "_links": links}
        return self._failure(found[start:end], expand) or Reply(hits)

    def _failure(self, pages, expand):
        if "body.export_view" in expand and any(page.id in self.unrenderable for page in pages):
            return Reply({"message": "Error rendering macro"}, 500, {"Retry-After": "0"})
        return None

    def _test(self, field, operator, values):
        if operator == "~" and field in ("title", "text"):
            has_words("", values[0], True)

            def text(page):
                return f"{page.title} {re.sub('<[^>]*>', ' ', page.html) if field == 'text' else ''}"

            return lambda page: has_words(text(page), values[0], self.indexes_chinese)
        if field not in ("type", "space", "id") or operator == "~":
            raise BadQuery(f"No field exists with the name: '{field}'")
        return lambda page: getattr(page, field) in values

    def _content(self, page, pages, expand):
        link = f"/spaces/{page.space}/pages/{page.id}/" if self.cloud else f"/display/{page.space}/"
        content = {"id": page.id, "type": page.type, "title": page.title, "status": "current"}
        content["_links"] = {"webui": link + quote_plus(page.title)}
        parts = {
            "version": {"number": page.version, "when": "2026-05-01T10:00:00.000Z"},
            "history": {"createdDate": "2026-03-02T10:00:00.000Z"},
            "ancestors": [{"id": it.id, "title": it.title} for it in _ancestors(page, pages)],
        }
        content |= {name: part for name, part in parts.items() if name in expand}
        if self.expands_restrictions and "restrictions.read.restrictions.user" in expand:
            content["restrictions"] = {"read": _rule(page)}
        else:
            content["_expandable"] = {"restrictions": f"/rest/api/content/{page.id}/restriction/byOperation"}
        forms = {"view": page.html, "export_view": page.html, "storage": page.storage or page.html}
        if body := {form: {"value": value} for form, value in forms.items() if f"body.{form}" in expand}:
            content["body"] = body
        return content


def _ancestors(page, pages):
    return [*_ancestors(pages[page.parent], pages), pages[page.parent]] if page.parent else []


def _rule(page):
    users = [{"type": "known", "accountId": account} for account in page.viewers]
    return {"operation": "read", "restrictions": {"user": {"results": users}, "group": {"results": []}}}


def _error(status, message):
    return Reply({"statusCode": status, "message": message}, status)
