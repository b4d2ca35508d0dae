"""Sends what a schedule found to a channel or a person. It needs no queue."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from agent.answer.answer import Answer
from agent.results import Rows
from asktrail.slack.api import Api, Refused, SlackError
from asktrail.slack.audience import Record, is_closed, objection_to_user
from asktrail.slack.messages import blocks
from asktrail.slack.messages.controls import subscription_buttons
from asktrail.slack.messages.views import answer_view, voice
from asktrail.slack.sending.ledger import Place
from asktrail.slack.sending.outbox import POSTS, Outbox, Receipt, State
from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from config.loading import SettingsError

PAUSES = (0.5, 2.0)
SHOWN_CHANGES = 30
_OBJECTIONS = {
    "outsider": "{} is not an active member of this Slack workspace",
    "guest": "{} is a guest in Slack, and slack.allow_guests is off",
    "no_email": "Slack does not show the address {}; give the app the scope users:read.email",
    "unconfirmed_email": "{} is not confirmed in Slack; with SSO for everyone, set slack.allow_unconfirmed_emails",
}
_REFUSALS = {
    "users_not_found": "nobody in Slack has the address {}",
    "channel_not_found": "Slack has no channel {}, or it is private and the bot is not in it",
}


class Undeliverable(Exception):
    """The message says why."""


class Reports:
    def __init__(self, workspace: Workspace) -> None:
        if not workspace.settings.slack:
            raise SettingsError("Sending to Slack needs slack.bot_token in the settings.")
        self._workspace, self._settings = workspace, workspace.settings.slack
        self._api = Api(self._settings, PAUSES)
        self._outbox = Outbox(workspace, self._api)
        self._states = JobState(workspace.database, POSTS)

    def check(self, to: str) -> None:
        """`to` is "#name", a channel's id or an email. Raises `Undeliverable`."""
        self._place(to)

    def send(
        self,
        key: str,
        to: str,
        message: dict[str, Any],
        run_id: str | None,
        may: Callable[[], bool] = lambda: True,
        thread_ts: str | None = None,
    ) -> State:
        """At most once for each key. After "unknown" or "failed", another call looks and sends only what is missing."""
        key = f"report/{key}"
        earlier: State = (self._states.get(key) or {"state": "failed"})["state"]
        if earlier == "sent":
            return earlier
        try:
            place = replace(self._place(to), thread_ts=thread_ts)
        except Undeliverable as error:
            self._outbox.record(Receipt(run_id, to, "@" not in to) if run_id else None, earlier, str(error))
            return earlier
        receipt = Receipt(run_id, to if place.is_direct else place.channel, not place.is_direct) if run_id else None
        self._states.claim(key, {"state": "unknown"})  # in case this process dies while it posts
        state, _ = self._outbox.only_while(may).send(key, place, cast(blocks.Message, message), receipt=receipt)
        self._states.put(key, {"state": state})
        return state

    def _place(self, to: str) -> Place:
        try:
            return self._person(to) if "@" in to else self._channel(to)
        except Refused as refusal:
            reason = _REFUSALS.get(str(refusal), f"Slack refused to look up {{}} ({refusal})")
            raise Undeliverable(reason.format(to)) from None
        except SlackError as error:
            raise Undeliverable(f"Slack is not answering ({error})") from None

    def _person(self, email: str) -> Place:
        user = self._api.call("users_lookupByEmail", email=email)["user"]
        if objection := objection_to_user(user, self._api.call("auth_test"), self._settings):
            raise Undeliverable(_OBJECTIONS[objection].format(email))
        return Place(self._api.call("conversations_open", users=user["id"])["channel"]["id"])

    def _channel(self, to: str) -> Place:
        id = self._id_of(to) if to.startswith("#") else to
        channel: Record = self._api.call("conversations_info", channel=id)["channel"]
        if channel.get("is_archived"):
            raise Undeliverable(f"{to} is archived")
        if not channel.get("is_member"):
            raise Undeliverable(f"the bot is not in {to}; invite it there")
        if is_closed(channel, self._settings):
            raise Undeliverable(f"{to} is shared with another organisation, and slack.allow_shared_channels is off")
        return Place(id)

    def _id_of(self, name: str) -> str:
        """Among the bot's own channels, which are few where a workspace's may be thousands."""
        for channel in self._api.listing("users_conversations", "channels", types="public_channel,private_channel"):
            if f"#{channel['name']}" == name.lower():
                return str(channel["id"])
        raise Undeliverable(f"the bot is in no channel called {name}; check the name, and invite it there")


def compose(
    workspace: Workspace,
    answer: Answer,
    title: str,
    changes: list[str],
    rows: Rows | None = None,
    subscription: int | None = None,
) -> dict[str, Any]:
    """`rows` is a fixed query's whole result, which is attached where the table is cut."""
    say = voice(answer.language)
    heading = blocks.paragraphs(title, "bold")
    if changes:
        lines = [f"• {blocks.clip(change, 500)}" for change in changes[:SHOWN_CHANGES]]
        lines += [say("more_lines", f"{len(changes) - SHOWN_CHANGES:,}")] if len(changes) > SHOWN_CHANGES else []
        heading += blocks.paragraphs("\n".join([say("changed"), *lines]), quoted=True)
    if rows:
        answer = replace(answer, results=tuple(replace(it, rows=rows.rows) for it in answer.results))
    ending = [subscription_buttons(say, subscription)] if subscription else []
    return dict(answer_view(workspace, answer, heading=heading, ending=ending))


def notice(text: str) -> dict[str, Any]:
    return dict(blocks.notice(text))
