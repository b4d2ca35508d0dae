"""Scheduled reports: where they may go, and that they go once."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from agent.direct import Lookups
from asktrail.cli.options import DEMO_TODAY
from asktrail.request import Request
from asktrail.slack import api
from asktrail.slack.api import Api
from asktrail.slack.sending.reports import Reports, Undeliverable, compose, notice
from asktrail.workspace import Workspace
from audit.trail.records import Part, Piece
from tests.asktrail.slack.harness import ANALYST, demo_copy, hurry
from tests.fakes.server import HANG_UP, status
from tests.fakes.slack import FakeSlack


class Killed(BaseException):
    pass


@pytest.fixture
def slack():
    with FakeSlack() as fake:
        yield fake


@pytest.fixture
def workspace(slack, tmp_path, monkeypatch):
    hurry(monkeypatch)
    workspace = Workspace(demo_copy(tmp_path, slack.settings(None)))
    yield workspace
    workspace.close()


@pytest.fixture
def reports(workspace):
    return Reports(workspace)


@pytest.fixture
def answer(workspace):
    return workspace.ask(Request("How many requests did each market have?", "schedule", today=DEMO_TODAY))


def fixed(workspace, sql):
    """A fixed query's answer, and its whole result."""
    with workspace.run(Request(sql, "schedule", today=DEMO_TODAY), "builtin", 60) as run:
        answer = Lookups(run).answer_with_sql(sql)
    return answer, answer.steps[-1].result.data


def states(workspace, run_id):
    return [event.data["state"] for event in workspace.trail.events(run_id) if event.type == "delivered"]


def test_a_report_reaches_a_name_an_id_and_an_address(slack, workspace, reports, answer):
    channels = [slack.add_channel(f"team-{n}", "groups") for n in range(7)]
    direct = slack.direct_channel(slack.add_user(ANALYST))
    message = json.loads(json.dumps(compose(workspace, answer, "Weekly", ["Macau: 300 → 320"])))
    for to in ("#Team-6", channels[0], ANALYST):
        assert [reports.send(to, to, message, answer.run_id) for _ in range(2)] == ["sent", "sent"]
    assert [post["channel"] for post in slack.posts()] == [channels[6], channels[0], direct]
    assert slack.posts()[0].shown.startswith("Weekly\nWhat changed:\n• Macau: 300 → 320\nRequest count by market")
    assert not slack.posts()[0].buttons
    delivered = [event.data for event in workspace.trail.events(answer.run_id) if event.type == "delivered"]
    assert [(it["to"], it["public"]) for it in delivered] == [
        (channels[6], True),
        (channels[0], True),
        (ANALYST, False),
    ]


def test_places_that_may_not_be_sent_to(slack, reports):
    slack.add_channel("old", is_archived=True)
    slack.add_channel("partners", is_ext_shared=True)
    slack.add_user("guest@example.com", is_restricted=True)
    slack.add_user("gone@example.com", deleted=True)
    reasons = {
        "#nowhere": "in no channel called #nowhere",
        "C9999": "no channel C9999",
        "#old": "archived",
        "#partners": "shared with another organisation",
        slack.add_channel("elsewhere", is_member=False): "the bot is not in",
        "nobody@example.com": "nobody in Slack",
        "guest@example.com": "is a guest",
        "gone@example.com": "not an active member",
    }
    for to, reason in reasons.items():
        with pytest.raises(Undeliverable, match=reason):
            reports.check(to)
        assert reports.send(to, to, notice("Hello"), None) == "failed"
    assert slack.posts() == []


def test_while_slack_is_down_nothing_is_sent_and_nothing_forgotten(slack, reports):
    assert reports.send("first", "#general", notice("One"), None) == "sent"
    slack.fail(status(503))
    with pytest.raises(Undeliverable, match="not answering"):
        reports.check("#general")
    assert [reports.send(key, "#general", notice("Two"), None) for key in ("first", "second")] == ["sent", "failed"]
    slack.mend()
    assert reports.send("second", "#general", notice("Two"), None) == "sent"
    assert [post.shown for post in slack.posts()] == ["One", "Two"]


