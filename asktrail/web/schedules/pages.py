"""The routes of the schedules' pages."""

from fastapi import APIRouter, Request, Response

from asktrail.schedules.status import overview
from asktrail.web.rendering import Renderer
from asktrail.web.viewer import Anyone
from asktrail.workspace import Workspace


def pages(workspace: Workspace, render: Renderer) -> APIRouter:
    router = APIRouter()

    @router.get("/schedules")
    def list_schedules(request: Request, viewer: Anyone) -> Response:
        schedules = [it for it in overview(workspace) if viewer.is_auditor or it.owner.lower() == viewer.asker.email]
        return render.page(request, "schedules/schedules", viewer, schedules=schedules)

    return router
