"""Recognises a request for a ticket or a comment in everyday words. Anything that could be a question is left alone."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from agent.answer.write_request import WriteRequest
from audit.state.threads import Turn

_KEY_IN_ADDRESS = re.compile(r"https?://\S*?/(?:browse|c)/([\w-]+)\S*", re.ASCII)


def write_requested(text: str, *, loosely: bool = True) -> WriteRequest | None:
    """`loosely` also takes the X of "open a ticket for X" as a title, although X may be something to look up."""
    text, patterns = text.strip(), _patterns()
    kinds = ["for_that", "titled", "comment_that", "comment", *["loosely_noted", "loosely_titled"] * loosely]
    for kind in kinds:
        if found := next(filter(None, (it.fullmatch(text) for it in patterns[kind])), None):
            said = {name.rstrip("_"): value.strip() for name, value in found.groupdict().items() if value}
            title, issue = _unquoted(said.get("title", "")), _unquoted(said.get("issue", ""))
            return WriteRequest(
                title=title[:1].upper() + title[1:].rstrip(".。?？") if kind == "loosely_titled" else title,
                text=_unquoted(said.get("text", "")),
                issue=_KEY_IN_ADDRESS.sub(r"\1", issue),
                project=said.get("project", ""),
                quotes_last_answer=kind in ("for_that", "comment_that", "loosely_noted"),
                even_if_open="anyway" in said,
            )
    return None


def short_reply(text: str) -> Literal["yes", "no"] | None:
    words = text.strip()
    is_yes, is_no = (any(it.fullmatch(words) for it in _patterns()[kind]) for kind in ("yes", "no"))
    return "yes" if is_yes else "no" if is_no else None


def declines_write(text: str) -> bool:
    return any(it.fullmatch(text.strip()) for it in _patterns()["declining"])


def hints_at_write(text: str) -> bool:
    return not text.rstrip().endswith(("?", "？")) and any(it.fullmatch(text) for it in _patterns()["hinting"])


def are_offers(options: Sequence[str]) -> bool:
    """Whether an answer's options are ours, and not a planner's."""
    return bool(options) and all(write_requested(it, loosely=False) for it in options)


def chosen(text: str, offers: Sequence[str]) -> str:
    """The offer that a number or a plain yes stands for; otherwise the text itself."""
    by_number = {str(n): it for n, it in enumerate(offers, 1)}
    return offers[0] if offers and short_reply(text) == "yes" else by_number.get(text.strip(" ."), text)


def questions_among(turns: list[Turn]) -> list[Turn]:
    """Without the requests for a write, and the short replies to those and to offers."""
    kept, follows_write = [], False
    for it in turns:
        is_reply = follows_write and (short_reply(it.question) or it.question.strip(" .").isdecimal())
        is_write = bool(is_reply or write_requested(it.question) or declines_write(it.question))
        is_write |= are_offers(it.options) and it.status == "needs_input" and hints_at_write(it.question)
        kept += [] if is_write else [it]
        follows_write = is_write or are_offers(it.options)
    return kept


def without_offers(turns: list[Turn]) -> list[Turn]:
    """Or a planner would take the next question for a choice among them."""
    return [replace(it, options=()) if are_offers(it.options) else it for it in turns]


def _unquoted(text: str) -> str:
    return found[1].strip() if (found := re.fullmatch(r'["“「]([^"“”「」]*)["”」][.。]?', text)) else text


@cache
def _patterns() -> dict[str, list[re.Pattern[str]]]:
    words: dict[str, Any] = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
    found: dict[str, list[re.Pattern[str]]] = {}
    for language in words.values():
        for kind, patterns in language["requests"].items():
            whole = (re.sub(r"\{([a-z_]+)\}", lambda it: f"(?:{language[it[1]]})", each) for each in patterns)  # noqa: B023
            found.setdefault(kind, []).extend(re.compile(it, re.I | re.S) for it in whole)
    return found
