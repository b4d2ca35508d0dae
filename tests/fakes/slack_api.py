"""The Web API of a fake Slack. It grants the scopes of the shipped manifest and no others."""

import json
import threading
import time
from importlib.resources import files
from urllib.parse import parse_qsl

import yaml

from tests.fakes import slack_blocks
from tests.fakes.server import HANG_UP, FakeServer, Reply

BOT_TOKEN, APP_TOKEN = "xoxb-token-of-the-fake", "xapp-token-of-the-fake"
USER_TOKEN = "xoxp-token-of-the-fake"
TEAM, BOT = "T1", "UBOT"
MANIFEST = yaml.safe_load(files("asktrail.slack").joinpath("manifest.yaml").read_text("utf-8"))
PAGE = 3  # small, so that clients must follow the cursor
SCOPES = {  # {} is the kind of conversation
    "auth.test": [],
    "users.info": ["users:read"],
    "users.lookupByEmail": ["users:read.email"],
    "users.list": ["users:read"],
    "usergroups.list": ["usergroups:read"],
    "users.conversations": ["channels:read", "groups:read"],
    "conversations.info": ["{}:read"],
    "conversations.open": ["im:write"],
    "conversations.history": ["{}:history"],
    "conversations.replies": ["{}:history"],
    "chat.postMessage": ["chat:write"],
    "chat.postEphemeral": ["chat:write"],
    "chat.update": ["chat:write"],
    "files.getUploadURLExternal": ["files:write"],
    "files.completeUploadExternal": ["files:write"],
}


class Refusal(Exception):
    pass


class Message(dict):
    """As Slack stores it, with its `channel`. `versions` holds what it has said, oldest first."""

    def __init__(self, **fields):
        super().__init__({"text": "", "blocks": []} | fields)
        self.versions = [dict(self)]
        self.changed = time.monotonic()
        self.deliveries = []

    @property
    def shown(self):
        """What a reader sees: the text, and each point of a chart."""
        return "\n".join(line for block in self["blocks"] for line in slack_blocks.lines(block)) or self["text"]

    @property
    def buttons(self):
        return {it["action_id"]: it for block in self.blocks("actions") for it in block["elements"]}

    def blocks(self, kind):
        return [block for block in self["blocks"] if block["type"] == kind]


