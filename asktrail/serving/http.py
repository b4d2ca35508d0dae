"""Serves an application over HTTP, on a thread of its own."""

import socket
import threading

import uvicorn
from fastapi import FastAPI

from config.loading import SettingsError

STOP_SECONDS = 5


class Listener:
    """Holds its port from the start, so that a clash is known before anything else begins."""

    def __init__(self, host: str, port: int) -> None:
        try:
            self._socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            raise SettingsError(f"Can't listen on {host}, port {port}: {error.strerror}. Try --port.") from None
        self._thread: threading.Thread | None = None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"

    def start(self, app: FastAPI) -> None:
        # No access log, as addresses hold searches. No proxy headers, as trust rests on the peer's own address.
        config = uvicorn.Config(
            app, log_config=None, access_log=False, proxy_headers=False, timeout_graceful_shutdown=STOP_SECONDS
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([self._socket],), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        if self._thread:
            self._server.should_exit = True
            self._thread.join()
        self._socket.close()
