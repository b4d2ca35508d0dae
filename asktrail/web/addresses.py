"""Addresses within the app. They are relative, so that it works under whatever path a proxy gives it."""

import re
from urllib.parse import urlencode

from fastapi import Request

# No step of its path is empty or only dots, so it can't lead out of the app.
_OWN_PAGE = re.compile(r"([\w-][\w.~-]*(/[\w-][\w.~-]*)*)?(\?[!-~]*)?", re.ASCII)


def root(request: Request) -> str:
    return "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"


def here(request: Request) -> str:
    """The page to come back to, from the root. There is none after a form was sent."""
    return f"{request.url.path[1:]}?{request.url.query}".removesuffix("?") if request.method == "GET" else ""


def own_page(request: Request, page: str) -> str:
    """The address of a page that a browser named, or of the root if it is not one of ours."""
    return root(request) + (page if _OWN_PAGE.fullmatch(page) else "")


def query(**values: object) -> str:
    given = {name: value for name, value in values.items() if value}
    return f"?{urlencode(given, errors='replace')}" if given else ""
