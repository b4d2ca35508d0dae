"""Spans, through the real exporter, to a collector on loopback."""

import os
import subprocess
import sys

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from asktrail.request import Request
from asktrail.workspace import Workspace
from tests.asktrail.review.sites import ANN, BY_BRANCH, ask
from tests.fakes.model import call, together
from tests.fakes.server import HANG, FakeServer, Reply
from tests.workspaces import library, run

INTERNAL, CLIENT, ERROR = 1, 3, 2


class Collector(FakeServer):
    def answer(self, request):
        return Reply(b"", 200 if request.path == "/v1/traces" else 404)

    @property
    def spans(self):
        batches = [
            it for sent in self.requests for it in ExportTraceServiceRequest.FromString(sent.body).resource_spans
        ]
        return [span for batch in batches for scope in batch.scope_spans for span in scope.spans]

    def holds(self, text):
        return any(text.encode() in it.body for it in self.requests)


@pytest.fixture
def collector(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)
    with Collector() as fake:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", fake.url)
        yield fake


def attributes(span):
    return {it.key: getattr(it.value, it.value.WhichOneof("value")) for it in span.attributes}


def traced(folder, question, **options):
    workspace = Workspace(library(folder))
    run_id = ask(workspace, question, **options)
    workspace.close()
    return run_id


def test_a_run_is_one_trace_under_the_genai_names_with_no_content(tmp_path, collector, model):
    by_branch = call("query_metric", metric="borrowing", group_by=["branch"])
    model.script = [
        together(by_branch, call("Millbrook"), call("query_metric", metric="wage_bill")),
        "Eastgate has 300 [1].",
    ]
    run_id = traced(tmp_path, BY_BRANCH, thread="my thread")
    *children, root = collector.spans
    assert (root.name, root.kind, attributes(root)["asktrail.run_id"]) == ("invoke_agent asktrail", INTERNAL, run_id)
    assert [(it.name, it.kind, attributes(it).get("error.type")) for it in children] == [
        ("chat scripted", CLIENT, None),
        ("execute_tool query_metric", INTERNAL, None),
        ("execute_tool unknown", INTERNAL, "invalid_request"),
        ("execute_tool query_metric", INTERNAL, "permission_denied"),
        ("chat scripted", CLIENT, None),
    ]
    assert {(it.trace_id, it.parent_span_id) for it in children} == {(root.trace_id, root.span_id)}
    assert all(it.start_time_unix_nano <= it.end_time_unix_nano <= root.end_time_unix_nano for it in children)
    wanted = {
        "operation.name": "chat",
        "provider.name": "openai",
        "request.model": "scripted",
        "usage.input_tokens": 100,
    }
    assert {name: attributes(children[0])[f"gen_ai.{name}"] for name in wanted} == wanted
    assert not any(map(collector.holds, ["borrowing", "branch", "Eastgate", "Millbrook", ANN, "my thread"]))


def test_content_is_sent_when_asked_for(tmp_path, collector, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    traced(tmp_path, BY_BRANCH)
    tool, root = map(attributes, collector.spans)
    assert ("Eastgate" in tool["gen_ai.tool.call.result"], BY_BRANCH in root["gen_ai.input.messages"]) == (True, True)


def test_a_fault_ends_the_span_by_its_type_alone(tmp_path, collector):
    workspace = Workspace(library(tmp_path))
    with pytest.raises(KeyError), workspace.run(Request("q", "cli"), "none", 5):
        raise KeyError("Eastgate")
    workspace.close()
    [span] = collector.spans
    assert (span.status.code, attributes(span)["error.type"], collector.holds("Eastgate")) == (ERROR, "KeyError", False)


@pytest.mark.parametrize(
    "setting", ["OTEL_SDK_DISABLED=true", "OTEL_TRACES_EXPORTER=none", "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"]
)
def test_the_standard_switches_turn_it_off(tmp_path, collector, monkeypatch, setting):
    monkeypatch.setenv(*setting.split("="))
    traced(tmp_path, "zork")
    assert not collector.requests


def test_the_command_sends_its_spans_before_it_exits_and_does_not_wait_for_ever(tmp_path, collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600")
    collector.fail(HANG)
    done = run("search", "Eastgate", "-w", library(tmp_path))
    assert [it.name for it in collector.spans] == ["execute_tool search_documents", "invoke_agent asktrail"]
    assert (done.returncode, "spans were dropped" in done.stderr) == (0, True)


def test_off_it_imports_nothing_of_opentelemetry(tmp_path, collector, monkeypatch):
    monkeypatch.delenv("OTEL_EXPORTER_OTLP_ENDPOINT")
    words = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from asktrail.cli import main; main()",
        "search",
        "Eastgate",
    ]
    imported = subprocess.run([*words, "-w", library(tmp_path)], capture_output=True, text=True, check=True).stderr
    assert ("asktrail.tracing" in imported, "opentelemetry" in imported) == (True, False)
