from dataclasses import replace

import pytest

from connectors.deadline import Deadline
from connectors.outcomes import SourceError
from connectors.sources.confluence import site as confluence
from tests.connectors.sources.contract import called, check, running, search, workspace
from tests.fakes.confluence import GONE, FakeConfluence, Page
from tests.fakes.server import status
from tests.workspaces import run

ANN, BEN = "ann@example.com", "ben@example.com"
TABLE = "<table><tr><th>Branch</th><th>Closes</th></tr><tr><td>Eastgate</td><td>18:00</td></tr></table>"


def macro(name, body=""):
    setting = '<ac:parameter ac:name="cql">label = hours</ac:parameter>'
    return f'<ac:structured-macro ac:name="{name}">{setting}{body}</ac:structured-macro>'


def pages():
    dated = '<p>Effective <time datetime="2026-02-03">03 Feb 2026</time></p>'
    return [
        Page("1", "Opening hours", dated + TABLE, dated + macro("detailssummary")),
        Page("2", "借閱規則", "<p>逾期的罰款是每天五元。</p>"),
        Page("3", "Board papers", "<p>The merger is confidential.</p>", viewers=("ann",)),
        Page("4", "Timetable", "<p>The merger happens in June.</p>", parent="3"),
        Page("5", "Drafts", type="folder", viewers=("ann",)),
        Page("6", "Letter", "<p>Dear staff, about the merger.</p>", parent="5"),
        Page("7", "Newsletter", "<p>No merger is planned for the reading clubs.</p>", space="NEWS", type="blogpost"),
    ]


@pytest.fixture(params=[True, False], ids=["cloud", "data center"])
def site(request):
    with FakeConfluence(pages(), request.param) as fake:
        fake.page_size = 2
        yield fake


@pytest.fixture
def cloud():
    with FakeConfluence(pages()) as fake:
        fake.people = {ANN: "ann", BEN: "ben"}
        yield fake


@pytest.fixture(params=["whole", "searched"])
def size(request, monkeypatch):
    if request.param == "searched":
        monkeypatch.setattr(confluence, "MAX_WHOLE", 2)
    return request.param


def titles(result):
    return sorted(it.title for it in result.data.documents) if result.data else []


def read(folder, document, asker=None):
    with running(folder, asker) as run:
        return run.sources.library.read(document, Deadline(60))


def test_a_page_is_read_as_rendered_with_its_date_and_link(site, size, tmp_path):
    [hit] = search(workspace(tmp_path, site.settings()), "When does Eastgate close?").data.documents
    assert "Branch: Eastgate | Closes: 18:00" in hit.passages[0].text
    assert (str(hit.date), hit.document.startswith(site.url + site.root)) == ("2026-02-03", True)
    assert read(tmp_path, hit.document).passages == read(tmp_path, "opening hours").passages == hit.passages


def test_a_site_says_that_it_cannot_be_listed_and_is_not_called_empty(cloud, size, tmp_path):
    listed = called(workspace(tmp_path, cloud.settings()), "read_document")
    assert (listed.outcome, listed.data, listed.missing) == ("unavailable", None, None)
    assert [(gap.source, gap.detail) for gap in listed.gaps] == [("live", "it can be searched, but not listed")]


def test_edits_and_deletions_show_at_once(cloud, size, tmp_path):
    workspace(tmp_path, cloud.settings())
    assert titles(search(tmp_path, "Eastgate")) == ["Opening hours"]
    cloud.requests.clear()
    assert titles(search(tmp_path, "Eastgate")) == ["Opening hours"]
    assert not any("body" in request.query.get("expand", "") for request in cloud.requests)
    cloud.pages[0] = Page("1", "Opening hours", "<p>Eastgate has shut.</p>", version=2)
    assert search(tmp_path, "Eastgate").data.documents[0].passages[0].text == "Eastgate has shut."
    del cloud.pages[0]
    assert search(tmp_path, "Eastgate").outcome == "not_found"


