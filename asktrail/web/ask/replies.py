"""What a viewer is shown in reply to one of their messages. Access is decided here, each time."""

from dataclasses import dataclass

from asktrail.answering.exchanges import Exchange
from asktrail.clearance import Withheld, cleared
from asktrail.web.ask.view import AnswerView
from asktrail.workspace import Workspace
from config.access import Asker


@dataclass(frozen=True)
class Reply:
    exchange: Exchange
    view: AnswerView | None = None  # none before its run starts, and if it has no run or is withheld
    withheld: Withheld | None = None


def reply_to(exchange: Exchange, person: Asker, workspace: Workspace) -> Reply:
    """The reply to a request, such as to subscribe, may quote a figure of the answer that it is about."""
    run_id = exchange.handled.run_id if exchange.handled else exchange.run_id
    if not run_id or exchange.state == "failed":
        return Reply(exchange)
    try:
        story = cleared(workspace, run_id, person)
    except Withheld as withheld:
        return Reply(exchange, withheld=withheld)
    return Reply(exchange, None if exchange.handled else AnswerView(story))


def contacts_for(withheld: Withheld, workspace: Workspace) -> list[str]:
    sources = workspace.settings.sources
    return list(dict.fromkeys(sources[it].contact for it in withheld.sources if it in sources and sources[it].contact))
