"""Lets a model choose each step. It sees the observations, and its last reply is the draft answer."""

import json
import re
import time
from functools import cache
from typing import Any

from agent.answer.gaps import still_missing
from agent.planners.model.dialects import Item, Reply, Request, parsed
from agent.planners.model.endpoint import Endpoint, Overflow
from agent.planners.model.prompt import ASSUMED, UNCONFIRMED, advice, briefing, recent, system_prompt
from agent.results import Call
from agent.run import Draft, ModelError, Run, Stop, StopReason
from agent.tools.observations import observation
from agent.tools.toolbox import specifications
from config.settings import ModelSettings

MAX_OUTPUT_TOKENS = 8_000  # reasoning included
MIN_OUTPUT_TOKENS = 100
BRIEF_CHARS = 1_200  # of an observation, once the context has overflowed
TOO_LONG = "Your reply was cut off or empty, and has been discarded. Reply again, much more briefly."
LAST_TURN = "This is your last turn. Answer now from the results above."
# Other ways in which models write [1].
_ODD_MARKER = re.compile(r"[\[(（【](?:step|步驟)\s*(\d+)[\])）】]|(?:【|［|\[\^)(\d+)[\]】］]", re.IGNORECASE)


class ModelPlanner:
    name = "model"

    def __init__(self, settings: ModelSettings) -> None:
        self._endpoint = Endpoint(settings)
        self._model = settings.name
        self._exchange: list[Item | tuple[Request, dict[str, Any]]] = []  # everything after the question
        self._awaited: list[Request] = []
        self._briefing = ""
        self._objections = 0
        self._brief = False

    def decide(self, run: Run) -> list[Call] | Draft:
        self._catch_up(run)
        reply = self._ask(run)
        if not reply.is_usable:
            self._exchange.append({"role": "user", "content": TOO_LONG})
            reply = self._ask(run)
        if not reply.is_usable:
            raise ModelError("model_cut_off" if reply.cut_off else "model_malformed")
        self._exchange += reply.items
        self._awaited = reply.requests
        return [Call(it.name, parsed(it.arguments)) for it in reply.requests] or _draft(reply.text, run)

    def _catch_up(self, run: Run) -> None:
        steps = run.steps[len(run.steps) - len(self._awaited) :]
        self._exchange += zip(self._awaited, (observation(it) | advice(it, run) for it in steps), strict=True)
        if objections := run.objections[self._objections :]:
            faults = "".join(f"\n- {objection}" for objection in objections)
            self._exchange.append({"role": "user", "content": f"That answer failed its checks. Mend it.{faults}"})
            self._objections = len(run.objections)
        limits = run.settings.limits
        if run.steps and (run.turn == limits.turns or len(run.steps) == limits.tool_calls):
            self._exchange.append({"role": "user", "content": LAST_TURN})

    def _ask(self, run: Run) -> Reply:
        items = self._conversation(run)
        estimate = _tokens(items) + _tool_tokens()
        room = run.settings.limits.tokens - run.usage.tokens - estimate
        if room < MIN_OUTPUT_TOKENS:
            raise Stop(StopReason.TOKEN_LIMIT)
        began = time.monotonic()
        try:
            reply = self._endpoint.call(items, min(room, MAX_OUTPUT_TOKENS), run.deadline)
        except ModelError as error:
            run.record("model_called", {"model": self._model, "failure": error.why, "ms": _since(began)})
            if self._brief or not isinstance(error, Overflow):
                raise
            self._brief = True
            return self._ask(run)
        if not run.deadline.remaining:  # the run has stopped without this reply
            raise Stop(StopReason.TIME_LIMIT)
        # A server that reports no usage must not lift the limit.
        used = {
            "input_tokens": reply.input_tokens or estimate,
            "output_tokens": reply.output_tokens or _tokens(reply.items),
        }
        run.usage.model_calls += 1
        run.usage.input_tokens += used["input_tokens"]
        run.usage.output_tokens += used["output_tokens"]
        run.record("model_called", {"model": self._model, **used, "ms": _since(began)}, with_next=reply.is_usable)
        if reply.refused:
            raise ModelError("model_refused")
        return reply

    def _conversation(self, run: Run) -> list[Item]:
        items: list[Item] = [{"role": "system", "content": system_prompt(run)}]
        for turn in recent(run.history, 0 if self._brief else run.settings.limits.tokens):
            items += [
                {"role": "user", "content": turn.question},
                {"role": "assistant", "content": turn.text[:1_000] or "…"},
            ]
        self._briefing = self._briefing or briefing(run)
        items.append({"role": "user", "content": self._briefing})
        for entry in self._exchange:
            items.append(entry if isinstance(entry, dict) else self._observation(*entry))
        return items

    def _observation(self, request: Request, observed: dict[str, Any]) -> Item:
        seen = json.dumps(observed, ensure_ascii=False, separators=(",", ":"))
        if self._brief and len(seen) > BRIEF_CHARS:
            kept = {name: observed[name] for name in ("step", "outcome")}
            seen = json.dumps(kept | {"truncated": True, "start": seen[:BRIEF_CHARS]}, ensure_ascii=False)
        return self._endpoint.dialect.tool_result(request, seen)


def _draft(text: str, run: Run) -> Draft:
    findings, marked = list[str](), {UNCONFIRMED: list[str](), ASSUMED: list[str]()}
    for line in _ODD_MARKER.sub(lambda it: f"[{it[1] or it[2]}]", text).strip().splitlines():
        plain = line.replace("：", ":")
        if not (mark := next((mark for mark in marked if mark in plain), None)):
            findings.append(line)
            continue
        before, _, after = plain.partition(mark)
        if before.strip("-* "):
            findings.append(before)
        if remark := after.strip("*<> "):
            marked[mark].append(remark[:300])
    assumptions, unanswered = tuple(it.rstrip(".。") for it in marked[ASSUMED]), tuple(marked[UNCONFIRMED])
    return Draft("\n".join(findings).strip(), assumptions, still_missing(run.steps), unanswered, is_free_prose=True)


def _tokens(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace")) // 4


@cache
def _tool_tokens() -> int:
    return _tokens(specifications())


def _since(began: float) -> int:
    return round((time.monotonic() - began) * 1000)
