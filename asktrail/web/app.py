"""The web app. Its login guards its own routes only, so that others can be added."""

from http import HTTPStatus

import structlog
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException as AnyHTTPError

from asktrail.answering.page import Answering
from asktrail.web import preferences
from asktrail.web.actions.pages import pages as action_pages
from asktrail.web.addresses import here, own_page
from asktrail.web.ask.pages import pages as ask_pages
from asktrail.web.data.pages import pages as data_pages
from asktrail.web.exports.pages import pages as export_pages
from asktrail.web.forms import Form, is_from_elsewhere
from asktrail.web.login import Login
from asktrail.web.login_pages import LoginPages
from asktrail.web.memories.pages import pages as memory_pages
from asktrail.web.rendering import HEADERS, Renderer
from asktrail.web.review.pages import pages as review_pages
from asktrail.web.schedules.pages import pages as schedule_pages
from asktrail.web.static_files import static_file
from asktrail.workspace import Workspace
from audit.store.database import StoreError
from config.loading import SettingsError

EXPLAINED = (403, 404, 413, 429, 500, 503)  # these have sentences of their own; any other reads as 400

log = structlog.get_logger()


def web_app(workspace: Workspace, answering: Answering | None = None) -> FastAPI:
    # FastAPI's own telemetry would send addresses, which hold searches.
    app = FastAPI(openapi_url=None, redirect_slashes=False, telemetry={"auto_configure": False, "tracing": False})
    _ = workspace.database  # so that a store that can't be opened stops the start
    login, render = Login(workspace), Renderer(workspace)
    entrance = LoginPages(workspace, login, render)

    async def from_this_site(request: Request) -> None:
        if is_from_elsewhere(request, workspace.settings.server.public_url):
            raise HTTPException(403, render.say(request)("from_elsewhere"))

    def logged_in(request: Request) -> None:
        request.state.viewer = login.viewer(request)
        if not request.state.viewer:
            raise HTTPException(401)

    @app.exception_handler(AnyHTTPError)
    @app.exception_handler(RequestValidationError)
    @app.exception_handler(StoreError)
    @app.exception_handler(SettingsError)
    @app.exception_handler(Exception)
    def explain(request: Request, error: Exception) -> Response:
        if isinstance(error, AnyHTTPError) and error.status_code == 303:
            return Response(None, 303, HEADERS | dict(error.headers or {}))
        viewer = getattr(request.state, "viewer", None)
        status, detail = _fault(error, for_auditor=bool(viewer and viewer.is_auditor))
        if status == 401:
            return entrance.form(request, here(request))
        kind = status if status in EXPLAINED else 400
        return render.page(request, "error", viewer, status, status=status, kind=kind, detail=detail)

    for router in (entrance.router, _for_anyone()):
        app.include_router(router, dependencies=[Depends(from_this_site)])
    today = answering.today if answering else None
    areas = [
        data_pages(workspace, render, today),
        action_pages(workspace, render),
        export_pages(workspace, render),
        memory_pages(workspace, render, today),
        review_pages(workspace, render),
        schedule_pages(workspace, render, today),
    ]
    guards = [Depends(logged_in), Depends(from_this_site)]
    if answering:
        areas.insert(0, ask_pages(workspace, render, answering))  # routes are tried in order, and these are the busiest
        guards.insert(0, Depends(_start_by_asking))
    for router in areas:
        app.include_router(router, dependencies=guards)
    return app


async def _start_by_asking(request: Request) -> None:
    """For a script, or with a filter, the root is still the list of runs."""
    if not here(request) and request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        raise HTTPException(303, headers={"Location": "./ask"})


def _for_anyone() -> APIRouter:
    router = APIRouter()

    @router.get("/static/{name}")
    async def static(name: str) -> Response:
        if not (file := static_file(name)):
            raise HTTPException(404)
        return Response(file.content, 200, HEADERS | {"Cache-Control": "max-age=86400"}, file.media_type)

    @router.post("/preferences")
    async def prefer(request: Request, form: Form) -> Response:
        response = RedirectResponse(own_page(request, form.get("then", "")), 303, HEADERS)
        preferences.keep(form, response)
        return response

    return router


def _fault(error: Exception, *, for_auditor: bool) -> tuple[int, str]:
    """Its status, and what is said of it in place of the usual sentence."""
    if isinstance(error, AnyHTTPError):
        return error.status_code, "" if error.detail == HTTPStatus(error.status_code).phrase else error.detail
    if isinstance(error, StoreError | SettingsError):
        log.error("a page failed", exc_info=error)
        return 503, str(error) if for_auditor else ""
    return 400 if isinstance(error, RequestValidationError) else 500, ""
