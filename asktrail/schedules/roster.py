"""Every schedule, whether it is in the settings or in the store. Both are read afresh for each decision."""

import json
import re
from functools import lru_cache

import structlog

from asktrail.schedules.subscription import PREFIX, Subscription
from asktrail.workspace import Workspace
from audit.state.subscriptions import Stored, SubscriptionStore
from config.schedules import ScheduleSettings
from config.settings import Settings

log = structlog.get_logger()


def store_of(workspace: Workspace) -> SubscriptionStore:
    return SubscriptionStore(workspace.database, workspace.trail.key)


def subscriptions(workspace: Workspace, owner: str | None = None) -> list[Subscription]:
    """Paused ones too."""
    return [it for stored in store_of(workspace).live(owner) if (it := _read(stored))]


def in_force(workspace: Workspace, name: str, settings: Settings | None = None) -> ScheduleSettings | None:
    """None if it is paused, has ended or was removed."""
    if schedule := (settings or workspace.settings).schedules.get(name):
        return schedule
    number = re.fullmatch(rf"{PREFIX}([1-9][0-9]{{0,11}})", name)
    stored = store_of(workspace).get(int(number[1])) if number else None
    return _read(stored) if stored and stored.state == "active" else None


@lru_cache(maxsize=10_000)  # the clock reads them all every second
def _read(stored: Stored) -> Subscription | None:
    try:
        return Subscription.model_validate({**json.loads(stored.data), "id": stored.id, "state": stored.state})
    except (ValueError, TypeError):  # one damaged row must not stop the clock for everyone
        log.error("a subscription is damaged, and is left out", subscription=stored.id)
        return None
