"""Who gets an answer, and what a channel may see."""

import json

import pytest

from tests.asktrail.slack.harness import ANALYST, CFO
from tests.fakes.model import call

REVENUE, TAIWAN_REVENUE = "Which market has the highest revenue?", "294,738,000"
COUNT = "How many requests did Macau have?"


def ever_shown(slack, channel):
    return json.dumps([it.versions for it in slack.posts(channel)], ensure_ascii=False)


def change_slack(office, monkeypatch, **changes):
    office.change_settings(monkeypatch, slack=office.workspace.settings.slack.model_copy(update=changes))


@pytest.mark.parametrize("kind", ["channels", "groups", "mpim"])
def test_what_is_not_public_goes_to_the_asker_and_the_thread_says_so(office, slack, kind):
    cfo, channel = slack.add_user(CFO), slack.add_channel(kind, kind)
    question = slack.mention(cfo, REVENUE, channel)
    assert "direct message" in office.reply(question).shown
    [answer] = slack.posts(slack.direct_channel(cfo))
    assert TAIWAN_REVENUE in answer.shown and REVENUE in answer.shown
    assert TAIWAN_REVENUE not in ever_shown(slack, channel) and "permission" not in ever_shown(slack, channel)
    assert [it.get("only") for it in office.recorded(question, "run_started")] == [["support", "wiki"], None]
    assert [(it["to"], it["public"]) for it in office.recorded(question, "delivered")] == [(CFO, False)]


def test_follow_ups_work_in_both_places_and_a_dm_never_reaches_the_channels_prompt(office, slack, request):
    cfo = slack.add_user(CFO)
    office.ask(cfo, COUNT)
    question = slack.mention(cfo, "What is the total revenue in Macau?")
    office.settle()
    assert TAIWAN_REVENUE in slack.answer_to(slack.say(cfo, "And in Taiwan?", under=question)).shown
    office.settle()
    assert "Revenue" in office.ask(cfo, "And in Hong Kong?").shown
    office.ask(cfo, "How is the Secret Merger project going?")

    model = request.getfixturevalue("model")
    model.script = [call("query_metric", metric="request_count"), "There were 3,240 requests [1]."]
    assert "3,240" in office.reply(slack.say(cfo, "How many requests were there?", under=question)).shown
    prompts = json.dumps(model.bodies)
    assert "And in Taiwan?" in prompts
    assert [
        it for it in (TAIWAN_REVENUE, "Secret Merger", "And in Hong Kong", "net_sales", COUNT) if it in prompts
    ] == []


def test_a_denial_ends_the_public_run_and_the_private_one_shows_no_progress_there(office, slack, model):
    cfo, channel = slack.add_user(CFO), slack.add_channel("quiet")
    direct = slack.direct_channel(cfo)
    model.script = [
        call("query_metric", metric="revenue"),
        call("query_metric", metric="revenue"),
        lambda _: slack.wait(lambda: "(done)" in ever_shown(slack, direct)) and "Revenue is NT$552,012,000 [1].",
    ]
    question = slack.mention(cfo, "What is the total revenue?", channel)
    office.settle()
    assert [it["stop_reason"] for it in office.recorded(question, "run_stopped")] == ["cancelled", "final_answer"]
    assert "552,012,000" in slack.answer_to(question).shown
    assert "(done)" not in ever_shown(slack, channel)
    assert len(office.workspace.threads.history(CFO, f"slack:{channel}:{question['ts']}")) == 1


def test_a_private_question_can_be_answered_in_the_thread(office, slack, user):
    question = slack.mention(user, "How is the CDP project going?")
    office.settle()
    choice = slack.say(user, "2", under=question)
    answer = slack.answer_to(choice)
    assert answer["channel"] == slack.direct_channel(user) and "Migration" in answer.shown
    assert len(office.runs(choice)) == 1


def test_with_no_public_source_there_is_only_the_private_run(office, slack, user, monkeypatch):
    sources = {name: it.model_copy(update={"public": False}) for name, it in office.workspace.settings.sources.items()}
    office.change_settings(monkeypatch, sources=sources)
    question = slack.mention(user, COUNT)
    assert slack.answer_to(question)["channel"] == slack.direct_channel(user)
    assert len(office.runs(question)) == 1


def test_if_no_dm_can_be_sent_the_channel_still_gets_nothing(office, slack):
    slack.refuse("conversations.open", "user_disabled")
    question = slack.mention(slack.add_user(CFO), REVENUE)
    assert "could not send you a direct message" in office.reply(question).shown
    assert slack.answers_to(question) == []


@pytest.mark.parametrize(
    ("email", "fields", "said"),
    [
        (ANALYST, {"is_restricted": True}, "guests"),
        (ANALYST, {"is_ultra_restricted": True}, "guests"),
        (ANALYST, {"team_id": "T2"}, "this organisation"),
        (ANALYST, {"is_stranger": True}, "this organisation"),
        (ANALYST, {"is_email_confirmed": False}, "slack.allow_unconfirmed_emails"),
        (None, {}, "email address"),
    ],
)
def test_these_people_get_only_the_reason(office, slack, email, fields, said):
    user = slack.add_user(email, **fields)
    in_channel, direct = slack.mention(user, COUNT), slack.dm(user, COUNT)
    assert said in office.reply(direct).shown
    assert [said in it for it in slack.told(user)] == [True]
    assert slack.replies_to(in_channel) == office.runs(in_channel) == office.runs(direct) == []


@pytest.mark.parametrize("flag", ["is_ext_shared", "is_pending_ext_shared"])
def test_a_shared_channel_gets_nothing(office, slack, user, flag):
    channel = slack.add_channel("partners", **{flag: True})
    slack.mention(user, COUNT, channel)
    office.settle()
    assert slack.posts(channel) == []
    assert "shared with another organisation" in slack.told(user)[0]


def test_settings_let_in_guests_and_shared_channels_but_never_outsiders(office, slack, monkeypatch):
    change_slack(office, monkeypatch, allow_guests=True, allow_shared_channels=True)
    channel = slack.add_channel("partners", is_ext_shared=True)
    assert "320" in office.reply(slack.mention(slack.add_user(ANALYST, is_restricted=True), COUNT, channel)).shown
    outside = slack.mention(slack.add_user(CFO, team_id="T2"), COUNT, channel)
    office.settle()
    assert office.runs(outside) == []


@pytest.mark.parametrize("method", ["users.info", "conversations.info"])
def test_nothing_runs_if_slack_will_not_say_who_is_there(office, slack, user, method):
    slack.refuse(method, "missing_scope")
    question = slack.mention(user, COUNT)
    office.settle()
    assert office.runs(question) == []
    assert "not looked anything up" in slack.told(user)[0]


def test_each_user_has_a_rate(office, slack, user, monkeypatch):
    change_slack(office, monkeypatch, questions_per_minute=2)
    questions = [slack.mention(user, COUNT) for _ in range(6)]
    other = slack.mention(slack.add_user(CFO), COUNT)
    office.settle()
    assert sum(len(slack.answers_to(it)) for it in questions) == 2
    assert ["Sorry, I can take only 2 questions a minute" in it for it in slack.told(user)] == [True] * 4
    assert slack.answers_to(other)
    slack._last_ts += 61 * 10**6
    assert "320" in office.ask(user, COUNT).shown