def test_chinese_is_found_or_doubted(cloud, size, tmp_path):
    result = search(workspace(tmp_path, cloud.settings()), "罰款")
    if size == "searched":
        assert "may miss Chinese" in result.missing.unread[0].detail
        cloud.indexes_chinese = True
    assert titles(search(tmp_path, "請問逾期罰款是多少？")) == titles(search(tmp_path, "罰款")) == ["借閱規則"]


def test_a_large_site_costs_a_few_requests(cloud, tmp_path):
    cloud.pages += [Page(f"10{n}", f"Minutes {n}", "<p>We spoke of closing times.</p>") for n in range(1_000)]
    workspace(tmp_path, cloud.settings(), glossary={"Eastgate": ["東門"]})
    for query in ("Eastgate weekday closes", "東門"):
        cloud.requests.clear()
        assert search(tmp_path, query).data.documents[0].title == "Opening hours"
        assert len(cloud.requests) < 8


@pytest.mark.parametrize("expands", [True, False])
def test_restricted_pages_and_those_below_them_are_shown_to_nobody(site, size, tmp_path, expands):
    site.expands_restrictions = expands
    assert titles(search(workspace(tmp_path, site.settings()), "merger")) == ["Newsletter"]
    with pytest.raises(SourceError) as caught:
        read(tmp_path, "Timetable")
    assert (caught.value.outcome, caught.value.may_be_hidden) == ("not_found", True)
    site.pages[6].viewers = ("ann",)
    assert search(tmp_path, "merger").outcome == "not_found"


@pytest.mark.parametrize("code", [403, 404])
def test_a_restriction_that_cannot_be_read_hides_the_page(cloud, tmp_path, code):
    cloud.expands_restrictions = False
    cloud.fail(status(code), path="/restriction/")
    assert titles(search(workspace(tmp_path, cloud.settings()), "merger")) == []


def test_an_included_page_does_not_bring_its_text_along(cloud, tmp_path):
    own = "<p>Agenda</p>" + macro("code", "<ac:plain-text-body><![CDATA[tea <b> cake]]></ac:plain-text-body>")
    cloud.pages.append(Page("8", "Meeting", "<p>Agenda</p><p>The merger is confidential.</p>", own + macro("include")))
    assert read(workspace(tmp_path, cloud.settings()), "Meeting").passages[0].text == "Agenda\ntea <b> cake"


def test_only_the_chosen_spaces_are_read(site, size, tmp_path):
    result = search(workspace(tmp_path, site.settings(spaces=["OPS", "GONE"])), "Eastgate newsletter")
    assert titles(result) == ["Opening hours"]
    assert [(gap.outcome, gap.may_be_hidden) for gap in result.gaps] == [("not_found", True)]


def test_one_page_that_cannot_be_rendered_leaves_the_others(cloud, tmp_path):
    cloud.unrenderable = {"2"}
    result = search(workspace(tmp_path, cloud.settings()), "Eastgate")
    assert (titles(result), [gap.outcome for gap in result.unread]) == (["Opening hours"], ["unavailable"])


def test_pages_and_blog_posts_are_read_one_by_one_where_search_gives_no_text(site, tmp_path):
    site.searches_bodies = False
    site.pages.append(Page("8", "Meeting", "<p>Agenda</p><p>Included.</p>", "<p>Agenda</p>" + macro("include")))
    result = search(workspace(tmp_path, site.settings()), "Eastgate")
    assert (titles(result), result.unread) == (["Opening hours"], ())
    assert titles(search(tmp_path, "clubs")) == ["Newsletter"]
    assert read(tmp_path, "Meeting").passages[0].text == "Agenda"


@pytest.mark.parametrize("path", ["/search", "/spaces", "/restriction/"])
def test_an_api_that_is_gone_is_not_called_an_absence(cloud, tmp_path, path):
    cloud.fail(GONE, path=path)
    [gap] = search(workspace(tmp_path, cloud.settings(spaces=["OPS"])), "Eastgate").gaps
    assert (gap.outcome, gap.may_be_hidden, "removed" in gap.detail) == ("unavailable", False, True)


