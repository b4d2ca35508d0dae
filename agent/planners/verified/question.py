"""What is kept of an answer that a steward marked as right. It holds no figures, only how to get them."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from pydantic import TypeAdapter

from agent.results import Call
from audit.state.memories import Memory


@dataclass(frozen=True)
class Lookup:
    tool: str
    arguments: dict[str, Any]
    row: int = 0  # with `column`, the first cell of its result that the answer stated
    column: str = ""


@dataclass(frozen=True)
class Verified:
    """The body of a memory, whose words are the question."""

    reads: str  # the question, with the names that were taught by then replaced
    lookups: tuple[Lookup, ...]
    day: date  # that its relative periods were counted from
    run_id: str
    tables: tuple[str, ...]
    swappable: tuple[str, ...] = ()  # the columns whose value in the question may be another
    cues: tuple[str, ...] = ()
    plain_words: tuple[str, ...] = ()  # with the cues, they spare reading most questions that differ
    fingerprint: str = ""  # of what its words and its queries meant

    @staticmethod
    def of(memory: Memory) -> "Verified":
        return _BODY.validate_python(memory.body)

    @property
    def body(self) -> dict[str, Any]:
        return dict(_BODY.dump_python(self, mode="json"))

    @property
    def calls(self) -> list[Call]:
        return [Call(it.tool, it.arguments) for it in self.lookups]


_BODY = TypeAdapter(Verified)
