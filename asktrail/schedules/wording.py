"""The schedules' own sentences, which are in en.toml and zh.toml."""

from agent.language.lexicon import Language
from agent.language.wording.voice import Voice


def voice(language: Language) -> Voice:
    return Voice(language, "asktrail.schedules")
