"""Draws this area's templates, with what all of them need."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import partial
from itertools import groupby
from typing import Any

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from markupsafe import Markup

from agent.language.wording.voice import templates
from agent.tools.toolbox import TOOLS
from asktrail.answering.exchanges import Conversation
from asktrail.answering.feedback import MAX_COMMENT_CHARS
from asktrail.answering.page import new_id
from asktrail.web.addresses import own_page
from asktrail.web.ask.replies import contacts_for
from asktrail.web.ask.view import subject_of
from asktrail.web.rendering import HEADERS, Renderer
from asktrail.web.viewer import Viewer
from asktrail.workspace import Workspace

_DATE = re.compile(r"(\d{4}-\d\d(?:-\d\d)?)")


class Drawing:
    def __init__(self, workspace: Workspace, render: Renderer) -> None:
        self._workspace, self._render = workspace, render

    def __call__(self, request: Request, name: str, viewer: Viewer, status: int = 200, /, **values: Any) -> Response:
        say = self._render.say(request, "ask")
        common = {
            "field_names": templates(say.language, say.package),
            "nonce": new_id(),
            "thread": "",
            "tools": TOOLS,
            "unbroken": _unbroken,
            "subject_of": subject_of,
            "contacts_for": partial(contacts_for, workspace=self._workspace),
            "comment_chars": MAX_COMMENT_CHARS,
            "commenting": request.query_params.get("comment", ""),
        }
        return self._render.page(request, f"ask/{name}", viewer, status, **common | values)

    def by_age(self, conversations: Sequence[Conversation]) -> Iterator[tuple[str, list[Conversation]]]:
        zone = self._workspace.zone
        today = datetime.now(zone).date()
        ages = groupby(conversations, lambda it: _age(it.time.astimezone(zone).date(), today))
        return ((age, list(its)) for age, its in ages)


def go_to(request: Request, page: str, place: str = "") -> Response:
    return RedirectResponse(own_page(request, page) + (f"#{place}" if place else ""), 303, HEADERS)


def _unbroken(text: str) -> Markup:
    """A browser would break a line at a date's hyphens."""
    date = Markup('<span class="nowrap">{}</span>')
    return Markup().join(date.format(it) if n % 2 else it for n, it in enumerate(_DATE.split(text)))


def _age(day: date, today: date) -> str:
    return "today" if day >= today else "this_week" if (today - day).days <= 7 else "earlier"
