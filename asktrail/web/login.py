"""Who a request is from: by a token, a session, or a trusted proxy's word."""

import contextlib
import hmac
import os
import secrets
import tempfile
from collections.abc import Collection
from ipaddress import IPv6Address, ip_address
from pathlib import Path

from fastapi import Request

from asktrail.web.sessions import Sessions, Way
from asktrail.web.viewer import Viewer
from asktrail.workspace import Workspace
from config.access import identify
from config.loading import SettingsError
from config.review import MIN_TOKEN_CHARS, ServerSettings

TOKEN_FILE = ".review-token"  # hidden, so that no source ever indexes it


class Login:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.sessions = Sessions(workspace, self._secret_of)
        self._tokens()  # so that a token that can't be kept stops the start

    @property
    def takes_tokens(self) -> bool:
        return bool(self._tokens())

    @property
    def _server(self) -> ServerSettings:
        return self._workspace.settings.server

    def viewer(self, request: Request) -> Viewer | None:
        if (email := self.bearer(request)) is not None:
            return self._viewer(email)
        if email := self._vouched_for(request):
            return self._viewer(email, self._groups_named(request))
        email = self.sessions.holder(request)
        return None if email is None else self._viewer(email, has_session=True)

    def bearer(self, request: Request) -> str | None:
        """The holder of the token that it carries."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return self.holder(token) if scheme.lower() == "bearer" else None

    def holder(self, token: str) -> str | None:
        """Their email; empty for the operator."""
        given = token.strip().encode(errors="replace")
        return next((email for email, it in self._tokens().items() if hmac.compare_digest(it.encode(), given)), None)

    def _secret_of(self, way: Way, email: str) -> str | None:
        if way == "token":
            return self._tokens().get(email)
        openid = self._server.openid
        return openid.client_secret.get_secret_value() if openid and openid.admits(email) else None

    def _tokens(self) -> dict[str, str]:
        if token := operator_token(self._workspace):
            return {"": token}
        return {email: token.get_secret_value() for email, token in self._server.tokens.items()}

    def _vouched_for(self, request: Request) -> str:
        if not (self._server.identity_header and request.client):
            return ""
        peer = ip_address(request.client.host)
        peer = (peer.ipv4_mapped if isinstance(peer, IPv6Address) else None) or peer
        named = request.headers.getlist(self._server.identity_header)
        # Two values mean that the proxy added its own to one that the browser sent.
        is_one_email = len(named) == 1 and named[0].count("@") == 1 and "," not in named[0]
        return named[0] if is_one_email and any(peer in it for it in self._server.trusted_proxies) else ""

    def _groups_named(self, request: Request) -> list[str]:
        """Only for a request that the proxy has vouched for. Of two such headers, one is the browser's."""
        named = request.headers.getlist(self._server.groups_header or "")
        text = named[0].encode("latin-1").decode(errors="replace") if len(named) == 1 else ""  # proxies send UTF-8
        return [name.strip() for name in text.split(",")]

    def _viewer(self, email: str, proxy_groups: Collection[str] = (), *, has_session: bool = False) -> Viewer:
        """The operator has no email, reviews everything, and asks as the default asker."""
        settings = self._workspace.settings
        asker = identify(settings, email or None, proxy_groups)
        is_auditor = not email or asker.is_among(settings.auditors)
        return Viewer(asker, is_auditor, has_session, tuple(proxy_groups), asker.is_among(settings.stewards))


def operator_token(workspace: Workspace) -> str | None:
    """None once the settings name a way to log in. It is read each time, so deleting its file ends its sessions."""
    server, file = workspace.settings.server, workspace.home / TOKEN_FILE
    if server.tokens or server.identity_header or server.openid:
        return None
    try:
        if not file.exists():
            _create(file)
        token = file.read_text("ascii", errors="ignore").strip()
    except OSError as error:
        raise SettingsError(f"The login token {file} can't be kept: {error.strerror}. Set `server.tokens`.") from None
    if len(token) < MIN_TOKEN_CHARS:
        raise SettingsError(f"The login token in {file} is too short. Delete the file to get a new one.")
    return token


def login_hint(workspace: Workspace, url: str) -> str:
    """How to log in. It holds no secret, so it may go into a log."""
    server = workspace.settings.server
    ways = ["with your token from `server.tokens`"] if server.tokens else []
    ways += [f"through {server.openid.issuer}"] if server.openid else []
    ways += [f"through the proxy that sets {server.identity_header}"] if server.identity_header else []
    how = " or ".join(ways) or f"with the token in {workspace.home / TOKEN_FILE}"
    return f"Log in at {server.public_url} (served from {url}) {how}" if server.public_url else f"Log in at {url} {how}"


def _create(file: Path) -> None:
    """Whole or not at all, and of several workers that start at once, the first wins."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=file.parent, prefix=".") as draft:  # readable by its owner only
        print(secrets.token_urlsafe(32), file=draft, flush=True)
        with contextlib.suppress(FileExistsError):
            os.link(draft.name, file)
