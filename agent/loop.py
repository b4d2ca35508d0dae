"""The one loop behind every front door: decide, act, observe, and decide again until something says stop."""

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import structlog

from agent.answer.answer import Answer, conclude, interrupted
from agent.answer.checks.verdict import check
from agent.answer.draft import Draft
from agent.planners.planner import Planner
from agent.results import Call, Question, Result, Step
from agent.run import Run, Stop, StopReason
from agent.tools.observations import observed
from agent.tools.provenance import derived_from
from agent.tools.toolbox import execute, validate
from audit.trail.records import Called, Check
from connectors.background import start
from connectors.outcomes import Outcome

T = TypeVar("T")
PASSING = (Outcome.TIMEOUT, Outcome.UNAVAILABLE, Outcome.RATE_LIMITED)
GRACE_SECONDS = 0.25  # for work that stops at the deadline to report its own outcome

log = structlog.get_logger()


def investigate(run: Run, planner: Planner) -> Answer:
    """Always ends in an answer, unless the trail can't be written: then nothing more runs."""
    loop = Loop(run)
    try:
        draft = loop.pursue(planner)
    except Stop as stop:
        draft = interrupted(loop.run, stop)
    except KeyboardInterrupt:
        draft = interrupted(loop.run, Stop(StopReason.CANCELLED))
    finally:
        run.deadline.end()
    answer = conclude(loop.run, draft, planner.account)
    log.info("run stopped", status=answer.status, stop_reason=str(answer.stop_reason))
    return answer


class Loop:
    """The only thing that moves a run on. Everything else is handed the run as it stands."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def pursue(self, planner: Planner) -> Draft:
        """A draft that fails its checks goes back to the planner once, with the reasons."""
        self.run = self._in_time(start(self.run.with_memories))
        if self.run.sources.kept_from_model:
            self.run = self._in_time(start(lambda: planner.narrowed(self.run).with_memories()))
        has_failed = False
        while True:
            self._check_limits()
            self.run = replace(self.run, turn=self.run.turn + 1)
            decision = self._in_time(start(partial(planner.decide, self.run)))
            if not isinstance(decision, Draft):
                self.run = replace(self.run, objections=())
                self._act(decision)
                continue
            verdict = check(decision, self.run)
            passed, text = not verdict.objections, "\n".join(map(str, decision.written or ()))
            self.run.record(Check(passed, verdict.faults, text), with_next=passed)
            if passed:
                return planner.reviewed(verdict.draft, self.run)
            if has_failed:
                return interrupted(self.run, Stop(StopReason.CHECK_FAILED), verdict.draft.rests_on)
            self.run, has_failed = replace(self.run, objections=verdict.objections), True

    def record_call(self, step: Step) -> None:
        self.run.record(Called(step.n, step.call.tool, step.call.as_object(), step.derived_from))

    def record_result(self, step: Step) -> None:
        self.run = replace(self.run, steps=(*self.run.steps, step))
        self.run.record(observed(step))
        log.info("step", step=step.n, tool=step.call.tool[:40], outcome=str(step.result.outcome), ms=step.ms)

    def _check_limits(self) -> None:
        if self.run.cancelled.done():
            raise Stop(StopReason.CANCELLED)
        if not self.run.deadline.remaining:
            raise Stop(StopReason.TIME_LIMIT)
        if self.run.turn >= self.run.settings.limits.turns:
            raise Stop(StopReason.TURN_LIMIT)

    def _act(self, calls: list[Call]) -> None:
        run = self.run
        if all(_is_repeat(call, run.steps) for call in calls):
            raise Stop(StopReason.NO_PROGRESS)
        allowed = calls[: run.settings.limits.tool_calls - len(run.steps)]
        started = [self._begin(call, len(run.steps) + n) for n, call in enumerate(allowed, 1)]
        try:
            for _, future in started:
                self._in_time(future)
        finally:  # whatever ends the wait, each call that was recorded gets its observation
            for step, future in started:
                self.record_result(future.result() if future.done() and not future.exception() else step)
        if len(allowed) < len(calls):
            raise Stop(StopReason.TOOL_CALL_LIMIT)
        if any(isinstance(step.result.data, Question) for step in self.run.steps):
            raise Stop(StopReason.ASKED_USER)

    def _begin(self, call: Call, n: int) -> tuple[Step, Future[Step]]:
        """Records the intent, then starts the tool. The step stands as a timeout until a result replaces it."""
        run, tool = self.run, validate(call)
        origins = () if isinstance(tool, Result) else derived_from(tool, run.question, run.steps)
        step = Step(
            n, run.turn, call, Result(Outcome.TIMEOUT, message="The run stopped before this call ended."), origins
        )
        self.record_call(step)
        return step, start(partial(_timed, step, partial(execute, tool, run)))

    def _in_time(self, future: Future[T]) -> T:
        either: list[Future[Any]] = [future, self.run.cancelled]
        wait(either, self.run.deadline.remaining + GRACE_SECONDS, FIRST_COMPLETED)
        if not future.done():
            raise Stop(StopReason.CANCELLED if self.run.cancelled.done() else StopReason.TIME_LIMIT)
        return future.result()


def _is_repeat(call: Call, steps: tuple[Step, ...]) -> bool:
    """A call may be tried a second time only after a failure that can pass."""
    outcomes = [step.result.outcome for step in steps if step.call == call]
    return len(outcomes) > 1 or any(outcome not in PASSING for outcome in outcomes)


def _timed(step: Step, work: Callable[[], Result]) -> Step:
    began = time.monotonic()
    return replace(step, result=work(), ms=round((time.monotonic() - began) * 1000))
