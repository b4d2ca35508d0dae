"""Chooses a run's planner."""

from agent.catalog.sources import Sources
from agent.language.wording.voice import Voice
from agent.planners.builtin.conversation import understand
from agent.planners.builtin.goals import Define, Goal, Measure, NotUnderstood, Unclear
from agent.planners.builtin.planner import BuiltinPlanner
from agent.results import Call
from agent.run import Draft, ModelError, Planner, Run, Stop, StopReason
from agent.tools.measures import find_measure
from config.settings import ModelSettings
from connectors.outcomes import Kind


def planner_for(settings: ModelSettings) -> Planner:
    if not settings.name:
        return BuiltinPlanner()
    from agent.planners.model.planner import ModelPlanner  # the SDK takes most of a second to import

    return _ModelFirst(ModelPlanner(settings))


class _ModelFirst:
    """The model, unless it fails or may not see what is asked about. Then the built-in planner, and it says so."""

    def __init__(self, model: Planner) -> None:
        self._planner = model
        self.name = model.name

    def decide(self, run: Run) -> list[Call] | Draft:
        say = Voice(run.language)
        if run.turn == 1 and run.sources.kept_from_model:
            if _needs_kept_source(run, for_model := run.sources.for_model()):
                self._planner = BuiltinPlanner()
                self.name, run.notices[:] = self._planner.name, [say("kept_so_builtin")]
            else:
                run.sources = for_model
        try:
            decision = self._planner.decide(run)
        except ModelError as error:
            self._planner, run.model_failure = BuiltinPlanner(), say(error.why)
            decision = self._planner.decide(run)
        if not run.model_failure:
            return decision
        if isinstance(decision, Draft) and decision.reason is StopReason.NOT_UNDERSTOOD:
            raise Stop(StopReason.MODEL_ERROR, run.model_failure)
        self.name, run.notices[:] = self._planner.name, [say("fallback", run.model_failure)]
        return decision


def _needs_kept_source(run: Run, for_model: Sources) -> bool:
    def needs(goal: Goal) -> bool:
        if isinstance(goal, Measure):
            measure = find_measure(goal.metric, run.catalog)
            return bool(measure and set(run.sources.behind(measure.table)) & set(run.sources.kept_from_model))
        kind = Kind.DOCUMENTS if isinstance(goal, Define) else Kind.PROJECTS
        return bool(run.sources.readable(kind)) and not for_model.readable(kind)

    run.await_sources(projects=False)
    try:
        return any(map(needs, understand(run)))
    except (NotUnderstood, Unclear):
        return False
