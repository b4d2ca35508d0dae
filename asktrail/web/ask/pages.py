"""The routes for asking, and for a person's conversations.

The script fetches parts of a page from that page's own address, so that the relative links in them hold."""

import hashlib

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from asktrail.answering.limits import Refused
from asktrail.answering.page import Answering
from asktrail.web.ask.answer_pages import answer_pages
from asktrail.web.ask.drawing import Drawing, go_to
from asktrail.web.ask.replies import reply_to
from asktrail.web.ask.suggestions import Suggestions
from asktrail.web.forms import Form
from asktrail.web.rendering import Renderer
from asktrail.web.viewer import Anyone, Viewer
from asktrail.workspace import Workspace

LISTED_CONVERSATIONS = 60
DRAWN_EXCHANGES = 12


def pages(workspace: Workspace, render: Renderer, answering: Answering) -> APIRouter:
    router, draw = APIRouter(), Drawing(workspace, render)
    router.include_router(answer_pages(workspace, render))

    def conversation(
        request: Request, viewer: Viewer, thread: str, typed: str, problem: str = "", status: int = 200
    ) -> Response:
        email, wants_all = viewer.asker.email, "all" in request.query_params
        exchanges = answering.exchanges(email, thread) if thread else []
        if thread and not exchanges:
            raise HTTPException(404)
        conversations = answering.conversations(email)
        drawn = exchanges if wants_all else exchanges[-DRAWN_EXCHANGES:]
        listed = conversations if wants_all else conversations[:LISTED_CONVERSATIONS]
        return draw(
            request, "conversation", viewer, status,
            thread=thread, title=exchanges[0].text if exchanges else "", typed=typed, problem=problem,
            replies=[reply_to(it, viewer.asker, workspace) for it in drawn], undrawn=len(exchanges) - len(drawn),
            conversations=draw.by_age(listed), unlisted=len(conversations) * (len(listed) < len(conversations)),
        )  # fmt: skip

    def submit(request: Request, viewer: Viewer, thread: str, form: Form) -> Response:
        email, text = viewer.asker.email, form.get("q", "")
        try:
            asked = answering.submit(email, text, _id_of(form), thread or None, viewer.proxy_groups)
        except Refused as refusal:
            problem = render.say(request, "ask")(f"refused_{refusal.reason}", f"{refusal.limit:,}")
            return conversation(request, viewer, thread, text, problem, 429 if refusal.reason == "too_fast" else 400)
        return go_to(request, f"ask/{asked.thread}", "latest")

    @router.get("/ask")
    def begin(request: Request, viewer: Anyone, q: str = "", part: str = "") -> Response:
        if part != "suggestions":
            return conversation(request, viewer, "", q)
        questions = Suggestions(workspace, viewer, answering.today).to_begin(render.say(request, "ask"))
        return draw(request, "suggestions", viewer, heading="try_asking", questions=questions)

    async def news(viewer: Anyone, thread: str, exchange: str = "") -> None:
        """A poll waits here for a new step, since drawing the same steps again takes the processor from the runs."""
        if exchange:
            await answering.await_news(viewer.asker.email, thread, exchange)

    @router.get("/ask/{thread}", dependencies=[Depends(news)])
    def resume(request: Request, viewer: Anyone, thread: str, exchange: str = "", part: str = "") -> Response:
        if exchange:
            return progress(request, viewer, thread, exchange)
        if part != "suggestions":
            return conversation(request, viewer, thread, "")
        last = [reply_to(it, viewer.asker, workspace) for it in answering.exchanges(viewer.asker.email, thread)[-1:]]
        suggestions = Suggestions(workspace, viewer, answering.today)
        questions = [question for it in last if it.view for question in suggestions.after(it.view)]
        return draw(request, "suggestions", viewer, thread=thread, heading="ask_next", questions=questions)

    def progress(request: Request, viewer: Viewer, thread: str, id: str) -> Response:
        """Polled while it is pending, so until then it reads nothing else of the conversation."""
        email = viewer.asker.email
        if not (exchange := answering.exchange(email, thread, id)):
            raise HTTPException(404)
        is_last = not exchange.is_pending and answering.exchanges(email, thread)[-1].id == id
        reply = reply_to(exchange, viewer.asker, workspace)
        return draw(request, "exchange", viewer, thread=thread, reply=reply, is_last=is_last)

    @router.post("/ask")
    def ask(request: Request, viewer: Anyone, form: Form) -> Response:
        return submit(request, viewer, "", form)

    @router.post("/ask/{thread}")
    def follow_up(request: Request, viewer: Anyone, thread: str, form: Form) -> Response:
        if not answering.exchanges(viewer.asker.email, thread):
            raise HTTPException(404)
        return submit(request, viewer, thread, form)

    @router.post("/ask/{thread}/stop")
    def stop(request: Request, viewer: Anyone, thread: str, form: Form) -> Response:
        answering.stop(viewer.asker.email, thread, form.get("exchange", ""))
        return go_to(request, f"ask/{thread}", "latest")

    @router.post("/ask/{thread}/hide")
    def hide(request: Request, viewer: Anyone, thread: str, form: Form) -> Response:
        answering.hide(viewer.asker.email, thread)
        return go_to(request, form.get("then") or "ask")

    return router


def _id_of(form: Form) -> str:
    """A form that is sent twice asks once. Sent again with other words, as after going back, it asks anew."""
    if not (nonce := form.get("nonce")):
        raise Refused("bad_id")
    return hashlib.sha256(f"{nonce}\n{form.get('q', '')}".encode(errors="replace")).hexdigest()[:16]
