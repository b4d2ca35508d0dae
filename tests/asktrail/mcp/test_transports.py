"""Real processes, and the SDK's client speaking both the present protocol and the one before it."""

import json
import signal
import subprocess
from contextlib import contextmanager

import httpx2
import pytest

from asktrail.workspace import Workspace
from tests.asktrail.mcp.clients import eventually, over_http, over_stdio, runs
from tests.asktrail.serving.servers import QUESTION, SteadyModel, serving
from tests.workspaces import command, gaps, library, run, values

BOSS, ANN = "boss@example.com", "ann@example.com"
TOKENS = {BOSS: "b" * 32, ANN: "a" * 32}
WAGES = "What is the wage bill?"
MODES = ("auto", "legacy")
LISTING = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@contextmanager
def connecting(transport, folder):
    if transport == "stdio":
        yield lambda asker, mode: over_stdio(folder, asker, mode)
    else:
        with serving(folder) as server:
            yield lambda asker, mode: over_http(server.url, TOKENS[asker], mode)


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_two_people_each_get_their_own_access(tmp_path, transport):
    folder = library(tmp_path, server={"tokens": TOKENS})
    with connecting(transport, folder) as connect, connect(BOSS, "auto") as boss, connect(ANN, "legacy") as ann:
        assert list(boss.tools()) == list(ann.tools()) and "ask" in ann.tools()
        assert values(boss("ask", question=WAGES, thread="same")) == [73519]
        assert boss("query_tables", sql="SELECT wage FROM wages")["rows"] == [[73519]]
        refused = [
            ann.reply("ask", question=WAGES, thread="same"),
            ann.reply("query_tables", sql="SELECT wage FROM wages"),
        ]
        assert values(ann("ask", question="東門的借閱量是多少？")) == [300]
    for reply in refused:
        assert ("payroll", "permission_denied") in gaps(reply.structured_content)
        assert "#people" in reply.content[0].text and "73519" not in reply.model_dump_json().replace(",", "")
    listed = json.loads(run("audit", "list", "--front-door", "mcp", "-w", folder, "--json").stdout)
    assert [it["asker"] for it in listed] == [ANN] * 3 + [BOSS] * 2


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_call_that_is_given_up_stops_its_run(tmp_path, transport):
    with SteadyModel() as model:
        folder = library(tmp_path, server={"tokens": TOKENS}, model=model.settings, limits={"seconds": 300})
        workspace = Workspace(folder)
        with connecting(transport, folder) as connect:
            for mode in MODES:
                model.released.clear()
                model.held.clear()
                with connect(ANN, mode) as ann:
                    asked = ann.begin("ask", question=QUESTION)
                    eventually(lambda: model.held)
                    asked.cancel()
                    eventually(lambda: runs(workspace)[0].stop_reason == "cancelled")
                    model.released.set()
                    assert values(ann("ask", question=QUESTION)) == [590]


def test_a_reader_who_is_removed_loses_access_without_a_restart(tmp_path):
    with over_stdio(library(tmp_path), BOSS) as boss:
        assert boss("query_metric", metric="wage_bill")["outcome"] == "ok"
        library(tmp_path, groups={"managers": [ANN]})
        eventually(lambda: boss("query_metric", metric="wage_bill")["outcome"] == "permission_denied", pause=0.5)


@pytest.mark.parametrize("ending", ["end of input", signal.SIGTERM])
def test_standard_output_holds_only_the_protocol_and_the_command_ends_cleanly(folder, ending):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command("mcp", "-w", folder), text=True, **pipes) as process:
        print("no JSON", json.dumps(LISTING | {"method": "initialize", "params": hello}), sep="\n", file=process.stdin)
        process.stdin.flush()
        assert (
            next(it for it in map(json.loads, process.stdout) if it["id"])["result"]["serverInfo"]["name"] == "asktrail"
        )
        process.stdin.close() if ending == "end of input" else process.send_signal(ending)
        assert process.wait(60) == 0
        assert process.stdout.read() == "" and "Traceback" not in process.stderr.read()


def test_http_takes_only_a_present_token(tmp_path):
    with serving(library(tmp_path, server={"tokens": TOKENS})) as server, httpx2.Client(base_url=server.url) as http:

        def status(token, body=LISTING, **headers):
            headers |= {"Accept": "application/json, text/event-stream"}
            headers |= {"Authorization": f"Bearer {token}"} if token else {}
            return http.post("/mcp", json=body, headers=headers, timeout=60).status_code

        assert http.post("/login", data={"token": TOKENS[ANN]}).status_code == 303 and http.cookies
        assert (status(TOKENS[ANN]), status(None), status("c" * 32)) == (200, 401, 401)
        assert status(TOKENS[ANN], Origin="https://elsewhere.example") == 403
        assert status(TOKENS[ANN], LISTING | {"params": {"cursor": "x" * 300_000}}) == 413
        library(tmp_path, server={"tokens": {BOSS: TOKENS[BOSS]}})
        eventually(lambda: status(TOKENS[ANN]) == 401)
    assert TOKENS[ANN] not in "".join(server.lines)
