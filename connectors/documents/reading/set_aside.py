"""Keeps code, and the marks for missing values, out of the way while Markdown is rewritten and parsed."""

import html
import re

from connectors.documents.reading.blocks import Content

AS_TYPED = re.compile(
    r"^(?P<indent>[ \t]*)(?P<fence>`{3,}(?=[^`\n]*$)|~{3,}(?=[^~\n]*$)).*\n"
    r"(?P<block>(?:.*\n)*?)(?:[ \t]*(?P=fence)[`~]* *$|\Z)"
    r"|(?<![\\`])(?P<ticks>`{1,3})(?P<code>[^`\n]+)(?P=ticks)"
    r"|\{%-? *raw *-?%\}(?P<raw>(?:(?!\{%-? *raw).)*?)\{%-? *endraw *-?%\}",
    re.M,
)
STAND_IN = re.compile("\ue001([0-9]+)\ue002")
MOST_NAMED = 3


class Aside:
    """Holds what no rule for markup may touch, and leaves a stand-in for it."""

    def __init__(self) -> None:
        self._held: list[str] = []
        self._unknown: dict[str, str] = {}

    def without_code(self, text: str) -> str:
        return AS_TYPED.sub(self._code, text.replace("\ue001", ""))

    def _code(self, typed: re.Match[str]) -> str:
        if typed["fence"]:
            return f"{typed['indent']}<pre>{self.shown(typed['block'])}</pre>"
        return self.shown(typed["code"] or typed["raw"] or "")

    def unknown(self, name: str) -> str:
        name = STAND_IN.sub("", name)[:60]
        self._unknown[name] = f"[{name}: ?]"
        return self.shown(self._unknown[name])

    def put_back(self, page: str) -> str:
        return STAND_IN.sub(lambda it: html.escape(self._held[int(it[1])]), page)

    def gap(self, content: Content) -> str:
        """Most are in the addresses of links, where they are not missed."""
        shown = {
            it for block in content.blocks if ": ?]" in block.text for it in re.findall(r"\[[^][]*: \?\]", block.text)
        }
        names = [name for name, mark in self._unknown.items() if mark in shown]
        listed = ", ".join(names[:MOST_NAMED]) + " and more" * (len(names) > MOST_NAMED)
        return f"its text was read, but not what its site fills in for {listed}" if names else ""

    def shown(self, text: str) -> str:
        self._held.append(STAND_IN.sub(lambda it: self._held[int(it[1])], text))
        return f"\ue001{len(self._held) - 1}\ue002"
