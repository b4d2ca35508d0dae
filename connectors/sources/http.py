"""The one policy for calls to live services: deadlines, retries, reply size and redirects.

Importing this loads `requests`, so a connector imports it only when it is about to call out.
"""

from collections.abc import Hashable
from concurrent.futures import wait
from functools import cache, partial
from io import BytesIO
from typing import Any, TypeVar, cast
from urllib.parse import urljoin, urlsplit

import requests
import urllib3
from pydantic import TypeAdapter, ValidationError
from requests.adapters import HTTPAdapter

from connectors.background import start
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.retries import Passing, retried, retry_after

REQUEST_SECONDS = 20.0
PAUSES = (0.1, 0.3)
MAX_PAUSE_SECONDS = 10.0
MAX_REDIRECTS = 5
MAX_BYTES = 64_000_000

S = TypeVar("S", bound=requests.Session)
T = TypeVar("T")


def govern(session: S, deadline: Deadline, max_bytes: int = MAX_BYTES, *, once: bool = False) -> S:
    """Readies a session for one fetch, whose requests together may spend half of the time that the run has left.

    The session raises `SourceError` for a timeout, a failed connection, 429, 5xx, an oversized reply and a redirect
    to another site. Other statuses mean different things on each service, and are left to the connector.
    A session that writes is governed with `once`: it repeats no request and follows no redirect.
    """
    policy = _Policy(deadline, max_bytes, once)
    session.mount("https://", policy)
    session.mount("http://", policy)
    # The session would take cookies from the connection, which is closed by then.
    session.hooks["response"].append(lambda response, **_: session.cookies.update(response.cookies))
    return session


def read_json(response: requests.Response, **options: Any) -> Any:
    try:
        return response.json(**options)
    except (ValueError, RecursionError):
        page = response.content.lstrip().startswith(b"<")
        problem = "a web page, perhaps a login page, in place of data; check the address" if page else "broken JSON"
        raise SourceError(Outcome.MALFORMED, f"the service sent {problem}") from None


def shaped(shape: type[T], data: Any) -> T:
    """JSON of another shape, such as an error sent with a 200, must not pass for an empty result."""
    try:
        value: T = _adapter(cast(Hashable, shape)).validate_python(data)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))[:80] or "its top level"
        raise SourceError(Outcome.MALFORMED, f"the service's reply is not as expected, at {where}") from None
    return value


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


class _Outage(SourceError, Passing):
    def __init__(self, outcome: Outcome, detail: str, seconds: float | None = None) -> None:
        super().__init__(outcome, detail)
        self.seconds = seconds


class _Policy(HTTPAdapter):
    """Unless `once` is set, every call only reads, so a POST is as safe to repeat as a GET."""

    def __init__(self, run: Deadline, max_bytes: int, once: bool) -> None:
        super().__init__()
        self._pauses: tuple[float, ...] = () if once else PAUSES
        self._max_redirects = 0 if once else MAX_REDIRECTS
        self._run = run
        self._fetch = run.share(0.5)
        self._max_bytes = max_bytes
        self._redirects = 0

    @property
    def _remaining(self) -> float:
        return min(self._run.remaining, self._fetch.remaining)

    def send(self, request: requests.PreparedRequest, *_: Any, **options: Any) -> requests.Response:
        # As much time again must be left after a pause, or the retry would end as a timeout and hide the cause.
        return retried(
            partial(self._try, request, options),
            self._pauses,
            longest=lambda: min(MAX_PAUSE_SECONDS, self._remaining / 2),
        )

    def _try(self, request: requests.PreparedRequest, options: dict[str, Any]) -> requests.Response:
        try:
            response = self._within_time(request, options)
        except requests.exceptions.SSLError:
            detail = "the TLS connection failed; for a private certificate authority, set REQUESTS_CA_BUNDLE"
            raise SourceError(Outcome.UNAVAILABLE, detail) from None
        except urllib3.exceptions.DecodeError:
            raise SourceError(Outcome.MALFORMED, "the service sent a damaged reply") from None
        except (OSError, urllib3.exceptions.HTTPError):
            raise _Outage(Outcome.UNAVAILABLE, "the connection failed; check the address and the network") from None
        if response.status_code in (408, 429) or response.status_code >= 500:
            raise _refusal(response.status_code, retry_after(response.headers.get("Retry-After")))
        self._check_redirect(response)
        return response

    def _within_time(self, request: requests.PreparedRequest, options: dict[str, Any]) -> requests.Response:
        """A socket's timeout starts again with each byte and doesn't cover name lookup, so a thread does the call."""
        limit = Deadline(min(REQUEST_SECONDS, self._remaining))
        late = SourceError(Outcome.TIMEOUT, "the service did not answer in time")
        if not limit.remaining:
            raise late
        call = start(lambda: self._download(request, options, limit))
        if not wait([call], limit.remaining).done:
            raise late
        return call.result()

    def _download(
        self, request: requests.PreparedRequest, options: dict[str, Any], limit: Deadline
    ) -> requests.Response:
        # The socket outlasts the limit a little, so that only the caller's clock ever reports a timeout.
        response = super().send(request, **{**options, "stream": True, "timeout": limit.remaining + 1})
        body = bytearray()
        with response:
            while chunk := response.raw.read1(1 << 16, decode_content=True):
                limit.check()
                body += chunk
                if len(body) > self._max_bytes:
                    raise SourceError(Outcome.MALFORMED, f"the reply is larger than {self._max_bytes:,} bytes")
        response.raw = BytesIO(body)
        return response

    def _check_redirect(self, response: requests.Response) -> None:
        self._redirects = self._redirects + 1 if response.is_redirect else 0
        if not response.is_redirect:
            return
        try:
            stays = urlsplit(urljoin(response.url, response.headers["Location"]))[:2] == urlsplit(response.url)[:2]
        except ValueError:
            stays = False
        if not stays or self._redirects > self._max_redirects:
            detail = "the service redirects elsewhere, perhaps to a login page; check the address"
            raise SourceError(Outcome.MALFORMED, detail)


def _refusal(status: int, wait_seconds: float | None) -> _Outage:
    when = f"in {wait_seconds:.0f} seconds" if wait_seconds else "later"
    if status == 429:
        return _Outage(Outcome.RATE_LIMITED, f"the service is limiting requests; try again {when}", wait_seconds)
    outcome = Outcome.TIMEOUT if status == 408 else Outcome.UNAVAILABLE
    return _Outage(outcome, f"the service answered with HTTP {status}; try again {when}", wait_seconds)
