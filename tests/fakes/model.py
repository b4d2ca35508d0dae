"""A scripted model on both OpenAI APIs. It refuses a conversation that the real service would refuse."""

import json
from dataclasses import dataclass

from tests.fakes.server import FakeServer, Reply


@dataclass(frozen=True)
class Turn:
    text: str = ""
    calls: tuple = ()
    ending: str = "stop"  # or "length" or "refusal"
    tokens: int = 100


def call(tool, **arguments):
    return Turn(calls=((tool, json.dumps(arguments)),))


def together(*turns):
    return Turn(calls=tuple(it for turn in turns for it in turn.calls))


def error(status, code, message="", **headers):
    return Reply({"error": {"message": message, "type": code, "code": code}}, status, headers)


class FakeModel(FakeServer):
    """`script` holds text, turns, raw replies and named faults, or functions from the request's body to one."""

    def __init__(self):
        super().__init__()
        self.script = []

    @property
    def bodies(self):
        return [request.json() for request in self.requests]

    def conversation(self, n=-1):
        return self.bodies[n].get("messages") or self.bodies[n]["input"]

    def observations(self, n=-1):
        results = [it for it in self.conversation(n) if "tool_call_id" in it or "output" in it]
        return [json.loads(it.get("output") or it["content"]) for it in results]

    def refusal(self, body, request):
        """What one kind of server refuses beyond that. It uses up nothing of the script."""

    def answer(self, request):
        body = request.json()
        if refusal := self.refusal(body, request):
            return refusal
        if not _every_call_is_answered(body.get("messages") or body["input"]) or not self.script:
            return error(400, "invalid_request_error", "A call has no result, or the script has run out.")
        turn = self.script.pop(0)
        turn = turn(body) if callable(turn) else turn
        if isinstance(turn, Reply) or turn in ("hang", "drip"):
            return turn
        turn = Turn(turn) if isinstance(turn, str) else turn
        calls = [(f"call_{len(self.requests)}_{n}", *it) for n, it in enumerate(turn.calls)]
        return Reply(_response(turn, calls) if request.path.endswith("/responses") else _completion(turn, calls))


def _every_call_is_answered(items):
    asked = [it["call_id"] for it in items if it.get("type") == "function_call"]
    asked += [each["id"] for it in items for each in it.get("tool_calls", [])]
    answered = [it.get("tool_call_id") or it["call_id"] for it in items if "tool_call_id" in it or "output" in it]
    return asked == answered


def _completion(turn, calls):
    message = {"role": "assistant", "content": turn.text or None, "reasoning_content": "hidden thoughts"}
    if calls:
        message["tool_calls"] = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for id, name, arguments in calls
        ]
    if turn.ending == "refusal":
        message |= {"content": None, "refusal": turn.text}
    reason = "length" if turn.ending == "length" else "tool_calls" if calls else "stop"
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": turn.tokens, "completion_tokens": 10},
    }


def _response(turn, calls):
    output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "hidden thoughts"}]
    output += [
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": arguments}
        for id, name, arguments in calls
    ]
    if turn.text:
        part = {"type": "output_text", "text": turn.text, "annotations": []}
        part = {"type": "refusal", "refusal": turn.text} if turn.ending == "refusal" else part
        output.append(
            {"type": "message", "id": "msg_1", "role": "assistant", "phase": "final_answer", "content": [part]}
        )
    cut = turn.ending == "length"
    return {
        "id": "resp_1",
        "object": "response",
        "status": "incomplete" if cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
        "output": output,
        "usage": {"input_tokens": turn.tokens, "output_tokens": 10},
    }
