"""The SDK's own client, connected in each way that Asktrail offers."""

import os
import time
from contextlib import contextmanager
from functools import partial

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from asktrail.mcp.server import Service
from asktrail.workspace import Workspace
from audit.queries.runs import RunFilter, Runs
from tests.workspaces import TODAY, _sandbox, command


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {it.name: it for it in self._portal.call(self._client.list_tools).tools}

    def begin(self, tool, /, **arguments):
        """Cancel what it returns to give the call up."""
        return self._portal.start_task_soon(partial(self._client.call_tool, tool, arguments))

    def reply(self, tool, /, **arguments):
        return self.begin(tool, **arguments).result(120)

    def __call__(self, tool, /, **arguments):
        return self.reply(tool, **arguments).structured_content


@contextmanager
def _connected(server, mode="auto"):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, mode=mode)) as client:
        yield Agent(portal, client)


def over_stdio(folder, asker, mode="auto"):
    program, *words = command("mcp", "-w", folder, "--as", asker)
    return _connected(StdioServerParameters(command=program, args=words, env=dict(os.environ)), mode)


def over_http(url, token, mode="auto"):
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120)
    return _connected(streamable_http_client(f"{url}/mcp", http_client=http), mode)


@contextmanager
def in_process(folder, asker):
    workspace = Workspace(folder)
    workspace.sandbox = _sandbox()
    with _connected(Service(workspace, TODAY).server(asker)) as agent:
        agent.workspace = workspace
        yield agent
    workspace.database.dispose()


def runs(workspace):
    """Newest first."""
    return Runs(workspace.database).find(RunFilter(front_door="mcp"), 10)


def eventually(is_so, pause=0.1):
    give_up = time.monotonic() + 90
    while not is_so():
        assert time.monotonic() < give_up
        time.sleep(pause)
