"""The review page as an application. Its login guards its own routes only, so that others can be added."""

import re

import structlog
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException as AnyHTTPError

from asktrail.web.forms import Form, from_this_site
from asktrail.web.login import Login, operator_token
from asktrail.web.rendering import HEADERS, Renderer
from asktrail.web.review.pages import pages
from asktrail.web.schedules.pages import pages as schedule_pages
from asktrail.web.static_files import static_file
from asktrail.workspace import Workspace
from audit.database import StoreError
from config.loading import SettingsError

# After a login, only one of our own pages is gone on to.
OWN_PAGE = re.compile(r"(runs(/[\w-]+)?|overview|chain|schedules)?(\?[!-~]*)?", re.ASCII)
ERRORS = {
    403: ("You can't do that here", ""),
    404: ("Nothing here", "There is no such page or run, or it isn't yours to see. Old runs may have been pruned."),
    500: ("Something went wrong", "A fault in Asktrail stopped this page. The server's log says where."),
    503: ("The trail can't be read", "Try again, and if it goes on, tell whoever runs Asktrail."),
}

log = structlog.get_logger()


def review_app(workspace: Workspace) -> FastAPI:
    # FastAPI's own telemetry would send addresses, which hold searches.
    app = FastAPI(openapi_url=None, redirect_slashes=False, telemetry={"auto_configure": False, "tracing": False})
    login, render = Login(workspace), Renderer(workspace)
    _ = workspace.database  # so that a store that can't be opened stops the start

    def login_form(request: Request, then: str, problem: str = "", status: int = 401) -> Response:
        ways = {"takes_tokens": login.takes_tokens, "is_operator": bool(operator_token(workspace))}
        response = render.page(request, "login", None, status, then=then, problem=problem, **ways)
        response.headers["WWW-Authenticate"] = "Bearer"
        return response

    def enter(request: Request, email: str | None, then: str) -> Response:
        if email is None:
            log.info("login refused")
            return login_form(request, then, "That token is not valid.")
        response = RedirectResponse(f"./{then if OWN_PAGE.fullmatch(then) else ''}", 303, HEADERS)
        login.begin(email, response)
        return response

    def require_login(request: Request) -> None:
        request.state.viewer = login.viewer(request)
        if not request.state.viewer:
            raise HTTPException(401)

    @app.get("/login")
    def follow_link(request: Request, token: str = "") -> Response:
        """Only for the operator's token: a person's own must not get into addresses."""
        if not token:
            return login_form(request, "", status=200)
        return enter(request, "" if login.holder(token) == "" else None, "")

    @app.post("/login", dependencies=[Depends(from_this_site)])
    def log_in(request: Request, form: Form) -> Response:
        return enter(request, login.holder(form.get("token", "")), form.get("then", ""))

    @app.post("/logout", dependencies=[Depends(from_this_site)])
    def log_out(request: Request) -> Response:
        response = RedirectResponse("./", 303, HEADERS)
        login.end(request, response)
        return response

    @app.get("/static/{name}")
    async def static(name: str) -> Response:
        if not (file := static_file(name)):
            raise HTTPException(404)
        return Response(file.content, 200, HEADERS | {"Cache-Control": "max-age=86400"}, file.media_type)

    @app.exception_handler(AnyHTTPError)
    @app.exception_handler(StoreError)
    @app.exception_handler(SettingsError)
    @app.exception_handler(Exception)
    def explain(request: Request, error: Exception) -> Response:
        viewer = getattr(request.state, "viewer", None)
        if isinstance(error, AnyHTTPError):
            status, detail = error.status_code, error.detail
        elif isinstance(error, StoreError | SettingsError):
            log.error("a review page failed", exc_info=error)
            status, detail = 503, str(error) if viewer and viewer.is_auditor else ""
        else:
            status, detail = 500, ""
        if status == 401:
            return login_form(request, f"{request.url.path[1:]}?{request.url.query}".removesuffix("?"))
        title, advice = ERRORS.get(status, (detail, ""))
        advice = detail or advice if status in (403, 503) else advice
        return render.page(request, "error", viewer, status, title=title, advice=advice, status=status)

    for area in (pages, schedule_pages):
        app.include_router(area(workspace, render), dependencies=[Depends(require_login), Depends(from_this_site)])
    return app
