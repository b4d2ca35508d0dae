"""The pages in Traditional Chinese, and the newer events in both languages."""

import re
from typing import get_args

import pytest
from selectolax.lexbor import LexborHTMLParser

from agent.language.wording.voice import templates
from agent.run import StopReason
from agent.tools.toolbox import TOOLS
from audit.integrity import verification
from audit.queries import filters
from audit.state.subscriptions import SubscriptionStore
from tests.asktrail.review.sites import ANN, BOB, get, links, record, step, stop, texts
from tests.audit.trails import alter

NAMES = set("Asktrail English MCP Slack SQL UTC token nobody desk notes plans payroll xlsx".split())
LATER = [
    ("delivered", {"via": "link", "to": BOB, "state": "opened"}),
    ("delivered", {"via": "export", "to": BOB, "state": "sent", "detail": "xlsx", "rows": 3_240, "differs": True}),
    (
        "delivered",
        {"via": "export", "to": BOB, "state": "failed", "detail": "xlsx", "denied": True, "front_door": "web"},
    ),
    ("delivered", {"via": "email", "to": BOB, "state": "sent"}),
    ("delivered", {"via": "inbox", "to": ANN, "state": "sent"}),
    ("feedback", {"asker": ANN, "verdict": "down", "comment": "少了東門"}),
]


def english_in(page):
    """Other than names, addresses, code, and what is marked as English."""
    html = LexborHTMLParser(page.text)
    for node in html.css("code, .mono, .command, [lang=en]"):
        node.decompose()
    said = [html.css_first("main").text(separator=" ")]
    said += [
        it.attributes.get(name) or "" for it in html.css("main *") for name in ("title", "aria-label", "placeholder")
    ]
    return (
        set(re.findall(r"[A-Za-z]{3,}", re.sub(r"\S+@\S+|asktrail audit \w+|audit\.\w+", "", " ".join(said)))) - NAMES
    )


@pytest.mark.parametrize("package", ["asktrail.review", "asktrail.web.review"])
def test_both_languages_have_the_same_sentences(package):
    assert templates("en", package).keys() == templates("zh", package).keys()


def test_every_name_on_the_trail_has_words():
    kinds = {
        "tool": TOOLS,
        "ending": StopReason,
        "door": filters.FRONT_DOORS,
        "state": filters.STATUSES + filters.OUTCOMES,
    }
    assert {f"{kind}_{it}" for kind, names in kinds.items() for it in names} <= templates(
        "zh", "asktrail.review"
    ).keys()
    kinds = {"bad": filters.Fault, "fault": verification.Fault, "doubt": verification.Doubt}
    wanted = {f"{kind}_{it}" for kind, names in kinds.items() for it in get_args(names)}
    assert wanted <= templates("zh", "asktrail.web.review").keys()


def test_no_page_keeps_english_words_of_its_own(sites):
    workspace = sites.workspace()
    result = {"columns": ["數量"], "rows": [[5]], "truncated": True, "period": "2026-01-01..2026-01-31"}
    result |= {"could_not_check": [{"source": "payroll", "outcome": "permission_denied"}]}
    used = ("model_called", {"model": "甲", "input_tokens": 5})
    record(workspace, "", "沒做完", thread="一")
    record(workspace, ANN, "先問", stop("好"), thread="一")
    ending = stop("五", ("數量", 5, 1), not_understood=["坪效"])
    record(workspace, ANN, "再問", used, *step(1, "query_tables", result), ending, *LATER, run_id="1234", thread="一")
    SubscriptionStore(workspace.database).add(ANN, {}, {}, 5)
    url, paths = sites.serve(workspace), ["runs", "runs/1234", "overview", "chain", "runs?since=x", "runs?thread=二"]
    assert {it: english_in(get(f"{url}/{it}", language="zh-TW")) for it in paths} == {it: set() for it in paths}
    alter(workspace.database, "UPDATE events SET data = '{}' WHERE type = 'model_called'")
    assert [english_in(get(f"{url}/{it}", language="zh-TW")) for it in paths[1:4]] == [set()] * 3
    lost = sites.serve(sites.workspace(sources={"notes": {"type": "files", "path": "notes"}}))
    page = get(f"{lost}/runs/1234", ANN, "zh-TW")
    assert (english_in(page), texts(page, ".empty h2")) == (set(), ["步驟與回答不予顯示"])


def test_links_exports_comments_and_subscriptions_read_as_what_they_are(sites):
    workspace = sites.workspace()
    run_id, url = record(workspace, ANN, "q", stop("text"), *LATER, front_door="web"), sites.serve(workspace)
    page = get(f"{url}/runs/{run_id}")
    assert texts(page, ".moment > div")[1:] == [
        f"Opened by {BOB}, from a shared link.",
        f"Exported by {BOB} (xlsx; 3,240 rows; the data had changed since the answer).",
        f"No permission for {BOB} to export this (xlsx; Web).",
        f"Sent to {BOB} by email.",
        f"Sent to {ANN} in their inbox.",
        f"Thumbs down from {ANN} 少了東門",
    ]
    assert links(page, ".card-head a") == [f"../answers/{run_id}"]
    assert texts(get(f"{url}/runs?front_door=web&text=東門"), ".lead small") == [f"{ANN} · Web · thumbs down"]
    store = SubscriptionStore(workspace.database)
    store.change(ANN, store.add(ANN, {}, {}, 5), "paused")
    assert texts(get(f"{url}/chain"), ".changes li > :first-child") == [
        f"Subscription 1 of {ANN} was paused.",
        f"{ANN} started subscription 1.",
    ]
