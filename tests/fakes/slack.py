"""A loopback Slack with people in it. The app may be in this process or in others.

with FakeSlack() as slack:
    settings = {"slack": slack.settings()}  # or settings("http"), then fill slack.events.urls
    ...  # start the app
    slack.wait(lambda: slack.events.connections)
    question = slack.mention(slack.add_user("someone@example.com"), "How many?")
    print(slack.answer_to(question).shown, question.deliveries[0].ack_seconds)

Saying something returns at once, so a loop makes a burst.
"""

import time

from tests.fakes.slack_api import APP_TOKEN, BOT, BOT_TOKEN, MANIFEST, TEAM, SlackApi
from tests.fakes.slack_events import SIGNING_SECRET, Events

SUBSCRIBED = MANIFEST["settings"]["event_subscriptions"]["bot_events"]
CHANNEL_TYPES = {"channels": "channel", "groups": "group", "im": "im", "mpim": "mpim"}


class FakeSlack(SlackApi):
    def __enter__(self):
        super().__enter__()
        self._server.socket.listen(1_024)  # the default of five would stall a burst
        self.events = Events()
        self.socket_url = self.events.socket_url
        self.general = self.add_channel("general")
        return self

    def __exit__(self, *_):
        self.events.stop()
        self.stop()

    def settings(self, mode="socket", **others):
        """The `slack` section of a settings file. `mode` is socket, http, or None for schedules alone."""
        modes = {"socket": {"app_token": APP_TOKEN}, "http": {"signing_secret": SIGNING_SECRET}, None: {}}
        return {"bot_token": BOT_TOKEN, "api_url": f"{self.url}/api/"} | modes[mode] | others

    def add_user(self, email, **fields):
        id = f"U{len(self.users) + 1:04}"
        profile = {"email": email} if email else {}
        self.users[id] = {"id": id, "team_id": TEAM, "name": id.lower(), "profile": profile} | fields
        return id

    def add_user_group(self, handle, *users):
        group = {"id": f"S{len(self.user_groups) + 1:04}", "handle": handle, "users": list(users), "date_delete": 0}
        self.user_groups.append(group)
        return group

    def add_channel(self, name, kind="channels", **fields):
        """`kind` is channels, groups (private) or mpim (a group message)."""
        id = f"C{len(self.channels) + 1:04}"
        self.channels[id] = {"id": id, "name": name, "kind": kind, "is_member": True} | fields
        return id

    def mention(self, user, text, channel=None, *, under=None):
        return self.say(user, f"<@{BOT}> {text}", channel, under=under)

    def dm(self, user, text):
        return self.say(user, text, self.direct_channel(user))

    def say(self, user, text, channel=None, *, under=None, **fields):
        """`under` is any message of the thread to reply in. A mention is sent as two events, as Slack does."""
        channel = under["channel"] if under else channel or self.general
        thread = under.get("thread_ts", under["ts"]) if under else None
        message = self.add_message(channel, user, text=text, thread_ts=thread, **fields)
        kind = self.channels[channel]["kind"]
        if f"<@{BOT}>" in text and kind != "im" and "app_mention" in SUBSCRIBED:
            message.deliveries.append(self.send_event(message | {"type": "app_mention"}))
        if f"message.{kind}" in SUBSCRIBED:
            message.deliveries.append(self.send_event(message | {"channel_type": CHANNEL_TYPES[kind]}))
        return message

    def send_event(self, event):
        authorizations = [{"team_id": TEAM, "user_id": BOT, "is_bot": True}]
        envelope = {"type": "event_callback", "team_id": TEAM, "api_app_id": "A1", "authorizations": authorizations}
        return self.events.send(envelope | {"event_id": f"Ev{self.next_ts()}", "event": event})

    def resend(self, message):
        return [self.events.send(delivery.payload, resent=True) for delivery in message.deliveries]

    def press(self, user, message, action):
        return self._act(user, message, message.buttons[action] | {"block_id": "b"})

    def type_in(self, user, message, text):
        [block] = [it for it in message.blocks("input") if it.get("dispatch_action")]
        return self._act(user, message, block["element"] | {"block_id": block["block_id"], "value": text})

    def _act(self, user, message, action):
        """Slack doesn't send back a message that only one person sees."""
        pressed, is_ephemeral = action | {"action_ts": self.next_ts()}, "to" in message
        container = {"type": "message", "channel_id": message["channel"], "is_ephemeral": is_ephemeral}
        where = {"channel": {"id": message["channel"]}, "container": container}
        where |= {} if is_ephemeral else {"message": dict(message)}
        who = {"user": {"id": user, "team_id": TEAM}, "team": {"id": TEAM}}
        return self.events.send({"type": "block_actions", "actions": [pressed]} | who | where)

    def posts(self, channel=None):
        """The bot's own messages."""
        return [it for it in self.messages[:] if it["user"] == BOT and channel in (None, it["channel"])]

    def replies_to(self, question):
        """The bot's later messages in the place where it would reply."""
        is_direct = self.channels[question["channel"]]["kind"] == "im"
        thread = question.get("thread_ts", None if is_direct else question["ts"])
        return [
            it for it in self.posts(question["channel"]) if it.get("thread_ts") == thread and it["ts"] > question["ts"]
        ]

    def answers_to(self, question):
        """Finished answers, wherever they went. They are known by their buttons, which name the question's job."""
        job = f"slack:{question['channel']}:{question['ts']}"
        return [it for it in self.posts() if it.buttons.get("steps", {}).get("value") == job]

    def answer_to(self, question, seconds=30):
        return self.wait(lambda: self.answers_to(question), seconds)[0]

    def told(self, user):
        """What only that user was shown."""
        return [it.shown for it in self.ephemerals if it["to"] == user]

    def wait(self, condition, seconds=30):
        """Gives the condition's first true value."""
        give_up = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < give_up, (
                f"waited in vain; the last posts: {[it.shown for it in self.posts()[-3:]]}"
            )
            with self.changes:
                self.changes.wait(0.05)
        return value
