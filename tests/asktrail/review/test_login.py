"""Getting in, over plain HTTP."""

import itertools
import os
import pty
import re
import signal
import subprocess
import time

import pytest
import requests

from asktrail.web.app import web_app
from asktrail.web.login import TOKEN_FILE, login_hint
from asktrail.web.sessions import SESSION_SECONDS
from config.loading import SettingsError
from tests.asktrail.review.sites import ANN, BOB, BOSS, TOKENS, Sites, record, texts
from tests.postgres import scratch_database, server_url
from tests.workspaces import command

PROXY = {"identity_header": "X-Forwarded-Email", "trusted_proxies": ["127.0.0.1"]}


def log_in(url, token, then="", **headers):
    return requests.post(f"{url}/login", {"token": token, "then": then}, headers=headers, allow_redirects=False)


def who(url, **options):
    return next(iter(texts(requests.get(url, **options), ".who-name")), None)


def test_every_page_needs_a_login_but_added_routes_do_not(sites):
    workspace = sites.workspace()
    run_id, app = record(workspace, ANN, "a private question"), web_app(workspace)
    app.get("/health")(lambda: "well")
    url = sites.serve(workspace, app)
    pages = [requests.get(f"{url}/{it}") for it in ("", "runs", f"runs/{run_id}", "overview", "chain", "schedules")]
    pages.append(requests.post(f"{url}/chain", headers={"Authorization": "Bearer "}))
    assert {(it.status_code, "private" in it.text) for it in pages} == {(401, False)}
    assert [requests.get(f"{url}/{it}").status_code for it in ("health", "docs", "openapi.json")] == [200, 404, 404]
    assert "default-src 'none'" in pages[0].headers["Content-Security-Policy"]


def test_a_session_works_on_any_worker_and_ends_with_its_token_or_in_time(sites, monkeypatch):
    first, second = (sites.serve(sites.workspace()) for _ in range(2))
    entered = log_in(first, f" {TOKENS[ANN]}\n")
    cookie = entered.headers["Set-Cookie"]
    assert ("HttpOnly" in cookie, "SameSite=lax" in cookie, "Secure" in cookie) == (True, True, False)
    assert TOKENS[ANN] not in cookie
    assert who(second, cookies=entered.cookies) == ANN
    for tokens in ({BOB: TOKENS[BOB]}, {ANN: "new" * 10}):
        assert who(sites.serve(sites.workspace(server={"tokens": tokens})), cookies=entered.cookies) is None
    [(name, as_boss)] = log_in(first, TOKENS[BOSS]).cookies.items()
    for forged in (f"{as_boss.rpartition('.')[0]}.{entered.cookies[name].rpartition('.')[2]}", "W10.a.b", ".x.y", "."):
        assert who(first, cookies={name: forged}) is None
    later = int(time.time()) + SESSION_SECONDS + 5
    monkeypatch.setattr("itsdangerous.TimestampSigner.get_timestamp", lambda _: later)
    assert who(first, cookies=entered.cookies) is None


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_logging_out_ends_that_session_and_its_copies_on_every_worker(sites, store):
    settings = {"database": sites.enter_context(scratch_database(server_url()))} if store == "postgres" else {}
    first, second = (sites.serve(sites.workspace(**settings)) for _ in range(2))
    [(name, ended)], [(_, other)] = (log_in(first, TOKENS[ANN]).cookies.items() for _ in range(2))
    assert who(second, cookies={name: ended}) == ANN
    requests.post(f"{first}/logout", cookies={name: ended})
    for url in (first, second, sites.serve(sites.workspace(**settings))):
        assert [who(url, cookies={name: it}) for it in (ended, f'"{ended}="', other)] == [None, None, ANN]


def test_a_login_leads_only_to_our_own_pages_and_bad_ones_are_refused(sites):
    url = sites.serve(sites.workspace(server={"tokens": TOKENS, "public_url": "https://example.com/ask"}))
    assert "Secure" in log_in(url, TOKENS[ANN]).headers["Set-Cookie"]
    assert log_in(url, TOKENS[ANN], "runs?text=a%20b").headers["Location"] == "./runs?text=a%20b"
    for then in ("//example.com", "https://example.com", "/\\example.com", "../other", "runs?\r\nX: y"):
        assert log_in(url, TOKENS[ANN], then).headers["Location"] == "./"
    refused = [log_in(url, token) for token in ("", TOKENS[ANN][:-1], "密碼", "x" * 50_000)]
    refused.append(log_in(url, TOKENS[ANN], **{"Sec-Fetch-Site": "cross-site"}))
    refused.append(requests.get(f"{url}/login?token={TOKENS[ANN]}"))
    assert [it.status_code for it in refused] == [401, 401, 401, 413, 403, 401]
    assert not any(it.cookies for it in refused)


