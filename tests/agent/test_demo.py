"""The demo's seven questions: with the built-in planner, and with a scripted model on both APIs."""

import pytest

from asktrail.options import DEMO, DEMO_TODAY
from tests.demo_questions import CASES, DELIVERY, METRIC, MIGRATION, REVAMP, SEARCH, STATUS, verify
from tests.fakes.model import call
from tests.workspaces import ask

BY_MARKET = call(METRIC, metric="request_count", group_by=["market"])
# Each script ends with its reply in English and in Chinese.
SCRIPTS = {
    "worst market": (
        [
            BY_MARKET,
            call(STATUS, about="Hong Kong"),
            call(SEARCH, query="Hong Kong project"),
            call(STATUS, name=DELIVERY),
        ],
        f"Hong Kong is worst with 1,640 requests, ahead of Taiwan (1,280) and Macau (320) [1]. "
        f"{DELIVERY} is In Progress [4].",
        f"Hong Kong 最嚴重，有 1,640 件，台灣 1,280 件，澳門 320 件 [1]。{DELIVERY} 的狀態是 In Progress [4]。",
    ),
    "acronym": (
        [
            call(STATUS, name="CDP revamp"),
            call(SEARCH, query="CDP"),
            call(STATUS, name="Customer Data Platform revamp"),
        ],
        f"{REVAMP} is in progress, with 3 of 5 items done [3].",
        f"{REVAMP} 進行中，5 項中已完成 3 項 [3]。",
    ),
    "top category": (
        [
            call(METRIC, metric="request_count", group_by=["category"]),
            call(SEARCH, query="Delivery Issue"),
            call(STATUS, about="Delivery Issue"),
            call(SEARCH, query="Delivery Issue project"),
            call(STATUS, name=DELIVERY),
        ],
        f"Delivery Issue is top, with 1,392 [1]. Its formal name is Last Mile Delivery Issue [2]. "
        f"{DELIVERY} is under way [5].",
        f"配送問題最多，共 1,392 件 [1]。Delivery Issue 的正式名稱是 Last Mile Delivery Issue [2]。"
        f"{DELIVERY} 進行中 [5]。",
    ),
    "closed tracker": (
        [BY_MARKET, call(STATUS, about="Hong Kong")],
        "Hong Kong is worst, with 1,640 requests [1].\nUNCONFIRMED: is an improvement project under way",
        "Hong Kong 最嚴重，有 1,640 件 [1]。\nUNCONFIRMED：相關改善專案有沒有在進行",
    ),
    "ambiguous, then a reply": (
        [
            call(STATUS, name="Customer Data Platform"),
            call("ask_user", question="Which one?", options=[REVAMP, MIGRATION]),
            call(STATUS, name=MIGRATION),
        ],
        f"{MIGRATION} has not started: 0 of 3 items are done [1].",
        f"{MIGRATION} 尚未開始 [1]。",
    ),
    "no such project": (
        [
            call(STATUS, name="CDP Growth"),
            call(SEARCH, query="CDP"),
            call(STATUS, name="Customer Data Platform Growth"),
            call("ask_user", question="The wiki has no other name for it. What is its full name?"),
        ],
        None,
        None,
    ),
    "difference": (
        [BY_MARKET, call("calculate", expression="1640 - 320")],
        "Hong Kong had 1,320 more [2]: 1,640 against Macau's 320 [1].",
        "Hong Kong 比 Macau 多 1,320 件 [2]：香港 1,640 件，澳門 320 件 [1]。",
    ),
}
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
each_language = pytest.mark.parametrize("language", ["english", "chinese"])


@each_case
@each_language
def test_built_in_planner(case, language):
    answer = ask(DEMO, *getattr(case, language), asker=case.asker, today=DEMO_TODAY)
    verify(case, answer)
    assert answer["planner"] == "builtin"
    assert ("。" in answer["text"]) == (language == "chinese")


@each_case
@each_language
def test_scripted_model(case, language, model, api):
    calls, english, chinese = SCRIPTS[case.name]
    model.script = [*calls, *filter(None, [english if language == "english" else chinese])]
    answer = ask(DEMO, *getattr(case, language), asker=case.asker, today=DEMO_TODAY)
    verify(case, answer)
    assert (answer["planner"], model.script) == ("model", [])


def test_each_step_names_the_result_that_it_came_from():
    answer = ask(DEMO, *CASES[0].english)
    assert [step["derived_from"] for step in answer["steps"]] == [[], [1], [1], [3]]
    assert answer["facts"][0] == {"label": "Hong Kong, request_count", "value": 1640, "step": 1}
    assert answer["assumptions"] == ["'worst' means the highest request_count"]


def test_an_ambiguous_name_offers_the_candidates():
    answer = ask(DEMO, "How is the CDP project going?")
    assert (answer["status"], answer["options"], answer["gaps"]) == ("needs_input", [REVAMP, MIGRATION], [])


def test_a_whole_policy_is_read_from_the_version_in_force():
    answer = ask(DEMO, "What is the returns policy?", today=DEMO_TODAY)
    assert "30 days" in answer["text"]
    assert [it["location"] for it in answer["sources"]] == ["wiki/policies/returns-policy-2026.docx"]
