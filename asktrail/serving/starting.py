"""What `serve` and `audit ui` both do before they serve."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from asktrail.options import opened
from asktrail.serving.signals import stop_signal

if TYPE_CHECKING:
    from asktrail.serving.http import Listener
    from asktrail.workspace import Workspace


@contextmanager
def listening(
    folder: Path | None, demo: bool, as_json: bool, host: str | None, port: int | None
) -> Iterator[tuple["Workspace", "Listener", Event]]:
    """The workspace, its port, and the signal to stop, which is heard from before the slow imports."""
    stopping = stop_signal()
    with opened(folder, demo, as_json) as here:
        from asktrail.logs import configure_server_logs
        from asktrail.serving.http import Listener

        configure_server_logs(here.settings)
        server = here.settings.server
        yield here, Listener(host or server.host, server.port if port is None else port), stopping
