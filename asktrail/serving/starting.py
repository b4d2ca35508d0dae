"""How `serve`, `ui` and `audit ui` start."""

import os
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from asktrail.cli.options import DEMO_TODAY, opened, print_json
from asktrail.serving.roles import Role
from asktrail.serving.signals import stop_signal

if TYPE_CHECKING:
    from asktrail.serving.http import Listener
    from asktrail.workspace import Workspace


def serve_as(
    role: Role,
    folder: Path | None,
    demo: bool,
    as_json: bool,
    host: str | None,
    port: int | None,
    *,
    browse: bool = False,
) -> None:
    with listening(folder, demo, as_json, host, port) as (here, listener, stopping):
        from asktrail.logs import configure_logs
        from asktrail.serving.worker import Worker

        worker = Worker(here, listener, DEMO_TODAY if demo else None, role)
        if role is Role.SERVE:
            worker.serve_until(stopping)
        else:
            configure_logs()  # a person is at this terminal, and wants only warnings
            worker.serve_until(stopping, partial(_invite, here, listener.url, role, as_json, browse))


@contextmanager
def listening(
    folder: Path | None, demo: bool, as_json: bool, host: str | None, port: int | None
) -> Iterator[tuple["Workspace", "Listener", threading.Event]]:
    """The workspace, its port, and the signal to stop, which is heard from before the slow imports."""
    stopping = stop_signal()
    with opened(folder, demo, as_json) as here:
        from asktrail.logs import configure_server_logs
        from asktrail.serving.http import Listener

        configure_server_logs(here.settings)
        server = here.settings.server
        yield here, Listener(host or server.host, server.port if port is None else port), stopping


def _invite(workspace: "Workspace", url: str, role: Role, as_json: bool, browse: bool) -> None:
    from asktrail.web.login import login_hint, operator_token

    page, token = "ask" if role is Role.UI else "runs", operator_token(workspace)
    link = f"{url}/login?{urlencode({'then': page, 'token': token})}"
    # Output that is no terminal may be on its way to a log.
    hint = f"Open {link}" if token and sys.stdout.isatty() else login_hint(workspace, url)
    if as_json:
        print_json({"url": url, "login": hint})
    else:
        print(f"{hint}\nPress Ctrl-C to stop.")
    sys.stdout.flush()
    if browse and _has_browser():
        address = link if token else f"{(workspace.settings.server.public_url or url).rstrip('/')}/{page}"
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def _has_browser() -> bool:
    """With no display, Python would start a text browser in this terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
