"""Chooses a run's planner."""

from dataclasses import replace

from agent.answer.draft import Draft
from agent.catalog.sources import Sources
from agent.planners.builtin.conversation import understand
from agent.planners.builtin.goals import Define, Explain, Goal, Measure, NotUnderstood, Scan, Tour, Unclear
from agent.planners.builtin.planner import BuiltinPlanner
from agent.planners.planner import ModelError, Planner
from agent.planners.verified.planner import VerifiedFirst
from agent.results import Call
from agent.run import Run, Stop, StopReason
from config.settings import ModelSettings
from connectors.outcomes import Kind


def planner_for(settings: ModelSettings) -> Planner:
    if not settings.name:
        return VerifiedFirst(BuiltinPlanner())
    from agent.planners.model.planner import ModelPlanner  # the SDK takes most of a second to import

    return VerifiedFirst(_ModelFirst(ModelPlanner(settings)))


class _ModelFirst(Planner):
    """The model, unless it fails or may not see what is asked about. Then the built-in planner, and it says so."""

    def __init__(self, model: Planner) -> None:
        self._planner, self.account, self._failure = model, model.account, ""

    def narrowed(self, run: Run) -> Run:
        if not _needs_kept_source(run, for_model := run.sources.for_model()):
            return replace(run, sources=for_model)
        self._planner = BuiltinPlanner()
        self.account.planner, self.account.notice = "builtin", run.say("kept_so_builtin")
        return run

    def decide(self, run: Run) -> list[Call] | Draft:
        try:
            decision = self._planner.decide(run)
        except ModelError as error:
            self._planner, self._failure, self.account.model_failed = BuiltinPlanner(), run.say(error.why), True
            decision = self._planner.decide(run)
        if self._failure and isinstance(decision, Draft) and decision.reason is StopReason.NOT_UNDERSTOOD:
            raise Stop(StopReason.MODEL_ERROR, self._failure)
        if self._failure:
            self.account.planner, self.account.notice = "builtin", run.say("fallback", self._failure)
        return decision

    def reviewed(self, draft: Draft, run: Run) -> Draft:
        return self._planner.reviewed(draft, run)


def _needs_kept_source(run: Run, for_model: Sources) -> bool:
    def needs(goal: Goal) -> bool:
        if isinstance(goal, Measure | Explain):
            behind = run.sources.behind(run.catalog.tables[goal.table]) if goal.table else []
            return bool(set(behind) & set(run.sources.kept_from_model))
        if isinstance(goal, Scan | Tour):  # both take in every source
            return isinstance(goal, Tour) or run.sources.readable(Kind.TABLES) != for_model.readable(Kind.TABLES)
        kind = Kind.DOCUMENTS if isinstance(goal, Define) else Kind.PROJECTS
        return bool(run.sources.readable(kind)) and not for_model.readable(kind)

    run.await_sources(projects=False)
    try:
        return any(map(needs, understand(run)))
    except (NotUnderstood, Unclear):
        return False
