"""Fills in the sentences kept in en.toml and zh.toml."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import tzinfo
from functools import cache
from importlib.resources import files

from agent.language.lexicon import Language
from agent.results import Citation, Style
from connectors.text import HAN

_SCRIPTS_MEET = re.compile(rf"(?<=[{HAN}])\0+(?=[A-Za-z0-9])|(?<=[A-Za-z0-9%)])\0+(?=[{HAN}])")


@dataclass(frozen=True)
class Voice:
    language: Language
    package: str = "agent.language.wording"  # a front door keeps its own sentences, beside these

    def __call__(self, template: str, /, *values: object, **named: object) -> str:
        # Chinese sets a Latin word off with spaces, but only where a value meets the sentence.
        own = templates(self.language, self.package).get(template)
        marked = re.sub(r"\{\w+\}", "\0\\g<0>\0", own or templates(self.language)[template]).format(*values, **named)
        return _SCRIPTS_MEET.sub(" ", marked).replace("\0", "").replace("） ", "）")

    def join(self, items: Iterable[str], separator: str = "comma") -> str:
        return self(separator).join(filter(None, items))

    def aside(self, *items: str) -> str:
        return self("aside", text) if (text := self.join(items, "semicolon")) else ""


@cache
def templates(language: Language, package: str = "agent.language.wording") -> dict[str, str]:
    return tomllib.loads(files(package).joinpath(f"{language}.toml").read_text("utf-8"))


def written(value: object, style: Style = Style()) -> str:  # noqa: B008
    """A figure with its unit: whole numbers in full, others to two decimals or three significant digits."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    size = abs(value) * 100 if style.percent else abs(value)
    if style.decimals is not None:
        digits = f"{size:,.{style.decimals}f}"
    elif isinstance(size, int):
        digits = f"{size:,}"
    else:
        places = 2 if size >= 1 or not size else 2 - int(f"{size:e}".partition("e")[2])
        digits = f"{size:,.{places}f}"
        digits = digits.removesuffix(".00") if style.prefix and size >= 1 else digits.rstrip("0").rstrip(".")
    return f"{'-' if value < 0 else ''}{style.prefix}{digits}{'%' if style.percent else style.suffix}"


def source_line(step: int, cited: Citation, say: Voice, zone: tzinfo | None) -> str:
    retrieved = say("retrieved", f"{cited.retrieved_at.astimezone(zone):%Y-%m-%d %H:%M %Z}")
    return f"[{step}] {cited.source}: {cited.location}, {retrieved}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
