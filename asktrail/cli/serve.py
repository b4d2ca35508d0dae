"""`asktrail ui` and `asktrail serve`."""

from typing import Annotated

import typer

from asktrail.cli.options import AsJson, Demo, Folder, Host, Port
from asktrail.serving.roles import Role
from asktrail.serving.starting import serve_as

app = typer.Typer()


@app.command()
def ui(
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    host: Host = None,
    port: Port = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open the web app, to ask in the browser."""
    serve_as(Role.UI, workspace, demo, as_json, host, port, browse=not (no_browser or as_json))


@app.command()
def serve(
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    host: Host = None,
    port: Port = None,
) -> None:
    """Run the web app, the Slack bot and the schedules."""
    serve_as(Role.SERVE, workspace, demo, as_json, host, port)
