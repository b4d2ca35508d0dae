"""The routes for listing, approving, editing and rejecting proposals."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from asktrail.actions.content import MAX_TEXT_CHARS, MAX_TITLE_CHARS
from asktrail.actions.wording import Refusal
from asktrail.web.actions.cards import Cards
from asktrail.web.addresses import own_page
from asktrail.web.forms import Form
from asktrail.web.preferences import language_of
from asktrail.web.rendering import HEADERS, Renderer
from asktrail.web.viewer import Anyone, Viewer
from asktrail.workspace import Workspace

_BAD_CONTENT = ("bad_title", "long_text", "empty_comment")


def pages(workspace: Workspace, render: Renderer) -> APIRouter:
    router = APIRouter()

    def cards_for(request: Request, viewer: Viewer) -> Cards:
        return Cards(workspace, viewer, language_of(request))

    def refused(request: Request, refusal: Refusal) -> HTTPException:
        return HTTPException(404 if refusal.reason == "no_action" else 403, refusal.said(language_of(request)))

    def one(request: Request, viewer: Viewer, id: int, typed: dict[str, str] | None, problem: str = "") -> Response:
        cards = cards_for(request, viewer)
        try:
            card = cards.of(cards.decider.get(id))
        except Refusal as refusal:
            raise refused(request, refusal) from None
        limits = {"title": MAX_TITLE_CHARS, "text": MAX_TEXT_CHARS}
        values = {"card": card, "typed": typed if "edit" in card.verbs else None, "problem": problem, "limits": limits}
        return render.page(request, "actions/action", viewer, 422 if problem else 200, **values)

    @router.get("/actions")
    def list_actions(request: Request, viewer: Anyone) -> Response:
        cards = cards_for(request, viewer)
        listed = [cards.of(it) for it in cards.decider.listed() if it.state != "replaced"]
        if not (listed or workspace.settings.writes):
            raise HTTPException(404)
        return render.page(request, "actions/actions", viewer, listed=listed)

    @router.get("/actions/{id}")
    def show(request: Request, viewer: Anyone, id: int) -> Response:
        return one(request, viewer, id, None)

    @router.get("/actions/{id}/edit")
    def offer_edit(request: Request, viewer: Anyone, id: int, then: str = "") -> Response:
        return one(request, viewer, id, {"then": then})

    @router.post("/actions/{id}/{verb}")
    def decide(request: Request, viewer: Anyone, id: int, verb: str, form: Form) -> Response:
        decider = cards_for(request, viewer).decider
        verbs = {"approve": decider.approve, "reject": decider.reject, "resend": decider.resend}
        if verb not in (*verbs, "edit"):
            raise HTTPException(404)
        try:
            # A form sends no field that was left empty.
            action = verbs[verb](id) if verb in verbs else decider.edit(id, form.get("title", ""), form.get("text", ""))
        except Refusal as refusal:
            if refusal.reason not in _BAD_CONTENT:
                raise refused(request, refusal) from None
            return one(request, viewer, id, form, refusal.said(language_of(request)))
        # Someone who pressed a button of a proposal that has since been edited must see that it did nothing.
        page = "" if action.state == "replaced" else form.get("then")
        return RedirectResponse(
            f"{own_page(request, page or f'actions/{action.id}')}#proposal-{action.id}", 303, HEADERS
        )

    return router
