"""`asktrail serve`."""

import typer

from asktrail.options import DEMO_TODAY, AsJson, Demo, Folder, Host, Port
from asktrail.serving.starting import listening

app = typer.Typer()


@app.command()
def serve(
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    host: Host = None,
    port: Port = None,
) -> None:
    """Run the Slack bot, the schedules and the review page."""
    with listening(workspace, demo, as_json, host, port) as (here, listener, stopping):
        from asktrail.serving.worker import Worker

        Worker(here, listener, DEMO_TODAY if demo else None).serve_until(stopping)
