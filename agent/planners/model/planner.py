"""Lets a model choose each step. It sees the observations, and ends by calling `answer`."""

import json
import time
from typing import Any

from agent.answer.answer import Account
from agent.answer.draft import Draft
from agent.planners.model.budget import output_cap, prompt_tokens, tokens
from agent.planners.model.dialects import Item, Reply, Request, parsed
from agent.planners.model.drafts import FinalAnswer, draft_of
from agent.planners.model.endpoint import Endpoint, Overflow
from agent.planners.model.oversights import with_oversights
from agent.planners.model.prompt import briefing, recent, result_for_model, system_prompt
from agent.planners.planner import ModelError, Planner
from agent.results import Call
from agent.run import Run, Stop, StopReason
from audit.trail.records import ModelCall
from config.settings import ModelSettings

BRIEF_CHARS = 1_200  # of an observation, once the context has overflowed
TOO_LONG = "Your reply was cut off or empty, and has been discarded. Reply again, much more briefly."
TOO_SOON = "Not used. Call answer alone, once you have seen the results."
LAST_TURN = "This is your last turn. Call answer now, from the results above."


class ModelPlanner(Planner):
    def __init__(self, settings: ModelSettings) -> None:
        self.account = Account("model")
        self._endpoint = Endpoint(settings)
        self._model = settings.name or ""
        self._exchange: list[Item | tuple[Request, dict[str, Any]]] = []  # everything after the question
        self._awaited: list[Request] = []
        self._briefing = ""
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
        calls = [Call(it.name, parsed(it.arguments)) for it in reply.requests if it.name != FinalAnswer.tool]
        return calls or draft_of(
            parsed(reply.requests[0].arguments if reply.requests else reply.text), run, is_call=bool(reply.requests)
        )

    def reviewed(self, draft: Draft, run: Run) -> Draft:
        return with_oversights(draft, run)

    def _catch_up(self, run: Run) -> None:
        sent_back = "".join(["That answer was not shown. Mend it.", *(f"\n- {it}" for it in run.objections)])
        steps = iter(run.steps[len(run.steps) - sum(it.name != FinalAnswer.tool for it in self._awaited) :])
        for it in self._awaited:
            seen = (
                {"message": sent_back if run.objections else TOO_SOON}
                if it.name == FinalAnswer.tool
                else result_for_model(next(steps), run)
            )
            self._exchange.append((it, seen))
        if run.objections and not self._awaited:
            self._exchange.append({"role": "user", "content": sent_back})
        limits = run.settings.limits
        if run.steps and (run.turn == limits.turns or len(run.steps) == limits.tool_calls):
            self._exchange.append({"role": "user", "content": LAST_TURN})

    def _ask(self, run: Run) -> Reply:
        items, usage = self._conversation(run), self.account.usage
        estimate = prompt_tokens(items)
        cap = output_cap(run.settings.limits.tokens - usage["input_tokens"] - usage["output_tokens"] - estimate)
        began = time.monotonic()
        try:
            reply = self._endpoint.call(items, cap, run.deadline, run.writable)
        except ModelError as error:
            run.record(ModelCall(self._model, ms=_since(began), failure=error.why))
            if self._brief or not isinstance(error, Overflow):
                raise
            self._brief = True
            return self._ask(run)
        if not run.deadline.remaining:  # the run has stopped without this reply
            raise Stop(StopReason.TIME_LIMIT)
        # A server that reports no usage must not lift the limit.
        used = ModelCall(
            self._model, reply.input_tokens or estimate, reply.output_tokens or tokens(reply.items), _since(began)
        )
        usage["model_calls"] += 1
        usage["input_tokens"] += used.input_tokens
        usage["output_tokens"] += used.output_tokens
        run.record(used, with_next=reply.is_usable)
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
            kept = {name: observed[name] for name in ("step", "outcome") if name in observed}
            seen = json.dumps(kept | {"truncated": True, "start": seen[:BRIEF_CHARS]}, ensure_ascii=False)
        return self._endpoint.dialect.tool_result(request, seen)


def _since(began: float) -> int:
    return round((time.monotonic() - began) * 1000)
