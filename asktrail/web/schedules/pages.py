"""The routes of the schedules, the form that subscribes to an answer, and the inbox."""

import time
import uuid
from datetime import date
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from fastapi.responses import RedirectResponse

from asktrail.answering.exchanges import person_key
from asktrail.answering.limits import RateLimit, Refused
from asktrail.review.story import Story
from asktrail.schedules.delivery.inbox_items import open_inbox
from asktrail.schedules.status import overview
from asktrail.schedules.wording import voice
from asktrail.subscriptions.managing import Manager
from asktrail.subscriptions.replies import Refusal, Reply
from asktrail.subscriptions.requests import STATES, Change
from asktrail.web.addresses import root
from asktrail.web.forms import Form
from asktrail.web.preferences import language_of
from asktrail.web.rendering import HEADERS, Renderer
from asktrail.web.schedules.form import DEFAULTS, BadField, request_of
from asktrail.web.viewer import Anyone, Viewer
from asktrail.workspace import Workspace
from audit.state.inbox import KEPT_ITEMS, Inbox
from audit.state.job_state import JobState

ITEMS_ON_A_PAGE = 10
Id = Annotated[int, Path(ge=0, lt=2**62)]


def pages(workspace: Workspace, render: Renderer, today: date | None = None) -> APIRouter:
    router = APIRouter()

    def manager(request: Request, viewer: Viewer) -> Manager:
        return Manager(workspace, viewer.asker.email, language_of(request), today)

    def answer(request: Request, viewer: Viewer, run_id: str) -> Story:
        its = manager(request, viewer)
        try:
            return its.answer(run_id)
        except Refusal as refusal:
            raise HTTPException(404 if refusal.template == "no_answer" else 403, its.refused(refusal).text) from None

    def form_page(request: Request, viewer: Viewer, story: Story, given: dict[str, str], reply: Reply) -> Response:
        values = {
            "story": story,
            "given": DEFAULTS | given,
            "reply": reply,
            "places": manager(request, viewer).places(),
        }
        status = 422 if reply.text else 200
        return render.page(request, "schedules/subscribe", viewer, status, own=voice(language_of(request)), **values)

    @router.get("/schedules")
    def list_schedules(request: Request, viewer: Anyone) -> Response:
        found = overview(workspace, owner=None if viewer.is_auditor else viewer.asker.email)
        return render.page(request, "schedules/schedules", viewer, schedules=found, own=voice(language_of(request)))

    @router.post("/schedules/{id}/{verb}")
    def change(request: Request, viewer: Anyone, id: Id, verb: str) -> Response:
        if (
            verb not in STATES
            or not manager(request, viewer).respond(Change(language_of(request), STATES[verb], id)).id
        ):
            raise HTTPException(404)
        return RedirectResponse(f"{root(request)}schedules#subscription-{id}", 303, HEADERS)

    @router.get("/subscribe/{run_id}")
    def offer(request: Request, viewer: Anyone, run_id: str) -> Response:
        return form_page(request, viewer, answer(request, viewer, run_id), {}, Reply(""))

    @router.post("/subscribe/{run_id}")
    def subscribe(request: Request, viewer: Anyone, run_id: str, form: Form) -> Response:
        story = answer(request, viewer, run_id)
        try:
            wanted = request_of(form, language_of(request))
            rate_limit = RateLimit(JobState(workspace.database, "subscribe recent"), person_key(viewer.asker.email))
            rate_limit.count(workspace.settings, uuid.uuid4().hex, time.time())  # each one runs the question
            reply = manager(request, viewer).respond(wanted, run_id)
        except Refused:
            raise HTTPException(429) from None
        except BadField as fault:
            reply = Reply(render.say(request, "schedules")(str(fault)))
        if not reply.id:
            return form_page(request, viewer, story, form, reply)
        return render.page(request, "schedules/subscribed", viewer, story=story, reply=reply)

    @router.get("/inbox")
    def read_inbox(request: Request, viewer: Anyone, skip: Annotated[int, Query(ge=0, le=KEPT_ITEMS)] = 0) -> Response:
        items = open_inbox(workspace, viewer.asker.email, ITEMS_ON_A_PAGE + 1, skip)
        paging = {"skip": skip, "step": ITEMS_ON_A_PAGE, "has_more": len(items) > ITEMS_ON_A_PAGE}
        return render.page(request, "schedules/inbox", viewer, items=items[:ITEMS_ON_A_PAGE], **paging)

    @router.post("/inbox/{id}/read")
    def mark_read(request: Request, viewer: Anyone, id: Id) -> Response:
        Inbox(workspace.database, viewer.asker.email).mark_read(id)
        return RedirectResponse(f"{root(request)}inbox", 303, HEADERS)

    return router
