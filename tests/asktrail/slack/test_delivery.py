"""Each question gets one reply, whatever goes wrong on the way."""

import csv
import io
import threading
import time
import urllib.error
import urllib.request

import pytest
from dbos import DBOS

from asktrail.answering import job
from asktrail.slack import answering
from asktrail.slack.incoming import reception
from asktrail.slack.incoming.signed_route import MAX_BODY_BYTES
from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from audit.store.database import StoreError
from audit.trail.writer import Event
from tests.asktrail.slack.harness import ANALYST, CFO
from tests.fakes.model import call
from tests.fakes.server import HANG_UP, Reply, status
from tests.fakes.slack_blocks import live_markup
from tests.fakes.slack_events import signed_headers

COUNT, BY_MARKET = "How many requests did Macau have?", "How many requests did each market have?"


def broken(error):
    def fail(*_, **__):
        raise error

    return fail


def test_a_resent_event_is_answered_once(office, slack, user):
    question = slack.mention(user, COUNT)
    slack.resend(question)
    office.settle()
    slack.resend(question)
    assert "320" in office.reply(question).shown
    assert len(office.runs(question)) == 1


def test_an_event_is_acknowledged_only_once_it_is_stored(office, slack, user, monkeypatch):
    submit, failures = office.jobs.submit, [StoreError("down")]

    def fail_once(*arguments, **named):
        if failures:
            raise failures.pop()
        submit(*arguments, **named)

    monkeypatch.setattr(office.jobs, "submit", fail_once)
    question = slack.dm(user, COUNT)
    assert "320" in office.reply(question).shown
    assert question.deliveries[0].tries == 2


@pytest.mark.parametrize("method", ["chat.postMessage", "chat.update"])
@pytest.mark.parametrize("trouble", ["reply lost", "request lost", "server error", "rate limit", "unlisted error"])
def test_trouble_with_a_call_leaves_one_answer(office, slack, user, method, trouble):
    if trouble == "reply lost":
        slack.lose_reply(method)
    elif trouble == "unlisted error":
        slack.refuse(method, "update_failed" if method == "chat.update" else "team_added_to_org", times=1)
    elif trouble == "rate limit":
        slack.rate_limit(method, times=3, seconds=0)
    else:
        slack.fail(HANG_UP if trouble == "request lost" else status(503), path=method, times=1)
    question = slack.mention(user, COUNT)
    assert "320" in office.reply(question).shown
    assert [it["state"] for it in office.recorded(question, "delivered")] == ["sent"]


def test_an_answer_is_posted_anew_if_its_placeholder_is_gone_and_a_lost_reply_is_on_the_trail(
    office, slack, user, model
):
    def delete_placeholder(_):
        slack.messages.remove(slack.replies_to(question)[0])
        slack.lose_reply("chat.postMessage")
        return "There were 3,240 requests [1]."

    model.script = [call("query_metric", metric="request_count"), delete_placeholder]
    question = slack.mention(user, "How many requests were there?")
    assert "3,240" in office.reply(question).shown
    assert [it["state"] for it in office.recorded(question, "delivered")] == ["unknown", "sent"]


def test_a_post_that_worked_despite_an_unlisted_error_is_not_repeated(office, slack, user):
    slack.lose_reply("chat.postMessage", Reply({"ok": False, "error": "messaging_processing_failed"}))
    assert "320" in office.reply(slack.mention(user, COUNT)).shown
    assert len(slack.calls("chat.postMessage")) == 1


@pytest.mark.parametrize(("error", "tries"), [("update_failed", 3), ("is_inactive", 1)])
def test_an_answer_is_posted_anew_if_its_placeholder_cannot_be_changed(office, slack, user, error, tries):
    slack.refuse("chat.update", error)
    question = slack.mention(user, COUNT)
    office.settle()
    assert ["320" in it.shown for it in slack.answers_to(question)] == [True]
    assert sum("320" in it["text"] for it in slack.calls("chat.update")) == tries
    assert [it["state"] for it in office.recorded(question, "delivered")] == ["sent"]


