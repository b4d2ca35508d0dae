from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from unittest.mock import ANY

import pytest

from connectors.deadline import Deadline
from connectors.sources.jira import site as jira_site
from tests.connectors.sources.contract import check, project, running, work_items, workspace
from tests.fakes.jira import FakeJira, Issue
from tests.fakes.server import Reply, status
from tests.workspaces import ask, gaps

ANN, BEN = "ann@example.com", "ben@example.com"


def issues():
    return [
        Issue("LIB-1", "Quiet Shelf Renewal", "Epic", "In Progress", assignee="Site lead", start="2026-02-01"),
        Issue("LIB-2", "Measure the room", status="Done", parent="LIB-1", versions=("2.1",)),
        Issue("LIB-3", "Order the lamps", parent="LIB-1", due="2026-04-01", versions=("2.1",)),
        Issue("LIB-4", "Paint it red", status="Done", resolution="Won't Do", parent="LIB-1"),
        Issue("LIB-5", "Compare prices", "Sub-task", "Chez le client", parent="LIB-3", flagged=True),
        Issue("LIB-6", "Reading Club Launch", "Epic", description="For the Eastgate branch", labels=("old-quay",)),
        Issue("LIB-7", "Reading Club Review", "Epic"),
        Issue("LIB-8", "還書箱汰換", "Epic"),
    ]


def others(count):
    return [Issue(f"BIG-{n}", f"Routine upkeep {n}", "Epic") for n in range(1, count + 1)]


@pytest.fixture(params=[True, False], ids=["cloud", "data center"])
def site(request):
    with FakeJira(issues(), request.param) as fake:
        yield fake


@pytest.fixture
def cloud():
    with FakeJira(issues()) as fake:
        fake.people = {ANN: "ann", BEN: "ben"}
        yield fake


def summary(result):
    return [(it.key, it.done, it.total) for it in result.data.projects]


def test_an_epic_is_summed_over_every_page(site, tmp_path):
    site.page_size = 2
    [epic] = project(workspace(tmp_path, site.settings(), timezone="Asia/Taipei"), "quiet shelf").data.projects
    assert (epic.status, epic.owner, epic.done, epic.total) == ("In Progress", "Site lead", 1, 2)
    assert [[it.key for it in found] for found in (epic.overdue, epic.blocked)] == [["LIB-3"], ["LIB-5"]]
    assert (epic.start, epic.updated) == (date(2026, 2, 1), date(2026, 5, 2))
    assert epic.location == f"{site.url}/browse/LIB-1"


def test_a_project_is_found_on_any_page_of_the_sites_projects(site, tmp_path):
    site.page_size, site.project_names = 2, {"P4": "Mobile Library"}
    site.issues += [Issue(f"P{n}-1", "Plan it") for n in range(5)]
    assert summary(project(workspace(tmp_path, site.settings()), "Mobile Library")) == [("P4", 0, 1)]
    assert "projects in reach: 6" in check(tmp_path)


def test_an_api_that_is_gone_is_not_called_an_absence(site, tmp_path):
    site.fail(status(410), path="/project")
    [gap] = project(workspace(tmp_path, site.settings()), "Team LIB").gaps
    assert (gap.outcome, "removed" in gap.detail) == ("unavailable", True)


def test_a_check_makes_the_queries_of_a_question(site, tmp_path):
    project(workspace(tmp_path, site.settings()), "Team LIB")
    asked = site.queries[:2]
    site.requests.clear()
    check(tmp_path)
    assert site.queries[:2] == asked


