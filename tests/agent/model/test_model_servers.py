"""A question, and `doctor`, on each kind of server."""

import json
import os
import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from agent.planners.model.endpoint import Endpoint
from agent.results import Call, Result
from agent.tools.toolbox import validate
from asktrail.setup.doctor import examine
from asktrail.workspace import Workspace
from config.access import identify
from config.settings import ModelSettings
from tests.fakes import model_servers as servers
from tests.fakes.model import call, error
from tests.workspaces import ask

QUESTION = "How much borrowing is there by branch?"
BY_BRANCH, FINAL = call("query_metric", metric="borrowing", group_by=["branch"]), "Eastgate has 300 [1]."
PROBED = [call("calculate", expression="1234 * 5678"), "7006652"]
CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


@pytest.fixture
def serve(monkeypatch):
    def start(kind, **settings):
        server = stack.enter_context(kind())
        for name, value in {"name": "scripted", "base_url": server.url, **settings}.items():
            monkeypatch.setenv(f"ASKTRAIL_MODEL__{name.upper()}", value)
        server.script = [BY_BRANCH, FINAL]
        return server

    with ExitStack() as stack:
        yield start


def diagnosis(folder, server):
    server.script = list(PROBED)
    here = Workspace(folder)
    try:
        [found] = [it for it in examine(here, identify(here.settings, None)) if it.subject == "model"]
    finally:
        here.close()
    return found


def options(body):
    return {name: value for name, value in body.items() if name not in ("messages", "input")}


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (servers.OpenAI, {"api": "chat"}),
        (servers.Azure, {"api": "responses"}),
        (servers.Azure, {"api": "responses", "api_version": "2025-04-01-preview"}),
        (servers.Azure, {"api_version": "2024-10-21"}),
        (servers.Azure, {"api_version": "2024-06-01"}),
        (servers.WithoutReasoning, {"api": "responses"}),
        (servers.DeepSeek, {}),
        (servers.Gemini, {}),
        (servers.Ollama, {}),
        (servers.Vllm, {}),
        (servers.Vllm, {"api": "responses"}),
    ],
)
def test_the_model_answers_and_doctor_asks_as_a_question_does(folder, serve, kind, settings):
    server = serve(kind, **settings)
    answer = ask(folder, QUESTION)
    assert (answer["planner"], answer["status"]) == ("model", "answered")
    asked = list(map(options, server.bodies))
    server.requests.clear()
    assert diagnosis(folder, server).status == "ok"
    assert list(map(options, server.bodies)) == asked
    stored = b"".join(file.read_bytes() for file in Path(os.environ["ASKTRAIL_HOME"]).glob("audit.db*"))
    assert b"hidden thoughts" not in stored and "hidden thoughts" not in json.dumps(answer)


@pytest.mark.parametrize(
    ("address", "version", "path", "is_told_not_to_store"),
    [
        (None, None, "/responses", True),
        ("https://eu.api.openai.com/v1", None, "/responses", True),
        ("https://example.openai.azure.us/openai/v1", None, "/responses", True),
        ("https://example.azure-api.net/openai/v1", None, "/responses", True),
        ("https://example.openai.azure.com", "2025-03-01-preview", "/responses", True),
        ("https://example.openai.azure.com", "preview", "/responses", True),
        ("https://example.openai.azure.com", "2025-01-01-preview", "/chat/completions", True),
        ("https://gateway.example", "2025-04-01-preview", "/chat/completions", True),
        ("https://api.openai.com.example/v1", None, "/chat/completions", False),
        ("https://generativelanguage.googleapis.com/v1beta/openai", None, "/chat/completions", False),
    ],
)
def test_the_address_chooses_the_api(address, version, path, is_told_not_to_store):
    """Nothing is sent."""
    dialect = Endpoint(ModelSettings(name="m", base_url=address, api_version=version)).dialect
    assert (dialect.path, dialect.body([], 100).get("store") is False) == (path, is_told_not_to_store)


def test_chat_is_not_stored(folder, serve):
    server = serve(servers.Azure, api_version="2024-10-21")
    ask(folder, QUESTION)
    assert (len(server.requests), server.stored) == (2, [])


def test_a_refused_field_is_sent_once_and_a_cap_is_kept(folder, serve):
    server = serve(servers.OpenAI)
    ask(folder, QUESTION)
    sent = [name for body in server.bodies for name in CAPS if name in body]
    assert sent == ["max_tokens", "max_completion_tokens", "max_completion_tokens"]


@pytest.mark.parametrize(
    ("api", "said", "requests"),
    [("responses", "Unknown parameter: 'store'.", 1), ("chat", "Unsupported: max_tokens, max_completion_tokens", 2)],
)
def test_a_server_cannot_talk_us_out_of_privacy_or_a_cap(folder, serve, api, said, requests):
    server = serve(servers.Ollama, api=api)
    server.fail(error(400, "invalid_request_error", said))
    assert "rejected the request" in ask(folder, QUESTION)["text"]
    assert len(server.requests) == requests


def test_chat_stays_unstored_when_a_refusal_only_mentions_a_store(folder, serve):
    server = serve(servers.Azure, api_version="2024-10-21")
    server.fail(error(400, "invalid_request_error", "Invalid value in 'sales by store'."), times=1)
    ask(folder, QUESTION)
    assert (len(server.requests), server.stored) == (1, [])


def test_ollama_gets_the_cap_and_the_shape_of_filters(folder, serve):
    server = serve(servers.Ollama)
    ask(folder, QUESTION)
    assert server.caps == [8_000, 8_000]
    maps = {name: it for name, it in server.shown_arguments("query_metric").items() if it["type"] == "object"}
    assert set(maps) == {"filters", "exclude"}
    for name, shown in maps.items():
        example = json.loads(re.search(r"\{.*\}", shown["description"])[0])
        assert not isinstance(validate(Call("query_metric", {"metric": "borrowing", name: example})), Result)


@pytest.mark.parametrize("kind", [servers.Gemini, servers.Vllm])
def test_an_overflow_is_known_by_each_servers_words(folder, serve, kind):
    server = serve(kind)

    def fill_the_context(body):
        server.context = servers.tokens(body) + 800
        return call("query_tables", sql="SELECT *, repeat('x', 80) FROM loans")

    server.script = [BY_BRANCH, fill_the_context, FINAL]
    assert ask(folder, QUESTION)["planner"] == "model"
    assert "start" in server.observations()[1]


def test_geminis_refusal_of_a_key_is_named(folder, serve):
    serve(servers.Gemini).fail(servers.Gemini.error("API key not valid. Please pass a valid API key."))
    assert "refused the key" in ask(folder, QUESTION)["text"]


def test_doctor_fails_where_a_question_would_not_fit_the_context(folder, serve):
    server = serve(servers.Gemini)
    ask(folder, QUESTION)
    server.context = servers.tokens(server.bodies[0]) - 1
    assert "longer context" in diagnosis(folder, server).detail


def test_doctor_fails_where_the_token_limit_allows_no_call(folder, serve, monkeypatch):
    server = serve(servers.Ollama)
    monkeypatch.setenv("ASKTRAIL_LIMITS__TOKENS", "1000")
    assert ask(folder, QUESTION)["stop_reason"] == "token_limit"
    found = diagnosis(folder, server)
    assert (found.status, "limits.tokens" in found.detail, server.requests) == ("failed", True, [])
