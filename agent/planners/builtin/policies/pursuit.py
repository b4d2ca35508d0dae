"""What the policies for each kind of goal share: looking up a step, or saying that it is needed."""

from dataclasses import dataclass
from typing import Any

from agent.answer.draft import Block
from agent.answer.wording import Wording
from agent.results import Call, Missing, Step
from agent.run import Run
from connectors.outcomes import Gap

MAX_LEADS = 3


class Needs(Exception):
    """The goal can't go on until these calls have been made."""

    def __init__(self, *calls: Call) -> None:
        self.calls = calls


@dataclass(frozen=True)
class Finding:
    blocks: tuple[Block, ...] = ()
    missing: tuple[Missing, ...] = ()
    unanswered: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()
    assumptions: tuple[str, ...] = ()

    def __add__(self, other: "Finding") -> "Finding":
        return Finding(**{name: mine + getattr(other, name) for name, mine in vars(self).items()})


class Pursuit:
    def __init__(self, run: Run) -> None:
        self.run, self.wording, self.say = run, Wording(run), run.say

    def observed(self, *calls: Call) -> list[Step]:
        steps = [next((step for step in reversed(self.run.steps) if step.call == call), None) for call in calls]
        if None in steps:
            raise Needs(*(call for call, step in zip(calls, steps, strict=True) if step is None))
        return [step for step in steps if step]

    def look(self, tool: str, **arguments: Any) -> Step:
        return self.observed(Call(tool, arguments))[0]

    def shortfall(self, step: Step) -> Finding:
        """Failed sources need no words here: the gaps are worked out from the steps."""
        if step.result.missing:
            return Finding(missing=(step.result.missing,))
        return Finding(unanswered=() if step.result.gaps else (self.say("cannot_query", step.result.message),))
