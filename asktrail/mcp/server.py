"""The MCP server, whichever transport carries it."""

import asyncio
import contextlib
from concurrent.futures import Future, InvalidStateError, wait
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from asktrail.actions.rights import destinations_for
from asktrail.mcp.calls import ToolCall
from asktrail.mcp.tools import INSTRUCTIONS, NAMES, offered
from asktrail.workspace import Workspace
from config.access import identify
from connectors.background import start

STOP_SECONDS = 3  # for a run that was cancelled to record its stop


@dataclass(frozen=True)
class _Running:
    asker: str
    request_id: types.RequestId | None
    cancelled: Future[None]
    reply: Future[types.CallToolResult]

    def cancel(self) -> None:
        with contextlib.suppress(InvalidStateError):
            self.cancelled.set_result(None)


class Service:
    """One to a process. Its calls share one limit on how many run at once."""

    def __init__(self, workspace: Workspace, today: date | None = None) -> None:
        self._workspace, self._today = workspace, today
        self._places = anyio.Semaphore(workspace.settings.server.concurrency)
        self._running: set[_Running] = set()
        self._version = version("asktrail")

    def server(self, email: str | None) -> Server[Any]:
        """With no email, it asks as the default asker."""

        async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
            settings = self._workspace.settings
            may_propose = bool(destinations_for(identify(settings, email), settings))
            return types.ListToolsResult(tools=offered(may_propose=may_propose))

        async def call_tool(
            context: ServerRequestContext[Any], params: types.CallToolRequestParams
        ) -> types.CallToolResult:
            if params.name not in NAMES:
                raise MCPError(types.INVALID_PARAMS, f"There is no tool {params.name[:80]!r}.")
            async with self._places:
                return await self._call(self._asker(email), context.request_id, params)

        return Server(
            "asktrail",
            version=self._version,
            title="Asktrail",
            instructions=INSTRUCTIONS,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )

    def cancel(self, email: str | None, request_id: types.RequestId | None) -> None:
        """Each of a person's clients numbers its own requests, so an id that two are using stops neither."""
        named = [it for it in self._running if (it.asker, it.request_id) == (self._asker(email), request_id)]
        if len(named) == 1:
            named[0].cancel()

    def stop(self) -> None:
        running = list(self._running)
        for it in running:
            it.cancel()
        wait([it.reply for it in running], STOP_SECONDS)

    async def _call(
        self, asker: str, request_id: types.RequestId | None, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        call = ToolCall(self._workspace, asker, self._today, params.name, params.arguments or {}, Future())
        running = _Running(asker, request_id, call.cancelled, start(call.reply))
        self._running.add(running)
        reply = asyncio.wrap_future(running.reply)
        try:
            return await asyncio.shield(reply)
        finally:  # the SDK cancels this task when the client gives up or goes away
            running.cancel()
            self._running.remove(running)
            with anyio.CancelScope(shield=True):
                await asyncio.wait([reply], timeout=STOP_SECONDS)

    def _asker(self, email: str | None) -> str:
        return identify(self._workspace.settings, email).email
