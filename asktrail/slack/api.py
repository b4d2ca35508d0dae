"""Slack's Web API, with its failures sorted by whether the call can have taken effect."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from http.client import HTTPException
from typing import Any, TypeVar
from urllib.error import URLError

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web import SlackResponse

from config.slack import SlackSettings
from connectors.retries import Passing, retried, retry_after

T = TypeVar("T")

ACCESS_CHANGED = "access_changed"  # our own refusal, beside Slack's
TIMEOUT_SECONDS = 10
RATE_LIMIT_WAITS = 10
LONGEST_WAIT_SECONDS = 60
# Slack's lists of errors are open-ended. So these are the words that blame the request or the token; the rest may pass.
_LASTING = re.compile(
    r"(?:^|_)(?:invalid|missing|no|not|cant|cannot|unknown|duplicate|deprecated|too|exceeded|blocks?|tables?|arguments?"
    r"|restricted|denied|disabled|inactive|archived|closed|locked|revoked|expired|accesslimited)(?:_|$)"
)


class SlackError(Exception):
    """Its text is a short code, safe to show and to log."""


class Refused(SlackError):
    """Not done, and it would be refused again."""


class Postponed(SlackError, Passing):
    """Not done, but it may work later."""

    def __init__(self, code: str, seconds: float | None = None) -> None:
        super().__init__(code)
        self.seconds = seconds


class Lost(SlackError, Passing):
    """No usable reply came, so it may or may not have been done."""


class Faulted(Lost):
    """Slack named a fault that is not in the request. Some of those come after the call has taken effect."""


class Api:
    def __init__(
        self, settings: SlackSettings, pauses: Sequence[float] = (), may: Callable[[], bool] = lambda: True
    ) -> None:
        """`pauses` are the seconds between tries while Slack is down."""
        self._settings, self._pauses, self._may = settings, pauses, may
        # The library's own logs quote messages, and its own retry can post twice.
        self.client = WebClient(
            settings.bot_token.get_secret_value(),
            base_url=settings.api_url.rstrip("/") + "/",
            timeout=TIMEOUT_SECONDS,
            retry_handlers=[],
            logger=logging.Logger("slack", logging.CRITICAL + 1),
        )

    def only_while(self, may: Callable[[], bool]) -> "Api":
        """`may` is asked before every try, since a wait for Slack can outlast someone's access."""
        return Api(self._settings, self._pauses, may)

    def once(self, method: str, **arguments: Any) -> dict[str, Any]:
        if not self._may():
            raise Refused(ACCESS_CHANGED)
        with _sorting_failures():
            return dict(getattr(self.client, method)(**arguments).data)

    def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        """For what is safe to repeat."""
        return self.patiently(partial(self.once, method, **arguments))

    def patiently(self, work: Callable[[], T], on: type[Passing] = Passing) -> T:
        return retried(work, self._pauses, on=on, free_waits=RATE_LIMIT_WAITS)

    def scopes(self) -> set[str]:
        """Of the bot's token. Empty if Slack doesn't say."""
        with suppress(SlackError), _sorting_failures():
            return set(re.findall(r"[\w.:]+", _header(self.client.auth_test(), "x-oauth-scopes")))
        return set()

    def listing(self, method: str, field: str, **arguments: Any) -> Iterator[dict[str, Any]]:
        cursor = None
        while True:
            page = self.call(method, cursor=cursor, limit=200, **arguments)
            yield from page[field]
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return


@contextmanager
def _sorting_failures() -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        raise _sorted(error.response) from None
    except URLError:  # raised only until the request has been sent
        raise Postponed("unreachable") from None
    except (OSError, HTTPException, SlackClientError, ValueError):
        raise Lost("no_reply") from None


def _sorted(response: SlackResponse) -> SlackError:
    code = str(response.data.get("error")) if isinstance(response.data, dict) else ""
    if response.status_code == 429 or code in ("ratelimited", "rate_limited"):
        seconds = retry_after(_header(response, "retry-after"))
        return Postponed("ratelimited", 1 if seconds is None else min(seconds, LONGEST_WAIT_SECONDS))
    if response.status_code >= 500 or not re.fullmatch(r"[a-z_]{1,60}", code):
        return Lost("bad_reply")
    return Refused(code) if _LASTING.search(code) else Faulted(code)


def _header(response: SlackResponse, wanted: str) -> str:
    return next((str(value) for name, value in response.headers.items() if name.lower() == wanted), "")
