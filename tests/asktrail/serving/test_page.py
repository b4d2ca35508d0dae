import json
import sys
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import requests

from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from tests.asktrail.answering.harness import until
from tests.asktrail.serving.browsing import Visitor, logins
from tests.asktrail.serving.servers import QUESTION, serving
from tests.workspaces import library, run

BOSS = "boss@example.com"


def statuses(folder):
    return Counter(it["status"] for it in json.loads(run("audit", "list", "-w", folder, "--json").stdout))


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_a_kill_in_mid_run_loses_neither_the_question_nor_the_one_behind_it(tmp_path, model, store, request):
    database = {"database": request.getfixturevalue("postgres_url")} if store == "postgres" else {}
    folder = library(tmp_path, model=model.settings, server=logins(BOSS), **database)
    model.released.clear()
    with serving(folder, "ui") as server, closing(Visitor(server.url, BOSS)) as boss:
        conversation = boss.ask(QUESTION, nonce="first")
        boss.ask("And the total borrowing again?", conversation)
        until(lambda: model.held)
        assert boss.get(conversation).states == ["running", "waiting"]
    model.released.set()
    with serving(folder, "ui") as server, closing(Visitor(server.url, BOSS)) as boss:
        assert boss.ask(QUESTION, nonce="first") == conversation  # a browser that never heard back
        seen = boss.answered(conversation)
    assert seen.states == ["done", "done"] and seen.text.count("Total borrowing is 590") >= 2
    assert statuses(folder) == {"answered": 2, "interrupted": 1}
    assert run("audit", "verify", "-w", folder).returncode == 0


def test_one_worker_shows_and_stops_what_another_is_running(tmp_path, model, postgres_url):
    folder = library(tmp_path, model=model.settings, server=logins(BOSS), database=postgres_url)
    model.released.clear()
    with serving(folder) as one, closing(Visitor(one.url, BOSS)) as here:
        conversation = here.ask(QUESTION)
        until(lambda: model.held)
        with serving(folder, "ui") as two, closing(Visitor(two.url, BOSS)) as there:
            assert there.get(conversation).states == ["running"]
            there.post(f"{conversation}/stop", exchange=conversation.rpartition("/")[2])
            assert there.answered(conversation).states == ["stopped"]


def test_ui_leaves_slack_and_the_schedules_to_serve(tmp_path, slack, model):
    due = datetime.now(UTC) - timedelta(hours=2)
    daily = {"cron": f"0 {due.hour} * * *", "sql": "from wages", "as": BOSS, "to": [{"slack": BOSS}]}
    settings = {"slack": slack.settings(), "model": model.settings, "server": logins(BOSS)}
    folder, asker = library(tmp_path, **settings), slack.add_user("clerk@example.com")
    boss = slack.direct_channel(slack.add_user(BOSS))
    model.released.clear()
    with serving(folder) as server:
        server.logged("serving")
        question = slack.dm(asker, QUESTION)
        until(lambda: model.held)
    model.released.set()
    library(tmp_path, schedules={"daily": daily}, **settings)
    with closing(Workspace(folder)) as workspace:
        JobState(workspace.database, "slot").put(f"daily {daily['cron']} UTC", {"until": str(due - timedelta(1))})
        beats = JobState(workspace.database, "worker")
        beats.forget_before(datetime.now(UTC))  # so that the killed worker's job is handed on at once
    with serving(folder, "ui") as ui, closing(Visitor(ui.url, BOSS)) as visitor:
        assert ui.logged("worker gone")["jobs_resumed"] >= 1
        assert "590" in visitor.answered(visitor.ask(QUESTION)).text
        assert not (slack.events.connections or slack.answers_to(question) or slack.posts(boss))
        with serving(folder):
            assert "590" in slack.answer_to(question, 90).shown
            slack.wait(lambda: slack.posts(boss), 90)
    assert len(slack.posts(boss)) == len(slack.replies_to(question)) == 1


def test_a_second_workspace_is_not_served_from_the_same_store(tmp_path):
    with serving(library(tmp_path), "ui") as server:
        assert server.url
        refused = run("ui", "--demo", "--port", 0, "--no-browser")
    assert refused.returncode == 2 and "ASKTRAIL_HOME" in refused.stderr


def test_the_demo_opens_a_browser_that_is_logged_in_and_can_ask(tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f"#!{sys.executable}\nimport sys\nopen({str(opened)!r}, 'w').write(sys.argv[1])\n")
    browser.chmod(0o700)
    with serving(None, "ui", "--demo", BROWSER=str(browser)) as server, requests.Session() as session:
        link = until(lambda: opened.exists() and opened.read_text())
        page = session.get(link)
        assert (page.status_code, page.url) == (200, f"{server.url}/ask")
        asked = session.post(page.url, {"q": "How many requests were there in March?", "nonce": "n"})
        until(lambda: 'data-state="done"' in session.get(asked.url).text)
        assert ">243<" in session.get(asked.url).text
        server.process.terminate()
        assert server.wait() == 0
    assert link.rpartition("=")[2] not in "".join(server.lines)
    assert [line for line in server.lines if line.startswith("{")] == []
