"""A press under a proposal. Anyone who sees the buttons can press them, so Slack is asked who it was."""

from asktrail.actions.attending import tell
from asktrail.actions.deciding import Decider
from asktrail.actions.wording import Refusal
from asktrail.serving.jobs import Payload
from asktrail.slack.api import SlackError
from asktrail.slack.audience import email_of, objection_to_user
from asktrail.slack.context import BotContext
from asktrail.slack.messages.blocks import Message, notice, pack
from asktrail.slack.messages.proposals import PREFIX, edit_view, proposal_parts, result_view, standing_parts
from asktrail.slack.messages.views import voice
from asktrail.slack.sending.ledger import Place
from audit.state.actions import ActionStore, Person


def decide(context: BotContext, pressed: Payload) -> None:
    number = str(pressed["job"]).rpartition(" ")[2]
    id = int(number) if number.isdecimal() and len(number) < 19 else 0
    known = ActionStore(context.workspace.database).get(id)
    language, place = known.language if known else "en", Place(pressed["channel"], pressed["thread_ts"])
    if known and known.slack_place and known.slack_place[0] == place.channel:
        place = Place(*known.slack_place)  # a press on a message that one person sees comes without its thread
    try:
        user = context.api.call("users_info", user=pressed["user"])["user"]
        objection = objection_to_user(user, context.team, context.settings)
        reply = notice(voice(language)(objection)) if objection else _act(context, pressed, id, email_of(user), place)
    except SlackError:
        reply = notice(voice(language)("not_verified"))
    except Refusal as refusal:
        reply = notice(refusal.said(language))
    if reply:
        context.outbox.tell(place, pressed["user"], reply)


def _act(context: BotContext, pressed: Payload, id: int, email: str, place: Place) -> Message | None:
    """What the person is told, unless the conversation that they are in is told it."""
    workspace, verb = context.workspace, pressed["action"].removeprefix(PREFIX)
    decider = Decider(workspace, Person(email), "slack")
    if verb == "edit" and "edit" in decider.verbs(action := decider.get(id)):
        return edit_view(action)
    if verb in ("approve", "reject", "resend"):
        before = ActionStore(workspace.database).get(id)
        action = {"approve": decider.approve, "reject": decider.reject, "resend": decider.resend}[verb](id)
        is_news = bool(before and before.news != action.news)
    else:
        typed, is_news = pressed.get("typed"), False
        action = decider.edit(id, typed if verb == "title" else None, typed if verb == "text" else None)
    tell(workspace, action)
    if action.replaced_by:
        settings = workspace.settings
        return pack([*standing_parts(action, settings), *proposal_parts(decider.latest(id), settings)])
    is_told_here = is_news and action.slack_place == (place.channel, place.thread_ts)
    return None if is_told_here else result_view(action, workspace.settings)
