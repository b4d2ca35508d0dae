"""Slack's markup: taken out of questions, and disarmed in what we send."""

import re
from collections.abc import Callable

MENTION = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")
_TAG = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")

_QUOTE = re.compile(r"^(?:&gt;)+ ?|```", re.MULTILINE)
_STYLED = re.compile(r"(?<![\w*`])([*_`])(\w[^*`\n]{0,500}?)(?<!\s)\1(?!\w)")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def plain_text(text: str, name_of: Callable[[str], str]) -> str:
    """As its author typed it. `name_of` gives the name of a user who is mentioned."""

    def typed(tag: re.Match[str]) -> str:
        target, label = tag[1], tag[2]
        if target.startswith("@"):
            return name_of(target[1:])
        if target.startswith("#"):
            return f"#{label or target[1:]}"
        return label or (f"@{target[1:]}" if target.startswith("!") else target.removeprefix("mailto:"))

    return _TAG.sub(typed, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").replace("\xa0", " ")


def without_styles(text: str) -> str:
    """Bold, italics, code and quotation, which come along with pasted text. Struck-out text keeps its marks."""
    return _STYLED.sub(r"\2", _QUOTE.sub("", text))


def without_emoji(text: str) -> str:
    return re.sub(r"(?<![A-Za-z0-9]):[a-z0-9_+'-]+:", "", text)
