"""An answer before it is checked and put together."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.answer.write_request import WriteRequest
from agent.results import Missing, Question
from agent.run import StopReason
from audit.state.memories import Memory
from audit.trail.records import Part, Proposal, ShortfallKind, Shown
from connectors.outcomes import Gap

Block = Part | Shown


@dataclass(frozen=True)
class Written:
    """One part, as a model wrote it."""

    text: str = ""
    cites: tuple[str, ...] = ()  # steps, or rows of them
    show: int | None = None

    def __str__(self) -> str:
        return " ".join(
            filter(None, [self.text, *(f"[{it}]" for it in self.cites), f"(show {self.show})" * bool(self.show)])
        )


@dataclass(frozen=True)
class Draft:
    """It holds only findings; code words the rest around them. Code's own are `blocks`, and a model's are `written`."""

    blocks: tuple[Block, ...] = ()
    written: tuple[Written, ...] | None = None
    assumptions: tuple[str, ...] = ()
    missing: tuple[Missing, ...] = ()
    unanswered: tuple[str, ...] = ()  # sentences on parts of the question that were left open
    gaps: tuple[Gap, ...] = ()  # beyond those that the steps show
    reason: StopReason = StopReason.FINAL_ANSWER
    unknown_words: tuple[str, ...] = ()  # why it was not understood
    offer: Question | None = None  # readings that the asker may pick from
    malformed: str = ""  # what was wrong with the call that should have held it
    remembered: tuple[Memory, ...] = ()  # that the planner itself drew on
    write: WriteRequest | None = None  # that the planner was asked for
    proposal: Proposal | None = None  # what came of that
    declined: tuple[tuple[str, ShortfallKind], ...] = ()  # or why nothing did

    @property
    def rests_on(self) -> list[int]:
        steps = (it.step for block in self.blocks for it in (block.pieces if isinstance(block, Part) else [block]))
        return sorted(set(steps) - {0})


def once(blocks: Sequence[Block]) -> tuple[Block, ...]:
    return tuple(it for n, it in enumerate(blocks) if it not in blocks[:n])
