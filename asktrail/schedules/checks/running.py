"""Runs a schedule's question or query, once it is sure that what the last run stood on is still there."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from agent.answer.answer import Account, Answer, conclude
from agent.answer.draft import Draft
from agent.direct import Lookups
from agent.loop import investigate
from agent.planners.choice import planner_for
from agent.results import Rows
from agent.run import Run
from asktrail.request import Request
from asktrail.schedules.checks.dependencies import Footing, Loss
from asktrail.schedules.checks.findings import steps_used
from asktrail.schedules.checks.last_run import Memory, recall
from asktrail.schedules.checks.pinning import PinnedPlanner, pin_of
from asktrail.schedules.subscription import Subscription
from asktrail.schedules.wording import voice
from asktrail.workspace import Workspace
from config.schedules import ScheduleSettings
from config.settings import ModelSettings, Settings
from connectors.deadline import Deadline
from connectors.outcomes import Gap, Outcome


@dataclass(frozen=True)
class Ran:
    answer: Answer
    memory: Memory  # for the next run, should this one prove good
    hollow: tuple[str, ...] = ()  # why the answer means nothing, though it ran


def run_schedule(
    workspace: Workspace, settings: Settings, name: str, schedule: ScheduleSettings, request: Request
) -> Ran:
    memory = recall(workspace, name, schedule)
    workspace.sandbox.warm()
    named = "none" if schedule.sql or memory.pin else "model" if _model(schedule, settings).name else "builtin"
    with workspace.run(request, named, settings.limits.seconds, settings) as run:
        return answered(run, workspace.folder, name, schedule, memory)


def answered(run: Run, folder: Path, name: str, schedule: ScheduleSettings, memory: Memory) -> Ran:
    if isinstance(schedule, Subscription):
        run = replace(run, earlier_turns=[it.as_turn(run.today) for it in schedule.earlier])
        advice = voice(run.language)("subscription_afresh")
    else:
        advice = voice(run.language)("schedule_afresh", shlex.quote(name))
    if losses := Footing(run, folder).lost(memory.supports):
        return Ran(_without_footing(run, losses, advice), memory)
    run = run if schedule.sql else run.with_memories()
    pin = memory.pin if memory.pin and memory.pin.holds_for(run) else None
    if schedule.sql:
        answer = Lookups(run).answer_with_sql(schedule.sql)
    else:
        answer = investigate(run, PinnedPlanner(pin, advice) if pin else planner_for(_model(schedule, run.settings)))
    footing = Footing(replace(run, deadline=Deadline(run.settings.limits.seconds)), folder)
    steps = steps_used(answer)
    queries = [schedule.sql] if schedule.sql else [it.sql for step in steps if isinstance(it := step.result.data, Rows)]
    hollow = (reason for sql in queries for reason in footing.hollow(sql, is_fixed=bool(schedule.sql)))
    memory = replace(memory, supports=footing.under(steps), pin=pin or pin_of(answer, run))
    return Ran(answer, memory, tuple(dict.fromkeys(hollow)))


def _model(schedule: ScheduleSettings, settings: Settings) -> ModelSettings:
    """A subscription stays with the planner whose reading its owner saw."""
    return ModelSettings() if isinstance(schedule, Subscription) and schedule.planner == "builtin" else settings.model


def _without_footing(run: Run, losses: dict[Loss, str], advice: str) -> Answer:
    said = [it for it in losses if isinstance(it, str)]
    gaps = [it if isinstance(it, Gap) else Gap(source, Outcome.NOT_FOUND) for it, source in losses.items()]
    return conclude(run, Draft(unanswered=(*said, advice) if said else (), gaps=tuple(gaps)), Account("builtin"))
