"""`asktrail mcp`."""

import sys

import typer

from asktrail.cli.options import DEMO_TODAY, Asker, Demo, Folder, opened
from asktrail.serving.signals import stop_signal

app = typer.Typer()


@app.command()
def mcp(workspace: Folder = None, demo: Demo = False, asker: Asker = None) -> None:
    """Serve another agent over MCP, on standard input and output."""
    stopping = stop_signal()
    with opened(workspace, demo, as_json=False) as here:
        from asktrail.cli.terminal import warn
        from asktrail.logs import configure_logs, configure_server_logs
        from asktrail.mcp.stdio import serve_until

        configure_server_logs(here.settings)
        configure_logs()  # only warnings, since a client may show what it reads on standard error
        if sys.stdin.isatty():
            warn("This command is for an MCP client to start, and is waiting for one. Press Ctrl-C to stop.")
        serve_until(stopping, here, asker, DEMO_TODAY if demo else None)