def test_a_large_site_is_searched_and_never_listed(site, tmp_path):
    site.issues += others(600)
    site.project_names["LIB"] = "Branch Works"
    workspace(tmp_path, site.settings(), glossary={"Quiet Shelf": ["QS"]})
    with running(tmp_path) as run:
        trackers, deadline = run.sources.trackers, Deadline(60)
        assert (trackers.names(deadline), trackers.table(deadline)[1:], trackers.unlisted) == ([], ([], []), ["live"])
        assert not site.requests
        for name, about, expected in [
            ("the QS renewal project", "", [("LIB-1", 1, 2)]),
            ("lib-3", "", [("LIB-3", 0, 1)]),
            ("Order the lamps", "", [("LIB-3", 0, 1)]),
            ("Branch Works", "", [("LIB", 1, 7)]),
            ("release 2.1", "", [("LIB 2.1", 1, 2)]),
            ("", "Eastgate", [("LIB-6", 0, 0)]),
            ("", "Old Quay", [("LIB-6", 0, 0)]),
        ]:
            site.requests.clear()
            found = trackers.find(name, about, deadline)
            assert (found.outcome, found.gaps) == ("ok", ()), name or about
            assert [(it.key, it.done, it.total) for it in found.projects] == expected
            assert len(site.requests) < 20
        assert trackers.find("reading club", "", deadline).outcome == "ambiguous"
        near = trackers.find("Quiet Shelf Renewl", "", deadline)
        assert (near.outcome, near.near[0], near.may_be_hidden) == ("not_found", "Quiet Shelf Renewal", True)


def test_too_many_fits_are_never_passed_off_as_all(cloud, tmp_path):
    cloud.issues += others(250)
    with running(workspace(tmp_path, cloud.settings())) as run:
        found = run.sources.trackers.find("upkeep", "", run.deadline)
    assert (found.outcome, len(found.projects), found.more) == ("ambiguous", 8, 192)
    assert "more than 200" in found.gaps[0].detail


def test_chinese_is_found_or_doubted(cloud, tmp_path):
    workspace(tmp_path, cloud.settings())
    assert summary(project(tmp_path, "還書箱專案")) == [("LIB-8", 0, 0)]
    cloud.issues += others(250)
    assert "may miss Chinese" in ask(tmp_path, "還書箱專案進度如何？")["text"]
    cloud.indexes_chinese = True
    assert summary(project(tmp_path, "還書箱專案")) == [("LIB-8", 0, 0)]


@pytest.mark.parametrize(
    "name", ['x" OR project = "HR', "back\\slash\\", "../myself", "NOT", "a) ORDER BY (b", "*?~", "HR-1", "EMPTY\nnull"]
)
def test_a_name_changes_no_query_or_route(site, tmp_path, name):
    site.issues += [Issue(f"LIB-{n}", "Upkeep", "Epic") for n in range(10, 220)] + [Issue("HR-1", "x", "Epic")]
    result = project(workspace(tmp_path, site.settings(projects=["lib"])), name)
    assert (result.outcome, result.gaps) == ("not_found", ())
    assert all(query.startswith('project in ("LIB") AND ') for query in site.queries)
    routes = {request.path.removeprefix("/rest/api/2/") for request in site.requests}
    assert routes <= {"serverInfo", "myself", "field", "issuetype", "project/LIB", "search", "search/jql"}


def test_a_scope_fills_work_items_and_is_fetched_once(site, tmp_path):
    site.issues += others(3)
    workspace(tmp_path, site.settings(jql='project = LIB OR labels = "order by" order by Rank'))
    before = datetime.now(UTC)
    with ThreadPoolExecutor() as pool:
        (rows, unread), *_ = pool.map(work_items, [tmp_path] * 3)
    assert (len(rows), unread, len(site.queries)) == (8, [], 1)
    assert (rows["LIB-4"]["status"], rows["LIB-4"]["category"]) == ("Done (Won't Do)", "cancelled")
    assert rows["LIB-2"]["parent_name"] == "Quiet Shelf Renewal"
    fetched = datetime.now(UTC)
    with running(tmp_path) as run:
        assert before <= run.sources.trackers.retrieved_at(run.deadline) <= fetched


def custom_field(site, name, kind="string"):
    id = f"customfield_{20_000 + len(site.fields)}"
    site.fields.append({"id": id, "name": name, "schema": {"custom": f"com.atlassian.jira:{kind}"}})
    return id


