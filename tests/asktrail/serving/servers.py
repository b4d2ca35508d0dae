"""`asktrail serve` or `ui` as processes of its own, and a model that can answer many of them at once."""

import json
import os
import re
import subprocess
import threading
import time
import urllib.error
import urllib.request
from contextlib import contextmanager

from tests.fakes.model import FakeModel, Turn, _completion, call
from tests.fakes.server import Reply
from tests.workspaces import command

QUESTION = "What is the total borrowing?"  # of the lending library


class Server:
    def __init__(self, folder, name="serve", *options, **env):
        words = command(name, *(["-w", folder] if folder else []), *options, "--port", 0)
        env = os.environ | {"BROWSER": "true"} | env  # a browser that opens nothing
        self.process = subprocess.Popen(words, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self._name = name
        self.lines = []
        self._reader = threading.Thread(target=lambda: self.lines.extend(self.process.stdout), daemon=True)
        self._reader.start()

    @property
    def logs(self):
        return [json.loads(line) for line in self.lines[:]]

    @property
    def url(self):
        if self._name == "serve":
            return self.logged("serving")["url"]
        return re.search(r"http://[\d.:]+", self._line_with("Log in at"))[0]

    def logged(self, event, seconds=90):
        return json.loads(self._line_with(f'"event": "{event}"', seconds))

    def _line_with(self, text, seconds=90):
        give_up = time.monotonic() + seconds
        while True:
            is_alive = self._reader.is_alive()
            if found := [line for line in self.lines[:] if text in line]:
                return found[0]
            assert is_alive and time.monotonic() < give_up, "".join(self.lines)
            time.sleep(0.05)

    def get(self, path):
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url + path) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()

    def wait(self):
        status = self.process.wait(60)
        self._reader.join(5)
        return status


@contextmanager
def serving(folder, *words, **env):
    server = Server(folder, *words, **env)
    try:
        yield server
    finally:
        server.process.kill()
        server.wait()


class SteadyModel(FakeModel):
    """Looks the figure up, then states it. It holds the second call until `released` is set."""

    def __init__(self, seconds=0):
        super().__init__()
        self.seconds, self.held, self.released = seconds, [], threading.Event()
        self.released.set()

    def __enter__(self):
        super().__enter__()
        self._server.socket.listen(1_024)
        return self

    @property
    def settings(self):
        return {"name": "steady", "base_url": f"{self.url}/v1", "api": "chat"}

    def answer(self, request):
        last = request.json()["messages"][-1]
        time.sleep(self.seconds)
        if last["role"] != "tool":
            turn = call("query_metric", metric="borrowing")
            return Reply(_completion(turn, [("call_1", *turn.calls[0])]))
        self.held.append(last)
        self.released.wait(120)
        return Reply(_completion(Turn(f"Total borrowing is {json.loads(last['content'])['rows']['1.1'][0]} [1]."), []))
