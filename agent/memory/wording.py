"""Says what a memory holds."""

from agent.language.wording.voice import Voice
from agent.memory.precedence import is_choice
from audit.state.memories import Memory


def described(it: Memory, say: Voice) -> str:
    """As part of a sentence."""
    return say("is_choice" if is_choice(it) else f"is_{it.kind}", words=it.words, meaning=it.meaning)
