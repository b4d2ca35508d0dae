import json
import os
import socket
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from tests.asktrail.serving.servers import QUESTION, serving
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


def test_what_was_on_its_way_when_a_worker_died_is_judged_by_the_settings_it_wakes_to(tmp_path, slack):
    boss, clerk = (slack.add_user(f"{it}@example.com") for it in ("boss", "clerk"))
    due = datetime.now(UTC) - timedelta(hours=2)
    pay = {
        "cron": f"0 {due.hour} * * *",
        "sql": "from wages",
        "as": "boss@example.com",
        "to": {"slack": "boss@example.com"},
    }
    managers = ["boss@example.com", "clerk@example.com"]
    library(tmp_path, slack=slack.settings(), groups={"managers": managers}, schedules={"pay": pay})
    with closing(Workspace(tmp_path)) as workspace:
        JobState(workspace.database, "slot").put(f"pay {pay['cron']} UTC", {"until": str(due - timedelta(1))})
    for method in ("users.lookupByEmail", "chat.update"):
        slack.rate_limit(method, times=None, seconds=30)
    with serving(tmp_path) as server:
        server.logged("serving")
        slack.wait(lambda: slack.events.connections and slack.calls("users.lookupByEmail"), 90)
        slack.dm(clerk, "What is the wage bill?")
        slack.wait(lambda: "73,519" in str(slack.calls("chat.update")), 90)
    slack.mend()
    library(tmp_path, slack=slack.settings(), schedules={"pay": pay | {"to": [{"slack": "#general"}, pay["to"]]}})
    with serving(tmp_path) as server:
        server.logged("schedule fired")
        slack.wait(lambda: "held it back" in slack.posts(slack.direct_channel(clerk))[0].shown, 90)
    assert [it["channel"] for it in slack.posts() if "73,519" in it.shown] == [slack.direct_channel(boss)]
