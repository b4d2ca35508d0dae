"""The time that Asktrail adds to a run, beside a bare loop and three agent frameworks. Needs the `bench` extra.

    python -m benchmarks.harness [ROUNDS]

A scripted model in another process asks for one trivial tool call in each of three turns, and then answers. Every side
is built once and talks Chat Completions to it over one kept connection. Each round has a new question and answer.

Asktrail works on the demo: it lists the files, briefs the model on the catalog, offers its nine tools, syncs each
event to disk and checks the answer. The others offer only the two tools that are called, and store and check nothing.
"""

import json
import multiprocessing
import os
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any

from asktrail.cli.options import DEMO, DEMO_TODAY
from asktrail.logs import configure_logs
from asktrail.request import Request
from asktrail.workspace import Workspace
from audit.trail.writer import Trail
from benchmarks import peers
from benchmarks.measure import medians, report

ROUNDS = 300
WARM_UP = 10
ROWS = 3_240  # of the demo's table
PARTS = [{"cite": "1.1", "text": "It has {rows} rows now."}, {"cite": "3.1", "text": "It would then have {value}."}]


def question(n: int) -> str:
    return f"If the table of requests gained {n} rows and then doubled, how many rows would it have?"


def answer(n: int) -> str:
    return f"It has {ROWS:,} rows now [1].\nIt would then have {2 * (ROWS + n):,} [3]."


class ScriptedModel(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        messages = request["messages"]
        asked = next(it["content"] for it in messages if it["role"] == "user")
        n, turn = int(re.findall(r"gained (\d+)", asked)[0]), sum(it["role"] == "tool" for it in messages)
        calls = [
            ("describe_table", {"name": "requests"}),
            ("calculate", {"expression": f"{ROWS} + {n}"}),
            ("calculate", {"expression": f"{ROWS + n} * 2"}),
        ]
        message: dict[str, Any] = {"role": "assistant", "content": answer(n)}
        if turn < len(calls):
            function = {"name": calls[turn][0], "arguments": json.dumps(calls[turn][1])}
            message |= {"content": None, "tool_calls": [{"id": f"c{turn}", "type": "function", "function": function}]}
        elif str(2 * (ROWS + n)) not in messages[-1]["content"]:
            message["content"] = "The tools did not run."
        elif any(it["function"]["name"] == "answer" for it in request["tools"]):
            function = {"name": "answer", "arguments": json.dumps({"parts": PARTS})}
            message |= {"content": None, "tool_calls": [{"id": "last", "type": "function", "function": function}]}
        choice = {"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        reply = {"id": f"r{n}-{turn}", "object": "chat.completion", "created": 1, "model": peers.MODEL}
        body = json.dumps(reply | {"choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def asktrail(workspace: Workspace) -> peers.Agent:
    def ask(question: str) -> str:
        found = workspace.ask(Request(question, "benchmark", today=DEMO_TODAY))
        account = found.account
        assert (account.planner, found.status, account.usage["model_calls"]) == ("model", "answered", 4), found.text
        return found.text

    return ask


def timing_the_trail() -> dict[str, float]:
    """From now on, the seconds that each run spends writing to it."""
    spent: dict[str, float] = defaultdict(float)
    record = Trail.record_together

    def timed(trail: Trail, run_id: str, news: Any) -> Any:
        started, events = time.perf_counter(), record(trail, run_id, news)
        spent[run_id] += time.perf_counter() - started
        return events

    Trail.record_together = timed
    return spent


def rounds_of(agent: peers.Agent) -> Callable[[], None]:
    numbers = count(10_000)

    def one_round() -> None:
        n = next(numbers)
        said = agent(question(n))
        assert said == answer(n), said

    return one_round


def main(rounds: int = ROUNDS) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel)
    model = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
    model.start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(ASKTRAIL_HOME=home, ASKTRAIL_MODEL__NAME=peers.MODEL, ASKTRAIL_MODEL__BASE_URL=url)
        os.environ.update(ASKTRAIL_MODEL__API="chat", OPENAI_API_KEY=peers.KEY, OPENAI_BASE_URL=url)
        configure_logs()
        workspace, on_trail = Workspace(DEMO), timing_the_trail()
        agents = {"Asktrail": asktrail(workspace), "bare loop": peers.bare_loop(url)}
        agents |= {name: build(url) for name, build in peers.FRAMEWORKS.items()}
        taken = medians({name: rounds_of(agent) for name, agent in agents.items()}, rounds, WARM_UP)
        workspace.close()
    model.terminate()
    for name in ("Asktrail", *peers.FRAMEWORKS):
        report(f"Three tool calls: {name}, beside a bare loop", taken[name], taken["bare loop"])
    fastest = min(peers.FRAMEWORKS, key=lambda name: taken[name])
    report(f"Three tool calls: Asktrail, beside {fastest}", taken["Asktrail"], taken[fastest], target=1)
    rest = taken["Asktrail"] - statistics.median(on_trail.values())
    report("  the same, less Asktrail's writes to the trail", rest, taken[fastest])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
