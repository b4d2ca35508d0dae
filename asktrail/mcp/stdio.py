"""MCP on standard input and output, as one person."""

import threading
from datetime import date

import anyio
from mcp.server.stdio import stdio_server

from asktrail.mcp.server import Service
from asktrail.serving.reloading import Reloader
from asktrail.workspace import Workspace
from connectors.background import start


def serve_until(stopping: threading.Event, workspace: Workspace, email: str | None, today: date | None) -> None:
    """It also ends with its input. A desktop client keeps it running for days, so it follows the settings."""
    _ = workspace.database  # so that a store that can't be opened stops the start
    Reloader(workspace, records_start=False).follow(stopping)
    service = Service(workspace, today)

    async def serve() -> None:
        server = service.server(email)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    served = start(lambda: anyio.run(serve))  # on a thread that can be left behind, as a read can't be interrupted
    served.add_done_callback(lambda _: stopping.set())
    stopping.wait()
    service.stop()
    if served.done():
        served.result()
