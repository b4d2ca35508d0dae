"""Decides, at the moment of sending, whether a result that was worked out earlier may go to someone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import TypeAdapter

from agent.catalog.grounds import Grounds, Sight, marks_of, may_have, sight_of
from asktrail.review.story import Story, story_of
from asktrail.review.withholding import why_withheld
from asktrail.workspace_state import WorkspaceState
from audit.trail.records import ModelCall, Observed, Started, read
from audit.trail.writer import AmbiguousRunError
from config.access import Asker, identify, public_sources
from config.settings import Settings

_GROUNDS = TypeAdapter(Grounds)


class Withheld(Exception):
    """Why a person can't have a run's answer. Anyone may be told the names of sources."""

    def __init__(self, reason: Literal["missing", "damaged", "closed"], sources: Sequence[str] = ()) -> None:
        super().__init__(reason)
        self.reason, self.sources = reason, sources


def cleared(workspace: WorkspaceState, run_id: str, person: Asker, *, in_channel: bool = False) -> Story:
    """A recorded run, for anyone who may now read all that it rests on. Its `stop` is None while it goes on.

    It takes a whole id. Being an auditor counts for nothing here, and nor does having asked it."""
    settings, trail = workspace.settings, workspace.trail
    try:
        events = trail.events(run_id, even_damaged=True)
    except AmbiguousRunError:
        events = []
    if not events or events[0].run_id != run_id:
        raise Withheld("missing")
    story = story_of(events)
    if not story.start or any(it.is_damaged for it in events):
        raise Withheld("damaged")
    sights, names = story.start.sights, _rests_on(story, settings)
    if sights is None:  # an earlier release didn't record which table rules bound the asker
        if story.asked.asker != person.email or why_withheld(events, person, settings):
            raise Withheld("closed")
        closed = []
    else:
        closed = [it for it in names if not may_have(person, it, sights.get(it, ()), settings)]
    if in_channel:
        closed += [it for it in names if it not in public_sources(settings) and it not in closed]
    if closed:
        raise Withheld("closed", closed)
    return story


def _rests_on(story: Story, settings: Settings) -> list[str]:
    """A model may repeat anything in its prompt, and a decline or an assumption may name anything in the catalog."""
    asked, stop = story.asked, story.stop
    readable = list(settings.sources) if asked.readable is None else asked.readable
    were_open = [it for it in readable if asked.only is None or it in asked.only]
    has_more = stop and (stop.assumptions or stop.memories or stop.on_memories or stop.proposal or story.model_calls)
    is_plain = stop and stop.status == "answered" and not has_more
    is_traced = all(it.seen.outcome == "ok" and it.seen.reached for it in story.steps.values())
    return [it for it in were_open if it in story.sources] if is_plain and is_traced else were_open


def closed_to(email: str, grounds: Grounds, settings: Settings, *, in_channel: bool = False) -> list[str]:
    """The sources behind a result that this person may not now read as far, or may not show in a channel."""
    person = identify(settings, email)
    return [
        name
        for name, seen in grounds.items()
        if not may_have(person, name, marks_of(seen), settings) or (in_channel and not settings.sources[name].public)
    ]


def saved(grounds: Grounds) -> dict[str, Any]:
    return dict(_GROUNDS.dump_python(grounds, mode="json"))


def restored(kept: dict[str, Any] | None, run_id: str | None, workspace: WorkspaceState) -> Grounds:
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