class SlackApi(FakeServer):
    def __init__(self):
        super().__init__()
        self.scopes = set(MANIFEST["oauth_config"]["scopes"]["bot"])
        self.users, self.channels, self.files = {}, {}, {}
        self.user_groups = []
        self.messages, self.ephemerals = [], []
        self.refusals = []  # (method, error), of calls that were wrong in themselves
        self.refused_blocks = set()  # types, as in a workspace that doesn't have them yet
        self.socket_url = ""
        self.changes = threading.Condition(threading.RLock())
        self._last_ts = 0
        self._lost = []

    def lose_reply(self, method, fault=HANG_UP):
        """The next such call takes effect, and then meets the fault."""
        self._lost.append((method, fault))

    def rate_limit(self, method, times=1, seconds=1):
        reply = Reply({"ok": False, "error": "ratelimited"}, 429, {"Retry-After": str(seconds)})
        self.fail(reply, path=method, times=times)

    def refuse(self, method, error, times=None):
        self.fail(Reply({"ok": False, "error": error}), path=method, times=times)

    def calls(self, method):
        return [_arguments(request) for request in self.requests if request.path == f"/api/{method}"]

    def next_ts(self):
        with self.changes:
            self._last_ts = max(self._last_ts + 1, time.time_ns() // 1_000)
            return f"{self._last_ts // 10**6}.{self._last_ts % 10**6:06}"

    def add_message(self, channel, user, **fields):
        with self.changes:
            present = {name: value for name, value in fields.items() if value is not None}
            message = Message(type="message", channel=channel, user=user, ts=self.next_ts(), **present)
            self.messages.append(message)
        return message

    def direct_channel(self, user):
        id = f"D{user}"
        self.channels.setdefault(id, {"id": id, "kind": "im", "is_im": True, "is_member": True})
        return id

    def answer(self, request):
        if request.path.startswith("/upload/"):
            self.files[request.path.removeprefix("/upload/")]["content"] = request.body
            return Reply("OK")
        method, arguments = request.path.removeprefix("/api/"), _arguments(request)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        with self.changes:
            try:
                reply = {"ok": True} | self._call(method, token, arguments)
            except Refusal as refusal:
                self.refusals.append((method, str(refusal)))
                return Reply({"ok": False, "error": str(refusal)})
            self.changes.notify_all()
            if lost := next((it for it in self._lost if it[0] == method), None):
                self._lost.remove(lost)
                return lost[1]
            return Reply(json.loads(json.dumps(reply)), headers={"x-oauth-scopes": ",".join(sorted(self.scopes))})

    def _call(self, method, token, arguments):
        if method == "auth.test" and token == USER_TOKEN:
            return {"team_id": TEAM, "user_id": "U0001", "url": self.url}
        if token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
            raise Refusal("not_allowed_token_type" if token in (APP_TOKEN, BOT_TOKEN) else "invalid_auth")
        if method == "apps.connections.open":
            return {"url": self.socket_url}
        if method not in SCOPES:
            raise Refusal("unknown_method")
        channel = self._channel(arguments["channel"]) if "channel" in arguments else {}
        if not {scope.format(channel.get("kind")) for scope in SCOPES[method]} <= self.scopes:
            raise Refusal("missing_scope")
        if channel and not channel["is_member"] and method != "conversations.info":
            raise Refusal("not_in_channel")
        if channel.get("is_archived") and method.startswith("chat."):
            raise Refusal("is_archived")
        return getattr(self, "_" + method.replace(".", "_").lower())(arguments)

    def _channel(self, id):
        channel = self.channels.get(id)
        if not channel or (channel["kind"] != "channels" and not channel["is_member"]):
            raise Refusal("channel_not_found")
        return channel

    def _auth_test(self, _):
        return {"team_id": TEAM, "user_id": BOT, "bot_id": "B1", "url": self.url}

    def _users_info(self, arguments):
        if not (user := self.users.get(arguments["user"])):
            raise Refusal("user_not_found")
        return {"user": user if "users:read.email" in self.scopes else user | {"profile": {}}}

    def _users_lookupbyemail(self, arguments):
        for user in self.users.values():
            if user["profile"].get("email", "").lower() == arguments["email"].lower():
                return {"user": user}
        raise Refusal("users_not_found")

    def _users_list(self, arguments):
        return _paged("members", [self._users_info({"user": id})["user"] for id in self.users], arguments)

    def _usergroups_list(self, arguments):
        hidden = () if arguments.get("include_users") in ("1", "true") else ("users",)
        shown = [it for it in self.user_groups if not it["date_delete"] or arguments.get("include_disabled")]
        return {"usergroups": [{key: value for key, value in it.items() if key not in hidden} for it in shown]}

    def _users_conversations(self, arguments):
        joined = [it for it in self.channels.values() if it["is_member"] and it["kind"] in ("channels", "groups")]
        return _paged("channels", joined, arguments)

    def _conversations_info(self, arguments):
        return {"channel": self.channels[arguments["channel"]]}

    def _conversations_open(self, arguments):
        return {"channel": {"id": self.direct_channel(arguments["users"])}}

    def _conversations_history(self, arguments):
        return self._listed([it for it in reversed(self.messages) if "thread_ts" not in it], arguments)

    def _conversations_replies(self, arguments):
        return self._listed([it for it in self.messages if it.get("thread_ts", it["ts"]) == arguments["ts"]], arguments)

    def _listed(self, messages, arguments):
        hidden = () if arguments.get("include_all_metadata") else ("metadata",)
        found = [
            {name: value for name, value in it.items() if name not in hidden}
            for it in messages
            if it["channel"] == arguments["channel"] and float(it["ts"]) > float(arguments.get("oldest", 0))
        ]
        return _paged("messages", found, arguments)

    def _content(self, method, arguments):
        text, blocks = arguments.get("text", ""), arguments.get("blocks", [])
        if error := slack_blocks.refusal(method, text, blocks):
            raise Refusal(error)
        if any(block["type"] in self.refused_blocks for block in blocks):
            raise Refusal("invalid_blocks")
        kept = ("text", "blocks", "thread_ts", "metadata", "parse", "mrkdwn", "unfurl_links", "unfurl_media")
        return {name: arguments[name] for name in kept if name in arguments}

    def _chat_postmessage(self, arguments):
        message = self.add_message(
            arguments["channel"], BOT, bot_id="B1", **self._content("chat.postMessage", arguments)
        )
        return {"channel": message["channel"], "ts": message["ts"]}

    def _chat_postephemeral(self, arguments):
        content = self._content("chat.postEphemeral", arguments)
        self.ephemerals.append(Message(channel=arguments["channel"], to=arguments["user"], **content))
        return {"message_ts": self.next_ts()}

    def _chat_update(self, arguments):
        found = [it for it in self.messages if (it["channel"], it["ts"]) == (arguments["channel"], arguments["ts"])]
        if not found or found[0]["user"] != BOT:
            raise Refusal("cant_update_message" if found else "message_not_found")
        found[0].update({"parse": "client"} | self._content("chat.update", arguments))
        found[0].versions.append(dict(found[0]))
        found[0].changed = time.monotonic()
        return {"ts": arguments["ts"]}

    def _files_getuploadurlexternal(self, arguments):
        id = f"F{len(self.files)}"
        self.files[id] = {"id": id, "name": arguments["filename"]}
        return {"file_id": id, "upload_url": f"{self.url}/upload/{id}"}

    def _files_completeuploadexternal(self, arguments):
        shared = [{"id": it["id"], "name": self.files[it["id"]]["name"]} for it in json.loads(arguments["files"])]
        channel = self._channel(arguments["channel_id"])["id"]
        self.add_message(channel, BOT, bot_id="B1", files=shared, thread_ts=arguments.get("thread_ts"))
        return {"files": shared}


def _arguments(request):
    is_json = request.headers.get("Content-Type", "").startswith("application/json")
    return request.query | (request.json() if is_json and request.body else dict(parse_qsl(request.body.decode())))


def _paged(field, items, arguments):
    start = int(arguments.get("cursor") or 0)
    cursor = str(start + PAGE) if start + PAGE < len(items) else ""
    return {field: items[start : start + PAGE], "response_metadata": {"next_cursor": cursor}}
