"""The language and the theme that a browser is shown. Each is kept in a cookie, once it has been chosen."""

from collections.abc import Mapping

from fastapi import Request, Response

from agent.language.lexicon import Language

CHOICES = {"language": ("en", "zh"), "theme": ("system", "light", "dark")}
KEPT_SECONDS = 365 * 86_400


def language_of(request: Request) -> Language:
    """The one that they chose, or else the first of their browser's languages that we speak."""
    wanted = [_chosen(request, "language"), *request.headers.get("accept-language", "").split(",")]
    spoken = (code for it in wanted if (code := it.strip().lower()[:2]) in CHOICES["language"])
    return "zh" if next(spoken, "en") == "zh" else "en"


def theme_of(request: Request) -> str:
    return _chosen(request, "theme") or "system"


def keep(chosen: Mapping[str, str], response: Response) -> None:
    for name, values in CHOICES.items():
        if chosen.get(name) in values:
            response.set_cookie(f"asktrail_{name}", chosen[name], KEPT_SECONDS, httponly=True, samesite="lax")


def _chosen(request: Request, name: str) -> str:
    value = request.cookies.get(f"asktrail_{name}", "")
    return value if value in CHOICES[name] else ""
