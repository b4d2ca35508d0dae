"""Tokens, the connection, and the manifest."""

from datetime import UTC, datetime

import pytest

from asktrail.slack import bot
from asktrail.slack.bot import Bot
from asktrail.slack.sending.reports import Reports, notice
from asktrail.workspace import Workspace
from config.loading import SettingsError
from tests.asktrail.slack.harness import ANALYST, demo_copy, open_office
from tests.fakes.slack import FakeSlack


@pytest.mark.parametrize(
    ("mode", "others", "said"),
    [(None, {}, "needs slack.app_token"), ("http", {"bot_token": "xoxb-wrong"}, r"slack.bot_token \(invalid_auth\)")],
)
def test_settings_that_cannot_work_are_named(tmp_path, mode, others, said):
    with FakeSlack() as slack, pytest.raises(SettingsError, match=said) as raised:
        Bot(Workspace(demo_copy(tmp_path, slack.settings(mode, **others))), None)
    assert "xoxb" not in str(raised.value)


def test_a_refused_app_token_is_named(tmp_path):
    refused = pytest.raises(SettingsError, match=r"slack.app_token \(invalid_auth\)")
    with refused, open_office(tmp_path, "socket", {"app_token": "xapp-wrong"}):
        pass


def test_slack_being_down_is_not_called_a_bad_token(tmp_path, monkeypatch):
    monkeypatch.setattr(bot, "STARTING_PAUSES", ())
    with FakeSlack() as slack:
        slack.refuse("auth.test", "service_unavailable")
        with pytest.raises(SettingsError, match="not answering"):
            Bot(Workspace(demo_copy(tmp_path, slack.settings())), None)


def test_people_who_sign_in_by_sso_can_be_let_in(tmp_path):
    with open_office(tmp_path, "socket", {"allow_unconfirmed_emails": True}) as office:
        question = office.slack.dm(office.slack.add_user(ANALYST, is_email_confirmed=False), "requests in Macau")
        assert "320" in office.reply(question).shown
        assert office.recorded(question, "run_started")[0]["asker"] == ANALYST
        assert Reports(office.workspace).send("sso", ANALYST, notice("Hello"), None) == "sent"


def test_socket_mode_reconnects_takes_presses_and_forgets(tmp_path):
    with open_office(tmp_path, "socket") as office:
        slack, user = office.slack, office.slack.add_user(ANALYST)
        assert office.bot.connected and office.bot.router.routes == []
        [first] = slack.events.connections
        slack.events.refresh()
        slack.wait(lambda: slack.events.connections and first not in slack.events.connections)
        answer = office.ask(user, "How many requests did Macau have?")
        slack.press(user, answer, "up")
        office.settle()
        office.bot.forget_before(datetime.now(UTC))
        slack.press(user, answer, "up")
        office.settle()
        assert [said.split(".")[0] for said in slack.told(user)] == ["Thank you", "These buttons have expired"]
    assert not office.bot.connected
