import pytest
import requests

from asktrail.web.app import web_app
from tests.asktrail.actions.desk import ANN, BOB, BOSS, NOBODY_ON_IT
from tests.asktrail.answering.harness import answering_for
from tests.asktrail.review.sites import TOKENS, Sites, get, texts
from tests.asktrail.web.asking import MARKUP, Site, path_of
from tests.workspaces import TODAY


@pytest.fixture
def site(desk):
    with Sites(desk.workspace.folder) as sites, answering_for(desk.workspace, TODAY) as answering:
        yield Site(sites.serve(desk.workspace, web_app(desk.workspace, answering)), desk.workspace, answering)


def test_from_a_finding_to_a_ticket_and_back_to_the_conversation(site, desk):
    talk = site.ask(ANN, NOBODY_ON_IT, "Open a ticket for that")
    assert texts(talk, ".proposal .actions :is(button, a)") == ["Edit", "Reject"]
    assert texts(site.get(BOSS, "/actions"), "nav a[aria-current]") == ["Approvals1 waiting for you"]
    assert [site.get(BOB, "/actions/1").status_code, site.get(BOSS, "/actions/9").status_code] == [403, 404]
    assert [site.post(it, "/actions/1/approve").status_code for it in (ANN, BOB)] == [403, 403]
    elsewhere = {"Authorization": f"Bearer {TOKENS[BOSS]}", "Sec-Fetch-Site": "cross-site"}
    assert requests.post(f"{site.url}/actions/1/approve", headers=elsewhere, timeout=20).status_code == 403

    untitled = site.post(BOSS, "/actions/1/edit", title=" ", text="Kept")
    assert (untitled.status_code, texts(untitled, "textarea")) == (422, ["Kept"])
    edited = site.post(BOSS, "/actions/1/edit", title=MARKUP, text=MARKUP)
    assert (texts(edited, ".wording p"), texts(edited, "#planted")) == ([MARKUP, MARKUP], [])
    assert texts(site.post(BOSS, "/actions/1/approve", then="actions"), ".proposal .badge") == ["Replaced"]
    assert desk.posts == []

    for _ in range(2):
        assert texts(site.post(BOSS, "/actions/2/approve"), ".proposal .badge") == ["Written"]
    assert "LIB-2 has been opened" in texts(site.get(ANN, path_of(talk)), ".standing")[0]
    assert "已開立 LIB-2" in texts(get(site.url + path_of(talk), ANN, "zh-TW"), ".standing")[0]
    review = site.get(BOSS, f"/runs/{desk.store.get(2).run_id}")
    assert texts(review, ".moment strong")[-3:] == ["Approved", "Sending to the tracker", "Written to the tracker"]
    assert (len(desk.posts), texts(review, "#planted")) == (1, [])


def test_with_writes_off_the_page_has_no_sign_of_them(site, desk):
    desk.rewrite(writes=None)
    assert "Approvals" not in site.get(BOSS, "/ask").text
    assert site.get(BOSS, "/actions").status_code == 404
