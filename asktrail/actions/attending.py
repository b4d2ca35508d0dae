"""What is done for actions while nobody waits: finishing what is left over, and telling people in Slack."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import structlog

from asktrail.actions.sending import Sender
from asktrail.workspace import Workspace
from audit.state.actions import Action, ActionStore, Change
from audit.store.database import StoreError

TELLING_PAUSES = (1, 5, 30, 120)  # minutes

log = structlog.get_logger()


def attend(workspace: Workspace, *, at_once: bool = False) -> None:
    """`at_once` also takes those whose next try or look isn't due yet."""
    store, sender = ActionStore(workspace.database, workspace.trail.key), Sender(workspace)
    due = [*store.due(datetime.now(UTC)), *(store.open() if at_once else ())]
    for id in dict.fromkeys(it.id for it in due):
        try:
            tell(workspace, sender.advance(id, at_once=at_once))
        except StoreError:
            raise
        except Exception as error:  # one must not hold up the rest; its text may hold anything
            log.error("action failed", action=id, error=type(error).__name__)


def tell(workspace: Workspace, action: Action) -> None:
    """The page needs no telling, since it shows an action as it stands."""
    now = datetime.now(UTC)
    if action.news == action.told or (action.next_telling or now) > now:
        return
    is_told = True
    if workspace.settings.slack:
        from asktrail.slack.sending.action_news import announce

        is_told = announce(workspace, action)

    def noted(it: Action) -> Change:
        if is_told or it.tellings == len(TELLING_PAUSES):
            return replace(it, told=action.news, tellings=0, next_telling=None), None
        later = now + timedelta(minutes=TELLING_PAUSES[it.tellings])
        return replace(it, tellings=it.tellings + 1, next_telling=later), None

    ActionStore(workspace.database, workspace.trail.key).change(action.id, noted)
