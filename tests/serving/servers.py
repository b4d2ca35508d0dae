"""`asktrail serve` as processes of its own, and a model that can answer many of them at once."""

import json
import os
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
    def __init__(self, folder, **env):
        words = command("serve", "-w", folder, "--port", 0)
        self.process = subprocess.Popen(words, env=os.environ | env, stderr=subprocess.PIPE, text=True)
        self.lines = []
        self._reader = threading.Thread(target=lambda: self.lines.extend(self.process.stderr), daemon=True)
        self._reader.start()

    @property
    def logs(self):
        return [json.loads(line) for line in self.lines[:]]

    @property
    def url(self):
        return self.logged("serving")["url"]

    def logged(self, event, seconds=90):
        give_up = time.monotonic() + seconds
        while True:
            is_alive = self._reader.is_alive()
            if found := [line for line in self.lines[:] if f'"event": "{event}"' in line]:
                return json.loads(found[0])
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
def serving(folder, **env):
    server = Server(folder, **env)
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
