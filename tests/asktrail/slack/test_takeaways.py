import csv
import io

import pytest
from openpyxl import load_workbook

from agent.language.lexicon import language_of
from asktrail.exports.request import export_asked
from asktrail.schedules.roster import subscriptions
from asktrail.slack.messages.controls import ABOUT_ANSWER, ABOUT_SUBSCRIPTION
from asktrail.slack.messages.views import voice
from asktrail.slack.sending import takeaways
from asktrail.subscriptions.requests import Change, Subscribe, recognise
from tests.asktrail.slack.harness import CFO

BY_MARKET, SALES = "How many requests by market?", "What were net sales by market?"


@pytest.fixture
def owner(slack):
    """Someone with no subscriptions."""
    email = f"owner{len(slack.users)}@example.com"
    return slack.add_user(email), email


def press(office, user, message, action):
    office.slack.press(user, message, action)
    office.settle()


def files(slack, channel):
    return [slack.files[file["id"]] for it in slack.posts(channel) for file in it.get("files", [])]


def cells(file):
    return [cell for row in load_workbook(io.BytesIO(file["content"])).worksheets[0].values for cell in row]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_button_stands_for_words_that_are_understood(language):
    said = {it: voice(language)(f"says_{it}", 3) for it in (*ABOUT_ANSWER, *ABOUT_SUBSCRIPTION)}
    assert {language_of(it) or "en" for it in said.values()} == {language}
    assert export_asked(said["export"]) == "xlsx" and not recognise(said["export"])
    assert [recognise(said[it]).timing.every for it in ("daily", "weekly")] == ["day", "week"]
    assert recognise(said["on_change"]) == Subscribe(language, condition="changed")
    assert [recognise(said[it]) for it in ABOUT_SUBSCRIPTION] == [
        Change(language, state, 3) for state in ("paused", "active", "ended")
    ]


def test_export_that_sends_the_last_answer_and_is_no_turn_of_the_conversation(office, slack, user):
    assert "no answer in this conversation" in office.ask(user, "export that").shown
    office.ask(user, BY_MARKET)
    request = slack.dm(user, "export that as CSV")
    office.settle()
    [file] = files(slack, request["channel"])
    assert ["Hong Kong", "1640"] in list(csv.reader(io.StringIO(file["content"].decode("utf-8-sig"))))
    assert BY_MARKET in slack.replies_to(request)[0].shown and office.runs(request) == []
    assert "2026-03-01" in office.ask(user, "and in March?").shown


def test_the_export_button_sends_its_own_answer_though_others_came_after(office, slack, user):
    question = slack.mention(user, BY_MARKET, slack.add_channel("exports"))
    answer = office.reply(question)
    slack.say(user, "How many requests by channel?", under=question)
    office.settle()
    press(office, slack.add_user(CFO), answer, "export")
    assert files(slack, question["channel"]) == []
    press(office, user, answer, "export")
    [file] = files(slack, question["channel"])
    assert file["name"].endswith(".xlsx") and {"Hong Kong", 1640} <= set(cells(file))
    assert [it["state"] for it in office.recorded(question, "delivered") if it["via"] == "export"] == ["sent"]


def test_a_private_answers_file_goes_by_direct_message_though_a_channel_asked(office, slack):
    cfo = slack.add_user(CFO)
    question = slack.mention(cfo, SALES, slack.add_channel("sales"))
    office.settle()
    slack.say(cfo, "export that", under=question)
    office.settle()
    assert files(slack, question["channel"]) == []
    assert "direct message" in slack.posts(question["channel"])[-1].shown
    [file] = files(slack, slack.direct_channel(cfo))
    assert "Taiwan" in cells(file)


@pytest.mark.parametrize("moment", ["before it is made", "before it is sent"])
def test_a_file_is_held_back_from_someone_who_has_lost_access(office, slack, monkeypatch, moment):
    cfo = slack.add_user(CFO)
    answer, export = office.ask(cfo, SALES), takeaways.export

    def lose_access(file=None):
        office.change_settings(monkeypatch, groups={name: [] for name in office.workspace.settings.groups})
        return file

    if moment == "before it is made":
        lose_access()
    else:
        monkeypatch.setattr(takeaways, "export", lambda *given, **named: lose_access(export(*given, **named)))
    press(office, cfo, answer, "export")
    assert files(slack, answer["channel"]) == [] and "held it back" in slack.posts(answer["channel"])[-1].shown


def test_a_file_that_slack_refuses_is_owned_up_to(office, slack, user):
    answer = office.ask(user, BY_MARKET)
    slack.refuse("files.getUploadURLExternal", "file_uploads_disabled")
    press(office, user, answer, "export")
    assert "would not take the file" in slack.posts(answer["channel"])[-1].shown


def test_subscribing_from_a_channel_is_confirmed_privately_and_can_be_paused_and_ended(office, slack, owner):
    (user, email), states = owner, lambda: [it.state for it in subscriptions(office.workspace, email)]
    question = slack.mention(user, BY_MARKET)
    press(office, user, office.reply(question), "subscribe")
    press(office, user, slack.ephemerals[-1], "weekly")
    assert "direct message" in slack.replies_to(question)[-1].shown
    [confirmed] = slack.posts(slack.direct_channel(user))
    [made] = subscriptions(office.workspace, email)
    assert "You have subscribed" in confirmed.shown and (made.question, made.to[0].via) == (BY_MARKET, "slack")
    press(office, slack.add_user(CFO), confirmed, "end")
    assert states() == ["active"]
    press(office, user, confirmed, "pause")
    assert states() == ["paused"]
    paused = slack.posts(confirmed["channel"])[-1]
    assert set(paused.buttons) == {"resume", "end"}
    press(office, user, paused, "end")
    assert states() == [] and slack.posts(confirmed["channel"])[-1].buttons == {}


def test_a_limit_is_set_in_words(office, slack, owner):
    user, email = owner
    office.ask(user, "How many requests were there in March?")
    assert "243" in office.ask(user, "超過 500 時通知我").shown
    assert [it.threshold.value for it in subscriptions(office.workspace, email)] == [500]


def test_a_declined_question_has_nothing_to_take_away(office, user):
    assert not {"export", "subscribe"} & set(office.ask(user, "How many zorblats are there?").buttons)


def test_feedback_takes_a_comment(office, slack, user):
    question = slack.mention(user, BY_MARKET)
    press(office, user, office.reply(question), "down")
    slack.type_in(user, slack.ephemerals[-1], "Macau is <b>too low</b>")
    office.settle()
    assert [(it["verdict"], it.get("comment")) for it in office.recorded(question, "feedback")] == [
        ("down", None),
        ("down", "Macau is <b>too low</b>"),
    ]
    assert "comment is recorded" in slack.told(user)[-1] and slack.ephemerals[-1]["thread_ts"] == question["ts"]
