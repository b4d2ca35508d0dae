"""What the loop asks of a planner."""

from agent.answer.answer import Account
from agent.answer.draft import Draft
from agent.results import Call
from agent.run import Run


class ModelError(Exception):
    """The model can't be used for this run. `why` names the sentence that says why."""

    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why


class Planner:
    account: Account

    def narrowed(self, run: Run) -> Run:
        """Asked first, where some source may not be sent to a model: the run as this planner may see it."""
        return run

    def decide(self, run: Run) -> list[Call] | Draft:
        """Calls that don't depend on each other, or the answer. May raise Stop."""
        raise NotImplementedError

    def reviewed(self, draft: Draft, run: Run) -> Draft:
        """A draft that passed its checks, with whatever the asker should know that it left out."""
        return draft
