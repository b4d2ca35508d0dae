"""A steward at work in a workspace."""

from dataclasses import dataclass, replace
from datetime import date

from agent.language.wording.voice import Voice
from asktrail.memory.managing import Memories, Refused
from asktrail.request import Request
from asktrail.workspace import Workspace
from audit.state.memories import Memory
from config.access import Asker


@dataclass(frozen=True)
class Steward:
    """Make one for each request. It raises `Refused` for a person who is no steward."""

    memories: Memories

    def __post_init__(self) -> None:
        self.memories.require_steward()

    @property
    def workspace(self) -> Workspace:
        return self.memories.workspace

    @property
    def person(self) -> Asker:
        return self.memories.person

    @property
    def say(self) -> Voice:
        return self.memories.say

    def refusal(self, reason: str, *values: object) -> Refused:
        return Refused(self.memories.language, reason, *values)

    def request(self, question: str, day: date | None = None, trying: tuple[Memory, ...] = ()) -> Request:
        """With the steward's own access, and the definitions that everyone shares."""
        return replace(self.memories.request(question, personal=False), today=day, trying=trying)
