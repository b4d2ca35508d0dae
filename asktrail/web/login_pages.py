"""The routes for logging in and out, which need no login themselves."""

import structlog
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from asktrail.web.addresses import own_page
from asktrail.web.forms import Form
from asktrail.web.login import Login, operator_token
from asktrail.web.openid import CALLBACK, NotSignedIn, OpenId
from asktrail.web.rendering import HEADERS, Renderer
from asktrail.web.sessions import Way, set_cookie
from asktrail.workspace import Workspace

log = structlog.get_logger()


class LoginPages:
    def __init__(self, workspace: Workspace, login: Login, render: Renderer) -> None:
        self._workspace, self._login, self._render = workspace, login, render
        self.router = APIRouter()
        self.router.get("/login")(self._follow_link)
        self.router.post("/login")(self._give_token)
        self.router.get("/login/openid")(self._go_to_provider)
        self.router.get(CALLBACK)(self._come_back)
        self.router.post("/logout")(self._log_out)

    def form(self, request: Request, then: str, problem: str = "", status: int = 401) -> Response:
        response = self._render.page(
            request, "login", None, status,
            then=then, problem=problem, takes_tokens=self._login.takes_tokens,
            is_operator=bool(operator_token(self._workspace)), openid=self._workspace.settings.server.openid,
        )  # fmt: skip
        response.headers["WWW-Authenticate"] = "Bearer"
        return response

    def _follow_link(self, request: Request, token: str = "", then: str = "") -> Response:
        """Only for the operator's token: a person's own must not get into addresses."""
        if not token:
            return self.form(request, then, status=200)
        return self._enter(request, "token", "" if self._login.holder(token) == "" else None, then)

    def _give_token(self, request: Request, form: Form) -> Response:
        return self._enter(request, "token", self._login.holder(form.get("token", "")), form.get("then", ""))

    async def _go_to_provider(self, request: Request, then: str = "") -> Response:
        try:
            return await self._openid().begin(then[:2_000])
        except NotSignedIn as error:
            return self.form(request, then, error.why, 502)

    async def _come_back(self, request: Request) -> Response:
        try:
            response = self._enter(request, "openid", *await self._openid().finish(request))
        except NotSignedIn as error:
            response = self.form(request, "", error.why, 502 if error.why == "provider_failed" else 401)
        set_cookie(self._workspace, response, "sign_in", "", 0)
        return response

    def _log_out(self, request: Request) -> Response:
        response = RedirectResponse("./", 303, HEADERS)
        self._login.sessions.end(request, response)
        return response

    def _enter(self, request: Request, way: Way, email: str | None, then: str) -> Response:
        if email is None:
            log.info("login refused")
            return self.form(request, then, "token_refused")
        response = RedirectResponse(own_page(request, then), 303, HEADERS)
        self._login.sessions.begin(way, email, response)
        return response

    def _openid(self) -> OpenId:
        if not (settings := self._workspace.settings.server.openid):
            raise HTTPException(404)
        return OpenId(self._workspace, settings)
