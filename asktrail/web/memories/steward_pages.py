"""The routes that only a steward may use: the queue, and marking an answer as right."""

from datetime import date

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from asktrail.answering.page import FRONT_DOOR
from asktrail.exports.export import record
from asktrail.memory.managing import Memories, Refused
from asktrail.stewards.queue import DAYS, queue, set_aside
from asktrail.stewards.steward import Steward
from asktrail.stewards.verifying import MAX_QUESTION_CHARS, verifiable, verify
from asktrail.web.addresses import root
from asktrail.web.forms import Form
from asktrail.web.preferences import language_of
from asktrail.web.rendering import HEADERS, Renderer
from asktrail.web.viewer import Anyone, Viewer
from asktrail.workspace import Workspace
from audit.trail.records import Delivery

LISTED_ITEMS = 100


def steward_of(workspace: Workspace, request: Request, viewer: Viewer, today: date | None = None) -> Steward:
    try:
        return Steward(Memories(workspace, viewer.asker, language_of(request), today))
    except Refused as refusal:
        raise HTTPException(403, str(refusal)) from None


def steward_pages(workspace: Workspace, render: Renderer, today: date | None) -> APIRouter:
    router = APIRouter()

    def queue_page(request: Request, viewer: Viewer, form: Form, problem: str = "") -> Response:
        items = queue(steward_of(workspace, request, viewer))
        values = {"items": items[:LISTED_ITEMS], "unlisted": len(items[LISTED_ITEMS:]), "days": DAYS}
        return render.page(
            request, "memories/queue", viewer, 422 if problem else 200, form=form, problem=problem, **values
        )

    def verify_page(request: Request, viewer: Viewer, run_id: str, typed: str = "", problem: str = "") -> Response:
        try:
            found = verifiable(steward_of(workspace, request, viewer), run_id)
        except Refused as refusal:
            found, problem = None, str(refusal)
        else:  # it shows the answer, as the answer's own link does
            record(Delivery("link", viewer.asker.email, state="opened", front_door=FRONT_DOOR), workspace, run_id)
        values = {"found": found, "typed": typed, "problem": problem, "longest": MAX_QUESTION_CHARS}
        return render.page(request, "memories/verify", viewer, 422 if problem else 200, **values)

    @router.get("/queue")
    def show_queue(request: Request, viewer: Anyone) -> Response:
        return queue_page(request, viewer, {})

    @router.post("/queue/define")
    def define(request: Request, viewer: Anyone, form: Form) -> Response:
        """It goes to the page that approves it, so that the steward first sees what it would change."""
        memories = steward_of(workspace, request, viewer, today).memories
        try:
            kept = memories.teach(form.get("words", ""), form.get("meaning", ""))
            memories.share(kept.id)
        except Refused as refusal:
            return queue_page(request, viewer, form, str(refusal))
        return RedirectResponse(f"{root(request)}memories/{kept.id}", 303, HEADERS)

    @router.post("/queue/set-aside")
    def put_aside(request: Request, viewer: Anyone, form: Form) -> Response:
        try:
            set_aside(steward_of(workspace, request, viewer), form.get("item", ""))
        except Refused as refusal:
            return queue_page(request, viewer, {}, str(refusal))
        return RedirectResponse(f"{root(request)}queue", 303, HEADERS)

    @router.get("/verify/{run_id}")
    def offer(request: Request, viewer: Anyone, run_id: str) -> Response:
        return verify_page(request, viewer, run_id)

    @router.post("/verify/{run_id}")
    def mark_as_right(request: Request, viewer: Anyone, run_id: str, form: Form) -> Response:
        try:
            kept = verify(steward_of(workspace, request, viewer), run_id, question := form.get("question", ""))
        except Refused as refusal:
            return verify_page(request, viewer, run_id, question, str(refusal))
        return RedirectResponse(f"{root(request)}memories/{kept.id}", 303, HEADERS)

    return router
