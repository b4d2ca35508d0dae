"""Asking in real Chromium."""

import csv
import io
import threading
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from audit.state.inbox import Inbox
from audit.trail.records import Feedback
from tests.asktrail.answering.harness import until
from tests.asktrail.review.sites import ANN, BOSS, BY_BRANCH, TOKENS
from tests.asktrail.web.asking import MARKUP, site_in
from tests.asktrail.web.browsers import chromium, watched_page
from tests.fakes.model import FakeModel, call
from tests.workspaces import WORDS

SLOW_MS = 60_000  # the first question loads every table


@pytest.fixture
def site(tmp_path):
    with site_in(tmp_path) as it:
        yield it


@pytest.fixture
def visit(site):
    """Logs a person in, in a window of their own. The queue can't start once Playwright's event loop is running."""
    with chromium() as browser, ExitStack() as pages:

        def visit(email, **options):
            page = pages.enter_context(watched_page(browser, **options))
            page.goto(site.url)
            page.locator("[name=token]").fill(TOKENS[email])
            with page.expect_navigation():
                page.keyboard.press("Enter")
            return page

        yield visit


@pytest.fixture
def go_on(site):
    """A model that looks one thing up, and answers only once this is set."""
    go_on = threading.Event()
    parts = [{"cite": "1.1", "text": "{branch} has the highest borrowing, {borrowing}."}, {"show": 1}]
    with FakeModel() as model:
        site.rewrite(model={"name": "scripted", "base_url": f"{model.url}/v1"})
        model.script = [
            call("query_metric", metric="borrowing", group_by=["branch"], order="highest"),
            lambda _: go_on.wait(90) and call("answer", parts=parts),
        ]
        yield go_on
        go_on.set()


def send(page, question):
    page.locator(".composer textarea").fill(question)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def answered(page):
    last = page.locator(".exchange").last
    expect(last).to_have_attribute("data-state", "done", timeout=SLOW_MS)
    return last


def ask(page, question):
    send(page, question)
    return answered(page)


