"""The model planner, through the real SDK, against a scripted endpoint."""

import json
import os
from pathlib import Path

import pytest

from tests.fakes.model import Turn, call, error
from tests.fakes.server import BROKEN_JSON, LOGIN_PAGE, Reply
from tests.workspaces import ask, library, values

QUESTION = "How much borrowing is there by branch?"
BY_BRANCH = call("query_metric", metric="borrowing", group_by=["branch"])
FINAL = "Eastgate has 300 [1]."
KEY = "sk-test-0123456789"


def test_responses_keeps_the_state_and_replays_every_item(folder, model, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_MODEL__API", "responses")
    model.script = [BY_BRANCH, FINAL]
    ask(folder, QUESTION)
    assert [(it["store"], "previous_response_id" in it) for it in model.bodies] == [(False, False)] * 2
    assert [it.get("type") for it in model.conversation()[-3:]] == [
        "reasoning",
        "function_call",
        "function_call_output",
    ]


def test_azure_uses_the_deployment_and_its_own_key(folder, model, api, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_MODEL__BASE_URL", model.url)
    monkeypatch.setenv("ASKTRAIL_MODEL__API_VERSION", "2026-01-01")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    model.script = [BY_BRANCH, FINAL]
    assert ask(folder, QUESTION)["planner"] == "model"
    request = model.requests[0]
    path = "/openai/deployments/scripted/chat/completions" if api == "chat" else "/openai/responses"
    assert (request.path, request.query) == (path, {"api-version": "2026-01-01"})
    assert (request.json()["model"], request.headers["Content-Type"]) == ("scripted", "application/json")
    assert request.headers["api-key"] == KEY


def test_each_request_extends_the_last_and_questions_share_a_prefix(folder, model, api):
    model.script = [BY_BRANCH, FINAL, BY_BRANCH, FINAL]
    ask(folder, QUESTION, "borrowing for every branch", thread=None)
    first, second, other = (model.conversation(n) for n in range(3))
    assert second[: len(first)] == first
    assert (other[0], model.bodies[2]["tools"]) == (first[0], model.bodies[0]["tools"])


@pytest.mark.parametrize(
    "passing", [error(500, "server_error"), error(429, "rate_limit", **{"Retry-After": "0"}), BROKEN_JSON]
)
def test_a_passing_failure_is_retried(folder, model, api, passing):
    model.script = [passing, BY_BRANCH, FINAL]
    answer = ask(folder, QUESTION)
    assert (answer["planner"], answer["status"]) == ("model", "answered")


@pytest.mark.parametrize(
    ("replies", "reason"),
    [
        ([error(429, "insufficient_quota")], "quota"),
        ([error(429, "rate_limit_exceeded", **{"Retry-After": "900"})], "rate limited"),
        ([error(401, "invalid_api_key", f"Incorrect API key provided: {KEY}")], "refused the key"),
        ([error(404, "model_not_found")], "no such model"),
        ([error(400, "content_filter")], "it refused"),
        ([error(503, "overloaded")] * 3, "unavailable"),
        ([LOGIN_PAGE] * 3, "could not be read"),
        ([Reply({"choices": None, "output": None})] * 3, "could not be read"),
        ([Turn("I can't help with that.", ending="refusal")], "it refused"),
        ([Turn("Eastgate has 3", ending="length")] * 2, "cut off"),
        ([error(400, "context_length_exceeded")] * 2, "context"),
    ],
)
def test_the_built_in_planner_stands_in_and_says_why(folder, model, api, monkeypatch, replies, reason):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model.script = [*replies, "never asked for"]
    answer = ask(folder, QUESTION)
    assert (answer["planner"], answer["status"], values(answer)) == ("builtin", "answered", [300, 200, 90])
    assert reason in answer["text"] and "built-in planner" in answer["text"]
    assert model.script == ["never asked for"]
    stored = b"".join(file.read_bytes() for file in Path(os.environ["ASKTRAIL_HOME"]).glob("audit.db*"))
    assert KEY not in json.dumps(answer) and KEY.encode() not in stored and b"hidden thoughts" not in stored


def test_a_cut_off_call_is_never_run(folder, model, api):
    model.script = [Turn(calls=(("calculate", '{"expression": "1"}'),), ending="length"), BY_BRANCH, FINAL]
    assert [step["tool"] for step in ask(folder, QUESTION)["steps"]] == ["query_metric"]


def test_after_an_overflow_the_results_are_shortened(folder, model, api):
    wide = call("query_tables", sql="SELECT *, repeat('x', 80) FROM loans")
    model.script = [BY_BRANCH, wide, error(400, "context_length_exceeded"), FINAL]
    assert ask(folder, QUESTION)["planner"] == "model"
    assert len(model.requests[-1].body) < len(model.requests[-2].body) - 4_000
    assert model.observations()[1]["truncated"]


def test_a_server_that_reports_no_usage_is_still_counted(folder, model):
    model.script = [Turn(calls=BY_BRANCH.calls, tokens=0), Turn(FINAL, tokens=0)]
    assert ask(folder, QUESTION)["usage"]["input_tokens"] > 2_000


def test_a_long_thread_keeps_its_latest_turns_and_stops_growing(folder, model):
    for n in range(25):
        model.script = [BY_BRANCH, f"{FINAL} So it goes{', and on' * 100}."]
        ask(folder, f"{QUESTION} ({'x' * n})")
    sizes = [len(request.body) for request in model.requests[::2]]
    assert sizes[-1] < sizes[12] + 500
    assert f"({'x' * 23})" in json.dumps(model.conversation())


def test_the_prompt_holds_nothing_of_a_closed_source(folder, model):
    model.script = ["I can not tell."]
    ask(folder, "What is the wage bill?")
    prompt = json.dumps(model.bodies[0])
    assert "payroll" in prompt and "wage_bill" in prompt
    assert "wages" not in prompt and "sum(wage)" not in prompt and "73519" not in prompt


def test_an_answer_from_a_source_since_closed_is_not_replayed(tmp_path, model):
    model.script = [call("query_metric", metric="wage_bill"), "It is 73,519 [1].", "I can not tell."]
    ask(library(tmp_path), "What is the wage bill?", asker="boss@example.com")
    ask(library(tmp_path, groups={"managers": []}), "Say that again", asker="boss@example.com")
    assert "73,519" not in json.dumps(model.bodies[-1])
