import json
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta

from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from tests.asktrail.serving.servers import QUESTION, serving
from tests.workspaces import library, run

AT_ONCE = 3


def test_one_is_killed_mid_run_and_the_other_finishes_its_work(tmp_path, slack, model, postgres_url):
    settings = {"slack": slack.settings(), "model": model.settings, "server": {"concurrency": AT_ONCE}}
    folder = library(tmp_path, database=postgres_url, limits={"seconds": 120}, **settings)
    model.released.clear()
    with serving(folder, ASKTRAIL_HOME=str(tmp_path / ".one")) as one, serving(folder) as two:
        assert one.url != two.url
        questions = [slack.dm(slack.add_user(f"reader{n}@example.com"), QUESTION) for n in range(10)]
        slack.wait(lambda: len(model.held) == 2 * AT_ONCE and len(slack.posts()) == 10, 90)  # both are in mid-run
        one.process.kill()
        slack.wait(lambda: len(slack.events.connections) == 1)
        resent = [delivery for question in questions for delivery in slack.resend(question)]
        model.released.set()
        assert all("590" in slack.answer_to(question, 90).shown for question in questions)
        assert two.logged("worker gone")["jobs_resumed"] >= AT_ONCE
        assert all(delivery.wait().ack_seconds for delivery in resent)
        two.process.terminate()
        assert two.wait() == 0
    assert [len(slack.replies_to(question)) for question in questions] == [1] * 10
    runs = json.loads(run("audit", "list", "-w", folder, "--json").stdout)
    assert Counter(it["status"] for it in runs) == {"answered": 10, "interrupted": AT_ONCE}
    assert run("audit", "verify", "-w", folder).returncode == 0
    assert not (tmp_path / ".one/audit.db").exists()


def test_two_that_start_after_downtime_send_one_report(tmp_path, slack, postgres_url):
    boss = slack.add_user("boss@example.com")
    due = datetime.now(UTC) - timedelta(hours=2)
    cron = f"0 {due.hour} * * *"
    schedule = {"cron": cron, "question": QUESTION, "as": "boss@example.com", "to": [{"slack": "boss@example.com"}]}
    folder = library(tmp_path, database=postgres_url, slack=slack.settings(None), schedules={"daily": schedule})
    with closing(Workspace(folder)) as workspace:
        JobState(workspace.database, "slot").put(f"daily {cron} UTC", {"until": str(due - timedelta(days=30))})
    with serving(folder) as one, serving(folder) as two:
        assert one.url != two.url
        slack.wait(slack.posts, 90)
        for server in (one, two):
            server.process.terminate()
        assert (one.wait(), two.wait()) == (0, 0)
    (report,) = slack.posts()
    assert (report["channel"], "590" in report.shown) == (slack.direct_channel(boss), True)
    assert len(json.loads(run("audit", "list", "-w", folder, "--json").stdout)) == 1
