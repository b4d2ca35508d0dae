"""The two OpenAI APIs behind one shape. We keep the conversation; the endpoint is asked to store nothing."""

import json
import re
import uuid
from dataclasses import dataclass
from typing import Any, Protocol

from agent.planners.model.drafts import specifications

Item = dict[str, Any]


@dataclass(frozen=True)
class Request:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Reply:
    text: str
    requests: list[Request]
    items: list[Item]  # the reply as it has to be sent back on the next call
    input_tokens: int
    output_tokens: int
    cut_off: bool
    refused: bool

    @property
    def is_usable(self) -> bool:
        return not (self.cut_off or self.refused) and bool(self.requests or self.text.strip())


class Dialect(Protocol):
    path: str

    def body(self, items: list[Item], max_output: int | None, writable: tuple[str, ...] = ()) -> dict[str, Any]: ...

    def gives_way(self, refusal: str) -> bool:
        """Stops sending the option that a refusal blames. False if it blames none that we can do without."""

    def read(self, body: dict[str, Any]) -> Reply:
        """A broken body raises LookupError, TypeError, ValueError or AttributeError."""

    def tool_result(self, request: Request, content: str) -> Item: ...


class Responses:
    path = "/responses"

    def __init__(self) -> None:
        # Azure leaves it out unless asked, and then can't take the reasoning back. A model that has none refuses it.
        self._options = {"include": ["reasoning.encrypted_content"]}

    def body(self, items: list[Item], max_output: int | None, writable: tuple[str, ...] = ()) -> dict[str, Any]:
        tools = [{"type": "function", **tool, "strict": False} for tool in specifications(writable)]
        cap = {"max_output_tokens": max_output} if max_output else {}
        return {"input": items, "tools": tools, "store": False, **self._options, **cap}

    def gives_way(self, refusal: str) -> bool:
        return bool(re.search(r"encrypted.content|\binclude\b", refusal) and self._options.pop("include", None))

    def read(self, body: dict[str, Any]) -> Reply:
        if body.get("error") or body.get("status") in ("failed", "cancelled"):
            raise ValueError("the response failed")
        output, usage = body["output"], body.get("usage") or {}
        parts = [part for item in output if item["type"] == "message" for part in item["content"]]
        calls = [item for item in output if item["type"] == "function_call"]
        filtered = (body.get("incomplete_details") or {}).get("reason") == "content_filter"
        return Reply(
            text="".join(part["text"] for part in parts if part["type"] == "output_text"),
            requests=[Request(call["call_id"], str(call["name"]), _as_text(call["arguments"])) for call in calls],
            items=output,
            input_tokens=int(usage.get("input_tokens") or 0),
            output_tokens=int(usage.get("output_tokens") or 0),
            cut_off=body.get("status") == "incomplete",
            refused=filtered or any(part["type"] == "refusal" for part in parts),
        )

    def tool_result(self, request: Request, content: str) -> Item:
        return {"type": "function_call_output", "call_id": request.id, "output": content}


class Chat:
    path = "/chat/completions"

    def __init__(self, *, is_openai: bool) -> None:
        # OpenAI stores a conversation unless told not to, and Gemini refuses to be told.
        self._options = {"store": False} if is_openai else {}
        # OpenAI's reasoning models refuse the old name, and Ollama ignores the new one.
        self._cap_names = ["max_completion_tokens", "max_tokens"][:: 1 if is_openai else -1]

    def body(self, items: list[Item], max_output: int | None, writable: tuple[str, ...] = ()) -> dict[str, Any]:
        tools = [{"type": "function", "function": tool} for tool in specifications(writable)]
        cap = {self._cap_names[0]: max_output} if max_output else {}
        return {"messages": items, "tools": tools, **self._options, **cap}

    def gives_way(self, refusal: str) -> bool:
        if self._options and re.search(r"(unrecognized|unknown) [^.]*\bstore\b", refusal):  # too old to store
            self._options = {}
            return True
        if self._cap_names[1:] and self._cap_names[0] in refusal:
            del self._cap_names[0]
            return True
        return False

    def read(self, body: dict[str, Any]) -> Reply:
        choice, usage = body["choices"][0], body.get("usage") or {}
        message = choice["message"]
        requests = [
            Request(
                it.get("id") or f"call_{uuid.uuid4().hex[:8]}",
                str(it["function"]["name"]),
                _as_text(it["function"].get("arguments")),
            )
            for it in message.get("tool_calls") or []
        ]
        # Some servers refuse a history that holds arguments which aren't JSON.
        calls = [
            {
                **call,
                "id": it.id,
                "type": "function",
                "function": {"name": it.name, "arguments": _replayable(it.arguments)},
            }
            for call, it in zip(message.get("tool_calls") or [], requests, strict=True)
        ]
        # A reasoning model on a plain server puts its thoughts in the text. They are neither answer nor record.
        text = (message.get("content") or "").rpartition("</think>")[2]
        # DeepSeek needs its reasoning back with the calls.
        returned = {"tool_calls": calls, "reasoning_content": message.get("reasoning_content")}
        return Reply(
            text=text,
            requests=requests,
            items=[
                {"role": "assistant", "content": text}
                | {name: it for name, it in returned.items() if it not in (None, [])}
            ],
            input_tokens=int(usage.get("prompt_tokens") or 0),
            output_tokens=int(usage.get("completion_tokens") or 0),
            cut_off=choice.get("finish_reason") == "length",
            refused=bool(message.get("refusal")) or choice.get("finish_reason") == "content_filter",
        )

    def tool_result(self, request: Request, content: str) -> Item:
        return {"role": "tool", "tool_call_id": request.id, "content": content}


def parsed(arguments: str) -> dict[str, Any] | str:
    """The object, or the text back if it is none."""
    try:
        value = json.loads(arguments or "{}", parse_constant=str)
    except (ValueError, RecursionError):
        return arguments
    return value if isinstance(value, dict) and len(arguments) < 50_000 else arguments


def _as_text(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments or {})


def _replayable(arguments: str) -> str:
    return arguments or "{}" if isinstance(parsed(arguments), dict) else "{}"
