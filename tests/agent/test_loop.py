"""Every way that a run can stop, and what it keeps."""

import json
import os
import signal
import subprocess
import threading

import pytest

from agent.tools.calculator import Calculate
from asktrail.workspace import Workspace
from audit.queries.runs import RunFilter, Runs
from audit.store.database import StoreError
from audit.trail.writer import Trail
from tests.fakes.model import Turn, call, error, together
from tests.workspaces import ask, command, gaps, outcomes, values

QUESTION = "How much borrowing is there by branch?"
BY_BRANCH = call("query_metric", metric="borrowing", group_by=["branch"])
FINAL = "Eastgate has 300 [1]."


def sums(count):
    return [call("calculate", expression=f"300 * {n + 1}") for n in range(count)]


def assert_kept(answer, reason):
    assert (answer["stop_reason"], answer["status"]) == (reason, "partial")
    assert "Eastgate: 300" in answer["text"]
    assert "unanswered" in answer["text"] or reason == "check_failed"


def test_final_answer(folder, model):
    model.script = [BY_BRANCH, FINAL]
    answer = ask(folder, QUESTION)
    assert (answer["stop_reason"], answer["status"], values(answer)) == ("final_answer", "answered", [300])
    assert answer["usage"] == {"model_calls": 2, "input_tokens": 200, "output_tokens": 20}


def test_asked_user(folder, model):
    model.script = [call("ask_user", question="Which branch?", options=["Eastgate", "Millbrook"])]
    answer = ask(folder, QUESTION)
    assert (answer["stop_reason"], answer["status"]) == ("asked_user", "needs_input")
    assert answer["options"] == ["Eastgate", "Millbrook"]


def test_not_understood_suggests_questions_that_work(folder):
    answer = ask(folder, "borrowing under a full moon")
    assert (answer["stop_reason"], answer["status"], answer["steps"]) == ("not_understood", "unanswered", [])
    suggested = [part.partition("”")[0] for part in answer["text"].partition("for example:")[2].split("“")[1:]]
    assert [ask(folder, it, thread=None)["status"] for it in suggested] == ["answered"] * 3


