"""`asktrail serve`."""

import typer

from asktrail.options import DEMO_TODAY, AsJson, Demo, Folder, Host, Port, opened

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
    from asktrail.logs import configure_server_logs
    from asktrail.serving.signals import stop_signal

    stopping = stop_signal()
    with opened(workspace, demo, as_json) as here:
        from asktrail.serving.http import Listener
        from asktrail.serving.worker import Worker

        configure_server_logs(here.settings)
        server = here.settings.server
        listener = Listener(host or server.host, server.port if port is None else port)
        Worker(here, listener, DEMO_TODAY if demo else None).serve_until(stopping)
