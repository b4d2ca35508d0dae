"""Follow-ups, buttons and progress."""

import threading

import pytest

from asktrail.slack.incoming import reception
from tests.asktrail.slack.harness import ANALYST, CFO
from tests.fakes.model import call
from tests.fakes.server import HANG
from tests.fakes.slack_api import BOT

REFUNDS, AND_MACAU, MACAU_REFUNDS = "What were the total refunds in Hong Kong?", "And in Macau?", "133,210"
AMBIGUOUS, MIGRATION = "How is the CDP project going?", "Customer Data Platform Migration"


def test_the_finding_leads_and_one_message_is_updated(office, slack, user):
    question = slack.mention(user, "各市場的案件數是多少？")
    answer = office.reply(question)
    assert "查詢中" in answer.versions[0]["text"]
    assert [block["type"] for block in answer["blocks"]] == [
        "rich_text",
        "data_visualization",
        "context",
        "context",
        "actions",
    ]
    assert answer["text"].startswith("各市場的需求")
    [chart] = answer.blocks("data_visualization")
    points = {point["label"]: point["value"] for point in chart["chart"]["series"][0]["data"]}
    assert (chart["title"], points) == (
        "各市場的需求",
        {"香港（Hong Kong）": 1640, "台灣（Taiwan）": 1280, "澳門（Macau）": 320},
    )
    assert "support/requests.csv, 擷取於 20" in answer.shown
    assert f"<https://a.example.com/runs/{office.runs(question)[0][0].run_id}|" in answer.shown


def test_top_level_direct_messages_follow_each_other(office, user):
    assert "Which project" in office.ask(user, AMBIGUOUS).shown
    assert office.ask(user, "2").shown.startswith(MIGRATION)


def test_a_reply_under_an_older_direct_answer_follows_that_one(office, slack, user):
    older = office.ask(user, REFUNDS)
    office.ask(user, "How many requests did Taiwan have?")
    assert MACAU_REFUNDS in office.reply(slack.say(user, AND_MACAU, under=older)).shown
    assert ": 320 [1]" in office.ask(user, AND_MACAU).shown


def test_a_follow_up_waits_for_a_question_that_is_slow_to_be_admitted(office, slack, user, monkeypatch):
    first_is_in, second_is_in = threading.Event(), threading.Event()
    question_of = reception._question

    def slow(context, asked):
        if asked.text == REFUNDS:
            first_is_in.set()
            second_is_in.wait(10)
            threading.Event().wait(0.3)
        second_is_in.set()
        return question_of(context, asked)

    monkeypatch.setattr(reception, "_question", slow)
    slack.dm(user, REFUNDS)
    assert first_is_in.wait(10)
    assert MACAU_REFUNDS in slack.answer_to(slack.dm(user, AND_MACAU)).shown


def test_a_thread_is_followed_until_people_talk_to_each_other(office, slack, user):
    colleague = slack.add_user(CFO)
    question = slack.mention(user, REFUNDS)
    office.settle()
    assert MACAU_REFUNDS in office.reply(slack.say(user, AND_MACAU, under=question)).shown
    for speaker, text in [(user, "Thanks! :pray:"), (user, ":eyes:"), (colleague, "Is that high?"), (user, "Yes")]:
        slack.say(speaker, text, under=question)
        office.settle()
    assert len(slack.replies_to(question)) == 2
    assert "Refund total" in office.reply(slack.mention(user, "And in Taiwan?", under=question)).shown
    slack.say(user, f"<@{colleague}> what do you think?", under=question)
    office.settle()
    assert len(slack.replies_to(question)) == 3
    assert slack.posts(slack.direct_channel(user)) == []


def test_bots_edits_and_talk_in_a_channel_are_ignored(office, slack, user):
    asking = f"<@{BOT}> {REFUNDS}"
    slack.say(user, REFUNDS)
    slack.say(user, asking, bot_id="B2")
    slack.say(user, asking, edited={"user": user})
    slack.say(user, asking, subtype="message_changed")
    slack.say(BOT, REFUNDS, slack.direct_channel(user))
    slack.send_event({"type": "reaction_added", "user": user})
    office.settle()
    assert slack.requests == []


