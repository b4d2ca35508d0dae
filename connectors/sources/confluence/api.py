"""Calls to a Confluence site, on Cloud or Data Center."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

from atlassian import Confluence
from pydantic import AwareDatetime, Field

from config.sources import ConfluenceSettings
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.sources.atlassian.client import Client
from connectors.sources.atlassian.conventions import (
    BAD_CREDENTIALS,
    Reply,
    User,
    account_of,
    public_address,
    unverified,
    wrong_address,
)
from connectors.sources.http import shaped

MAX_REQUESTS = 30  # for one query
REFUSALS = (Outcome.PERMISSION_DENIED, Outcome.NOT_FOUND, Outcome.INVALID_REQUEST)
FORMS = ("export_view", "storage")  # of a page's text: as rendered, and as written
# Not the ancestors' restrictions: Cloud fails the whole search when it can't expand those of one ancestor.
DETAILS = (
    "version",
    "history",
    "ancestors",
    "restrictions.read.restrictions.user",
    "restrictions.read.restrictions.group",
)

Id = Annotated[str, Field(pattern=r"^[0-9A-Za-z]+$")]  # it goes into paths


class _Links(Reply):
    base: str = ""
    webui: str = ""
    next: str | None = None


class _Listed(Reply):
    results: list[Any]


class _Subjects(Reply):
    user: _Listed | None = None
    group: _Listed | None = None


class _Rule(Reply):
    restrictions: _Subjects = _Subjects()

    @property
    def is_open(self) -> bool | None:
        """None when the reply doesn't say."""
        subjects = (self.restrictions.user, self.restrictions.group)
        return False if any(it and it.results for it in subjects) else True if all(subjects) else None


class _Content(Reply):
    id: Id


class _Version(Reply):
    number: int = 0


class _History(Reply):
    created_date: AwareDatetime | None = None


class Page(_Content):
    title: str
    type: str = "page"
    version: _Version = _Version()
    history: _History = _History()
    ancestors: list[_Content] = []
    restrictions: dict[str, Any] | None = None
    body: dict[str, Any] = {}
    links: _Links = Field(_Links(), alias="_links")
    unexpanded: dict[str, Any] = Field({}, alias="_expandable")

    @property
    def is_open(self) -> bool | None:
        """Of its own view restrictions."""
        return shaped(_Rule, (self.restrictions or {}).get("read", {})).is_open

    def text(self, form: str) -> str | None:
        value = shaped(dict[str, Any], self.body.get(form, {})).get("value")
        return value if isinstance(value, str) else None


class _Hit(Reply):
    content: Page


class _Hits(Reply):
    results: list[_Hit]
    total_size: int = 0
    links: _Links = Field(_Links(), alias="_links")


class _Verdict(Reply):
    has_permission: bool


