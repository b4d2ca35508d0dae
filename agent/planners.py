"""Chooses a run's planner."""

from agent.builtin.planner import BuiltinPlanner
from agent.results import Call
from agent.run import Draft, ModelError, Planner, Run, Stop, StopReason
from agent.wording.templates import Voice
from config.settings import ModelSettings


def planner_for(settings: ModelSettings) -> Planner:
    if not settings.name:
        return BuiltinPlanner()
    from agent.model.planner import ModelPlanner  # the SDK takes most of a second to import

    return _WithFallback(ModelPlanner(settings))


class _WithFallback:
    """The model until it fails, then the built-in planner, and the answer says so."""

    def __init__(self, model: Planner) -> None:
        self._planner = model
        self._failure = ""
        self.name = model.name

    def decide(self, run: Run) -> list[Call] | Draft:
        say = Voice(run.language)
        try:
            decision = self._planner.decide(run)
        except ModelError as error:
            self._planner, self._failure = BuiltinPlanner(), say(error.why)
            decision = self._planner.decide(run)
        if not self._failure:
            return decision
        if isinstance(decision, Draft) and decision.reason is StopReason.NOT_UNDERSTOOD:
            raise Stop(StopReason.MODEL_ERROR, self._failure)
        self.name = self._planner.name
        run.notices[:] = [say("fallback", self._failure)]
        return decision
