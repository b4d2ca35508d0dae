"""Keeps pieces of a Markdown text out of the way while the rest is rewritten."""

import re
from collections.abc import Callable

CODE = re.compile(
    r"^[ \t>*+-]*(?P<fence>```+(?=[^`\n]*\n)|~~~+(?=[^~\n]*\n)).*\n(?:.*\n)*?(?:[ \t>]*(?P=fence)[`~]* *$|\Z)"
    r"|``[^\n]+?``|`[^`\n]+`"
    r"|\{%-? *raw *-?%\}(?P<raw>(?:(?!\{%-? *raw)[\s\S])*?)\{%-? *endraw *-?%\}",
    re.M,
)
LINE = re.compile(r"\S.*")  # without its indent, which may yet be changed


class Aside:
    def __init__(self, sign: str) -> None:
        """`sign` is a character that no text holds. It stands at both ends of each stand-in."""
        self._sign = sign
        self._held: list[str] = []

    def hold(self, text: str) -> str:
        self._held.append(text)
        return f"{self._sign}{len(self._held) - 1}{self._sign}"

    def hold_code(self, text: str) -> str:
        return CODE.sub(lambda code: LINE.sub(lambda line: self.hold(line[0]), code["raw"] or code[0]), text)

    def put_back(self, text: str, written: Callable[[str], str] = str) -> str:
        return re.sub(f"{self._sign}([0-9]+){self._sign}", lambda it: written(self._held[int(it[1])]), text)
