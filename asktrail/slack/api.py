"""Slack's Web API, with its failures sorted by whether the call can have taken effect."""

import copy
import logging
import re
import time
from collections.abc import Callable, Iterator, Sequence
from http.client import HTTPException
from typing import Any
from urllib.error import URLError

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError

from config.slack import SlackSettings

ACCESS_CHANGED = "access_changed"  # our own refusal, beside Slack's
TIMEOUT_SECONDS = 10
RATE_LIMIT_WAITS = 10
LONGEST_WAIT_SECONDS = 60
_MAY_HAVE_WORKED = ("internal_error", "fatal_error", "request_timeout", "service_unavailable")


class SlackError(Exception):
    """Its text is a short code, safe to show and to log."""


class Refused(SlackError):
    """Not done, and it would be refused again."""


class Postponed(SlackError):
    """Not done, but it may work later."""

    def __init__(self, code: str, seconds: int | None = None) -> None:
        super().__init__(code)
        self.seconds = seconds  # how long Slack asked us to wait


class Lost(SlackError):
    """No usable reply came, so it may or may not have been done."""


class Patience:
    """The waits between tries at one thing."""

    def __init__(self, pauses: Sequence[float]) -> None:
        self._pauses, self._rate_limits = list(pauses), RATE_LIMIT_WAITS

    def wait(self, error: SlackError) -> None:
        """Raises the error if there is to be no other try."""
        if isinstance(error, Postponed) and error.seconds is not None and self._rate_limits:
            self._rate_limits -= 1
            time.sleep(min(error.seconds, LONGEST_WAIT_SECONDS))
        elif self._pauses and not isinstance(error, Refused):
            time.sleep(self._pauses.pop(0))
        else:
            raise error


class Api:
    def __init__(self, settings: SlackSettings, pauses: Sequence[float] = ()) -> None:
        """`pauses` are the seconds between tries while Slack is down."""
        self.pauses = pauses
        self._may: Callable[[], bool] = lambda: True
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
        guarded = copy.copy(self)
        guarded._may = may
        return guarded

    def once(self, method: str, **arguments: Any) -> dict[str, Any]:
        if not self._may():
            raise Refused(ACCESS_CHANGED)
        try:
            return dict(getattr(self.client, method)(**arguments).data)
        except SlackApiError as error:
            raise _sorted(error) from None
        except URLError:  # raised only until the request has been sent
            raise Postponed("unreachable") from None
        except (OSError, HTTPException, SlackClientError, ValueError):
            raise Lost("no_reply") from None

    def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        """For what is safe to repeat."""
        patience = Patience(self.pauses)
        while True:
            try:
                return self.once(method, **arguments)
            except SlackError as error:
                patience.wait(error)

    def listing(self, method: str, field: str, **arguments: Any) -> Iterator[dict[str, Any]]:
        cursor = None
        while True:
            page = self.call(method, cursor=cursor, limit=200, **arguments)
            yield from page[field]
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return


def _sorted(error: SlackApiError) -> SlackError:
    response = error.response
    code = str(response.data.get("error")) if isinstance(response.data, dict) else ""
    if response.status_code == 429 or code in ("ratelimited", "rate_limited"):
        seconds = str(response.headers.get("Retry-After"))
        return Postponed("ratelimited", int(seconds) if seconds.isdecimal() else 1)
    if response.status_code >= 500 or code in _MAY_HAVE_WORKED or not re.fullmatch(r"[a-z_]{1,60}", code):
        return Lost("bad_reply")
    return Refused(code)
