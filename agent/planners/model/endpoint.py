"""One model call, tried again inside the run's deadline, and its failures told apart."""

import json
import os
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any
from urllib.parse import quote

import openai
import structlog

from agent.planners.model.dialects import Item, Reply
from agent.planners.model.hosts import dialect_for, is_azure
from agent.planners.planner import ModelError
from agent.run import Stop, StopReason
from config.settings import ModelSettings
from connectors.deadline import Deadline
from connectors.retries import Passing, retried, retry_after

PAUSES = (0.5, 1.0)
BILLING = ("insufficient_quota", "credit_balance_exhausted", "billing_not_active", "spend_limit_exceeded")
OVERFLOW = (
    "context_length_exceeded",
    "exceed_context_size",
    "maximum context length",
    "context window",
    "exceeds the maximum number of tokens",  # Gemini
)
# vLLM wants room for the whole cap beside the prompt, and some models have a lower ceiling than ours.
CAP_TOO_HIGH = re.compile(r"requested \d+ output tokens|\d+ in the completion|max_\w*tokens\W* is too large")

log = structlog.get_logger()


class Overflow(ModelError):
    """The conversation doesn't fit the model's context."""


class _Outage(ModelError, Passing):
    def __init__(self, why: str, seconds: float | None = None) -> None:
        super().__init__(why)
        self.seconds = seconds


class Endpoint:
    def __init__(self, settings: ModelSettings) -> None:
        self.dialect = dialect_for(settings)
        self._settings = settings
        azure_key = os.environ.get("AZURE_OPENAI_API_KEY") if is_azure(settings) else None
        self._key = azure_key or os.environ.get("OPENAI_API_KEY") or ""

    def call(self, items: list[Item], max_output: int, deadline: Deadline, writable: tuple[str, ...] = ()) -> Reply:
        if not self._key and not self._settings.base_url:
            raise ModelError("model_no_key")
        # Half of what is left is kept for the built-in planner to answer in.
        work = partial(self._try, partial(self.dialect.body, items, writable=writable), max_output, deadline)
        return retried(work, PAUSES, longest=lambda: deadline.remaining / 2)

    def _try(self, body: Callable[[int | None], dict[str, Any]], max_output: int | None, deadline: Deadline) -> Reply:
        """A request that is refused for an option goes again at once, without that option."""
        if not deadline.remaining:
            raise Stop(StopReason.TIME_LIMIT)
        try:
            return self.dialect.read(self._post(body(max_output), deadline.remaining))
        except openai.APIStatusError as error:
            said = str(error.body).lower()  # not `message`, which misses Gemini's error: that comes in a list
            failure = _failure(error.status_code, said, retry_after(error.response.headers.get("retry-after")))
            if max_output and CAP_TOO_HIGH.search(said):  # so the server's own ceiling is below the cap
                return self._try(body, None, deadline)
            if failure.why == "model_rejected" and self.dialect.gives_way(said):
                return self._try(body, max_output, deadline)
        except openai.APITimeoutError:
            raise Stop(StopReason.TIME_LIMIT) from None
        except openai.APIConnectionError:
            failure = _Outage("model_unreachable")
        except (LookupError, TypeError, ValueError, AttributeError):
            failure = _Outage("model_malformed")
        log.info("model call failed", why=failure.why)
        raise failure from None

    def _post(self, body: dict[str, Any], seconds: float) -> Any:
        """By the client's plain `post`: its typed methods walk every message and tool again on each call."""
        text = json.dumps({"model": self._settings.name, **body}, ensure_ascii=False, separators=(",", ":"))
        options: openai.RequestOptions = {"timeout": seconds, "security": {"bearer_auth": True}}
        client, content = _client(self._settings, self._key), text.encode(errors="replace")
        return json.loads(client.post(self.dialect.path, content=content, cast_to=bytes, options=options))


def _failure(status: int, said: str, wait: float | None) -> ModelError:
    """The endpoint's words may echo the key, so they go no further."""
    if any(sign in said for sign in BILLING) or status == 402:
        return ModelError("model_quota")
    if any(sign in said for sign in OVERFLOW) or status == 413:
        return Overflow("model_overflow")
    if "content_filter" in said:
        return ModelError("model_refused")
    if status >= 500 or status in (408, 409, 429):
        return _Outage("model_rate_limited" if status == 429 else "model_unreachable", wait)
    if status in (401, 403) or "valid api key" in said:  # Gemini says it with a 400
        return ModelError("model_key")
    return ModelError("model_unknown" if status == 404 else "model_rejected")


@cache
def _client(settings: ModelSettings, key: str) -> openai.OpenAI:
    key = key or "none"  # a local server needs none, but the SDK does
    if settings.api_version and settings.base_url:
        return openai.AzureOpenAI(
            azure_endpoint=settings.base_url,
            azure_deployment=quote(settings.name or "", safe=""),
            api_version=settings.api_version,
            api_key=key,
            max_retries=0,
        )
    return openai.OpenAI(base_url=settings.base_url, api_key=key, max_retries=0)