def test_two_installations_on_one_host_do_not_log_each_other_out(tmp_path, monkeypatch):
    monkeypatch.delenv("ASKTRAIL_HOME")
    browser = requests.Session()
    with Sites(tmp_path / "one") as one, Sites(tmp_path / "other") as other:
        urls = {one.serve(one.workspace()): ANN, other.serve(other.workspace()): BOB}
        for url, email in urls.items():
            browser.post(f"{url}/login", {"token": TOKENS[email]})
        assert [who(url, cookies=browser.cookies) for url in urls] == [ANN, BOB]


def test_no_route_takes_a_change_from_another_site(sites):
    workspace = sites.workspace(server={"tokens": TOKENS, "public_url": "http://example.com/ask"})
    app = web_app(workspace)
    url = sites.serve(workspace, app)
    cookies = log_in(url, TOKENS[BOSS]).cookies
    posted = [re.sub(r"{.*?}", "1", path) for path, methods in app.openapi()["paths"].items() if "post" in methods]
    assert {"/login", "/logout", "/chain"} < set(posted)
    elsewhere = [{"Sec-Fetch-Site": "same-site"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}]
    for path, headers in itertools.product(posted, elsewhere):
        assert requests.post(url + path, cookies=cookies, headers=headers).status_code == 403, path
    assert [log_in(url, TOKENS[ANN], Origin=it).status_code for it in (url, "http://example.com")] == [303, 303]


def test_the_language_follows_the_browser_until_one_is_chosen(sites):
    url, browser = sites.serve(sites.workspace()), requests.Session()
    browser.headers["Accept-Language"] = "ja,zh-TW;q=0.9,en;q=0.8"
    assert texts(browser.get(f"{url}/runs"), "h1") == ["登入 Asktrail"]
    page = browser.post(f"{url}/preferences", {"language": "en", "theme": "dark", "then": "runs"})
    assert (page.url, texts(page, "[data-theme=dark] h1")) == (f"{url}/runs", ["Log in to Asktrail"])


def test_the_identity_header_is_believed_only_from_a_trusted_proxy(sites):
    trusting = sites.serve(sites.workspace(server=PROXY))
    doubting = sites.serve(sites.workspace(server=PROXY | {"trusted_proxies": ["127.0.0.2"]}))
    assert who(trusting, headers={"X-Forwarded-Email": "Ann@Example.com"}) == ANN
    assert who(doubting, headers={"X-Forwarded-Email": ANN, "X-Forwarded-For": "127.0.0.2"}) is None
    assert [who(trusting, headers={"X-Forwarded-Email": it}) for it in ("", "managers", f"{BOSS},{ANN}")] == [None] * 3
    assert not (sites.workspace(server=PROXY).home / TOKEN_FILE).exists()


def test_the_operator_sees_all_until_the_file_goes_or_a_login_is_set_up(sites):
    workspace = sites.workspace(server={})
    record(workspace, "", "asked by nobody")
    url, file = sites.serve(workspace), workspace.home / TOKEN_FILE
    token = file.read_text().strip()
    assert file.stat().st_mode & 0o777 == 0o600
    assert str(file) in login_hint(workspace, url) and token not in login_hint(workspace, url)
    session = requests.Session()
    assert "asked by nobody" in session.get(f"{url}/login?token={token}").text
    with_tokens = sites.serve(sites.workspace())
    assert who(with_tokens, cookies=session.cookies, headers={"Authorization": f"Bearer {token}"}) is None
    file.unlink()
    assert session.get(url).status_code == 401


@pytest.mark.parametrize(
    ("server", "said"),
    [
        ({"tokens": {ANN: "hunter2"}}, "under 24 characters"),
        ({"tokens": {"hunter2" * 5: ANN}}, "must be an email"),
        ({"tokens": {ANN: "hunter2" * 5, BOB: "hunter2" * 5}}, "same token"),
        ({"identity_header": "X-Email"}, "set both"),
        (PROXY | {"trusted_proxies": ["0.0.0.0/0"]}, "anyone could claim"),
    ],
)
def test_weak_settings_are_refused_without_quoting_a_token(sites, server, said):
    with pytest.raises(SettingsError, match=said) as refused:
        sites.workspace(server=server)
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_command_prints_its_link_only_on_a_terminal(tmp_path, is_terminal):
    ours, theirs = pty.openpty() if is_terminal else os.pipe()
    words = command("audit", "ui", "-w", tmp_path, "--port", 0)
    with subprocess.Popen(words, stdout=theirs, stderr=subprocess.PIPE, text=True) as process, os.fdopen(ours) as out:
        os.close(theirs)
        try:
            link = re.search(r"http://127\.0\.0\.1:\S+", out.readline())[0]
            status = requests.get(link).status_code
        finally:
            process.send_signal(signal.SIGINT)
        logs = process.communicate(timeout=20)[1]
    assert (status, process.returncode, logs) == (200 if is_terminal else 401, 0, "")
