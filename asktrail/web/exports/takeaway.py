"""What the macros in exports/takeaway.html call."""

from agent.language.lexicon import Language
from agent.language.wording.voice import Voice
from asktrail.charts.choice import chart_for

__all__ = ["chart_for", "voice"]


def voice(language: Language) -> Voice:
    return Voice(language, "asktrail.web.exports")
