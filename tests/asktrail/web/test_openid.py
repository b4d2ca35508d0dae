"""Sign-in through Authlib, against a provider on loopback."""

from urllib.parse import urljoin

import pytest
import requests

from asktrail.web.login import TOKEN_FILE
from asktrail.web.openid import GOOGLE, NotSignedIn, email_of
from config.loading import SettingsError
from config.review import OpenIdSettings
from tests.asktrail.review.sites import ANN, BOSS, Sites, links, texts
from tests.fakes.openid import CLIENT_SECRET, FakeProvider, key
from tests.fakes.server import BROKEN_JSON, HANG_UP, LOGIN_PAGE, Reply

PUBLIC = "http://asktrail.example.com/app"


@pytest.fixture
def provider():
    with FakeProvider("Ann@Example.com") as fake:
        yield fake


@pytest.fixture
def serve(tmp_path, provider):
    with Sites(tmp_path) as sites:
        yield lambda **more: sites.serve(
            sites.workspace(server={"public_url": PUBLIC, "openid": provider.settings | more})
        )


def set_out(browser, url):
    """The address that the provider sends the browser back to, as the proxy would pass it on."""
    form = browser.get(f"{url}/runs?text=a%20b")
    ours = browser.get(urljoin(form.url, links(form, "a.primary")[0]), allow_redirects=False)
    return browser.get(ours.headers["Location"], allow_redirects=False).headers["Location"].replace(PUBLIC, url)


def sign_in(url):
    browser = requests.Session()
    return browser, browser.get(set_out(browser, url))


def test_a_person_comes_back_to_their_page_and_stays_in_on_any_worker_while_the_settings_admit_them(serve, tmp_path):
    url = serve()
    browser, page = sign_in(url)
    assert (page.url, texts(page, ".who-name")) == (f"{url}/runs?text=a%20b", [ANN])
    assert not list(tmp_path.rglob(TOKEN_FILE))
    workers = [serve(), serve(domains=["example.org"]), serve(client_secret="another" * 5)]
    assert [browser.get(f"{it}/runs").status_code for it in workers] == [200, 401, 401]
    copied = browser.cookies.get_dict()
    browser.post(f"{url}/logout")
    assert requests.get(f"{url}/runs", cookies=copied).status_code == 401


def test_an_email_that_only_the_userinfo_gives_is_used_if_it_is_about_the_same_person(serve, provider):
    url, provider.in_id_token = serve(), {"email": None}
    assert texts(sign_in(url)[1], ".who-name") == [ANN]
    provider.in_id_token["sub"] = "someone else"
    assert sign_in(url)[1].status_code == 502


def test_a_forged_stale_or_misdirected_token_lets_nobody_in(serve, provider):
    url, faults = serve(), [{"iss": "https://example.org"}, {"aud": "other"}, {"exp": 1}, {"nonce": "x"}]
    for provider.in_id_token in [*faults, {"nonce": None}, {}]:
        provider.signing_key = key() if provider.in_id_token else key("forger")
        browser, page = sign_in(url)
        assert (page.status_code, len(browser.cookies)) == (502, 0), provider.in_id_token


def test_a_reply_works_once_and_only_in_the_browser_that_set_out(serve):
    url, own, other = serve(), requests.Session(), requests.Session()
    back, _ = set_out(own, url), set_out(other, url)
    attempt = own.cookies.get_dict()
    assert [it.get(back).status_code for it in (requests, other, own)] == [401, 401, 200]
    assert requests.get(back, cookies=attempt).status_code == 502


@pytest.mark.parametrize(
    ("person", "trusting", "enters"),
    [
        ({"email": "ann@example.org"}, False, False),
        ({"email": f"{BOSS}@example.com"}, False, False),
        ({"email": ""}, False, False),
        ({"email_verified": "false"}, True, False),
        ({"email_verified": None}, False, False),
        ({"email_verified": None}, True, True),
    ],
)
def test_only_a_verified_email_of_the_company_gets_in(serve, provider, person, trusting, enters):
    provider.in_id_token = person
    assert texts(sign_in(serve(trust_unverified_email=trusting))[1], ".who-name") == [ANN] * enters


def test_a_personal_google_account_with_a_work_address_is_refused(provider):
    settings = OpenIdSettings(**provider.settings | {"issuer": GOOGLE})
    assert email_of(provider.person | {"hd": "example.com"}, settings) == ANN
    with pytest.raises(NotSignedIn):
        email_of(provider.person, settings)


@pytest.mark.parametrize("fault", [HANG_UP, LOGIN_PAGE, BROKEN_JSON, Reply([]), Reply({"issuer": "https://other"})])
def test_a_provider_that_fails_is_said_to_have_failed(serve, provider, fault):
    url = serve()
    provider.fail(fault, path="/token")
    provider.fail(fault, path="/.well-known", times=1)
    pages = [requests.get(f"{url}/login/openid", allow_redirects=False), sign_in(serve(name="again"))[1]]
    for page in pages:
        assert page.status_code == 502
        assert "sign-in service" in texts(page, "#problem")[0]
        assert CLIENT_SECRET not in page.text


@pytest.mark.parametrize(("more", "said"), [({"issuer": "http://example.com"}, "https"), ({"domains": []}, "domains")])
def test_unsafe_settings_are_refused(serve, more, said):
    with pytest.raises(SettingsError, match=said):
        serve(**more)
