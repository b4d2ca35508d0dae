import json
import shutil
import threading

import pytest
import yaml
from mcp import MCPError

from asktrail.review.replay import replay
from asktrail.review.story import story_of
from audit.store.database import StoreError
from config.loading import load_settings
from tests.asktrail.mcp.clients import eventually, in_process, runs
from tests.fakes.model import call
from tests.workspaces import gaps, library, values

BOSS, ANN = "boss@example.com", "ann@example.com"
TOTAL = "What is the total borrowing?"
LOOKUPS = {
    "list_sources": {},
    "describe_table": {"name": "loans"},
    "query_metric": {"metric": ["borrowing"], "group_by": ["branch"]},
    "query_tables": {"sql": "SELECT day, fine FROM loans ORDER BY ALL"},
    "explain_change": {"metric": "borrowing", "period": "2026-Q1"},
    "scan_metrics": {},
    "search_documents": {"query": "RCS"},
    "read_document": {"document": "notes/terms.md"},
    "get_project_status": {"name": "Quiet Shelf Renewal"},
}


@pytest.fixture
def ann(folder):
    with in_process(folder, ANN) as agent:
        yield agent


@pytest.fixture
def held_query(monkeypatch):
    began, released = threading.Event(), threading.Event()
    monkeypatch.setattr("agent.tools.tables.QueryTables.run", lambda *_: began.set() or released.wait(60))
    yield began
    released.set()


def test_every_lookup_gives_structure_and_can_be_replayed(ann):
    assert set(ann.tools()) == {"ask", *LOOKUPS}
    found = {}
    for tool, arguments in LOOKUPS.items():
        reply = ann.reply(tool, **arguments)
        found[tool] = it = reply.structured_content
        assert (it["outcome"], reply.is_error, json.loads(reply.content[0].text)) == ("ok", False, it)
        story = story_of(ann.workspace.trail.events(it["run_id"]))
        assert (story.asked.asker, story.asked.front_door, story.stop.status) == (ANN, "mcp", "answered")
        again = replay(ann.workspace, story)
        assert {it.state for it in again.facts} <= {"same"} and not again.differences, tool
    assert found["query_metric"]["rows"] == [["Eastgate", 300], ["Millbrook", 200], ["Old Quay", 90]]
    assert found["query_metric"]["sources"][0]["location"] == "desk/loans.csv"
    assert (found["query_tables"]["truncated"], found["query_tables"]["total_rows"]) == (True, 590)


def test_not_found_denied_and_down_stay_distinct(folder, ann):
    absent = ann.reply("get_project_status", name="Moon Base")
    denied = ann.reply("query_metric", metric="wage_bill")
    shutil.rmtree(folder / "plans")
    down = ann.reply("get_project_status", name="Moon Base")
    assert [(it.structured_content["outcome"], it.is_error) for it in (absent, denied, down)] == [
        ("not_found", False), ("permission_denied", True), ("unavailable", True),
    ]  # fmt: skip
    assert gaps(down.structured_content) == [("plans", "unavailable")]
    assert ("plans", "unavailable") in gaps(ann("ask", question="How is Moon Base going?"))


def test_what_was_not_found_may_be_in_a_closed_source(ann):
    found = ann("query_tables", sql="FROM bonuses")
    assert ("payroll", "permission_denied") in gaps(found) and "#people" in found["shortfalls"][-1]


