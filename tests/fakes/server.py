"""A loopback HTTP server for fakes to build on, with faults that can be switched on and a log of requests."""

import json
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@dataclass
class Request:
    method: str
    path: str  # as sent, still percent-encoded
    params: dict[str, list[str]]
    headers: Message
    body: bytes

    @property
    def query(self):
        """The parameters, with the values of a repeated one joined by commas."""
        return {name: ",".join(values) for name, values in self.params.items()}

    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    body: object = b""  # bytes and text are sent as they are, anything else as JSON
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


HANG, DRIP, DRIP_HEADERS, HANG_UP, CUT_SHORT = "hang", "drip", "drip headers", "hang up", "cut short"
LOGIN_PAGE = Reply("<!DOCTYPE html><html><body><form>Log in</form></body></html>", 200, {"Content-Type": "text/html"})
BROKEN_JSON = Reply('{"results": [{"id": ', 200, {"Content-Type": "application/json"})


def status(code, body=b""):
    return Reply(body, code)


def retry_after(seconds, code=429):
    return Reply({"message": "Rate limit exceeded"}, code, {"Retry-After": str(seconds)})


class FakeServer:
    """Subclasses write `answer`. Use one as a context manager."""

    def __init__(self):
        self.requests = []
        self._faults = []
        self._lock = threading.Lock()
        self._stopped = threading.Event()

    def answer(self, request: Request) -> Reply:
        raise NotImplementedError

    def fail(self, fault, *, path="", times=None, after=0, method=None, carried_out=False):
        """Meets requests whose path holds `path` with a `Reply` or a named fault, once `after` of them have passed.

        With `carried_out`, the request has its effect first, and only its reply is spoilt."""
        rule = {"fault": fault, "path": path, "times": times, "after": after}
        self._faults.append(rule | {"method": method, "carried_out": carried_out})

    def mend(self):
        self._faults.clear()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """From now on, connections are refused."""
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def _reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            for rule in self._faults:
                if (
                    rule["path"] not in request.path
                    or rule["times"] == 0
                    or rule["method"] not in (None, request.method)
                ):
                    continue
                if rule["after"]:
                    rule["after"] -= 1
                    continue
                if rule["times"]:
                    rule["times"] -= 1
                if rule["carried_out"]:
                    self.answer(request)
                return rule["fault"]
        return self.answer(request)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        params = parse_qs(address.query, keep_blank_values=True)
        reply = self.server.fake._reply_to(Request(self.command, address.path, params, self.headers, body))
        try:
            if isinstance(reply, Reply):
                self._send(reply)
            else:
                self._misbehave(reply)
        except ConnectionError:
            pass  # the client gave up

    do_POST = do_PUT = do_DELETE = do_GET

    def _send(self, reply):
        body, kind = reply.body, "application/octet-stream"
        if isinstance(body, str):
            body, kind = body.encode(), "text/plain; charset=utf-8"
        elif not isinstance(body, bytes):
            body, kind = json.dumps(body).encode(), "application/json"
        self.send_response(reply.status)
        for name, value in {"Content-Type": kind, "Content-Length": str(len(body)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _misbehave(self, fault):
        stopped = self.server.fake._stopped
        head = b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\nContent-Length: 100000\r\n"
        if fault == HANG:
            stopped.wait()
        elif fault == CUT_SHORT:
            self.wfile.write(head + b"\r\n[]")
        elif fault in (DRIP, DRIP_HEADERS):
            self.wfile.write(head + (b"\r\n" if fault == DRIP else b"X-Slow:"))
            while not stopped.wait(0.05):
                self.wfile.write(b" ")
        else:
            assert fault == HANG_UP, fault

    def log_message(self, *_):
        pass
