"""How a fake Slack gets events to an app: over any of its Socket Mode connections, or by signed HTTP."""

import contextlib
import hashlib
import hmac
import itertools
import json
import logging
import threading
import time
import urllib.request
import uuid
from dataclasses import dataclass, field
from http.client import HTTPException
from urllib.parse import urlencode

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

SIGNING_SECRET = "signing-secret-of-the-fake"
ACK_SECONDS = 3
RETRIES = 3


@dataclass
class Delivery:
    payload: dict
    tries: int = 0
    ack_seconds: float | None = None  # from the first try; None if it was never acknowledged
    ended: threading.Event = field(default_factory=threading.Event)

    def wait(self):
        self.ended.wait()
        return self


def signed_headers(body, secret=SIGNING_SECRET, age=0):
    at = str(int(time.time()) - age)
    digest = hmac.new(secret.encode(), f"v0:{at}:".encode() + body, hashlib.sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": at, "X-Slack-Signature": f"v0={digest}"}


class Events:
    """Takes the app's connections in turn, or its `urls` if there are any. An event that is not acknowledged within
    three seconds is sent again, as Slack does, but without the minutes between."""

    def __init__(self):
        self.urls = []  # each the whole address of an app's /slack/events
        self.connections = []
        self.deliveries = []
        self._acks = {}
        self._turns = itertools.count()
        self._stopped = threading.Event()
        quiet = logging.Logger("fake slack", logging.CRITICAL)
        self._server = serve(self._hold, "127.0.0.1", 0, compression=None, ping_interval=None, logger=quiet)
        self.socket_url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}/link"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def send(self, payload, *, resent=False):
        """Returns at once."""
        delivery = Delivery(payload)
        self.deliveries.append(delivery)
        threading.Thread(target=self._deliver, args=(delivery, int(resent)), daemon=True).start()
        return delivery

    def refresh(self):
        """Asks each client for a new connection, as Slack does every few hours."""
        for connection in self.connections[:]:
            connection.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))

    def stop(self):
        self._stopped.set()
        for connection in self.connections[:]:
            connection.close_socket()
        self._server.shutdown()

    def _hold(self, connection):
        self.connections.append(connection)
        with contextlib.suppress(ConnectionClosed):
            connection.send(json.dumps({"type": "hello"}))
            for message in connection:
                self._acks[json.loads(message)["envelope_id"]].set()
        self.connections.remove(connection)

    def _deliver(self, delivery, first):
        began = time.monotonic()
        is_event = delivery.payload["type"] == "event_callback"  # a press is never sent again
        for attempt in range(first, first + 1 + RETRIES * is_event):
            delivery.tries += 1
            if (self._post if self.urls else self._push)(delivery.payload, is_event, attempt):
                delivery.ack_seconds = time.monotonic() - began
                break
            if self._stopped.wait(0.5):
                break
        delivery.ended.set()

    def _push(self, payload, is_event, attempt):
        id = uuid.uuid4().hex
        self._acks[id] = threading.Event()
        envelope = {"type": "events_api" if is_event else "interactive", "envelope_id": id, "payload": payload}
        if connections := self.connections[:]:
            with contextlib.suppress(ConnectionClosed):
                self._next(connections).send(json.dumps(envelope | {"retry_attempt": attempt}, ensure_ascii=False))
        return self._acks[id].wait(ACK_SECONDS)

    def _post(self, payload, is_event, attempt):
        body = (json.dumps(payload) if is_event else urlencode({"payload": json.dumps(payload)})).encode()
        headers = {"Content-Type": "application/json" if is_event else "application/x-www-form-urlencoded"}
        headers |= signed_headers(body) | ({"X-Slack-Retry-Num": str(attempt)} if attempt else {})
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(urllib.request.Request(self._next(self.urls), body, headers), timeout=ACK_SECONDS):
                return True
        except (OSError, HTTPException):
            return False

    def _next(self, choices):
        return choices[next(self._turns) % len(choices)]
