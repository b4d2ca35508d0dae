"""The errand for a pressed button. A press under an answer carries only a job's id; what it means is looked up here."""

from dataclasses import asdict, replace
from functools import partial

from agent.language.lexicon import language_of
from asktrail.answering.feedback import record_feedback
from asktrail.clearance import closed_to, restored
from asktrail.serving.jobs import Payload
from asktrail.slack.context import RECEIVE, Asked, BotContext, job_id
from asktrail.slack.incoming.proposal_buttons import decide
from asktrail.slack.messages.blocks import notice
from asktrail.slack.messages.controls import ABOUT_ANSWER, ABOUT_SUBSCRIPTION, subscribe_menu
from asktrail.slack.messages.proposals import PREFIX
from asktrail.slack.messages.views import COMMENTS, feedback_view, steps_view, voice
from asktrail.slack.sending.ledger import Place


def press(context: BotContext, pressed: Payload) -> None:
    if chosen := context.step("press", partial(_act, context, pressed), partial(_tell, context, pressed, {})):
        context.jobs.submit(RECEIVE, f"{chosen['job']}:received", chosen)


def _act(context: BotContext, pressed: Payload) -> Payload | None:
    """Gives the message that the button stands for, if it stands for one."""
    if (action := pressed["action"]).startswith(PREFIX):
        decide(context, pressed)
        return None
    if action in ABOUT_SUBSCRIPTION:
        return asdict(_said(pressed, pressed["job"], {"language": language_of(pressed["job"]) or "en"}))
    owner = context.asked.get(pressed["job"]) or {}
    tell, say = partial(_tell, context, pressed, owner), voice(owner.get("language", "en"))
    place, user = _place(pressed, owner), pressed["user"]
    if owner and owner["user"] != user:
        tell("not_yours")
    elif owner and action == "stop":
        context.jobs.cancel(pressed["job"])
    elif "run_id" not in owner or not (events := context.workspace.trail.events(owner["run_id"])):
        tell("expired")
    elif action == "steps" and not _may_still_read(context, owner):
        tell("steps_closed")
    elif action == "steps":
        steps = steps_view(say, owner["run_id"], events)
        context.outbox.only_while(partial(_may_still_read, context, owner)).tell(place, user, steps)
    elif action in ("up", "down"):
        record_feedback(context.workspace, owner["run_id"], owner["email"], action)
        context.outbox.tell(place, user, feedback_view(say, pressed["job"], action))
    elif action in COMMENTS:
        record_feedback(context.workspace, owner["run_id"], owner["email"], COMMENTS[action], pressed["typed"])
        tell("comment_noted")
    elif action == "subscribe":
        context.outbox.tell(place, user, subscribe_menu(say, pressed["job"]))
    elif action in ABOUT_ANSWER:
        return asdict(replace(_said(pressed, say(f"says_{action}"), owner), about=owner["run_id"]))
    elif chosen := _choose(context, pressed, owner):
        return asdict(chosen)
    else:
        tell("moved_on")
    return None


def _may_still_read(context: BotContext, owner: Payload) -> bool:
    """A step's arguments can hold what an earlier step read."""
    grounds = restored(owner.get("grounds"), owner["run_id"], context.workspace)
    return not closed_to(owner["email"], grounds, context.workspace.settings)


def _choose(context: BotContext, pressed: Payload, owner: Payload) -> Asked | None:
    """One choice for each question, and only while it is the last thing said: later, it would mean something else."""
    option = {f"option_{n}": option for n, option in enumerate(owner["options"], 1)}.get(pressed["action"])
    last = context.workspace.threads.history(owner["email"], owner["thread"], 1)
    if option is None or [turn.run_id for turn in last] != [owner["run_id"]]:
        return None
    key, chosen = f"{pressed['job']}/choice", _said(pressed, option, owner)
    if not context.asked.claim(key, {"job": chosen.job}) and context.asked.get(key) != {"job": chosen.job}:
        return None
    return chosen


def _said(pressed: Payload, text: str, owner: Payload) -> Asked:
    """It is then admitted and counted like any message."""
    place, ts = _place(pressed, owner), pressed["ts"]
    where = job_id(place.channel, ts), pressed["user"], place.channel, ts, place.thread_ts
    return Asked(*where, text, owner["language"], owner.get("thread"), is_pressed=True)


def _tell(context: BotContext, pressed: Payload, owner: Payload, sentence: str) -> None:
    context.outbox.tell(_place(pressed, owner), pressed["user"], notice(voice(owner.get("language", "en"))(sentence)))


def _place(pressed: Payload, owner: Payload) -> Place:
    """A press on a message that only one person sees comes without that message, and so without its thread."""
    return Place(pressed["channel"], pressed["thread_ts"] or owner.get("thread_ts"))
