import contextlib

import pytest

from asktrail.actions.attending import attend
from tests.asktrail.actions.desk import ANN, BOB, BOSS, LEAD, NOBODY_ON_IT, desk_in
from tests.asktrail.slack.harness import Office, hurry
from tests.fakes.server import status
from tests.fakes.slack import FakeSlack


@pytest.fixture
def office(tmp_path, monkeypatch):
    hurry(monkeypatch)
    with FakeSlack() as slack, desk_in(tmp_path, slack=slack.settings("http")) as desk, contextlib.ExitStack() as stack:
        office = Office(slack, desk.workspace)
        office.start(stack)
        office.desk, office.users = desk, {it: slack.add_user(it) for it in (ANN, BOB, BOSS, LEAD)}
        yield office


def last_to(office, email):
    office.settle()
    attend(office.workspace)
    return office.slack.posts(office.slack.direct_channel(office.users[email]))[-1]


def test_from_a_finding_to_a_ticket_with_approvers_who_are_elsewhere(office):
    slack, desk, users = office.slack, office.desk, office.users
    slack.press(users[ANN], office.ask(users[ANN], NOBODY_ON_IT), "option_1")
    proposal = last_to(office, ANN)
    assert "Title: Eastgate" in proposal.shown and "subscribe" not in proposal.buttons
    asked = last_to(office, BOSS)
    assert desk.store.get(1).content.text in asked.shown
    guest = slack.add_user(BOSS, is_restricted=True)
    for user in (users[ANN], users[BOB], guest):
        slack.press(user, proposal, "proposal_approve")
    office.settle()
    assert ("approvers" in slack.told(users[ANN])[-1], desk.posts) == (True, [])
    for email in (BOSS, BOSS, LEAD):
        slack.press(users[email], last_to(office, email) if email == LEAD else asked, "proposal_approve")
    assert "LIB-2 has been opened" in last_to(office, ANN).shown
    assert "LIB-2 has been opened" in slack.told(users[BOSS])[-1]
    assert (len(desk.posts), sum("has been opened" in it.shown for it in slack.posts())) == (1, 1)


def test_an_edit_and_an_unknown_outcome_in_a_channel(office):
    slack, desk, boss = office.slack, office.desk, office.users[BOSS]
    desk.rewrite(slack=slack.settings("http"), source={"public": True})
    question = slack.mention(boss, "Open a ticket: Tell &lt;!channel&gt; of the roof")
    proposal = office.reply(question)
    assert "<!channel>" not in proposal["text"]
    slack.press(boss, proposal, "proposal_edit")
    office.settle()
    box = slack.ephemerals[-1].blocks("input")[0]
    slack._act(boss, slack.ephemerals[-1], box["element"] | {"block_id": box["block_id"], "value": "Mend the roof"})
    office.settle()
    edited = slack.ephemerals[-1]
    slack.press(boss, proposal, "proposal_approve")
    office.settle()
    assert ("proposal 2 has taken its place" in slack.told(boss)[-1], desk.posts) == (True, [])
    desk.tracker.fail(status(500), method="POST", times=1)
    slack.press(boss, edited, "proposal_approve")
    office.settle()
    assert "can't yet tell" in slack.told(boss)[-1]
    desk.later(2, minutes=6)
    slack.press(boss, slack.replies_to(question)[-1], "proposal_resend")
    office.settle()
    assert "LIB-2 has been opened" in slack.replies_to(question)[-1].shown
    assert (desk.items[-1].summary, len(desk.written)) == ("Mend the roof", 1)


def test_a_tracker_that_is_not_public_is_spoken_of_privately(office):
    question = office.slack.mention(office.users[BOSS], "Comment on LIB-1: They came")
    assert "Order the lamps" in last_to(office, BOSS).shown
    office.desk.by(LEAD).approve(1)
    assert "added to LIB-1" in last_to(office, BOSS).shown
    assert not any("LIB-1" in it.shown for it in office.slack.replies_to(question))
