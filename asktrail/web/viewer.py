"""The person behind a request, once the login has let them in."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from config.access import Asker


@dataclass(frozen=True)
class Viewer:
    asker: Asker
    is_auditor: bool
    has_session: bool = False
    proxy_groups: tuple[str, ...] = ()  # as the proxy named them, for a job to apply its own moment's settings to
    is_steward: bool = False


async def _viewer(request: Request) -> Viewer:
    """Asynchronous, or each request would go to a thread and back for this alone."""
    viewer: Viewer = request.state.viewer
    return viewer


Anyone = Annotated[Viewer, Depends(_viewer)]