def test_planning_fields_and_custom_fields_are_kept(site, tmp_path):
    values = {
        "Budget": 0.0,
        "Go live": "2026-06-01",
        "Branch": {"value": "North", "child": {"value": "Annex"}},
        "Approvers": [{"displayName": "Ann"}, {"displayName": "Ben"}],
        "Status": {"value": "Green"},
        "App data": {"hasDependency": False},
        "Unused": None,
    }
    custom = {custom_field(site, name): value for name, value in values.items()}
    custom[custom_field(site, "Test steps", "textarea")] = "Open it"
    closed = (("Oak, late", "closed", "2026-03-01T09:00:00Z"), ("Pine", "closed", "2026-02-01T09:00:00Z"))
    done = {"status": "Done", "resolved": "2026-03-01T12:00:00.000+0000", "components": ("Desk", "Web")}
    site.issues += [
        Issue("LIB-9", "Fit", priority="High", reporter="Ann", points=2.5, sprints=closed, custom=custom, **done),
        Issue("LIB-10", "Wire", points=0.0, sprints=(("Ash", "active", None), *closed)),
    ]
    workspace(tmp_path, site.settings(projects=["LIB"]))
    for _ in ("fetched", "cached"):
        rows, unread = work_items(tmp_path)
        assert dict(list(rows["LIB-9"].items())[18:]) == {
            "priority": "High",
            "sprint": "Oak, late",
            "carried_over": "Pine > Oak, late",
            "points": 2.5,
            "story_points": 2.5,
            "resolved": date(2026, 3, 1),
            "tracker": "jira",
            "reporter": "Ann",
            "components": "Desk, Web",
            "url": ANY,
            "approvers": "Ann, Ben",
            "branch": "North -> Annex",
            "budget": 0,
            "go_live": date(2026, 6, 1),
            "custom_status": "Green",
        }
        assert (rows["LIB-10"]["sprint"], rows["LIB-10"]["points"], unread) == ("Ash", 0, [])


def test_a_site_with_very_many_fields_is_asked_for_those_in_use(site, tmp_path):
    ids = [custom_field(site, f"Field {n}") for n in range(900)]
    site.issues[0].custom = {ids[-1]: "x"}
    rows, unread = work_items(workspace(tmp_path, site.settings(projects=["LIB"])))
    assert (rows["LIB-1"]["field_899"], unread) == ("x", [])


def test_a_field_that_only_hidden_issues_fill_is_no_column(cloud, tmp_path):
    cloud.people = {ANN: "a", BEN: "b"}
    cloud.issues.append(Issue("LIB-9", "Bid", viewers=("a",), custom={custom_field(cloud, "Offer"): 9.0}))
    workspace(tmp_path, cloud.settings(projects=["LIB"], asker_permissions=True))
    assert ["offer" in work_items(tmp_path, asker)[0]["LIB-1"] for asker in (ANN, BEN)] == [True, False]


def test_a_ticket_counts_its_own_troubles(site, tmp_path):
    [ticket] = project(workspace(tmp_path, site.settings()), "LIB-5").data.projects
    assert [it.key for it in ticket.blocked] == ["LIB-5"]


def test_an_old_copy_never_stands_in_for_a_failure(cloud, tmp_path):
    assert work_items(workspace(tmp_path, cloud.settings(projects=["LIB"], cache_seconds=0)))[0]
    cloud.fail(status(401))
    rows, unread = work_items(tmp_path)
    assert (rows, [gap.outcome for gap in unread]) == ({}, ["auth_failed"])


def test_what_is_cut_at_a_limit_says_so(site, tmp_path, monkeypatch):
    monkeypatch.setattr(jira_site, "MAX_ISSUES", 5)
    rows, [gap] = work_items(workspace(tmp_path, site.settings(projects=["LIB"])))
    assert (len(rows), gap.item) == (5, "")
    assert summary(project(tmp_path, "LIB-1")) == [("LIB-1", 1, 2)]
    whole = project(tmp_path, "Team LIB")
    assert (whole.outcome, whole.data) == ("unavailable", None)


