"""One model call, with our own retries inside the run's deadline, and its failures told apart."""

import json
import os
import time
from functools import cache
from urllib.parse import quote, urlsplit

import openai
import structlog

from agent.planners.model.dialects import Chat, Dialect, Item, Reply, Responses
from agent.planners.planner import ModelError
from agent.run import Stop, StopReason
from config.settings import ModelSettings
from connectors.deadline import Deadline

ATTEMPTS = 3
FIRST_WAIT = 0.5
BILLING = ("insufficient_quota", "credit_balance_exhausted", "billing_not_active", "spend_limit_exceeded")
OVERFLOW = ("context_length_exceeded", "exceed_context_size", "maximum context length", "context window")

log = structlog.get_logger()


class Overflow(ModelError):
    """The conversation doesn't fit the model's context."""


class Endpoint:
    def __init__(self, settings: ModelSettings) -> None:
        host = urlsplit(settings.base_url or "https://api.openai.com").hostname or ""
        is_openai = host == "api.openai.com" or host.endswith(".azure.com")
        is_responses = settings.api == "responses" if settings.api else is_openai
        self.dialect: Dialect = Responses() if is_responses else Chat()
        self._settings = settings
        is_azure = settings.api_version or host.endswith(".azure.com")
        self._key = (is_azure and os.environ.get("AZURE_OPENAI_API_KEY")) or os.environ.get("OPENAI_API_KEY") or ""

    def call(self, items: list[Item], max_output: int, deadline: Deadline) -> Reply:
        if not self._key and not self._settings.base_url:
            raise ModelError("model_no_key")
        for attempt in range(ATTEMPTS):
            if not deadline.remaining:
                raise Stop(StopReason.TIME_LIMIT)
            try:
                return self._send(items, max_output, deadline.remaining)
            except openai.APIStatusError as error:
                failure, wait = _retry_plan(error, FIRST_WAIT * 2**attempt)
            except openai.APITimeoutError:
                raise Stop(StopReason.TIME_LIMIT) from None
            except openai.APIConnectionError:
                failure, wait = ModelError("model_unreachable"), FIRST_WAIT * 2**attempt
            except (LookupError, TypeError, ValueError, AttributeError):
                failure, wait = ModelError("model_malformed"), FIRST_WAIT * 2**attempt
            log.info("model call failed", why=failure.why, attempt=attempt + 1)
            # Half of what is left is kept for the built-in planner to answer in.
            if attempt + 1 == ATTEMPTS or wait > deadline.remaining / 2:
                break
            time.sleep(wait)
        raise failure

    def _send(self, items: list[Item], max_output: int, seconds: float) -> Reply:
        """By the client's plain `post`: its typed methods walk every message and tool again on each call."""
        body = {"model": self._settings.name, **self.dialect.body(items, max_output)}
        content = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        options: openai.RequestOptions = {"timeout": seconds, "security": {"bearer_auth": True}}
        client = _client(self._settings, self._key)
        return self.dialect.read(
            json.loads(client.post(self.dialect.path, content=content, cast_to=bytes, options=options))
        )


def _retry_plan(error: openai.APIStatusError, backoff: float) -> tuple[ModelError, float]:
    """The failure and how long to wait; raises if waiting won't help. The endpoint's words may echo the key."""
    said, status = f"{error.code} {error.type} {error.message}".lower(), error.status_code
    if any(sign in said for sign in BILLING) or status == 402:
        raise ModelError("model_quota") from None
    if any(sign in said for sign in OVERFLOW) or status == 413:
        raise Overflow("model_overflow") from None
    if "content_filter" in said:
        raise ModelError("model_refused") from None
    if status < 500 and status not in (408, 409, 429):
        why = {401: "model_key", 403: "model_key", 404: "model_unknown"}.get(status, "model_rejected")
        raise ModelError(why) from None
    asked = error.response.headers.get("retry-after", "")
    wait = float(asked) if asked.replace(".", "", 1).isdecimal() else backoff
    return ModelError("model_rate_limited" if status == 429 else "model_unreachable"), wait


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
