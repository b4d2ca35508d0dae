"""Fills in the sentences kept in en.toml and zh.toml."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from string import Formatter

from agent.language.lexicon import Language
from audit.trail.records import Piece
from connectors.text import HAN, Glossary, has_han

_SCRIPTS_MEET = re.compile(rf"[{HAN}][A-Za-z0-9]|[A-Za-z0-9%)][{HAN}]")
Text = str | Piece | Sequence[Piece]


@dataclass(frozen=True)
class Voice:
    language: Language
    package: str = "agent.language.wording"  # a front door keeps its own sentences, beside these

    def __call__(self, template: str, /, *values: object, **named: object) -> str:
        return "".join(map(str, self._filled(template, values, named)))

    def pieces(self, template: str, /, *values: object, **named: object) -> list[Piece]:
        """The sentence, with the values that are pieces or lists of them kept as they are."""
        return [Piece(it) if isinstance(it, str) else it for it in self._filled(template, values, named)]

    def join(self, items: Iterable[str], separator: str = "comma") -> str:
        return self(separator).join(filter(None, items))

    def quoted(self, words: Sequence[str], last: str = "before_last") -> str:
        """Each in quotation marks, with that separator before the last."""
        each = [self("quoted", it) for it in words]
        return self.join([self.join(each[:-1]), *each[-1:]], last)

    def chain(self, items: Iterable[Text], separator: str = "comma") -> list[Piece]:
        """As `join`, for pieces."""
        between = Piece(self(separator))
        return [piece for item in items if item for piece in (between, *as_pieces(item))][1:]

    def aside(self, *items: str) -> str:
        return self("aside", text) if (text := self.join(items, "semicolon")) else ""

    def local(self, glossary: Glossary, name: str, *synonyms: str) -> str:
        """The first of a thing's names that is in this language."""
        is_chinese = self.language == "zh"
        if has_han(name) == is_chinese:
            return name
        return next((it for it in (*synonyms, *glossary.names_for(name)) if has_han(it) == is_chinese), name)

    def _filled(self, template: str, values: Sequence[object], named: dict[str, object]) -> list[str | Piece]:
        said: list[str | Piece] = []
        own = templates(self.language, self.package).get(template)
        for literal, name in _parsed(own or templates(self.language)[template]):
            value = "" if name is None else values[int(name)] if name.isdecimal() else named[name]
            for it in (literal, *(value if isinstance(value, list) else [value])):
                last, text = str(said[-1])[-1] if said else "", str(it)
                if last == "）" and it is literal:
                    it = text = literal.removeprefix(" ")
                if text:  # Chinese sets a Latin word off with spaces, but only where a value meets the sentence.
                    said += [" "] * bool(_SCRIPTS_MEET.match(last + text[0])) + [it if isinstance(it, Piece) else text]
        return said


@cache
def templates(language: Language, package: str = "agent.language.wording") -> dict[str, str]:
    return tomllib.loads(files(package).joinpath(f"{language}.toml").read_text("utf-8"))


@cache
def _parsed(template: str) -> list[tuple[str, str | None]]:
    return [(literal, name) for literal, name, _, _ in Formatter().parse(template)]


def as_pieces(text: Text) -> Sequence[Piece]:
    return [Piece(text)] if isinstance(text, str) else [text] if isinstance(text, Piece) else text


def marker(step: int, row: int = 0) -> Piece:
    return Piece(f"[{step}]", step, row)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
