"""The language and the theme that a browser is shown."""

from fastapi import Request

from agent.language.lexicon import Language

LANGUAGE_COOKIE = "asktrail_language"


def language_of(request: Request) -> Language:
    """The one that they chose on the page, or else the first of their browser's languages that we speak."""
    wanted = [request.cookies.get(LANGUAGE_COOKIE, ""), *request.headers.get("accept-language", "").split(",")]
    spoken = (code for it in wanted if (code := it.strip().lower()[:2]) in ("en", "zh"))
    return "zh" if next(spoken, "en") == "zh" else "en"
