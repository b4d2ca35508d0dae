"""The routes of the data pages."""

from datetime import date
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, HTTPException, Query, Request, Response

from asktrail.request import Request as Question
from asktrail.web.data.inventory import Inventory
from asktrail.web.data.tables import Described
from asktrail.web.rendering import Renderer
from asktrail.web.viewer import Anyone, Viewer
from asktrail.workspace import Workspace

PAGE_SIZE = 30
LOADING_SECONDS = 20  # then the page says what is not read yet, and the next visit carries on
LOADING_SHARE = 0.6  # for tables, which leaves the rest to documents
Tab = Literal["tables", "metrics", "documents", "projects"]


def pages(workspace: Workspace, render: Renderer, today: date | None) -> APIRouter:
    router = APIRouter()

    def inventory(request: Request, viewer: Viewer, sought: str = "") -> Inventory:
        asked = Question("", "web", viewer.asker.email, today=today, proxy_groups=viewer.proxy_groups)
        run = workspace.preview(asked, LOADING_SECONDS)
        run.sources.cataloguer.complete(run.deadline.share(LOADING_SHARE))
        return Inventory(run, workspace.folder, render.say(request, "data"), sought)

    @router.get("/data")
    def show_all(
        request: Request, viewer: Anyone, tab: Tab | None = None, find: str = "", page: Annotated[int, Query(ge=1)] = 1
    ) -> Response:
        held = inventory(request, viewer, find.strip()[:200])
        left_out = held.run.sources.cataloguer.bring_largest(held.run.deadline)
        lists = {name: getattr(held, name) for name in get_args(Tab)}
        tab = tab or next((name for name, it in lists.items() if it), "tables")
        rest = lists[tab][(page - 1) * PAGE_SIZE :]
        return render.page(
            request, "data/inventory", viewer,
            held=held, lists=lists, tab=tab, left_out=left_out,
            shown=rest[:PAGE_SIZE], page=page, has_more=len(rest) > PAGE_SIZE,
        )  # fmt: skip

    @router.get("/data/tables/{name}")
    def show_table(request: Request, viewer: Anyone, name: str) -> Response:
        held = inventory(request, viewer)
        held.run.sources.cataloguer.bring_named_in(name, held.run.deadline)
        if not (table := held.run.catalog.tables.get(name)):
            raise HTTPException(404, held.say("no_such_table"))
        return render.page(request, "data/table", viewer, held=held, it=Described(table, held.run, held.say))

    return router
