"""The one loop behind every front door: decide, act, observe, and decide again until something says stop."""

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import structlog
from pydantic_core import to_jsonable_python

from agent.answer.answer import Answer, conclude, interrupted
from agent.answer.checks.verdict import Verdict, check
from agent.answer.unmatched import unmatched_terms
from agent.results import Call, Question, Result, Step
from agent.run import Draft, Planner, Run, Stop, StopReason
from agent.tools.observations import observation
from agent.tools.provenance import derived_from
from agent.tools.toolbox import execute, validate
from connectors.background import start
from connectors.outcomes import Outcome

T = TypeVar("T")
PASSING = (Outcome.TIMEOUT, Outcome.UNAVAILABLE, Outcome.RATE_LIMITED)
GRACE_SECONDS = 0.25  # for work that stops at the deadline to report its own outcome

log = structlog.get_logger()


def investigate(run: Run, planner: Planner) -> Answer:
    """Always ends in an answer, unless the trail can't be written: then nothing more runs."""
    try:
        verdict = _pursue(run, planner)
    except Stop as stop:
        verdict = interrupted(run, stop)
    except KeyboardInterrupt:
        verdict = interrupted(run, Stop(StopReason.CANCELLED))
    finally:
        run.deadline.end()
    return record_stop(run, verdict, planner.name)


def record_stop(run: Run, verdict: Verdict, planner: str) -> Answer:
    answer = conclude(run, verdict, planner)
    said = {name: value for name, value in answer.as_json().items() if name != "steps"}
    run.record("run_stopped", said | unmatched_terms(verdict.draft, run.steps))
    log.info("run stopped", status=answer.status, stop_reason=str(answer.stop_reason))
    return answer


def _pursue(run: Run, planner: Planner) -> Verdict:
    while True:
        _check_limits(run)
        run.turn += 1
        decision = _in_time(start(partial(planner.decide, run)), run)
        if not isinstance(decision, Draft):
            _act(decision, run)
        elif not (verdict := _checked(decision, run)).objections:
            return verdict


def _check_limits(run: Run) -> None:
    limits = run.settings.limits
    if run.cancelled.done():
        raise Stop(StopReason.CANCELLED)
    if not run.deadline.remaining:
        raise Stop(StopReason.TIME_LIMIT)
    if run.usage.tokens >= limits.tokens:
        raise Stop(StopReason.TOKEN_LIMIT)
    if run.turn >= limits.turns:
        raise Stop(StopReason.TURN_LIMIT)


def _checked(draft: Draft, run: Run) -> Verdict:
    """A draft that fails goes back to the planner once, with the reasons."""
    verdict = check(draft, run)
    passed = not verdict.objections
    run.record("answer_checked", {"passed": passed, "checks": verdict.faults, "draft": draft.text}, with_next=passed)
    if verdict.objections and run.objections:
        raise Stop(StopReason.CHECK_FAILED)
    run.objections += verdict.objections
    return verdict


def _act(calls: list[Call], run: Run) -> None:
    if all(_is_repeat(call, run.steps) for call in calls):
        raise Stop(StopReason.NO_PROGRESS)
    allowed = calls[: run.settings.limits.tool_calls - len(run.steps)]
    started = [_begin(call, len(run.steps) + n, run) for n, call in enumerate(allowed, 1)]
    try:
        for _, future in started:
            _in_time(future, run)
    finally:  # whatever ends the wait, each call that was recorded gets its observation
        for step, future in started:
            record_result(future.result() if future.done() and not future.exception() else step, run)
    if len(allowed) < len(calls):
        raise Stop(StopReason.TOOL_CALL_LIMIT)
    if any(isinstance(step.result.data, Question) for step in run.steps):
        raise Stop(StopReason.ASKED_USER)


def _is_repeat(call: Call, steps: list[Step]) -> bool:
    """A call may be tried a second time only after a failure that can pass."""
    outcomes = [step.result.outcome for step in steps if step.call == call]
    return len(outcomes) > 1 or any(outcome not in PASSING for outcome in outcomes)


def _begin(call: Call, n: int, run: Run) -> tuple[Step, Future[Step]]:
    """Records the intent, then starts the tool. The step stands as a timeout until a result replaces it."""
    tool = validate(call)
    origins = () if isinstance(tool, Result) else derived_from(tool, run.question, run.steps)
    unfinished = Result(Outcome.TIMEOUT, message="The run stopped before this call ended.")
    step = Step(n, run.turn, call, unfinished, origins)
    record_call(step, run)
    return step, start(partial(_timed, step, partial(execute, tool, run)))


def _timed(step: Step, work: Callable[[], Result]) -> Step:
    began = time.monotonic()
    return replace(step, result=work(), ms=round((time.monotonic() - began) * 1000))


def record_call(step: Step, run: Run) -> None:
    call = {"tool": step.call.tool, "arguments": step.call.as_object()}
    run.record("tool_called", {"step": step.n, **call, "derived_from": list(step.derived_from)})


def record_result(step: Step, run: Run) -> None:
    run.steps.append(step)
    seen = {"step": step.n, "outcome": step.result.outcome, "ms": step.ms, "reached": step.result.reached}
    seen |= {"sources": step.result.citations, "result": observation(step)}
    run.record("tool_observed", to_jsonable_python(seen))
    log.info("step", step=step.n, tool=step.call.tool[:40], outcome=str(step.result.outcome), ms=step.ms)


def _in_time(future: Future[T], run: Run) -> T:
    either: list[Future[Any]] = [future, run.cancelled]
    wait(either, run.deadline.remaining + GRACE_SECONDS, FIRST_COMPLETED)
    if not future.done():
        raise Stop(StopReason.CANCELLED if run.cancelled.done() else StopReason.TIME_LIMIT)
    return future.result()
