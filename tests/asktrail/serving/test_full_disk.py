"""A limit on the size of the server's files stands in for a full disk: every write to one fails."""

import json
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from tests.asktrail.serving.servers import QUESTION, serving
from tests.workspaces import library

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")


@contextmanager
def full_disk(server, room=0):
    before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, before[1]))
    yield
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("mode", ["socket", "http"])
def test_questions_that_arrive_meanwhile_are_answered_once_when_space_is_back(tmp_path, slack, mode):
    with serving(library(tmp_path, slack=slack.settings(mode))) as server:
        url = f"{server.url}/slack/events"
        slack.events.urls = [url] if mode == "http" else []
        with full_disk(server):
            questions = [slack.dm(slack.add_user(f"reader{n}@example.com"), QUESTION) for n in range(2)]
            assert [it.wait().ack_seconds for it in slack.events.deliveries] == [None, None]  # Slack has given up
        assert all("590" in slack.answer_to(question, 90).shown for question in questions)
        assert json.loads(server.get("/health")[1])["ok"]
    assert len(slack.posts()) == 2


def test_a_question_in_mid_run_is_ended_and_does_not_block_the_next(tmp_path, slack, model):
    user = slack.add_user("reader@example.com")
    model.released.clear()
    with serving(library(tmp_path, slack=slack.settings(), model=model.settings)) as server:
        server.logged("serving")
        cut_short = slack.dm(user, QUESTION)
        slack.wait(lambda: model.held, 90)
        with full_disk(server):
            model.released.set()
            slack.wait(lambda: "audit trail" in slack.replies_to(cut_short)[0].shown, 90)
            slack.wait(lambda: any('"library": "dbos"' in line for line in server.lines[:]))
        assert "590" in slack.answer_to(slack.dm(user, QUESTION), 90).shown


def test_a_log_that_cannot_be_written_stops_nothing():
    code = "from asktrail.logs import *; configure_logs(); structlog.get_logger().error('lost'); print('went on')"
    with open("/dev/full", "w") as full:  # noqa: PTH123
        ended = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=full, text=True)
    assert ended.stdout == "went on\n"


def test_a_question_waits_when_the_queue_has_room_and_the_trail_has_none(tmp_path, slack):
    folder = library(tmp_path, slack=slack.settings())
    with serving(folder) as server, closing(Workspace(folder)) as workspace:
        server.logged("serving")
        JobState(workspace.database, "ballast").put("", {"text": "x" * 3_000_000})
        with closing(sqlite3.connect(workspace.home / "jobs.db")) as queue:
            queue.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with full_disk(server, room=2_000_000):
            question = slack.dm(slack.add_user("reader@example.com"), QUESTION)
            assert question.deliveries[0].wait().ack_seconds
            slack.wait(lambda: sum("chore failed" in line for line in server.lines[:]) > 2)  # heartbeats
        assert "590" in slack.answer_to(question, 30).shown
    assert slack.ephemerals == []