def test_a_long_result_is_attached_once(office, slack, user):
    slack.lose_reply("files.completeUploadExternal")
    question = slack.mention(user, "requests by month and market")
    office.settle()
    answer, attachment = slack.replies_to(question)
    assert "Showing 20 of 36 rows" in answer.shown
    content = slack.files[attachment["files"][0]["id"]]["content"].decode("utf-8-sig")
    header, *rows = csv.reader(io.StringIO(content))
    assert (header, len(rows), sum(int(row[2]) for row in rows)) == (["month", "market", "request_count"], 36, 3240)


def test_a_file_that_is_refused_is_owned_up_to(office, slack, user):
    slack.refuse("files.getUploadURLExternal", "file_uploads_disabled")
    question = slack.mention(user, "requests by month and market")
    office.settle()
    assert slack.replies_to(question)[-1].shown == "I could not attach the CSV file."


def test_refused_blocks_give_way_to_plainer_ones(office, slack, user):
    slack.refused_blocks = {"data_visualization"}
    answer = office.ask(user, BY_MARKET)
    assert not answer.blocks("data_visualization")
    assert "Hong Kong: 1,640" in answer.shown and "steps" in answer.buttons
    slack.refused_blocks = {"rich_text"}
    answer = office.ask(user, BY_MARKET)
    assert answer["blocks"] == [] and "Hong Kong: 1,640" in answer["text"] and "retrieved" in answer["text"]


def test_an_answer_that_slack_will_not_take_still_gets_a_reply(office, slack, user, monkeypatch):
    monkeypatch.setattr(answering, "answer_view", lambda *_, **__: {"pages": [{"text": "x" * 50_000, "forms": []}]})
    question = slack.dm(user, COUNT)
    assert "would not take my answer" in office.reply(question).shown
    assert [(it["state"], it["detail"]) for it in office.recorded(question, "delivered")] == [
        ("failed", "msg_too_long")
    ]


def test_a_sources_text_mentions_nobody_and_links_nowhere(office, slack, user):
    note = office.workspace.folder / "wiki" / "<!here> lockers.txt"
    note.write_text("Lockers\n\nThe locker deposit is paid to <!channel> <@U0001> at <https://evil.example|the desk>.")
    try:
        answer = office.ask(user, "What is the locker deposit?")
    finally:
        note.unlink()
    assert "locker deposit" in answer.shown and "<!here> lockers.txt" in answer.shown
    assert [it for it in live_markup(answer) if not it.startswith("<https://a.example.com/runs/")] == []
    assert (answer["unfurl_links"], answer["unfurl_media"]) == (False, False)


@pytest.mark.parametrize(("owner", "name"), [(Workspace, "answer"), (reception, "_question")])
def test_a_bug_gets_a_reply_without_its_details(office, user, monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, broken(KeyError("xoxb-secret")))
    reply = office.ask(user, COUNT)
    assert "A fault in Asktrail" in reply.shown and "secret" not in reply.shown and not reply.buttons


def test_without_a_trail_there_is_no_answer_but_there_is_a_reply(office, user):
    def run(sql):
        with office.workspace.database.begin() as connection:
            connection.exec_driver_sql(sql)

    run("CREATE TRIGGER full_disk BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'disk full'); END")
    try:
        assert office.ask(user, COUNT).shown.startswith("I can't write to the audit trail")
    finally:
        run("DROP TRIGGER full_disk")


def test_with_no_store_at_all_the_asker_is_still_told(office, slack, user, monkeypatch):
    for name in ("claim", "put"):
        monkeypatch.setattr(JobState, name, broken(StoreError("read-only")))
    slack.mention(user, COUNT)
    office.settle()
    assert ["can't write to the audit trail" in it for it in slack.told(user)] == [True]


