"""Recognises a message that teaches, or asks for something to be done with memories."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from agent.language.tokens import lowered, tidy
from agent.memory.lessons import MAX_CHARS, Lesson, is_reply, lesson_in
from audit.state.threads import Turn

Verb = Literal["list", "forget", "share", "approve", "keep_last"]
_NUMBERED = r" ?(?:memory|记忆) ?#?(?P<id>\d{1,9})"  # Chinese is matched in its simplified form
_FORGET, _FORGET_ZH = "(?:never mind[,.]? |actually,? )?(?:forget|delete|remove)", "(?:忘记|忘掉|删除|删掉|移除)"
_WORDS = "(?:the )?[\"'“‘「]?(?P<words>.+?)[\"'”’」]?"
_DEFINITION = (
    f"(?:the|my|your) (?:definition|meaning) (?:of|for) {_WORDS}",
    "(?:that|this|the last|my last) (?:definition|memory|rule)",
    f"(?:the|my) {_WORDS} definition",
)
_DEFINITION_ZH = ("(?:刚刚|刚才)?的?(?:这|那|上一)[个则条](?:定义|记忆|规则)", f"{_WORDS}的(?:定义|意思)")
_WITH_ALL, _WITH_ALL_ZH = " with (?:the team|my team|everyone|everybody)", "(?:给(?:团队|大家|所有人|同事))"
_COMMANDS: tuple[tuple[Verb, str], ...] = (
    ("forget", f"(?:forget|delete|remove|忘记|忘掉|删除){_NUMBERED}"),
    ("share", f"(?:share|分享|共用){_NUMBERED}"),
    ("approve", f"(?:approve|核准|批准){_NUMBERED}"),
    ("list", r"(?:(?:list|show)(?: me)? )?(?:my |the |all )?memories|what (?:do|have) you (?:remember|learn(?:ed|t))"),
    ("list", r"what have i taught you(?: so far)?|(?:list|show)(?: me)? my definitions|我教过你(?:什么|哪些)"),
    ("list", r"(?:列出|显示)?(?:我的|所有)(?:记忆|定义)|你(?:记得|记住了?|学到了?)(?:什么|哪些)(?:定义|东西)?"),
    *(("forget", f"{_FORGET} {it}") for it in _DEFINITION),
    ("forget", f"{_FORGET} what i (?:said|told you|taught you) about {_WORDS}"),
    ("forget", f"{_FORGET} (?:what|that) {_WORDS} means(?: .+)?"),
    *(("forget", form) for it in _DEFINITION_ZH for form in (_FORGET_ZH + it, f"把{it}{_FORGET_ZH}")),
    *(("share", f"share {it}(?:{_WITH_ALL})?") for it in _DEFINITION),
    *(("share", f"{form}{_WITH_ALL_ZH}?") for it in _DEFINITION_ZH for form in (f"分享{it}", f"把{it}分享")),
    ("forget", f"(?P<is_vague>{_FORGET} (?:that|this|it)|忘掉它|忘了它)"),
    (
        "forget",
        "(?P<is_vague>(?:(?:scratch that|no|actually)[,.] )?(?:don't|do not) (?:remember|keep|save) (?:that|this|it))",
    ),
    ("forget", "(?P<is_vague>(?:scratch|undo) that|(?:刚刚|刚才)?的?(?:那|这)?个?(?:不用|不要|别)记了?)"),
    ("share", f"(?P<is_vague>share (?:that|this|it)(?:{_WITH_ALL})?|分享{_WITH_ALL_ZH})"),
)
_ASKING_MEANING = (
    r"what (?:does|do) (?:the )?(.+) (?:mean|stand for)|(?:define|how do you (?:work out|calculate|define)) (.+)"
    r"|(.+?)(?:是什么意思|的定义是什么|是怎么算的)"
)


@dataclass(frozen=True)
class Command:
    verb: Verb
    id: int = 0
    words: str = ""  # those that the memory defines; with neither, it is the one that was just taught
    is_vague: bool = False  # "share that" may as well be about an answer


def recognise(text: str) -> Lesson | Command | None:
    """None for a question, and for a correction that holds only for its thread: a run reads that by itself."""
    if len(text) > MAX_CHARS:
        return None
    plain = re.sub(r"^(?:please |请)|[ ,]*(?:please)?[ .!?。]*$", "", lowered(tidy(text)).strip())
    for verb, pattern in _COMMANDS:
        if found := re.fullmatch(pattern, plain):
            said = found.groupdict()
            return Command(verb, int(said.get("id", 0)), said.get("words", ""), "is_vague" in said)
    if is_reply("keeping", text):
        return Command("keep_last")
    lesson = lesson_in(text)
    return lesson if lesson and (lesson.keeps or lesson.form == "unclear") else None


def amendment(text: str) -> Lesson | None:
    """Such as "actually, the south means the coast", as it reads without its opening."""
    lesson = lesson_in(text)
    is_one = lesson and lesson.corrects and lesson.wording == "definition" and not (lesson.keeps or lesson.question)
    return replace(lesson, corrects=False, keeps=True) if lesson and is_one else None


def term_asked_about(text: str) -> str:
    """The words whose meaning a question asks for, which a memory may know."""
    found = re.fullmatch(_ASKING_MEANING, lowered(tidy(text)).strip(" ?.。")) if len(text) <= MAX_CHARS else None
    return next(filter(None, found.groups()), "") if found else ""


def recognise_after(last: Turn | None, text: str) -> Lesson | Command | None:
    """After "which region?", "my region is the east" is a reply."""
    request = recognise(text)
    is_answer = last and last.status == "needs_input" and isinstance(request, Lesson) and request.is_bare
    return None if is_answer else request
