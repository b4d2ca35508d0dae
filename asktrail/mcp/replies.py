"""What a client gets back: the same content as structure and as text, since many clients show a model only one."""

import json
from dataclasses import asdict
from typing import Any

from mcp import types

from agent.answer.answer import Answer
from agent.answer.gaps import gaps_of
from agent.run import Run, StopReason
from agent.tools.observations import observed
from agent.tools.shortfalls import gap_sentences, missing_sentence
from connectors.outcomes import Outcome

LOOKED = (Outcome.OK, Outcome.NOT_FOUND, Outcome.AMBIGUOUS)  # any other outcome is an error
_BESIDE_THE_TEXT = ("status", "thread", "run_id", "gaps", "sources")
_SAID_ELSEWHERE = ("step", "could_not_check")


def of_answer(answer: Answer, thread: str, *, is_declined: bool) -> types.CallToolResult:
    content = answer.as_json() | {"thread": thread}
    brief = _json({name: content[name] for name in _BESIDE_THE_TEXT})
    return _reply(content, answer.text, brief, is_error=is_declined or answer.stop_reason is StopReason.MODEL_ERROR)


def of_lookup(run: Run) -> types.CallToolResult:
    """No answer follows to say what a lookup missed, so its gaps come with it, closed sources included."""
    (step,) = run.steps
    result, seen = step.result, observed(step).result.as_json()
    missing = [result.missing] if result.missing else []
    gaps = list(dict.fromkeys([*gaps_of(run.steps, missing, run.sources), *result.unread]))
    content = {name: value for name, value in seen.items() if name not in _SAID_ELSEWHERE} | {
        "run_id": run.id,
        "gaps": [it.as_json() for it in gaps],
        "shortfalls": [*(missing_sentence(it, "en") for it in missing), *gap_sentences(gaps, run.sources.listed, "en")],
        "sources": [asdict(it) | {"retrieved_at": it.retrieved_at.isoformat()} for it in result.citations],
    }
    return _reply(content, _json(content), is_error=result.outcome not in LOOKED)


def refusal(outcome: Outcome, message: str) -> types.CallToolResult:
    content = {"outcome": outcome, "message": message}
    return _reply(content, _json(content), is_error=True)


def _reply(content: dict[str, Any], *texts: str, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(text=it) for it in texts],
        structured_content=json.loads(_json(content)),
        is_error=is_error,
    )


def _json(content: dict[str, Any]) -> str:
    return json.dumps(content, ensure_ascii=False, default=str)
