"""The errand before a run: who is asking, may they, and a message to say that work has begun."""

import contextlib
import time
from dataclasses import asdict, replace
from functools import partial

from agent.language.lexicon import language_of
from asktrail.answering.limits import Refused, check_length
from asktrail.cli.options import MAX_QUESTION_CHARS, valid_text
from asktrail.serving.jobs import Payload
from asktrail.slack.api import SlackError
from asktrail.slack.audience import Record, email_of, is_closed, objection_to_user
from asktrail.slack.context import ANSWER, PAUSES, Asked, BotContext
from asktrail.slack.incoming.errand_order import Order
from asktrail.slack.incoming.listening import give_floor
from asktrail.slack.messages.blocks import clip, notice
from asktrail.slack.messages.markup import MENTION, plain_text, without_styles
from asktrail.slack.messages.views import working_view
from asktrail.slack.sending.ledger import Place
from audit.store.database import StoreError, StoreFull
from connectors.retries import retried

NAMES_LOOKED_UP = 5
TRUSTED_SECONDS = 60  # asking Slack again for every answer would halve the rate that it allows


def receive(context: BotContext, payload: Payload) -> None:
    asked = Asked(**payload)
    if asked.is_typed:
        asked = replace(asked, language=language_of(_typed(asked)) or "en")
    # The queue's file may still have had room for the event when the trail's had none.
    admit = partial(retried, partial(_admit, context, asked), PAUSES, on=StoreFull)
    if admitted := context.step("admit", admit, partial(context.apologise, asked, asked.place, None)):
        context.jobs.submit(ANSWER, asked.job, admitted, line=asked.line)
    with contextlib.suppress(StoreError):  # then a follow-up waits a little
        Order(context.recent, asked).make_way()


def heading(asked: Asked) -> str:
    """A press leaves no message of its own, so the reply says what was chosen."""
    return "" if asked.is_typed else asked.say("chose", clip(asked.text, 200))


def is_still_welcome(context: BotContext, asked: Asked, place: Place) -> bool:
    """After a restart or a long wait, the asker may have become a guest, or the channel may have been shared."""
    if asked.admitted_by == context.jobs.worker and time.time() - asked.admitted_at < TRUSTED_SECONDS:
        return True
    try:
        user, objection = _look_up(context, asked, place)
    except SlackError:
        return False
    return not objection and email_of(user) == asked.email


def _look_up(context: BotContext, asked: Asked, place: Place) -> tuple[Record, str | None]:
    """The asker, and the name of the sentence that says why they can't be answered there."""
    user = context.api.call("users_info", user=asked.user, include_locale=True)["user"]
    channel = {} if place.is_direct else context.api.call("conversations_info", channel=place.channel)["channel"]
    objection = objection_to_user(user, context.team, context.settings)
    return user, objection or ("shared_channel" if is_closed(channel, context.settings) else None)


def _admit(context: BotContext, asked: Asked) -> Payload | None:
    order = Order(context.recent, asked)
    try:
        order.join(context.workspace.settings)
    except Refused as refusal:
        _turn_away(context, asked, _reason(asked, refusal))
        return None
    try:
        user, objection = _look_up(context, asked, asked.place)
    except SlackError:
        _turn_away(context, asked, asked.say("not_verified"))
        return None
    if asked.is_typed and not language_of(_typed(asked)) and user.get("locale", "").startswith("zh"):
        asked = replace(asked, language="zh")
    if objection:
        _turn_away(context, asked, asked.say(objection))
        return None
    asked = replace(asked, admitted_by=context.jobs.worker, admitted_at=time.time())
    if not asked.place.is_direct:
        give_floor(context, asked, asked.user)
    asked = replace(asked, email=email_of(user), text=_question(context, asked) if asked.is_typed else asked.text)
    try:
        check_length(asked.text)
    except Refused as refusal:
        context.outbox.send(f"{asked.job}/unfit", asked.place, notice(_reason(asked, refusal)))
        return None
    context.asked.put(asked.job, {"user": asked.user, "email": asked.email, "language": asked.language})
    order.await_earlier()
    _, sent = context.outbox.send(
        f"{asked.job}/working", asked.place, working_view(asked.say, asked.job, heading(asked))
    )
    return asdict(replace(asked, placeholder=sent[0] if sent else None))


def _reason(asked: Asked, refusal: Refused) -> str:
    return asked.say(refusal.reason, f"{refusal.limit:,}")


def _turn_away(context: BotContext, asked: Asked, why: str) -> None:
    if asked.place.is_direct:
        context.outbox.send(f"{asked.job}/turned away", asked.place, notice(why))
    else:
        context.outbox.tell(Place(asked.channel, asked.thread_ts), asked.user, notice(why))


def _typed(asked: Asked) -> str:
    return valid_text(plain_text(asked.text[:MAX_QUESTION_CHARS], lambda _: ""))


def _question(context: BotContext, asked: Asked) -> str:
    names = {context.team["user_id"]: ""}
    for id in [id for id in dict.fromkeys(MENTION.findall(asked.text)) if id not in names][:NAMES_LOOKED_UP]:
        with contextlib.suppress(SlackError):
            user = context.api.call("users_info", user=id)["user"]
            names[id] = user.get("real_name") or user["name"]
    return valid_text(plain_text(without_styles(asked.text), lambda id: names.get(id, f"@{id}"))).lstrip(",:，： \n")
