"""Decides which events are for the bot, and stores a job for each. Slack is waiting, so nothing here calls it."""

from dataclasses import asdict
from typing import Any

from agent.language.wording.voice import templates
from asktrail.answering.feedback import MAX_COMMENT_CHARS
from asktrail.slack.context import PRESS, RECEIVE, Asked, BotContext, job_id
from asktrail.slack.messages.markup import MENTION, without_emoji
from connectors.text import TOKEN

_SPOKEN = (None, "thread_broadcast", "file_share")  # the other subtypes are edits, deletions, joins and the like


def on_message(context: BotContext, event: dict[str, Any]) -> None:
    """However often a message comes, it makes the same job id, so it runs once."""
    user, bot = event.get("user"), context.team["user_id"]
    if event.get("bot_id") or event.get("edited") or event.get("subtype") not in _SPOKEN:
        return
    if user in (None, bot, "USLACKBOT"):
        return
    channel, ts, text = event["channel"], event["ts"], event.get("text") or ""
    asked = Asked(job_id(channel, ts), event["user"], channel, ts, event.get("thread_ts"), text)
    is_mention = bot in MENTION.findall(text)
    if is_mention and event["type"] == "message" and event.get("channel_type") in ("channel", "group"):
        return  # it comes as `app_mention` too, and a burst is acknowledged sooner if only that is stored
    if _is_thanks(text):
        return
    if asked.place.is_direct or is_mention or _follows_up(context, asked):
        context.store(RECEIVE, f"{asked.job}:received", asdict(asked))


def on_press(context: BotContext, body: dict[str, Any]) -> None:
    action, user, channel = body["actions"][0], body["user"]["id"], body["channel"]["id"]
    press = {"action": action["action_id"], "job": action.get("value"), "ts": action["action_ts"], "user": user}
    if action["type"] == "plain_text_input":
        press |= {"job": action["block_id"], "typed": (action.get("value") or "")[:MAX_COMMENT_CHARS]}
    message = body.get("message", {})
    # A message that has replies names itself as its thread.
    where = {
        "channel": channel,
        "thread_ts": None if message.get("thread_ts") == message.get("ts") else message.get("thread_ts"),
    }
    context.store(PRESS, f"{job_id(channel, press['ts'])}:{user}:pressed", press | where)


def give_floor(context: BotContext, asked: Asked, user: str | None) -> None:
    """Whoever has a thread's floor can go on without a mention. Events may come late, so the newest one wins."""
    key = f"{asked.channel}:{asked.place.thread_ts}"
    if (floor := context.floors.get(key)) is None or float(floor["ts"]) < float(asked.ts):
        context.floors.put(key, {"user": user, "ts": asked.ts})


def _follows_up(context: BotContext, asked: Asked) -> bool:
    floor = context.floors.get(f"{asked.channel}:{asked.thread_ts}") if asked.thread_ts else None
    if not floor or not floor["user"]:
        return False
    if floor["user"] != asked.user or "<@" in asked.text or "<!" in asked.text:
        give_floor(context, asked, None)  # people are talking to each other now
        return False
    return bool(_words(asked.text))


def _is_thanks(text: str) -> bool:
    phrases = (templates(language, "asktrail.slack")["thanks"] for language in ("en", "zh"))
    return _words(MENTION.sub("", text)) in map(_words, ",".join(phrases).split(","))


def _words(text: str) -> list[str]:
    return TOKEN.findall(without_emoji(text).lower())
