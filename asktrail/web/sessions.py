"""Who has logged in, kept in a signed cookie that every worker can check."""

import contextlib
import hashlib
import secrets
from collections.abc import Callable
from typing import Literal, NamedTuple

from fastapi import Request, Response
from itsdangerous import BadData, URLSafeTimedSerializer
from pydantic import TypeAdapter, ValidationError

from asktrail.web.logouts import Logouts
from asktrail.workspace import Workspace

SESSION_SECONDS = 12 * 3_600
Way = Literal["token", "openid"]


class Session(NamedTuple):
    way: Way
    email: str  # empty for the operator
    id: str


_SESSION = TypeAdapter(Session)


class Sessions:
    """A session is signed with the secret that let its holder in, and so it ends when that secret does."""

    def __init__(self, workspace: Workspace, secret_of: Callable[[Way, str], str | None]) -> None:
        self._workspace, self._secret_of = workspace, secret_of
        self._logouts = Logouts(workspace, SESSION_SECONDS)

    def holder(self, request: Request) -> str | None:
        session = self._presented(request)
        return session.email if session and session.id not in self._logouts else None

    def begin(self, way: Way, email: str, response: Response) -> None:
        if secret := self._secret_of(way, email):
            signed = signer(secret, "session").dumps(Session(way, email, secrets.token_hex(16)))
            set_cookie(self._workspace, response, "session", signed, SESSION_SECONDS)

    def end(self, request: Request, response: Response) -> None:
        if session := self._presented(request):
            self._logouts.add(session.id)
        set_cookie(self._workspace, response, "session", "", 0)

    def _presented(self, request: Request) -> Session | None:
        cookie = request.cookies.get(cookie_name(self._workspace, "session"), "")
        with contextlib.suppress(BadData, ValidationError, RecursionError):
            claimed = _SESSION.validate_python(signer("", "session").loads_unsafe(cookie)[1])
            if secret := self._secret_of(claimed.way, claimed.email):
                signer(secret, "session").loads(cookie, SESSION_SECONDS)
                return claimed
        return None


def cookie_name(workspace: Workspace, purpose: str) -> str:
    """A browser shares cookies among a host's ports, so each installation names its own."""
    installation = workspace.settings.server.public_url or str(workspace.database.url)
    return f"asktrail_{purpose}_{hashlib.sha256(installation.encode(errors='replace')).hexdigest()[:8]}"


def set_cookie(workspace: Workspace, response: Response, purpose: str, value: str, seconds: int) -> None:
    is_https = (workspace.settings.server.public_url or "").startswith("https:")
    # Not "strict", which would ask for a login again after each link from Slack.
    response.set_cookie(cookie_name(workspace, purpose), value, seconds, secure=is_https, httponly=True, samesite="lax")


def signer(secret: str, purpose: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(secret, f"asktrail {purpose}", signer_kwargs={"digest_method": hashlib.sha256})
