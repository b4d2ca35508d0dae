"""MCP over HTTP, for whoever holds one of the web app's tokens."""

from datetime import date
from typing import Any

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from asktrail.mcp.server import Service
from asktrail.web.forms import is_from_elsewhere
from asktrail.web.login import Login
from asktrail.workspace import Workspace

MAX_REQUEST_BYTES = 256_000


class Endpoint:
    """It keeps no session, so any worker can take any request, and the token is checked on each."""

    def __init__(self, workspace: Workspace, today: date | None = None) -> None:
        self._workspace, self._login, self._service = workspace, Login(workspace), Service(workspace, today)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if is_from_elsewhere(request, self._workspace.settings.server.public_url):
            return await _refusal(403, "Another site's page may not call this.")(scope, receive, send)
        if (holder := self._login.bearer(request)) is None:
            said = "Send your Asktrail token in the header Authorization: Bearer TOKEN."
            return await _refusal(401, said, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        email = holder or None

        async def cancel(_: ServerRequestContext[Any], params: types.CancelledNotificationParams) -> None:
            """Clients before the protocol of 2026 don't hang up, but send this as a request of its own."""
            self._service.cancel(email, params.request_id)

        server = self._service.server(email)
        server.add_notification_handler("notifications/cancelled", types.CancelledNotificationParams, cancel)
        manager = StreamableHTTPSessionManager(server, stateless=True, max_request_body_size=MAX_REQUEST_BYTES)
        async with manager.run():
            return await manager.handle_request(scope, receive, send)


def _refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    error = {"code": types.INVALID_REQUEST, "message": message}
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, status, headers)