@pytest.mark.parametrize("was_posted", [True, False])
def test_a_lost_reply_stays_unknown_until_we_can_look(slack, workspace, reports, answer, was_posted):
    if was_posted:
        slack.lose_reply("chat.postMessage")
    else:
        slack.fail(HANG_UP, path="chat.postMessage", times=1)
    slack.fail(status(503), path="conversations.history")
    assert [reports.send("k", "#general", notice("Hi"), answer.run_id) for _ in range(2)] == ["unknown", "unknown"]
    assert len(slack.calls("chat.postMessage")) == 1
    slack.mend()
    for _ in range(7):
        slack.add_message(slack.general, "U1", text="Hi")
    assert Reports(workspace).send("k", "#general", notice("Hi"), answer.run_id) == "sent"
    assert len(slack.posts()) == 1
    assert states(workspace, answer.run_id) == ["unknown", "sent"]


def test_a_post_with_no_blocks_can_be_found_too(slack, reports):
    slack.refused_blocks = {"rich_text"}
    slack.lose_reply("chat.postMessage")
    assert reports.send("k", "#general", notice("Hi"), None) == "sent"
    assert [post["blocks"] for post in slack.posts()] == [[]]


@pytest.mark.parametrize("was_posted", [True, False])
def test_a_worker_killed_while_posting_is_made_good(slack, workspace, reports, monkeypatch, was_posted):
    once = Api.once

    def die(self, method, **arguments):
        if method != "chat_postMessage":
            return once(self, method, **arguments)
        if was_posted:
            once(self, method, **arguments)
        monkeypatch.setattr(Api, "once", once)
        raise Killed

    monkeypatch.setattr(Api, "once", die)
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 1)
    with pytest.raises(Killed):
        Reports(workspace).send("k", "#general", notice("Hi"), None)
    assert reports.send("k", "#general", notice("Hi"), None) == "sent"
    assert len(slack.posts()) == 1


def test_workers_that_send_at_the_same_moment_post_once(slack, workspace, reports, monkeypatch):
    answer = slack.answer
    monkeypatch.setattr(slack, "answer", lambda request: time.sleep(0.2 * ("post" in request.path)) or answer(request))
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda _: Reports(workspace).send("k", "#general", notice("Hi"), None), range(6))
    assert set(results) == {"sent"}
    assert len(slack.calls("chat.postMessage")) == 1


def test_a_long_report_is_split_and_its_rows_are_attached_safely(slack, workspace, reports):
    lines = [f"第 {n} 項的金額是 {n * 1_000:,} 元。" for n in range(600)]
    listed = "".join(f"列{n},{n * n}\n" for n in range(5_000))
    (workspace.folder / "support/long.csv").write_text(f"名稱,n\n=1+1,-5\n{listed}", "utf-8")
    answer, rows = fixed(workspace, "FROM long")
    answer = replace(answer, parts=(Part([Piece("".join(lines))]), *answer.parts))
    message = compose(workspace, answer, "Long", ["change"] * 500, rows)
    assert reports.send("k", "#general", message, answer.run_id) == "sent"
    shown = "\n".join(post.shown for post in slack.posts())
    assert [line for line in lines if line not in shown] == []
    assert "and 470 more" in shown and "Showing 20 of 5,001 rows" in shown
    [file] = slack.files.values()
    content = file["content"].decode().splitlines()
    assert (content[:2], len(content)) == (["\ufeff名稱,n", "'=1+1,-5"], 5_002)
    assert slack.refusals == []


def test_a_fixed_querys_result_is_shown_once(slack, workspace, reports):
    for sql in ("SELECT count(*) AS n FROM requests", "SELECT count(*) AS n, min(market) AS first FROM requests"):
        answer, rows = fixed(workspace, sql)
        assert reports.send(sql, "#general", compose(workspace, answer, "Weekly", [], rows), None) == "sent"
    assert [(post.shown.count("3,240"), len(post.blocks("table"))) for post in slack.posts()] == [(1, 0), (1, 1)]


def test_a_message_stored_by_an_older_release_keeps_its_file(slack, reports):
    message = notice("Hi") | {"file": {"name": "rows.csv", "content": "n\r\n1\r\n"}, "language": "en"}
    assert reports.send("k", "#general", message, None) == "sent"
    assert [file["content"] for file in slack.files.values()] == [b"n\r\n1\r\n"]
