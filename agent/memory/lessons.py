"""Recognises a sentence that teaches something or corrects an answer. Only the asker's own words may be given to it."""

import hashlib
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

from agent.language.tokens import key, lowered, tidy
from audit.state.threads import Turn
from connectors.text import has_han, mentions

# `other` gives what was meant, this once. `unclear` is a request to remember, or a complaint, of no known form.
Form = Literal["definition", "preference", "only", "without", "date", "other", "unclear"]
MAX_CHARS, MAX_WORDS_TOKENS = 400, 12
_PAUSES, _QUOTES = " ,.:;!—–-。、", "\"'“”‘’「」『』`"
_SLOTS = {"{w}": "(?P<words>[^,;:]+?)", "{m}": "(?P<meaning>.+?)", "{t}": "(?P<table>[^,]+?)"}
_BREAK = re.compile(r"[.;!,] +|[。;!,\n](?![\d ])")


@dataclass(frozen=True)
class Lesson:
    form: Form
    words: str = ""  # those that are given a meaning; for a condition or a date, the table if one was named
    meaning: str = ""
    keeps: bool = False  # the asker said that it should last
    corrects: bool = False  # the last answer
    question: str = ""  # that follows it in the same message
    is_bare: bool = False  # it only states a meaning, and has no word on keeping it
    wording: str = ""  # the list in lessons.toml that a definition fits, which tells how sure it is

    @property
    def can_be_kept(self) -> bool:
        return self.form not in ("other", "unclear")


@lru_cache(maxsize=512)
def lesson_in(message: str) -> Lesson | None:
    """None for an ordinary question."""
    if len(message) > MAX_CHARS:
        return None
    text = " ".join(tidy(message).replace("\n", ". ").split())
    for pause in _BREAK.finditer(text):
        rest = text[pause.end() :]
        lesson = _lesson(text[: pause.start()], is_alone=False) if _search("asking", rest) else None
        is_defining = lesson and lesson.form in ("definition", "preference") and mentions(rest, lesson.words)
        if lesson and (is_defining or (lesson.keeps and lesson.can_be_kept)):
            return replace(lesson, question=rest)
    return _lesson(text, is_alone=True)


def is_reply(kind: Literal["agreeing", "keeping"], message: str) -> bool:
    return len(message) < MAX_CHARS and _whole(kind, tidy(message).strip(_PAUSES)) is not None


def picked(reply: str, asked: Turn) -> str | None:
    """The option that a reply names in full or by its number, where a question had several readings."""
    options = asked.options if asked.status == "needs_input" else ()
    return next((it for n, it in enumerate(options, 1) if key(reply) in (key(it), (str(n),))), None)


def fingerprint(message: str) -> str:
    return hashlib.sha256(message.encode(errors="replace")).hexdigest()[:16]


def _lesson(text: str, *, is_alone: bool) -> Lesson | None:
    cues, core = set[str](), text.strip(_PAUSES)
    while opening := next(((it, found) for it in _OPENINGS if (found := _opening(it, core))), None):
        cues.add(opening[0])
        core = core[opening[1] :].lstrip(_PAUSES)
    if "polite" in cues and cues & {"remember", "lasting"} and re.match(r"(?i)(?:can|could|would|will) you", text):
        core = core.rstrip("?")
    if closing := _search("closing", core, r"(?:[ ,.;。]+|(?<=[^\x00-\x7f]))(?:{})$"):
        cues.add("lasting")
        core = core[: closing.start()].rstrip(_PAUSES)
    if _search("asking", core):
        return None
    keeps, corrects = bool(cues & {"remember", "lasting"}), "wrong" in cues
    if corrects and not keeps and (swap := _whole("swap", core)):  # "east, not west" gives west no new meaning
        return Lesson("other", _unquoted(swap["words"]), _unquoted(swap["meaning"]), corrects=True)
    if lesson := _instruction(core, keeps, corrects) or _definition(core, keeps, corrects, is_alone):
        return lesson
    if corrects and (other := _whole("other", core)):
        return Lesson("other", "", other["meaning"], corrects=True)
    is_unclear = ("remember" in cues and core) or (corrects and not core and len(key(text)) > 1)
    return Lesson("unclear", keeps=keeps, corrects=corrects) if is_unclear else None


