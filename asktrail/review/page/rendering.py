"""Turns a template into a response, with the headers that every page carries."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from agent.answer.answer import laid_out
from agent.language.figures import is_number
from asktrail.review import words
from asktrail.review.page import charts
from asktrail.review.page.login import Viewer
from asktrail.workspace import Workspace
from connectors.text import has_han

ASSETS = {"review.css": "text/css", "mark.svg": "image/svg+xml"}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class _ZoneName:
    """Read when it is shown, since Jinja copies a global into macros only once."""

    workspace: Workspace

    def __str__(self) -> str:
        return self.workspace.settings.timezone


class Renderer:
    def __init__(self, workspace: Workspace) -> None:
        def local(time: datetime, form: str = "%Y-%m-%d %H:%M") -> str:
            return time.astimezone(workspace.zone).strftime(form)

        self._templates = Environment(
            loader=PackageLoader("asktrail.review.page"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters |= {"local": local, "lang": _lang, "segment": lambda text: quote(text, safe="")}
        self._templates.tests["figure"] = is_number
        version = hashlib.sha256(b"".join(map(asset, ASSETS))).hexdigest()[:8]
        self._templates.globals |= {"words": words, "charts": charts, "laid_out": laid_out, "query": query}
        self._templates.globals |= {"version": version, "zone": _ZoneName(workspace)}
        self._workspace = workspace

    def page(self, request: Request, name: str, viewer: Viewer | None, status: int = 200, /, **values: Any) -> Response:
        values["settings_faults"] = self._workspace.settings_faults
        html = self._templates.get_template(f"{name}.html").render(values, viewer=viewer, root=root(request))
        return Response(html.encode(errors="replace"), status, HEADERS, "text/html")


def root(request: Request) -> str:
    """Links are relative, so that the page works under whatever path a proxy gives it."""
    return "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"


def query(**values: object) -> str:
    given = {name: value for name, value in values.items() if value}
    return f"?{urlencode(given, errors='replace')}" if given else ""


@cache
def asset(name: str) -> bytes:
    return files("asktrail.review.page").joinpath("static", name).read_bytes()


def _lang(text: object) -> Markup:
    """So that Chinese gets its own glyphs, line breaks and voice."""
    return Markup(' lang="zh-Hant"' if has_han(str(text)) else "")
