"""The demo's seven questions: with the built-in planner, and with a scripted model on both APIs."""

import pytest

from asktrail.cli.options import DEMO, DEMO_TODAY
from tests.agent.replies import answer as final
from tests.demo_questions import CASES, DELIVERY, METRIC, MIGRATION, REVAMP, SEARCH, STATUS, verify
from tests.fakes.model import call
from tests.workspaces import ask

BY_MARKET = call(METRIC, metric="request_count", group_by=["market"])
SIDES = (
    "request_count filter (where market = 'Hong Kong') as hong_kong",
    "request_count filter (where market = 'Macau') as macau",
)
# Each script ends with its reply in English and in Chinese.
SCRIPTS = {
    "worst market": (
        [
            BY_MARKET,
            call(STATUS, about="Hong Kong"),
            call(SEARCH, query="Hong Kong project"),
            call(STATUS, name=DELIVERY),
        ],
        final(("1.1", "{market} is worst, with {request_count} requests."), 1, ("4.1", "{name} is {status}.")),
        final(("1.1", "{market}最嚴重，有 {request_count} 件。"), 1, ("4.1", "{name} 的狀態是 {status}。")),
    ),
    "acronym": (
        [
            call(STATUS, name="CDP revamp"),
            call(SEARCH, query="CDP"),
            call(STATUS, name="Customer Data Platform revamp"),
        ],
        final(("3.1", "{name} is in progress, with {done} of {total} items done.")),
        final(("3.1", "{name} 進行中，{total} 項中已完成 {done} 項。")),
    ),
    "top category": (
        [
            call(METRIC, metric="request_count", group_by=["category"]),
            call(SEARCH, query="Delivery Issue"),
            call(STATUS, about="Delivery Issue"),
            call(SEARCH, query="Delivery Issue project"),
            call(STATUS, name=DELIVERY),
        ],
        final(
            ("1.1", "{category} is top, with {request_count}."),
            ("2", "Its formal name is Last Mile Delivery Issue."),
            ("5.1", "{name} is under way."),
        ),
        final(
            ("1.1", "{category}最多，共 {request_count} 件。"),
            ("2", "正式名稱是 Last Mile Delivery Issue。"),
            ("5.1", "{name} 進行中。"),
        ),
    ),
    "closed tracker": (
        [BY_MARKET, call(STATUS, about="Hong Kong")],
        final(("1.1", "{market} is worst, with {request_count}."), unconfirmed="is an improvement project under way"),
        final(("1.1", "{market}最嚴重，有 {request_count} 件。"), unconfirmed="相關改善專案有沒有在進行"),
    ),
    "ambiguous, then a reply": (
        [
            call(STATUS, name="Customer Data Platform"),
            call("ask_user", question="Which one?", options=[REVAMP, MIGRATION]),
            call(STATUS, name=MIGRATION),
        ],
        final(("1.1", "{name} has not started: {done} of {total} items are done.")),
        final(("1.1", "{name} 尚未開始。")),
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
        [call(METRIC, metric=[*SIDES, "hong_kong - macau as gap"])],
        final(("1.1", "Hong Kong had {gap} more than Macau: {hong_kong} against {macau}.")),
        final(("1.1", "Hong Kong 比 Macau 多 {gap} 件：香港 {hong_kong} 件，澳門 {macau} 件。")),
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
    assert answer["facts"][0] == {
        "label": "Hong Kong, request_count",
        "value": 1640,
        "step": 1,
        "row": 1,
        "column": "request_count",
    }
    assert answer["assumptions"] == ["'worst' means the highest request_count"]


def test_an_ambiguous_name_offers_the_candidates():
    answer = ask(DEMO, "How is the CDP project going?")
    assert (answer["status"], answer["options"], answer["gaps"]) == ("needs_input", [REVAMP, MIGRATION], [])


def test_a_whole_policy_is_read_from_the_version_in_force():
    answer = ask(DEMO, "What is the returns policy?", today=DEMO_TODAY)
    assert "30 days" in answer["text"]
    assert [it["location"] for it in answer["sources"]] == ["wiki/policies/returns-policy-2026.docx"]