@pytest.mark.parametrize("trouble", ["restrictions can't be read", "all are restricted", "none can be rendered"])
def test_a_check_fails_when_a_search_would_give_no_page(site, size, tmp_path, trouble):
    assert "pages in reach: 6" in check(workspace(tmp_path, site.settings()))
    if trouble == "restrictions can't be read":
        site.expands_restrictions = False
        site.fail(status(403), path="/restriction/")
    elif trouble == "all are restricted":
        site.pages = [replace(page, viewers=("ann",)) for page in site.pages]
    else:
        site.unrenderable = {page.id for page in site.pages}
    assert titles(search(tmp_path, "Eastgate")) == []
    with pytest.raises(SourceError, match="HTTP 500" if site.unrenderable else "withheld"):
        check(tmp_path)


def test_a_later_search_that_fails_is_not_answered_by_the_earlier_one(cloud, tmp_path, monkeypatch):
    monkeypatch.setattr(confluence, "MAX_WHOLE", 2)
    with running(workspace(tmp_path, cloud.settings())) as run:
        assert run.sources.library.search("Eastgate", 5, run.deadline).hits
        cloud.fail(status(401))
        assert [gap.outcome for gap in run.sources.library.search("clubs", 5, run.deadline).gaps] == ["auth_failed"]


@pytest.mark.parametrize("text", ['x" OR space = "NEWS', "back\\slash\\", "../../user", "AND", "*?~", "/pages/7/x"])
def test_a_query_changes_no_query_or_route(cloud, tmp_path, monkeypatch, text):
    monkeypatch.setattr(confluence, "MAX_WHOLE", 2)
    assert search(workspace(tmp_path, cloud.settings(spaces=["OPS"])), text).outcome == "not_found"
    with pytest.raises(SourceError, match="no document is called"):
        read(tmp_path, text)
    assert all(query.startswith('type in (page, blogpost) AND space in ("OPS")') for query in cloud.queries)
    assert {it.path for it in cloud.requests} == {
        "/wiki/rest/api/user/current",
        "/wiki/api/v2/spaces",
        "/wiki/rest/api/search",
    }


def test_each_asker_sees_what_confluence_shows_them(cloud, tmp_path):
    workspace(tmp_path, cloud.settings(asker_permissions=True))
    assert titles(search(tmp_path, "merger", ANN)) == ["Board papers", "Letter", "Newsletter", "Timetable"]
    assert titles(search(tmp_path, "merger", BEN)) == ["Newsletter"]
    assert search(tmp_path, "confidential", BEN).outcome == "not_found"
    for document in ("Timetable", "Board paper", read(tmp_path, "Timetable", ANN).document):
        with pytest.raises(SourceError) as caught:
            read(tmp_path, document, BEN)
        assert caught.value.detail == f"no document is called {document!r}"
    assert titles(search(tmp_path, "Eastgate", ANN)) == []  # a macro drew it with our account's rights


@pytest.mark.parametrize(
    ("asker", "change"),
    [
        ("", {}),
        ("ann@example.co", {}),
        (BEN, {"hidden_emails": {BEN}}),
        (BEN, {"is_admin": False}),
        (BEN, {"cloud": False}),
    ],
)
def test_asker_permissions_fail_closed(cloud, tmp_path, asker, change):
    assert titles(search(workspace(tmp_path, cloud.settings(asker_permissions=True)), "merger", ANN))
    vars(cloud).update(change)
    assert {search(tmp_path, query, asker).outcome for query in ("merger", "zeppelin")} == {"permission_denied"}


@pytest.mark.parametrize(("per_asker", "kept"), [(False, True), (True, False)])
def test_a_memory_quotes_no_page_that_only_some_may_read(cloud, tmp_path, per_asker, kept):
    workspace(tmp_path, cloud.settings(asker_permissions=per_asker))
    said = run("ask", "-w", tmp_path, "--as", ANN, "Remember that the circles means reading clubs").stdout
    assert ("Kept as memory" in said) == kept, said