def test_markup_is_turned_back_into_what_was_typed(office, slack, user):
    other = slack.add_user(CFO, real_name="The CFO")
    typed = f"R&amp;D &lt;5 <mailto:a@example.com|a@example.com> <@{other}> <#C9|ops> <http://x.example|x.example>"
    question = slack.dm(user, f"<@{BOT}>: {typed} &amp;lt;")
    office.settle()
    [started] = office.recorded(question, "run_started")
    assert started["question"] == "R&D <5 a@example.com The CFO #ops x.example &lt;"
    assert (started["asker"], started["front_door"]) == (ANALYST, "slack")


@pytest.mark.parametrize(("text", "said"), [("", "Ask me a question"), ("why " * 501, "at most 2,000 characters")])
def test_an_empty_or_overlong_question_is_not_run(office, slack, user, text, said):
    question = slack.mention(user, text)
    assert said in office.reply(question).shown
    assert office.runs(question) == []


def test_an_option_is_chosen_once_and_only_while_it_is_open(office, slack, user):
    asking = office.ask(user, AMBIGUOUS)
    slack.press(user, asking, "option_2").wait()
    slack.press(user, asking, "option_2")
    office.settle()
    [_, answer] = slack.posts(asking["channel"])
    assert answer.shown.startswith(f"You chose: {MIGRATION}\n{MIGRATION}")
    asking = office.ask(user, AMBIGUOUS)
    office.ask(user, REFUNDS)
    slack.press(user, asking, "option_1")
    office.settle()
    assert ["moved on" in said for said in slack.told(user)] == [True, True]


def test_steps_are_shown_to_the_asker_and_the_last_verdict_is_recorded(office, slack, user):
    question = slack.mention(user, REFUNDS)
    answer = office.reply(question)
    for action in ("steps", "up", "up", "down"):
        slack.press(user, answer, action)
        office.settle()
    assert "[1] query_metric (done)" in slack.told(user)[0]
    assert "metric: refund_total" in slack.told(user)[0]
    assert office.recorded(question, "feedback") == [{"asker": ANALYST, "verdict": it} for it in ("up", "down")]


def test_nobody_else_can_press(office, slack, user, model):
    model.script = [call("ask_user", question="Which one?", options=["This", "That"])]
    question, other = slack.mention(user, REFUNDS), slack.add_user(CFO)
    answer = office.reply(question)
    for action in answer.buttons:
        slack.press(other, answer, action)
    office.settle()
    assert slack.told(other) == ["Only the person who asked can use these buttons."] * 5
    assert office.recorded(question, "feedback") == []
    assert slack.replies_to(question) == [answer]


def test_progress_shows_and_only_the_asker_can_stop_the_run(office, slack, user, model):
    model.script = [call("query_metric", metric="refund_total"), HANG]
    question, other = slack.mention(user, REFUNDS), slack.add_user(CFO)
    [working] = slack.wait(lambda: [it for it in slack.replies_to(question) if "figure (done)" in it.shown])
    slack.press(other, working, "stop")
    slack.wait(lambda: slack.told(other))
    assert office.recorded(question, "run_stopped") == []
    slack.press(user, working, "stop")
    assert "Cancelled before finishing" in office.reply(question).shown
    assert "stop" not in working.buttons
    assert [it["stop_reason"] for it in office.recorded(question, "run_stopped")] == ["cancelled"]


def test_a_refused_progress_update_does_not_touch_the_run(office, slack, user, model):
    slack.refuse("chat.update", "internal_error", times=1)
    model.script = [
        call("query_metric", metric="request_count"),
        lambda _: slack.wait(lambda: slack.calls("chat.update")) and "There were 3,240 requests [1].",
    ]
    assert office.ask(user, "How many requests were there?").shown.startswith("There were 3,240 requests")


def test_a_question_may_be_pasted_with_its_styles(office, user):
    plain = office.ask(user, "How many requests did Macau have?").shown
    styled = office.ask(user, "&gt; *How many* `requests` did _Macau_ have?").shown
    assert styled.splitlines()[0] == plain.splitlines()[0]