def test_turn_limit(folder, model, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_LIMITS__TURNS", "3")
    model.script = [BY_BRANCH, *sums(5)]
    assert_kept(ask(folder, QUESTION), "turn_limit")
    assert len(model.requests) == 3


def test_tool_call_limit_runs_only_the_calls_that_fit(folder, model, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_LIMITS__TOOL_CALLS", "3")
    model.script = [BY_BRANCH, together(*sums(5))]
    answer = ask(folder, QUESTION)
    assert_kept(answer, "tool_call_limit")
    assert len(answer["steps"]) == 3


@pytest.mark.parametrize("stall", ["hang", "drip"])
def test_time_limit(folder, model, monkeypatch, stall):
    model.script = [BY_BRANCH, FINAL, BY_BRANCH, stall]
    ask(folder, QUESTION)  # so that loading is no part of the limit
    monkeypatch.setenv("ASKTRAIL_LIMITS__SECONDS", "3")
    assert_kept(ask(folder, QUESTION), "time_limit")


def test_token_limit_stops_before_the_call_that_would_pass_it(folder, model, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_LIMITS__TOKENS", "10000")
    model.script = [Turn(calls=BY_BRANCH.calls, tokens=9_500), FINAL]
    assert_kept(ask(folder, QUESTION), "token_limit")
    assert len(model.requests) == 1


def test_no_progress_says_what_was_tried(folder, model):
    absent = call("get_project_status", name="Moon Base")
    model.script = [BY_BRANCH, absent, absent, absent]
    answer = ask(folder, QUESTION)
    assert_kept(answer, "no_progress")
    assert "no project called “Moon Base” in plans" in answer["text"]
    assert (outcomes(answer), gaps(answer)) == (["ok", "not_found"], [("plans", "not_found")])


def test_check_failed(folder, model):
    model.script = [BY_BRANCH, "Eastgate has 417 [1].", "Eastgate has 418 [1]."]
    answer = ask(folder, QUESTION)
    assert_kept(answer, "check_failed")
    assert "41" not in answer["text"]


def test_cancelled(folder, model):
    stalled = threading.Event()
    model.script = [BY_BRANCH, lambda _: stalled.set() or "hang"]
    # A shell that runs the tests in the background hands its children an ignored Ctrl-C.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command("ask", QUESTION, "-w", folder, "--json"), stdout=subprocess.PIPE) as process:
        signal.signal(signal.SIGINT, inherited)
        assert stalled.wait(60)
        os.kill(process.pid, signal.SIGINT)
        answer = json.load(process.stdout)
    assert_kept(answer, "cancelled")
    assert process.returncode == 130
    assert Runs(Workspace(folder).database).find(RunFilter(), 1)[0].stop_reason == "cancelled"


def test_model_error_when_neither_planner_can(folder, model):
    model.script = [error(401, "invalid_api_key")]
    answer = ask(folder, "Why do people like poems?")
    assert (answer["stop_reason"], answer["status"]) == ("model_error", "unanswered")
    assert "refused the key" in answer["text"]


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (call("delete_everything"), "query_metric"),
        (Turn(calls=(("query_metric", '{"metric": '),)), "JSON"),
        (Turn(calls=(("query_metric", "[1]"),)), "JSON"),
        (call("query_metric", metric="borrowing", colour="red"), "colour"),
        (call("query_metric", metric="borowing"), "borrowing"),
        (call("query_metric", metric="borrowing", group_by=["shelf"]), "branch"),
        (call("query_metric", metric="borrowing", period="the good old days"), "one period"),
        (call("query_tables", sql="SELEC 1"), "Parser"),
        (call("query_tables", sql="DROP TABLE loans"), "read-only"),
        (call("get_project_status"), "about"),
        (call("calculate", expression="__import__('os')"), "numbers"),
        (call("calculate", expression="9 ** 9 ** 9"), "numbers"),
        (call("calculate", expression="1 / 0"), "zero"),
    ],
)
def test_a_mistake_goes_back_to_the_planner(folder, model, api, mistake, advice):
    model.script = [mistake, BY_BRANCH, "Eastgate has 300 [2]."]
    answer = ask(folder, QUESTION)
    assert (outcomes(answer), answer["status"]) == (["invalid_request", "ok"], "answered")
    assert advice in model.observations()[0]["message"]


def test_the_calls_of_one_turn_run_at_the_same_time(folder, model, monkeypatch):
    everyone, calculate = threading.Barrier(3), Calculate.run
    monkeypatch.setattr(Calculate, "run", lambda self, run: [everyone.wait(20), calculate(self, run)][1])
    model.script = [BY_BRANCH, together(*sums(3)), FINAL]
    assert outcomes(ask(folder, QUESTION)) == ["ok"] * 4


def test_output_is_bounded_and_says_so(folder, model):
    model.script = [call("query_tables", sql="SELECT *, repeat('x', 900) FROM loans"), "I can't tell."]
    ask(folder, QUESTION)
    (seen,) = model.observations()
    assert (seen["truncated"], seen["total_rows"]) == (True, 590)
    assert len(json.dumps(seen)) < 17_000


def test_the_intent_is_recorded_before_the_tool_runs(folder, model):
    events = []
    model.script = [BY_BRANCH, FINAL]
    answer = ask(folder, QUESTION, watch=events.append)
    assert [event.type for event in events] == [
        "run_started", "model_called", "tool_called", "tool_observed", "model_called", "answer_checked", "run_stopped",
    ]  # fmt: skip
    assert Workspace(folder).trail.events(answer["run_id"]) == events


def test_nothing_runs_once_the_trail_cannot_be_written(folder, model, monkeypatch):
    record, ran = Trail.record_together, []

    def failing(self, run_id, news):
        if "tool_called" in dict(news):
            raise StoreError("the disk is full")
        return record(self, run_id, news)

    monkeypatch.setattr(Trail, "record_together", failing)
    monkeypatch.setattr(Calculate, "run", lambda *_: ran.append(True))
    model.script = sums(1)
    with pytest.raises(StoreError):
        ask(folder, QUESTION)
    assert not ran
