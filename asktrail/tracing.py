"""Turns a run's events into OpenTelemetry spans under the GenAI names. Off, it imports nothing of OpenTelemetry."""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import structlog

from agent.tools.toolbox import TOOLS
from audit.trail.records import Called, Check, ModelCall, Observed, Started, Stopped, read
from audit.trail.writer import Event
from config.settings import ModelSettings

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.trace import Span, Tracer

AGENT = "asktrail"
FLUSH_SECONDS = 2
ANSWERS = ("ok", "not_found", "ambiguous")  # any other outcome is an error
ENDINGS = ("final_answer", "asked_user", "not_understood")  # and so is any other stop

log = structlog.get_logger()


class Tracing:
    """Has a provider of its own, so that the spans of libraries, which may hold content, are never sent."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_decided = False
        self._provider: TracerProvider | None = None

    @contextmanager
    def of_run(self, model: ModelSettings) -> Iterator[Callable[[Event], None]]:
        """Gives what to call with each of one run's events."""
        with self._lock:
            if not self._is_decided:
                self._is_decided, self._provider = True, _provider()
        if not self._provider:
            yield lambda _: None
            return
        spans = _Spans(self._provider.get_tracer(AGENT), model)
        try:
            yield spans.note
        except BaseException as error:
            spans.end(type(error).__name__)
            raise
        spans.end("interrupted")

    def close(self) -> None:
        """Sends what is left. The SDK's own wait is far too long for a collector that is down."""
        if self._provider:
            sending = threading.Thread(target=self._provider.shutdown, daemon=True)
            sending.start()
            sending.join(FLUSH_SECONDS)
            if sending.is_alive():
                log.warning("spans were dropped: the OpenTelemetry collector did not answer in time")


def _provider() -> "TracerProvider | None":
    is_declined = "otlp" not in (os.environ.get("OTEL_TRACES_EXPORTER") or "otlp").lower()
    if not _setting("ENDPOINT") or is_declined or os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return None
    # These variables are often set for a whole machine, so a fault in them must not stop an answer.
    if _setting("PROTOCOL") not in ("", "http/protobuf"):
        log.warning("tracing is off: the only OTEL_EXPORTER_OTLP_PROTOCOL here is http/protobuf")
        return None
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ModuleNotFoundError:
        log.warning("tracing is off: it needs the otel extra. In a clone, run: pipx install --force '.[otel]'")
        return None

    try:
        resource = Resource.create({"service.name": AGENT}).merge(OTELResourceDetector().detect())
        provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    except (ValueError, RuntimeError, OSError) as error:
        log.warning("tracing is off: an OTEL_ variable is not valid", error=type(error).__name__)
        return None
    return provider


def _setting(name: str) -> str:
    return os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")


class _Spans:
    def __init__(self, tracer: "Tracer", model: ModelSettings) -> None:
        self._tracer, self._model = tracer, model
        self._run: Span | None = None
        self._tools: dict[int, tuple[Span, int]] = {}
        capture = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "").lower()
        self._with_content = capture in ("true", "span_only", "span_and_event")

    def note(self, event: Event) -> None:
        record, now = read(event), round(event.time.timestamp() * 1e6) * 1_000
        if isinstance(record, Started):
            self._started(record, event.run_id, now)
        if not self._run:
            return
        match record:
            case ModelCall():
                self._chat(record, now)
            case Called():
                self._called(record, now)
            case Observed():
                self._observed(record, now)
            case Check():
                failed = [name for name, faults in record.checks.items() if faults]
                self._run.add_event("answer_checked", {"passed": record.passed, "failed_checks": failed}, now)
            case Stopped():
                self._run.set_attributes({"asktrail.status": record.status, "asktrail.stop_reason": record.stop_reason})
                reply = _message("assistant", record.text) | {"finish_reason": "stop"}
                self._run.set_attributes(_prefixed(self._content("output.messages", [reply])))
                self.end("" if record.stop_reason in ENDINGS else record.stop_reason, now)

    def end(self, error: str, time: int | None = None) -> None:
        for span in [*(span for span, _ in self._tools.values()), *filter(None, [self._run])]:
            _end(span, error, time)
        self._run, self._tools = None, {}

    def _started(self, run: Started, run_id: str, now: int) -> None:
        named = {"agent.name": AGENT} | self._content("input.messages", [_message("user", run.question)])
        if run.thread:  # people name their threads
            named["conversation.id"] = hashlib.sha256(ascii((run.asker, run.thread)).encode()).hexdigest()[:16]
        self._run = self._start("invoke_agent", AGENT, now, named)
        self._run.set_attributes(
            {"asktrail.run_id": run_id, "asktrail.front_door": run.front_door, "asktrail.planner": run.planner}
        )

    def _chat(self, call: ModelCall, now: int) -> None:
        host = urlsplit(self._model.base_url or "https://api.openai.com").hostname or ""
        is_azure = self._model.api_version or host.endswith(".azure.com")
        named: dict[str, Any] = {"provider.name": "azure.ai.openai" if is_azure else "openai"}
        named["request.model"] = call.model
        if call.input_tokens or call.output_tokens:  # a call that failed reports none
            named |= {"usage.input_tokens": call.input_tokens, "usage.output_tokens": call.output_tokens}
        span = self._start("chat", call.model, now - call.ms * 1_000_000, named)
        span.set_attribute("server.address", host)
        _end(span, call.failure, now)

    def _called(self, call: Called, now: int) -> None:
        tool = call.tool if call.tool in (*TOOLS, "list_tables") else "unknown"  # a model may write anything
        named = {"tool.name": tool, "tool.call.id": str(call.step), "tool.type": "function"}
        named |= self._content("tool.call.arguments", call.arguments)
        self._tools[call.step] = self._start("execute_tool", tool, now, named), now

    def _observed(self, seen: Observed, now: int) -> None:
        span, began = self._tools.pop(seen.step)
        span.set_attributes({"asktrail.outcome": seen.outcome, "asktrail.sources": seen.reached})
        span.set_attributes(_prefixed(self._content("tool.call.result", seen.result.as_json())))
        # Calls that ran side by side are all recorded when the last one ends.
        ended = min(began + seen.ms * 1_000_000, now) if seen.ms else now
        _end(span, "" if seen.outcome in ANSWERS else seen.outcome, ended)

    def _start(self, operation: str, subject: str, time: int, named: dict[str, Any]) -> "Span":
        from opentelemetry.context import Context
        from opentelemetry.trace import SpanKind, set_span_in_context

        parent = set_span_in_context(self._run, Context()) if self._run else Context()
        kind = SpanKind.CLIENT if operation == "chat" else SpanKind.INTERNAL
        attributes = _prefixed({"operation.name": operation} | named)
        return self._tracer.start_span(f"{operation} {subject}", parent, kind, attributes, start_time=time)

    def _content(self, name: str, value: object) -> dict[str, str]:
        if not self._with_content:
            return {}
        return {name: json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()}


def _end(span: "Span", error: str, time: int | None) -> None:
    from opentelemetry.trace import StatusCode

    if error:
        span.set_attribute("error.type", error)
        span.set_status(StatusCode.ERROR)
    span.end(time)


def _message(role: str, text: str) -> dict[str, Any]:
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def _prefixed(named: dict[str, Any]) -> dict[str, Any]:
    return {f"gen_ai.{name}": value for name, value in named.items()}
