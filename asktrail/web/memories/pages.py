"""The routes that list memories, and that teach, edit, share, approve and forget one."""

from datetime import date, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from fastapi.responses import RedirectResponse

from agent.language.wording.voice import sentence
from asktrail.memory.managing import Listed, Memories, Refused
from asktrail.stewards.effects import effects_of
from asktrail.stewards.outdated import with_outdated
from asktrail.stewards.steward import Steward
from asktrail.web.addresses import root
from asktrail.web.forms import Form
from asktrail.web.memories.steward_pages import steward_pages
from asktrail.web.preferences import language_of
from asktrail.web.rendering import HEADERS, Renderer
from asktrail.web.viewer import Anyone, Viewer
from asktrail.workspace import Workspace
from connectors.text import fold

ON_A_PAGE = 50
Id = Annotated[int, Path(ge=0, lt=2**62)]
Group = Literal["", "personal", "proposed", "shared", "verified"]
Verb = Literal["edit", "share", "approve", "decline", "forget"]


def pages(workspace: Workspace, render: Renderer, today: date | None = None) -> APIRouter:
    router = APIRouter()
    router.include_router(steward_pages(workspace, render, today))

    def memories(request: Request, viewer: Viewer) -> Memories:
        return Memories(workspace, viewer.asker, language_of(request), today)

    def find(its: Memories, id: int) -> Listed:
        if not (found := next((it for it in its.listed() if it.memory.id == id), None)):
            raise HTTPException(404)
        return found

    def list_page(
        request: Request,
        viewer: Viewer,
        show: Group = "",
        q: str = "",
        skip: int = 0,
        typed: str = "",
        problem: str = "",
    ) -> Response:
        its = memories(request, viewer)
        listed = sorted(its.listed(), key=lambda it: (_group(it) != "proposed", -it.memory.id))
        found = [it for it in listed if show in ("", _group(it))]
        found = [it for it in found if fold(q.strip()) in fold(f"{it.memory.words}\n{it.memory.meaning}")]
        return render.page(
            request, "memories/list", viewer, 422 if problem else 200,
            listed=with_outdated(found[skip : skip + ON_A_PAGE], its),
            groups=set(map(_group, listed)), show=show, q=q, skip=skip,
            step=ON_A_PAGE, has_more=len(found) > skip + ON_A_PAGE, typed=typed, problem=problem,
        )  # fmt: skip

    def memory_page(request: Request, viewer: Viewer, id: int, typed: str = "", problem: str = "") -> Response:
        (listed,) = with_outdated([find(its := memories(request, viewer), id)], its)
        is_deciding = its.is_steward and listed.memory.scope == "proposed"
        return render.page(
            request, "memories/memory", viewer, 422 if problem else 200,
            listed=listed, described=sentence(its.described(listed.memory)), typed=typed, problem=problem,
            effects=effects_of(listed.memory, Steward(its)) if is_deciding else None,
            history=[(datetime.fromisoformat(it.time), it) for it in reversed(its.history(id))],
        )  # fmt: skip

    @router.get("/memories")
    def list_memories(
        request: Request, viewer: Anyone, show: Group = "", q: str = "", skip: Annotated[int, Query(ge=0)] = 0
    ) -> Response:
        return list_page(request, viewer, show, q, skip)

    @router.post("/memories")
    def teach(request: Request, viewer: Anyone, form: Form) -> Response:
        try:
            kept = memories(request, viewer).teach_sentence(typed := form.get("sentence", ""))
        except Refused as refusal:
            return list_page(request, viewer, typed=typed, problem=str(refusal))
        return RedirectResponse(f"{root(request)}memories/{kept.id}", 303, HEADERS)

    @router.get("/memories/{id}")
    def show_memory(request: Request, viewer: Anyone, id: Id) -> Response:
        return memory_page(request, viewer, id)

    @router.post("/memories/{id}/{verb}")
    def change(request: Request, viewer: Anyone, id: Id, verb: Verb, form: Form) -> Response:
        its, meaning = memories(request, viewer), form.get("meaning", "")
        is_own = find(its, id).memory.owner == viewer.asker.email
        try:
            if verb == "edit":
                its.edit(id, meaning)
            elif verb == "approve":  # only what the steward was shown, should it have been edited since
                its.approve(id, form.get("digest") or "none")
            else:
                {"share": its.share, "decline": its.decline, "forget": its.forget}[verb](id)
        except Refused as refusal:
            return memory_page(request, viewer, id, meaning, str(refusal))
        is_gone = verb == "forget" or (verb == "decline" and not is_own)
        return RedirectResponse(f"{root(request)}memories" + f"/{id}" * (not is_gone), 303, HEADERS)

    return router


def _group(it: Listed) -> str:
    return "verified" if it.memory.kind == "verified" else it.memory.scope
