"""Jira, Confluence and Trello in the contract test."""

from functools import partial

from tests.connectors.sources.contract import Case, Service
from tests.fakes import atlassian, trello
from tests.fakes.confluence import FakeConfluence, Page
from tests.fakes.jira import FakeJira, Issue
from tests.fakes.server import Reply, status

PROJECT = "Quiet Shelf Renewal"
ASKS = {"question": f"How is the {PROJECT} project going?", "absent": "How is the Zeppelin project going?"}
FIREWALL = Reply("<html><h1>403 ERROR</h1>Request blocked.</html>", 403)


def jira(cloud):
    issues = [
        Issue("LIB-1", PROJECT, "Epic", "In Progress"),
        Issue("LIB-2", "Measure the room", status="Done", parent="LIB-1"),
        Issue("LIB-3", "Order the lamps", parent="LIB-1"),
    ]
    return FakeJira(issues, cloud)


def confluence(cloud, filler=0):
    terms = Page("1", "Terms", "<p>A hold shelf is where reserved books wait for seven days.</p>")
    return FakeConfluence(
        [terms, *(Page(f"10{n}", f"Minutes {n}", "<p>Nothing new.</p>") for n in range(filler))], cloud
    )


def boards():
    card = trello.Card(PROJECT, steps={"Measure the room": True, "Order the lamps": False})
    return trello.FakeTrello({"aBcD1234": trello.Board("Building", [card])})


def setting(**values):
    return lambda fake, source: source.update(values)


def failing(reply, path="", **when):
    return lambda fake, source: fake.fail(reply, path=path, **when)


def silently_anonymous(fake, source):
    fake.tells_of_bad_login = False
    source["token"] = "expired"


def later_page_fails(fake, source):
    fake.page_size = 1
    fake.fail(status(503), path="search", after=5)


SHARED = [
    Case("an expired token", "auth_failed", setting(token="expired")),
    Case("no right to search", "permission_denied", failing(status(403, {"message": "Not permitted"}), "search")),
    Case("a 403 for a quota", "rate_limited", failing(status(403, {"message": "Quota exceeded"}), "search")),
    Case("a 403 from a firewall", "unavailable", failing(FIREWALL, "search")),
    Case("an oversized request", "invalid_request", failing(status(414), "search")),
    Case("a wrong address", "unavailable", lambda fake, source: source.update(url=f"{fake.url}/elsewhere")),
    Case(
        "a CAPTCHA",
        "auth_failed",
        failing(Reply("<html></html>", 403, {"X-Authentication-Denied-Reason": "CAPTCHA_CHALLENGE"})),
    ),
]
JIRA = [
    *SHARED,
    Case("an expired token and no sign of it", "auth_failed", silently_anonymous),
    Case("a project that is absent or hidden", "not_found", setting(projects=["NOPE"]), may_be_hidden=True),
    Case("a mistake in the scope", "invalid_request", setting(jql="colour = red")),
    Case("a failure while counting", "unavailable", later_page_fails),
]
CONFLUENCE = [
    *SHARED,
    Case("a space that is absent or hidden", "not_found", setting(spaces=["NOPE"]), may_be_hidden=True),
    Case(
        "no page can be rendered", "unavailable", lambda fake, _: fake.unrenderable.update(it.id for it in fake.pages)
    ),
]
TRELLO = [
    Case("a wrong key", "auth_failed", setting(key="wrong")),
    Case("an expired token", "auth_failed", setting(token="expired")),
    Case("a private board", "permission_denied", lambda fake, _: setattr(fake.boards["aBcD1234"], "is_shared", False)),
    Case("no such board", "not_found", setting(boards=["zzzzzzzz"])),
    Case("a mistyped id", "not_found", setting(boards=["zzz"])),
    Case("a mistyped list", "invalid_request", setting(done_lists=["Finito"])),
    Case("a 403 for size", "unavailable", failing(status(403, {"error": "API_TOO_MANY_CARDS_REQUESTED"}), "cards")),
    Case("a 403 from a firewall", "unavailable", failing(FIREWALL)),
]

_site = partial(Service, secrets=lambda _: [atlassian.TOKEN], data_path="search", hides=True)
_jira = partial(_site, settings=lambda fake, _: fake.settings(), says="1 of 2", cases=JIRA, **ASKS)
_confluence = partial(
    _site,
    settings=lambda fake, _: fake.settings(),
    question="What is a hold shelf?",
    says="seven days",
    absent="What is a zeppelin?",
    cases=CONFLUENCE,
)
SERVICES = [
    _jira("jira cloud", partial(jira, True)),
    _jira("jira data center, scoped", partial(jira, False), settings=lambda fake, _: fake.settings(projects=["LIB"])),
    _confluence("confluence cloud, large", partial(confluence, True, 300)),
    _confluence("confluence data center", partial(confluence, False)),
    Service(
        "trello",
        boards,
        lambda fake, _: fake.settings(),
        lambda _: [trello.KEY, trello.TOKEN],
        says="1 of 2",
        data_path="cards",
        cases=TRELLO,
        **ASKS,
    ),
]
