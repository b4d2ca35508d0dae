"""Whatever goes wrong, there is never a second issue, and never a claimed success without one."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from asktrail.actions.wording import Refusal
from tests.asktrail.actions.desk import BOARD, BOSS, LEAD, desk_in
from tests.asktrail.answering.harness import until
from tests.fakes.server import BROKEN_JSON, CUT_SHORT, HANG, HANG_UP, Reply, retry_after, status
from tests.postgres import scratch_database, server_url
from tests.workspaces import command, run

SPOILT_REPLIES = [HANG_UP, CUT_SHORT, status(500), BROKEN_JSON, Reply(b"", 307, {"Location": "?again"})]
# Dies just before or just after one change of state is stored.
DYING = """
import os, signal, sys
from asktrail.cli import main
from audit.state.actions import ActionStore

when, state, change = sys.argv.pop(1), sys.argv.pop(1), ActionStore.change

def dying(self, id, changed):
    def watched(action):
        if (new := changed(action)) and (when, state) == ("before", new[0].state):
            os.kill(os.getpid(), signal.SIGKILL)
        return new

    if (new := change(self, id, watched)) and (when, state) == ("after", new.state):
        os.kill(os.getpid(), signal.SIGKILL)
    return new

ActionStore.change = dying
main()
"""


def comment(desk):
    return desk.propose(f"Comment on {desk.issue}: They came")


def test_a_write_whose_reply_is_spoilt_is_found_and_not_repeated(any_desk):
    desk = any_desk
    for n, fault in enumerate(SPOILT_REPLIES):
        for id in (desk.propose(f"Open a new ticket anyway: Case {n}"), desk.propose(f"Comment on {desk.issue}: {n}")):
            desk.tracker.fail(fault, method="POST", times=1, carried_out=True)
            action = desk.by().approve(id)
            assert (action.state, desk.changes(id)) == ("sent", ["proposed", "approved", "sending", "unknown", "sent"])
            assert action.key in action.url
            assert sum(action.marker in it for it in desk.written) == 1
    assert len(desk.posts) == len(desk.written) == 2 * len(SPOILT_REPLIES)


def test_a_lagging_search_does_not_hide_the_issue(desk):
    desk.tracker.search_lags = True
    desk.tracker.fail(HANG_UP, method="POST", carried_out=True)
    action = desk.by().approve(desk.propose())
    assert (action.state, action.key, len(desk.written)) == ("sent", "LIB-2", 1)
    assert "LIB-2" in desk.ask("Open a ticket: Mend the roof").asking


def test_an_issue_that_cannot_be_seen_yet_is_never_taken_for_absent(desk):
    id, desk.tracker.search_lags = desk.propose(), True
    desk.tracker.fail(status(504), method="POST", carried_out=True)
    desk.tracker.fail(status(404), path="issue/LIB-")
    assert desk.by().approve(id).state == desk.by(LEAD).approve(id).state == "unknown"
    with pytest.raises(Refusal, match="still_looking"):
        desk.by().resend(id)
    assert desk.later(id, hours=2).needs_person
    desk.tracker.catch_up()
    assert desk.by().resend(id).state == "sent"
    assert len(desk.posts) == len(desk.written) == 1


def test_after_a_500_that_wrote_no_jira_issue_only_a_person_sends_again(desk):
    id = desk.propose()
    desk.tracker.fail(status(500), method="POST", times=1)
    assert desk.by().approve(id).state == desk.later(id, minutes=6).state == desk.later(id, days=2).state == "unknown"
    assert (desk.written, desk.by().awaiting()) == ([], 1)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda email: desk.by(email).resend(id), [BOSS, LEAD]))
    assert (desk.store.get(id).state, len(desk.written)) == ("sent", 1)


def test_what_is_proved_absent_is_sent_again_but_not_while_it_may_be_on_its_way(any_desk):
    desk, id = any_desk, comment(any_desk)
    desk.tracker.fail(status(500), method="POST", times=1)
    assert desk.by().approve(id).state == desk.later(id, minutes=4).state == "unknown"
    assert (desk.later(id, minutes=2).state, len(desk.written)) == ("sent", 1)
    assert desk.changes(id)[2:] == ["sending", "unknown", "absent", "sending", "sent"]


def test_sending_again_has_an_end(desk):
    id = comment(desk)
    desk.tracker.fail(status(500), method="POST")
    desk.by().approve(id)
    assert [desk.later(id, minutes=20).needs_person for _ in range(4)] == [False, False, True, True]
    assert (len(desk.posts), desk.by().reject(id).state) == (3, "abandoned")


def test_a_card_that_may_have_left_the_board_is_not_proved_absent(tmp_path):
    with desk_in(tmp_path, "trello") as desk:
        desk.tracker.fail(status(500), method="POST", times=2)
        first, second = desk.propose(), desk.propose("Open a ticket: Paint a door")
        desk.by().approve(first), desk.by().approve(second)
        assert desk.later(first, minutes=6).state == "sent"
        desk.tracker.boards[BOARD].actions.append("moveCardFromBoard")
        assert (desk.later(second, minutes=6).needs_person, len(desk.written)) == (True, 1)


def test_down_refused_and_logged_out_stay_distinct(any_desk):
    desk, tracker = any_desk, any_desk.tracker
    down, busy, refused, logged_out = (desk.propose(f"Open another ticket: Case {n}") for n in range(4))
    tracker.fail(status(503))
    action = desk.by().approve(down)
    assert (action.state, action.outcome, desk.posts) == ("approved", "unavailable", [])
    assert desk.later(down, days=4).state == "failed"
    tracker.mend()
    tracker.fail(retry_after(1), method="POST", times=1)
    assert (desk.by().approve(busy).outcome, len(desk.posts)) == ("rate_limited", 1)
    assert desk.later(busy, minutes=1).state == "sent"
    tracker.may_write = False
    assert ((it := desk.by().approve(refused)).state, it.outcome) == ("failed", "permission_denied")
    desk.rewrite(source={"token": "expired"})
    assert ((it := desk.by().approve(logged_out)).state, it.outcome) == ("failed", "auth_failed")
    assert len(desk.written) == 1


def test_jira_says_which_field_it_wants_and_a_moved_issue_gets_no_comment(desk):
    issue, remark = desk.propose(), comment(desk)
    desk.tracker.required_field = "components"
    assert desk.by().approve(issue).detail == "components: This field is required."
    desk.items[0].key, desk.items[0].old_keys = "HR-2", ("LIB-1",)
    assert (desk.by().approve(remark).outcome, desk.written) == ("not_found", [])


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_double_clicks_by_two_approvers_at_once_write_once(tmp_path, store):
    database = scratch_database(server_url()) if store == "postgres" else nullcontext()
    with database as url, desk_in(tmp_path, **{"database": url} if url else {}) as desk:
        id = desk.propose()
        with ThreadPoolExecutor(6) as pool:
            results = list(pool.map(lambda email: desk.by(email).approve(id), [BOSS, LEAD] * 3))
        assert {(it.state, it.key) for it in results} == {("sent", "LIB-2")}
        assert (len(desk.posts), desk.changes(id)) == (1, ["proposed", "approved", "sending", "sent"])
        assert desk.workspace.trail.verify().ok


@pytest.mark.parametrize(
    ("when", "state", "then", "written"),
    [
        ("before", "approved", "proposed", 0),
        ("after", "approved", "sent", 1),
        ("before", "sending", "sent", 1),
        ("after", "sending", "unknown", 0),
        ("before", "sent", "sent", 1),
        ("after", "sent", "sent", 1),
    ],
)
def test_a_kill_at_each_step(desk, when, state, then, written):
    id, desk.tracker.search_lags = desk.propose(), True
    words = [when, state, "action", "approve", str(id), "--as", BOSS, "-w", desk.workspace.folder]
    assert subprocess.run([sys.executable, "-c", DYING, *words], timeout=120).returncode == -signal.SIGKILL
    assert (desk.later(id, seconds=1).state, len(desk.written)) == (then, written)
    desk.later(id, minutes=6)
    assert (desk.by().resend if then == "unknown" else desk.by().approve)(id).state == "sent"
    assert len(desk.posts) == len(desk.written) == 1


def test_a_sender_that_waits_is_left_alone_and_one_that_is_killed_is_followed_up_with_no_server(tmp_path):
    with desk_in(tmp_path, "trello") as desk:
        id, where = desk.propose(), ["--as", BOSS, "-w", tmp_path, "--json"]
        desk.tracker.fail(HANG, method="POST", carried_out=True)
        with subprocess.Popen(command("action", "approve", id, *where)) as sender:
            until(lambda: desk.written)
            assert desk.later(id, hours=1).state == "sending"
            sender.kill()
        [listed] = json.loads(run("action", "check", *where).stdout)
        assert (listed["state"], listed["key"], len(desk.posts)) == ("sent", f"{BOARD}1", 1)


def test_a_server_that_starts_finishes_what_was_left_over(desk):
    id = desk.propose()
    desk.tracker.fail(status(503))
    assert desk.by().approve(id).state == "approved"
    desk.tracker.mend()
    with subprocess.Popen(command("serve", "--port", 0, "-w", desk.workspace.folder)) as server:
        try:
            until(lambda: desk.store.get(id).state == "sent")
        finally:
            server.terminate()
    assert len(desk.posts) == len(desk.written) == 1
