"""Servers that speak OpenAI's APIs with rules of their own. Each rule is from that server's documents, source or
issue tracker; none was recorded from the real thing."""

import json

from tests.fakes.model import FakeModel, error
from tests.fakes.server import Reply

INVALID = "invalid_request_error"


class OpenAI(FakeModel):
    """A reasoning model. It keeps each conversation unless it is told not to."""

    @property
    def stored(self):
        return [body for body in self.bodies if body.get("store", True)]

    def refusal(self, body, request):
        if "max_tokens" in body:
            said = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
            return error(400, "unsupported_parameter", said)
        return None


class Azure(OpenAI):
    """Reasoning comes encrypted only on request, and older versions of the API lack newer fields."""

    def refusal(self, body, request):
        version = request.query.get("api-version", "v1")
        if "input" in body and version < "2025-03-01":
            return error(
                400, "BadRequest", "Responses API is enabled only for api-version 2025-03-01-preview and later"
            )
        if version < "2024-09-01":
            unknown = [name for name in ("store", "max_completion_tokens") if name in body]
            return unknown and error(400, INVALID, f"Unrecognized request argument supplied: {unknown[0]}")
        if any(it.get("type") == "reasoning" and "encrypted_content" not in it for it in body.get("input", ())):
            return error(400, INVALID, "Item with id 'rs_1' not found. Items are not persisted when `store` is false.")
        return super().refusal(body, request)

    def answer(self, request):
        reply = super().answer(request)
        if "reasoning.encrypted_content" not in request.json().get("include", ()):
            for item in reply.body.get("output", ()):
                item.pop("encrypted_content", None)
        return reply


class WithoutReasoning(FakeModel):
    """An older model on OpenAI or Azure."""

    def refusal(self, body, request):
        return body.get("include") and error(400, INVALID, "Encrypted content is not supported with this model.")


class DeepSeek(FakeModel):
    def refusal(self, body, request):
        if any(it.get("tool_calls") and it.get("reasoning_content") != "hidden thoughts" for it in body["messages"]):
            return error(400, INVALID, "The `reasoning_content` in the thinking mode must be passed back to the API.")
        return None


class Gemini(FakeModel):
    context = 1_000_000

    def refusal(self, body, request):
        if "store" in body:
            return self.error('Invalid JSON payload received. Unknown name "store": Cannot find field.')
        if (size := tokens(body)) > self.context:
            return self.error(
                f"The input token count ({size}) exceeds the maximum number of tokens allowed ({self.context})."
            )
        return None

    @staticmethod
    def error(message):
        return Reply([{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}], 400)


class Ollama(FakeModel):
    """It refuses nothing, and silently drops what it doesn't know."""

    @property
    def caps(self):
        return [body.get("max_tokens") for body in self.bodies]

    def shown_arguments(self, tool):
        [parameters] = [
            it["function"]["parameters"] for it in self.bodies[0]["tools"] if it["function"]["name"] == tool
        ]
        kept = ("type", "items", "description", "enum", "properties")
        return {name: {key: it[key] for key in kept if key in it} for name, it in parameters["properties"].items()}


class Vllm(FakeModel):
    """The output cap must fit in the context beside the prompt. With no cap, the reply gets what is left."""

    context = 8_192

    def refusal(self, body, request):
        size = tokens(body)
        cap = body.get("max_completion_tokens") or body.get("max_tokens") or body.get("max_output_tokens") or 0
        if size + cap <= self.context:
            return None
        said = f"you requested {cap} output tokens and your prompt contains at least {size} input tokens"
        return error(400, "BadRequestError", f"This model's maximum context length is {self.context}. However, {said}.")


def tokens(body):
    return len(json.dumps([body.get("messages") or body["input"], body["tools"]])) // 4
