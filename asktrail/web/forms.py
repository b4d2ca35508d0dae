"""What a browser posts: its fields, and whether one of our own pages sent it."""

from typing import Annotated
from urllib.parse import parse_qsl, urlsplit

from fastapi import Depends, HTTPException, Request

MAX_FORM_BYTES = 32_000


def is_from_elsewhere(request: Request, public_url: str | None) -> bool:
    """Whether another site made a browser ask for a change. A script of the user's own sends neither header."""
    if request.method in ("GET", "HEAD"):
        return False
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Over plain HTTP a browser gives only the origin.
    ours = (request.headers.get("host", ""), urlsplit(public_url or "").netloc)
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() not in (it.lower() for it in ours if it)


async def _fields(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_FORM_BYTES:
            raise HTTPException(413)
    return dict(parse_qsl(body.decode(errors="replace")))


Form = Annotated[dict[str, str], Depends(_fields)]
