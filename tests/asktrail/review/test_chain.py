"""The chain page speaks of the store that is there now, or says that it doesn't."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import requests

from audit.store.database import StoreError
from audit.trail.writer import Trail
from tests.asktrail.review.sites import ANN, BOSS, TOKENS, get, links, record, stop, texts
from tests.audit.trails import alter
from tests.workspaces import run

TITLE, GREEN = ".verdict h2", ".verdict .good"
EDIT = "UPDATE events SET data = '{}' WHERE seq = 2"


@pytest.fixture
def workspace(sites):
    workspace = sites.workspace()
    record(workspace, ANN, "q", stop("text"))
    return workspace


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """However busy the machine is."""
    monkeypatch.setattr("asktrail.web.review.chain.CHEAP_SECONDS", 20)
    monkeypatch.setattr("asktrail.web.review.pages.CHAIN_WAIT_SECONDS", 60)


def check_again(url, email=BOSS):
    return requests.post(f"{url}/chain", headers={"Authorization": f"Bearer {TOKENS[email]}"})


def altered_copy(file):
    with closing(sqlite3.connect(file)) as store, closing(sqlite3.connect(file.with_name("copy"))) as copy:
        store.backup(copy)
        copy.executescript(EDIT)
    return file.with_name("copy")


def test_a_cheap_check_is_made_on_each_visit(sites, workspace):
    url = f"{sites.serve(workspace)}/chain"
    assert (texts(page := get(url), TITLE), len(texts(page, GREEN))) == (["The trail is whole"], 1)
    alter(workspace.database, EDIT)
    assert texts(get(url), TITLE) == ["The trail is broken"]


def test_a_slow_check_is_made_once_however_many_ask_and_is_then_shown_as_old(sites, workspace, monkeypatch):
    checks, may_end, verify = [], threading.Event(), Trail.verify
    monkeypatch.setattr(Trail, "verify", lambda trail: (checks.append(1), may_end.wait(20), verify(trail))[2])
    monkeypatch.setattr("asktrail.web.review.chain.CHEAP_SECONDS", 0)
    monkeypatch.setattr("asktrail.web.review.pages.CHAIN_WAIT_SECONDS", 0)
    url = sites.serve(workspace)
    with ThreadPoolExecutor(4) as pool:
        assert {texts(it, TITLE)[0] for it in pool.map(check_again, [url] * 4)} == {"Checking every event"}
    may_end.set()
    monkeypatch.setattr("asktrail.web.review.pages.CHAIN_WAIT_SECONDS", 60)
    get(f"{url}/chain")
    alter(workspace.database, EDIT)
    assert check_again(url, ANN).status_code == 403
    page = get(f"{url}/chain")
    assert (texts(page, TITLE), texts(page, GREEN), checks) == (
        ["The trail was whole when it was last checked"],
        [],
        [1],
    )
    assert "old, and says nothing of any change since" in page.text
    assert texts(check_again(url), ".verdict p")[0].startswith("Event 2 ")


@pytest.mark.parametrize("fate", ["moved over", "moved over with its log removed", "removed"])
def test_the_file_that_is_there_is_checked_and_left_as_it_is(sites, workspace, fate):
    url, file, browser = sites.serve(workspace), workspace.home / "audit.db", requests.Session()
    browser.post(f"{url}/login", {"token": TOKENS[BOSS]})
    assert texts(browser.get(f"{url}/chain"), TITLE) == ["The trail is whole"]
    evidence = altered_copy(file).replace(file).read_bytes()
    for it in workspace.home.glob({"moved over": "none", "removed": "audit.db*"}.get(fate, "audit.db-*")):
        it.unlink()
    page = browser.post(f"{url}/chain")
    if fate == "removed":
        assert (texts(page, TITLE), "was removed" in page.text) == (["The trail could not be checked"], True)
        assert not file.exists()
    else:
        assert (texts(page, TITLE), "was replaced" in page.text) == (["The trail is broken"], True)
        assert ("audit.db-wal" in page.text) == (fate == "moved over")
        with pytest.raises(StoreError, match="replaced"):
            record(workspace, ANN, "written to a file that is gone")
        workspace.database.dispose()
        assert file.read_bytes() == evidence
    assert browser.get(f"{url}/runs").status_code == 503


def test_a_file_that_was_written_over_in_place_is_read_afresh(sites, workspace):
    workspace.database.dispose()  # as when the runs were made before the page was started
    url, file = sites.serve(workspace), workspace.home / "audit.db"
    copy = altered_copy(file)
    assert [get(f"{url}/{it}").status_code for it in ("runs", "chain")] == [200, 200]
    shutil.copyfile(copy, file)
    assert texts(check_again(url), TITLE) == ["The trail is broken"]


def test_the_chain_is_not_called_broken_for_a_key_that_does_not_fit(sites, workspace):
    url = sites.serve(sites.workspace(audit={"signing_key": "k" * 32}))
    assert texts(get(f"{url}/chain"), TITLE) == ["The trail can't be confirmed"]


def test_a_broken_chain_leads_to_its_run_and_no_page_shows_forged_data_unwarned(sites, workspace):
    forged, url = record(workspace, ANN, "forged", stop("It was 5.")), sites.serve(workspace)
    pages = [f"{url}/{it}" for it in (f"runs/{forged}", "overview", "runs")]
    assert [texts(get(it), "[role=alert]") for it in pages] == [[]] * 3
    alter(workspace.database, "UPDATE events SET data = replace(data, '5', '6') WHERE seq = 4")
    assert "don't match their hashes: 4." in texts(get(pages[0], ANN), "[role=alert]")[0]
    assert [len(texts(get(it), "[role=alert] a")) for it in pages] == [1] * 3
    assert links(get(f"{url}/chain"), ".suspect a") == [f"./runs/{forged}"]
    assert forged in run("audit", "verify", "-w", sites.folder).stdout
    assert "is not as it was recorded" in run("audit", "show", forged, "-w", sites.folder).stdout