def test_an_answer_names_the_thread_that_follows_it_up(ann):
    first = ann.reply("ask", question="What is the total borrowing in Eastgate?")
    thread = json.loads(first.content[1].text)["thread"]
    assert "300" in first.content[0].text and thread == first.structured_content["thread"]
    assert values(ann("ask", question="And Millbrook?", thread=thread)) == [200]
    assert values(ann("ask", question="And Millbrook?")) != [200]
    assert ann.workspace.threads.history(ANN, thread) == []  # the page's thread of that name


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({}, "question"),
        ({"question": " \0"}, "empty"),
        ({"question": "x" * 2_001}, "2,000 characters"),
        ({"question": "借" * 2_001}, "2,000 個字元"),
        ({"question": [TOTAL]}, "string"),
        ({"question": TOTAL, "thread": "t" * 101}, "100"),
        ({"question": TOTAL, "asker": BOSS}, "asker"),
    ],
)
def test_a_bad_question_is_refused_before_any_run(ann, arguments, said):
    reply = ann.reply("ask", **arguments)
    assert reply.is_error and reply.structured_content["outcome"] == "invalid_request"
    assert said in reply.structured_content["message"] and not runs(ann.workspace)


def test_a_bad_lookup_says_how_to_mend_it(ann):
    assert "20,000" in ann("query_tables", sql="x" * 30_000)["message"] and not runs(ann.workspace)
    assert "takes: sql" in ann("query_tables", query="FROM loans")["message"]
    assert ann("query_tables", sql="DROP TABLE loans")["outcome"] == "invalid_request"
    for tool in ("ask_user", "propose_action", "approve"):
        with pytest.raises(MCPError, match="no tool"):
            ann(tool)


def test_each_person_has_the_rate_limit_across_their_clients(tmp_path):
    folder = library(tmp_path, server={"questions_per_minute": 1}, limits={"tool_calls": 2})
    with in_process(folder, ANN) as ann, in_process(folder, ANN) as again, in_process(folder, BOSS) as boss:
        assert values(ann("ask", question=TOTAL)) == values(boss("ask", question=TOTAL)) == [590]
        assert again("ask", question=TOTAL)["outcome"] == "rate_limited"
        assert [it("describe_table")["outcome"] for it in (ann, again, ann)] == ["ok", "ok", "rate_limited"]


def test_a_lookup_stops_when_it_is_given_up(ann, held_query):
    looking = ann.begin("query_tables", sql="FROM loans")
    assert held_query.wait(60)
    looking.cancel()
    eventually(lambda: runs(ann.workspace)[0].stop_reason == "cancelled")


def test_a_lookup_stops_at_the_time_limit(tmp_path, held_query):
    with in_process(library(tmp_path, limits={"seconds": 1}), ANN) as ann:
        assert ann("query_tables", sql="FROM loans")["outcome"] == "timeout"


def test_a_source_that_is_kept_from_models_is_kept_from_clients(folder):
    settings = yaml.safe_load((folder / "asktrail.yaml").read_bytes())
    settings["sources"]["payroll"]["send_to_model"] = False
    (folder / "asktrail.yaml").write_text(yaml.safe_dump(settings))
    with in_process(folder, BOSS) as boss:
        for found in (boss("ask", question="What is the wage bill?"), boss("query_tables", sql="FROM wages")):
            assert "never sent to the model" in found["shortfalls"][-1]
            assert "73519" not in str(found).replace(",", "")
        assert values(boss("ask", question=TOTAL)) == [590]


def test_an_answer_is_withheld_if_access_ends_while_it_runs(folder, model):
    with in_process(folder, BOSS) as boss:

        def removed(_):
            boss.workspace.settings = load_settings(library(folder, groups={"managers": [ANN]}))
            return "The wage bill is 73,519 [1]."

        model.script = [call("query_metric", metric="wage_bill"), removed]
        reply = boss.reply("ask", question="What is the wage bill?")
    assert reply.structured_content["outcome"] == "permission_denied" and "519" not in reply.model_dump_json()


def test_nothing_is_read_when_the_trail_is_down(ann, monkeypatch):
    def down(*_, **__):
        raise StoreError("postgresql://user:secret@host is down")

    monkeypatch.setattr("agent.recorder.Recorder.__call__", down)
    for found in (ann("ask", question=TOTAL), ann("query_metric", metric="borrowing")):
        assert found["outcome"] == "unavailable" and "audit trail" in found["message"] and "secret" not in str(found)
