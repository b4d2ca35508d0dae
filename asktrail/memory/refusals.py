"""Why something was not kept or changed."""

from agent.language.lexicon import Language
from agent.language.wording.voice import Voice


class Refused(Exception):
    """Its text is for the person who asked, in their language."""

    def __init__(self, language: Language, reason: str, /, *values: object, **named: object) -> None:
        super().__init__(Voice(language, __package__)(reason, *values, **named))
        self.reason = reason