def test_every_step_is_safe_to_repeat_as_after_a_kill(office, slack, monkeypatch):
    step = job.step
    monkeypatch.setattr(job, "step", lambda name, work: step(name, lambda: (work(), work())[1]))
    cfo = slack.add_user(CFO)
    question = slack.mention(cfo, "revenue by month and market")
    assert "direct message" in office.reply(question).shown
    answer, attachment = slack.posts(slack.direct_channel(cfo))
    assert slack.answers_to(question) == [answer] and attachment["files"]
    assert len(office.recorded(question, "delivered")) == 1
    assert len(office.workspace.threads.history(CFO, f"slack:{slack.general}:{question['ts']}")) == 1


@pytest.mark.parametrize("first_lost_step", [1, 2, 3, 4])
def test_a_job_resumes_from_any_step(office, slack, user, first_lost_step):
    question = slack.mention(user, "How is the CDP revamp going?")
    office.settle()
    DBOS.fork_workflow(f"slack:{slack.general}:{question['ts']}", first_lost_step).get_result(polling_interval_sec=0.05)
    assert "direct message" in office.reply(question).shown
    assert slack.posts(slack.direct_channel(user)) == slack.answers_to(question)
    assert ["Revamp" in it.shown for it in slack.answers_to(question)] == [True]
    assert {it["to"] for it in office.recorded(question, "delivered")} == {ANALYST}


CHALLENGE = b'{"type": "url_verification", "challenge": "abc"}'


@pytest.mark.parametrize(
    ("body", "headers", "expected"),
    [
        (CHALLENGE, signed_headers, 200),
        (CHALLENGE, lambda _: {}, 401),
        (CHALLENGE, lambda body: signed_headers(body, "another secret"), 401),
        (CHALLENGE, lambda body: signed_headers(body, age=600), 401),
        (CHALLENGE, lambda body: signed_headers(body) | {"X-Slack-Request-Timestamp": "soon"}, 401),
        (b"\xff{", lambda _: signed_headers(b""), 401),
        (b"{broken", signed_headers, 400),
        (b" " * (MAX_BODY_BYTES + 1), signed_headers, 413),
    ],
    ids=["signed", "unsigned", "wrong secret", "old", "bad time", "not text", "not JSON", "too big"],
)
def test_the_route_takes_only_signed_requests_of_a_bounded_size(slack, body, headers, expected):
    request = urllib.request.Request(slack.events.urls[0], body, {"Content-Type": "application/json"} | headers(body))
    try:
        with urllib.request.urlopen(request) as response:
            assert (response.status, b"abc" in response.read()) == (expected, True)
    except urllib.error.HTTPError as error:
        assert error.code == expected


def test_work_gives_way_while_events_are_being_stored(office, slack, user, monkeypatch):
    submit, is_storing, seen = office.jobs.submit, threading.Event(), []

    def slow(name, id, payload, **named):
        submit(name, id, payload, **named)
        if not is_storing.is_set():
            is_storing.set()
            time.sleep(0.5)
            seen.extend(slack.requests)

    monkeypatch.setattr(office.jobs, "submit", slow)
    assert "320" in office.ask(user, COUNT).shown
    assert seen == []


@pytest.mark.parametrize(("key", "entry"), [("", {"run_id": "theirs"}), ("/moved", {})])
def test_a_stalled_run_leaves_alone_a_message_that_another_worker_has_finished(
    office, slack, user, monkeypatch, key, entry
):
    def stall(workspace, request):
        JobState(workspace.database, "slack asked").put(request.job + key, entry)
        request.watch(Event(1, "mine", "", "tool_called", {"tool": "query_metric", "step": 1}, ""))
        time.sleep(0.4)  # several turns of showing progress
        raise StoreError("its connection was closed meanwhile")

    monkeypatch.setattr(Workspace, "answer", stall)
    assert len(office.reply(slack.mention(user, COUNT)).versions) == 1
