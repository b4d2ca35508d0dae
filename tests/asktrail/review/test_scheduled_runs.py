"""The page over schedules that really went to Slack."""

import pytest

from asktrail.schedules.firing import Firer
from tests.asktrail.review.sites import ANN, BOSS, BY_BRANCH, follow, get, rows, texts
from tests.fakes.slack import FakeSlack
from tests.workspaces import TODAY

SOURCES = {
    "desk": {"type": "files", "path": "desk", "public": True},
    "payroll": {"type": "files", "path": "payroll", "readers": ["managers"]},
}


@pytest.fixture
def slack():
    with FakeSlack() as fake:
        for email in (BOSS, ANN):
            fake.add_user(email)
        yield fake


def fired(sites, slack, question, *recipients):
    report = {"cron": "0 9 * * 1", "as": BOSS, "question": question, "to": [{"slack": it} for it in recipients]}
    workspace = sites.workspace(slack=slack.settings(None), sources=SOURCES, schedules={"report": report})
    Firer(workspace, "report", "slot", TODAY).fire()
    return sites.serve(workspace)


def test_each_recipient_is_on_the_runs_page_and_among_those_who_saw(sites, slack):
    url = fired(sites, slack, BY_BRANCH, "#general", ANN)
    schedules = get(f"{url}/schedules")
    assert texts(schedules, ".badge") == ["Delivered"]
    run = follow(schedules, ".schedule li a")
    assert texts(run, ".moment > div")[-2:] == [
        f"Sent to {slack.general} in Slack, where the channel can see it.",
        f"Sent to {ANN} in Slack.",
    ]
    assert set(texts(get(f"{url}/overview"), ".people li span:first-child")) == {BOSS, slack.general, ANN}
    assert get(run.url, ANN).status_code == 404


def test_a_channel_that_was_not_reached_saw_nothing(sites, slack):
    url = fired(sites, slack, BY_BRANCH, "#nowhere")
    schedules = get(f"{url}/schedules")
    assert texts(schedules, ".badge") == ["Could not check"]
    said = texts(follow(schedules, ".schedule li a"), ".moment > div")[-1]
    assert said.startswith("Not sent to #nowhere in Slack: the bot is in no channel")
    assert texts(get(f"{url}/overview"), ".people li span:first-child") == [BOSS]


def test_a_source_that_a_channel_may_not_see_is_left_out_and_is_no_denial_of_the_owner(sites, slack):
    url = fired(sites, slack, "What is the wage bill?", "#general")
    assert rows(get(f"{url}/runs?front_door=schedule")) == [("Unanswered", "payroll: left out")]
    assert "payroll was left out, because #general" in get(f"{url}/schedules").text
    assert texts(get(f"{url}/overview"), ".tag.denied, .people") == []
