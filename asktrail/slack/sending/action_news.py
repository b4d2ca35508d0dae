"""Tells approvers that they are needed, and a conversation what came of its proposal. It needs no queue."""

from asktrail.actions.rights import approvers_of, asker_of, may_see, objection
from asktrail.actions.wording import voice
from asktrail.slack.messages.blocks import Message, pack, small_print
from asktrail.slack.messages.proposals import proposal_parts, result_view
from asktrail.slack.sending.ledger import Place
from asktrail.slack.sending.reports import Reports
from asktrail.workspace import Workspace
from audit.state.actions import Action, Person

MAX_APPROVERS = 20


def announce(workspace: Workspace, action: Action) -> bool:
    """Each person gets each piece of news once, however often this is called. False if some did not get it."""
    settings, reports, key = workspace.settings, Reports(workspace), f"action {action.marker}/{action.news}"

    def send(person: Person, message: Message) -> bool:
        def may() -> bool:
            return may_see(asker_of(person, workspace.settings), action, workspace.settings)

        return not may() or reports.send(f"{key}/{person.email}", person.email, dict(message), None, may) == "sent"

    if action.state == "proposed":
        if not objection(asker_of(action.author, settings), action, settings):
            return True  # its author can approve it
        asking = small_print(voice(action.language)("please_decide", action.author.email))
        message = pack([*asking, *proposal_parts(action, settings)])
        return all([send(Person(it), message) for it in approvers_of(action, settings)[:MAX_APPROVERS]])  # noqa: C419

    message, told = result_view(action, settings), []
    if action.front_door == "slack":
        asker = action.author if action.author.email == action.asker else Person(action.asker)
        told.append(_in_conversation(workspace, reports, action, key, message) or send(asker, message))
    if action.state == "unknown" and not (told and action.decider.email == action.asker):
        told.append(send(action.decider, message))
    return all(told)


def _in_conversation(workspace: Workspace, reports: Reports, action: Action, key: str, message: Message) -> bool:
    """False if it is to go to the asker alone: nothing is posted where the tracker may no longer be shown."""
    if not action.slack_place:
        return False
    channel, thread_ts = action.slack_place
    is_direct = Place(channel).is_direct

    def may() -> bool:
        settings = workspace.settings
        shown = (settings.sources.get(it) for it in (action.content.source, *action.rests_on))
        is_public = is_direct or all(it and it.public for it in shown)
        return is_public and may_see(asker_of(Person(action.asker), settings), action, settings)

    to = action.asker if is_direct else channel
    return may() and reports.send(key, to, dict(message), None, may, thread_ts) != "failed"
