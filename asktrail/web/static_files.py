"""The style sheets, scripts and pictures that the pages load."""

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath
from typing import NamedTuple

MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class StaticFile(NamedTuple):
    content: bytes
    media_type: str


def static_file(name: str) -> StaticFile | None:
    return _all().get(name)


@cache
def static_version() -> str:
    """Goes into their addresses, so that a browser may keep them until they change."""
    return hashlib.sha256(b"".join(it.content for _, it in sorted(_all().items()))).hexdigest()[:8]


@cache
def _all() -> dict[str, StaticFile]:
    return {
        it.name: StaticFile(it.read_bytes(), media_type)
        for it in files("asktrail.web").joinpath("static").iterdir()
        if (media_type := MEDIA_TYPES.get(PurePosixPath(it.name).suffix))
    }
