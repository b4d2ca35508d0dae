"""Turns a template into a response, with the headers that every page carries."""

from collections.abc import MutableMapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from agent.answer.answer import laid_out
from agent.language.figures import is_number
from agent.language.wording.voice import Voice
from asktrail.actions.wording import change_in_words, voice
from asktrail.web.actions.cards import Cards
from asktrail.web.addresses import here, query, root
from asktrail.web.exports import takeaway
from asktrail.web.preferences import language_of, theme_of
from asktrail.web.static_files import static_file, static_version
from asktrail.web.viewer import Viewer
from asktrail.workspace import Workspace
from audit.state.inbox import Inbox
from audit.store.database import StoreError
from connectors.text import has_han

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; script-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # with none at all, a form's origin is sent as "null"
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class _ZoneName:
    """Read when it is shown, since Jinja copies a global into macros only once."""

    workspace: Workspace

    def __str__(self) -> str:
        return self.workspace.settings.timezone


class _Templates(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja's own chain of mappings is walked key by key on every import in a template."""
        return {**self.globals, **(d or {})}


class Renderer:
    def __init__(self, workspace: Workspace) -> None:
        def local(time: datetime, form: str = "%Y-%m-%d %H:%M") -> str:
            return time.astimezone(workspace.zone).strftime(form)

        self._templates = _Templates(
            loader=PackageLoader("asktrail.web"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters |= {"local": local, "lang": _lang, "segment": lambda text: quote(text, safe="")}
        self._templates.tests["figure"] = is_number
        self._templates.globals |= {"laid_out": laid_out, "query": query}
        self._templates.globals |= {
            "version": static_version(),
            "zone": _ZoneName(workspace),
            "takeaway_parts": takeaway,
            "change_in_words": lambda it, language: change_in_words(it, voice(language)),
        }
        self._workspace = workspace

    @staticmethod
    def say(request: Request, area: str = "") -> Voice:
        return Voice(language_of(request), f"asktrail.web.{area}".rstrip("."))

    def page(self, request: Request, name: str, viewer: Viewer | None, status: int = 200, /, **values: Any) -> Response:
        """A template in a folder takes its sentences from the package of that name, and has its style sheet."""
        area = name.rpartition("/")[0]
        common = {
            "viewer": viewer,
            "root": root(request),
            "here": here(request),
            "theme": theme_of(request),
            "frame": self.say(request),
            "say": self.say(request, area),
            "sheets": [it for it in ("base.css", f"{area}.css") if static_file(it)],
            "count_unread": partial(self._unread, viewer),
            "proposals": Cards(self._workspace, viewer, language_of(request)) if viewer else None,
            "settings_faults": self._workspace.settings_faults,
        }
        html = self._templates.get_template(f"{name}.html").render(common | values)
        return Response(html.encode(errors="replace"), status, HEADERS, "text/html")

    def _unread(self, viewer: Viewer | None) -> int:
        try:
            return Inbox(self._workspace.database, viewer.asker.email).unread() if viewer else 0
        except StoreError:  # the page that says so must still be drawn
            return 0


def _lang(text: object) -> Markup:
    """So that Chinese gets its own glyphs, line breaks and voice."""
    return Markup(' lang="zh-Hant"' if has_han(str(text)) else "")
