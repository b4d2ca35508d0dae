"""Recognises a message that teaches, or asks for something to be done with memories."""

import re
from dataclasses import dataclass
from typing import Literal

from agent.language.tokens import lowered, tidy
from agent.memory.lessons import MAX_CHARS, Lesson, is_reply, lesson_in
from audit.state.threads import Turn

Verb = Literal["list", "forget", "share", "approve", "keep_last"]
_NUMBERED = r" ?(?:memory|记忆) ?#?(?P<id>\d{1,9})"  # Chinese is matched in its simplified form
_COMMANDS: tuple[tuple[Verb, str], ...] = (
    ("forget", f"(?:forget|delete|remove|忘记|忘掉|删除){_NUMBERED}"),
    ("share", f"(?:share|分享|共用){_NUMBERED}"),
    ("approve", f"(?:approve|核准|批准){_NUMBERED}"),
    ("list", r"(?:(?:list|show)(?: me)? )?(?:my |the |all )?memories|what (?:do|have) you (?:remember|learn(?:ed|t))"),
    ("list", r"what have i taught you|(?:列出|显示)?(?:我的|所有)记忆|你(?:记得|记住了?|学到了?)(?:什么|哪些)"),
)
_ASKING_MEANING = (
    r"what (?:does|do) (?:the )?(.+) (?:mean|stand for)|(?:define|how do you (?:work out|calculate|define)) (.+)"
    r"|(.+?)(?:是什么意思|的定义是什么|是怎么算的)"
)


@dataclass(frozen=True)
class Command:
    verb: Verb
    id: int = 0


def recognise(text: str) -> Lesson | Command | None:
    """None for a question, and for a correction that holds only for its thread: a run reads that by itself."""
    if len(text) > MAX_CHARS:
        return None
    plain = re.sub(r"^(?:please |请)|[ ,]*(?:please)?[ .!?。]*$", "", lowered(tidy(text)).strip())
    for verb, pattern in _COMMANDS:
        if found := re.fullmatch(pattern, plain):
            return Command(verb, int(found.groupdict().get("id", 0)))
    if is_reply("keeping", text):
        return Command("keep_last")
    lesson = lesson_in(text)
    return lesson if lesson and (lesson.keeps or lesson.form == "unclear") else None


def term_asked_about(text: str) -> str:
    """The words whose meaning a question asks for, which a memory may know."""
    found = re.fullmatch(_ASKING_MEANING, lowered(tidy(text)).strip(" ?.。")) if len(text) <= MAX_CHARS else None
    return next(filter(None, found.groups()), "") if found else ""


def recognise_after(last: Turn | None, text: str) -> Lesson | Command | None:
    """After "which market?", "my market is Macau" is a reply."""
    request = recognise(text)
    is_answer = last and last.status == "needs_input" and isinstance(request, Lesson) and request.is_bare
    return None if is_answer else request
