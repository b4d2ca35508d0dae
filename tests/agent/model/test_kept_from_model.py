"""A source marked `send_to_model: false`."""

import json

import pytest
import yaml

from tests.fakes.model import call
from tests.workspaces import ask, gaps, run, values, write

BOSS = "boss@example.com"


@pytest.fixture(autouse=True)
def kept(folder):
    settings = yaml.safe_load((folder / "asktrail.yaml").read_text())
    settings["sources"]["payroll"]["send_to_model"] = False
    write(folder, {"asktrail.yaml": yaml.safe_dump(settings), "payroll/memo.md": "# Memo\n\nThe bonus pool is 8841.\n"})


def test_the_built_in_planner_answers_from_it_and_no_later_turn_sends_that_answer(folder, model):
    answer = ask(folder, "total wage by branch", "and for Eastgate?", asker=BOSS)
    assert (answer["planner"], values(answer), model.requests) == ("builtin", [73519], [])
    assert "never sent to the model" in answer["text"]

    model.script = [call("query_metric", metric="borrowing"), "There were 590 [1]."]
    assert ask(folder, "how many loans were there?", asker=BOSS)["planner"] == "model"
    assert "73,519" not in json.dumps(model.bodies)


def test_no_tool_shows_it_to_the_model(folder, model):
    model.script = [
        call("query_tables", sql="FROM wages"),
        call("query_metric", metric="wage_bill"),
        call("search_documents", query="bonus pool"),
        call("read_document", document="payroll/memo.md"),
        "I can not tell.",
    ]
    answer = ask(folder, "Why is everything so dear?", asker=BOSS)
    assert ("payroll", "permission_denied") in gaps(answer) and "--no-model" in answer["text"]
    assert not any(secret in json.dumps(model.bodies) for secret in ("73519", "8841", "sum(wage)"))


def test_its_documents_are_not_embedded_and_no_model_reads_them(folder, model, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_EMBEDDINGS__NAME", "embedder")
    monkeypatch.setenv("ASKTRAIL_EMBEDDINGS__BASE_URL", model.url)
    done = run("ask", "what is the bonus pool?", "-w", folder, "--as", BOSS, "--no-model")
    assert "8841" in done.stdout and model.requests == []
