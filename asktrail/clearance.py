"""Decides, at the moment of sending, whether a result that was worked out earlier may go to someone."""

from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from agent.catalog.grounds import Grounds, Sight, may_have, sight_of
from asktrail.workspace import Workspace
from audit.records import ModelCall, Observed, Started, read
from config.access import identify
from config.settings import Settings

_GROUNDS = TypeAdapter(Grounds)


def closed_to(email: str, grounds: Grounds, settings: Settings, *, in_channel: bool = False) -> list[str]:
    """The sources behind a result that this person may not now read as far, or may not show in a channel."""
    person = identify(settings, email)
    return [
        name
        for name, seen in grounds.items()
        if not may_have(person, name, seen, settings) or (in_channel and not settings.sources[name].public)
    ]


def saved(grounds: Grounds) -> dict[str, Any]:
    return dict(_GROUNDS.dump_python(grounds, mode="json"))


def restored(kept: dict[str, Any] | None, run_id: str | None, workspace: Workspace) -> Grounds:
    """An earlier release kept none. Its result is taken to hold the whole of each source that its run could use."""
    if kept is not None or not run_id:
        return _GROUNDS.validate_python(kept or {})
    settings, records = workspace.settings, [read(it) for it in workspace.trail.events(run_id)]
    started = next((it for it in records if isinstance(it, Started)), Started())
    names = {name for it in records if isinstance(it, Observed) for name in it.reached}
    if not names or any(isinstance(it, ModelCall) for it in records):
        names |= set(settings.sources if started.only is None else started.only)
    asker = identify(settings, started.asker)
    return {
        name: replace(sight_of(name, asker, settings), rules={}) if name in settings.sources else Sight("", {})
        for name in sorted(names)
    }
