"""Calls to a Jira site, on Cloud or Data Center."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from atlassian import Jira

from config.sources import JiraSettings
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.sources.atlassian.client import Client
from connectors.sources.atlassian.conventions import User, account_of, one_of, public_address, unverified, wrong_address
from connectors.sources.http import shaped
from connectors.sources.jira import replies
from connectors.sources.jira.fields import CustomFields, Field
from connectors.sources.jira.meanings import Issue

ROOT = "rest/api/2/"
PAGE_SIZE = 100
MAX_EMPTY_PAGES = 10  # Cloud may send a few before the last
CHECKED_AT_ONCE = 1_000
MAX_OTHER_FIELDS = 200  # their ids must fit in an address
BROWSE = "BROWSE_PROJECTS"

T = TypeVar("T")


@dataclass(frozen=True)
class Facts:
    """What holds for the site as a whole."""

    is_cloud: bool
    address: str
    account: str
    custom: CustomFields
    epic_types: list[str]


class JiraApi:
    """Lives for one fetch."""

    def __init__(self, settings: JiraSettings, zone: ZoneInfo, deadline: Deadline, facts: Facts | None) -> None:
        self._settings, self._zone = settings, zone
        self._client = Client(Jira, settings, deadline)
        self.facts = facts or self._learn()

    def search(self, jql: str, limit: int, every_field: bool = False) -> tuple[list[Issue], bool]:
        """Up to `limit` issues, and whether they are all that match. Only `work_items` needs `every_field`."""
        custom = self._fields_in_use(jql) if every_field else self.facts.custom.keeping(())
        fields = ",".join([*replies.FIELDS, *custom.ids])
        issues: dict[str, Issue] = {}
        position: dict[str, Any] = {}
        received = idle = 0
        while True:
            page = self._page(jql=jql, fields=fields, maxResults=min(PAGE_SIZE, limit), **position)
            before, received = len(issues), received + len(page.issues)
            issues |= {it.key: it.as_issue(self.facts.address, custom, self._zone) for it in page.issues}
            if self.facts.is_cloud:
                more, position = page.promises_more, {"nextPageToken": page.next_page_token}
            else:
                more, position = received < shaped(int, page.total), {"startAt": received}
            if not more or len(issues) >= limit:
                return list(issues.values())[:limit], not more and len(issues) <= limit
            idle = idle + 1 if len(issues) == before else 0
            if idle == MAX_EMPTY_PAGES:
                raise SourceError(Outcome.MALFORMED, "its pages of results never end")

    def issue(self, key: str) -> Issue | None:
        """Not by way of the search, which lags. An issue that was moved comes back under its new key."""
        found = self._find(replies.JiraIssue, f"issue/{key}", fields=",".join(replies.FIELDS))
        return found.as_issue(self.facts.address, self.facts.custom.keeping(()), self._zone) if found else None

    def children_of(self, parents: Sequence[Issue]) -> str:
        """Data Center ties issues to epics, and epics to what is above them, by fields of their own."""
        clauses = [one_of("parent", (it.item.key for it in parents))]
        if not self.facts.is_cloud and (epics := [it.item.key for it in parents if it.is_epic]):
            for name in ("Epic Link", "Parent Link"):
                for field in self.facts.custom.roles[name][:1]:
                    clause = f'"{name}"' if field.name == name else f"cf[{field.id.removeprefix('customfield_')}]"
                    clauses.append(one_of(clause, epics))
        return " OR ".join(clauses)

    def projects(self, keys: Collection[str] | None) -> list[Issue]:
        """Those of the keys, or of the whole site, that the account can see."""
        if keys is None:
            found = self._all_projects()
        else:
            found = [it for key in keys if (it := self._find(replies.JiraProject, f"project/{key}"))]
        return [it.as_issue(self.facts.address) for it in found]

    def account_of(self, email: str) -> str:
        if not self.facts.is_cloud:
            raise unverified("Jira Data Center has no such check")
        account = account_of(
            email, self._settings, lambda it: self._for_asker(list[User], "user/search", params={"query": it})
        )
        self._grants(account, [])  # so that a check which isn't allowed fails whether or not anything is found
        return account

    def browsable(self, account: str, kind: str, ids: Collection[str]) -> set[str]:
        """Which of the `issues` or `projects` that account may see."""
        numbers = sorted({int(it) for it in ids if it.isdecimal()})
        return {
            granted
            for start in range(0, len(numbers), CHECKED_AT_ONCE)
            for grant in self._grants(
                account, [{"permissions": [BROWSE], kind: numbers[start : start + CHECKED_AT_ONCE]}]
            ).project_permissions
            if grant.permission == BROWSE
            for granted in getattr(grant, kind)
        }

    def _all_projects(self) -> list[replies.JiraProject]:
        """Cloud has deprecated the whole list in favour of pages, which Data Center lacks."""
        found: list[replies.JiraProject] = []
        asked = {"expand": "description,lead"}
        while self.facts.is_cloud and (
            page := self._find(replies.Projects, "project/search", startAt=len(found), maxResults=PAGE_SIZE, **asked)
        ):
            found += page.values
            if page.is_last or not page.values:
                return found
        return self._get(list[replies.JiraProject], "project", **asked)

    def _page(self, **params: Any) -> replies.Page:
        return self._get(replies.Page, "search/jql" if self.facts.is_cloud else "search", **params)

    def _fields_in_use(self, jql: str) -> CustomFields:
        """A large site has more fields than can be asked for, and the first page shows which of them matter here."""
        custom = self.facts.custom
        if len(custom.others) <= MAX_OTHER_FIELDS:
            return custom
        names = {field.id: field.name.casefold() for field in custom.others}
        page = self._page(jql=jql, fields="*navigable", maxResults=PAGE_SIZE)
        filled = Counter(names[id] for it in page.issues for id in it.filled_custom_fields if id in names)
        kept = [name for name, _ in filled.most_common(MAX_OTHER_FIELDS)]
        while len(custom.keeping(kept).others) > MAX_OTHER_FIELDS:
            kept.pop()
        return custom.keeping(kept)

    def _grants(self, account: str, asked: list[dict[str, Any]]) -> replies.Grants:
        what = {"projectPermissions": asked} if asked else {"globalPermissions": ["ADMINISTER"]}
        return self._for_asker(replies.Grants, "permissions/check", method="POST", data={"accountId": account, **what})

    def _for_asker(self, shape: type[T], path: str, **options: Any) -> T:
        try:
            return self._client.call(shape, ROOT + path, **options)
        except SourceError as error:
            if error.outcome in (Outcome.PERMISSION_DENIED, Outcome.NOT_FOUND, Outcome.INVALID_REQUEST):
                raise unverified("the account needs the permissions Administer Jira and Browse users") from None
            raise

    def _learn(self) -> Facts:
        info = self._get(replies.ServerInfo, "serverInfo")
        me = self._get(User, "myself")  # the one call that an anonymous visitor can't make
        fields = self._get(list[Field], "field")
        types = self._find(list[replies.IssueType], "issuetype")
        epics = ["Epic"] if types is None else [it.untranslated_name or it.name for it in types if it.is_epic]
        custom = CustomFields.among(fields)
        address = public_address(info.base_url, self._settings)
        account = me.display_name or me.email_address or "an unnamed account"
        return Facts(info.deployment_type == "Cloud", address, account, custom, list(dict.fromkeys(epics)))

    def _get(self, shape: type[T], path: str, **params: Any) -> T:
        if (found := self._find(shape, path, **params)) is None:
            raise wrong_address("Jira")
        return found

    def _find(self, shape: type[T], path: str, **params: Any) -> T | None:
        return self._client.find(shape, ROOT + path, **params)
