"""Recognises a request to subscribe, or to list or change subscriptions, in everyday English or Chinese.

Every word must find its place. A text with one left over is `Unclear` if it can only be such a request, and otherwise
is left to the planners."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from agent.language.figures import figures_in
from agent.language.lexicon import Language
from agent.language.tokens import tidy
from asktrail.schedules.timing import Timing
from asktrail.subscriptions.times import RECURRING, TIME_ROLES, timing_of
from asktrail.subscriptions.words import COMPARISONS, Word, words_of
from audit.state.subscriptions import State
from connectors.text import has_han

Via = Literal["slack", "email", "inbox"]
MAX_CHARS = 300
SENDING = ("send", "send_email", "send_slack")
VERBS = ("alert", *SENDING, "let_know", "tell")
PLACES: dict[str, Via] = {
    "email": "email", "send_email": "email", "slack": "slack", "send_slack": "slack", "inbox": "inbox",
}  # fmt: skip
STATES: dict[str, State] = {"pause": "paused", "resume": "active", "end": "ended", "unsubscribe": "ended"}
CONDITIONS = (*COMPARISONS, "changes", "changed")
UNDERSTOOD = {*VERBS, *PLACES, *TIME_ROLES, *CONDITIONS, "filler", "this", "when", "if", "moves", "is", "value"}
_CURRENCY = re.compile(r"[a-z]{0,3}[$£€¥]")


@dataclass(frozen=True)
class Limit:
    """A value as it was typed, before it is known which figure it is a limit on."""

    comparison: str  # one of COMPARISONS
    number: float
    scale: float = 1  # 0.01 for a percentage
    unit: str = ""


@dataclass(frozen=True)
class Subscribe:
    language: Language
    timing: Timing | None = None  # with a condition, none means as often as is sensible
    condition: Limit | Literal["changed"] | None = None
    subject: str = ""  # the words that say which figure is meant
    via: Via | None = None
    figure: str | None = None  # or its key, from a form; empty to be asked whenever there are several


@dataclass(frozen=True)
class Show:
    language: Language


@dataclass(frozen=True)
class Change:
    language: Language
    state: State
    id: int | None = None


@dataclass(frozen=True)
class Unclear:
    language: Language
    words: str = ""  # those that found no place


Request = Subscribe | Show | Change | Unclear


def recognise(text: str) -> Request | None:
    if len(text) > MAX_CHARS:
        return None
    text = tidy(text)
    words = words_of(text)
    language: Language = "zh" if any(it.role and has_han(it.text) for it in words) else "en"
    return _managing(words, language) or _subscribing(words, text, language)


def limit_of(comparison: str, text: str) -> Limit | None:
    """From a value that was typed alone, such as `1.5m` or `12%`."""
    _, *words = words_of(f"> {tidy(text)}")
    return _limit(comparison, words[0].text) if [it.role for it in words] == ["value"] else None


def _managing(words: Sequence[Word], language: Language) -> Request | None:
    # "End" is also a day of the month.
    words = [replace(it, role="end") if it.text == "end" else it for it in words if it.role not in ("filler", "this")]
    id = int(words.pop().text) if words and words[-1].role == "number" and len(words[-1].text) < 10 else None
    match [it.role for it in words]:
        case ["list"] if id is None:
            return Show(language)
        case ["pause" | "resume" | "end" as verb, "subscription" | "list"] | ["unsubscribe" as verb]:
            return Change(language, STATES[verb], id)
        case ["unsubscribe", "subscription"]:
            return Change(language, "ended", id)
    return None


def _subscribing(words: list[Word], text: str, language: Language) -> Request | None:
    roles = {it.role for it in words}
    if "asking" in roles or not roles & set(VERBS):
        return None
    subject, unit = _subject(words), _unit(words)
    rest = [it for it in words if it not in subject and it not in unit]
    if left := [it for it in rest if it.role not in UNDERSTOOD]:
        return Unclear(language, _quoted(left, text)) if _can_only_be_a_request(words, left) else None
    if not _is_about_later({it.role for it in rest}, has_subject=bool(subject)):
        return Unclear(language) if "alert" in roles and not subject else None
    places = {PLACES[it.role] for it in rest if it.role in PLACES}
    if len(places) > 1:
        return Unclear(language)
    via = next(iter(places), None)
    try:
        return Subscribe(language, timing_of(rest), _condition(rest, _quoted(unit, text)), _quoted(subject, text), via)
    except ValueError:
        return Unclear(language)


def _subject(words: Sequence[Word]) -> Sequence[Word]:
    """All that stands between "if" and "goes above", unless that is only "it"."""
    end = next((n for n, it in enumerate(words) if it.role in ("moves", "is", *CONDITIONS)), 0)
    start = max((n + 1 for n, it in enumerate(words[:end]) if it.role in ("if", "when", *VERBS)), default=0)
    between = list(words[start:end])
    while between and between[0].role == "filler":
        del between[0]
    return between if any(it.role not in UNDERSTOOD for it in between) else ()


def _unit(words: Sequence[Word]) -> Sequence[Word]:
    """One word after the value, as in "500 hours"."""
    after = [it for before, it in pairwise(words) if before.role == "value"]
    return [it for it in after[:1] if it.role in ("", "unsupported", "hour", "day")]


def _is_about_later(roles: set[str], *, has_subject: bool) -> bool:
    """ "Tell me if it is above 500" asks about now, and "tell me when the policy changes" may ask a document."""
    recurs, sends = bool(roles & set(RECURRING)), bool(roles & {"alert", *SENDING})
    if not (roles & set(CONDITIONS) and roles & {"when", "if", "alert"}):
        return recurs and sends and not roles & set(CONDITIONS)
    if sends or (recurs and not has_subject):
        return True
    if roles & {"changes", "changed"}:
        return "changes" in roles and not (has_subject and "tell" in roles)
    return "moves" in roles or ("is" not in roles and bool(roles & {"when", "let_know"}))


def _can_only_be_a_request(words: Sequence[Word], left: Sequence[Word]) -> bool:
    roles = [it.role for it in words]
    triples = list(zip(roles, roles[1:], [*roles[2:], ""], strict=False))
    if any(a in ("when", "if") and b == "this" and c in ("moves", "changes") for a, b, c in triples):
        return True
    if not set(roles) & {"every", "every_weekday", "when", "if"}:
        return False
    if "alert" in roles:
        return True
    names_a_time = all(it.role in ("unsupported", "number") for it in left)
    sends_this = any(a in SENDING and b == "this" and c in ("every", "when", "if", "filler") for a, b, c in triples)
    sends_on = any(it.text == "to" and before.role in ("this", "send_email") for before, it in pairwise(words))
    return bool(set(roles) & set(SENDING)) and (names_a_time or sends_this or sends_on)


def _condition(words: Sequence[Word], unit: str) -> Limit | Literal["changed"] | None:
    match [it for it in words if it.role in (*CONDITIONS, "value")]:
        case [] if not any(it.role in ("if", "moves", "is") for it in words):
            return None
        case [Word(role="changes" | "changed")] if not any(it.role == "moves" for it in words):
            return "changed"
        case [Word(role=comparison), Word(role="value", text=value)] if limit := _limit(comparison, value):
            return replace(limit, unit=" ".join(filter(None, [limit.unit, unit])))
    raise ValueError


def _limit(comparison: str, value: str) -> Limit | None:
    if value in ("zero", "零"):
        return Limit(comparison, 0)
    currency = found[0] if (found := _CURRENCY.search(value)) else ""
    bare = value.replace(currency, "").replace("−", "-").strip()
    size = bare.removeprefix("-")
    figures = figures_in(size)
    # In speech 一百五 is 150, which digit by digit would be 105.
    if (
        len(figures) != 1
        or (figures[0].start, figures[0].end) != (0, len(size))
        or re.search("[百千][一二两三四五六七八九]万?$", size)
        or len(size) > 24
    ):
        return None
    return Limit(comparison, figures[0].number * (1 if size == bare else -1), figures[0].scale, currency)


def _quoted(words: Sequence[Word], text: str) -> str:
    return text[words[0].start : words[-1].end] if words else ""
