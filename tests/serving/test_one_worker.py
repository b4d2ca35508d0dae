import json
import os
import socket
from pathlib import Path

from tests.serving.servers import QUESTION, serving
from tests.workspaces import library, run

BOSS = "boss@example.com"


def statuses(folder):
    return [it["status"] for it in json.loads(run("audit", "list", "-w", folder, "--json").stdout)]


def test_it_is_healthy_answers_and_finishes_its_work_when_told_to_stop(tmp_path, slack, model):
    folder = library(tmp_path, slack=slack.settings(), model=model.settings)
    model.released.clear()
    with serving(folder, OPENAI_API_KEY="sk-of-the-test") as server:
        assert server.get("/health") == (200, '{"ok":true,"store":true,"slack":true}')
        question = slack.dm(slack.add_user(BOSS), QUESTION)
        slack.wait(lambda: model.held)
        server.process.terminate()
        slack.wait(lambda: not slack.events.connections)
        model.released.set()
        assert server.wait() == 0
    assert "590" in slack.answer_to(question, 0).shown
    assert [it["event"] for it in server.logs if it["level"] != "info"] == []
    assert server.logs[-1]["event"] == "stopped"
    stores = {it.name: it.stat().st_mode & 0o777 for it in Path(os.environ["ASKTRAIL_HOME"]).glob("*.db")}
    assert stores == {"audit.db": 0o600, "jobs.db": 0o600}
    assert server.logged("run stopped")["job"].startswith("slack:")
    for private in ("xoxb", "xapp", "sk-of", "borrowing", BOSS):
        assert private not in "".join(server.lines)


def test_a_job_that_was_cut_short_shows_as_interrupted_and_resumes_after_a_restart(tmp_path, slack, model):
    folder = library(tmp_path, slack=slack.settings("http"), model=model.settings)
    model.released.clear()
    with serving(folder) as server:
        slack.events.urls = [f"{server.url}/slack/events"]
        question = slack.dm(slack.add_user(BOSS), QUESTION)
        slack.wait(lambda: model.held)
    assert statuses(folder) == ["interrupted"]
    model.released.set()
    with serving(folder):
        assert "590" in slack.answer_to(question, 90).shown
    assert len(slack.posts()) == 1
    assert statuses(folder) == ["answered", "interrupted"]


def test_it_is_unwell_while_slack_is_out_of_reach(tmp_path, slack):
    with serving(library(tmp_path, slack=slack.settings())) as server:
        assert server.get("/health")[0] == 200
        slack.events.stop()
        slack.wait(lambda: server.get("/health") == (503, '{"ok":false,"store":true,"slack":false}'))


def test_a_port_in_use_or_a_refused_token_is_a_plain_error(tmp_path, slack):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        clash = run("serve", "--demo", "--port", taken.getsockname()[1])
    refused = run("serve", "-w", library(tmp_path, slack=slack.settings(app_token="xapp-wrong")), "--port", 0)
    for failed, said in ((clash, "--port"), (refused, "slack.app_token")):
        assert failed.returncode == 2
        assert said in failed.stderr
        assert "Traceback" not in failed.stderr
        assert "xapp-wrong" not in failed.stderr