def choose(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()
    return answered(page)


def column(answer, n):
    return answer.locator(f".result tbody td:nth-child({n})")


def test_two_people_ask_follow_up_export_subscribe_and_share(site, visit):
    site.rewrite(WORDS | {"one": MARKUP})
    ann = visit(ANN)
    expect(ann.get_by_role("heading", level=1)).to_have_text("What would you like to know?")
    ranking = choose(ann, "Which branch has the highest borrowing?")
    expect(ranking.locator(".headline")).to_contain_text(f"{MARKUP} has the highest borrowing: 300")
    expect(column(ranking, 1)).to_have_text([MARKUP, "Millbrook", "Old Quay"])
    chart = ranking.locator(".result img:visible")
    expect(chart).not_to_have_js_property("naturalWidth", 0, timeout=SLOW_MS)
    with ann.expect_download() as download:
        ranking.get_by_role("button", name="CSV").click()
    assert [MARKUP, "300"] in csv.reader(io.StringIO(download.value.path().read_text("utf-8-sig")))

    expect(column(choose(ann, "Break that down by genre"), 1)).to_have_text(["Poetry", "Travel"])
    with ann.expect_download() as download:
        ask(ann, "export that").get_by_role("button", name="Download Excel").click()
    assert download.value.suggested_filename.endswith(".xlsx")
    expect(ask(ann, "What is the wage bill?").locator("[data-kind=refused]")).to_contain_text("Ask #people")
    expect(ask(ann, MARKUP).locator(".question")).to_have_text(MARKUP)

    ann.get_by_role("link", name="Subscribe", exact=True).first.click()
    with ann.expect_navigation():
        ann.get_by_role("button", name="Subscribe").click()
    site.clock.tick(datetime.now(UTC))
    site.clock.tick(datetime.now(UTC) + timedelta(weeks=1))
    until(Inbox(site.workspace.database, ANN).unread)
    ann.get_by_role("link", name="Inbox").first.click()
    expect(ann.locator("article.item")).to_contain_text(f"{MARKUP} has the highest borrowing: 300")
    ann.locator("article.item a[href*=answers]").click()
    expect(column(ann, 1)).to_have_text([MARKUP, "Millbrook", "Old Quay"])

    boss = visit(BOSS, permissions=["clipboard-read", "clipboard-write"])
    expect(boss.locator(".conversations li")).to_have_count(0)
    assert "borrowing" not in site.get(BOSS, "/inbox").text
    for question, seen in (("What is the wage bill?", "This answer is withheld"), (BY_BRANCH, MARKUP)):
        ask(boss, question).get_by_role("link", name="Copy link").click()
        expect(boss.get_by_role("status")).to_contain_text("Copied")
        ann.goto(boss.evaluate("navigator.clipboard.readText()"))
        expect(ann.locator("main")).to_contain_text(seen)
        expect(ann.locator("main")).not_to_contain_text("73,519")

    ann.get_by_role("link", name="Ask your own question").click()
    ann.locator(".conversations li a").click()
    expect(ann.locator(".question")).to_have_count(5)
    assert [it.locator("#planted").count() for it in (ann, boss)] == [0, 0]


def test_a_table_sorts_and_a_figure_opens_its_cell_and_query_by_keyboard(site, visit):
    page = visit(ANN)
    answer = ask(page, BY_BRANCH)
    page.get_by_role("link", name="Skip to content").press("Enter")
    page.keyboard.press("Tab")
    expect(answer.locator(".steps > summary")).to_be_focused()
    for figures in (["300", "200", "90"], ["90", "200", "300"]):
        answer.get_by_role("button", name="borrowing", exact=True).press("Enter")
        expect(column(answer, 2)).to_have_text(figures)
    for key in ("Tab", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    origin = answer.get_by_role("complementary", name="Where this comes from")
    expect(origin.locator("tr:has(.chosen) td")).to_have_text(["Millbrook", "200"])
    expect(origin.locator("code")).to_have_text("borrowing = count(*)")
    expect(origin.locator("pre")).to_contain_text("SELECT")
    expect(origin).to_contain_text("desk/loans.csv")
    page.keyboard.press("Escape")
    expect(origin).to_have_count(0)
    expect(page.locator(":focus")).to_have_text("200")

    answer.get_by_role("button", name="Not helpful").click()
    expect(answer.get_by_label("What was wrong or missing?")).to_be_focused()
    page.keyboard.type("I meant fines\n")
    expect(answer.locator(".comment")).to_have_text("Your comment: I meant fines")
    run_id = answer.get_by_role("link", name="Audit trail").get_attribute("href").rpartition("/")[2]
    assert site.recorded(run_id, Feedback)[-1] == Feedback(ANN, "down", "I meant fines")


def test_enter_sends_but_not_while_characters_are_being_chosen_and_a_draft_outlives_a_reload(site, visit):
    page = visit(ANN, locale="zh-TW", viewport={"width": 375, "height": 700})
    box, keyboard = page.get_by_label("你的問題"), page.context.new_cdp_session(page)
    box.fill("各分館的")
    keyboard.send("Input.imeSetComposition", {"text": "借閱量", "selectionStart": 3, "selectionEnd": 3})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    keyboard.send("Input.insertText", {"text": "借閱量"})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    page.keyboard.press("Shift+Enter")
    page.reload()
    expect(box).to_have_value("各分館的借閱量\n")
    assert not site.answering.conversations(ANN)
    with page.expect_navigation():
        box.press("Enter")
    expect(column(answered(page), 2)).to_have_text(["300", "200", "90"])
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.get_by_role("button", name="對話紀錄").click()
    page.get_by_role("link", name="新對話").click()
    expect(box).to_have_value("")


def test_steps_appear_as_they_run_and_a_reload_or_a_lost_connection_loses_nothing(visit, go_on):
    page = visit(ANN)
    send(page, "Who lends the most?")
    for _ in range(2):
        expect(page.locator(".working li").first).to_contain_text("Borrowing by branch", timeout=SLOW_MS)
        page.reload()
    page.context.set_offline(True)
    expect(page.get_by_role("status")).to_contain_text("can't be reached", timeout=SLOW_MS)  # after a held request
    go_on.set()
    page.context.set_offline(False)
    expect(answered(page).locator(".headline")).to_contain_text("Eastgate has the highest borrowing, 300")
    expect(page.get_by_role("status")).to_be_empty()


def test_stop_ends_a_run_and_keeps_what_it_had_found(visit, go_on):
    page = visit(ANN)
    send(page, "Who lends the most?")
    expect(page.locator(".working")).to_contain_text("Working out the answer", timeout=SLOW_MS)
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".byline .badge")).to_have_text("Stopped", timeout=SLOW_MS)
    expect(column(page, 2)).to_have_text(["300", "200", "90"])
    expect(page.get_by_role("button", name="Ask again")).to_be_visible()


def test_it_works_without_script(visit, go_on):
    page = visit(ANN, java_script_enabled=False)
    page.get_by_label("Your question").fill("Who lends the most?")
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.locator(".working")).to_contain_text("Working out the answer", timeout=SLOW_MS)
    go_on.set()
    answer = answered(page)
    answer.locator(".headline a.figure").click()
    expect(page.locator(":target")).to_have_text("300")
    expect(page.locator(":target")).to_be_visible()
    answer.get_by_role("button", name="Helpful", exact=True).click()
    expect(page.get_by_label("What was useful?")).to_be_visible()