def _definition(core: str, keeps: bool, corrects: bool, is_alone: bool) -> Lesson | None:
    """A bare statement of what a word means has no purpose but to teach it, unless it goes with a question."""
    kinds = ["swap"] * corrects + ["definition", "charge", "preference"]
    loose = ["likely_definition"] * (keeps or corrects) + ["loose_definition"] * keeps
    fits = [(kind, found) for kind in kinds if (found := _whole(kind, core))]
    # In "x is the count where a = 1" the first sign of a definition is the one that is meant.
    fits += sorted(((kind, it) for kind in loose for it in _fits(kind, core)), key=lambda it: len(it[1]["words"]))
    for kind, found in fits:
        words, meaning = (_unquoted(found[it]) for it in ("words", "meaning"))
        words = re.sub(r"(?i)^(?:the (?:word|term|phrase) |the |an? )", "", words).strip(_QUOTES)
        meaning = meaning[_opening("merely", meaning) :].strip()
        if kind == "charge":
            words = f"我的{words}" if has_han(words) else f"my {words}"
        if (
            0 < len(key(words)) <= MAX_WORDS_TOKENS
            and meaning
            and not (_is_pronoun(words) or _search("negating", words))
        ):
            form: Form = "preference" if re.match(r"(?i)my |我的", words) else "definition"
            is_bare = is_alone and not (keeps or corrects)
            return Lesson(form, words, meaning, keeps or is_bare, corrects, is_bare=is_bare, wording=kind)
    return None


def _instruction(core: str, keeps: bool, corrects: bool) -> Lesson | None:
    """Without a word on lasting or on a fault, "only the east" is a plain follow-up."""
    if _whole("definition", core):
        return None
    keeps = keeps or bool(re.search(r"(?i)^never\b|^the default date\b|^my default\b", core))
    while always := _search("always", core):
        core, keeps = " ".join(f"{core[: always.start()]}{core[always.end() :]}".split()), True
    if not (keeps or corrects):
        return None
    core = core[_opening("should", core) :].strip()
    forms: tuple[Form, ...] = ("date", "without", "only")
    for form in forms:
        if found := _whole(form, core):
            if form != "date" and not found.get("table"):
                found = _whole("for_table", found["meaning"]) or found
            return Lesson(form, found.get("table", ""), _unquoted(found["meaning"]), keeps, corrects)
    return None


_OPENINGS = ("wrong", "remember", "lasting", "polite")


def _is_pronoun(words: str) -> bool:
    pronouns = ("that", "this", "it", "i", "we", "you", "they", "there", "这", "那", "我")
    return words != "IT" and key(words) in {(it,) for it in pronouns}


def _unquoted(text: str) -> str:
    text = text.strip(_PAUSES)
    return text[1:-1] if len(text) > 2 and text[0] in _QUOTES and text[-1] in _QUOTES else text


def _opening(kind: str, text: str) -> int:
    """Its length, or 0."""
    found = _search(kind, text, r"^(?:{})(?:(?<![a-z])|(?![a-z]))")
    return found.end() if found else 0


def _search(kind: str, text: str, frame: str = "{}") -> re.Match[str] | None:
    return _joined(kind, frame).search(lowered(text))


def _whole(kind: str, text: str) -> dict[str, str] | None:
    return next(_fits(kind, text), None)


def _fits(kind: str, text: str) -> Iterator[dict[str, str]]:
    """For each pattern that fits all of the text, what fills its slots, as the asker wrote it."""
    for found in filter(None, (it.fullmatch(lowered(text)) for it in _patterns(kind))):
        yield {name: text[slice(*found.span(name))] for name, it in found.groupdict().items() if it}


@cache
def _joined(kind: str, frame: str) -> re.Pattern[str]:
    return re.compile(frame.replace("{}", "|".join(_written()[kind])))


@cache
def _patterns(kind: str) -> list[re.Pattern[str]]:
    return [re.compile(re.sub(r"\{[wmt]\}", lambda slot: _SLOTS[slot[0]], it)) for it in _written()[kind]]


@cache
def _written() -> dict[str, list[str]]:
    """Chinese characters are folded as a sentence's are, so that both scripts are read."""
    lists = tomllib.loads(files(__package__).joinpath("lessons.toml").read_text("utf-8"))
    return {
        kind: ["".join(lowered(char) if has_han(char) else char for char in it) for it in patterns]
        for kind, patterns in lists.items()
    }
