"""The page in real Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.asktrail.review.sites import ANN, BOB, BOSS, CHAINED, TOKENS, ask, record, step, stop
from tests.fakes.server import FakeServer, Reply
from tests.workspaces import write

LOOPBACK_ONLY = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>\"'><b id=planted>{{7*7}}"


class Elsewhere(FakeServer):
    """Another site, with a link to a run."""

    def answer(self, request):
        return Reply(f'<a href="{self.link}">the run</a>', headers={"Content-Type": "text/html"})


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=LOOPBACK_ONLY)


@pytest.fixture
def page(browser):
    """Fails the test if a script ran, or if the page needed anything that its own policy forbids."""
    page, faults = browser.new_page(reduced_motion="reduce"), []
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda it: "Content Security Policy" in it.text and faults.append(it.text))
    yield page
    page.close()
    assert not faults


def log_in(page, email):
    page.get_by_label("Token").fill(TOKENS[email])
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_a_link_from_another_site_returns_to_the_run_and_each_figure_leads_to_its_cell(sites, page):
    workspace = sites.workspace()
    with Elsewhere() as elsewhere:
        elsewhere.link = f"{sites.serve(workspace)}/runs/{ask(workspace, CHAINED)}"
        for is_logged_in in (False, True):
            page.goto(elsewhere.url.replace("127.0.0.1", "localhost"))
            page.get_by_role("link").click()
            if not is_logged_in:
                log_in(page, ANN)
            expect(page.get_by_role("heading", level=1)).to_have_text(CHAINED)
    assert page.evaluate("document.cookie") == ""
    figures = page.locator("a.figure")
    assert figures.all_inner_texts() == ["300", "300", "200", "90", "1", "2"]
    for figure, cell in zip(figures.all(), ["300", "300", "200", "90", "done1", "total2"], strict=True):
        figure.click()
        expect(page.locator(":target")).to_have_text(cell)
        expect(page.locator(":target")).to_be_in_viewport()
        expect(page.locator(":target")).to_have_css("outline-style", "solid")


def test_people_see_their_own_runs_and_auditors_see_all(sites, page):
    workspace = sites.workspace()
    url, runs = (
        sites.serve(workspace),
        {it: record(workspace, it, f"from {it}.", stop("text")) for it in (ANN, BOB, "")},
    )
    page.goto(f"{url}/runs")
    log_in(page, ANN)
    expect(page.locator(".lead a")).to_have_text([f"from {ANN}."])
    answers = [
        (page.goto(f"{url}/runs/{it}").status, page.inner_html("main")) for it in (runs[BOB], runs[""], "0" * 16)
    ]
    assert answers == [(404, answers[2][1])] * 3
    page.locator(".who").click()
    page.get_by_role("button", name="Log out").click()
    page.goto(f"{url}/runs")
    log_in(page, BOSS)
    expect(page.locator(".lead a")).to_have_count(3)
    page.get_by_text("Filter by").click()
    page.get_by_label("Asker").fill(BOB)
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".lead a")).to_have_text([f"from {BOB}."])


def test_markup_stays_text(sites, page):
    workspace = sites.workspace()
    write(sites.folder, {"desk/loans.csv": 'day,branch\n2026-01-02,"{}"\n'.format(MARKUP.replace('"', '""'))})
    url, real = sites.serve(workspace), ask(workspace, "borrowing by branch")
    document = {"document": MARKUP, "title": MARKUP, "passages": [{"section": MARKUP, "text": MARKUP}]}
    everywhere = [
        *step(1, MARKUP, {"documents": [document, document | {"title": "t"}]}, {MARKUP: MARKUP}, reached=[MARKUP]),
        *step(2, "query_tables", {"columns": [MARKUP], "rows": [[5]], "message": MARKUP}, {"sql": MARKUP}, [1]),
        ("answer_checked", {"passed": False, "checks": {MARKUP: [MARKUP]}, "draft": MARKUP}),
        stop("5 [2]", (MARKUP, 5, 2), not_found=[MARKUP]),
        ("delivered", {"via": MARKUP, "to": MARKUP, "state": MARKUP}),
    ]
    planted = record(workspace, MARKUP, MARKUP, *everywhere)
    page.goto(f"{url}/runs/{real}")
    log_in(page, BOSS)
    expect(page.get_by_role("cell").first).to_have_text(MARKUP)
    for path in (f"runs/{real}", f"runs/{planted}", "overview", f"runs?text={MARKUP}"):
        page.goto(f"{url}/{path}")
        expect(page.locator("main")).to_contain_text("<b id=planted>{{7*7}}")
        assert page.locator("script, #planted, main img").count() == 0
    expect(page.get_by_role("searchbox")).to_have_value(MARKUP)


def test_it_works_by_keyboard_on_a_phone_and_in_the_dark(sites, page):
    workspace = sites.workspace()
    url, run_id = sites.serve(workspace), ask(workspace, "各分館的借閱量")
    record(workspace, ANN, "w" * 300, stop("text"))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{url}/runs/{run_id}")
    log_in(page, BOSS)
    expect(page.locator("h1")).to_have_attribute("lang", "zh-Hant")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Skip to content")).to_be_in_viewport()
    for key in ("Enter", *["Tab"] * 5):  # past the way back, the link to the answer, the title's marker and the table
        page.keyboard.press(key)
    expect(page.locator("a.figure").first).to_be_focused()
    expect(page.locator(":focus")).to_have_css("outline-style", "solid")
    page.keyboard.press("Enter")
    expect(page.locator("td:focus")).to_have_text("300")
    for path in (f"runs/{run_id}", "runs?status=answered", "overview", "chain"):
        page.goto(f"{url}/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    backgrounds = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.append(page.evaluate("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"))
    assert backgrounds[0] > 200 > 50 > backgrounds[1]
