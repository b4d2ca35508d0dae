"""Finds the verified questions that a change of definitions has put out of date."""

from collections.abc import Sequence
from dataclasses import replace

from agent.planners.verified.meanings import is_current
from agent.planners.verified.question import Verified
from agent.run import Run
from asktrail.memory.managing import LOADING_SECONDS, Listed, Memories
from audit.state.memories import Memory


def asked_afresh(memory: Memory, preview: Run) -> Run:
    """With the memories that its words call for. They are laid over the preview's catalog, until the next call."""
    return replace(preview, question=memory.words, today=Verified.of(memory).day).with_memories()


def still_holds(memory: Memory, preview: Run) -> bool:
    asked = asked_afresh(memory, preview)
    is_read_alike = asked.question == Verified.of(memory).reads
    return is_read_alike and asked.memories.usable(memory) and is_current(memory, asked)


def readable(preview: Run) -> list[Memory]:
    recall = preview.with_memories().memories
    return list(filter(recall.is_visible, recall.verified))


def with_outdated(listed: Sequence[Listed], memories: Memories) -> list[Listed]:
    """Each takes a plan of its queries, so give only those that will be shown."""
    if not (verified := [it.memory for it in listed if it.memory.kind == "verified" and it.state == "in_force"]):
        return list(listed)
    preview = memories.workspace.preview(memories.request("", personal=False), LOADING_SECONDS)
    outdated = {it.id for it in verified if not still_holds(it, preview)}
    return [
        Listed(it.memory, "stale", memories.say("note_outdated")) if it.memory.id in outdated else it for it in listed
    ]