def test_children_outside_the_scope_are_not_counted_silently(site, tmp_path):
    site.issues.append(Issue("HR-1", "Hire a carpenter", parent="LIB-1", flagged=True))
    answer = ask(workspace(tmp_path, site.settings(projects=["LIB"])), "How is Quiet Shelf Renewal going?")
    assert (answer["status"], gaps(answer)) == ("partial", [("live", "permission_denied")])
    assert "carpenter" not in answer["text"]


def test_one_unknown_project_leaves_the_others(site, tmp_path):
    rows, [gap] = work_items(workspace(tmp_path, site.settings(projects=["LIB", "NOPE"])))
    assert (len(rows), gap.outcome, gap.may_be_hidden) == (8, "not_found", True)


def test_endless_pages_end(cloud, tmp_path):
    cloud.fail(Reply({"issues": [], "nextPageToken": "again"}), path="search")
    assert project(workspace(tmp_path, cloud.settings()), "anything").outcome == "malformed"


def test_what_an_asker_may_not_see_changes_nothing_for_them(cloud, tmp_path):
    def seen(asker):
        names = ["Quiet Shelf", "Quiet Shelf Closur", "Closure", "Team LIB", "Team HR", "LIB-9", "2.1", "9.9"]
        found = [project(tmp_path, name, asker) for name in names]
        with running(tmp_path, asker) as run:
            listed = run.sources.trackers.names(run.deadline)
        return [(it.outcome, it.missing, it.gaps, it.data and summary(it)) for it in found], listed

    workspace(tmp_path, cloud.settings(asker_permissions=True, jql="issuetype in (Epic, Story)", cache_seconds=0))
    before = seen(BEN), work_items(tmp_path, BEN)
    cloud.project_viewers["HR"] = ("ann",)
    cloud.issues[6].parent = "LIB-9"
    cloud.issues += [
        Issue("LIB-9", "Quiet Shelf Closure", "Epic", viewers=("ann",)),
        Issue("LIB-10", "Tell the staff", parent="LIB-1", versions=("2.1", "9.9"), viewers=("ann",)),
        Issue("HR-1", "Branch Closure", "Epic"),
    ]
    assert (seen(BEN), work_items(tmp_path, BEN)) == before
    assert summary(project(tmp_path, "LIB-1", ANN)) == [("LIB-1", 1, 3)]


def test_the_cache_is_shared_and_the_check_is_not(cloud, tmp_path):
    cloud.issues[0].viewers = ("ann",)
    workspace(tmp_path, cloud.settings(asker_permissions=True, projects=["LIB"]))
    assert "LIB-1" in work_items(tmp_path, ANN)[0]
    assert "Quiet Shelf" not in str(work_items(tmp_path, BEN))
    cloud.issues[0].viewers = ("ben",)
    assert "LIB-1" not in work_items(tmp_path, ANN)[0]
    assert len(cloud.queries) == 1


@pytest.mark.parametrize(
    ("asker", "change"),
    [
        ("", {}),
        ("nobody@example.com", {}),
        ("ann@example.co", {}),
        (BEN, {"hidden_emails": {BEN}}),
        (BEN, {"is_admin": False}),
        (BEN, {"cloud": False}),
    ],
)
def test_asker_permissions_fail_closed(cloud, tmp_path, asker, change):
    workspace(tmp_path, cloud.settings(asker_permissions=True, projects=["LIB"]))
    assert work_items(tmp_path, ANN)[0]
    vars(cloud).update(change)
    rows, unread = work_items(tmp_path, asker)
    assert (rows, [gap.outcome for gap in unread]) == ({}, ["permission_denied"])
    assert {project(tmp_path, name, asker).outcome for name in ("LIB-1", "Zeppelin")} == {"permission_denied"}


def test_an_account_can_be_given_for_a_hidden_email(cloud, tmp_path):
    cloud.hidden_emails = {ANN}
    workspace(tmp_path, cloud.settings(asker_permissions=True, accounts={ANN.upper(): "ann"}))
    assert project(tmp_path, "LIB-1", ANN).outcome == "ok"
