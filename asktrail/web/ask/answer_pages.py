"""The routes of one answer: the link that passes it on, and feedback on it."""

from fastapi import APIRouter, HTTPException, Request, Response

from asktrail.answering.feedback import record_feedback
from asktrail.answering.limits import Refused
from asktrail.answering.page import FRONT_DOOR
from asktrail.clearance import Withheld, cleared
from asktrail.exports.export import cleared_for, record
from asktrail.review.story import Story
from asktrail.web.ask.drawing import Drawing, go_to
from asktrail.web.ask.view import AnswerView
from asktrail.web.forms import Form
from asktrail.web.rendering import Renderer
from asktrail.web.viewer import Anyone, Viewer
from asktrail.workspace import Workspace
from audit.trail.records import Delivery


def answer_pages(workspace: Workspace, render: Renderer) -> APIRouter:
    router, draw = APIRouter(), Drawing(workspace, render)

    def own_story(run_id: str, viewer: Viewer) -> Story:
        try:
            story = cleared(workspace, run_id, viewer.asker)
        except Withheld:
            raise HTTPException(404) from None
        if story.asked.asker != viewer.asker.email or not story.stop:
            raise HTTPException(404)
        return story

    @router.get("/answers/{run_id}")
    def show_answer(request: Request, viewer: Anyone, run_id: str) -> Response:
        opening = Delivery("link", viewer.asker.email, state="opened", front_door=FRONT_DOOR)
        try:
            story = cleared_for(opening, workspace, run_id, viewer.asker)
        except Withheld as withheld:
            if withheld.reason == "missing":
                raise HTTPException(404) from None
            return draw(request, "shared", viewer, 403, view=None, withheld=withheld, own_thread="")
        record(opening, workspace, run_id)  # first, so that nothing is shown if the trail can't be written
        return draw(request, "shared", viewer, view=AnswerView(story), own_thread=_own_thread(story, viewer))

    @router.post("/feedback/{run_id}")
    def give_feedback(request: Request, viewer: Anyone, run_id: str, form: Form, part: str = "") -> Response:
        story, verdict = own_story(run_id, viewer), form.get("verdict")
        if verdict not in ("up", "down"):
            raise HTTPException(400)
        try:
            record_feedback(workspace, run_id, viewer.asker.email, verdict, form.get("comment", ""))
        except Refused as refusal:
            raise HTTPException(413, render.say(request, "ask")("comment_too_long", f"{refusal.limit:,}")) from None
        if part:
            feedback = own_story(run_id, viewer).feedback
            return draw(request, "feedback", viewer, run_id=run_id, feedback=feedback, commenting=run_id)
        page = f"ask/{thread}" if (thread := _own_thread(story, viewer)) else f"answers/{run_id}"
        return go_to(request, f"{page}?comment={run_id}", f"{run_id}-feedback")

    return router


def _own_thread(story: Story, viewer: Viewer) -> str:
    """The conversation on this page that it is a part of. No one but its asker learns of that."""
    asked = story.asked
    return asked.thread or "" if asked.front_door == FRONT_DOOR and asked.asker == viewer.asker.email else ""