class ConfluenceApi:
    """Lives for one fetch."""

    def __init__(self, settings: ConfluenceSettings, deadline: Deadline, user: User | None) -> None:
        self._settings, self._client = settings, Client(Confluence, settings, deadline)
        self.address = settings.url
        self.user = user or self._log_in()
        # Behind Atlassian's gateway, Cloud has only v2 for spaces and pages. Data Center has only v1.
        self.is_cloud = bool(self.user.account_id)

    def count(self, cql: str) -> int:
        return self._search({"cql": cql, "limit": 1}).total_size

    def pages(self, cql: str, at_once: int, expand: Sequence[str] = DETAILS) -> Iterator[list[Page]]:
        params = {"cql": cql, "limit": at_once, "expand": ",".join(f"content.{part}" for part in expand)}
        for _ in range(MAX_REQUESTS):
            hits = self._search(params)
            yield [hit.content for hit in hits.results]
            if not hits.links.next:
                return
            # Only the position is taken from the link, so that it can't lead anywhere else.
            onward = parse_qsl(urlsplit(hits.links.next).query)
            params |= {name: value for name, value in onward if name not in ("cql", "limit", "expand")}
        raise SourceError(Outcome.MALFORMED, "its pages of results never end")

    def with_texts(self, ids: Sequence[str]) -> Iterator[list[Page]]:
        return self.pages(f"id in ({', '.join(ids)})", len(ids), [f"body.{form}" for form in FORMS])

    def with_text(self, page: Page) -> Page:
        if not self.is_cloud:
            expand = ",".join(f"body.{form}" for form in (*FORMS, "view"))
            return self._client.call(Page, f"rest/api/content/{page.id}", params={"expand": expand})
        path, body = f"api/v2/{'blogposts' if page.type == 'blogpost' else 'pages'}/{page.id}", {}
        for form in FORMS:
            body[form] = self._client.call(Page, path, params={"body-format": form}).body.get(form) or {}
        return page.model_copy(update={"body": body})

    def sees_space(self, key: str) -> bool:
        try:
            if self.is_cloud and (spaces := self._client.find(_Listed, "api/v2/spaces", keys=key)):
                return bool(spaces.results)
            self._client.call(dict[str, Any], f"rest/api/space/{key}")
        except SourceError as error:
            if error.outcome not in REFUSALS:
                raise
            return False
        return True

    def is_open(self, id: str, page: Page | None) -> bool:
        """Whether it has no view restriction of its own. What can't be seen into counts as restricted."""
        if page and page.is_open is not None:
            return page.is_open
        path = f"rest/api/content/{id}/restriction/byOperation/read"
        try:
            return bool(
                self._client.call(_Rule, path, params={"expand": "restrictions.user,restrictions.group"}).is_open
            )
        except SourceError as error:
            if error.outcome not in REFUSALS:
                raise
            # A site that has restrictions always names them on a page, expanded or not.
            has_none = page is not None and page.restrictions is None and "restrictions" not in page.unexpanded
            return has_none and error.outcome is Outcome.NOT_FOUND

    def account_of(self, email: str) -> str:
        def search(address: str) -> list[User]:
            """Confluence can't search by email, but Jira on the same site can, and the accounts are the same."""
            url = f"{self._client.url.removesuffix('/wiki')}/rest/api/2/user/search"
            try:
                return self._client.call(list[User], url, params={"query": address}, absolute=True)
            except SourceError as error:
                if error.outcome not in (*REFUSALS, Outcome.AUTH_FAILED):
                    raise
                return []

        return account_of(email, self._settings, search)

    def may_read(self, account: str, id: str) -> bool:
        """By the rules of the site, the space, the page and its ancestors."""
        asked = {"subject": {"type": "user", "identifier": account}, "operation": "read"}
        try:
            return self._client.call(
                _Verdict, f"rest/api/content/{id}/permission/check", "POST", data=asked
            ).has_permission
        except SourceError as error:
            if error.outcome not in REFUSALS:
                raise
            raise unverified("the account must be a Confluence administrator") from None

    def _search(self, params: dict[str, Any]) -> _Hits:
        try:
            hits = self._client.call(_Hits, "rest/api/search", params=params | {"excerpt": "none"})
        except SourceError as error:
            raise wrong_address("Confluence") if error.outcome is Outcome.NOT_FOUND else error from None
        if hits.links.base:
            self.address = public_address(hits.links.base, self._settings)
        return hits

    def _log_in(self) -> User:
        """Cloud refuses bad credentials with 403, and Data Center may carry on as an anonymous visitor."""
        try:
            user = self._client.find(User, "rest/api/user/current")
        except SourceError as error:
            if error.outcome is not Outcome.PERMISSION_DENIED:
                raise
            user = User(type="anonymous")
        if user and user.type == "anonymous":
            raise SourceError(Outcome.AUTH_FAILED, f"{BAD_CREDENTIALS}; the account also needs access to Confluence")
        return user or User()  # if the address is wrong, the search says so
